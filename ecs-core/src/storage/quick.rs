//! Typed access. The writes here handle the common case inline, and otherwise decline and leave
//! the operation to the general write path.

use super::Storage;
use super::pool::{Audience, Hooks, Pool};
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
}
