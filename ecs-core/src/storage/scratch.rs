//! A scratch storage that goes on from the ids of another, as the migration of a prefab needs.
//!
//! It issues the ids that the other would, so its tables by entity index are as long as the other's.
//! Those are kept between uses, and only the entries of its own entities are ever touched.

use super::{Entities, Rows, Storage};
use crate::base::id::RawId;
use foldhash::HashMap;
use std::mem;
use std::num::NonZeroU32;

/// The generations and member bits of a scratch storage that is not in use. All are zero.
#[derive(Default)]
pub(crate) struct BlankTables {
    generations: Vec<u32>,
    bits: Vec<u8>,
}

/// What a scratch storage has done with the ids that it was lent.
pub(crate) struct UsedIds {
    /// How many ids it was lent from the end of the other's free list.
    lent: usize,
    /// By index.
    pub alive: Vec<RawId>,
    /// Last first.
    free: Vec<RawId>,
    extent: usize,
    floor: NonZeroU32,
}

impl Storage {
    /// Makes a new storage issue the last `lent` free ids of `other`, and then ids at new indices.
    /// The other indices of `other` count as retired here.
    pub fn continue_from(&mut self, other: &Self, lent: usize, tables: BlankTables) {
        assert_eq!(self.entities.extent(), 0);
        let (ids, BlankTables { mut generations, bits }) = (&other.entities, tables);
        generations.resize(ids.extent(), 0);
        let free = ids.free[ids.free.len() - lent..].to_vec();
        self.entities =
            Entities { generations, free, retired: ids.extent() - lent, floor: ids.floor };
        self.members.bits.bytes = bits;
        self.set_reach(other.reach);
    }

    /// Lets an entity of the other storage live here too, without its components.
    pub fn add_stand_in(&mut self, id: RawId) {
        let ids = &mut self.entities;
        assert!(ids.at(id.index).is_none() && ids.free.iter().all(|free| free.index != id.index));
        ids.generations[id.index as usize] = id.generation.get();
        ids.retired -= 1;
    }

    /// Undoes `add_stand_in`, unless the entity has died or has a component. Says whether it did.
    pub fn remove_stand_in(&mut self, id: RawId) -> bool {
        let has = |slot| self.has(slot, id.index);
        let is_untouched = self.entities.contains(id) && !(0..self.pools.len()).any(has);
        if is_untouched {
            self.entities.generations[id.index as usize] = 0;
            self.entities.retired += 1;
        }
        is_untouched
    }

    /// Like `dismantle`, after `continue_from`. `None` if it has an id that `other` could not issue,
    /// as after its whole contents were replaced.
    pub fn dismantle_scratch(
        mut self,
        other: &Entities,
        lent: usize,
    ) -> Option<(UsedIds, Vec<Rows>, BlankTables)> {
        let lent_ids = other.free[other.free.len() - lent..].iter();
        let lowest: HashMap<_, _> = lent_ids.map(|id| (id.index, id.generation)).collect();
        let (ids, new_indices) = (&self.entities, other.extent()..self.entities.extent());
        let indices = lowest.keys().copied().chain(new_indices.clone().map(|index| index as u32));
        let mut alive = Vec::from_iter(indices.filter_map(|index| ids.at(index)));
        alive.sort_unstable();
        let is_fresh = |id: &RawId| match lowest.get(&id.index) {
            Some(&lowest) => id.generation >= lowest,
            None => new_indices.contains(&(id.index as usize)) && id.generation >= other.floor,
        };
        let has_only_grown = ids.extent() >= other.extent() && ids.floor >= other.floor;
        if !has_only_grown
            || alive.len() < ids.len()
            || !alive.iter().chain(&ids.free).all(is_fresh)
        {
            return None;
        }

        let columns = self.take_columns();
        let Entities { mut generations, free, floor, .. } = mem::take(&mut self.entities);
        for id in &alive {
            generations[id.index as usize] = 0;
            self.members.bits.row_mut(id.index).fill(0);
        }
        let used = UsedIds { lent, alive, free, extent: generations.len(), floor };
        let bits = mem::take(&mut self.members.bits.bytes);
        Some((used, columns, BlankTables { generations, bits }))
    }

    /// Takes over the ids of a scratch storage that went on from this one. Its entities live here
    /// afterwards, without components.
    pub fn adopt_used_ids(&mut self, UsedIds { lent, alive, free, extent, floor }: UsedIds) {
        let new_indices = extent - self.entities.extent();
        self.reserve_entities(self.entities.free.len() + new_indices);
        let ids = &mut self.entities;
        ids.retired += lent + new_indices - alive.len() - free.len();
        ids.floor = floor;
        ids.generations.resize(extent, 0);
        ids.free.truncate(ids.free.len() - lent);
        ids.free.extend(free.into_iter().chain(alive.iter().copied()));
        alive.iter().rev().for_each(|&id| assert_eq!(self.create(), id));
    }
}
