//! The candidates of a query: the rows of one pool, a span at a time.
//!
//! What is here is *valid* until its storage moves, or gains, loses or moves a pool, an entity or a
//! value. Every `unsafe fn` here requires that.
#![allow(missing_debug_implementations)]

use super::Storage;
use super::exceptions::{Exceptions, PageBits};
use super::id_slices::same_entities;
use super::place::Place;
use super::pool::Pool;
use super::view::Known;
use crate::base::id::RawId;
use std::ptr::{self, NonNull};

/// The most unfiled rows in a span. Another pool is in line with a whole span or not at all.
const UNFILED_SPAN: usize = 1024;

/// Chooses the pool whose rows a query walks: the shortest that it requires.
pub struct Lead {
    /// Null until a pool is required.
    pool: *const Pool,
    len: usize,
    /// The user has asked for that pool's order.
    fixed: bool,
    /// A required component has no pool.
    impossible: bool,
    /// How many conditions the query has.
    conditions: usize,
}

impl Lead {
    pub(crate) const NONE: Self =
        Self { pool: ptr::null(), len: 0, fixed: false, impossible: false, conditions: 0 };

    /// Notes a condition that names no pool to walk.
    #[inline(always)]
    pub(crate) fn narrow(&mut self) {
        self.conditions += 1;
    }

    /// Notes a pool that every match is in. With `fixed`, that one is walked.
    ///
    /// # Safety
    /// The pools given so far must be valid.
    #[inline(always)]
    pub(crate) unsafe fn require(&mut self, pool: Option<&Pool>, fixed: bool) {
        self.conditions += 1;
        let Some(pool) = pool else { return self.impossible = true };
        let len = pool.len();
        // SAFETY: the caller vouches for the earlier pool.
        let shorter =
            || len < self.len || (len == self.len && pool.rank < unsafe { (*self.pool).rank });
        if fixed || self.pool.is_null() || (!self.fixed && shorter()) {
            (self.pool, self.len, self.fixed) = (pool, len, fixed);
        }
    }

    /// Whether every candidate matches.
    #[inline(always)]
    pub(crate) fn is_exact(&self) -> bool {
        self.conditions == 1 && !self.pool.is_null()
    }
}

/// The candidates that a query has yet to look at: the lead's pages, and then its unfiled rows. A
/// query that requires no component looks at every entity index.
#[derive(Clone, Copy)]
pub(crate) struct Walk {
    storage: *const Storage,
    /// Null for every entity index.
    lead: *const Pool,
    /// The next position in the lead's order of pages.
    next_page: usize,
    /// How many candidates to pass over from there, and how many to look at after those.
    skip: usize,
    left: usize,
}

impl Walk {
    #[inline(always)]
    pub fn new(storage: &Storage, lead: &Lead) -> Self {
        let all = if lead.pool.is_null() { storage.entities.extent() } else { lead.len };
        let left = if lead.impossible { 0 } else { all };
        Self { storage, lead: lead.pool, next_page: 0, skip: 0, left }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.left
    }

    /// Those of its candidates whose positions are in `range`.
    #[cfg(feature = "parallel")]
    pub fn part(self, range: std::ops::Range<usize>) -> Self {
        let left = range.end.min(self.left).saturating_sub(range.start);
        Self { skip: self.skip + range.start, left, ..self }
    }

    /// # Safety
    /// The walk must be valid. `has_lead` spares a test, and may be true only if a pool was required.
    #[inline(always)]
    pub unsafe fn next(&mut self, has_lead: bool) -> Option<Span> {
        if self.left == 0 {
            return None;
        }
        let mut span = Span { storage: self.storage, lead: self.lead, ..Span::EMPTY };
        if !has_lead && self.lead.is_null() {
            (span.row, span.end, span.exceptions) =
                (self.skip, self.skip + self.left, Exceptions::ALL);
            self.left = 0;
            return Some(span);
        }
        // SAFETY: the walk is valid, and the lead lists only pages that exist.
        let (lead, pages) = unsafe { (&*self.lead, (*self.storage).families.pages.as_ptr()) };
        while let Some(&page) = lead.values.page_order.get(self.next_page) {
            // SAFETY: as above.
            let ids = unsafe { (*pages.add(page as usize)).ids.as_slice() };
            self.next_page += 1;
            if ids.len() > self.skip {
                (span.ids, span.first) = (ids.as_ptr(), Place::filed(page, 0));
                (span.row, span.end) = (self.skip, ids.len().min(self.skip + self.left));
                (self.skip, self.left) = (0, self.left - (span.end - span.row));
                return Some(span);
            }
            self.skip -= ids.len();
        }
        span.end = self.left.min(UNFILED_SPAN);
        debug_assert!(self.skip + span.end <= lead.unfiled.len());
        (span.ids, span.first) =
            (lead.unfiled.as_ptr().wrapping_add(self.skip), Place::unfiled(self.skip));
        (self.skip, self.left) = (self.skip + span.end, self.left - span.end);
        Some(span)
    }
}

/// Candidates that lie side by side in the lead. Apart from its exceptions, either all of them have
/// a given component, in consecutive rows, or none has.
#[derive(Clone, Copy)]
pub struct Span {
    storage: *const Storage,
    lead: *const Pool,
    /// The entity of each row. Null if a row is an entity index, at which nobody need be alive.
    pub(crate) ids: *const RawId,
    /// The place of row zero in the lead.
    first: Place,
    /// The rows that are left.
    pub(crate) row: usize,
    pub(crate) end: usize,
    exceptions: Exceptions,
}

/// How a pool stands to a span whose family lacks its component, or which has no family.
enum Overlap {
    None,
    /// It has the span's entities in consecutive unfiled rows, from this address on.
    InLine(NonNull<u8>),
    Rows(PageBits),
    Unknown,
}

impl Span {
    pub(crate) const EMPTY: Self = Self {
        storage: ptr::null(),
        lead: ptr::null(),
        ids: ptr::null(),
        first: Place::NONE,
        row: 0,
        end: 0,
        exceptions: Exceptions::NONE,
    };

    /// The value of row zero in `pool` if the span's entities have that component, and `None` if
    /// they lack it. The rows for which that answer may be wrong become exceptions.
    ///
    /// # Safety
    /// The span must be valid and have ids, and `pool` must be of its storage.
    #[inline(always)]
    pub(crate) unsafe fn column(&mut self, pool: &Pool) -> Option<NonNull<u8>> {
        match pool.values.pages.get(self.first.page()) {
            Some(column) if column.len != 0 => return Some(column.start()),
            _ if pool.unfiled.is_empty() && self.first.is_filed() => return None,
            _ => {}
        }
        // SAFETY: the span is valid, and has an id for each row.
        let overlap = unsafe {
            let ids = std::slice::from_raw_parts(self.ids, self.end);
            (*self.storage).overlap(&*self.lead, pool, self.first, ids)
        };
        match overlap {
            Overlap::None => {}
            Overlap::InLine(start) => return Some(start),
            Overlap::Rows(rows) => self.exceptions.add(rows),
            Overlap::Unknown => self.exceptions = Exceptions::ALL,
        }
        None
    }

    /// Whether `column` finds the component. A pool that does not exist is `None`.
    ///
    /// # Safety
    /// As for `column`.
    #[inline(always)]
    pub(crate) unsafe fn has(&mut self, pool: Option<&Pool>) -> bool {
        match pool {
            // SAFETY: the caller promises the same.
            Some(pool) => unsafe { self.column(pool).is_some() },
            None => false,
        }
    }

    /// The opposite of `has`, for a component that no match may have.
    ///
    /// # Safety
    /// As for `column`.
    #[inline(always)]
    pub(crate) unsafe fn lacks(&mut self, pool: Option<&Pool>) -> bool {
        let sets = self.exceptions.count();
        // SAFETY: the caller promises the same.
        let has = unsafe { self.has(pool) };
        if self.exceptions.count() == sets + 1 {
            self.exceptions.exclude_last();
        }
        !has
    }

    /// Whether its exceptions are known not to match.
    #[inline(always)]
    pub(crate) fn excludes_exceptions(&self) -> bool {
        self.exceptions.are_excluded()
    }

    /// Its exceptions, if they are the holders of one component that the query excludes.
    #[inline(always)]
    pub(crate) fn excluded_rows(&self) -> Option<PageBits> {
        self.exceptions.only_excluded()
    }

    #[inline(always)]
    pub(crate) fn has_only_exceptions(&self) -> bool {
        self.exceptions.are_all()
    }

    /// The first exception among the rows that are left, or else `end`.
    ///
    /// # Safety
    /// The span must be valid, have a row left, and not have only exceptions.
    #[inline(always)]
    pub(crate) unsafe fn next_exception(&self) -> usize {
        // SAFETY: only a page's span gets sets of exceptions, and they are that page's.
        unsafe { self.exceptions.next(self.row, self.end) }
    }

    /// The entity of a row, unless that is an entity index at which nobody lives.
    ///
    /// # Safety
    /// The span must be valid, and `row` below its end. `has_lead` is as for `Walk::next`.
    #[inline(always)]
    pub(crate) unsafe fn id(&self, row: usize, has_lead: bool) -> Option<RawId> {
        // SAFETY: the caller vouches for the span and the row.
        unsafe {
            if has_lead || !self.ids.is_null() {
                Some(*self.ids.add(row))
            } else {
                (*self.storage).entities.at(row as u32)
            }
        }
    }

    /// The place of a row in the lead, and the address of its id. They are nothing and null if the
    /// row is an entity index.
    #[inline(always)]
    pub(crate) fn locate(&self, row: usize, has_lead: bool) -> (Known, *const RawId) {
        if has_lead || !self.ids.is_null() {
            (Known::in_pool(self.lead, self.first.plus(row)), self.ids.wrapping_add(row))
        } else {
            (Known::NOTHING, ptr::null())
        }
    }
}

impl Storage {
    /// `ids` are a span of `lead` from the place `first` on.
    #[inline(never)]
    fn overlap(&self, lead: &Pool, pool: &Pool, first: Place, ids: &[RawId]) -> Overlap {
        if pool.len() == 0 {
            return Overlap::None;
        }
        // With more holders than that, finding them all costs more than asking each candidate.
        if first.is_filed() && pool.unfiled.len() <= lead.values.filed / 4 {
            return self
                .unfiled_holders(lead, pool, first.page())
                .map_or(Overlap::None, Overlap::Rows);
        }
        let row = pool.sparse.get(ids[0].index).unfiled_row();
        match pool.unfiled.get(row..).and_then(|rest| rest.get(..ids.len())) {
            Some(own) if same_entities(own, ids) => {
                // SAFETY: that is one of the pool's unfiled rows.
                Overlap::InLine(unsafe { pool.values.unfiled.at(row) })
            }
            _ => Overlap::Unknown,
        }
    }
}
