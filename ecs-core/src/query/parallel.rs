//! Loops on rayon's threads.
//!
//! The threads only note which rows they wrote. The watchers are told afterwards, on the calling
//! thread and in the order of the sequential loop, so the number of threads never shows.

use super::borrows::Borrows;
use super::chunk::ChunkData;
use super::cursor::Cursor;
use super::data::{Fetch, QueryData, ReadOnlyData};
use super::driver::Log;
use super::filter::{QueryFilter, Test};
use super::report::Announcer;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{Audience, ContextState, SendIfShared};
use crate::world::World;
use crate::{Context, Query, QueryMut, Shared};
use rayon::prelude::*;
use std::sync::{Mutex, PoisonError};

/// How many candidates make one part. It does not depend on the number of threads, so chunks don't.
fn part_len(candidates: usize) -> usize {
    (candidates / 64).clamp(1, 8192)
}

/// The log of one part: for each of its candidates, the borrows that were written. It is empty if
/// nobody watches.
pub(super) struct Flags<'a>(&'a mut [u32]);

impl Log for Flags<'_> {
    #[inline]
    fn hears_each(&self) -> bool {
        false
    }

    #[inline]
    fn wrote(&mut self, ids: &[RawId], flags: u32, left: usize, _: &mut Panics) {
        let end = self.0.len() - left;
        self.0[end - ids.len()..end].fill(flags);
    }
}

/// What a thread does with a part. The conditions are those of the `driver` module.
pub(super) trait Work<C: Context, Q: QueryData<C>>: Sync {
    unsafe fn run<F: Test>(&self, part: Cursor<C, Q, F>, flags: Flags<'_>, panics: &mut Panics);
}

pub(super) struct EachItem<V>(pub V);
pub(super) struct EachChunk<V>(pub V);

impl<C: Context, Q: QueryData<C>, V: Fn(Q::Item<'_>) + Sync> Work<C, Q> for EachItem<V> {
    #[inline(always)]
    unsafe fn run<F: Test>(
        &self,
        part: Cursor<C, Q, F>,
        mut flags: Flags<'_>,
        panics: &mut Panics,
    ) {
        // SAFETY: the caller promises the same.
        unsafe {
            if Q::WRITES && !flags.0.is_empty() {
                part.for_each_logged(&mut flags, &self.0, panics);
            } else {
                panics.run(|| part.for_each(&self.0));
            }
        }
    }
}

impl<C: Context, Q: ChunkData<C>, V: Fn(Q::Chunk<'_>) + Sync> Work<C, Q> for EachChunk<V> {
    #[inline(always)]
    unsafe fn run<F: Test>(
        &self,
        part: Cursor<C, Q, F>,
        mut flags: Flags<'_>,
        panics: &mut Panics,
    ) {
        // SAFETY: the caller promises the same.
        unsafe {
            if Q::WRITES && !flags.0.is_empty() {
                part.for_each_chunk_logged(&mut flags, &self.0, panics);
            } else {
                panics.run(|| part.for_each_chunk(&self.0));
            }
        }
    }
}

/// It points only into a storage, and to a matcher.
impl<C, Q: Fetch<C>, F: Test> ContextState for Cursor<C, Q, F> {}

impl<C: Context<Threading = Shared>, Q: QueryData<C>, F: Test> Cursor<C, Q, F> {
    /// Hands each part of this cursor to `work` once, with its part of `flags`, which is empty or
    /// has an entry for each candidate.
    ///
    /// A panic ends only its own part, and that of the first part is returned. So what has been
    /// written then does not depend on the number of threads either.
    fn split(
        &self,
        flags: &mut [u32],
        work: impl Fn(Self, Flags<'_>, &mut Panics) + Sync,
    ) -> Panics {
        let (cursor, len) = (&SendIfShared::<C, _>::new(self), part_len(self.candidates()));
        let failures = Mutex::new(Vec::new());
        let run = |(nth, flags): (usize, &mut [u32])| {
            let mut panics = Panics::default();
            work(cursor.get().part(nth * len..(nth + 1) * len), Flags(flags), &mut panics);
            if panics.any() {
                failures.lock().unwrap_or_else(PoisonError::into_inner).push((nth, panics));
            }
        };
        if flags.is_empty() {
            (0..self.candidates().div_ceil(len))
                .into_par_iter()
                .for_each(|nth| run((nth, &mut [])));
        } else {
            flags.par_chunks_mut(len).enumerate().for_each(run);
        }
        let mut failures = failures.into_inner().unwrap_or_else(PoisonError::into_inner);
        failures.sort_by_key(|failure| failure.0);
        let mut first = Panics::default();
        failures.into_iter().for_each(|(_, panics)| _ = first.run(|| panics.resume()));
        first
    }

    /// Runs `work` on rayon's threads, and then tells `log` of the watched writes. `flags` is spare
    /// memory.
    ///
    /// # Safety
    /// As in the `driver` module.
    pub(super) unsafe fn run_in_parallel(
        mut self,
        work: &impl Work<C, Q>,
        flags: &mut Vec<u32>,
        log: Option<&mut impl Log>,
    ) -> Panics {
        flags.clear();
        // SAFETY: the caller promises all this, and the parts share no entity.
        unsafe {
            if log.is_some() {
                flags.resize(self.candidates(), 0);
            }
            let mut panics = self.split(flags, |part, flags, panics| work.run(part, flags, panics));
            let Some(log) = log else { return panics };
            while let Some(run) = self.next_run() {
                let left = self.candidates_after(&run);
                let (end, mut ids) = (flags.len() - left, run.ids());
                for same in flags[end - run.len..end].chunk_by(|a, b| a == b) {
                    let written;
                    (written, ids) = ids.split_at(same.len());
                    if same[0] != 0 {
                        log.wrote(written, same[0], left + ids.len(), &mut panics);
                    }
                }
            }
            panics
        }
    }
}

impl<'a, C: Context<Threading = Shared>, Q: ReadOnlyData<C>, F: QueryFilter> Query<'a, C, Q, F> {
    /// Like [`for_each`](Self::for_each), on rayon's threads.
    pub fn par_for_each(&self, visit: impl Fn(Q::Item<'a>) + Sync) {
        // SAFETY: the storage is borrowed for `'a`, and `Q` writes nothing.
        let work = |part: Cursor<C, Q, F>| unsafe { part.for_each(&visit) };
        self.cursor().split(&mut [], |part, _, panics| _ = panics.run(|| work(part))).resume();
    }

    /// Like [`for_each_chunk`](Self::for_each_chunk), on rayon's threads.
    pub fn par_for_each_chunk(&self, visit: impl Fn(Q::Chunk<'_>) + Sync)
    where
        Q: ChunkData<C>,
    {
        // SAFETY: as above.
        let work = |part: Cursor<C, Q, F>| unsafe { part.for_each_chunk(&visit) };
        self.cursor().split(&mut [], |part, _, panics| _ = panics.run(|| work(part))).resume();
    }
}

impl<C: Context<Threading = Shared>, Q: QueryData<C>, F: QueryFilter> QueryMut<'_, C, Q, F> {
    fn run_in_parallel(self, work: &impl Work<C, Q>) {
        let (World { storage, watch, spare, .. }, borrows) =
            (&mut *self.world.0, Borrows::of::<C, Q>());
        let cursor = Self::start(storage, &self.filter);
        // SAFETY: the world is borrowed and otherwise unused, and the borrows are checked.
        let panics = unsafe {
            let is_watched = cursor.remaining_audience(watch) != Audience::Nobody;
            let mut log =
                is_watched.then(|| Announcer::new(storage, watch, &borrows).beside(self.lent));
            cursor.run_in_parallel(work, &mut spare.written, log.as_mut())
        };
        self.finish(panics);
    }

    /// Like [`for_each`](Self::for_each), on rayon's threads.
    ///
    /// Watchers hear of the writes when the loop is over, in the order in which `for_each` would
    /// have made them, whatever the number of threads. The loop is cut into parts, and a panic ends
    /// only its own part, so even then the same entities are visited on any number of threads.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Health(i32);
    /// let mut game = GameContext::new();
    /// let ids = game.create_batch((0..1000).map(|health| (Health(health),)));
    /// let changed = game.create_collector(GameMatcher::health().changed());
    /// game.query_mut::<&mut Health>().par_for_each(|health| health.0 += 1);
    /// assert_eq!(changed.entities(&game), ids);
    /// ```
    pub fn par_for_each(self, visit: impl Fn(Q::Item<'_>) + Sync) {
        self.run_in_parallel(&EachItem(visit));
    }

    /// Like [`for_each_chunk`](Self::for_each_chunk), on rayon's threads.
    pub fn par_for_each_chunk(self, visit: impl Fn(Q::Chunk<'_>) + Sync)
    where
        Q: ChunkData<C>,
    {
        self.run_in_parallel(&EachChunk(visit));
    }
}
