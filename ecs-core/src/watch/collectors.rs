//! The state of collectors.
//!
//! Whether a collector holds an entity is a bit in that entity's row, which is wiped when the
//! entity dies. So collecting costs the same however many entities exist, and a newcomer at the
//! same index inherits nothing.

use super::lease::Tenancy;
use super::vacancies::Vacancies;
use crate::base::id::RawId;
use crate::matcher::trigger::Clause;
use crate::storage::{Bit, BitRows, Entities, Inbox, Storage, for_each_bit};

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
    for_system: bool,
    /// How many of `entities` have been destroyed since it was last pruned.
    destroyed: usize,
    /// How many destroyed entities have been pruned since it was last cleared.
    pruned: usize,
    /// Tells it from earlier collectors in the same place.
    pub(super) serial: u64,
    pub(super) tenancy: Tenancy,
    /// Set for the living among `entities`.
    held: Bit,
    /// For each clause, set for the living that it fired for. A sole clause uses `held`.
    fired: Vec<Bit>,
    /// The dead among `entities` that are still to be delivered, once for each clause that fired.
    mourned: Vec<Mourned>,
    /// A load has come since some of those died, so their ids may be issued again.
    haunted: bool,
    /// One of `entities` has been destroyed.
    bereaved: bool,
    /// Those for which a trigger may have stopped holding, with repeats.
    doubted: Vec<RawId>,
    /// That may be so for any of `entities`.
    doubts_all: bool,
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
type Mourned = (RawId, u32);

/// `mourned` must be sorted.
fn is_among(mourned: &[Mourned], id: RawId) -> bool {
    mourned.binary_search_by_key(&id, |at| at.0).is_ok()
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
    pub fn inbox(self) -> Option<Inbox> {
        let inbox = Inbox { collector: self.collector as u32, held: self.held };
        (self.fired == self.held).then_some(inbox)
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

/// A collector's part of a snapshot.
#[derive(Default)]
pub(super) struct CollectorImage {
    serial: u64,
    active: bool,
    doubtful: bool,
    haunted: bool,
    entities: Vec<RawId>,
    mourned: Vec<Mourned>,
    destroyed: usize,
    pruned: usize,
    marks: Vec<SavedMark>,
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
        tenancy: Tenancy,
        for_system: bool,
    ) {
        self.list[collector] = CollectorState {
            clauses,
            active: true,
            for_system,
            serial,
            tenancy,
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
            let has_ended = self.list[collector].tenancy.has_ended();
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
            state.mourned.sort_unstable();
            state.entities.retain(|&id| living.contains(id) || is_among(&state.mourned, id));
            state.pruned = state.pruned.saturating_add(before - state.entities.len());
            state.destroyed = 0;
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.bits.drop_trailing_empty_rows();
        for state in &mut self.list {
            state.entities.shrink_to_fit();
            state.mourned.shrink_to_fit();
            state.doubted.shrink_to_fit();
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
    pub fn post(&mut self, inbox: Inbox, id: RawId) {
        if self.bits.set(id.index, inbox.held) {
            self.list[inbox.collector as usize].entities.push(id);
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
    pub(super) fn doubt(&mut self, mark: Mark, id: RawId) {
        if self.bits.get(id.index, mark.fired) {
            let state = &mut self.list[mark.collector];
            state.doubts_all |= state.doubted.len() >= state.entities.len();
            if !state.doubts_all {
                state.doubted.push(id);
            }
        }
    }

    /// Wipes the row of an entity that is being destroyed.
    #[inline(always)]
    pub(super) fn bury(&mut self, id: RawId) {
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
            state.bereaved = true;
            if let Some(clause) = owner.lasting_clause {
                state.mourned.push((id, clause));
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
        state.mourned.clear();
        state.doubted.clear();
        (state.destroyed, state.pruned) = (0, 0);
        (state.bereaved, state.doubts_all, state.haunted) = (false, false, false);
    }

    /// Drops the entities for which no trigger that fired still holds. Returns how many of those
    /// were destroyed. The collector must be cleared next.
    pub fn keep_deliverable(&mut self, collector: usize, storage: &Storage) -> usize {
        self.revive(collector, storage);
        let state = &mut self.list[collector];
        let mut dropped = state.doubts_all;
        let doubted = if state.doubts_all { &state.entities } else { &state.doubted };
        for id in doubted.iter().filter(|&&id| storage.entities().contains(id)) {
            let holds = |(clause, &bit): (&Clause, &Bit)| {
                self.bits.get(id.index, bit) && clause.holds(storage, id.index)
            };
            if !state.clauses.iter().zip(&state.fired).any(holds) {
                let bits = state.fired.iter().chain([&state.held]);
                bits.for_each(|&bit| self.bits.clear(id.index, bit));
                dropped = true;
            }
        }
        if !dropped && !state.bereaved {
            return state.pruned;
        }
        let mut lost = state.pruned;
        let CollectorState { entities, held, mourned, .. } = state;
        mourned.sort_unstable();
        let (generations, list, mut kept) =
            (storage.entities().generations(), &mut entities[..], 0);
        for at in 0..list.len() {
            let id = list[at];
            let keep = if generations.get(id.index as usize) == Some(&id.generation.get()) {
                !dropped || self.bits.get(id.index, *held)
            } else {
                let keep = is_among(mourned, id);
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
        for CollectorState { entities, mourned, haunted, destroyed, pruned, .. } in &mut self.list {
            (*destroyed, *pruned) = (0, 0);
            mourned.sort_unstable();
            entities.retain(|&id| is_among(mourned, id));
            *haunted = !mourned.is_empty();
        }
    }

    /// An id that was destroyed and has been issued again, which only a load brings about, is held
    /// once. If it lives, it counts as an entity for which the same clauses fired at some time.
    pub fn revive(&mut self, collector: usize, storage: &Storage) {
        let state = &mut self.list[collector];
        if !state.haunted {
            return;
        }
        for (id, clause) in state.mourned.extract_if(.., |at| storage.entities().contains(at.0)) {
            self.bits.set(id.index, state.fired[clause as usize]);
            self.bits.set(id.index, state.held);
            state.doubts_all = true;
        }
        let mut seen = std::collections::HashSet::new();
        state.entities.retain(|&id| seen.insert(id));
        state.haunted = !state.mourned.is_empty();
    }

    pub(super) fn save(&self, images: &mut Vec<CollectorImage>) {
        images.resize_with(self.list.len(), CollectorImage::default);
        for (state, image) in self.list.iter().zip(images) {
            let doubtful = state.bereaved || state.doubts_all || !state.doubted.is_empty();
            (image.serial, image.active, image.doubtful) = (state.serial, state.active, doubtful);
            image.haunted = state.haunted;
            image.entities.clone_from(&state.entities);
            image.mourned.clone_from(&state.mourned);
            image.marks.clear();
            image.marks.extend(state.marks(&self.bits));
            (image.destroyed, image.pruned) = (state.destroyed, state.pruned);
        }
    }

    /// Empties the collectors that `images` lacks. Says whether one was switched on or off.
    pub(super) fn restore(&mut self, images: &[CollectorImage]) -> bool {
        let mut switched = false;
        for collector in 0..self.list.len() {
            self.clear(collector);
            let state = &mut self.list[collector];
            let Some(image) = images.get(collector).filter(|image| image.serial == state.serial)
            else {
                continue;
            };
            switched |= state.active != image.active;
            (state.active, state.doubts_all) = (image.active, image.doubtful);
            state.haunted = image.haunted;
            state.entities.clone_from(&image.entities);
            state.mourned.clone_from(&image.mourned);
            (state.destroyed, state.pruned) = (image.destroyed, image.pruned);
            state.set_marks(&mut self.bits, &image.marks);
        }
        switched
    }

    /// Makes every collector check its entities at the next delivery.
    pub(super) fn doubt_all(&mut self) {
        self.list.iter_mut().for_each(|state| state.doubts_all = true);
    }
}
