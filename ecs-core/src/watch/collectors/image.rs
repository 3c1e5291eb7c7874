//! Copies of what collectors hold.

use super::{CollectorState, Collectors, DestroyedEntry, SavedMark};
use crate::base::id::RawId;
use crate::storage::BitRows;

/// A collector's part of a snapshot, and of an exact save.
#[derive(Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::watch) struct CollectorImage {
    #[cfg_attr(feature = "serde", serde(skip))]
    serial: u64,
    active: bool,
    recheck_all: bool,
    ids_may_return: bool,
    entities: Vec<RawId>,
    destroyed_pending: Vec<DestroyedEntry>,
    destroyed: usize,
    pruned: usize,
    marks: Vec<SavedMark>,
}

impl CollectorState {
    fn save(&self, rows: &BitRows, image: &mut CollectorImage) {
        let Self {
            entities,
            active,
            destroyed,
            pruned,
            serial,
            destroyed_pending,
            ids_may_return,
            has_destroyed,
            to_recheck,
            recheck_all,
            clauses: _,
            wired: _,
            for_system: _,
            weak_handle: _,
            held: _,
            fired: _,
        } = self;
        (image.serial, image.active, image.ids_may_return) = (*serial, *active, *ids_may_return);
        image.recheck_all = *has_destroyed || *recheck_all || !to_recheck.is_empty();
        image.entities.clone_from(entities);
        image.destroyed_pending.clone_from(destroyed_pending);
        image.marks.clear();
        image.marks.extend(self.marks(rows));
        (image.destroyed, image.pruned) = (*destroyed, *pruned);
    }
}

impl Collectors {
    pub(in crate::watch) fn save(&self, images: &mut Vec<CollectorImage>) {
        images.resize_with(self.list.len(), CollectorImage::default);
        self.list.iter().zip(images).for_each(|(state, image)| state.save(&self.bits, image));
    }

    /// Empties the collectors that `images` lacks. Says whether one was switched on or off.
    pub(in crate::watch) fn restore(&mut self, images: &[CollectorImage]) -> bool {
        let mut switched = false;
        for collector in 0..self.list.len() {
            self.clear(collector);
            let state = &mut self.list[collector];
            let Some(image) = images.get(collector).filter(|image| image.serial == state.serial)
            else {
                continue;
            };
            switched |= state.active != image.active;
            (state.active, state.recheck_all) = (image.active, image.recheck_all);
            state.ids_may_return = image.ids_may_return;
            state.entities.clone_from(&image.entities);
            state.destroyed_pending.clone_from(&image.destroyed_pending);
            (state.destroyed, state.pruned) = (image.destroyed, image.pruned);
            state.set_marks(&mut self.bits, &image.marks);
        }
        switched
    }

    /// One collector, for an exact save. Its loader tests each entity again, whatever the file says.
    #[cfg(feature = "serde")]
    pub(in crate::watch) fn export(&self, collector: usize) -> CollectorImage {
        let mut image = CollectorImage::default();
        if self.list[collector].active {
            self.list[collector].save(&self.bits, &mut image);
        }
        image.destroyed_pending.sort_unstable();
        CollectorImage { recheck_all: false, ..image }
    }

    /// Makes an image from a file fit for `restore`, unless that collector could not hold it.
    #[cfg(feature = "serde")]
    pub(in crate::watch) fn import(
        &self,
        collector: usize,
        image: CollectorImage,
        alive: &crate::storage::Entities,
    ) -> Option<CollectorImage> {
        let state = &self.list[collector];
        let listed: foldhash::HashSet<_> = image.entities.iter().collect();
        let is_mark = |&(index, position): &SavedMark| {
            alive.at(index).is_some_and(|id| listed.contains(&id))
                && (position as usize) < state.bits().count()
        };
        let is_pending = |(id, clause): &DestroyedEntry| {
            listed.contains(id) && (*clause as usize) < state.clauses.len()
        };
        let fits = (image.ids_may_return || listed.len() == image.entities.len())
            && image.destroyed <= image.entities.len()
            && image.marks.iter().all(is_mark)
            && image.destroyed_pending.iter().all(is_pending);
        fits.then_some(CollectorImage { serial: state.serial, recheck_all: true, ..image })
    }
}
