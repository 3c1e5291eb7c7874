//! Which ids are alive, and which comes next.

use crate::id::RawId;
use std::num::NonZeroU32;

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

    /// One more than the highest index ever issued.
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
        (0..self.generations.len() as u32).filter_map(|index| self.at(index))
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
}
