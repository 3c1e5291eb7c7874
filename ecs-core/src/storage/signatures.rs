//! Numbers the *signatures* that filings meet: the sets of components by which entities are filed.
//!
//! A game makes the same few kinds of entity in every frame, so the numbers are kept from one
//! filing to the next. They depend on the history of the storage, and must decide no order.

use super::Storage;
use super::family::{MAX_FAMILIES, hash_slots};
use super::sparse::spread;
use hashbrown::HashTable;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Signatures {
    /// By number: where its slots are in `slots`, in ascending order.
    ranges: Vec<Range<usize>>,
    slots: Vec<u32>,
    by_slots: HashTable<u32>,
    /// Those that an entity's member bits tell in full.
    by_word: HashTable<(u64, u32)>,
}

impl Signatures {
    #[inline]
    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    #[inline]
    pub fn slots(&self, signature: u32) -> &[u32] {
        &self.slots[self.ranges[signature as usize].clone()]
    }

    /// The signature of a living entity, if the pools that count are those with `least` holders.
    pub fn of_entity(&mut self, storage: &Storage, index: u32, least: usize) -> u32 {
        let Self { ranges, slots, by_slots, .. } = self;
        let start = slots.len();
        storage.members.for_each(index, |slot| {
            slots.extend(storage.pools[slot as usize].is_filed_from(least).then_some(slot));
        });
        slots[start..].sort_unstable();
        let of = |signature: &u32| &slots[ranges[*signature as usize].clone()];
        let hash = hash_slots(&slots[start..]);
        if let Some(&known) = by_slots.find(hash, |known| of(known) == &slots[start..]) {
            slots.truncate(start);
            return known;
        }
        by_slots.insert_unique(hash, ranges.len() as u32, |known| hash_slots(of(known)));
        ranges.push(start..slots.len());
        ranges.len() as u32 - 1
    }

    /// `of_entity`, for one whose pools that count are exactly those of `word`.
    #[inline]
    pub fn of_word(&mut self, storage: &Storage, index: u32, least: usize, word: u64) -> u32 {
        let hash = |word: u64| spread((word ^ (word >> 32)) as u32);
        if let Some(&(_, known)) = self.by_word.find(hash(word), |entry| entry.0 == word) {
            return known;
        }
        let signature = self.of_entity(storage, index, least);
        self.by_word.insert_unique(hash(word), (word, signature), |entry| hash(entry.0));
        signature
    }

    /// # Panics
    /// If it remembers a signature for a word that now stands for other pools.
    pub fn audit(&self, storage: &Storage) {
        for &(word, signature) in &self.by_word {
            let bits = self.slots(signature).iter().map(|&at| storage.pools[at as usize].word_bit);
            assert_eq!(bits.fold(0, |word, bit| word | bit), word);
        }
    }

    /// Must follow any change to which pool has which member bit.
    pub fn forget_words(&mut self) {
        self.by_word.clear();
    }

    /// Bounds its memory. Every number that it has given may become invalid.
    #[inline]
    pub fn forget_if_many(&mut self) {
        if self.len() > MAX_FAMILIES {
            self.ranges.clear();
            self.slots.clear();
            self.by_slots.clear();
            self.forget_words();
        }
    }
}
