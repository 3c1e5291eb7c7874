//! The workloads that every library runs, written once against the [`Peer`] trait.
//! `entt.cpp` mirrors this file: change both together.

use crate::data::*;
use crate::meter::{Stopwatch, live_bytes};
use crate::row::Sample;
use std::hint::black_box;
use std::iter::{once, repeat_n};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Workload {
    Iterate10k,
    Iterate1m,
    IterateMixed,
    Spawn,
    SpawnBatch,
    Destroy,
    DestroyBatch,
    AddRemove,
    RandomGet,
    React1pct,
    ReactAll,
    ReactSparse,
    Frame,
    Bytes,
}

impl Workload {
    pub fn reacts(self) -> bool {
        matches!(self, Self::React1pct | Self::ReactAll | Self::ReactSparse)
    }

    pub fn moves(self) -> bool {
        matches!(self, Self::Iterate10k | Self::Iterate1m | Self::IterateMixed | Self::Frame)
    }

    fn entities(self) -> u32 {
        match self {
            Self::Iterate10k => N / 10,
            Self::Iterate1m | Self::ReactSparse | Self::Bytes => N * 10,
            _ => N,
        }
    }
}

/// A library under test. Each method is a whole loop, so it can borrow its views once.
pub trait Peer: Sized {
    type Id: Copy;

    /// Whether it takes part in `workload`.
    fn runs(_workload: Workload) -> bool {
        true
    }

    /// An empty world with its queries prepared.
    fn new(workload: Workload) -> Self;

    /// Set-up: slots `0..n` with Position and Velocity.
    fn spawn_movers(&mut self, n: u32);
    /// Set-up: the world that `plan` describes.
    fn spawn_mixed(&mut self, plan: &Mixed);
    /// Set-up: gives each entity a fourth, 4-byte component.
    fn add_extra(&mut self, ids: &[Self::Id]);
    /// Set-up: tracks changes to Health from here on.
    fn start_tracking(&mut self);

    /// One call per entity with Position, Velocity and Health; each id goes to `keep`.
    fn spawn(&mut self, slots: impl Iterator<Item = u32>, keep: impl FnMut(u32, Self::Id));
    /// Slots `0..n` with the same components, by the library's batch call.
    fn spawn_batch(&mut self, n: u32);
    fn destroy(&mut self, ids: impl Iterator<Item = Self::Id>);
    /// By the library's batch call, if it has one.
    fn destroy_batch(&mut self, ids: &[Self::Id]) {
        self.destroy(ids.iter().copied());
    }
    /// Adds Poisoned, or overwrites it.
    fn poison(&mut self, targets: impl Iterator<Item = (Self::Id, Poison)>);
    /// Removes Poisoned.
    fn cure(&mut self, ids: &[Self::Id]);

    /// Does any work that creating, adding, removing or destroying has put off. It ends each
    /// set-up, and each timed part that does one of those.
    fn finish_changes(&mut self) {}

    /// [`advance`] for Position + Velocity.
    fn movement(&mut self);
    /// [`advance`] for Position + Velocity without Frozen.
    fn movement_unfrozen(&mut self);
    /// The sum of [`read`] over `ids`.
    fn random_get(&mut self, ids: &[Self::Id]) -> u64;
    /// Overwrites Health by id, then returns the sum of the Healths reported as changed.
    fn react(&mut self, writes: &[(Self::Id, i32)]) -> u64;
    /// [`Poison::tick`] for Health + Poisoned, collecting those whose poison ran out.
    fn tick_poison(&mut self, expired: &mut Vec<Self::Id>);
    /// Scans every Health, collecting the id and [`slot_of`] those at or below zero.
    fn find_dead(&mut self, dead: &mut Vec<(Self::Id, u32)>);

    /// Untimed: feeds the whole world to `digest`, in any order.
    fn digest(&mut self, digest: &mut Digest);
}

/// Runs `workload` once, on a fresh world of `scale` times its usual size.
pub fn sample<P: Peer>(workload: Workload, scale: u32) -> Sample {
    let bytes_before = live_bytes();
    let n = workload.entities() * scale;
    let mut trial = Trial::new(P::new(workload), n);
    let units = match workload {
        Workload::Iterate10k => trial.iterate(500),
        Workload::Iterate1m => trial.iterate(8),
        Workload::IterateMixed => trial.iterate_mixed(40),
        Workload::Spawn => trial.spawn(),
        Workload::SpawnBatch => trial.spawn_batch(),
        Workload::Destroy => trial.destroy(|world, ids| world.destroy(ids.iter().copied())),
        Workload::DestroyBatch => trial.destroy(P::destroy_batch),
        Workload::AddRemove => trial.add_remove(),
        Workload::RandomGet => trial.random_get(5),
        Workload::React1pct => trial.react(100, n / 100),
        Workload::ReactAll => trial.react(4, n),
        Workload::ReactSparse => trial.react(50, 100),
        Workload::Frame => trial.frames(1, 20, |_| ()),
        Workload::Bytes => {
            trial.world.spawn(0..n, |_, _| ());
            trial.world.finish_changes();
            n
        }
    };
    let value = match workload {
        Workload::Bytes => (live_bytes() - bytes_before) as f64 / f64::from(units),
        _ => trial.watch.nanos_per(units),
    };
    trial.finish(value)
}

/// One run in progress. Each workload method returns the number to divide its time by.
pub struct Trial<P> {
    world: P,
    n: u32,
    rng: Rng,
    pub watch: Stopwatch,
    digest: Digest,
}

impl<P: Peer> Trial<P> {
    /// A run over `n` entities in the empty `world`.
    pub fn new(world: P, n: u32) -> Self {
        Self { world, n, rng: Rng::default(), watch: Stopwatch::default(), digest: Digest(0) }
    }

    pub fn finish(mut self, value: f64) -> Sample {
        self.world.digest(&mut self.digest);
        Sample { value, checksum: self.digest.0 }
    }

    /// Calls `pass` `warm` times untimed, then `passes` times timed. What it returns joins the
    /// checksum.
    fn repeat(&mut self, warm: u32, passes: u32, mut pass: impl FnMut(&mut P, usize) -> u64) {
        let mut sum: u64 = (0..warm).map(|i| pass(&mut self.world, i as usize)).sum();
        self.watch.time(|| {
            for i in warm..warm + passes {
                sum += pass(black_box(&mut self.world), i as usize);
            }
        });
        self.digest.0 = self.digest.0.wrapping_add(sum);
    }

    /// Times `change`, with the work that it puts off.
    fn time_change(&mut self, change: impl FnOnce(&mut P)) {
        self.watch.time(|| {
            change(&mut self.world);
            self.world.finish_changes();
        });
    }

    fn populate(&mut self) -> Vec<P::Id> {
        let mut ids = Vec::with_capacity(self.n as usize);
        self.world.spawn(0..self.n, |_, id| ids.push(id));
        self.world.finish_changes();
        ids
    }

    fn populate_shuffled(&mut self) -> Vec<P::Id> {
        let ids = self.populate();
        self.rng.sample(self.n, self.n).iter().map(|&slot| ids[slot as usize]).collect()
    }

    fn iterate(&mut self, passes: u32) -> u32 {
        self.world.spawn_movers(self.n);
        self.repeat(1, passes, |world, _| {
            world.movement();
            0
        });
        self.n * passes
    }

    fn iterate_mixed(&mut self, passes: u32) -> u32 {
        let plan = Mixed::new(&mut self.rng, self.n);
        self.world.spawn_mixed(&plan);
        self.repeat(1, passes, |world, _| {
            world.movement_unfrozen();
            0
        });
        plan.movers.iter().filter(|&&slot| !plan.is_frozen(slot)).count() as u32 * passes
    }

    fn spawn(&mut self) -> u32 {
        let n = self.n;
        self.time_change(|world| world.spawn(0..n, |_, id| _ = black_box(id)));
        n
    }

    fn spawn_batch(&mut self) -> u32 {
        let n = self.n;
        self.time_change(|world| world.spawn_batch(n));
        n
    }

    fn destroy(&mut self, destroy: impl FnOnce(&mut P, &[P::Id])) -> u32 {
        let ids = self.populate_shuffled();
        self.world.digest(&mut self.digest);
        self.time_change(|world| destroy(world, &ids));
        self.n
    }

    fn add_remove(&mut self) -> u32 {
        let ids = self.populate();
        self.world.add_extra(&ids);
        self.world.finish_changes();
        let targets = ids.iter().zip(0..).map(|(&id, slot)| (id, Poison::new(slot)));
        self.time_change(|world| world.poison(targets));
        self.world.digest(&mut self.digest);
        self.time_change(|world| world.cure(&ids));
        self.n
    }

    fn random_get(&mut self, passes: u32) -> u32 {
        let ids = self.populate_shuffled();
        self.repeat(1, passes, |world, _| world.random_get(&ids));
        self.n * passes
    }

    fn react(&mut self, frames: u32, count: u32) -> u32 {
        let ids = self.populate();
        // Always a new value, since some trackers compare values.
        let write = |frame: i32, slot: u32| (ids[slot as usize], 1000 * frame + health(slot));
        // The untimed frame writes enough to make a paged tracker allocate all its pages.
        let counts = once(count.max(self.n / 100)).chain(repeat_n(count, frames as usize));
        let schedule = self.rng.schedule(self.n, counts);
        let writes: Vec<Vec<_>> = (schedule.iter().zip(1..))
            .map(|(slots, frame)| slots.iter().map(|&slot| write(frame, slot)).collect())
            .collect();
        self.world.start_tracking();
        self.repeat(1, frames, |world, frame| world.react(&writes[frame]));
        count * frames
    }

    /// `warm` untimed frames and then `frames` timed ones, each followed by `end_frame`.
    pub fn frames(&mut self, warm: u32, frames: u32, mut end_frame: impl FnMut(&mut P)) -> u32 {
        let mut ids = self.populate();
        let schedule = self.rng.schedule(self.n, repeat_n(self.n / 100, (warm + frames) as usize));
        let (mut expired, mut dead) =
            (Vec::with_capacity(ids.len()), Vec::with_capacity(ids.len()));
        self.repeat(warm, frames, |world, frame| {
            expired.clear();
            dead.clear();
            world.movement();
            world.poison(schedule[frame].iter().map(|&s| (ids[s as usize], Poison::new(s))));
            world.tick_poison(&mut expired);
            world.cure(&expired);
            world.find_dead(&mut dead);
            world.destroy(dead.iter().map(|&(id, _)| id));
            world.spawn(dead.iter().map(|&(_, slot)| slot), |slot, id| ids[slot as usize] = id);
            end_frame(world);
            dead.len() as u64
        });
        self.n * frames
    }
}
