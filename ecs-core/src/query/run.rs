//! The inner loop of a `for`: entities that lie side by side, and whose writes nobody watches.

use super::data::QueryData;
use super::report::Report;
use crate::Context;
use crate::hint::unlikely;
use std::mem::MaybeUninit;
use std::ops::Range;

/// What is left of a run. It is valid as long as the cursor that it came from.
pub(super) struct Run<R> {
    /// Its first values and its first entity. They are set unless `offsets` is empty.
    rows: MaybeUninit<R>,
    indices: *const u32,
    offsets: Range<usize>,
}

impl<R: Copy> Run<R> {
    pub const EMPTY: Self =
        Self { rows: MaybeUninit::uninit(), indices: std::ptr::null(), offsets: 0..0 };

    #[inline(always)]
    pub fn new(rows: R, indices: *const u32, offsets: Range<usize>) -> Self {
        Self { rows: MaybeUninit::new(rows), indices, offsets }
    }

    /// The cursor's `size_hint`, with these added.
    #[inline]
    pub fn size_hint(&self, (least, most): (usize, Option<usize>)) -> (usize, Option<usize>) {
        (least + self.offsets.len(), most.map(|most| most + self.offsets.len()))
    }

    #[inline(always)]
    pub fn has_next(&self) -> bool {
        if self.offsets.start < self.offsets.end {
            return true;
        }
        unlikely();
        false
    }

    /// # Safety
    /// It must have a next, and `data` must be its cursor's. The rest is as for `QueryData::item`.
    #[inline(always)]
    pub unsafe fn next<'a, C: Context, Q: QueryData<C, Rows = R>>(
        &mut self,
        data: &Q::State,
    ) -> Q::Item<'a> {
        let offset = self.offsets.start;
        self.offsets.start += 1;
        // SAFETY: the offset is within the run, and comes once.
        unsafe {
            Q::item(
                data,
                self.rows.assume_init(),
                offset,
                *self.indices.add(offset),
                Report::Silent,
            )
        }
    }
}
