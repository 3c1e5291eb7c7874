//! The state of collectors.
//!
//! Whether a collector holds an entity is a bit in that entity's row, which is wiped when the
//! entity dies. So collecting costs the same however many entities exist, and a newcomer at the
//! same index inherits nothing.

use super::lease::Tenancy;
use crate::id::RawId;
use crate::storage::{Bit, BitRows, Entities, Inbox, Storage, for_each_bit};
use crate::trigger::Clause;

#[derive(Default)]
pub(crate) struct CollectorState {
    /// Empty once the collector has ended, and its place is free.
    pub clauses: Vec<Clause>,
    /// In first-trigger order.
    pub entities: Vec<RawId>,
    pub active: bool,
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

/// A destroyed entity, and the number of a clause's bit that it had.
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
    outlives_entity: bool,
}

#[derive(Default)]
pub(crate) struct Collectors {
    pub list: Vec<CollectorState>,
    bits: BitRows,
    owners: Vec<Option<BitOwner>>,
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
    /// The bits that are set.
    marks: Vec<(u32, Bit)>,
}

impl Collectors {
    pub(super) fn free_place(&self) -> usize {
        self.list.iter().position(|state| state.clauses.is_empty()).unwrap_or(self.list.len())
    }

    pub(super) fn add(&mut self, clauses: Vec<Clause>, serial: u64, tenancy: Tenancy) {
        let collector = self.free_place();
        let mut claim = |outlives_entity| {
            let number = self.owners.iter().position(Option::is_none).unwrap_or(self.owners.len());
            self.owners.resize(self.owners.len().max(number + 1), None);
            self.owners[number] = Some(BitOwner { collector, outlives_entity });
            self.bits.widen_for(Bit::new(number));
            Bit::new(number)
        };
        let fired: Vec<Bit> =
            clauses.iter().map(|clause| claim(clause.outlives_entity())).collect();
        let held = if let [only] = fired[..] { only } else { claim(false) };
        self.list.resize_with(self.list.len().max(collector + 1), CollectorState::default);
        self.list[collector] = CollectorState {
            clauses,
            active: true,
            serial,
            tenancy,
            held,
            fired,
            ..Default::default()
        };
    }

    /// Ends the collectors whose handles are gone.
    pub(super) fn sweep(&mut self) {
        for collector in 0..self.list.len() {
            if !self.list[collector].clauses.is_empty() && self.list[collector].tenancy.has_ended()
            {
                self.clear(collector);
                let state = std::mem::take(&mut self.list[collector]);
                for bit in state.fired.iter().chain([&state.held]) {
                    self.owners[bit.number()] = None;
                }
            }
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

    /// `collect`, for the entities that live at `indices`.
    pub(super) fn collect_run(&mut self, mark: Mark, entities: &Entities, indices: &[u32]) {
        let list = &mut self.list[mark.collector].entities;
        self.bits.set_each(mark.held, entities, indices, Some(list));
        if mark.fired != mark.held {
            self.bits.set_each(mark.fired, entities, indices, None);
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
            if owner.outlives_entity {
                state.mourned.push((id, number as u32));
            }
        });
        row.fill(0);
    }

    pub fn clear(&mut self, collector: usize) {
        let state = &mut self.list[collector];
        let extra = state.fired.iter().filter(|&&bit| bit != state.held);
        for &bit in extra.chain([&state.held]) {
            self.bits.clear_column(bit, state.entities.iter().map(|id| id.index));
        }
        state.entities.clear();
        state.mourned.clear();
        state.doubted.clear();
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
            return 0;
        }
        let (CollectorState { entities, held, mourned, .. }, mut lost) = (state, 0);
        mourned.sort_unstable();
        let (generations, list, mut kept) =
            (storage.entities().generations(), &mut entities[..], 0);
        for at in 0..list.len() {
            let id = list[at];
            let keep = if generations.get(id.index as usize) == Some(&id.generation.get()) {
                !dropped || self.bits.get(id.index, *held)
            } else {
                let keep = is_among(mourned, id);
                lost += usize::from(!keep);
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
        for CollectorState { entities, mourned, haunted, .. } in &mut self.list {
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
        for (id, fired) in state.mourned.extract_if(.., |at| storage.entities().contains(at.0)) {
            self.bits.set(id.index, Bit::new(fired as usize));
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
            let extra = state.fired.iter().filter(|&&bit| bit != state.held);
            for &bit in extra.chain([&state.held]) {
                let set = state.entities.iter().filter(|id| self.bits.get(id.index, bit));
                image.marks.extend(set.map(|id| (id.index, bit)));
            }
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
            image.marks.iter().for_each(|&(index, bit)| _ = self.bits.set(index, bit));
        }
        switched
    }

    /// Makes every collector check its entities at the next delivery.
    pub(super) fn doubt_all(&mut self) {
        self.list.iter_mut().for_each(|state| state.doubts_all = true);
    }
}
