//! What a view has written, kept until the watchers can be told.

use super::claim::{Claim, Use};
use super::param::Step;
use crate::component::registry;
use crate::panics::Panics;
use crate::query::access::Borrows;
use crate::query::report::{Report, announce};
use crate::storage::{Audience, Storage, Terms};
use crate::world::World;
use crate::{Context, QueryData};
use std::any::TypeId;
use std::cell::Cell;

/// A view's further loops in one run are taken to be inner ones, which are not worth counting.
const MAX_LOOPS: usize = 4;

#[allow(missing_debug_implementations)]
pub struct Journal {
    borrows: Borrows,
    writes: bool,
    /// Whether anybody watches what the view writes, in this run. If not, there are no entries.
    pub(super) watched: bool,
    /// An entry's entity, and the bits of the borrows that were written. Equally long.
    indices: Vec<u32>,
    flags: Vec<u32>,
    loops: Vec<Terms>,
}

impl Journal {
    pub(super) fn new<C: Context, Q: QueryData<C>>(claims: &mut Vec<Claim>) -> Self {
        const { assert!(!Q::ACCESS.conflicts(), "this view borrows a component twice, once mutably") };
        let mut borrows = Borrows::default();
        Q::borrow(&mut borrows, false);
        let components = registry::components(TypeId::of::<C>());
        claims.extend(borrows.each().map(|(slot, written)| {
            let component = components[slot];
            Claim::within::<C>(if written { Use::Write(component) } else { Use::Read(component) })
        }));
        // A view of ids alone still reads which entities there are.
        claims.push(Claim::within::<C>(Use::Entities));
        let writes = borrows.each().any(|(_, written)| written);
        let (indices, flags, loops) = Default::default();
        Self { borrows, writes, watched: false, indices, flags, loops }
    }

    #[inline]
    pub(super) fn open(&mut self, storage: &Storage) {
        self.watched = self.borrows.audience(storage).0 != Audience::Nobody;
    }

    pub(super) fn borrows(&self, slot: usize) -> bool {
        self.borrows.each().any(|(own, _)| own == slot)
    }

    #[inline]
    pub(super) fn count_loop(&mut self, terms: &Terms) {
        if self.writes && self.loops.len() < MAX_LOOPS {
            self.loops.push(terms.clone());
        }
    }

    /// Makes room, so that this many calls of `enter` move no entry.
    #[inline]
    pub(super) fn reserve(&mut self, entries: usize) {
        self.flags.reserve(entries);
    }

    /// Where to report the writes to an entity. It is valid until the entries move.
    #[inline]
    pub(super) fn enter(&mut self, index: u32) -> Report {
        let at = self.flags.len();
        self.indices.push(index);
        self.flags.push(0);
        // Not through a slice, which would invalidate the reports of earlier entries.
        Report::Flag(self.flags.as_mut_ptr().wrapping_add(at).cast::<Cell<u32>>())
    }

    /// Takes back the last entry if nothing was written. No report may be in use.
    #[inline]
    pub(super) fn trim(&mut self) {
        if self.flags.pop_if(|flags| *flags == 0).is_some() {
            self.indices.pop();
        }
    }

    /// Makes an entry for each entity, and gives their flags.
    pub(super) fn enter_all(&mut self, indices: impl Iterator<Item = u32>) -> &mut [u32] {
        let first = self.flags.len();
        self.indices.extend(indices);
        self.flags.resize(self.indices.len(), 0);
        &mut self.flags[first..]
    }

    pub(super) fn step(&mut self, step: Step, world: &mut World, panics: &mut Panics) {
        match step {
            Step::Report => {
                for (index, flags) in self.indices.drain(..).zip(self.flags.drain(..)) {
                    announce(&world.storage, &mut world.watch, &self.borrows, index, flags, panics);
                }
            }
            Step::Send => world.settle(),
            Step::Tune => self.loops.drain(..).for_each(|terms| world.storage.tune(&terms)),
            _ => {}
        }
    }
}
