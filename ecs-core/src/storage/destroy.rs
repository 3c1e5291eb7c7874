//! Destroying entities. The quick path is for those that nobody watches and that have nothing to
//! drop. Ids and rows come out as on the general path, so the choice never shows.

use super::Storage;
use super::family::{Families, Gap};
use super::members::RARE;
use super::place::Place;
use super::pool::Pool;
use super::prefetch::{prefetch, prefetch_at};
use super::value::OwnedValue;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use std::mem;
use std::ptr::NonNull;

/// Takes one entity out of its pools, and out of its family when the first of them has it filed.
struct Departure<'a> {
    families: &'a mut Families,
    index: u32,
    gap: Option<Gap>,
}

impl<'a> Departure<'a> {
    #[inline(always)]
    fn new(families: &'a mut Families, id: RawId) -> Self {
        Self { families, index: id.index, gap: None }
    }

    /// See [`Pool::take_unfiled_row`].
    ///
    /// # Safety
    /// The pool must hold the entity. Every pool that does must follow before the storage is used.
    /// `COMMON` may be true only if the pool is common.
    #[inline(always)]
    unsafe fn leave<const KEEP: bool, const COMMON: bool>(
        &mut self,
        pool: &mut Pool,
    ) -> NonNull<u8> {
        let (index, size) = (self.index, pool.values.size);
        // SAFETY: the caller vouches for the pool, and the gap is this entity's. A pool that has a
        // value in the hole's page has the entity's at the hole.
        unsafe {
            if let Some(gap) = self.gap.filter(|gap| pool.values.has_column(gap.hole.page())) {
                return pool.take_filed_row::<KEEP, COMMON>(index, gap, size);
            }
            let place = pool.sparse.get(index);
            if !place.is_filed() {
                return pool.take_unfiled_row::<KEEP, COMMON>(index, place.unfiled_row(), size);
            }
            let gap = *self.gap.insert(self.families.remove(place));
            pool.take_filed_row::<KEEP, COMMON>(index, gap, size)
        }
    }
}

/// The numbers of the bits that are set.
#[inline(always)]
fn bits_of(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let number = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        number
    })
}

impl Storage {
    /// Destroys an entity if it lives and each of its pools `can_quick_destroy`.
    #[inline]
    pub fn quick_destroy(&mut self, id: RawId) -> bool {
        // Otherwise the pools' entries would be waited for one by one, after the entity's word.
        self.prefetch_entries(id);
        if !self.entities.contains(id) {
            return false;
        }
        let Some(word) = self.members.bits.take_within(id.index, self.quick_destroy_bits) else {
            return self.quick_destroy_by_slots(id);
        };
        self.likely_word = word;
        let mut departure = Departure::new(&mut self.families, id);
        let (slots, pools) = (self.members.slots.as_ptr(), self.pools.as_mut_ptr());
        for number in bits_of(word) {
            // SAFETY: each bit of `quick_destroy_bits` is that of a pool, whose slot is listed under it. The word
            // names exactly the pools that hold the entity.
            unsafe { departure.leave::<false, true>(&mut *pools.add(*slots.add(number) as usize)) };
        }
        self.entities.release(id);
        true
    }

    /// `quick_destroy` for a living entity whose word does not name all its pools.
    #[inline(never)]
    fn quick_destroy_by_slots(&mut self, id: RawId) -> bool {
        let Self { members, pools, families, order: slots, .. } = self;
        if members.bits.word(id.index) & !(self.quick_destroy_bits | u64::from(RARE.mask) | 1 << 63)
            != 0
        {
            return false;
        }
        slots.clear();
        members.for_each(id.index, |slot| {
            pools[slot as usize].prefetch_fields();
            slots.push(slot);
        });
        if !slots.iter().all(|&slot| pools[slot as usize].can_quick_destroy) {
            return false;
        }
        let mut departure = Departure::new(families, id);
        for &slot in slots.iter() {
            // SAFETY: these are the pools that hold the entity, each once.
            unsafe { departure.leave::<false, false>(&mut pools[slot as usize]) };
        }
        members.clear(id.index);
        self.entities.release(id);
        true
    }

    /// Destroys a living entity. Then calls `after` with its values, ordered by name, and drops
    /// those that it leaves. Unless `show_all`, values that can be forgotten are left out.
    pub fn destroy(
        &mut self,
        id: RawId,
        show_all: bool,
        panics: &mut Panics,
        after: impl FnOnce(&Self, &mut [Option<OwnedValue<'_>>], &mut Panics),
    ) {
        assert!(self.entities.contains(id));
        let (mut values, mut slots) = (mem::take(&mut self.departed), mem::take(&mut self.order));
        slots.clear();
        self.members.for_each(id.index, |slot| slots.push(slot));
        values.reserve(slots.len());
        let mut departure = Departure::new(&mut self.families, id);
        for &slot in &slots {
            let pool = &mut self.pools[slot as usize];
            // SAFETY: these are the pools that hold the entity, each once. A value that is kept lies
            // in its pool's spare room, and no pool changes again before `values` is emptied below,
            // or dropped by a panic.
            unsafe {
                if show_all || !pool.can_forget() {
                    values.push(Some(OwnedValue::from_raw(
                        departure.leave::<true, false>(pool),
                        pool.info(),
                    )));
                } else {
                    departure.leave::<false, false>(pool);
                }
            }
        }
        self.members.clear(id.index);
        self.entities.release(id);
        self.order = slots;
        values.sort_unstable_by_key(|value| {
            value.as_ref().map(|value| self.pools[value.info().slot()].rank)
        });
        after(self, &mut values, panics);
        values.drain(..).flatten().for_each(|value| panics.drop(value));
        self.departed = values;
    }

    /// The pools that `can_quick_destroy` and that the next entity to be destroyed is likely to be in.
    #[inline(always)]
    fn likely_pools(&self) -> impl Iterator<Item = &Pool> {
        let (slots, pools) = (self.members.slots.as_ptr(), self.pools.as_ptr());
        // SAFETY: each bit of `quick_destroy_bits` is that of a pool, whose slot is listed under it.
        bits_of(self.likely_word & self.quick_destroy_bits)
            .map(move |at| unsafe { &*pools.add(*slots.add(at) as usize) })
    }

    #[inline(always)]
    fn prefetch_entries(&self, id: RawId) {
        self.likely_pools().for_each(|pool| prefetch_at(&pool.sparse.flat, id.index));
    }

    /// One step of a loop that destroys scattered entities. It prefetches the entries of `later`,
    /// and the rows of `sooner`, which should have been `later` some steps ago.
    #[inline]
    pub fn prefetch_destroy(&self, later: RawId, sooner: RawId) {
        let bits = &self.members.bits;
        prefetch_at(&self.entities.generations, later.index);
        prefetch(bits.bytes.as_ptr().wrapping_add(bits.place(later.index, RARE)));
        let mut place = Place::NONE;
        for pool in self.likely_pools() {
            prefetch_at(&pool.sparse.flat, later.index);
            pool.prefetch_value(sooner.index);
            place = pool.sparse.get(sooner.index);
        }
        if let Some(page) = self.families.pages.get(place.page()) {
            prefetch_at(&page.ids, place.page_row() as u32);
        }
    }
}
