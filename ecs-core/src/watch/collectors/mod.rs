//! The state of collectors.
//!
//! A collector is a list of ids, and a bit in each entity's row that says whether the list has it.
//! So collecting costs the same however many entities exist. The row is cleared when the entity is
//! destroyed, so a later entity at the same index inherits nothing.
//!
//! An entry of the list is in one of four states:
//!
//! | The entity | How that is recorded | At a delivery |
//! |---|---|---|
//! | Lives, and its trigger holds | Its `held` bit is set | Is delivered |
//! | Lives, and a trigger may have stopped holding | It is also in `to_recheck`, or `recheck_all` is set | Is tested again |
//! | Was destroyed, and a `removed` or unfiltered clause had fired | It is in `destroyed_pending` | Is delivered |
//! | Was destroyed otherwise | Only `has_destroyed` is set | Is counted as lost |
//!
//! A load can bring back the id of a pending destroyed entity. `ids_may_return` says so, and
//! `merge_returned_ids` then makes one entry of the two.

mod image;

pub(super) use image::CollectorImage;

use super::handle::WeakHandle;
use super::vacancies::Vacancies;
use crate::base::id::RawId;
use crate::matcher::trigger::Clause;
use crate::storage::{Bit, BitRows, Entities, SoleCollector, Storage, for_each_bit};

/// A system's collector is not pruned for fewer destroyed entities than this.
const FEWEST_TO_PRUNE: usize = 32;
/// The bits in use are renumbered only if the highest is beyond this.
const MOST_BITS_TO_KEEP: usize = 64;

#[derive(Default)]
pub(crate) struct CollectorState {
    /// Empty once the collector has ended, and its place is free.
    pub clauses: Vec<Clause>,
    /// In first-trigger order.
    pub(super) entities: Vec<RawId>,
    pub active: bool,
    /// Whether writes reach it. One that is switched off stays wired until the next sweep, and
    /// nobody is shown what it collects meanwhile.
    pub(super) wired: bool,
    /// Whether only a system reads it, which is never handed most destroyed entities.
    pub(super) for_system: bool,
    /// How many of `entities` have been destroyed since it was last pruned.
    destroyed: usize,
    /// How many destroyed entities have been pruned since it was last cleared.
    pruned: usize,
    /// Tells it from earlier collectors in the same place.
    pub(super) serial: u64,
    pub(super) weak_handle: WeakHandle,
    /// Set for the living among `entities`.
    held: Bit,
    /// For each clause, set for the living that it fired for. A sole clause uses `held`.
    fired: Vec<Bit>,
    /// The dead among `entities` that are still to be delivered, once for each clause that fired.
    destroyed_pending: Vec<DestroyedEntry>,
    /// A load has come since some of those died, so their ids may be issued again.
    ids_may_return: bool,
    /// One of `entities` has been destroyed.
    has_destroyed: bool,
    /// Those for which a trigger may have stopped holding, with repeats.
    to_recheck: Vec<RawId>,
    /// That may be so for any of `entities`.
    recheck_all: bool,
}

impl CollectorState {
    #[inline]
    pub fn entities(&self) -> &[RawId] {
        if self.active { &self.entities } else { &[] }
    }

    /// Whether a delivery would have no entity to hand on or to count as lost.
    #[inline]
    pub fn is_idle(&self) -> bool {
        !self.active || (self.entities.is_empty() && self.pruned == 0)
    }

    /// The bits of `fired`, then `held` unless it is among them.
    fn bits(&self) -> impl Iterator<Item = Bit> {
        self.fired.iter().copied().chain((self.fired.len() > 1).then_some(self.held))
    }

    /// Whether most of `entities` have been destroyed, so that pruning pays for itself.
    fn needs_pruning(&self) -> bool {
        self.destroyed >= FEWEST_TO_PRUNE && 2 * self.destroyed > self.entities.len()
    }

    /// The bits that are set in `rows`.
    fn marks(&self, rows: &BitRows) -> impl Iterator<Item = SavedMark> {
        self.bits().zip(0..).flat_map(move |(bit, position)| {
            let set = self.entities.iter().filter(move |id| rows.get(id.index, bit));
            set.map(move |id| (id.index, position))
        })
    }

    fn set_marks(&self, rows: &mut BitRows, marks: &[SavedMark]) {
        for &(index, position) in marks {
            rows.set(index, *self.fired.get(position as usize).unwrap_or(&self.held));
        }
    }
}

/// An entity's index, and a position among its collector's `bits`. Unlike the number of a bit,
/// that never changes.
type SavedMark = (u32, u32);

/// A destroyed entity, and the position of a clause that had fired for it.
type DestroyedEntry = (RawId, u32);

/// `destroyed_pending` must be sorted.
fn is_among(destroyed_pending: &[DestroyedEntry], id: RawId) -> bool {
    destroyed_pending.binary_search_by_key(&id, |at| at.0).is_ok()
}

/// What to set when one clause fires.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub collector: usize,
    held: Bit,
    fired: Bit,
}

impl Mark {
    /// The same, if it sets just one bit.
    pub fn sole_collector(self) -> Option<SoleCollector> {
        let sole_collector = SoleCollector { collector: self.collector as u32, held: self.held };
        (self.fired == self.held).then_some(sole_collector)
    }
}

#[derive(Clone, Copy)]
struct BitOwner {
    collector: usize,
    /// The clause whose bit it is, if that delivers destroyed entities.
    lasting_clause: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Collectors {
    pub list: Vec<CollectorState>,
    vacant_places: Vacancies,
    bits: BitRows,
    /// By the number of the bit.
    owners: Vec<Option<BitOwner>>,
    vacant_bits: Vacancies,
    /// Whether some collector may need pruning.
    needs_pruning: bool,
}

impl Collectors {
    /// A place for `add`.
    pub(super) fn take_place(&mut self) -> usize {
        self.vacant_places.take(&mut self.list)
    }

    pub(super) fn add(
        &mut self,
        collector: usize,
        clauses: Vec<Clause>,
        serial: u64,
        weak_handle: WeakHandle,
        for_system: bool,
    ) {
        self.list[collector] = CollectorState {
            clauses,
            active: true,
            for_system,
            serial,
            weak_handle,
            ..Default::default()
        };
        self.assign_bits(collector);
    }

    fn assign_bits(&mut self, collector: usize) {
        let mut claim = |lasting_clause| {
            let number = self.vacant_bits.take(&mut self.owners);
            self.owners[number] = Some(BitOwner { collector, lasting_clause });
            self.bits.widen_for(Bit::new(number));
            Bit::new(number)
        };
        let state = &mut self.list[collector];
        let clauses = state.clauses.iter().zip(0..);
        state.fired =
            clauses.map(|(clause, at)| claim(clause.outlives_entity().then_some(at))).collect();
        state.held = if let [only] = state.fired[..] { only } else { claim(None) };
    }

    /// Ends the collectors whose handles are gone, and empties those that are switched off. The
    /// wiring must be redone next.
    pub(super) fn sweep(&mut self) {
        let bits_before = self.owners.len();
        for collector in 0..self.list.len() {
            let has_ended = self.list[collector].weak_handle.has_ended();
            if has_ended || !self.list[collector].active {
                self.clear(collector);
            }
            if has_ended {
                let state = std::mem::take(&mut self.list[collector]);
                state.bits().for_each(|bit| self.owners[bit.number()] = None);
            }
        }
        self.vacant_places = Vacancies::trim(&mut self.list, |state| state.clauses.is_empty());
        let in_use = self.owners.iter().flatten().count();
        if bits_before > MOST_BITS_TO_KEEP && 4 * in_use <= bits_before {
            self.renumber_bits();
        }
        self.vacant_bits = Vacancies::among(&self.owners, Option::is_none);
    }

    /// Moves the bits in use to the front, so that each entity's row becomes as short as it can be.
    fn renumber_bits(&mut self) {
        let old_rows = std::mem::take(&mut self.bits);
        self.owners = Vec::new();
        self.vacant_bits = Vacancies::default();
        for collector in 0..self.list.len() {
            if !self.list[collector].clauses.is_empty() {
                let marks: Vec<_> = self.list[collector].marks(&old_rows).collect();
                self.assign_bits(collector);
                self.list[collector].set_marks(&mut self.bits, &marks);
            }
        }
    }

    #[inline]
    pub(super) fn needs_pruning(&self) -> bool {
        self.needs_pruning
    }

    /// Drops from the collectors of systems the destroyed entities that they will not deliver, so
    /// that a system which does not run holds memory only for what it is owed.
    #[cold]
    pub(super) fn prune(&mut self, living: &Entities) {
        self.needs_pruning = false;
        for state in self.list.iter_mut().filter(|state| state.needs_pruning()) {
            let before = state.entities.len();
            state.destroyed_pending.sort_unstable();
            state
                .entities
                .retain(|&id| living.contains(id) || is_among(&state.destroyed_pending, id));
            state.pruned = state.pruned.saturating_add(before - state.entities.len());
            state.destroyed = 0;
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.bits.drop_trailing_empty_rows();
        for state in &mut self.list {
            state.entities.shrink_to_fit();
            state.destroyed_pending.shrink_to_fit();
            state.to_recheck.shrink_to_fit();
        }
    }

    pub fn bytes(&self) -> usize {
        self.bits.bytes()
    }

    pub(super) fn mark_of(&self, collector: usize, clause: usize) -> Mark {
        let state = &self.list[collector];
        Mark { collector, held: state.held, fired: state.fired[clause] }
    }

    #[inline(always)]
    pub(super) fn collect(&mut self, mark: Mark, id: RawId) {
        if self.bits.set(id.index, mark.held) {
            self.list[mark.collector].entities.push(id);
        }
        if mark.fired != mark.held {
            self.bits.set(id.index, mark.fired);
        }
    }

    /// `collect`, for a mark that sets just one bit.
    #[inline(always)]
    pub fn collect_for(&mut self, sole_collector: SoleCollector, id: RawId) {
        if self.bits.set(id.index, sole_collector.held) {
            self.list[sole_collector.collector as usize].entities.push(id);
        }
    }

    /// `collect`, for living entities, whose indices are below `extent`.
    pub(super) fn collect_run(&mut self, mark: Mark, extent: usize, ids: &[RawId]) {
        let list = &mut self.list[mark.collector].entities;
        self.bits.set_each(mark.held, extent, ids, Some(list));
        if mark.fired != mark.held {
            self.bits.set_each(mark.fired, extent, ids, None);
        }
    }

    /// Notes that a clause may have stopped holding for an entity.
    #[inline]
    pub(super) fn recheck(&mut self, mark: Mark, id: RawId) {
        if self.bits.get(id.index, mark.fired) {
            let state = &mut self.list[mark.collector];
            state.recheck_all |= state.to_recheck.len() >= state.entities.len();
            if !state.recheck_all {
                state.to_recheck.push(id);
            }
        }
    }

    /// Wipes the row of an entity that is being destroyed.
    #[inline(always)]
    pub(super) fn on_destroy(&mut self, id: RawId) {
        if self.bits.rows() != 0 {
            self.wipe(id);
        }
    }

    #[inline(never)]
    fn wipe(&mut self, id: RawId) {
        if self.bits.take_within(id.index, 0).is_some() {
            return;
        }
        let row = self.bits.row_mut(id.index);
        for_each_bit(row, |number| {
            let Some(owner) = self.owners[number] else { return };
            let state = &mut self.list[owner.collector];
            state.has_destroyed = true;
            if let Some(clause) = owner.lasting_clause {
                state.destroyed_pending.push((id, clause));
            } else if state.for_system && state.held.number() == number {
                state.destroyed += 1;
                self.needs_pruning |= state.needs_pruning();
            }
        });
        row.fill(0);
    }

    pub fn clear(&mut self, collector: usize) {
        let state = &mut self.list[collector];
        for bit in state.bits() {
            self.bits.clear_column(bit, state.entities.iter().map(|id| id.index));
        }
        state.entities.clear();
        state.destroyed_pending.clear();
        state.to_recheck.clear();
        (state.destroyed, state.pruned) = (0, 0);
        (state.has_destroyed, state.recheck_all, state.ids_may_return) = (false, false, false);
    }

    /// Drops the entities for which no trigger that fired still holds. Returns how many of those
    /// were destroyed. The collector must be cleared next.
    pub fn keep_deliverable(&mut self, collector: usize, storage: &Storage) -> usize {
        self.merge_returned_ids(collector, storage);
        let state = &mut self.list[collector];
        let mut dropped = state.recheck_all;
        let to_recheck = if state.recheck_all { &state.entities } else { &state.to_recheck };
        for id in to_recheck.iter().filter(|&&id| storage.entities().contains(id)) {
            let holds = |(clause, &bit): (&Clause, &Bit)| {
                self.bits.get(id.index, bit) && clause.holds(storage, id.index)
            };
            if !state.clauses.iter().zip(&state.fired).any(holds) {
                let bits = state.fired.iter().chain([&state.held]);
                bits.for_each(|&bit| self.bits.clear(id.index, bit));
                dropped = true;
            }
        }
        if !dropped && !state.has_destroyed {
            return state.pruned;
        }
        let mut lost = state.pruned;
        let CollectorState { entities, held, destroyed_pending, .. } = state;
        destroyed_pending.sort_unstable();
        let (generations, list, mut kept) =
            (storage.entities().generations(), &mut entities[..], 0);
        for at in 0..list.len() {
            let id = list[at];
            let keep = if generations.get(id.index as usize) == Some(&id.generation.get()) {
                !dropped || self.bits.get(id.index, *held)
            } else {
                let keep = is_among(destroyed_pending, id);
                lost = lost.saturating_add(usize::from(!keep));
                keep
            };
            list[kept] = id;
            kept += usize::from(keep);
        }
        entities.truncate(kept);
        lost
    }

    /// Comes when a load has destroyed every entity, since it may bring their ids back: keeps only
    /// those whose destruction is still to be delivered.
    #[cfg(feature = "serde")]
    pub fn expect_old_ids(&mut self) {
        for CollectorState {
            entities, destroyed_pending, ids_may_return, destroyed, pruned, ..
        } in &mut self.list
        {
            (*destroyed, *pruned) = (0, 0);
            destroyed_pending.sort_unstable();
            entities.retain(|&id| is_among(destroyed_pending, id));
            *ids_may_return = !destroyed_pending.is_empty();
        }
    }

    /// An id that was destroyed and has been issued again, which only a load brings about, is held
    /// once. If it lives, it counts as an entity for which the same clauses fired at some time.
    pub fn merge_returned_ids(&mut self, collector: usize, storage: &Storage) {
        let state = &mut self.list[collector];
        if !state.ids_may_return {
            return;
        }
        for (id, clause) in
            state.destroyed_pending.extract_if(.., |at| storage.entities().contains(at.0))
        {
            self.bits.set(id.index, state.fired[clause as usize]);
            self.bits.set(id.index, state.held);
            state.recheck_all = true;
        }
        let mut seen = std::collections::HashSet::new();
        state.entities.retain(|&id| seen.insert(id));
        state.ids_may_return = !state.destroyed_pending.is_empty();
    }

    /// Makes every collector check its entities at the next delivery.
    pub(super) fn recheck_everything(&mut self) {
        self.list.iter_mut().for_each(|state| state.recheck_all = true);
    }
}
