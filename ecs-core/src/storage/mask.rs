//! Conditions on an entity's components, compiled to tests on its first 63 member bits.
//!
//! A mask is good for one [`Storage::layout`]. Where the bits do not decide the question, because
//! a rare pool or a later bit is involved, it says so and the caller asks pool by pool.

use super::Storage;
use super::members::RARE;
use super::pool::Pool;
use crate::base::id::RawId;
use std::num::NonZeroU32;

/// Set in every [`Word`], so that "never" and "ask the pools" need no branch of their own.
const ALWAYS: u64 = 1 << 63;
const HAS_RARE: u64 = 1;

/// An entity's first member bits.
#[derive(Clone, Copy)]
pub(crate) struct Word(u64);

#[derive(Clone, Copy, Debug)]
pub(crate) struct Mask {
    /// The bits that must be as in `want`.
    care: u64,
    want: u64,
    /// One of these must be set.
    any: u64,
    /// If one of these is set, the answer is unknown.
    unsure: u64,
}

impl Mask {
    pub const EVERYTHING: Self = Self { care: 0, want: 0, any: ALWAYS, unsure: 0 };
    pub const UNKNOWN: Self = Self { unsure: ALWAYS, ..Self::EVERYTHING };

    /// The pool's bit. Zero stands for a component that is absent wherever the mask is sure.
    fn bit_of(&mut self, storage: &Storage, slot: usize) -> u64 {
        match storage.pools.get(slot).map_or(HAS_RARE, |pool| pool.word_bit) {
            0 => self.unsure |= ALWAYS,
            HAS_RARE => self.unsure |= HAS_RARE,
            bit => return bit,
        }
        0
    }

    /// Also demands that a component be present, or absent.
    pub fn and(mut self, storage: &Storage, slot: usize, present: bool) -> Self {
        let bit = self.bit_of(storage, slot);
        let want = if present { bit } else { 0 };
        if (present && bit == 0) || (self.want ^ want) & self.care & bit != 0 {
            self.care |= ALWAYS;
        }
        Self { care: self.care | bit, want: self.want | want, ..self }
    }

    /// Also demands one of some components.
    pub fn and_any(mut self, storage: &Storage, slots: impl Iterator<Item = usize>) -> Self {
        if self.any != ALWAYS {
            return Self::UNKNOWN;
        }
        let any = slots.fold(0, |any, slot| any | self.bit_of(storage, slot));
        Self { any, ..self }
    }

    #[inline(always)]
    pub fn test(&self, Word(word): Word) -> Option<bool> {
        if word & self.unsure != 0 {
            return None;
        }
        Some(word & self.care == self.want && word & self.any != 0)
    }
}

impl Pool {
    /// The pool's bit in a [`Word`]. Zero for bit 63 and above, which a word cannot hold.
    pub(super) fn find_word_bit(&self) -> u64 {
        const { assert!(RARE.byte == 0 && RARE.mask as u64 == HAS_RARE) };
        1u64.checked_shl(self.bit.number() as u32).unwrap_or(0) & !ALWAYS
    }
}

impl Storage {
    /// Changes whenever a pool gets another bit.
    #[inline(always)]
    pub fn layout(&self) -> u64 {
        self.layout
    }

    #[inline(always)]
    pub fn word(&self, index: u32) -> Word {
        Word(self.members.bits.word(index) | ALWAYS)
    }

    /// Appends the living entities that match, by index. `ask` decides where the mask cannot.
    #[inline]
    pub fn select<T>(
        &self,
        mask: Mask,
        ask: impl Fn(u32) -> bool,
        convert: impl Fn(RawId) -> T,
        found: &mut Vec<T>,
    ) {
        let generations = self.entities.generations();
        found.reserve(self.entities.len());
        let (start, mut len) = (found.as_mut_ptr(), found.len());
        self.members.bits.for_each_word(
            generations.len(),
            #[inline(always)]
            |index, word| {
                let Some(generation) = NonZeroU32::new(generations[index]) else { return };
                let id = RawId { index: index as u32, generation };
                if mask.test(Word(word | ALWAYS)).unwrap_or_else(|| ask(id.index)) {
                    // SAFETY: there is room for every living entity, and each comes once.
                    unsafe { start.add(len).write(convert(id)) };
                    len += 1;
                }
            },
        );
        // SAFETY: each that was counted has been written.
        unsafe { found.set_len(len) };
    }

    /// The entity's word with the component of `slot`, and without it.
    #[inline(always)]
    pub fn words_around(&self, slot: usize, index: u32) -> (Word, Word) {
        let (Word(word), bit) = (self.word(index), self.pools[slot].word_bit);
        (Word(word | bit), Word((word & !bit) | (bit & HAS_RARE)))
    }

    /// Recomputes all that follows from the pools' bits.
    pub(super) fn lay_out(&mut self) {
        self.layout += 1;
        self.census.signatures.forget_words();
        (self.quick_destroy_bits, self.stable) = (0, 0);
        for number in 0..self.members.slots.len() {
            let slot = self.members.slots[number] as usize;
            if slot < self.pools.len() {
                self.refresh(slot);
            }
        }
    }
}
