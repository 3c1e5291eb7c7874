//! What a view has written, kept until the watchers can be told.

use super::claim::{Claim, Use};
use super::lend::{Step, Steps};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::query::borrows::Borrows;
use crate::query::driver::Log;
use crate::query::iter::Reporter;
use crate::query::report::{Announcer, Report};
use crate::storage::component::Access;
use crate::storage::component::registry;
use crate::world::World;
use crate::{Context, QueryData};
use std::any::TypeId;
use std::cell::Cell;

#[allow(missing_debug_implementations)]
pub struct WriteLog {
    borrows: Borrows,
    /// Whether anybody watches what the view writes, in this run. If not, no entries are made.
    pub(super) watched: bool,
    /// A loop has made no entries, so the touch logs must count every entity as written.
    pub(super) touches_all: bool,
    /// An entry's entity, and the bits of the borrows that were written. Equally long.
    ids: Vec<RawId>,
    flags: Vec<u32>,
    /// The candidates of its loops that wrote, which the storage has yet to count.
    visited: usize,
    /// Memory for a parallel loop.
    #[cfg(feature = "parallel")]
    pub(super) spare: Vec<u32>,
}

impl WriteLog {
    pub(super) fn new<C: Context, Q: QueryData<C>>(claims: &mut Vec<Claim>) -> Self {
        const { assert!(!Q::ACCESS.conflicts(), "this view borrows a component twice, once mutably") };
        let borrows = Borrows::of::<C, Q>();
        let components = registry::components(TypeId::of::<C>());
        claims.extend(borrows.each().map(|(slot, written)| {
            let component = components[slot];
            Claim::within::<C>(if written { Use::Write(component) } else { Use::Read(component) })
        }));
        // A view of ids alone still reads which entities there are.
        claims.push(Claim::within::<C>(Use::Entities));
        Self {
            borrows,
            watched: false,
            touches_all: false,
            ids: Vec::new(),
            flags: Vec::new(),
            visited: 0,
            #[cfg(feature = "parallel")]
            spare: Vec::new(),
        }
    }

    pub(super) fn borrows(&self, slot: usize) -> bool {
        self.borrows.each().any(|(own, _)| own == slot)
    }

    #[inline]
    pub(super) fn count_visits(&mut self, candidates: usize) {
        self.visited = self.visited.saturating_add(candidates);
    }

    /// Makes room, so that this many calls of `enter` move no entry.
    #[inline]
    pub(super) fn reserve(&mut self, entries: usize) {
        self.flags.reserve(entries);
    }

    /// Where to report the writes to an entity. It is valid until the entries move.
    #[inline]
    pub(super) fn enter(&mut self, id: RawId) -> Report {
        let at = self.flags.len();
        self.ids.push(id);
        self.flags.push(0);
        // Not through a slice, which would invalidate the reports of earlier entries.
        Report::Flag(self.flags.as_mut_ptr().wrapping_add(at).cast::<Cell<u32>>())
    }

    /// Takes back the last entry if nothing was written. No report may be in use.
    #[inline]
    pub(super) fn trim(&mut self) {
        if self.flags.pop_if(|flags| *flags == 0).is_some() {
            self.ids.pop();
        }
    }

    #[inline]
    pub(super) fn due(&self) -> Steps {
        let wrote = !self.ids.is_empty() || self.touches_all;
        let steps = Steps::default().with(Step::Report, wrote).with(Step::Send, wrote);
        steps.with(Step::File, self.visited > 0)
    }

    pub(super) fn step(&mut self, step: Step, world: &mut World, panics: &mut Panics) {
        if step == Step::Report && std::mem::take(&mut self.touches_all) {
            self.borrows.written().for_each(|slot| world.watch.touch_all(slot));
        }
        match step {
            Step::Report if !self.ids.is_empty() => {
                let (mut log, mut ids) = (Announcer::of_world(world, &self.borrows), &self.ids[..]);
                for same in self.flags.chunk_by(|a, b| a == b) {
                    let written;
                    (written, ids) = ids.split_at(same.len());
                    if same[0] != 0 {
                        log.wrote(written, same[0], 0, panics);
                    }
                }
                self.ids.clear();
                self.flags.clear();
            }
            Step::Send => world.flush(),
            Step::File if self.visited > 0 => {
                world.storage.count_visits(std::mem::take(&mut self.visited));
                world.storage.file_if_due(&Access::NONE);
            }
            _ => {}
        }
    }
}

impl Log for WriteLog {
    #[inline]
    fn hears_each(&self) -> bool {
        false
    }

    #[inline]
    fn wrote(&mut self, ids: &[RawId], flags: u32, _: usize, _: &mut Panics) {
        self.ids.extend_from_slice(ids);
        self.flags.resize(self.ids.len(), flags);
    }
}

/// A log that is watched, and has room for an entry for each candidate.
impl Reporter for Option<&mut WriteLog> {
    #[inline(always)]
    fn is_silent(&self) -> bool {
        self.is_none()
    }

    #[inline(always)]
    fn is_shared(&self) -> bool {
        false
    }

    #[inline(always)]
    fn report(&mut self, id: RawId) -> Report {
        self.as_mut().map_or(Report::Silent, |log| log.enter(id))
    }
}
