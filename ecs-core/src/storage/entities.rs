//! Which ids are alive, and which comes next.

use crate::base::id::RawId;
use std::cmp::Reverse;
use std::num::NonZeroU32;

/// Fewer dead indices than this are not worth changing the ids to come.
const LEAST_TO_COMPACT: usize = 4096;

pub(crate) struct Entities {
    /// For each index, the generation of the entity that lives there, or zero.
    pub(super) generations: Vec<u32>,
    /// The ids to issue next, last first. A dead index that is not here has used up its
    /// generations and is retired.
    pub(super) free: Vec<RawId>,
    pub(super) retired: usize,
    /// The generation of the first id at each index beyond `generations`. It is above that of
    /// every id ever issued there.
    pub(super) floor: NonZeroU32,
}

impl Default for Entities {
    fn default() -> Self {
        Self { generations: Vec::new(), free: Vec::new(), retired: 0, floor: NonZeroU32::MIN }
    }
}

impl Entities {
    #[inline]
    pub fn len(&self) -> usize {
        self.generations.len() - self.free.len() - self.retired
    }

    /// One more than the highest index that is alive, free or retired.
    #[inline]
    pub fn extent(&self) -> usize {
        self.generations.len()
    }

    #[inline(always)]
    pub fn contains(&self, id: RawId) -> bool {
        let (generations, index) = (self.generations.as_slice(), id.index as usize);
        index < generations.len() && generations[index] == id.generation.get()
    }

    /// The entity that lives at `index`.
    #[inline]
    pub fn at(&self, index: u32) -> Option<RawId> {
        Some(RawId { index, generation: NonZeroU32::new(*self.generations.get(index as usize)?)? })
    }

    /// The living entities, by index.
    pub fn iter(&self) -> impl Iterator<Item = RawId> {
        let id =
            |(&generation, index)| Some(RawId { index, generation: NonZeroU32::new(generation)? });
        self.generations.iter().zip(0..).filter_map(id)
    }

    /// The ids that the next entities get, if none is destroyed meanwhile.
    pub fn upcoming(&self) -> impl Iterator<Item = RawId> {
        let fresh = (self.extent() as u32..).map(|index| RawId { index, generation: self.floor });
        self.free.iter().rev().copied().chain(fresh)
    }

    /// The generation of the first id at a new index.
    #[cfg(feature = "serde")]
    pub fn floor(&self) -> NonZeroU32 {
        self.floor
    }

    #[cfg(feature = "serde")]
    pub fn with_floor(self, floor: NonZeroU32) -> Self {
        Self { floor, ..self }
    }

    pub fn generations(&self) -> &[u32] {
        &self.generations
    }

    /// `id` must be alive.
    #[inline(always)]
    pub(super) fn release(&mut self, id: RawId) {
        self.generations[id.index as usize] = 0;
        match id.generation.checked_add(1) {
            Some(generation) => self.free.push(RawId { generation, ..id }),
            None => self.retired += 1,
        }
    }

    /// Gives back memory. If most indices are dead, as after a spike, it also forgets their history:
    /// those above the last living entity are dropped, and the others are issued in ascending order
    /// with one generation, so that a save lists them as a few runs.
    ///
    /// ```text
    /// before   generations [1 0 0 4 0 0]   free 5v2 1v3 4v7 2v2   floor 1
    /// after    generations [1 0 0 4]       free 1v3 2v3           floor 7
    /// ```
    pub(super) fn shrink_to_fit(&mut self) {
        if self.free.len() >= LEAST_TO_COMPACT.max(self.len()) {
            // An index that is nearly used up keeps its own generation, or it would use up the others.
            let highest = self.floor.get() + (u32::MAX - self.floor.get()) / 2;
            let can_share = |id: &RawId| id.generation.get() <= highest;
            self.free.sort_unstable_by_key(|id| Reverse(id.index));
            let from_the_top = self.free.iter().zip((0..self.extent()).rev());
            let dropped = from_the_top
                .take_while(|&(id, index)| id.index as usize == index && can_share(id))
                .count();
            self.generations.truncate(self.extent() - dropped);
            self.floor =
                self.free.drain(..dropped).map(|id| id.generation).fold(self.floor, Ord::max);
            let generations = self.free.iter().filter(|id| can_share(id)).map(|id| id.generation);
            let shared = generations.max().unwrap_or(NonZeroU32::MIN);
            self.free.iter_mut().for_each(|id| id.generation = id.generation.max(shared));
        }
        self.generations.shrink_to_fit();
        self.free.shrink_to_fit();
    }

    pub(super) fn clone_from(&mut self, source: &Self) {
        self.generations.clone_from(&source.generations);
        self.free.clone_from(&source.free);
        self.retired = source.retired;
        self.floor = source.floor;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_index_whose_generation_would_wrap_is_retired() {
        let mut entities = Entities { generations: vec![u32::MAX, 7], ..Entities::default() };
        let ids: Vec<_> = entities.iter().collect();
        ids.iter().for_each(|&id| entities.release(id));
        assert_eq!(entities.len(), 0);
        assert_eq!(entities.free, [RawId { index: 1, generation: NonZeroU32::new(8).unwrap() }]);
        assert!(!entities.contains(ids[0]));
    }

    #[test]
    fn compacting_stops_at_an_index_that_is_retired_or_nearly_used_up() {
        for worn in [u32::MAX - 9, u32::MAX] {
            let mut entities = Entities { generations: vec![3; 10_000], ..Entities::default() };
            entities.generations[20] = worn;
            entities.iter().collect::<Vec<_>>().into_iter().for_each(|id| entities.release(id));
            entities.shrink_to_fit();
            assert_eq!((entities.len(), entities.extent(), entities.floor.get()), (0, 21, 4));
            assert!(entities.free.iter().all(|id| id.index == 20 || id.generation.get() == 4));
        }
    }
}
