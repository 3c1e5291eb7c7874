//! Typed access. The writes here handle the common case inline, and otherwise decline and leave
//! the operation to the general write path.

use super::Storage;
use super::bits::for_each_bit;
use super::pool::{Audience, Pool};
use super::sparse::NONE;
use crate::component::Declared;
use crate::id::RawId;
use std::ptr::{self, NonNull};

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
    ) -> Option<(&mut T, Audience)> {
        match self.locate(declared, id.index) {
            Some((pool, mut value)) if self.entities.contains(id) => {
                // SAFETY: the value is initialised, and `self` is borrowed mutably.
                Some((unsafe { value.as_mut() }, pool.hooks.values))
            }
            _ => None,
        }
    }

    /// Adds a component if the entity lives and lacks it, and the pool is plain and has room.
    #[inline(always)]
    pub fn quick_insert<C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
        value: T,
    ) -> Result<(), T> {
        let Some(pool) = Self::quick_pool(self.pools.as_mut_slice(), declared) else {
            return Err(value);
        };
        let row = pool.values.len;
        if row >= pool.quick_capacity || !self.entities.contains(id) {
            return Err(value);
        }
        let (values, indices) = (pool.values.start().cast::<T>(), pool.indices.as_mut_ptr());
        let (place, mask) = (self.members.bits.place(id.index, pool.bit), pool.bit.mask);
        // SAFETY: the pool holds `T`s, is common and has room in both of its vectors. A living
        // index is below `reach`, which the pool's array and the member bits cover.
        unsafe {
            let member = self.members.bits.bytes.as_mut_ptr().add(place);
            if *member & mask != 0 {
                return Err(value);
            }
            *pool.sparse.flat.as_mut_ptr().add(id.index as usize) = row as u32;
            *member |= mask;
            values.add(row).write(value);
            *indices.add(row) = id.index;
            pool.indices.set_len(row + 1);
        }
        pool.values.len = row + 1;
        Ok(())
    }

    /// Removes a component if the entity lives and has it, and the pool is plain.
    #[inline(always)]
    pub fn quick_remove<C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
    ) -> Option<T> {
        let pool = Self::quick_pool(self.pools.as_mut_slice(), declared)?;
        if !pool.plain || !self.entities.contains(id) {
            return None;
        }
        let (place, mask) = (self.members.bits.place(id.index, pool.bit), pool.bit.mask);
        // SAFETY: the pool holds `T`s and is common. A living index is below `reach`, which the
        // pool's array and the member bits cover. The value is read out before its row is reused.
        unsafe {
            let row = *pool.sparse.flat.as_ptr().add(id.index as usize);
            if row == NONE {
                return None;
            }
            let member = self.members.bits.bytes.as_mut_ptr().add(place);
            let value = pool.values.start().cast::<T>().add(row as usize).read();
            pool.forget_row(id.index, row as usize, size_of::<T>());
            *member &= !mask;
            Some(value)
        }
    }

    /// Destroys an entity if it lives and all its pools are trivial.
    #[inline]
    pub fn quick_destroy(&mut self, id: RawId) -> bool {
        if !self.entities.contains(id) {
            return false;
        }
        let (slots, pools) = (self.members.slots.as_slice(), self.pools.as_mut_slice());
        let row = self.members.bits.row_mut(id.index);
        let mut trivial = true;
        for_each_bit(row, |number| {
            let pool = slots.get(number).and_then(|&slot| pools.get(slot as usize));
            trivial &= pool.is_some_and(|pool| pool.trivial);
        });
        if !trivial {
            return false;
        }
        for_each_bit(row, |number| {
            // SAFETY: the loop above found each of these pools, and found it common. The bit says
            // that the entity is in it, and its values need no drop.
            unsafe {
                let pool = pools.get_unchecked_mut(*slots.get_unchecked(number) as usize);
                let at = *pool.sparse.flat.as_ptr().add(id.index as usize);
                pool.forget_row(id.index, at as usize, pool.values.size);
            }
        });
        match row {
            [only] => *only = 0,
            _ => row.fill(0),
        }
        self.entities.release(id);
        true
    }
}
