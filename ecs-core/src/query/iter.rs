//! The iterator of a query.

use super::access::Borrows;
use super::cursor::Cursor;
use super::data::QueryData;
use super::filter::QueryFilter;
use super::report::Report;
use super::run::Run;
use super::write::written_by;
use crate::Context;
use crate::panics::Panics;
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;

/// The iterator of a [`Query`](crate::Query) or a [`QueryMut`](crate::QueryMut).
#[must_use = "iterators do nothing unless consumed"]
pub struct QueryIter<'a, C: Context, Q: QueryData<C>, F: QueryFilter = ()> {
    cursor: Cursor<C, Q, F>,
    run: Run<Q::Rows>,
    report: Report,
    borrow: PhantomData<&'a ()>,
}

impl<C: Context, Q: QueryData<C>, F: QueryFilter> QueryIter<'_, C, Q, F> {
    /// # Safety
    /// The cursor and the report must be valid for the iterator's lifetime, during which nothing
    /// else may write what `Q` reads or touch what it writes.
    #[inline(always)]
    pub(super) unsafe fn new(cursor: Cursor<C, Q, F>, report: Report) -> Self {
        Self { cursor, run: Run::EMPTY, report, borrow: PhantomData }
    }
}

impl<'a, C: Context, Q: QueryData<C>, F: QueryFilter> Iterator for QueryIter<'a, C, Q, F> {
    type Item = Q::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: `new` was promised all this, and the cursor finds each entity once.
        unsafe {
            if self.run.has_next() {
                return Some(self.run.next::<C, Q>(&self.cursor.data));
            }
            match self.cursor.next() {
                Some(at) => {
                    if let Report::Silent = self.report {
                        self.cursor.hand_over(&mut self.run);
                    }
                    Some(Q::item(&self.cursor.data, at.rows, at.offset, at.index, self.report))
                }
                None => None,
            }
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.run.size_hint(self.cursor.size_hint())
    }

    #[inline(always)]
    fn fold<B, G: FnMut(B, Self::Item) -> B>(mut self, mut sum: B, mut visit: G) -> B {
        if matches!(self.report, Report::Silent) && !self.run.has_next() {
            // SAFETY: as in `next`.
            return unsafe {
                self.cursor.fold(
                    sum,
                    #[inline(always)]
                    |sum, data, at| {
                        visit(sum, Q::item(data, at.rows, at.offset, at.index, Report::Silent))
                    },
                )
            };
        }
        for item in self.by_ref() {
            sum = visit(sum, item);
        }
        sum
    }
}

impl<C: Context, Q: QueryData<C>, F: QueryFilter> FusedIterator for QueryIter<'_, C, Q, F> {}

impl<C: Context, Q: QueryData<C>, F: QueryFilter> fmt::Debug for QueryIter<'_, C, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryIter").finish_non_exhaustive()
    }
}

impl<C: Context, Q: QueryData<C>, F: QueryFilter> Cursor<C, Q, F> {
    /// The loop for a query whose writes, if any, nobody watches.
    ///
    /// # Safety
    /// As for `QueryIter::new`, for `'a`.
    #[inline(always)]
    pub(super) unsafe fn for_each_silently<'a>(self, visit: &mut impl FnMut(Q::Item<'a>)) {
        // SAFETY: the caller promises all this, and the cursor finds each entity once.
        unsafe {
            self.fold(
                (),
                #[inline(always)]
                |(), data, at| visit(Q::item(data, at.rows, at.offset, at.index, Report::Silent)),
            );
        }
    }

    /// The loop for a query without `Mut` whose writes only collectors watch. They hear of each
    /// run as a whole, once it is visited.
    ///
    /// # Safety
    /// As for `QueryIter::new`. The cursor must be unused, and `borrows` those of `Q`.
    #[inline(always)]
    pub(super) unsafe fn for_each_marking(
        self,
        borrows: &Borrows,
        report: Report,
        mut visit: impl FnMut(Q::Item<'_>),
    ) {
        // SAFETY: the caller promises all this, and the cursor finds each entity once.
        unsafe {
            self.for_each_run(
                #[inline(always)]
                |data, rows, _, indices| {
                    if let &[index] = indices {
                        return visit(Q::item(data, rows, 0, index, report));
                    }
                    let flags = written_by::<C, Q>(data, rows, indices[0]);
                    let (mut panics, mut visited) = (Panics::default(), 0);
                    panics.run(|| {
                        for (offset, &index) in indices.iter().enumerate() {
                            visited = offset + 1;
                            visit(Q::item(data, rows, offset, index, Report::Silent));
                        }
                    });
                    report.write_run(borrows, flags, &indices[..visited]);
                    panics.resume();
                },
            );
        }
    }
}
