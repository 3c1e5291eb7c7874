//! Which components each entity has, so that its cost does not grow with the number of types.
//!
//! A *common* pool has a bit in every entity's row and an array for its sparse side. A *rare*
//! pool costs other entities nothing: its sparse side is a hash table, and each holder lists it
//! in a chain. Pools move between the two kinds by counts, and no order depends on the kind.

use super::Storage;
use super::bits::{Bit, BitRows, for_each_bit};
use super::sparse::{NONE, Sparse};

/// Set for an entity that has any rare component.
pub(super) const RARE: Bit = Bit::new(0);

/// A pool is worth an array when it holds one in this many entities.
const DENSITY: usize = 64;
/// Up to this many pools get an array while they are tiny, a quarter as dense, or busy.
const GENEROUS: usize = 31;

pub(super) struct Members {
    /// Has `Storage::reach` rows.
    pub bits: BitRows,
    /// For each bit, the slot of its pool; `NONE` for `RARE` and for free bits.
    pub slots: Vec<u32>,
    /// From an entity to the first of its `links`.
    heads: Sparse,
    /// A slot and the next link. Unused links are chained from `spare`.
    links: Vec<(u32, u32)>,
    spare: u32,
}

impl Default for Members {
    fn default() -> Self {
        let (bits, slots, heads, links) = Default::default();
        Self { bits, slots, heads, links, spare: NONE }
    }
}

impl Members {
    #[inline(always)]
    pub fn add(&mut self, index: u32, slot: usize, bit: Bit) {
        let was_clear = self.bits.set(index, bit);
        if bit == RARE {
            self.link(index, slot, was_clear);
        }
    }

    #[inline(never)]
    fn link(&mut self, index: u32, slot: usize, is_first: bool) {
        let link = (slot as u32, if is_first { NONE } else { self.heads.get(index) });
        let at = match self.links.get_mut(self.spare as usize) {
            Some(unused) => std::mem::replace(&mut self.spare, std::mem::replace(unused, link).1),
            None => {
                self.links.push(link);
                self.links.len() as u32 - 1
            }
        };
        self.heads.insert(index, at, self.links.len());
    }

    #[inline(always)]
    pub fn remove(&mut self, index: u32, slot: usize, bit: Bit) {
        if bit != RARE || self.unlink(index, slot as u32) {
            self.bits.clear(index, bit);
        }
    }

    /// Forgets all of an entity's components.
    #[inline]
    pub fn clear(&mut self, index: u32) {
        if self.bits.take_within(index, !u64::from(RARE.mask)).is_some() {
            return;
        }
        self.unlink_all(index, |_| ());
        self.bits.row_mut(index).fill(0);
    }

    /// Empties an entity's chain, and visits its slots. The bit is left to the caller.
    #[inline]
    pub fn unlink_all(&mut self, index: u32, mut visit: impl FnMut(u32)) {
        let mut at = self.heads.take(index);
        while let Some((slot, next)) = self.links.get_mut(at as usize) {
            (at, self.spare) = (std::mem::replace(next, self.spare), at);
            visit(*slot);
        }
    }

    /// The slots of an entity's rare components, in an order that must not show.
    #[inline]
    pub fn rare_slots(&self, index: u32) -> impl Iterator<Item = u32> {
        let link = |at: u32| self.links.get(at as usize);
        std::iter::successors(link(self.heads.get(index)), move |at| link(at.1)).map(|at| at.0)
    }

    /// Says whether that was the entity's last rare component.
    #[inline(never)]
    fn unlink(&mut self, index: u32, slot: u32) -> bool {
        let (mut before, mut at) = (NONE, self.heads.get(index));
        while self.links[at as usize].0 != slot {
            (before, at) = (at, self.links[at as usize].1);
        }
        let next = std::mem::replace(&mut self.links[at as usize].1, self.spare);
        self.spare = at;
        match self.links.get_mut(before as usize) {
            Some(link) => link.1 = next,
            None => self.heads.set(index, next),
        }
        before == NONE && next == NONE
    }

    /// Visits the slots of an entity's components, in an order that must not show.
    #[inline]
    pub fn for_each(&self, index: u32, mut visit: impl FnMut(u32)) {
        for_each_bit(self.bits.row(index), |number| {
            if number != RARE.number() {
                return visit(self.slots[number]);
            }
            self.rare_slots(index).for_each(&mut visit);
        });
    }

    fn common_pools(&self) -> usize {
        self.slots.iter().filter(|&&slot| slot != NONE).count()
    }

    fn claim_bit(&mut self, slot: usize) -> Bit {
        let free = self.slots.iter().skip(1).position(|&slot| slot == NONE);
        let number = free.map_or(self.slots.len().max(1), |at| at + 1);
        self.slots.resize(self.slots.len().max(number + 1), NONE);
        self.slots[number] = slot as u32;
        self.bits.widen_for(Bit::new(number));
        Bit::new(number)
    }

    pub fn bytes(&self) -> usize {
        self.bits.bytes() + self.heads.bytes() + self.links.capacity() * size_of::<(u32, u32)>()
    }

    pub fn clone_from(&mut self, source: &Self) {
        self.bits.clone_from(&source.bits);
        self.slots.clone_from(&source.slots);
        self.heads.clone_from(&source.heads);
        self.links.clone_from(&source.links);
        self.spare = source.spare;
    }
}

impl Storage {
    /// Makes a rare pool common if it will be dense with `additional` more rows, or is busy.
    #[inline]
    pub(super) fn consider_promoting(&mut self, slot: usize, additional: usize) {
        let (pool, extent) = (&mut self.pools[slot], self.entities.extent());
        if pool.bit != RARE {
            return;
        }
        pool.rare_inserts = pool.rare_inserts.saturating_add(additional);
        let len = pool.len().saturating_add(additional);
        let dense = len >= extent / DENSITY;
        let busy = len >= extent / (4 * DENSITY) || pool.rare_inserts >= (extent / 16).max(64);
        if (dense && len >= 16) || (busy && self.members.common_pools() < GENEROUS) {
            let bit = self.members.claim_bit(slot);
            self.change_kind(slot, bit);
        }
    }

    /// Makes rare the common pools that hold few of the entities there are now.
    pub(super) fn demote_sparse_pools(&mut self) {
        for number in 0..self.members.slots.len() {
            let slot = self.members.slots[number] as usize;
            let Some(pool) = self.pools.get_mut(slot) else { continue };
            if pool.len() < self.entities.extent() / (2 * DENSITY) {
                pool.rare_inserts = 0;
                self.members.slots[number] = NONE;
                self.change_kind(slot, RARE);
            }
        }
    }

    #[cold]
    fn change_kind(&mut self, slot: usize, bit: Bit) {
        let pool = &mut self.pools[slot];
        for &index in &pool.indices {
            self.members.remove(index, slot, pool.bit);
            self.members.add(index, slot, bit);
        }
        pool.bit = bit;
        pool.sparse.set_flat_len(if bit == RARE { 0 } else { self.reach });
        pool.refresh();
        self.lay_out();
    }
}
