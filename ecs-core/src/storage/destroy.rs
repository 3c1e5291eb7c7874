//! Destroying entities. The quick path is for those that nobody watches and that have nothing to
//! drop. Ids and rows come out as on the general path, so the choice never shows.

use super::Storage;
use super::bits::bits_of;
use super::family::{Families, Gap};
use super::members::RARE;
use super::pool::Pool;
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
    #[inline(always)]
    unsafe fn leave<const KEEP: bool>(&mut self, pool: &mut Pool) -> NonNull<u8> {
        let (index, size) = (self.index, pool.values.size);
        // SAFETY: the caller vouches for the pool, and the gap is this entity's. A pool that has a
        // value in the hole's page has the entity's at the hole.
        unsafe {
            if let Some(gap) = self.gap.filter(|gap| pool.values.has_column(gap.hole.page())) {
                return pool.take_filed_row::<KEEP, false>(index, gap, size);
            }
            let place = pool.sparse.get(index);
            if !place.is_filed() {
                return pool.take_unfiled_row::<KEEP, false>(index, place.unfiled_row(), size);
            }
            let gap = *self.gap.insert(self.families.remove(place).0);
            pool.take_filed_row::<KEEP, false>(index, gap, size)
        }
    }
}

impl Storage {
    /// Destroys an entity if it lives and each of its pools `can_quick_destroy`.
    #[inline]
    pub fn quick_destroy(&mut self, id: RawId) -> bool {
        if !self.entities.contains(id) {
            return false;
        }
        let Some(word) = self.members.bits.take_within(id.index, self.quick_destroy_bits) else {
            return self.quick_destroy_by_slots(id);
        };
        self.likely_word = word;
        self.entities.release(id);
        let Some(first) = bits_of(word).next() else { return true };
        let (slots, pools) = (self.members.slots.as_ptr(), self.pools.as_mut_ptr());
        // It loses some bit for each pool that the entity leaves, which is quicker than counting them.
        let mut left = word;
        // SAFETY: each bit of `quick_destroy_bits` is that of a common pool, whose slot is listed
        // under it. The word names exactly the pools that hold the entity, its family's among them.
        unsafe {
            let first = &*pools.add(*slots.add(first) as usize);
            let place = *first.sparse.flat.get_unchecked(id.index as usize);
            if place.is_filed() {
                let (gap, family) = self.families.remove(place);
                for pool in family.iter().map(|&slot| &mut *pools.add(slot as usize)) {
                    pool.take_filed_row::<false, true>(id.index, gap, pool.values.size);
                    left &= left - 1;
                }
            }
        }
        if left != 0 {
            self.leave_remaining_pools(id, word);
        }
        true
    }

    /// Takes an entity out of those pools of its `word` that still hold it.
    #[inline(never)]
    fn leave_remaining_pools(&mut self, id: RawId, word: u64) {
        let mut departure = Departure::new(&mut self.families, id);
        for number in bits_of(word) {
            let pool = &mut self.pools[self.members.slots[number] as usize];
            if pool.contains(id.index) {
                // SAFETY: the pool holds the entity, and the word names all that do.
                unsafe { departure.leave::<false>(pool) };
            }
        }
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
            unsafe { departure.leave::<false>(&mut pools[slot as usize]) };
        }
        members.clear(id.index);
        self.entities.release(id);
        true
    }

    /// Destroys a living entity. Then calls `after` with its values, ordered by name, and drops
    /// those that it leaves. One that needs no drop is left out unless its slot is `wanted`.
    pub fn destroy(
        &mut self,
        id: RawId,
        wanted: &[u32],
        panics: &mut Panics,
        after: impl FnOnce(&Self, &mut [Option<OwnedValue<'_>>], &mut Panics),
    ) {
        assert!(self.entities.contains(id));
        let mut slots = mem::take(&mut self.order);
        slots.clear();
        self.members.for_each(id.index, |slot| slots.push(slot));
        self.likely_word = self.members.bits.word(id.index);
        // Those that are kept come first.
        let mut kept = 0;
        for at in 0..slots.len() {
            let needs_drop = self.pools[slots[at] as usize].info().value.needs_drop();
            if needs_drop || wanted.contains(&slots[at]) {
                slots.swap(kept, at);
                kept += 1;
            }
        }
        let mut values = mem::take(&mut self.departed);
        values.reserve(kept);
        slots[..kept].sort_unstable_by_key(|&slot| self.pools[slot as usize].rank);
        let mut departure = Departure::new(&mut self.families, id);
        for (at, &slot) in slots.iter().enumerate() {
            let pool = &mut self.pools[slot as usize];
            // SAFETY: these are the pools that hold the entity, each once. A value that is kept lies
            // in its pool's spare room, and no pool changes again before `values` is emptied below,
            // or dropped by a panic.
            unsafe {
                if at < kept {
                    let value = departure.leave::<true>(pool);
                    values.push(Some(OwnedValue::from_raw(value, pool.info())));
                } else {
                    departure.leave::<false>(pool);
                }
            }
        }
        self.members.clear(id.index);
        self.entities.release(id);
        self.order = slots;
        after(self, &mut values, panics);
        if kept > 0 {
            values.drain(..).flatten().for_each(|value| panics.drop(value));
        }
        self.departed = values;
    }
}
