//! Typed access, and the first two of the three ways in which a write is made.
//!
//! | Who watches the pool | The write is |
//! |---|---|
//! | Nobody | Made here, inlined into the caller |
//! | Only collectors and groups, which run no user code | Made here, and `world` then tells them |
//! | Indices, callbacks or extensions; or the pool is rare, unique or full | Declined, and made by `World::write` |

use super::hooks::{Audience, Hooks};
use super::place::Place;
use super::pool::Pool;
use super::{Storage, ValueRef};
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::storage::component::Declared;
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
    /// The slot of a component's pool, if that exists and `info` is the description that it was
    /// made from.
    #[inline(always)]
    fn quick_slot(pools: &[Pool], info: &'static ComponentInfo) -> Option<usize> {
        let slot = info.slot_hint();
        if slot < pools.len() && ptr::eq(pools[slot].info(), info) { Some(slot) } else { None }
    }

    #[inline(always)]
    fn quick_pool<'a>(pools: &'a mut [Pool], info: &'static ComponentInfo) -> Option<&'a mut Pool> {
        match Self::quick_slot(pools, info) {
            Some(slot) => Some(&mut pools[slot]),
            None => None,
        }
    }

    #[inline(always)]
    pub(super) fn typed_pool<C, T>(&self, declared: &'static Declared<C, T>) -> Option<&Pool> {
        let pools = self.pools.as_slice();
        match Self::quick_slot(pools, &declared.info) {
            Some(slot) => Some(&pools[slot]),
            None => self.pool_the_slow_way(&declared.info),
        }
    }

    #[cold]
    fn pool_the_slow_way(&self, info: &'static ComponentInfo) -> Option<&Pool> {
        self.pool(info)
    }

    #[cold]
    #[inline(never)]
    fn place_the_slow_way(
        &self,
        info: &'static ComponentInfo,
        index: u32,
    ) -> Option<(&Pool, Place)> {
        self.pool(info).map(|pool| (pool, pool.sparse.get(index)))
    }

    #[inline(always)]
    fn locate<C, T>(
        &self,
        declared: &'static Declared<C, T>,
        index: u32,
    ) -> Option<(&Pool, NonNull<T>)> {
        let pools = self.pools.as_slice();
        let (pool, place) = if let Some(slot) = Self::quick_slot(pools, &declared.info)
            && (index as usize) < pools[slot].sparse.flat.len()
        {
            (&pools[slot], pools[slot].sparse.flat.as_slice()[index as usize])
        } else {
            self.place_the_slow_way(&declared.info, index)?
        };
        // SAFETY: the pool holds `T`s, and the place comes from its sparse side.
        match unsafe { pool.values.locate(place, size_of::<T>()) } {
            Some(value) => Some((pool, value.cast())),
            None => None,
        }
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
    /// With `WATCHED` the pool need not be unwatched. Then the watchers must be told of an addition.
    #[inline(always)]
    pub fn quick_write<const WATCHED: bool, C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
        value: T,
        overwrite: bool,
    ) -> Quick<'_, T> {
        if !self.entities.contains(id) {
            return Quick::Declined(value);
        }
        let Some(pool) = Self::quick_pool(self.pools.as_mut_slice(), &declared.info) else {
            return Quick::Declined(value);
        };
        let (len, index) = (pool.values.unfiled.len, id.index as usize);
        if index >= pool.sparse.flat.len() {
            return Quick::Declined(value);
        }
        // SAFETY: the pool holds `T`s, and its array covers `index`, so it is common. A living
        // index is below `reach`, which the member bits cover. `quick_capacity` is within the room
        // for both unfiled values and their ids.
        unsafe {
            let entry = pool.sparse.flat.as_mut_ptr().add(index);
            if overwrite && *entry != Place::NONE {
                let mut old = pool.values.locate(*entry, size_of::<T>()).unwrap_unchecked().cast();
                return if pool.hooks.values as u8 <= Audience::Collectors as u8 {
                    Quick::Replaced(old.replace(value), &pool.hooks)
                } else {
                    Quick::Present(value, old.as_mut(), &pool.hooks)
                };
            }
            let (byte, mask) = (self.members.bits.place(id.index, pool.bit), pool.bit.mask);
            // An addition asks the member bit and only writes the entry, which may not be in the cache.
            let member = self.members.bits.bytes.as_mut_ptr().add(byte);
            if !overwrite && *member & mask != 0 {
                return Quick::Declined(value);
            }
            if len >= if WATCHED { pool.quick_capacity } else { pool.unwatched_capacity } {
                return Quick::Declined(value);
            }
            let (values, ids) =
                (pool.values.unfiled.start().cast::<T>(), pool.unfiled.as_mut_ptr());
            self.schedule.added += pool.churn.is_stable() as u64;
            pool.unfiled.set_len(len + 1);
            pool.values.unfiled.len = len + 1;
            *entry = Place::unfiled(len);
            *ids.add(len) = id;
            *member |= mask;
            values.add(len).write(value);
            Quick::Added
        }
    }

    /// Whether a component's pool exists, and has no watcher and no rule that an addition must pass.
    #[inline]
    pub fn is_unwatched(&self, info: &'static ComponentInfo) -> bool {
        Self::quick_slot(&self.pools, info).is_some_and(|at| self.pools[at].unwatched_capacity > 0)
    }

    /// Like `quick_write` of an unwatched addition, for a clone of a value whose type is erased.
    /// Says whether it did.
    #[inline]
    pub fn quick_add_clone(&mut self, id: RawId, value: ValueRef<'_>) -> bool {
        let info = value.info();
        let (Some(pool), Some(clone)) = (Self::quick_pool(&mut self.pools, info), info.value.clone)
        else {
            return false;
        };
        let len = pool.values.unfiled.len;
        if len >= pool.unwatched_capacity
            || !self.entities.contains(id)
            || self.members.bits.get(id.index, pool.bit)
        {
            return false;
        }
        let entry = &mut pool.sparse.flat[id.index as usize];
        // SAFETY: the pool is of this type, and `unwatched_capacity` is within the room for unfiled
        // values. If the `Clone` panics, nothing has changed.
        unsafe { clone(value.value.as_ptr(), pool.values.unfiled.at(len).as_ptr(), 1, &mut 0) };
        pool.values.unfiled.len = len + 1;
        pool.unfiled.push(id);
        *entry = Place::unfiled(len);
        self.members.bits.set(id.index, pool.bit);
        self.schedule.added += u64::from(pool.churn.is_stable());
        true
    }

    /// Removes a component if the entity lives and has it in an unfiled row, and the pool is unwatched.
    #[inline(always)]
    pub fn quick_remove<C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
    ) -> Option<T> {
        if !self.entities.contains(id) {
            return None;
        }
        let pool = Self::quick_pool(self.pools.as_mut_slice(), &declared.info)?;
        if !pool.unwatched {
            return None;
        }
        let (byte, mask) = (self.members.bits.place(id.index, pool.bit), pool.bit.mask);
        // SAFETY: the pool holds `T`s and is common. A living index is below `reach`, which the
        // pool's array and the member bits cover. The value is read out before its row is reused.
        unsafe {
            let row = (*pool.sparse.flat.as_ptr().add(id.index as usize)).unfiled_row();
            if row >= pool.values.unfiled.len {
                return None;
            }
            let member = self.members.bits.bytes.as_mut_ptr().add(byte);
            let value = pool.values.unfiled.start().cast::<T>().add(row).read();
            pool.take_unfiled_row::<false, true>(id.index, row, size_of::<T>());
            pool.churn.count_removal();
            *member ^= mask;
            Some(value)
        }
    }
}
