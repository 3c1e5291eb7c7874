//! `par_for_each` on two threads against `for_each`, with heavy work per entity. Wall time.
//!
//! `rayon` is the same work over plain `Vec`s, which shows what two threads can give here.

use crate::data::*;
use crate::options::Options;
use crate::peers::ours::{GameContext, Position, Velocity};
use crate::row::{Against, Role, Row, Sample};
use rayon::prelude::*;
use std::time::Instant;

const PASSES: u32 = 3;

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let row = Row::new("parallel", "ns/entity")
        .contender("ours", Role::Ours, |scale| ours(N * scale, true))
        .contender("for_each", Role::Reference, |scale| ours(N * scale, false))
        .contender("rayon", Role::Plain, |scale| plain(N * scale))
        .target("ours", 1.0 / 1.7, Against::Contender("for_each"));
    vec![row]
}

/// A chain of square roots that cannot be shortened. It leaves z, which names the slot, alone.
/// Never inlined, since a loop that happened to be vectorised would pass for a gain from threads.
#[inline(never)]
fn steer(position: &mut Vec3, velocity: &Vec3) {
    for _ in 0..32 {
        position[0] = (position[0] * position[1] + velocity[0]).sqrt();
    }
}

/// Nanoseconds per entity, after one untimed pass.
fn time_on_two_threads(n: u32, mut pass: impl FnMut() + Send) -> f64 {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(2).build();
    threads.expect("two threads can be started").install(|| {
        pass();
        let start = Instant::now();
        (0..PASSES).for_each(|_| pass());
        start.elapsed().as_nanos() as f64 / f64::from(n * PASSES)
    })
}

fn ours(n: u32, parallel: bool) -> Sample {
    let mut game = GameContext::new();
    game.create_batch((0..n).map(|s| (Position(position(s)), Velocity(velocity(s)))));
    let value = time_on_two_threads(n, || {
        let moving = game.query_mut::<(&mut Position, &Velocity)>();
        if parallel {
            moving.par_for_each(|(p, v)| steer(&mut p.0, &v.0));
        } else {
            moving.for_each(|(p, v)| steer(&mut p.0, &v.0));
        }
    });
    let mut digest = Digest::default();
    game.query::<&Position>().for_each(|p| digest.entity(&p.0, None, None, None));
    Sample { value, checksum: digest.0 }
}

fn plain(n: u32) -> Sample {
    let mut positions = Vec::from_iter((0..n).map(position));
    let velocities = Vec::from_iter((0..n).map(velocity));
    let value = time_on_two_threads(n, || {
        positions.par_iter_mut().zip(&velocities).for_each(|(p, v)| steer(p, v));
    });
    let mut digest = Digest::default();
    positions.iter().for_each(|p| digest.entity(p, None, None, None));
    Sample { value, checksum: digest.0 }
}
