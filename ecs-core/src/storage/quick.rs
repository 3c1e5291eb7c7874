//! Typed access. The writes here handle the common case inline, and otherwise decline and leave
//! the operation to the general write path.

use super::Storage;
use super::members::RARE;
use super::pack::Going;
use super::pool::{Audience, Hooks, Pool};
use super::prefetch::prefetch_at;
use super::sparse::NONE;
use crate::component::Declared;
use crate::id::RawId;
use std::ptr::{self, NonNull};

/// What `quick_write` did.
pub(crate) enum Quick<'a, T> {
    Added,
    /// With the old value. The collectors must be told.
    Replaced(T, &'a Hooks),
    /// The entity has this component, whose watchers need more. Nothing has been done.
    Present(T, &'a mut T, &'a Hooks),
    Declined(T),
}

impl Storage {
    /// `T`'s pool, if it exists and `declared` is the description that it was made from.
    #[inline(always)]
    fn quick_pool<'a, C, T>(
        pools: &'a mut [Pool],
        declared: &'static Declared<C, T>,
    ) -> Option<&'a mut Pool> {
        let slot = declared.info.slot_hint();
        if slot < pools.len() && ptr::eq(pools[slot].values.info, &declared.info) {
            Some(&mut pools[slot])
        } else {
            None
        }
    }

    #[inline(always)]
    pub(super) fn typed_pool<C, T>(&self, declared: &'static Declared<C, T>) -> Option<&Pool> {
        let (pools, slot) = (self.pools.as_slice(), declared.info.slot_hint());
        if slot < pools.len() && ptr::eq(pools[slot].values.info, &declared.info) {
            Some(&pools[slot])
        } else {
            self.pool_the_slow_way(&declared.info)
        }
    }

    #[cold]
    fn pool_the_slow_way(&self, info: &'static crate::ComponentInfo) -> Option<&Pool> {
        self.pool(info)
    }

    #[inline(always)]
    fn locate<C, T>(
        &self,
        declared: &'static Declared<C, T>,
        index: u32,
    ) -> Option<(&Pool, NonNull<T>)> {
        let pool = self.typed_pool(declared)?;
        let row = pool.sparse.get(index);
        if row == NONE {
            return None;
        }
        // SAFETY: the pool holds `T`s, and `sparse` gives only its rows.
        Some((pool, unsafe { pool.values.start().cast::<T>().add(row as usize) }))
    }

    /// The component of the entity at `index`, whatever its generation.
    #[inline(always)]
    pub fn get<C, T>(&self, declared: &'static Declared<C, T>, index: u32) -> Option<&T> {
        match self.locate(declared, index) {
            // SAFETY: the value is initialised, and `self` is borrowed.
            Some((_, value)) => Some(unsafe { value.as_ref() }),
            None => None,
        }
    }

    /// A living entity's component, with who must be told if it is written.
    #[inline(always)]
    pub fn get_mut<C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
    ) -> Option<(&mut T, &Hooks)> {
        if !self.entities.contains(id) {
            return None;
        }
        match self.locate(declared, id.index) {
            // SAFETY: the value is initialised, and `self` is borrowed mutably.
            Some((pool, mut value)) => Some((unsafe { value.as_mut() }, &pool.hooks)),
            None => None,
        }
    }

    /// Adds a component if the entity lives and lacks it, and the pool admits that and has room.
    /// With `overwrite`, also replaces one that only collectors watch.
    ///
    /// With `UNSETTLED` the pool need not be plain. Then `settle_added` must follow an addition,
    /// and the watchers must be told.
    #[inline(always)]
    pub fn quick_write<const UNSETTLED: bool, C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
        value: T,
        overwrite: bool,
    ) -> Quick<'_, T> {
        if !self.entities.contains(id) {
            return Quick::Declined(value);
        }
        let Some(pool) = Self::quick_pool(self.pools.as_mut_slice(), declared) else {
            return Quick::Declined(value);
        };
        let (len, index) = (pool.values.len, id.index as usize);
        if index >= pool.sparse.flat.len() {
            return Quick::Declined(value);
        }
        // SAFETY: the pool holds `T`s, and its array covers `index`, so it is common. A living
        // index is below `reach`, which the member bits cover. `quick_capacity` is within the room
        // of both of the pool's vectors.
        unsafe {
            let (values, row) =
                (pool.values.start().cast::<T>(), pool.sparse.flat.as_mut_ptr().add(index));
            if (*row as usize) < len {
                let mut place = values.add(*row as usize);
                return if !overwrite {
                    Quick::Declined(value)
                } else if pool.hooks.values as u8 <= Audience::Collectors as u8 {
                    Quick::Replaced(place.replace(value), &pool.hooks)
                } else {
                    Quick::Present(value, place.as_mut(), &pool.hooks)
                };
            }
            if len >= if UNSETTLED { pool.quick_capacity } else { pool.plain_capacity } {
                return Quick::Declined(value);
            }
            let (place, mask) = (self.members.bits.place(id.index, pool.bit), pool.bit.mask);
            let indices = pool.indices.as_mut_ptr();
            let member = self.members.bits.bytes.as_mut_ptr().add(place);
            pool.indices.set_len(len + 1);
            pool.values.len = len + 1;
            *row = len as u32;
            *indices.add(len) = id.index;
            *member |= mask;
            values.add(len).write(value);
            Quick::Added
        }
    }

    /// Removes a component if the entity lives and has it, and the pool is plain.
    #[inline(always)]
    pub fn quick_remove<C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
    ) -> Option<T> {
        if !self.entities.contains(id) {
            return None;
        }
        let pool = Self::quick_pool(self.pools.as_mut_slice(), declared)?;
        if !pool.plain {
            return None;
        }
        let (place, mask) = (self.members.bits.place(id.index, pool.bit), pool.bit.mask);
        // SAFETY: the pool holds `T`s and is common. A living index is below `reach`, which the
        // pool's array and the member bits cover. The value is read out before its row is reused.
        unsafe {
            let row = *pool.sparse.flat.as_ptr().add(id.index as usize) as usize;
            if row >= pool.values.len {
                return None;
            }
            let member = self.members.bits.bytes.as_mut_ptr().add(place);
            let value = pool.values.start().cast::<T>().add(row).read();
            pool.forget_row(id.index, size_of::<T>());
            *member ^= mask;
            Some(value)
        }
    }

    /// Destroys an entity if it lives and all its pools are quiet.
    #[inline]
    pub fn quick_destroy(&mut self, id: RawId) -> bool {
        // Otherwise the pools' entries would be waited for one by one, after the entity's word.
        self.for_each_trivial(self.likely_word, |pool| prefetch_at(&pool.sparse.flat, id.index));
        if !self.entities.contains(id) {
            return false;
        }
        let Some(word) = self.members.bits.take_within(id.index, self.trivial) else {
            return self.quick_destroy_unusual(id);
        };
        // SAFETY: the word is the entity's, and within `trivial`.
        unsafe { self.destroy_trivial(id, word) };
        true
    }

    /// # Safety
    /// `word` must have been taken from the living entity's row, and the entity must have left any
    /// pool that is not trivial.
    #[inline(always)]
    unsafe fn destroy_trivial(&mut self, id: RawId, word: u64) {
        self.likely_word = word;
        // SAFETY: a trivial pool is common, and the entity's word says that it is in that pool.
        self.for_each_trivial(word, |pool| unsafe { pool.forget_row(id.index, pool.values.size) });
        self.entities.release(id);
    }

    /// Visits the trivial pools whose bits are in `word`.
    #[inline(always)]
    fn for_each_trivial(&mut self, mut word: u64, mut visit: impl FnMut(&mut Pool)) {
        let (slots, pools) = (self.members.slots.as_ptr(), self.pools.as_mut_ptr());
        word &= self.trivial;
        while word != 0 {
            // SAFETY: each bit of `trivial` is that of a pool, whose slot is listed under it.
            visit(unsafe { &mut *pools.add(*slots.add(word.trailing_zeros() as usize) as usize) });
            word &= word - 1;
        }
    }

    /// `quick_destroy` for a living entity that is in a pack, or whose word does not tell.
    #[inline(never)]
    fn quick_destroy_unusual(&mut self, id: RawId) -> bool {
        let Self { members, pools, trivial, .. } = self;
        let is_trivial =
            |slot: u32| pools[slot as usize].quiet && pools[slot as usize].chains.is_empty();
        if members.rare_slots(id.index).all(is_trivial)
            && let Some(word) = members.bits.take_within(id.index, *trivial | u64::from(RARE.mask))
        {
            members.unlink_all(id.index, |slot| pools[slot as usize].forget(id.index));
            // SAFETY: the word is the entity's, which has just left its rare pools.
            unsafe { self.destroy_trivial(id, word) };
            return true;
        }
        if self.members.bits.word(id.index) & !(self.quiet | u64::from(RARE.mask) | 1 << 63) != 0 {
            return false;
        }
        let mut slots = std::mem::take(&mut self.order);
        slots.clear();
        self.members.for_each(id.index, |slot| slots.push(slot));
        let quiet = slots.iter().all(|&slot| self.pools[slot as usize].quiet);
        if quiet {
            slots.iter().for_each(|&slot| self.repack(slot as usize, id.index, Going::Entity));
            slots.iter().for_each(|&slot| self.pools[slot as usize].forget(id.index));
            self.members.clear(id.index);
            self.entities.release(id);
        }
        self.order = slots;
        quiet
    }
}
