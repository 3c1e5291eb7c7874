//! Finds a query's matches, a run at a time. A whole span is judged at once, and only its
//! exceptions are probed one by one.
//!
//! Everything here is inlined, and no pointer to a cursor leaves it, so that a loop can keep the
//! cursor in registers.

use super::borrows::Borrows;
use super::data::Fetch;
use super::filter::Test;
use super::run::Run;
use crate::base::id::RawId;
use crate::storage::{Audience, Lead, PROBES_AHEAD, PageBits, Span, Storage, Walk};
use std::num::NonZeroU32;

/// A run, and perhaps a bit for each of its rows, which is set for those that are excluded.
type Matches<C, Q> = (Run<C, Q>, Option<PageBits>);

/// A cursor is *valid* while the storage that it was made from keeps its structure and its address.
/// Every `unsafe fn` here requires that. It finds each entity at most once.
pub(super) struct Cursor<C, Q: Fetch<C>, F: Test> {
    pub data: Q::State,
    filter: F::State,
    walk: Walk,
    span: Span,
    /// The values of the span's row zero, if its rows match, exceptions aside.
    columns: Option<Q::Rows>,
    /// The span's rows before this one are known to be exceptions.
    probe_end: usize,
    /// Every candidate matches.
    exact: bool,
}

impl<C, Q: Fetch<C>, F: Test> Cursor<C, Q, F> {
    /// # Panics
    /// If `Q` borrows a component twice, once mutably.
    #[inline(always)]
    pub fn new(storage: &Storage, filter: &F) -> Self {
        Borrows::of::<C, Q>();
        let (data, filter, mut lead) =
            (Q::resolve(storage, &mut 0), filter.resolve(storage), Lead::NONE);
        // SAFETY: both states have just been resolved.
        unsafe {
            Q::require(&data, &mut lead);
            F::require(&filter, &mut lead);
        }
        let (walk, exact) = (Walk::new(storage, &lead), lead.is_exact());
        Self { data, filter, walk, span: Span::EMPTY, columns: None, probe_end: 0, exact }
    }

    /// How many candidates are left.
    #[inline(always)]
    pub fn candidates(&self) -> usize {
        self.walk.len() + (self.span.end - self.span.row)
    }

    /// How many candidates come after `run`, which must be the latest. `candidates` may be one less,
    /// since the excluded row that ends a run is passed over with it.
    #[inline(always)]
    pub fn candidates_after(&self, run: &Run<C, Q>) -> usize {
        if run.ids.is_null() {
            return self.candidates();
        }
        let first_row = (run.ids.addr() - self.span.ids.addr()) / size_of::<RawId>();
        self.walk.len() + (self.span.end - first_row - run.len)
    }

    /// Bounds on how many matches are left.
    #[inline]
    pub fn size_hint(&self) -> (usize, usize) {
        (if self.exact { self.candidates() } else { 0 }, self.candidates())
    }

    /// The most demanding watchers of what it writes.
    ///
    /// # Safety
    /// The cursor must be valid.
    #[inline(always)]
    pub unsafe fn audience(&self) -> Audience {
        // SAFETY: the caller promises the same.
        unsafe { Q::audience(&self.data) }
    }

    /// A cursor over some of the candidates of this one, which must be unused.
    #[cfg(feature = "parallel")]
    pub fn part(&self, candidates: std::ops::Range<usize>) -> Self {
        assert!(self.span.end == 0);
        Self { filter: self.filter.clone(), walk: self.walk.part(candidates), ..*self }
    }

    /// Judges the next span. False at the end.
    #[inline(always)]
    unsafe fn enter_span(&mut self) -> bool {
        // SAFETY: the cursor is valid, and `Q` has required a pool if it says so. A span that has
        // only exceptions is not judged, and any other has ids.
        unsafe {
            let Some(mut span) = self.walk.next(Q::REQUIRES) else { return false };
            if Q::REQUIRES || !span.has_only_exceptions() {
                let passes = F::span_passes(&self.filter, &mut span);
                self.columns = if passes { Q::columns(&self.data, &mut span) } else { None };
            }
            self.probe_end = if span.has_only_exceptions() { span.end } else { 0 };
            self.span = span;
        }
        true
    }

    /// The next match among the rows that are known to be exceptions.
    ///
    /// # Safety
    /// The cursor must be valid.
    #[inline(always)]
    pub unsafe fn next_probed(&mut self) -> Option<Run<C, Q>> {
        // SAFETY: the cursor is valid, the rows before `probe_end` are the span's, and an entity that
        // it gives lives.
        unsafe {
            while self.span.row < self.probe_end {
                let row = self.span.row;
                self.span.row += 1;
                let (known, ids) = self.span.locate(row, Q::REQUIRES);
                if Q::REQUIRES && row + PROBES_AHEAD < self.probe_end {
                    Q::prefetch(&self.data, (*ids.add(PROBES_AHEAD)).index, known);
                }
                if let Some(first) = self.span.id(row, Q::REQUIRES)
                    && F::passes(&self.filter, first.index)
                    && let Some(rows) = Q::find(&self.data, first.index, known)
                {
                    return Some(Run { rows, ids, first, len: 1 });
                }
            }
        }
        None
    }

    /// # Safety
    /// The cursor must be valid.
    #[inline(always)]
    pub unsafe fn next_run(&mut self) -> Option<Run<C, Q>> {
        // SAFETY: the cursor is valid, and has nothing left to probe when it steps.
        unsafe {
            loop {
                if let Some(run) = self.next_probed() {
                    return Some(run);
                }
                if let Some((run, _)) = self.step(false)? {
                    return Some(run);
                }
            }
        }
    }

    /// Goes on to the next exception, and gives the matches on the way, if any. `None` at the end.
    ///
    /// With `whole_pages`, a page whose only exceptions are excluded rows is one run. It comes with
    /// a bit for each row, which is set for those that do not match.
    ///
    /// # Safety
    /// The cursor must be valid, and `next_probed` must have nothing left.
    #[inline(always)]
    pub unsafe fn step(&mut self, whole_pages: bool) -> Option<Option<Matches<C, Q>>> {
        // SAFETY: the rows from `span.row` to `span.end` are the span's. `columns` holds for those
        // before the next exception.
        unsafe {
            if self.span.row == self.span.end {
                if !self.enter_span() {
                    return None;
                }
                if self.probe_end != 0 {
                    return Some(None);
                }
            }
            let row = self.span.row;
            let excluded = self.span.excluded_rows().filter(|_| whole_pages && row == 0);
            let end = match excluded {
                Some(_) => self.span.end,
                None => self.span.next_exception(),
            };
            let after_exception = self.span.end.min(end + 1);
            (self.span.row, self.probe_end) = match self.span.excludes_exceptions() {
                true => (after_exception, 0),
                false => (end, after_exception),
            };
            let Some(columns) = self.columns.filter(|_| row < end) else { return Some(None) };
            let (rows, ids) = (Q::advance(columns, row), self.span.ids.add(row));
            let unused = RawId { index: 0, generation: NonZeroU32::MIN };
            Some(Some((Run { rows, ids, first: unused, len: end - row }, excluded)))
        }
    }
}
