//! Entities that lie side by side in every pool that a query fetches, and the loop over them.

use super::data::{Fetch, QueryData};
use super::report::Report;
use crate::Context;
use crate::base::id::RawId;
use crate::storage::PageBits;
use std::cell::Cell;

/// The rows in a block; see `Fetch::IN_BLOCKS`. The optimiser unrolls a small body over a block, and
/// may then find whole vectors in it.
const BLOCK: usize = 4;

/// One or more matches. It is valid as long as the cursor that found it.
pub(super) struct Run<C, Q: Fetch<C>> {
    /// The values of the first.
    pub rows: Q::Rows,
    /// The entities. It is null only for a query that requires no component, whose runs are of the
    /// one entity `first`.
    pub ids: *const RawId,
    pub first: RawId,
    pub len: usize,
}

impl<C, Q: Fetch<C>> Clone for Run<C, Q> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<C, Q: Fetch<C>> Copy for Run<C, Q> {}

impl<C: Context, Q: QueryData<C>> Run<C, Q> {
    /// # Safety
    /// The run must be valid.
    #[inline(always)]
    pub unsafe fn ids(&self) -> &[RawId] {
        if !Q::REQUIRES && self.ids.is_null() {
            return std::slice::from_ref(&self.first);
        }
        // SAFETY: a valid run has that many ids.
        unsafe { std::slice::from_raw_parts(self.ids, self.len) }
    }

    /// # Safety
    /// The run must be valid, and `offset` below its length.
    #[inline(always)]
    pub unsafe fn id(self, offset: usize) -> RawId {
        debug_assert!(offset < self.len);
        if Q::REQUIRES || !self.ids.is_null() {
            // SAFETY: the caller vouches for the offset.
            unsafe { *self.ids.add(offset) }
        } else {
            self.first
        }
    }

    /// # Safety
    /// As for `id` and `QueryData::item`. `data` must be the cursor's.
    #[inline(always)]
    pub unsafe fn item<'a>(self, data: &Q::State, offset: usize, report: Report) -> Q::Item<'a> {
        // SAFETY: the caller promises the same.
        unsafe { Q::item(data, self.rows, offset, self.id(offset), report) }
    }

    /// The watched borrows that lending any of its items writes. A `Mut` is not among them.
    ///
    /// # Safety
    /// As for `item`.
    #[inline(always)]
    pub unsafe fn written(self, data: &Q::State) -> u32 {
        let flags = Cell::new(0);
        // SAFETY: the caller vouches for the item, which is dropped at once.
        unsafe { self.item(data, 0, Report::Flag(&flags)) };
        flags.get()
    }

    /// Visits each item, in a loop that the optimiser can vectorise. It reports no write.
    ///
    /// # Safety
    /// As for `item`, for each. Until this returns, the values that `Q` writes may be reached only
    /// through what `visit` is handed, even between two visits: the run is lent as a whole.
    #[inline(always)]
    pub unsafe fn fold<'a, B>(
        self,
        data: &Q::State,
        mut sum: B,
        mut visit: impl FnMut(B, Q::Item<'a>) -> B,
    ) -> B {
        let (data, len) = (*data, self.len);
        // SAFETY: each offset is within the run and comes once. The caller vouches for the rest.
        unsafe {
            Q::exclusively(
                self.rows,
                len,
                #[inline(always)]
                move |rows| {
                    let (run, mut offset) = (Self { rows, ..self }, 0);
                    while Q::IN_BLOCKS && offset < len / BLOCK * BLOCK {
                        let mut step = 0;
                        while step < BLOCK {
                            sum = visit(sum, run.item(&data, offset + step, Report::Silent));
                            step += 1;
                        }
                        offset += BLOCK;
                    }
                    while offset < len {
                        sum = visit(sum, run.item(&data, offset, Report::Silent));
                        offset += 1;
                    }
                    sum
                },
            )
        }
    }

    /// `fold`, past the rows whose bit is set. Scattered rows would cut a page into short runs, and
    /// the processor would mispredict the end of each of their loops. Blocks all have one length.
    ///
    /// # Safety
    /// As for `fold`. `excluded` must have a bit for each row.
    #[inline(always)]
    pub unsafe fn fold_except<'a, B>(
        self,
        data: &Q::State,
        excluded: PageBits,
        mut sum: B,
        mut visit: impl FnMut(B, Q::Item<'a>) -> B,
    ) -> B {
        const WHOLE_BLOCK: u64 = (1 << BLOCK) - 1;
        let (data, len) = (*data, self.len);
        // SAFETY: `wanted` has no bit for a row beyond the run, so each offset is within it and
        // comes once. The caller vouches for the rest.
        unsafe {
            Q::exclusively(
                self.rows,
                len,
                #[inline(always)]
                move |rows| {
                    let (run, mut offset) = (Self { rows, ..self }, 0);
                    while offset < len {
                        let end = len.min(offset + 64);
                        let mut wanted =
                            !*excluded.add(offset / 64) & u64::MAX >> (offset + 64 - end);
                        while offset < end {
                            let mut block = wanted & WHOLE_BLOCK;
                            if block == WHOLE_BLOCK {
                                let mut step = 0;
                                while step < BLOCK {
                                    sum =
                                        visit(sum, run.item(&data, offset + step, Report::Silent));
                                    step += 1;
                                }
                            } else {
                                while block != 0 {
                                    let step = block.trailing_zeros() as usize;
                                    sum =
                                        visit(sum, run.item(&data, offset + step, Report::Silent));
                                    block &= block - 1;
                                }
                            }
                            (offset, wanted) = (offset + BLOCK, wanted >> BLOCK);
                        }
                    }
                    sum
                },
            )
        }
    }
}
