//! The loops that `Query`, `QueryMut` and `QueryView` share. They differ only in their [`Log`].
//!
//! Each function here is `unsafe` for the same reason. The cursor must be valid and unused, and
//! while an item lives nothing else may write what `Q` reads or touch what it writes.

use super::chunk::ChunkData;
use super::cursor::Cursor;
use super::data::QueryData;
use super::filter::Test;
use super::report::Report;
use crate::Context;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use std::cell::Cell;

/// Hears of the watched writes of a loop. It must not change the storage.
pub(super) trait Log {
    /// Whether it must hear of each entity before the next is visited.
    fn hears_each(&self) -> bool;

    /// The borrows in `flags`, which is not zero, were written for `ids`. Their items are gone.
    /// `left` candidates come after the last of them.
    fn wrote(&mut self, ids: &[RawId], flags: u32, left: usize, panics: &mut Panics);
}

impl<C: Context, Q: QueryData<C>, F: Test> Cursor<C, Q, F> {
    /// Visits each item, and reports no write.
    ///
    /// # Safety
    /// See the module.
    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "a call through `&mut` would not be inlined")]
    pub unsafe fn fold<'a, B>(
        mut self,
        mut sum: B,
        mut visit: impl FnMut(B, Q::Item<'a>) -> B,
    ) -> B {
        // SAFETY: the caller promises all this, and the cursor finds each entity once.
        unsafe {
            loop {
                while let Some(run) = self.next_probed() {
                    sum = visit(sum, run.item(&self.data, 0, Report::Silent));
                }
                let Some(step) = self.step(F::EXCLUDES) else { return sum };
                let Some((run, excluded)) = step else { continue };
                sum = match excluded {
                    Some(excluded) if F::EXCLUDES => run.fold_except(
                        &self.data,
                        excluded,
                        sum,
                        #[inline(always)]
                        |sum, item| visit(sum, item),
                    ),
                    _ => run.fold(
                        &self.data,
                        sum,
                        #[inline(always)]
                        |sum, item| visit(sum, item),
                    ),
                };
            }
        }
    }

    /// # Safety
    /// See the module.
    #[inline(always)]
    pub unsafe fn for_each<'a>(self, mut visit: impl FnMut(Q::Item<'a>)) {
        // SAFETY: the caller promises the same.
        unsafe {
            self.fold(
                (),
                #[inline(always)]
                |(), item| visit(item),
            )
        }
    }

    /// Visits each run as slices, and reports no write.
    ///
    /// # Safety
    /// See the module.
    #[inline(always)]
    pub unsafe fn for_each_chunk(mut self, mut visit: impl FnMut(Q::Chunk<'_>))
    where
        Q: ChunkData<C>,
    {
        // SAFETY: the caller promises all this, and the cursor finds each entity once.
        unsafe {
            while let Some(run) = self.next_run() {
                visit(Q::chunk(run.rows, run.ids()));
            }
        }
    }

    /// `for_each`, with its writes told to `log`. It stops at the first panic, and still tells of
    /// what was lent until then.
    ///
    /// # Safety
    /// See the module.
    #[inline(always)]
    pub unsafe fn for_each_logged(
        mut self,
        log: &mut impl Log,
        mut visit: impl FnMut(Q::Item<'_>),
        panics: &mut Panics,
    ) {
        let singly = Q::HAS_MUT || log.hears_each();
        // SAFETY: the caller promises all this, and the cursor finds each entity once. `visit` takes
        // any lifetime, so an item is gone before its flags are, and before the log hears of it.
        unsafe {
            while let Some(run) = self.next_run() {
                let left = self.candidates_after(&run);
                if singly {
                    for offset in 0..run.len {
                        let flags = Cell::new(0);
                        let item = run.item(&self.data, offset, Report::Flag(&flags));
                        panics.run(|| visit(item));
                        if flags.get() != 0 {
                            log.wrote(
                                &[run.id(offset)],
                                flags.get(),
                                left + run.len - offset - 1,
                                panics,
                            );
                        }
                        if panics.any() {
                            return;
                        }
                    }
                    continue;
                }
                let (flags, mut lent) = (run.written(&self.data), 0);
                panics.run(|| {
                    run.fold(
                        &self.data,
                        (),
                        #[inline(always)]
                        |(), item| {
                            lent += 1;
                            visit(item);
                        },
                    );
                });
                if flags != 0 {
                    log.wrote(&run.ids()[..lent], flags, left + run.len - lent, panics);
                }
                if panics.any() {
                    return;
                }
            }
        }
    }

    /// `for_each_chunk`, with its writes told to `log` after each chunk. It stops at the first panic.
    ///
    /// # Safety
    /// See the module.
    #[inline(always)]
    pub unsafe fn for_each_chunk_logged(
        mut self,
        log: &mut impl Log,
        mut visit: impl FnMut(Q::Chunk<'_>),
        panics: &mut Panics,
    ) where
        Q: ChunkData<C>,
    {
        // SAFETY: as in `for_each_logged`.
        unsafe {
            while !panics.any()
                && let Some(run) = self.next_run()
            {
                let flags = run.written(&self.data);
                panics.run(|| visit(Q::chunk(run.rows, run.ids())));
                if flags != 0 {
                    log.wrote(run.ids(), flags, self.candidates_after(&run), panics);
                }
            }
        }
    }
}
