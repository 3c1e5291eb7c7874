//! Entities and their components, with no knowledge of who watches.
//!
//! This module and `query` hold all the `unsafe` of the crate. What it offers the layers above is
//! safe: each typed access checks the pool's type, and each write checks that the entity lives.
#![allow(unsafe_code)]

mod align;
mod batch;
mod bits;
mod cast;
mod column;
mod destroy;
mod entities;
mod image;
#[cfg(feature = "serde")]
mod load;
mod mask;
mod members;
mod pack;
mod plan;
mod pool;
mod prefetch;
mod quick;
mod rare;
mod sort;
mod sparse;
mod value;
mod view;

pub(crate) use batch::Columns;
pub(crate) use bits::{Bit, BitRows, for_each_bit};
pub(crate) use cast::{Fenced, Tagged, ThreadBound, typed_ids};
pub(crate) use column::Column;
pub(crate) use destroy::BLOCK;
pub(crate) use entities::Entities;
pub(crate) use image::Image;
#[cfg(feature = "serde")]
pub(crate) use load::Rows;
pub(crate) use mask::{Mask, Word};
pub(crate) use pack::PackSpec;
pub(crate) use plan::{MAX_TERMS, Plan, Terms};
pub(crate) use pool::{Audience, Hooks, Inbox, Pool};
pub(crate) use prefetch::prefetch_at;
pub(crate) use quick::Quick;
pub(crate) use sparse::{IdSet, Sparse, SparseMap};
pub use value::Cloner;
pub(crate) use value::{Loose, ValueRef, ValueType};
pub(crate) use view::{PoolView, Presence};

use crate::ComponentInfo;
use crate::id::RawId;
use crate::panics::Panics;
use members::{Members, RARE};
use std::mem;

/// An index is below this, so that a row number is never `NONE`.
const MAX_ENTITIES: usize = u32::MAX as usize;

#[derive(Default)]
pub(crate) struct Storage {
    entities: Entities,
    /// How many entity indices the member bits and the common pools' arrays have room for. Never
    /// less than the entities' extent.
    reach: usize,
    members: Members,
    /// The word bits of the common pools that are quiet, and of those that are plain as well.
    quiet: u64,
    trivial: u64,
    /// The word of the entity that was destroyed last, as a guess at the next one's.
    likely_word: u64,
    layout: u64,
    /// By slot. A component that registered since the last `add_pools` has none yet.
    pools: Vec<Pool>,
    /// The slots, ordered by their components' names.
    by_name: Vec<u32>,
    chains: Vec<pack::Chain>,
    shapes: align::Shapes,
    /// Memory kept for reordering pools, and for an entity's slots.
    order: Vec<u32>,
    /// Memory kept for the values of an entity being destroyed; empty between calls.
    departed: Vec<Option<Loose<'static>>>,
}

/// The values that an operation took out of their pools.
#[derive(Clone, Copy, Default)]
pub(crate) struct OldValues<'a>(pub &'a [Option<Loose<'a>>]);

impl<'a> OldValues<'a> {
    pub fn get(self, info: &ComponentInfo) -> Option<ValueRef<'a>> {
        self.0.iter().flatten().find(|value| value.info() == info).map(Loose::as_ref)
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
        let pool = self.pools.get(info.slot())?;
        assert!(pool.info() == info, "`{info}` belongs to another context");
        Some(pool)
    }

    /// Adds a pool for each of `components`, which lists them by slot, that has none.
    pub fn add_pools(&mut self, components: &[&'static ComponentInfo]) {
        let known = self.pools.len();
        self.pools.extend(components.iter().skip(known).map(|&info| Pool::new(info)));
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
        self.trivial &= !pool.word_bit;
        self.quiet &= !pool.word_bit;
        if pool.quiet && pool.bit != RARE {
            self.quiet |= pool.word_bit;
            self.trivial |= if pool.plain { pool.word_bit } else { 0 };
        }
    }

    /// Whether the entity at `index` has the component of `slot`.
    #[inline]
    pub fn has(&self, slot: usize, index: u32) -> bool {
        self.pools.get(slot).is_some_and(|pool| {
            self.members.bits.get(index, pool.bit)
                && (pool.bit != RARE || pool.row(index).is_some())
        })
    }

    /// Fills `slots` with those of an entity's components, ordered by name.
    #[inline]
    pub fn slots_of(&self, index: u32, slots: &mut Vec<u32>) {
        slots.clear();
        self.members.for_each(index, |slot| slots.push(slot));
        slots.sort_unstable_by_key(|&slot| self.pools[slot as usize].rank);
    }

    /// An entity's components, ordered by name; none if it is dead.
    pub fn components_of(&self, id: RawId) -> Vec<ValueRef<'_>> {
        let mut slots = Vec::new();
        if self.entities.contains(id) {
            self.slots_of(id.index, &mut slots);
        }
        slots.iter().filter_map(|&slot| self.pools[slot as usize].value(id.index)).collect()
    }

    #[inline(always)]
    pub fn create(&mut self) -> RawId {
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
        self.demote_sparse_pools();
        self.set_reach(self.entities.extent());
        self.entities.generations.shrink_to_fit();
        self.entities.free.shrink_to_fit();
        self.pools.iter_mut().for_each(Pool::shrink_to_fit);
        self.order = Vec::new();
    }

    /// The bytes that ids and membership take, apart from the pools.
    pub fn entity_bytes(&self) -> usize {
        self.entities.generations.capacity() * size_of::<u32>()
            + self.entities.free.capacity() * size_of::<RawId>()
            + self.members.bytes()
    }

    /// Gives a living entity a component that it lacks.
    #[inline]
    pub fn insert(&mut self, slot: usize, id: RawId, value: Loose<'_>) {
        assert!(self.entities.contains(id) && !self.has(slot, id.index));
        self.consider_promoting(slot, 1);
        let pool = &mut self.pools[slot];
        pool.push(id.index, value);
        self.members.add(id.index, slot, pool.bit);
        self.settle_added(slot, id.index);
    }

    /// Brings the packs up to date with a component that was just added.
    #[inline]
    pub fn settle_added(&mut self, slot: usize, index: u32) {
        self.repack(slot, index, pack::Going::Nothing);
    }

    /// Takes a component off an entity that has it, without dropping the value.
    #[inline]
    pub fn forget(&mut self, slot: usize, index: u32) {
        assert!(self.has(slot, index));
        self.repack(slot, index, pack::Going::Component);
        let pool = &mut self.pools[slot];
        self.members.remove(index, slot, pool.bit);
        pool.forget(index);
    }

    /// Exchanges `value` with the entity's.
    #[inline]
    pub fn exchange(&mut self, slot: usize, index: u32, value: &mut Loose<'_>) {
        let pool = &mut self.pools[slot];
        pool.values.exchange(pool.sparse.get(index) as usize, value);
    }

    /// Takes a component off an entity that has it, then calls `after` with the value.
    #[inline]
    pub fn remove<R>(
        &mut self,
        slot: usize,
        index: u32,
        after: impl FnOnce(&Self, Loose<'_>) -> R,
    ) -> R {
        assert!(self.has(slot, index));
        self.repack(slot, index, pack::Going::Component);
        // SAFETY: `after` cannot change the storage, and cannot keep the value's memory.
        let value = unsafe { self.detach(slot, index) };
        after(self, value)
    }

    /// # Safety
    /// The value lies in the pool's spare room: the pool must not change while the result lives.
    #[inline]
    unsafe fn detach<'a>(&mut self, slot: usize, index: u32) -> Loose<'a> {
        let pool = &mut self.pools[slot];
        self.members.remove(index, slot, pool.bit);
        let value = pool.remove(index).expect("the entity has the component");
        // SAFETY: only the lifetime changes, and the caller answers for that.
        unsafe { mem::transmute::<Loose<'_>, Loose<'a>>(value) }
    }

    /// Destroys a living entity, whose components are `slots`. Then calls `after` with their
    /// values, and drops those that it leaves, in order. Unless `show_all`, values that can be
    /// forgotten are.
    pub fn destroy(
        &mut self,
        id: RawId,
        slots: &[u32],
        show_all: bool,
        panics: &mut Panics,
        after: impl FnOnce(&Self, &mut [Option<Loose<'_>>], &mut Panics),
    ) {
        assert!(self.entities.contains(id));
        for &slot in slots {
            self.repack(slot as usize, id.index, pack::Going::Entity);
        }
        let mut values = mem::take(&mut self.departed);
        for &slot in slots {
            let pool = &mut self.pools[slot as usize];
            if !show_all && pool.can_forget() {
                self.members.remove(id.index, slot as usize, pool.bit);
                pool.forget(id.index);
                continue;
            }
            // SAFETY: a slot cannot come twice, since the entity would lack it the second time.
            // So no pool changes again before `values` is emptied below, or dropped by a panic.
            values.push(Some(unsafe { self.detach(slot as usize, id.index) }));
        }
        assert!(self.members.bits.take_within(id.index, 0).is_some());
        self.entities.release(id);
        after(self, &mut values, panics);
        values.drain(..).flatten().for_each(|value| panics.drop(value));
        self.departed = values;
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        for &slot in &self.by_name {
            panics.run(|| self.pools[slot as usize].values.clear());
        }
        panics.resume_unless_unwinding();
    }
}
