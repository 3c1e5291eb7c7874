//! Entities and their components, with no knowledge of who watches.
//!
//! `docs/architecture.md` explains pools, families, pages and filing, with a diagram.
//!
//! This module and `query` hold all the `unsafe` of the crate. What it offers the layers above is
//! safe: each typed access checks the pool's type, and each write checks that the entity lives.
#![allow(unsafe_code)]

mod audit;
mod batch;
mod births;
mod bits;
mod churn;
mod column;
pub(crate) mod component;
mod destroy;
mod entities;
#[cfg(feature = "serde")]
mod exact;
mod exceptions;
mod family;
mod filing;
mod hooks;
mod id_slices;
mod image;
#[cfg(feature = "serde")]
mod load;
mod mask;
mod members;
mod moves;
mod pack;
pub(crate) mod parts;
mod place;
mod pool;
mod prefetch;
mod quick;
mod rare;
#[cfg(feature = "serde")]
mod scratch;
mod signatures;
mod sort;
mod sparse;
mod tagged;
mod threading;
mod value;
mod values;
mod view;
mod walk;

pub(crate) use bits::{Bit, BitRows, for_each_bit};
pub(crate) use column::Column;
pub(crate) use entities::Entities;
#[cfg(feature = "serde")]
pub(crate) use exact::Orders;
pub(crate) use exceptions::PageBits;
pub(crate) use hooks::{Audience, Hooks, Interest, SoleCollector};
pub(crate) use id_slices::{raw_ids, typed_ids};
pub(crate) use image::Image;
#[cfg(feature = "serde")]
pub(crate) use load::Rows;
pub(crate) use mask::{Mask, Word};
pub(crate) use pack::PackSpec;
pub(crate) use parts::{IsComponent, MAX_PARTS, PartRef, Parts, Receiver};
pub(crate) use place::Place;
pub(crate) use pool::{Holders, Pool};
pub(crate) use prefetch::{AHEAD, PROBES_AHEAD, prefetch_at};
pub(crate) use quick::Quick;
#[cfg(feature = "serde")]
pub(crate) use scratch::{BlankTables, UsedIds};
pub(crate) use sparse::{IdSet, Sparse, SparseMap};
pub(crate) use tagged::Tagged;
pub(crate) use threading::{
    Confined, ContextState, Locality, Permit, SendIfShared, ThreadBound, assert_thread_safe,
};
pub use value::Cloner;
pub(crate) use value::{OwnedValue, ValueRef, ValueType};
#[cfg(feature = "serde")]
pub(crate) use values::Values;
pub(crate) use view::{Known, PoolView, Presence};
pub(crate) use walk::{Lead, Span, Walk};

use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use members::{Members, RARE};
use std::ptr::NonNull;

/// An index is below this, so that it is never `NONE`.
const MAX_ENTITIES: usize = u32::MAX as usize;

#[derive(Default)]
pub(crate) struct Storage {
    entities: Entities,
    births: births::Births,
    /// How many entity indices the member bits and the common pools' arrays have room for. Never
    /// less than the entities' extent.
    reach: usize,
    members: Members,
    /// The word bits of the common pools that `can_quick_destroy`, and of those that are stable.
    quick_destroy_bits: u64,
    stable: u64,
    /// The word of the entity that was destroyed last, as a guess at the next one's.
    likely_word: u64,
    /// The word bits of the pools in which the last filing found many unfiled rows, as a guess at
    /// those that the next new entity will join. It only decides what is prefetched.
    likely_new_word: u64,
    layout: u64,
    /// By slot. A component that registered since the last `add_pools` has none yet.
    pools: Vec<Pool>,
    /// The slots, ordered by their components' names.
    by_name: Vec<u32>,
    families: family::Families,
    schedule: filing::Schedule,
    packs: Vec<pack::Chain>,
    census: filing::Census,
    /// By slot: the values that a restore has cloned, and afterwards those that it has replaced.
    prepared: Vec<values::Values>,
    /// Memory kept for reordering pools, and for an entity's slots.
    order: Vec<u32>,
    /// Memory kept for the values of an entity being destroyed; empty between calls.
    departed: Vec<Option<OwnedValue<'static>>>,
}

/// The values that an operation took out of their pools.
#[derive(Clone, Copy, Default)]
pub(crate) struct OldValues<'a>(pub &'a [Option<OwnedValue<'a>>]);

impl<'a> OldValues<'a> {
    pub fn get(self, info: &ComponentInfo) -> Option<ValueRef<'a>> {
        self.0.iter().flatten().find(|value| value.info() == info).map(OwnedValue::as_ref)
    }
}

impl Storage {
    #[inline(always)]
    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    #[inline(always)]
    pub fn pools(&self) -> &[Pool] {
        &self.pools
    }

    /// The slots and their pools, ordered by name.
    pub fn pools_by_name(&self) -> impl Iterator<Item = (usize, &Pool)> {
        self.by_name.iter().map(|&slot| (slot as usize, &self.pools[slot as usize]))
    }

    /// The pool of a component, unless the component is so new that it has none.
    #[inline]
    pub fn pool(&self, info: &'static ComponentInfo) -> Option<&Pool> {
        let pool = self.pools.get(info.slot()).filter(|pool| pool.info() == info);
        if pool.is_none() {
            self.check_is_new(info);
        }
        pool
    }

    /// Refuses a component with no pool at its slot, unless it has registered since the last pool
    /// was made.
    #[cold]
    fn check_is_new(&self, info: &'static ComponentInfo) {
        let is_same =
            |other: &ComponentInfo| (other.name, other.type_name) == (info.name, info.type_name);
        if info.slot() < self.pools.len() || self.pools.iter().any(|pool| is_same(pool.info())) {
            component::registry::foreign(info);
        }
    }

    /// The holders of one of its pools.
    #[inline]
    pub fn holders_of<'a>(&'a self, pool: &'a Pool) -> Holders<'a> {
        Holders { families: &self.families, unfiled: &pool.unfiled, values: &pool.values }
    }

    /// The holders of the component of `slot`, in the order of its pool.
    #[inline]
    pub fn holders(&self, slot: usize) -> impl Iterator<Item = RawId> + Clone {
        self.pools.get(slot).into_iter().flat_map(|pool| self.holders_of(pool).ids())
    }

    /// Adds a pool for each of `components`, which lists them by slot, that has none.
    pub fn add_pools(&mut self, components: &[&'static ComponentInfo]) {
        let known = self.pools.len();
        self.pools.extend(components.iter().skip(known).map(|&info| Pool::new(info)));
        self.births.needed =
            components.iter().any(|info| info.transient || !info.events.is_empty());
        self.by_name.extend(known as u32..self.pools.len() as u32);
        self.by_name.sort_by_key(|&slot| self.pools[slot as usize].info().name);
        for (rank, &slot) in (0..).zip(&self.by_name) {
            self.pools[slot as usize].rank = rank;
        }
    }

    pub fn set_hooks(&mut self, slot: usize, hooks: Hooks) {
        self.pools[slot].hooks = hooks;
        self.refresh(slot);
    }

    /// Recomputes what admits a pool to the quick paths.
    fn refresh(&mut self, slot: usize) {
        let pool = &mut self.pools[slot];
        pool.refresh();
        let bit = if pool.bit == RARE { 0 } else { pool.word_bit };
        self.quick_destroy_bits =
            self.quick_destroy_bits & !bit | if pool.can_quick_destroy { bit } else { 0 };
        self.stable = self.stable & !bit | if pool.churn.is_stable() { bit } else { 0 };
    }

    /// Whether the entity at `index` has the component of `slot`.
    #[inline]
    pub fn has(&self, slot: usize, index: u32) -> bool {
        self.pools.get(slot).is_some_and(|pool| {
            self.members.bits.get(index, pool.bit) && (pool.bit != RARE || pool.contains(index))
        })
    }

    /// Fills `slots` with those of an entity's components, ordered by name.
    #[inline]
    pub fn slots_of(&self, index: u32, slots: &mut Vec<u32>) {
        slots.clear();
        self.members.for_each(index, |slot| slots.push(slot));
        slots.sort_unstable_by_key(|&slot| self.pools[slot as usize].rank);
    }

    /// An entity's components that are not derived, ordered by name; none if it is dead.
    pub fn components_of(&self, id: RawId) -> Vec<ValueRef<'_>> {
        let mut slots = Vec::new();
        if self.entities.contains(id) {
            self.slots_of(id.index, &mut slots);
        }
        let values = slots.iter().filter_map(|&slot| self.pools[slot as usize].value(id.index));
        values.filter(|value| !value.info().derived).collect()
    }

    #[inline(always)]
    pub fn create(&mut self) -> RawId {
        if !self.entities.free.is_empty() && self.is_worth_prefetching() {
            self.prefetch_creation();
        }
        let id = self.issue_id();
        self.births.note([id.index]);
        id
    }

    #[inline(always)]
    fn issue_id(&mut self) -> RawId {
        if let Some(id) = self.entities.free.pop() {
            self.entities.generations.as_mut_slice()[id.index as usize] = id.generation.get();
            return id;
        }
        let index = self.entities.generations.len();
        if index == self.reach {
            self.reserve_entities(1);
        }
        let generation = self.entities.floor;
        self.entities.generations.push(generation.get());
        RawId { index: index as u32, generation }
    }

    #[cold]
    pub fn reserve_entities(&mut self, additional: usize) {
        let fresh = additional.saturating_sub(self.entities.free.len());
        let wanted = self.entities.extent().saturating_add(fresh);
        assert!(wanted <= MAX_ENTITIES, "cannot hold {wanted} entities: ids have 32-bit indices");
        if wanted > self.reach {
            self.demote_sparse_pools();
            self.set_reach(wanted.max(self.reach.saturating_mul(2)).clamp(64, MAX_ENTITIES));
        }
    }

    fn set_reach(&mut self, reach: usize) {
        assert!(reach >= self.entities.extent());
        // Lowered first and raised last, so that it holds even if an allocation below panics.
        self.reach = self.reach.min(reach);
        self.entities.generations.reserve_exact(reach - self.entities.extent());
        self.members.bits.resize(reach);
        for &slot in &self.members.slots {
            if let Some(pool) = self.pools.get_mut(slot as usize) {
                pool.sparse.set_flat_len(reach);
            }
        }
        self.reach = reach;
    }

    pub fn reserve(&mut self, slot: usize, additional: usize) {
        self.pools[slot].reserve(additional);
        self.consider_promoting(slot, additional);
    }

    pub fn shrink_to_fit(&mut self) {
        self.entities.shrink_to_fit();
        self.demote_sparse_pools();
        self.set_reach(self.entities.extent());
        self.births.shrink_to(self.entities.extent());
        self.members.rare.shrink_to_fit(self.entities.iter().map(|id| id.index));
        self.shrink_families();
        self.pools.iter_mut().for_each(Pool::shrink_to_fit);
        (self.order, self.census, self.prepared) = Default::default();
    }

    /// The bytes that ids and membership take, apart from the pools.
    pub fn entity_bytes(&self) -> usize {
        self.entities.generations.capacity() * size_of::<u32>()
            + self.entities.free.capacity() * size_of::<RawId>()
            + self.births.bytes()
            + self.members.bytes()
            + self.families.bytes()
    }

    /// Gives a living entity a component that it lacks.
    #[inline]
    pub fn insert(&mut self, slot: usize, id: RawId, value: OwnedValue<'_>) {
        assert!(self.entities.contains(id) && !self.has(slot, id.index));
        self.consider_promoting(slot, 1);
        let pool = &mut self.pools[slot];
        pool.push(id, value);
        self.members.add(id.index, slot, pool.bit);
        self.schedule.added += u64::from(pool.churn.is_stable());
    }

    /// Exchanges `value` with the entity's.
    #[inline]
    pub fn exchange(&mut self, slot: usize, index: u32, value: &mut OwnedValue<'_>) {
        self.pools[slot].exchange(index, value);
    }

    /// Takes a component off an entity that has it, without dropping the value.
    #[inline]
    pub fn forget(&mut self, slot: usize, index: u32) {
        self.take::<false>(slot, index);
    }

    /// Takes a component off an entity that has it, then calls `after` with the value.
    #[inline]
    pub fn remove<R>(
        &mut self,
        slot: usize,
        index: u32,
        after: impl FnOnce(&Self, OwnedValue<'_>) -> R,
    ) -> R {
        let value = self.take::<true>(slot, index);
        // SAFETY: the value lies in the pool's spare room. `after` cannot change the storage, and
        // cannot keep the value's memory.
        after(self, unsafe { OwnedValue::from_raw(value, self.pools[slot].info()) })
    }

    /// Takes a component off an entity that has it. See [`Pool::take_unfiled_row`].
    #[inline(always)]
    fn take<const KEEP: bool>(&mut self, slot: usize, index: u32) -> NonNull<u8> {
        let pool = &mut self.pools[slot];
        let mut place = pool.sparse.get(index);
        assert!(place != Place::NONE);
        pool.churn.count_removal();
        if place.is_filed() {
            place = self.unfile_for_removal(slot, index);
        }
        let pool = &mut self.pools[slot];
        self.members.remove(index, slot, pool.bit);
        // SAFETY: that is the entity's unfiled row.
        unsafe {
            pool.take_unfiled_row::<KEEP, false>(index, place.unfiled_row(), pool.values.size)
        }
    }

    /// Takes either the component or the entity out of the family. Returns the value's new place.
    #[inline(never)]
    fn unfile_for_removal(&mut self, slot: usize, index: u32) -> Place {
        self.check_churn(slot);
        let place = self.pools[slot].sparse.get(index);
        if place.is_filed() {
            self.unfile_entity(place);
        }
        self.pools[slot].sparse.get(index)
    }
}

/// Its cells hold only a count and caches, which no panic leaves half written.
impl std::panic::RefUnwindSafe for Storage {}

impl Drop for Storage {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        for &slot in &self.by_name {
            panics.run(|| self.pools[slot as usize].values.clear());
        }
        panics.resume_unless_unwinding();
    }
}
