//! The watchers' part of a snapshot: their contents, in their present order.

use super::backlog::Noted;
use super::collectors::CollectorImage;
use super::index::IndexImage;
use super::removed::RemovedValues;
use super::{Watchers, members_of};
use crate::ComponentInfo;
use crate::base::panics::Panics;
use crate::matcher::Expr;
use crate::storage::{IdSet, Storage};

#[derive(Default)]
pub(crate) struct WatchImage {
    /// The members of each, and whether it is `unclaimed`.
    groups: Vec<(IdSet, bool)>,
    pub(super) collectors: Vec<CollectorImage>,
    /// The writes that callbacks have yet to hear of. The saved indices have caught up with them.
    pub(super) backlog: Vec<Noted>,
    /// The last serial that had been given at those writes. An exact save has none.
    last_serial: Option<u64>,
    contents: Contents,
}

/// The part that holds users' values, so that copying it runs their code.
#[derive(Default)]
pub(crate) struct Contents {
    /// Each with its slot and its position there, in order of name.
    pub(super) indices: Vec<(usize, usize, IndexImage)>,
    /// Each with its serial.
    pub(super) match_indices: Vec<(u64, IndexImage)>,
    removed: Vec<RemovedValues>,
}

fn names_transient(matcher: &Expr) -> bool {
    let mut found = false;
    matcher.for_each_leaf(&mut |leaf| found |= leaf.info.transient);
    found
}

impl Watchers {
    pub(super) fn removed_to_save<'a>(
        &'a self,
        storage: &'a Storage,
    ) -> impl Iterator<Item = &'a RemovedValues> {
        let slots = storage.pools_by_name().filter(|(_, pool)| !pool.info().transient);
        let queues = slots.filter_map(|(slot, _)| self.slots[slot].removed.as_ref());
        queues.filter(|removed| !removed.ids.is_empty() && !removed.weak_handle.has_ended())
    }

    /// The first component whose removed values are kept and cannot be copied.
    pub fn find_uncloneable(&self, storage: &Storage) -> Option<&'static ComponentInfo> {
        let mut infos = self.removed_to_save(storage).map(|removed| removed.values.info());
        infos.find(|info| !info.value.is_clone())
    }

    pub fn save_image(&self, storage: &Storage, image: &mut WatchImage) {
        image.groups.resize_with(self.groups.len(), Default::default);
        for (copy, group) in image.groups.iter_mut().zip(self.groups.values()) {
            copy.0.clone_from(&group.members);
            copy.1 = group.unclaimed;
        }
        self.collectors.save(&mut image.collectors);
        image.backlog.clone_from(&self.backlog.writes);
        image.last_serial = self.backlog.last_serial.or(Some(self.serial));

        let Contents { indices, match_indices, removed } = &mut image.contents;
        indices.clear();
        for (slot, _) in storage.pools_by_name().filter(|(_, pool)| !pool.info().transient) {
            let declared = self.indices.of(slot).iter().enumerate();
            indices.extend(
                declared.map(|(at, index)| (slot, at, index.save(storage, index.permit()))),
            );
        }
        match_indices.clear();
        let lasting =
            self.match_indices.iter().flatten().filter(|at| !names_transient(&at.matcher));
        match_indices.extend(
            lasting.map(|entry| (entry.serial, entry.index.save(storage, entry.index.permit()))),
        );
        removed.clear();
        removed.extend(self.removed_to_save(storage).map(RemovedValues::duplicate));
    }

    /// The half of a restore that runs user code, and changes nothing. Unless the image is
    /// this context's `own`, every watcher counts as made since.
    pub fn prepare_image(&self, image: &WatchImage, own: bool) -> Contents {
        let Contents { indices, match_indices, removed } = &image.contents;
        Contents {
            indices: indices
                .iter()
                .map(|(slot, at, saved)| (*slot, *at, saved.duplicate()))
                .collect(),
            match_indices: (match_indices.iter().filter(|_| own))
                .map(|(serial, saved)| (*serial, saved.duplicate()))
                .collect(),
            removed: removed.iter().filter(|_| own).map(RemovedValues::duplicate).collect(),
        }
    }

    /// Catches up with a storage that has just been restored. `prepared` gets the old contents.
    pub fn restore_image(
        &mut self,
        storage: &mut Storage,
        image: &WatchImage,
        own: bool,
        prepared: &mut Contents,
        panics: &mut Panics,
    ) {
        for (at, (matcher, group)) in self.groups.iter_mut().enumerate() {
            let saved = image.groups.get(at).filter(|_| own);
            group.unclaimed = saved.is_none_or(|saved| saved.1);
            match saved.filter(|_| !names_transient(matcher)) {
                Some(saved) => group.members.clone_from(&saved.0),
                None => group.members = members_of(matcher, storage),
            }
        }
        self.touch_logs.iter_mut().flatten().for_each(|log| log.touch_all());
        self.backlog.reset(if own { &image.backlog } else { &[] }, image.last_serial);
        if self.collectors.restore(if own { &image.collectors } else { &[] }) {
            self.rewire(storage);
        }
        let mut clauses = self.collectors.list.iter().flat_map(|state| &state.clauses);
        if clauses.any(|clause| names_transient(&clause.gated)) {
            self.collectors.recheck_everything();
        }

        for (slot, pool) in storage.pools_by_name() {
            let watch = &mut self.slots[slot];
            for (at, index) in self.indices.of_mut(slot).iter_mut().enumerate() {
                match prepared.indices.iter_mut().find(|saved| (saved.0, saved.1) == (slot, at)) {
                    Some((.., saved)) => index.exchange(saved),
                    None => index.rebuild(storage, &Expr::has(pool.info()), panics),
                }
            }
            let Some(removed) = watch.removed.as_mut().filter(|_| !pool.info().transient) else {
                continue;
            };
            match prepared.removed.iter_mut().find(|saved| saved.serial == removed.serial) {
                Some(saved) => {
                    std::mem::swap(&mut removed.ids, &mut saved.ids);
                    std::mem::swap(&mut removed.values, &mut saved.values);
                }
                None => removed.clear(panics),
            }
        }
        let saved = &mut prepared.match_indices;
        saved.sort_unstable_by_key(|saved| saved.0);
        for entry in self.match_indices.iter_mut().flatten() {
            match saved.binary_search_by_key(&entry.serial, |saved| saved.0) {
                Ok(at) => entry.index.exchange(&mut saved[at].1),
                Err(_) => entry.index.rebuild(storage, &entry.matcher, panics),
            }
        }
    }
}
