//! Chooses the rows that a query walks.

use super::Storage;
use super::pack::is_subset;
use super::pool::Pool;
use super::sparse::spread;
use std::ops::Deref;

/// The most components that a query may fetch.
pub(crate) const MAX_TERMS: usize = 32;

/// A few slots, kept sorted and without allocating.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slots {
    len: usize,
    /// Of the slots' hashes.
    sum: u32,
    slots: [u32; MAX_TERMS],
}

impl Slots {
    /// False if there is no room.
    #[inline]
    fn insert(&mut self, slot: u32) -> bool {
        for &known in &self[..] {
            if known == slot {
                return true;
            }
        }
        if self.len == MAX_TERMS {
            return false;
        }
        let mut at = self.len;
        while at > 0 && self.slots[at - 1] > slot {
            self.slots[at] = self.slots[at - 1];
            at -= 1;
        }
        self.slots[at] = slot;
        self.len += 1;
        self.sum = self.sum.wrapping_add((spread(slot) >> 8) as u32 | 1);
        true
    }

    /// Compares in place, which for so few is quicker than a call to `memcmp`.
    #[inline(always)]
    fn is(&self, other: &Self) -> bool {
        self.len == other.len && self.iter().zip(&other.slots).all(|(a, b)| a == b)
    }
}

impl Deref for Slots {
    type Target = [u32];

    #[inline]
    fn deref(&self) -> &[u32] {
        &self.slots[..self.len]
    }
}

/// What a query asks of an entity.
#[derive(Clone, Debug, Default)]
pub(crate) struct Terms {
    /// Required, and fetched.
    pub(super) fetched: Slots,
    /// `fetched`, and those that are only required.
    pub(super) required: Slots,
    pub(super) excluded: Slots,
    /// The pool whose order the user asked for.
    pub(super) lead: Option<u32>,
    /// The query's filter asks more than is listed here.
    pub partial: bool,
}

impl Terms {
    /// Fetched components must be listed before any other.
    #[inline]
    pub fn fetch(&mut self, slot: usize) {
        let fits = self.fetched.insert(slot as u32) && self.required.insert(slot as u32);
        assert!(fits, "a query fetches at most {MAX_TERMS} components");
    }

    #[inline]
    pub fn require(&mut self, slot: usize) {
        self.partial |= !self.required.insert(slot as u32);
    }

    #[inline]
    pub fn exclude(&mut self, slot: usize) {
        self.partial |= !self.excluded.insert(slot as u32);
    }

    #[inline]
    pub fn lead_with(&mut self, slot: usize) {
        self.require(slot);
        self.lead = Some(slot as u32);
    }

    /// Of its three lists.
    #[inline]
    pub(super) fn hash(&self) -> u64 {
        spread(
            self.fetched.sum.rotate_left(11)
                ^ self.required.sum
                ^ self.excluded.sum.rotate_left(22),
        )
    }

    #[inline]
    pub(super) fn has_lists_of(&self, other: &Self) -> bool {
        self.fetched.is(&other.fetched)
            && self.required.is(&other.required)
            && self.excluded.is(&other.excluded)
    }
}

/// The candidates of a query, in the order in which it visits them.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    /// The entity of each of `len` rows. Null if the query requires nothing: then a row is an
    /// entity index, at which nobody need be alive.
    pub indices: *const u32,
    pub len: usize,
    /// Each required, fetched pool has each candidate in the same row as `indices`.
    pub in_line: bool,
    /// Each candidate passes the query's filter.
    pub filtered: bool,
}

impl Storage {
    /// The shortest of the required pools; `None` if one of them does not exist.
    #[inline]
    pub(super) fn shortest(&self, slots: &[u32]) -> Option<&Pool> {
        let mut best = self.pools.get(*slots.first()? as usize)?;
        for &slot in &slots[1..] {
            let pool = self.pools.get(slot as usize)?;
            if (pool.len(), pool.rank) < (best.len(), best.rank) {
                best = pool;
            }
        }
        Some(best)
    }

    pub fn plan(&self, terms: &Terms) -> Plan {
        let over = |indices: &[u32], in_line, filtered: bool| Plan {
            indices: indices.as_ptr(),
            len: indices.len(),
            in_line,
            filtered: filtered && !terms.partial,
        };
        if terms.required.is_empty() {
            let len = self.entities.extent();
            return Plan { indices: std::ptr::null(), len, in_line: false, filtered: false };
        }
        let Some(shortest) = self.shortest(&terms.required) else { return over(&[], false, false) };
        if let Some(lead) = terms.lead {
            let indices = self.pools.get(lead as usize).map(Pool::indices);
            return over(indices.unwrap_or_default(), *terms.fetched == [lead], false);
        }
        if terms.required.len() == 1 && terms.excluded.is_empty() {
            return over(&shortest.indices, true, true);
        }
        if let Some((indices, in_line, filtered)) = self.covering_pack(terms, shortest.len()) {
            return over(indices, in_line, filtered);
        }
        match self.known_matches(terms) {
            Some(indices) => over(indices, true, true),
            None => over(&shortest.indices, false, false),
        }
    }

    /// The rows of the smallest pack that holds every match, unless it has more than `limit`.
    /// With them: whether it owns all that is fetched, and whether it holds only matches.
    #[inline]
    pub(super) fn covering_pack(
        &self,
        terms: &Terms,
        limit: usize,
    ) -> Option<(&[u32], bool, bool)> {
        if self.chains.is_empty() { None } else { self.search_packs(terms, limit) }
    }

    #[inline(never)]
    fn search_packs(&self, terms: &Terms, limit: usize) -> Option<(&[u32], bool, bool)> {
        let covering = self.chains.iter().flatten().filter(|pack| {
            pack.len <= limit
                && is_subset(&pack.spec.required, &terms.required)
                && is_subset(&pack.spec.excluded, &terms.excluded)
        });
        let terms_left = |spec: &super::PackSpec| {
            terms.required.len() + terms.excluded.len() - spec.required.len() - spec.excluded.len()
        };
        let pack = covering.min_by_key(|pack| (pack.len, terms_left(&pack.spec)))?;
        let indices = &self.pools[pack.spec.owned[0] as usize].indices[..pack.len];
        Some((indices, is_subset(&terms.fetched, &pack.spec.owned), terms_left(&pack.spec) == 0))
    }
}
