//! What a feature costs for each system, and what a parallel one gains.

use crate::data::*;
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::peers::ours::{Game, GameContext, Position, Velocity};
use crate::row::{Against, Role, Row, Sample};
use ecs_core::prelude::*;
use std::hint::black_box;
use std::time::Instant;

const SYSTEMS: u32 = 100;
const FRAMES: u32 = 2000;

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let empty = Row::new("systems_empty", "ns/system")
        .contender("ours", Role::Ours, |scale| empty(scale, false, |it| it.add(nothing)))
        .contender("ours_parameter", Role::Ours, |scale| {
            empty(scale, false, |it| it.add(|view: QueryView<Game, &Position>| _ = black_box(view)))
        })
        .contender("statistics_on", Role::Reference, |scale| {
            empty(scale, true, |it| it.add(nothing))
        })
        .contender("calls", Role::Plain, empty_calls);
    #[cfg(feature = "bevy")]
    let empty = empty.contender("bevy", Role::Peer, bevy).target("ours", 1.0, Against::BestPeer);

    let statistics = Row::new("systems_statistics", "ns/system")
        .contender("ours", Role::Ours, |scale| light(scale, Some(false)))
        .contender("statistics_on", Role::Reference, |scale| light(scale, Some(true)))
        .contender("calls", Role::Reference, |scale| light(scale, None))
        .target("ours", 1.17, Against::Contender("calls"))
        .compare("statistics_on", Against::Contender("calls"));

    let view = Row::new("systems_view", "ns/entity")
        .contender("ours", Role::Ours, |scale| looping(scale, |it| it.add(advance_view)))
        .contender("ours_for", Role::Ours, |scale| looping(scale, |it| it.add(advance_for)))
        .contender("ours_mut_for", Role::Ours, |scale| looping(scale, |it| it.add(advance_mut_for)))
        .contender("query_mut", Role::Reference, |scale| looping(scale, |it| it.add(advance_all)))
        .target("ours", 1.21, Against::Contender("query_mut"))
        .target("ours_for", 4.15, Against::Contender("query_mut"))
        .target("ours_mut_for", 4.03, Against::Contender("query_mut"));

    let parallel = Row::new("systems_parallel", "ns/entity")
        .contender("ours", Role::Ours, |scale| heavy(N * scale, Feature::parallel))
        .contender("in_order", Role::Reference, |scale| heavy(N * scale, |feature| feature))
        .target("ours", 1.0 / 1.7, Against::Contender("in_order"));
    vec![empty, statistics, view, parallel]
}

type Build = fn(Feature<GameContext>) -> Feature<GameContext>;

fn bodies(n: u32) -> GameContext {
    let mut game = GameContext::new();
    game.create_batch((0..n).map(|s| (Position(position(s)), Velocity(velocity(s)))));
    game
}

fn checksum(game: &GameContext) -> u64 {
    let mut digest = Digest::default();
    game.query::<(&Position, &Velocity)>().for_each(|(p, v)| {
        digest.entity(&p.0, Some(v.0), None, None);
    });
    digest.0
}

/// Nanoseconds per unit of work in a frame, after one untimed frame.
fn time(frames: u32, units: u32, mut frame: impl FnMut()) -> f64 {
    let mut watch = Stopwatch::default();
    frame();
    watch.time(|| (0..frames).for_each(|_| frame()));
    watch.nanos_per(frames * units)
}

fn nothing(_: &mut GameContext) {
    black_box(());
}

/// A frame is `execute` and `cleanup`, though bevy's has only one pass.
fn empty(scale: u32, statistics: bool, add: Build) -> Sample {
    let (mut game, count) = (GameContext::new(), SYSTEMS * scale);
    let mut systems = (0..count).fold(Feature::new("empty"), |systems, _| add(systems));
    systems.set_statistics(statistics);
    let value = time(FRAMES, count, || {
        systems.execute(&mut game);
        systems.cleanup(&mut game);
    });
    Sample { value, checksum: systems.info().children().len() as u64 }
}

fn empty_calls(scale: u32) -> Sample {
    let (mut game, count) = (GameContext::new(), SYSTEMS * scale);
    let calls = black_box(vec![nothing as fn(&mut GameContext); count as usize]);
    let value = time(FRAMES, count, || calls.iter().for_each(|call| call(&mut game)));
    Sample { value, checksum: calls.len() as u64 }
}

#[cfg(feature = "bevy")]
fn bevy(scale: u32) -> Sample {
    use bevy_ecs::schedule::{Schedule, SingleThreadedExecutor};

    let (mut world, mut schedule) = (bevy_ecs::world::World::new(), Schedule::default());
    schedule.set_executor(SingleThreadedExecutor::new());
    for _ in 0..SYSTEMS * scale {
        schedule.add_systems(|| black_box(()));
    }
    let value = time(FRAMES, SYSTEMS * scale, || schedule.run(&mut world));
    Sample { value, checksum: schedule.systems_len() as u64 }
}

#[inline(never)]
fn advance_all(game: &mut GameContext) {
    game.query_mut::<(&mut Position, &Velocity)>().for_each(|(p, v)| advance(&mut p.0, &v.0));
}

fn advance_mut_for(game: &mut GameContext) {
    for (p, v) in game.query_mut::<(&mut Position, &Velocity)>() {
        advance(&mut p.0, &v.0);
    }
}

fn advance_view(bodies: QueryView<Game, (&mut Position, &Velocity)>) {
    bodies.for_each(|(p, v)| advance(&mut p.0, &v.0));
}

fn advance_for(bodies: QueryView<Game, (&mut Position, &Velocity)>) {
    for (p, v) in bodies {
        advance(&mut p.0, &v.0);
    }
}

/// Twenty systems that each move 100 entities: in a feature with statistics on or off, or called
/// directly.
fn light(scale: u32, statistics: Option<bool>) -> Sample {
    let (mut game, count) = (bodies(100), 20 * scale);
    let mut systems = (0..count).fold(Feature::new("light"), |systems, _| systems.add(advance_all));
    systems.set_statistics(statistics == Some(true));
    let value = time(FRAMES, count, || match statistics {
        Some(_) => systems.execute(&mut game),
        None => (0..count).for_each(|_| advance_all(&mut game)),
    });
    Sample { value, checksum: checksum(&game) }
}

fn looping(scale: u32, add: Build) -> Sample {
    let (mut game, mut systems) = (bodies(10_000 * scale), add(Feature::new("move")));
    let value = time(200, 10_000 * scale, || systems.execute(&mut game));
    Sample { value, checksum: checksum(&game) }
}

/// A chain of square roots that cannot be shortened. It leaves z, which names the slot, alone.
fn churn(vector: &mut Vec3) {
    for _ in 0..32 {
        vector[0] = (vector[0] * vector[1] + 1.0).abs().sqrt();
    }
}

/// Two systems that share nothing, on two threads. Wall time.
fn heavy(n: u32, mode: Build) -> Sample {
    const PASSES: u32 = 3;
    let mut game = bodies(n);
    let mut systems = mode(Feature::new("heavy"))
        .add(|view: QueryView<Game, &mut Position>| view.for_each(|p| churn(&mut p.0)))
        .add(|view: QueryView<Game, &mut Velocity>| view.for_each(|v| churn(&mut v.0)));
    let threads = rayon::ThreadPoolBuilder::new().num_threads(2).build();
    let value = threads.expect("two threads can be started").install(|| {
        systems.execute(&mut game);
        let start = Instant::now();
        (0..PASSES).for_each(|_| systems.execute(&mut game));
        start.elapsed().as_nanos() as f64 / f64::from(n * PASSES)
    });
    Sample { value, checksum: checksum(&game) }
}
