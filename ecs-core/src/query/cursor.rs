//! Walks a plan's candidates. Where the pools line up it finds runs, which are looped over as
//! slices are; elsewhere it probes one entity at a time.
//!
//! Everything here is inlined, and no pointer to a cursor leaves it, so that a loop can keep the
//! cursor in registers.

use super::access::Borrows;
use super::data::Fetch;
use super::filter::Test;
use super::run::Run;
use crate::storage::{Plan, Storage, Terms};

/// A shorter run is not worth finding.
const MIN_RUN: usize = 8;
/// How far to look ahead for a run, which follows the length of the last ones.
const MIN_WINDOW: usize = 64;
const MAX_WINDOW: usize = 1 << 14;
/// How many rows to probe before looking for a run again, which doubles while none is found.
const MIN_PROBES: usize = 2;
const MAX_PROBES: usize = 1024;
/// Odd-sized values are visited this many at a time. The optimiser unrolls a small body over such
/// a block, and then finds whole vectors in it.
const BLOCK: usize = 4;

/// What a query borrows and asks for.
#[derive(Default)]
pub(super) struct Request {
    pub borrows: Borrows,
    pub terms: Terms,
}

impl Request {
    /// # Panics
    /// If `Q` borrows a component twice, once mutably.
    #[inline(always)]
    pub fn new<C, Q: Fetch<C>>(filter: &impl Test) -> Self {
        let mut request = Self::default();
        Q::borrow(&mut request.borrows, false);
        request.borrows.add_to(&mut request.terms);
        filter.add_to(&mut request.terms);
        request
    }
}

/// One entity that was found.
#[derive(Clone, Copy)]
pub(super) struct Found<R> {
    pub rows: R,
    pub offset: usize,
    pub index: u32,
    /// Its position among the plan's candidates.
    pub row: usize,
}

/// A cursor is valid while the storage that it was made from keeps its structure and its address.
/// Every `unsafe fn` here requires that. It finds each entity at most once.
pub(super) struct Cursor<C, Q: Fetch<C>, F: Test> {
    pub data: Q::State,
    filter: F::State,
    plan: Plan,
    generations: *const u32,
    /// The next row to look at, and the end.
    row: usize,
    end: usize,
    /// The rows before this one belong to the present stretch.
    stretch_end: usize,
    /// If that stretch is a run: the values of its first row, and that row.
    run: Option<(Q::Rows, usize)>,
    window: usize,
    probes: usize,
}

impl<C, Q: Fetch<C>, F: Test> Cursor<C, Q, F> {
    /// `terms` must be those of `Q` and `filter`.
    #[inline(always)]
    pub fn new(storage: &Storage, terms: &Terms, filter: &F) -> Self {
        let plan = storage.plan(terms);
        let certain = plan.in_line && plan.filtered && !Q::HAS_OPTION;
        Self {
            data: Q::resolve(storage, &mut 0),
            filter: filter.resolve(storage),
            plan,
            generations: storage.entities().generations().as_ptr(),
            row: 0,
            end: plan.len,
            stretch_end: 0,
            run: None,
            window: if certain { usize::MAX } else { MIN_WINDOW },
            probes: MIN_PROBES,
        }
    }

    /// How many candidates are left, and how many of them are sure to match.
    #[inline]
    pub fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.end - self.row;
        (if self.plan.in_line && self.plan.filtered { left } else { 0 }, Some(left))
    }

    /// A fresh cursor over some of this one's rows.
    #[cfg(feature = "parallel")]
    pub fn part(&self, rows: std::ops::Range<usize>) -> Self {
        let (row, end) = (rows.start.min(self.end), rows.end.min(self.end));
        Self { filter: self.filter.clone(), row, end, stretch_end: row, run: None, ..*self }
    }

    /// # Safety
    /// The cursor must be valid, and `row` one of its plan's.
    #[inline(always)]
    pub unsafe fn index_at(&self, row: usize) -> u32 {
        if self.plan.indices.is_null() {
            return row as u32;
        }
        // SAFETY: the caller vouches for the row.
        unsafe { *self.plan.indices.add(row) }
    }

    #[inline(always)]
    unsafe fn probe(&self, row: usize) -> Option<Found<Q::Rows>> {
        // SAFETY: `row` is one of the plan's. Without indices it is below the entities' extent,
        // and the generation tells whether anybody lives there; with them, somebody does.
        unsafe {
            let index = self.index_at(row);
            if self.plan.indices.is_null() && *self.generations.add(row) == 0 {
                return None;
            }
            if !self.plan.filtered && !F::passes(&self.filter, index) {
                return None;
            }
            match Q::probe(&self.data, index, row) {
                Some(rows) => Some(Found { rows, offset: 0, index, row }),
                None => None,
            }
        }
    }

    /// Decides how the next rows are to be walked. False at the end.
    #[inline(always)]
    unsafe fn start_stretch(&mut self) -> bool {
        let left = self.end - self.row;
        self.run = None;
        if left == 0 || self.plan.indices.is_null() {
            self.stretch_end = self.end;
            return left != 0;
        }
        let limit = if left < self.window { left } else { self.window };
        // SAFETY: these rows are the plan's, so their entities live; there is one at least; and
        // the plan says whether they are in line.
        let found = unsafe {
            let indices = std::slice::from_raw_parts(self.plan.indices.add(self.row), limit);
            match Q::run(&self.data, self.row, indices, self.plan.in_line) {
                Some((rows, len)) if !self.plan.filtered => {
                    Some((rows, F::leading(&self.filter, &indices[..len])))
                }
                other => other,
            }
        };
        match found {
            Some((rows, len)) if len >= MIN_RUN || len == left => {
                (self.run, self.stretch_end) = (Some((rows, self.row)), self.row + len);
                (self.window, self.probes) =
                    (len.saturating_mul(4).clamp(MIN_WINDOW, MAX_WINDOW), MIN_PROBES);
            }
            _ => {
                self.stretch_end = self.row + left.min(self.probes);
                (self.window, self.probes) = (MIN_WINDOW, (self.probes * 2).min(MAX_PROBES));
            }
        }
        true
    }

    /// # Safety
    /// The cursor must be valid.
    #[inline(always)]
    pub unsafe fn next(&mut self) -> Option<Found<Q::Rows>> {
        // SAFETY: rows before `stretch_end` are the plan's, and a plan with runs has indices.
        unsafe {
            loop {
                if self.row == self.stretch_end && !self.start_stretch() {
                    return None;
                }
                let row = self.row;
                self.row += 1;
                if let Some((rows, first)) = self.run {
                    return Some(Found {
                        rows,
                        offset: row - first,
                        index: *self.plan.indices.add(row),
                        row,
                    });
                }
                if let Some(found) = self.probe(row) {
                    return Some(found);
                }
            }
        }
    }

    /// Gives up the rest of the present run, if there is one, to `rest`.
    #[inline(always)]
    pub fn hand_over(&mut self, rest: &mut Run<Q::Rows>) {
        if let Some((rows, first)) = self.run {
            let offsets = self.row - first..self.stretch_end - first;
            *rest = Run::new(rows, self.plan.indices.wrapping_add(first), offsets);
            self.row = self.stretch_end;
        }
    }

    /// Like a loop over `next`, but with a tight inner loop for each stretch.
    ///
    /// # Safety
    /// The cursor must be valid. Until this returns, the values that `Q` writes may be reached only
    /// through what `visit` is handed, even between two visits: a run is lent as a whole.
    #[inline(always)]
    pub unsafe fn fold<B>(
        mut self,
        mut sum: B,
        mut visit: impl FnMut(B, &Q::State, Found<Q::Rows>) -> B,
    ) -> B {
        // SAFETY: as in `next`, and the caller leaves each run to `exclusively`.
        unsafe {
            while self.row < self.stretch_end || self.start_stretch() {
                let (mut row, end, indices) = (self.row, self.stretch_end, self.plan.indices);
                self.row = end;
                if let Some((rows, first)) = self.run
                    && row == first
                {
                    // The rows after the last whole block are probed.
                    let block = if Q::ODD_SIZED { BLOCK } else { 1 };
                    let (len, indices) = ((end - row) / block * block, indices.add(first));
                    let (data, visit) = (self.data, &mut visit);
                    sum = Q::exclusively(
                        rows,
                        len,
                        #[inline(always)]
                        move |rows| {
                            let mut start = 0;
                            while start < len {
                                let mut step = 0;
                                while step < if Q::ODD_SIZED { BLOCK } else { 1 } {
                                    let offset = start + step;
                                    let (index, row) = (*indices.add(offset), first + offset);
                                    sum = visit(sum, &data, Found { rows, offset, index, row });
                                    step += 1;
                                }
                                start += step;
                            }
                            sum
                        },
                    );
                    row += len;
                }
                while row < end {
                    if let Some(found) = self.probe(row) {
                        sum = visit(sum, &self.data, found);
                    }
                    row += 1;
                }
            }
        }
        sum
    }

    /// Visits each run, and each entity outside one, with its first row and its entities.
    ///
    /// # Safety
    /// The cursor must be valid and unused.
    #[inline(always)]
    pub unsafe fn for_each_run(mut self, mut visit: impl FnMut(&Q::State, Q::Rows, usize, &[u32])) {
        // SAFETY: as in `next`.
        unsafe {
            while self.start_stretch() {
                let rows = std::mem::replace(&mut self.row, self.stretch_end)..self.stretch_end;
                if let Some((values, first)) = self.run {
                    visit(
                        &self.data,
                        values,
                        first,
                        std::slice::from_raw_parts(self.plan.indices.add(first), rows.len()),
                    );
                    continue;
                }
                for found in rows.filter_map(|row| self.probe(row)) {
                    visit(&self.data, found.rows, found.row, &[found.index]);
                }
            }
        }
    }
}
