//! What a system has cost, and what it was handed.

use crate::base::id::RawId;
use crate::{AnyEntity, Context, Entity};
use std::time::{Duration, Instant};

/// What a system or a feature has done since statistics were
/// [switched on](crate::Feature::set_statistics).
///
/// A time is that of one `execute` and the `cleanup` after it; a feature's includes its systems'.
/// On `wasm32-unknown-unknown`, which has no clock, times are zero.
#[derive(Clone, Debug)]
pub struct SystemStatistics {
    runs: u64,
    last: Duration,
    total: Duration,
    worst: Duration,
    batch_size: usize,
    lost: u64,
    ids: Vec<RawId>,
    /// Each context in `ids`, and where its ids end.
    contexts: Vec<(&'static str, usize)>,
}

impl SystemStatistics {
    pub(super) fn new() -> Self {
        let (zero, ids, contexts) = (Duration::ZERO, Vec::new(), Vec::new());
        Self {
            runs: 0,
            last: zero,
            total: zero,
            worst: zero,
            batch_size: 0,
            lost: 0,
            ids,
            contexts,
        }
    }

    pub(super) fn rest(&mut self) {
        (self.last, self.batch_size) = (Duration::ZERO, 0);
    }

    pub(super) fn begin_run(&mut self) {
        self.rest();
        self.runs += 1;
    }

    pub(super) fn spend(&mut self, time: Duration) {
        self.last += time;
        self.total += time;
        self.worst = self.worst.max(self.last);
    }

    /// Notes one context's part of this run's batch.
    pub(super) fn receive<C: Context>(&mut self, batch: &[Entity<C>], lost: usize) {
        self.lost += lost as u64;
        if batch.is_empty() {
            return;
        }
        if self.batch_size == 0 {
            self.ids.clear();
            self.contexts.clear();
        }
        self.batch_size += batch.len();
        self.ids.extend(batch.iter().map(|id| id.raw));
        self.contexts.push((C::NAME, self.ids.len()));
    }

    /// How many turns it has had in the execute phase, with or without anything to do.
    #[must_use]
    pub fn runs(&self) -> u64 {
        self.runs
    }

    /// The time of its latest turn; zero if it was passed over.
    #[must_use]
    pub fn last(&self) -> Duration {
        self.last
    }

    /// The time of all its turns together.
    #[must_use]
    pub fn total(&self) -> Duration {
        self.total
    }

    /// The mean time of a turn.
    #[must_use]
    pub fn mean(&self) -> Duration {
        Duration::from_nanos((self.total.as_nanos() / u128::from(self.runs.max(1))) as u64)
    }

    /// The time of its longest turn.
    #[must_use]
    pub fn worst(&self) -> Duration {
        self.worst
    }

    /// How many entities a reactive system was handed in its latest turn.
    #[must_use]
    pub fn batch_size(&self) -> usize {
        self.batch_size
    }

    /// The latest batch that was not empty: why a reactive system last ran.
    pub fn last_batch(&self) -> impl ExactSizeIterator<Item = AnyEntity> {
        self.ids.iter().enumerate().map(|(at, &raw)| {
            let part = self.contexts.partition_point(|&(_, end)| end <= at);
            AnyEntity { context: self.contexts[part].0, raw }
        })
    }

    /// How many entities in all were collected for a reactive system, but destroyed before its
    /// turn. A one-frame entity that is made after the system has run shows up here.
    #[must_use]
    pub fn lost(&self) -> u64 {
        self.lost
    }
}

/// Measures time where there is a clock.
pub(super) struct Stopwatch(Option<Instant>);

impl Stopwatch {
    pub fn start() -> Self {
        Self((!cfg!(all(target_family = "wasm", target_os = "unknown"))).then(Instant::now))
    }

    pub fn stop(self) -> Duration {
        self.0.map_or(Duration::ZERO, |start| start.elapsed())
    }
}
