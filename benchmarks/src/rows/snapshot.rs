//! A snapshot and a restore of entities with three plain components, against a `memcpy` of the
//! component bytes.
//!
//! Before each timed copy every value changes and an entity is replaced, so nothing can be
//! skipped as unchanged. `ours` snapshots into an old snapshot; `ours_fresh` makes a new one.

use crate::data::*;
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::peers::ours::{GameEntity, Health, Ours, Position, Velocity};
use crate::row::{Against, Role, Row, Sample};
use crate::workloads::{Peer, Workload};
use ecs_core::prelude::*;
use std::hint::black_box;

const PASSES: u32 = 20;
const MEMCPY: Against = Against::Contender("memcpy");

#[derive(Clone, Copy, PartialEq)]
enum Timed {
    SnapshotInto,
    Snapshot,
    Restore,
}

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let row = |name, timed, at_most| {
        Row::new(name, "ns/entity")
            .contender("ours", Role::Ours, move |scale| ours(N * scale, timed))
            .contender("memcpy", Role::Plain, move |scale| memcpy(N * scale, timed))
            .target("ours", at_most, MEMCPY)
    };
    let snapshot = row("snapshot", Timed::SnapshotInto, 2.02)
        .contender("ours_fresh", Role::Ours, |scale| ours(N * scale, Timed::Snapshot))
        .target("ours_fresh", 2.82, MEMCPY);
    vec![snapshot, row("restore", Timed::Restore, 2.78)]
}

fn change(position: &mut Vec3, velocity: &mut Vec3, health: &mut i32) {
    advance(position, velocity);
    velocity[0] += 1.0;
    *health += 1;
}

/// Changes every value, and puts a new entity in the place of slot 0's.
fn play(world: &mut Ours, first: &mut GameEntity) {
    let all = world.game.query_mut::<(&mut Position, &mut Velocity, &mut Health)>();
    all.for_each(|(p, v, h)| change(&mut p.0, &mut v.0, &mut h.0));
    world.game.destroy(*first);
    world.spawn(0..1, |_, id| *first = id);
}

fn ours(n: u32, timed: Timed) -> Sample {
    const CLONE: &str = "every component in use is Clone";
    let mut world: Ours = Peer::new(Workload::Spawn);
    let mut ids = Vec::new();
    world.spawn(0..n, |_, id| ids.push(id));
    world.finish_changes();
    let mut snapshot = world.game.snapshot().expect(CLONE);
    let (mut watch, mut first) = (Stopwatch::default(), ids[0]);
    for _ in 0..PASSES {
        play(&mut world, &mut first);
        let game = &mut world.game;
        match timed {
            Timed::SnapshotInto => watch.time(|| game.snapshot_into(&mut snapshot).expect(CLONE)),
            Timed::Snapshot => watch.time(|| snapshot = game.snapshot().expect(CLONE)),
            Timed::Restore => {
                watch.time(|| game.restore(&snapshot));
                first = ids[0];
            }
        }
    }
    // The checksum is of what the snapshot holds.
    play(&mut world, &mut first);
    world.game.restore(&snapshot);
    let mut digest = Digest::default();
    world.digest(&mut digest);
    Sample { value: watch.nanos_per(n * PASSES), checksum: digest.0 }
}

#[derive(Clone)]
struct Columns(Vec<Vec3>, Vec<Vec3>, Vec<i32>);

impl Columns {
    fn copy_from(&mut self, other: &Self) {
        self.0.copy_from_slice(&other.0);
        self.1.copy_from_slice(&other.1);
        self.2.copy_from_slice(&other.2);
        black_box(self);
    }

    fn play(&mut self) {
        let all = self.0.iter_mut().zip(&mut self.1).zip(&mut self.2);
        all.for_each(|((p, v), h)| change(p, v, h));
        (self.0[0], self.1[0], self.2[0]) = (position(0), velocity(0), health(0));
    }
}

fn memcpy(n: u32, timed: Timed) -> Sample {
    let mut world = Columns(
        (0..n).map(position).collect(),
        (0..n).map(velocity).collect(),
        (0..n).map(health).collect(),
    );
    let mut snapshot = world.clone();
    let mut watch = Stopwatch::default();
    for _ in 0..PASSES {
        world.play();
        if timed == Timed::Restore {
            watch.time(|| world.copy_from(&snapshot));
        } else {
            watch.time(|| snapshot.copy_from(&world));
        }
    }
    let mut digest = Digest::default();
    for ((p, v), h) in snapshot.0.iter().zip(snapshot.1).zip(snapshot.2) {
        digest.entity(p, Some(v), Some(h), None);
    }
    Sample { value: watch.nanos_per(n * PASSES), checksum: digest.0 }
}
