//! Asks for memory ahead of its use, so that the waits for several cache lines overlap. None of it
//! changes any result.

use super::Storage;
use super::bits::bits_of;
use super::members::RARE;
use super::place::Place;
use super::pool::Pool;
use crate::base::id::RawId;
use crate::storage::component::Declared;

/// How many entities ahead a loop asks for their memory.
pub(crate) const AHEAD: usize = 12;
/// The same for a loop that only looks up a place for each, and so takes less time over it.
pub(crate) const PROBES_AHEAD: usize = 32;

/// How many creations ahead the entries of a reused index are asked for.
const CREATIONS_AHEAD: usize = 3;
/// With fewer entity indices than this, the sparse arrays stay in a near cache.
const MANY_INDICES: usize = 16_384;

/// Any address will do. Stable Rust has the instruction only for x86-64.
#[inline(always)]
fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}

/// Prefetches an item, which need not exist.
#[inline(always)]
pub(crate) fn prefetch_at<T>(items: &[T], index: u32) {
    prefetch(items.as_ptr().wrapping_add(index as usize));
}

impl Pool {
    /// For a pool that is seldom used, so that its cache lines come together.
    #[inline(always)]
    pub(super) fn prefetch_fields(&self) {
        let start = std::ptr::from_ref(self).cast::<u8>();
        (0..size_of::<Self>()).step_by(64).for_each(|at| prefetch(start.wrapping_add(at)));
    }

    /// Prefetches the start and the end of an entity's value, if the pool is common and holds it.
    /// This waits for the entity's entry, which should have been prefetched earlier.
    #[inline(always)]
    pub(super) fn prefetch_value(&self, index: u32) {
        let Some(&place) = self.sparse.flat.get(index as usize) else { return };
        // SAFETY: the place comes from this pool's sparse side.
        if let Some(value) = unsafe { self.values.locate(place, self.values.size) } {
            prefetch(value.as_ptr());
            prefetch(value.as_ptr().wrapping_add(self.values.size).wrapping_sub(1));
        }
    }
}

impl Storage {
    #[inline(always)]
    pub(super) fn is_worth_prefetching(&self) -> bool {
        self.entities.extent() >= MANY_INDICES
    }

    /// The common pools whose bits are in `word`, which may be out of date.
    #[inline(always)]
    fn pools_in(&self, word: u64) -> impl Iterator<Item = &Pool> {
        let (slots, pools) = (self.members.slots.as_ptr(), self.pools.as_ptr());
        // SAFETY: each bit of those two masks is that of a pool, whose slot is listed under it.
        bits_of(word & (self.quick_destroy_bits | self.stable))
            .map(move |at| unsafe { &*pools.add(*slots.add(at) as usize) })
    }

    /// Prefetches an index's generation and member bits, and its entries in the pools of `word`.
    #[inline(always)]
    fn prefetch_entity(&self, index: u32, word: u64) {
        let bits = &self.members.bits;
        prefetch_at(&self.entities.generations, index);
        prefetch(bits.bytes.as_ptr().wrapping_add(bits.place(index, RARE)));
        self.pools_in(word).for_each(|pool| pool.sparse.prefetch(index));
    }

    /// Comes before a creation that reuses an index. Those lie anywhere, but the next ones are known.
    #[inline(never)]
    pub(super) fn prefetch_creation(&self) {
        if let Some(later) = self.entities.free.iter().nth_back(CREATIONS_AHEAD) {
            self.prefetch_entity(later.index, self.likely_new_word);
        }
    }

    /// Comes before a single destruction. Otherwise the pools' entries would be waited for one by
    /// one, after the entity's word.
    #[inline(always)]
    pub fn prefetch_likely_entries(&self, id: RawId) {
        if self.is_worth_prefetching() {
            self.prefetch_entity(id.index, self.likely_word);
        }
    }

    /// One step of a loop that destroys scattered entities. It prefetches the entries of `later`,
    /// and the rows of `sooner`, which should have been `later` some steps ago.
    #[inline]
    pub fn prefetch_destroy(&self, later: RawId, sooner: RawId) {
        self.prefetch_entity(later.index, 0);
        let pools = self.pools_in(self.likely_word);
        let pools = pools.inspect(|pool| pool.sparse.prefetch(later.index));
        self.prefetch_values_and_id(sooner.index, pools);
    }

    /// Prefetches all that destroying a few scattered entities touches.
    pub fn prefetch_destroy_batch(&self, ids: &[RawId]) {
        if self.is_worth_prefetching() {
            ids.iter().for_each(|id| self.prefetch_entity(id.index, 0));
            let pools_of = |id: &RawId| self.pools_in(self.members.bits.word(id.index));
            for id in ids {
                pools_of(id).for_each(|pool| pool.sparse.prefetch(id.index));
            }
            ids.iter().for_each(|id| self.prefetch_values_and_id(id.index, pools_of(id)));
        }
    }

    /// Prefetches an entity's values in `pools`, and its id in its page.
    #[inline(always)]
    fn prefetch_values_and_id<'a>(&self, index: u32, pools: impl Iterator<Item = &'a Pool>) {
        let mut place = Place::NONE;
        for pool in pools {
            pool.prefetch_value(index);
            place = pool.sparse.get(index);
        }
        if let Some(page) = self.families.pages.get(place.page()) {
            prefetch_at(&page.ids, place.page_row() as u32);
        }
    }

    /// Prefetches what says in which row each of these entities has a component.
    #[inline]
    pub fn prefetch_rows<C, T>(
        &self,
        declared: &'static Declared<C, T>,
        indices: impl Iterator<Item = u32>,
    ) {
        if let Some(pool) = self.typed_pool(declared) {
            indices.for_each(|index| pool.sparse.prefetch(index));
        }
    }

    /// Prefetches the start and the end of each of these entities' component.
    #[inline]
    pub fn prefetch_values<C, T>(
        &self,
        declared: &'static Declared<C, T>,
        indices: impl Iterator<Item = u32>,
    ) {
        if let Some(pool) = self.typed_pool(declared) {
            indices.for_each(|index| pool.prefetch_value(index));
        }
    }
}
