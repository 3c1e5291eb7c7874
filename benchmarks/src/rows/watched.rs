//! `frame` with 20 groups, 10 reactive systems and 2 indices live: its time beside the unwatched
//! frame's, and how often it allocates once warm.
//!
//! One system watches Position, and so is handed every entity in every frame.

use crate::data::N;
use crate::options::Options;
use crate::peers::ours::*;
use crate::row::{Against, Role, Row, Sample};
use crate::workloads::{Peer, Trial, Workload, sample};
use ecs_core::prelude::*;
use std::hint::black_box;

const FRAMES: u32 = 20;
/// Enough for the number of poisoned and of dying entities to level off.
const WARM_FRAMES: u32 = 100;

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let time = Row::new("watched_frame", "ns/entity")
        .contender("ours", Role::Ours, |scale| {
            let (trial, units) = watched_frames(scale, 1);
            let value = trial.watch.nanos_per(units);
            trial.finish(value)
        })
        .contender("unwatched", Role::Reference, |scale| sample::<Ours>(Workload::Frame, scale))
        .target("ours", 20.2, Against::Contender("unwatched"));
    let allocations = Row::new("watched_allocations", "allocations")
        .contender("ours", Role::Ours, count_allocations)
        .target("ours", 0.0, Against::Nothing)
        .rounds(1);
    vec![time, allocations]
}

fn count_allocations(scale: u32) -> Sample {
    let (trial, _) = watched_frames(scale, WARM_FRAMES);
    let value = trial.watch.allocations() as f64;
    trial.finish(value)
}

fn watched_frames(scale: u32, warm: u32) -> (Trial<Ours>, u32) {
    let mut world: Ours = Peer::new(Workload::Frame);
    let game = &mut world.game;
    let groups = group_matchers().map(|matcher| game.get_group(matcher));
    let by_health = game.create_index(GameMatcher::health(), |entity| entity.health().0 / 10);
    let by_speed =
        game.create_index(GameMatcher::velocity(), |entity| entity.velocity().0[1] as i32);
    let mut systems = Feature::<GameContext>::new("watchers");
    for trigger in triggers() {
        systems = systems.add(Watcher(trigger));
    }
    systems.initialize(game);

    let mut trial = Trial::new(world, N * scale);
    let units = trial.frames(warm, FRAMES, |Ours { game, .. }| {
        systems.execute(game);
        for group in &groups {
            black_box(group.entities(game));
        }
        black_box((by_health.get(game, &0), by_speed.get(game, &1)));
    });
    (trial, units)
}

fn group_matchers() -> [Matcher<Game>; 20] {
    let (position, velocity) = (GameMatcher::position, GameMatcher::velocity);
    let (health, poisoned) = (GameMatcher::health, GameMatcher::poisoned);
    let frozen = GameMatcher::frozen;
    [
        position(),
        velocity(),
        health(),
        poisoned(),
        frozen(),
        position() & velocity(),
        position() & health(),
        position() & poisoned(),
        position() & frozen(),
        position() & !velocity(),
        position() & velocity() & !frozen(),
        position() & velocity() & health(),
        velocity() & poisoned(),
        health() & poisoned(),
        health() & !poisoned(),
        health() & !frozen(),
        health() & (poisoned() | frozen()),
        poisoned() & !frozen(),
        position() & GameMatcher::of::<Extra0>(),
        GameMatcher::of::<Extra1>() | GameMatcher::of::<Extra2>(),
    ]
}

fn triggers() -> [fn() -> Trigger<Game>; 10] {
    [
        || GameMatcher::position().changed(),
        || GameMatcher::position().entered(),
        || GameMatcher::velocity().added(),
        || GameMatcher::health().changed(),
        || GameMatcher::health().removed(),
        || GameMatcher::health().changed().with(GameMatcher::poisoned()),
        || GameMatcher::poisoned().entered(),
        || GameMatcher::poisoned().removed(),
        || (GameMatcher::health() & GameMatcher::poisoned()).added(),
        || GameMatcher::frozen().added_or_removed(),
    ]
}

/// Does nothing with its batch, so that the row holds the cost of watching alone.
struct Watcher(fn() -> Trigger<Game>);

impl ReactiveSystem<GameContext> for Watcher {
    type Context = Game;

    fn trigger(&self) -> Trigger<Game> {
        self.0()
    }

    fn execute(&mut self, _: &mut GameContext, entities: &[GameEntity]) {
        black_box(entities);
    }
}
