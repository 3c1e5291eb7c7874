//! bevy_ecs, on a bare `World` with cached `QueryState`s.

use super::*;
use crate::data::advance;
use bevy_ecs::prelude::{Changed, World};

impl Checksum for World {
    fn checksum(&mut self) -> u64 {
        checksum(self.query::<Inspected>().iter(self))
    }
}

fn with_bodies(n: u32) -> World {
    let mut world = World::new();
    world.spawn_batch(bodies(n));
    world
}

pub fn simple_insert(n: u32) -> Sample {
    rebuild(n, || with_bodies(n))
}

pub fn simple_iter(n: u32) -> Sample {
    let mut world = with_bodies(n);
    let mut moving = world.query::<(&mut Position, &Velocity)>();
    repeat(world, n, LOOP_VISITS, |world| {
        for (mut p, v) in moving.iter_mut(world) {
            advance(&mut p.0, &v.0);
        }
        0
    })
}

pub fn frag_iter(n: u32) -> Sample {
    let mut world = World::new();
    for_each_fragment!(n, |fragment, data| world.spawn((fragment, data)));
    let mut all = world.query::<&mut Data>();
    repeat(world, n, LOOP_VISITS, |world| {
        for mut data in all.iter_mut(world) {
            data.0 += 1.0;
        }
        0
    })
}

pub fn add_remove(n: u32) -> Sample {
    let mut world = World::new();
    let ids = Vec::from_iter((0..n).map(|slot| world.spawn(Data(slot as f32)).id()));
    add_then_remove(
        world,
        n,
        |world| ids.iter().for_each(|&id| _ = world.entity_mut(id).insert(Extra(0.0))),
        |world| {
            ids.iter().for_each(|&id| _ = world.entity_mut(id).remove::<Extra>());
            // The list of removed components would otherwise grow with every pass.
            world.clear_trackers();
        },
    )
}

pub fn all_move_react(n: u32) -> Sample {
    let mut world = with_bodies(n);
    let mut moving = world.query::<(&mut Position, &Velocity)>();
    let mut moved = world.query_filtered::<&Position, Changed<Position>>();
    repeat(world, n, LOOP_VISITS / 3, |world| {
        moving.iter_mut(world).for_each(|(mut p, v)| advance(&mut p.0, &v.0));
        let sum = moved.iter(world).fold(0, visit);
        world.clear_trackers();
        sum
    })
}
