//! Which entity lived at each index before a comparison, and which lives there after it.

use super::Capture;
use super::table::Table;
use crate::base::id::RawId;
use std::num::NonZeroU32;

#[derive(Clone, Copy, Default)]
pub(super) struct Life {
    /// Generations, or zero. They are equal between comparisons.
    pub before: u32,
    pub after: u32,
    /// The last pass that has visited this index.
    pass: u32,
}

#[derive(Default)]
pub(super) struct Lives {
    /// By index.
    list: Vec<Life>,
    /// The number of the pass under way. A pass visits each index at most once.
    pass: u32,
}

pub(super) fn id_of(index: u32, generation: u32) -> Option<RawId> {
    Some(RawId { index, generation: NonZeroU32::new(generation)? })
}

impl Lives {
    /// Takes the captures' generations, and lists in `table` who is created and who destroyed.
    pub fn begin(&mut self, captures: &[Capture], table: &mut Table) {
        let extent = captures.iter().map(|it| it.extent).fold(self.list.len(), usize::max);
        self.list.resize(extent, Life::default());
        let mut note = |index: u32, life: &mut Life, generation: u32| {
            life.after = generation;
            if life.before != generation {
                table.destroyed.extend(id_of(index, life.before));
                table.created.extend(id_of(index, generation));
            }
        };
        self.begin_pass();
        for capture in captures.iter().rev() {
            let end = if capture.has_all_generations { extent } else { capture.extent };
            let beyond = (capture.extent..end).map(|index| (index as u32, 0));
            for (index, generation) in capture.generations.iter().copied().chain(beyond) {
                if let Some(life) = self.visit(index) {
                    note(index, life, generation);
                }
            }
        }
        table.created.sort_unstable();
        table.destroyed.sort_unstable();
    }

    /// Ends a comparison. Nobody lives at `extent` or beyond.
    pub fn end(&mut self, Table { created, destroyed, .. }: &Table, extent: usize) {
        for id in created.iter().chain(destroyed) {
            let life = &mut self.list[id.index as usize];
            life.before = life.after;
        }
        self.list.truncate(extent);
        self.list.shrink_to(2 * extent);
    }

    pub fn begin_pass(&mut self) {
        if self.pass == u32::MAX {
            self.list.iter_mut().for_each(|life| life.pass = 0);
            self.pass = 0;
        }
        self.pass += 1;
    }

    /// `None` if this pass has visited the index already, or no entity has had it.
    #[inline]
    pub fn visit(&mut self, index: u32) -> Option<&mut Life> {
        let life = self.list.get_mut(index as usize).filter(|life| life.pass != self.pass)?;
        life.pass = self.pass;
        Some(life)
    }

    pub fn is_created(&self, id: RawId) -> bool {
        let (life, generation) = (self.list.get(id.index as usize), id.generation.get());
        life.is_some_and(|life| life.after == generation && life.before != generation)
    }
}
