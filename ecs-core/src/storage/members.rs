//! Which components each entity has, so that its cost does not grow with the number of types.
//!
//! A *common* pool has a bit in every entity's row and an array for its sparse side. A *rare*
//! pool costs other entities nothing: its sparse side is a hash table, and each holder lists it.
//! Pools move between the two kinds by counts, and no order depends on the kind.

use super::Storage;
use super::bits::{Bit, BitRows, bits_of, for_each_bit};
use super::pool::Holders;
use super::rare::RareLists;
use super::sparse::NONE;

/// Set for an entity that has any rare component.
pub(super) const RARE: Bit = Bit::new(0);

/// A pool is worth an array when it holds one in this many entities.
const DENSITY: usize = 64;
/// Up to this many pools get an array while they are tiny, a quarter as dense, or busy.
const GENEROUS: usize = 31;

#[derive(Default)]
pub(super) struct Members {
    /// Has `Storage::reach` rows.
    pub bits: BitRows,
    /// For each bit, the slot of its pool; `NONE` for `RARE` and for free bits.
    pub slots: Vec<u32>,
    pub rare: RareLists,
}

impl Members {
    #[inline(always)]
    pub fn add(&mut self, index: u32, slot: usize, bit: Bit) {
        let was_clear = self.bits.set(index, bit);
        if bit == RARE {
            self.rare.add(index, slot as u32, was_clear);
        }
    }

    #[inline(always)]
    pub fn remove(&mut self, index: u32, slot: usize, bit: Bit) {
        if bit != RARE || self.rare.remove(index, slot as u32) {
            self.bits.clear(index, bit);
        }
    }

    /// Forgets all of an entity's components.
    #[inline]
    pub fn clear(&mut self, index: u32) {
        if self.bits.take_within(index, !u64::from(RARE.mask)).is_some() {
            return;
        }
        self.rare.drain(index, |_| ());
        self.bits.row_mut(index).fill(0);
    }

    /// Visits the slots of an entity's components, in an order that must not show.
    #[inline]
    pub fn for_each(&self, index: u32, mut visit: impl FnMut(u32)) {
        let word = self.bits.word(index);
        if word & u64::from(RARE.mask) != 0 {
            self.rare.slots(index).for_each(&mut visit);
        }
        bits_of(word & !u64::from(RARE.mask)).for_each(|number| visit(self.slots[number]));
        if self.exceed_a_word() {
            let rest = self.bits.row(index).get(8..).unwrap_or_default();
            for_each_bit(rest, |number| visit(self.slots[64 + number]));
        }
    }

    /// Whether some pool has bit 63 or above, which an entity's word cannot hold.
    #[inline]
    pub fn exceed_a_word(&self) -> bool {
        self.slots.len() > 63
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
        self.bits.bytes() + self.rare.bytes()
    }

    pub fn clone_from(&mut self, source: &Self) {
        self.bits.clone_from(&source.bits);
        self.slots.clone_from(&source.slots);
        self.rare.clone_from(&source.rare);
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
        let Self { pools, families, members, .. } = self;
        let pool = &mut pools[slot];
        Holders { families, unfiled: &pool.unfiled, values: &pool.values }.ids().for_each(|id| {
            members.remove(id.index, slot, pool.bit);
            members.add(id.index, slot, bit);
        });
        pool.bit = bit;
        pool.sparse.set_flat_len(if bit == RARE { 0 } else { self.reach });
        pool.refresh();
        self.lay_out();
    }
}
