//! Destroying entities that nobody watches and that have nothing to drop: singly, or in blocks one
//! pool at a time. Ids and rows come out as on the general path, so the choice never shows.

use super::Storage;
use super::members::RARE;
use super::pack::Going;
use super::pool::Pool;
use super::prefetch::{AHEAD, prefetch, prefetch_at};
use crate::id::RawId;

/// How many entities are destroyed together.
pub(crate) const BLOCK: usize = 1024;

impl Storage {
    /// Destroys an entity if it lives and all its pools are quiet.
    #[inline]
    pub fn quick_destroy(&mut self, id: RawId) -> bool {
        // Otherwise the pools' entries would be waited for one by one, after the entity's word.
        self.for_each_quiet(self.likely_word, |pool| prefetch_at(&pool.sparse.flat, id.index));
        if !self.entities.contains(id) {
            return false;
        }
        let Some(word) = self.members.bits.take_within(id.index, self.trivial) else {
            return self.quick_destroy_unusual(id);
        };
        // SAFETY: the word is the living entity's.
        unsafe { self.leave_quiet_pools(id, word) };
        true
    }

    /// Ends an entity that has left its packs and any other pools.
    ///
    /// # Safety
    /// `word` must have been taken from the living entity's row.
    #[inline(always)]
    unsafe fn leave_quiet_pools(&mut self, id: RawId, word: u64) {
        self.likely_word = word;
        // SAFETY: such a pool is common, and the entity's word says that it is in that pool.
        self.for_each_quiet(word, |pool| unsafe { pool.forget_row(id.index, pool.values.size) });
        self.entities.release(id);
    }

    /// Visits the quiet, common pools whose bits are in `word`.
    #[inline(always)]
    fn for_each_quiet(&mut self, mut word: u64, mut visit: impl FnMut(&mut Pool)) {
        let (slots, pools) = (self.members.slots.as_ptr(), self.pools.as_mut_ptr());
        word &= self.quiet;
        while word != 0 {
            // SAFETY: each bit of `quiet` is that of a pool, whose slot is listed under it.
            visit(unsafe { &mut *pools.add(*slots.add(word.trailing_zeros() as usize) as usize) });
            word &= word - 1;
        }
    }

    /// `quick_destroy` for a living entity that is in a pack, or whose word does not tell.
    #[inline(never)]
    fn quick_destroy_unusual(&mut self, id: RawId) -> bool {
        let (word, allowed) = (self.members.bits.word(id.index), self.quiet | u64::from(RARE.mask));
        if word & !(allowed | 1 << 63) != 0 {
            return false;
        }
        let (Self { members, pools, .. }, rare) = (&mut *self, word & u64::from(RARE.mask) != 0);
        let is_trivial = |pool: &Pool| {
            pool.prefetch_fields();
            pool.quiet && pool.chains.is_empty()
        };
        if rare && !members.rare.slots(id.index).all(|slot| is_trivial(&pools[slot as usize])) {
            return self.quick_destroy_by_slots(id);
        }
        let Some(word) = members.bits.take_within(id.index, allowed) else {
            return self.quick_destroy_by_slots(id);
        };
        if rare {
            members.rare.drain(id.index, |slot| pools[slot as usize].forget(id.index));
        }
        let mut packed = word & self.quiet & !self.trivial;
        while packed != 0 {
            let slot = self.members.slots[packed.trailing_zeros() as usize];
            self.repack(slot as usize, id.index, Going::Entity);
            packed &= packed - 1;
        }
        // SAFETY: the word is the living entity's.
        unsafe { self.leave_quiet_pools(id, word) };
        true
    }

    /// The same for one whose bits go beyond its word, or whose rare pools need more.
    #[inline(never)]
    fn quick_destroy_by_slots(&mut self, id: RawId) -> bool {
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

    /// Destroys the living among the first of `ids`, up to one with a pool that is not trivial or
    /// up to `BLOCK`. Returns how many of `ids` it dealt with.
    pub fn quick_destroy_many(&mut self, ids: &[RawId], mut destroyed: impl FnMut(RawId)) -> usize {
        let (mut gone, mut len, mut union, mut done) = ([(0, 0); BLOCK], 0, 0, 0);
        for &id in ids.iter().take(BLOCK) {
            if let Some(later) = ids.get(done + 2 * AHEAD) {
                let bits = &self.members.bits;
                prefetch_at(&self.entities.generations, later.index);
                prefetch(bits.bytes.as_ptr().wrapping_add(bits.place(later.index, RARE)));
            }
            if self.entities.contains(id) {
                let Some(word) = self.members.bits.take_within(id.index, self.trivial) else {
                    break;
                };
                self.entities.release(id);
                gone[len] = (id.index, word);
                (len, union) = (len + 1, union | word);
                destroyed(id);
            }
            done += 1;
        }
        while union != 0 {
            let pool =
                &mut self.pools[self.members.slots[union.trailing_zeros() as usize] as usize];
            let gone = &gone[..len];
            // SAFETY: a trivial pool is common, the size is its own, and the words say truly
            // which entities it holds, each of them once.
            unsafe {
                match pool.values.size {
                    0 => pool.forget_many(gone, 0),
                    4 => pool.forget_many(gone, 4),
                    8 => pool.forget_many(gone, 8),
                    12 => pool.forget_many(gone, 12),
                    size => pool.forget_many(gone, size),
                }
            }
            union &= union - 1;
        }
        done
    }
}

impl Pool {
    /// # Safety
    /// As for `forget_row`, for each entity whose word has this pool's bit.
    #[inline(always)]
    unsafe fn forget_many(&mut self, gone: &[(u32, u64)], size: usize) {
        debug_assert!(self.bit != RARE);
        let bit = self.word_bit;
        for (at, &(index, word)) in gone.iter().enumerate() {
            if let Some(&(later, _)) = gone.get(at + 2 * AHEAD) {
                self.prefetch_row(later, gone[at + AHEAD].0, size);
                // The rows at the end fill the gaps, and their entries are written too.
                if let Some(&last) = self.indices.get(self.len().wrapping_sub(AHEAD)) {
                    prefetch_at(&self.sparse.flat, last);
                }
            }
            if word & bit != 0 {
                // SAFETY: the caller vouches for all of it.
                unsafe { self.forget_row(index, size) };
            }
        }
    }
}
