//! Creating many entities, one pool at a time. Ids and rows come out as they would
//! one entity at a time, so whether these paths are taken never shows.
#![allow(private_interfaces)]

use super::pack::Going;
use super::{MAX_TERMS, Storage};
use crate::id::RawId;
use crate::panics::Panics;
use crate::{Component, Context, Entity};

/// A tuple of components, which can be written to their pools' spare room.
pub trait Columns<C>: Sized {
    /// The first spare row of each pool.
    type Ends: Copy;

    fn for_each_slot(visit: impl FnMut(usize));

    /// # Panics
    /// If a pool is missing.
    fn ends(storage: &Storage) -> Self::Ends;

    /// # Safety
    /// Each pool must have more than `offset` spare rows, and be as it was when `ends` was taken.
    unsafe fn write(self, ends: Self::Ends, offset: usize);
}

macro_rules! columns {
    ($($part:ident $at:tt),+) => {
        impl<C: Context, $($part: Component<C>),+> Columns<C> for ($($part,)+) {
            type Ends = ($(*mut $part,)+);

            fn for_each_slot(mut visit: impl FnMut(usize)) {
                $(visit($part::declared().info.slot());)+
            }

            fn ends(storage: &Storage) -> Self::Ends {
                ($({
                    let pool = storage.typed_pool($part::declared()).expect("it was reserved");
                    pool.values.start().cast::<$part>().as_ptr().wrapping_add(pool.len())
                },)+)
            }

            #[inline(always)]
            unsafe fn write(self, ends: Self::Ends, offset: usize) {
                // SAFETY: each pointer is into a pool of that type, and the caller vouches for room.
                unsafe { $(ends.$at.add(offset).write(self.$at);)+ }
            }
        }
    };
}

crate::for_each_tuple!(columns);

impl Storage {
    /// Creates entities from as many of `bundles` as their pools have room for, if nobody watches
    /// those pools. Appends their ids to `ids`.
    #[inline]
    pub fn quick_create_many<C, B: Columns<C>>(
        &mut self,
        bundles: &mut impl Iterator<Item = B>,
        ids: &mut Vec<Entity<C>>,
        panics: &mut Panics,
    ) {
        let (mut slots, mut len) = ([0; MAX_TERMS], 0);
        B::for_each_slot(|slot| {
            slots[len] = slot;
            len += 1;
        });
        let (slots, ends, mut count) = (&slots[..len], B::ends(self), 0);
        let room = self.room_in(slots);
        panics.run(|| {
            bundles.take(room).for_each(|bundle| {
                // `take` is not trusted with this: an iterator's safe methods can be overridden.
                assert!(count < room);
                // SAFETY: `self` is borrowed, so the iterator cannot have changed the pools.
                unsafe { bundle.write(ends, count) };
                count += 1;
            });
        });
        // SAFETY: that many values were written to each of these pools, which `room_in` accepted.
        unsafe { self.adopt(slots, count, ids) };
    }

    /// How many entities with these components can be created with nothing growing or watching.
    fn room_in(&self, slots: &[usize]) -> usize {
        let mut room = self.entities.free.len() + (self.reach - self.entities.extent());
        for (at, &slot) in slots.iter().enumerate() {
            let pool = &self.pools[slot];
            // An entity would enter such a pack and leave it again, which moves other rows.
            let mut packs = pool.chains.iter().flat_map(|&chain| &self.chains[chain]);
            let excluded = packs.any(|pack| pack.spec.excluded.contains(&(slot as u32)));
            if pool.hooks.structure || excluded || slots[..at].contains(&slot) {
                return 0;
            }
            room = room.min(pool.quick_capacity.saturating_sub(pool.len()));
        }
        room
    }

    /// Creates the entities for values that wait in the pools' spare room.
    ///
    /// # Safety
    /// `count` must be at most `room_in(slots)`, and each pool must have that many values waiting.
    unsafe fn adopt<C>(&mut self, slots: &[usize], count: usize, ids: &mut Vec<Entity<C>>) {
        if count == 0 {
            return;
        }
        ids.reserve(count);
        let (start, reused) = (ids.len(), count.min(self.entities.free.len()));
        ids.extend((0..reused).map(|_| self.create().typed()));
        let extent = self.entities.extent();
        let fresh = extent as u32..(extent + count - reused) as u32;
        let generation = self.entities.floor;
        self.entities.generations.resize(fresh.end as usize, generation.get());
        ids.extend(fresh.clone().map(|index| RawId { index, generation }.typed()));

        for &slot in slots {
            let (pool, bits) = (&mut self.pools[slot], &mut self.members.bits);
            for id in &ids[start..start + reused] {
                pool.sparse.flat[id.raw.index as usize] = pool.indices.len() as u32;
                pool.indices.push(id.raw.index);
                bits.set(id.raw.index, pool.bit);
            }
            let rows = &mut pool.sparse.flat[extent..fresh.end as usize];
            let first = pool.indices.len() as u32;
            rows.iter_mut().enumerate().for_each(|(at, row)| *row = first + at as u32);
            pool.indices.extend(fresh.clone());
            bits.set_column(pool.bit, extent..fresh.end as usize);
            pool.values.len += count;
        }
        for &slot in slots {
            if self.pools[slot].packed {
                ids[start..].iter().for_each(|id| self.repack(slot, id.raw.index, Going::Nothing));
            }
        }
    }
}
