//! The rows of a page that differ from its family, because their entities have a component in an
//! unfiled row. A query that names such a component loops over slices between those rows.

use super::Storage;
use super::place::PAGE_ROWS;
use super::pool::Pool;
use super::prefetch::PROBES_AHEAD;
use super::sparse::NONE;
use std::cell::UnsafeCell;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};

/// A bit for each row of one page.
pub(crate) type PageBits = *const u64;

static NO_ROWS: [u64; PAGE_ROWS / 64] = [0; _];

#[derive(Default)]
struct Bitmap {
    /// By page: where its bits start in `words`, or `NONE` if none is set.
    starts: Vec<u32>,
    words: Vec<u64>,
}

/// Which filed entities have an unfiled row in one pool. The first query that asks after a change
/// works it out, so that adding and removing pay nothing for it.
#[derive(Default)]
pub(super) struct UnfiledHolders {
    /// The number of unfiled rows and `Families::version` that `bitmap` is right for. Whatever
    /// removes an unfiled row sets the first to zero, for which nobody asks.
    len: AtomicUsize,
    version: AtomicU64,
    /// Held while `bitmap` is written, since queries on several threads may ask at once.
    building: Mutex<()>,
    bitmap: UnsafeCell<Bitmap>,
}

impl UnfiledHolders {
    #[inline(always)]
    pub fn invalidate(&mut self) {
        *self.len.get_mut() = 0;
    }
}

impl Storage {
    /// The rows of `page` whose entities have an unfiled row in `pool`, if there are any. The bits
    /// are valid until the storage is next changed. `lead` is any pool with a column in that page.
    #[inline]
    pub(super) fn unfiled_holders(
        &self,
        lead: &Pool,
        pool: &Pool,
        page: usize,
    ) -> Option<PageBits> {
        let (holders, len) = (&pool.holders, pool.unfiled.len());
        let is_current = || {
            holders.len.load(Acquire) == len
                && holders.version.load(Acquire) == self.families.version
        };
        if len == 0 {
            return None;
        }
        if !is_current() {
            let _building = holders.building.lock().unwrap_or_else(PoisonError::into_inner);
            if !is_current() {
                // SAFETY: the lock keeps other writers out. Nobody reads a bitmap that is not
                // current, and one that is current stays so while the storage is borrowed.
                self.find_holders(lead, pool, unsafe { &mut *holders.bitmap.get() });
                holders.len.store(len, Release);
                holders.version.store(self.families.version, Release);
            }
        }
        // SAFETY: the bitmap is current, so nobody writes it.
        let Bitmap { starts, words } = unsafe { &*holders.bitmap.get() };
        let start = starts.get(page).filter(|&&start| start != NONE)?;
        Some(words[*start as usize..].as_ptr())
    }

    #[inline(never)]
    fn find_holders(&self, lead: &Pool, pool: &Pool, Bitmap { starts, words }: &mut Bitmap) {
        let pages = &self.families.pages;
        starts.clear();
        starts.resize(pages.len(), NONE);
        words.clear();
        // Room for every page, so that no later frame allocates when the holders have spread.
        words.reserve(self.entities.len() / 64 + pages.len());
        for (nth, id) in pool.unfiled.iter().enumerate() {
            if let Some(later) = pool.unfiled.get(nth + PROBES_AHEAD) {
                lead.sparse.prefetch(later.index);
            }
            // Most holders are in the lead too, which then tells their place in one step.
            let in_lead = Some(lead.sparse.get(id.index)).filter(|place| place.is_filed());
            let Some(place) = in_lead.or_else(|| self.filed_place(id.index)) else { continue };
            let start = &mut starts[place.page()];
            if *start == NONE {
                *start = words.len() as u32;
                words.resize(words.len() + pages[place.page()].ids.len().div_ceil(64), 0);
            }
            words[*start as usize + place.page_row() / 64] |= 1 << (place.page_row() % 64);
        }
    }
}

/// The rows of a span that must be looked at one by one.
#[derive(Clone, Copy)]
pub(super) struct Exceptions {
    /// Those that are set in any of these, the latest first.
    sets: [PageBits; 3],
    /// How many sets were added. If there were more than fit, every row is an exception.
    count: usize,
    /// How many of them are of a component that the query excludes.
    excluded: usize,
}

impl Exceptions {
    pub const NONE: Self = Self { sets: [(&raw const NO_ROWS).cast(); 3], count: 0, excluded: 0 };
    pub const ALL: Self = Self { count: usize::MAX / 2, ..Self::NONE };

    #[inline(always)]
    pub fn add(&mut self, rows: PageBits) {
        (self.sets, self.count) = ([rows, self.sets[0], self.sets[1]], self.count + 1);
    }

    /// Notes that the query excludes the rows of the set that was added last.
    #[inline(always)]
    pub fn exclude_last(&mut self) {
        self.excluded += 1;
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether no exception can match, so that none need be looked at.
    #[inline(always)]
    pub fn are_excluded(&self) -> bool {
        self.excluded == self.count
    }

    #[inline(always)]
    pub fn only_excluded(&self) -> Option<PageBits> {
        (self.count == 1 && self.excluded == 1).then_some(self.sets[0])
    }

    #[inline(always)]
    pub fn are_all(&self) -> bool {
        self.count > self.sets.len()
    }

    /// The first exception in `row..end`, or else `end`. Not for exceptions that `are_all`.
    ///
    /// # Safety
    /// The sets must be valid, and `row < end` rows of their page.
    #[inline(always)]
    pub unsafe fn next(&self, mut row: usize, end: usize) -> usize {
        if self.count == 0 {
            return end;
        }
        let [a, b, c] = self.sets;
        while row < end {
            let at = row / 64;
            // SAFETY: each set has a word for every row of the page.
            let word = unsafe { *a.add(at) | *b.add(at) | *c.add(at) } >> (row % 64);
            if word != 0 {
                return end.min(row + word.trailing_zeros() as usize);
            }
            row = at * 64 + 64;
        }
        end
    }
}
