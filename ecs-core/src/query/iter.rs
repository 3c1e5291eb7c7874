//! The iterators of queries.

use super::cursor::Cursor;
use super::data::QueryData;
use super::filter::{QueryFilter, Test};
use super::report::Report;
use super::run::Run;
use crate::Context;
use crate::base::hint::unlikely;
use crate::base::id::RawId;
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// Says where an iterator's writes are reported. Items may outlive the loop, so a write is noted
/// before its item is handed out, or by the `Mut` that makes it.
pub(super) trait Reporter {
    fn is_silent(&self) -> bool;

    /// Whether one report will do for all entities.
    fn is_shared(&self) -> bool;

    /// The report for the writes to one entity. It is valid for as long as the items are.
    fn report(&mut self, id: RawId) -> Report;
}

impl Reporter for Report {
    #[inline(always)]
    fn is_silent(&self) -> bool {
        matches!(self, Self::Silent)
    }

    #[inline(always)]
    fn is_shared(&self) -> bool {
        true
    }

    #[inline(always)]
    fn report(&mut self, _: RawId) -> Report {
        *self
    }
}

/// The state of a `for` loop over a cursor.
///
/// `next` has one way out, which only counts up to `stop`. So the optimiser sees an inner loop over
/// slices, within an outer one that does all the rest.
pub(super) struct Items<C: Context, Q: QueryData<C>, F: Test, R> {
    cursor: Cursor<C, Q, F>,
    /// Set unless `len` is zero.
    run: MaybeUninit<Run<C, Q>>,
    len: usize,
    /// The next offset in the run, and the first whose writes have not been seen to.
    offset: usize,
    stop: usize,
    reporter: R,
    /// For the `Mut`s among the items before `stop`.
    report: Report,
}

impl<C: Context, Q: QueryData<C>, F: Test, R: Reporter> Items<C, Q, F, R> {
    #[inline(always)]
    pub fn new(cursor: Cursor<C, Q, F>, reporter: R) -> Self {
        let (run, report) = (MaybeUninit::uninit(), Report::Silent);
        Self { cursor, run, len: 0, offset: 0, stop: 0, reporter, report }
    }

    /// # Safety
    /// The cursor and the reports must be valid for `'a`, during which nothing else may write what
    /// `Q` reads or touch what it writes.
    #[inline(always)]
    pub unsafe fn next<'a>(&mut self) -> Option<Q::Item<'a>> {
        // SAFETY: the caller promises all this. Each offset is within its run and comes once, and
        // the cursor finds each entity once.
        unsafe {
            loop {
                if self.offset < self.stop {
                    let report = if Q::HAS_MUT { self.report } else { Report::Silent };
                    self.offset += 1;
                    return Some(self.run.assume_init().item(
                        &self.cursor.data,
                        self.offset - 1,
                        report,
                    ));
                }
                unlikely();
                if !Q::WRITES || self.stop == self.len {
                    let run = self.cursor.next_run()?;
                    (self.run, self.len, self.offset) = (MaybeUninit::new(run), run.len, 0);
                }
                self.stop = self.len;
                if Q::WRITES && !self.reporter.is_silent() {
                    let run = self.run.assume_init();
                    self.report = self.reporter.report(run.id(self.offset));
                    if !Q::HAS_MUT || !self.reporter.is_shared() {
                        self.stop = self.offset + 1;
                    }
                    if !Q::HAS_MUT {
                        run.item(&self.cursor.data, self.offset, self.report);
                    }
                }
            }
        }
    }

    #[inline]
    pub fn size_hint(&self) -> (usize, Option<usize>) {
        let ((least, most), rest) = (self.cursor.size_hint(), self.len - self.offset);
        (least + rest, Some(most + rest))
    }

    /// # Safety
    /// As for `next`.
    #[inline(always)]
    pub unsafe fn fold<'a, B>(
        mut self,
        mut sum: B,
        mut visit: impl FnMut(B, Q::Item<'a>) -> B,
    ) -> B {
        // SAFETY: the caller promises the same.
        unsafe {
            if (!Q::WRITES || self.reporter.is_silent()) && self.offset == self.len {
                return self.cursor.fold(sum, visit);
            }
            while let Some(item) = self.next() {
                sum = visit(sum, item);
            }
        }
        sum
    }
}

/// `Iterator` and its companions, for a type with the lifetime `'a` whose field `items` is an
/// [`Items`] that meets the conditions of its `next` for `'a`.
macro_rules! iterator {
    ($name:ident) => {
        impl<'a, C: Context, Q: QueryData<C>, F: QueryFilter> Iterator for $name<'a, C, Q, F> {
            type Item = Q::Item<'a>;

            #[inline(always)]
            fn next(&mut self) -> Option<Self::Item> {
                // SAFETY: the iterator's `new` was promised all this.
                unsafe { self.items.next() }
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                self.items.size_hint()
            }

            #[inline(always)]
            fn fold<B, G: FnMut(B, Self::Item) -> B>(self, sum: B, visit: G) -> B {
                // SAFETY: as in `next`.
                unsafe { self.items.fold(sum, visit) }
            }
        }

        impl<C: Context, Q: QueryData<C>, F: QueryFilter> FusedIterator for $name<'_, C, Q, F> {}

        impl<C: Context, Q: QueryData<C>, F: QueryFilter> fmt::Debug for $name<'_, C, Q, F> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
pub(super) use iterator;

/// The iterator of a [`Query`](crate::Query) or a [`QueryMut`](crate::QueryMut).
#[must_use = "iterators do nothing unless consumed"]
pub struct QueryIter<'a, C: Context, Q: QueryData<C>, F: QueryFilter = ()> {
    items: Items<C, Q, F, Report>,
    borrow: PhantomData<&'a ()>,
}

impl<C: Context, Q: QueryData<C>, F: QueryFilter> QueryIter<'_, C, Q, F> {
    /// # Safety
    /// As for `Items::next`, for the iterator's lifetime.
    #[inline(always)]
    pub(super) unsafe fn new(cursor: Cursor<C, Q, F>, report: Report) -> Self {
        Self { items: Items::new(cursor, report), borrow: PhantomData }
    }
}

iterator!(QueryIter);
