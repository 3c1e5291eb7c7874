//! Loops on rayon's threads.
//!
//! The threads only note which rows they wrote. The watchers are told afterwards, on the calling
//! thread and in the order of the sequential loop, so the number of threads never shows.

use super::chunk::ChunkData;
use super::cursor::Cursor;
use super::data::{QueryData, ReadOnlyData};
use super::filter::QueryFilter;
use super::report::{Report, announce};
use super::write::written_by;
use crate::panics::Panics;
use crate::storage::{Audience, Fenced};
use crate::{Context, Query, QueryMut, Shared};
use rayon::prelude::*;
use std::cell::Cell;

/// How many rows make one task. It does not depend on the number of threads, so chunks don't.
fn block_len(rows: usize) -> usize {
    (rows / 64).clamp(1, 8192)
}

/// Runs `work` on parts of the cursor, each with its first row and its part of `flags`, which is
/// empty or has an entry for each row.
pub(super) fn split<C: Context<Threading = Shared>, Q: QueryData<C>, F: QueryFilter>(
    cursor: &Cursor<C, Q, F>,
    flags: &mut [u32],
    work: impl Fn(Cursor<C, Q, F>, usize, &[Cell<u32>]) + Sync,
) {
    let rows = cursor.size_hint().1.unwrap_or_default();
    // A cursor points to a shared context's values and indices, and to no closure.
    let (cursor, block) = (&Fenced::<C, _>::new(cursor), block_len(rows));
    let run = |(number, flags): (usize, &mut [u32])| {
        let (first, cursor) = (number * block, cursor.get());
        work(cursor.part(first..first + block), first, Cell::from_mut(flags).as_slice_of_cells());
    };
    if flags.is_empty() {
        (0..rows.div_ceil(block)).into_par_iter().for_each(|number| run((number, &mut [])));
    } else {
        flags.par_chunks_mut(block).enumerate().for_each(run);
    }
}

/// The loops over one part from `split`. They note each row's writes in `flags`, if there are any.
impl<C: Context, Q: QueryData<C>, F: QueryFilter> Cursor<C, Q, F> {
    /// # Safety
    /// The cursor must be valid and unused, and nothing else may write what `Q` reads of its
    /// entities or touch what it writes.
    #[inline(always)]
    pub(super) unsafe fn flag_each(
        self,
        first: usize,
        flags: &[Cell<u32>],
        mut visit: &impl Fn(Q::Item<'_>),
    ) {
        // SAFETY: the caller promises all this. `visit` takes any lifetime, so an item is gone
        // before its flags are.
        unsafe {
            if flags.is_empty() {
                return self.for_each_silently(&mut visit);
            }
            self.fold((), |(), data, at| {
                let report = Report::Flag(&flags[at.row - first]);
                visit(Q::item(data, at.rows, at.offset, at.index, report));
            });
        }
    }

    /// # Safety
    /// As for `flag_each`.
    #[inline(always)]
    pub(super) unsafe fn flag_chunks(
        self,
        first: usize,
        flags: &[Cell<u32>],
        visit: &impl Fn(Q::Chunk<'_>),
    ) where
        Q: ChunkData<C>,
    {
        // SAFETY: the caller promises all this.
        unsafe {
            self.for_each_run(|data, rows, row, indices| {
                if !flags.is_empty() {
                    let written = written_by::<C, Q>(data, rows, indices[0]);
                    flags[row - first..][..indices.len()]
                        .iter()
                        .for_each(|flags| flags.set(written));
                }
                visit(Q::chunk(data, rows, indices));
            });
        }
    }
}

impl<'a, C: Context<Threading = Shared>, Q: ReadOnlyData<C>, F: QueryFilter> Query<'a, C, Q, F> {
    /// Like [`for_each`](Self::for_each), on rayon's threads.
    pub fn par_for_each(&self, visit: impl Fn(Q::Item<'a>) + Sync) {
        // SAFETY: the storage is borrowed for `'a`, and `Q` writes nothing.
        split(&self.cursor(), &mut [], |part, _, _| unsafe { part.for_each_silently(&mut &visit) });
    }

    /// Like [`for_each_chunk`](Self::for_each_chunk), on rayon's threads.
    pub fn par_for_each_chunk(&self, visit: impl Fn(Q::Chunk<'_>) + Sync)
    where
        Q: ChunkData<C>,
    {
        // SAFETY: as above.
        split(&self.cursor(), &mut [], |part, _, _| unsafe {
            part.for_each_run(|data, rows, _, indices| visit(Q::chunk(data, rows, indices)));
        });
    }
}

impl<C: Context<Threading = Shared>, Q: QueryData<C>, F: QueryFilter> QueryMut<'_, C, Q, F> {
    fn run_in_parallel(mut self, work: impl Fn(Cursor<C, Q, F>, usize, &[Cell<u32>]) + Sync) {
        let request = self.prepare();
        // In this order: borrowing the whole world again would invalidate the cursor's pointers.
        let (world, mut panics) = (&mut *self.world.0, Panics::default());
        let cursor = Cursor::<C, Q, F>::new(&world.storage, &request.terms, &self.filter);
        world.spare.written.clear();
        if request.borrows.audience(&world.storage).0 != Audience::Nobody {
            world.spare.written.resize(cursor.size_hint().1.unwrap_or_default(), 0);
        }
        panics.run(|| split(&cursor, &mut world.spare.written, work));
        for (row, &flags) in world.spare.written.iter().enumerate() {
            // SAFETY: there is an entry for each of the plan's rows, and no more.
            let index = unsafe { cursor.index_at(row) };
            announce(&world.storage, &mut world.watch, &request.borrows, index, flags, &mut panics);
        }
        self.finish(panics);
    }

    /// Like [`for_each`](Self::for_each), on rayon's threads.
    ///
    /// Watchers hear of the writes when the loop is over, in the order in which `for_each` would
    /// have made them, whatever the number of threads.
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
        // SAFETY: the world is borrowed, the borrows are checked, and the parts share no entity.
        self.run_in_parallel(|part, first, flags| unsafe { part.flag_each(first, flags, &visit) });
    }

    /// Like [`for_each_chunk`](Self::for_each_chunk), on rayon's threads.
    pub fn par_for_each_chunk(self, visit: impl Fn(Q::Chunk<'_>) + Sync)
    where
        Q: ChunkData<C>,
    {
        // SAFETY: the world is borrowed, the borrows are checked, and the parts share no entity.
        self.run_in_parallel(|part, first, flags| unsafe {
            part.flag_chunks(first, flags, &visit)
        });
    }
}
