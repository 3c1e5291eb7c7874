//! ecs-core with no set-up.

use super::*;
use crate::data::advance;
use ecs_core::prelude::*;

impl Checksum for SuiteContext {
    fn checksum(&mut self) -> u64 {
        checksum(self.query::<(SuiteEntity, Inspected)>().into_iter().map(|(_, entity)| entity))
    }
}

fn with_bodies(n: u32) -> SuiteContext {
    let mut game = SuiteContext::new();
    game.create_batch(bodies(n));
    game
}

/// Ends with a writing query, so that any work which the storage has put off is timed.
pub fn simple_insert(n: u32) -> Sample {
    rebuild(n, || {
        let mut game = with_bodies(n);
        game.query_mut::<(&mut Position, &Velocity)>().for_each(|_| ());
        game
    })
}

pub fn simple_iter(n: u32) -> Sample {
    repeat(with_bodies(n), n, LOOP_VISITS, |game| {
        for (p, v) in game.query_mut::<(&mut Position, &Velocity)>() {
            advance(&mut p.0, &v.0);
        }
        0
    })
}

pub fn frag_iter(n: u32) -> Sample {
    let mut game = SuiteContext::new();
    for_each_fragment!(n, |fragment, data| game.create_entity().add(fragment).add(data));
    repeat(game, n, LOOP_VISITS, |game| {
        for data in game.query_mut::<&mut Data>() {
            data.0 += 1.0;
        }
        0
    })
}

/// Ends with a writing query, as [`simple_insert`] does.
pub fn add_remove(n: u32) -> Sample {
    let mut game = SuiteContext::new();
    let ids = Vec::from_iter((0..n).map(|slot| game.create_entity().add_data(slot as f32).id()));
    add_then_remove(
        game,
        n,
        |game| ids.iter().for_each(|&id| _ = game.entity_mut(id).add_extra(0.0)),
        |game| {
            ids.iter().for_each(|&id| _ = game.entity_mut(id).remove_extra());
            game.query_mut::<&mut Data>().for_each(|_| ());
        },
    )
}

pub fn all_move_react(n: u32) -> Sample {
    let mut game = with_bodies(n);
    let moved = game.create_collector(SuiteMatcher::position().changed());
    repeat(game, n, LOOP_VISITS / 3, |game| {
        game.query_mut::<(&mut Position, &Velocity)>().for_each(|(p, v)| advance(&mut p.0, &v.0));
        let sum = moved.entities(game).iter().map(|&id| game.entity(id).position()).fold(0, visit);
        moved.clear(game);
        sum
    })
}

/// [`simple_iter`] as Entitas's users write it.
pub fn entitas_loop(n: u32) -> Sample {
    repeat(with_bodies(n), n, LOOP_VISITS, |game| {
        for id in game.entities(SuiteMatcher::position() & SuiteMatcher::velocity()) {
            let mut entity = game.entity_mut(id);
            let mut position = entity.position().0;
            advance(&mut position, &entity.velocity().0);
            entity.replace_position(position);
        }
        0
    })
}
