//! hecs.

use super::*;
use crate::data::advance;
use ::hecs::World;

impl Checksum for World {
    fn checksum(&mut self) -> u64 {
        checksum(self.query_mut::<Inspected>())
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
    repeat(with_bodies(n), n, LOOP_VISITS, |world| {
        for (p, v) in world.query_mut::<(&mut Position, &Velocity)>() {
            advance(&mut p.0, &v.0);
        }
        0
    })
}

pub fn frag_iter(n: u32) -> Sample {
    let mut world = World::new();
    for_each_fragment!(n, |fragment, data| world.spawn((fragment, data)));
    repeat(world, n, LOOP_VISITS, |world| {
        for data in world.query_mut::<&mut Data>() {
            data.0 += 1.0;
        }
        0
    })
}

pub fn add_remove(n: u32) -> Sample {
    let mut world = World::new();
    let ids = Vec::from_iter((0..n).map(|slot| world.spawn((Data(slot as f32),))));
    add_then_remove(
        world,
        n,
        |world| ids.iter().for_each(|&id| _ = world.insert_one(id, Extra(0.0))),
        |world| ids.iter().for_each(|&id| _ = world.remove_one::<Extra>(id)),
    )
}

/// Tracks nothing, and visits every entity: the least that this workload can cost.
pub fn all_move_react(n: u32) -> Sample {
    repeat(with_bodies(n), n, LOOP_VISITS / 3, |world| {
        let moving = world.query_mut::<(&mut Position, &Velocity)>().into_iter();
        moving.for_each(|(p, v)| advance(&mut p.0, &v.0));
        world.query_mut::<&Position>().into_iter().fold(0, visit)
    })
}
