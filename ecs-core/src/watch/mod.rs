//! Everything that follows the storage: groups, collectors, indices, callbacks and listeners.
//!
//! Watchers hang off the pools that they name, so a write costs nothing for those that it does
//! not concern. `wiring` works out who hangs where, and `notify` tells them.

mod access;
#[cfg(feature = "serde")]
mod arrival;
mod backlog;
mod callbacks;
mod collectors;
mod describe;
mod descriptions;
mod events;
#[cfg(feature = "serde")]
mod exact;
mod handle;
mod image;
mod index;
mod notify;
#[cfg(feature = "parallel")]
mod reach;
mod removed;
mod touched;
mod vacancies;
mod wiring;

pub use callbacks::GroupChange;
pub(crate) use callbacks::{Callback, CommandBuffer, Notice, Topic};
pub use descriptions::{CollectorDescription, GroupDescription, IndexDescription, IndexKind};
pub(crate) use events::Hear;
#[cfg(feature = "serde")]
pub(crate) use exact::{Imported, WatchExport, pair_up};
pub(crate) use handle::{ContextToken, Handle, WeakHandle};
pub(crate) use image::{Contents as WatchContents, WatchImage};
pub(crate) use index::{Few, Holders, Keyed, Naming, Rekey, StoredIndex};
pub use index::{IndexList, Indices};
pub(crate) use notify::Taken;
#[cfg(feature = "parallel")]
pub(crate) use reach::WiringVersion;
pub(crate) use touched::{Derived, TouchScope, Touched};

use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::matcher::Expr;
use crate::matcher::trigger::Clause;
use crate::storage::component::EventKind;
use crate::storage::{IdSet, Interest, Storage};
use crate::{ComponentInfo, Error};
use backlog::Backlog;
use callbacks::{Callbacks, Subscriber};
use collectors::Collectors;
use events::Events;
use index::DeclaredIndices;
use indexmap::IndexMap;
use removed::RemovedValues;
use std::sync::Arc;
use touched::TouchLog;
use vacancies::Vacancies;
use wiring::{Monitor, Wiring};

#[derive(Default)]
struct GroupState {
    members: IdSet,
    /// Nobody has asked for the group since a restore or a load made it a thing of another history.
    /// Asking gives it the order of a new group, so that it does not matter whether it existed.
    unclaimed: bool,
    /// Positions among the callbacks' subscribers.
    subscribers: Vec<usize>,
    /// Its position among the monitors.
    monitor: usize,
}

/// An index over a matcher.
struct MatchIndex {
    matcher: Expr,
    index: StoredIndex,
    serial: u64,
    weak_handle: WeakHandle,
}

/// The watchers of one component.
struct SlotWatch {
    info: &'static ComponentInfo,
    removed: Option<RemovedValues>,
    interest: Interest,
    wiring: Wiring,
}

pub(crate) struct Watchers {
    token: Arc<ContextToken>,
    /// The last number given to a watcher. A restore does not turn it back.
    serial: u64,
    /// By slot, one for each pool.
    slots: Vec<SlotWatch>,
    indices: DeclaredIndices,
    /// In order of creation. A group lasts as long as its context.
    groups: IndexMap<Expr, GroupState, foldhash::fast::FixedState>,
    collectors: Collectors,
    match_indices: Vec<Option<MatchIndex>>,
    vacant_indices: Vacancies,
    touch_logs: Vec<Option<TouchLog>>,
    vacant_touch_logs: Vacancies,
    /// The keys of those that follow creations and destructions.
    lifecycle_logs: Vec<usize>,
    callbacks: Callbacks,
    backlog: Backlog,
    events: Events,
    monitors: Vec<Monitor>,
    /// The monitors that match an entity with no components.
    of_empty: Vec<usize>,
    /// The slots that have wiring.
    wired: Vec<usize>,
    /// How often the wiring of a slot has been changed.
    wiring_changes: u64,
    /// Whether anybody must hear of a creation, or of any destruction.
    hears_creation: bool,
    hears_destruction: bool,
    /// The storage's layout when the conditions were compiled.
    layout: u64,
    /// How many destructions the monitors have heard of.
    destructions: u64,
}

impl Watchers {
    pub fn new(token: Arc<ContextToken>) -> Self {
        Self {
            token,
            serial: 0,
            slots: Vec::new(),
            indices: DeclaredIndices::default(),
            groups: IndexMap::default(),
            collectors: Collectors::default(),
            match_indices: Vec::new(),
            vacant_indices: Vacancies::default(),
            touch_logs: Vec::new(),
            vacant_touch_logs: Vacancies::default(),
            lifecycle_logs: Vec::new(),
            callbacks: Callbacks::default(),
            backlog: Backlog::default(),
            events: Events::default(),
            monitors: Vec::new(),
            of_empty: Vec::new(),
            wired: Vec::new(),
            wiring_changes: 0,
            hears_creation: false,
            hears_destruction: false,
            layout: 0,
            destructions: 0,
        }
    }

    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// Sets up what the newest pools' components declare.
    pub fn add_slots(&mut self, storage: &mut Storage, indices: Vec<Vec<StoredIndex>>) {
        for (pool, indices) in storage.pools()[self.slots.len()..].iter().zip(indices) {
            let info = pool.info();
            self.slots.push(SlotWatch {
                info,
                removed: None,
                interest: Interest::default(),
                wiring: Wiring::default(),
            });
            self.indices.push(indices);
            self.events.declare(info);
        }
        self.open_channels(storage);
        self.rewire(storage);
    }

    /// Keeps the changes that an extension follows off the quick paths.
    pub fn add_interest(&mut self, storage: &mut Storage, slot: usize, interest: Interest) {
        self.slots[slot].interest = self.slots[slot].interest.with(interest);
        self.update_hooks(storage, slot);
    }

    /// Ends the watchers whose last handle was dropped, and prunes the collectors that ask for it.
    #[inline]
    pub fn sweep(&mut self, storage: &mut Storage) {
        if self.token.take_sweep_request() {
            self.sweep_now(storage);
        }
        if self.collectors.needs_pruning() {
            self.collectors.prune(storage.entities());
        }
    }

    #[cold]
    fn sweep_now(&mut self, storage: &mut Storage) {
        let mut panics = Panics::default();
        self.events.sweep();
        self.collectors.sweep();
        self.callbacks.sweep();
        for place in &mut self.match_indices {
            panics.drop(place.take_if(|index| index.weak_handle.has_ended()));
        }
        for log in &mut self.touch_logs {
            panics.drop(log.take_if(|log| log.weak_handle.has_ended()));
        }
        self.vacant_touch_logs = Vacancies::trim(&mut self.touch_logs, Option::is_none);
        self.vacant_indices = Vacancies::trim(&mut self.match_indices, Option::is_none);
        for (slot, _) in storage.pools_by_name() {
            panics
                .drop(self.slots[slot].removed.take_if(|removed| removed.weak_handle.has_ended()));
        }
        self.rewire(storage);
        panics.resume();
    }

    /// The position of the group of `matcher`, which is made if it is new.
    pub fn group(&mut self, storage: &mut Storage, matcher: Expr) -> usize {
        if let Some((known, _, group)) = self.groups.get_full_mut(&matcher) {
            if std::mem::take(&mut group.unclaimed) {
                group.members = members_of(&matcher, storage);
            }
            return known;
        }
        let members = members_of(&matcher, storage);
        let state = GroupState { members, ..GroupState::default() };
        let (group, _) = self.groups.insert_full(matcher, state);
        self.wire_group(storage, group);
        group
    }

    /// Comes when a load has destroyed every entity, and is about to bring others, perhaps with the
    /// same ids.
    #[cfg(feature = "serde")]
    pub fn expect_load(&mut self) {
        self.groups.values_mut().for_each(|group| group.unclaimed = true);
        self.collectors.expect_old_ids();
    }

    /// Comes when that load has brought them.
    #[cfg(feature = "serde")]
    pub fn finish_load(&mut self, storage: &Storage) {
        (0..self.collectors.list.len())
            .for_each(|at| self.collectors.merge_returned_ids(at, storage));
    }

    /// Empties every collector, and every `collect_removed` but those of transient components,
    /// whose values the user may have to release.
    #[cfg(feature = "serde")]
    pub fn drop_pending(&mut self, storage: &Storage, panics: &mut Panics) {
        (0..self.collectors.list.len()).for_each(|collector| self.collectors.clear(collector));
        for (slot, _) in storage.pools_by_name().filter(|(_, pool)| !pool.info().transient) {
            self.slots[slot].removed.iter_mut().for_each(|removed| removed.clear(panics));
        }
    }

    /// Gives back the memory that the watchers do not use. No order changes.
    pub fn shrink_to_fit(&mut self) {
        self.groups.values_mut().for_each(|group| group.members.shrink_to_fit());
        self.collectors.shrink_to_fit();
        self.backlog.shrink_to_fit();
        self.events.shrink_to_fit();
        self.touch_logs.iter_mut().flatten().for_each(TouchLog::shrink_to_fit);
        self.match_indices.iter_mut().flatten().for_each(|entry| entry.index.shrink_to_fit());
        for (slot, watch) in self.slots.iter_mut().enumerate() {
            self.indices.of_mut(slot).iter_mut().for_each(|index| index.shrink_to_fit());
            watch.removed.iter_mut().for_each(RemovedValues::shrink_to_fit);
        }
    }

    /// A system's collector starts with the entities that would have entered, and forgets destroyed
    /// entities that it will not deliver.
    pub fn add_collector(
        &mut self,
        storage: &mut Storage,
        clauses: Vec<Clause>,
        for_system: bool,
    ) -> Handle {
        let (collector, serial) = (self.collectors.take_place(), self.next_serial());
        let handle = Handle::new(&self.token, collector);
        let mut seeds = Vec::new();
        for (at, clause) in
            clauses.iter().enumerate().filter(|(_, clause)| for_system && clause.on_entry())
        {
            seeds.extend(clause.gated.select(storage, |id| (id, at)));
        }
        seeds.sort_unstable();
        self.collectors.add(collector, clauses, serial, handle.downgrade(), for_system);
        for (id, clause) in seeds {
            self.collectors.collect(self.collectors.mark_of(collector, clause), id);
        }
        self.wire_collector(storage, collector);
        handle
    }

    /// Switching a collector off also clears it.
    pub fn set_collecting(&mut self, storage: &mut Storage, collector: usize, active: bool) {
        if std::mem::replace(&mut self.collectors.list[collector].active, active) != active {
            self.collectors.clear(collector);
            match active {
                true => self.wire_collector(storage, collector),
                false => self.token.request_sweep(),
            }
        }
    }

    pub fn add_match_index(
        &mut self,
        storage: &mut Storage,
        matcher: Expr,
        mut index: StoredIndex,
    ) -> Handle {
        for id in matcher.select(storage, |id| id) {
            let mut panics = Panics::default();
            index.refile(storage, id, &mut panics);
            panics.resume();
        }
        let place = self.vacant_indices.take(&mut self.match_indices);
        let (handle, serial) = (Handle::new(&self.token, place), self.next_serial());
        self.match_indices[place] =
            Some(MatchIndex { matcher, index, serial, weak_handle: handle.downgrade() });
        self.wire_index(storage, place);
        handle
    }

    pub fn collect_removed(&mut self, storage: &mut Storage, slot: usize) -> Result<Handle, Error> {
        let component = self.slots[slot].info;
        if self.slots[slot].removed.is_some() {
            return Err(Error::AlreadyCollected { component });
        }
        let (handle, serial) = (Handle::new(&self.token, slot), self.next_serial());
        self.slots[slot].removed = Some(RemovedValues::new(component, serial, handle.downgrade()));
        self.update_hooks(storage, slot);
        Ok(handle)
    }

    fn add_subscriber(&mut self, storage: &mut Storage, topic: Topic, callback: Callback) -> u64 {
        // Callbacks may come and go with no write, and so no sweep, between them.
        if self.callbacks.unsubscribed > self.callbacks.subscribers.len() / 2 + self.monitors.len()
        {
            self.callbacks.sweep();
            self.rewire(storage);
        }
        let serial = self.next_serial();
        self.callbacks.subscribers.push(Subscriber { serial, topic, callback: Some(callback) });
        self.wire_subscriber(storage, self.callbacks.subscribers.len() - 1);
        serial
    }

    pub fn unsubscribe(&mut self, serial: u64) -> bool {
        let subscribers = &mut self.callbacks.subscribers;
        let Ok(at) = subscribers.binary_search_by_key(&serial, |it| it.serial) else {
            return false;
        };
        let Some(_callback) = subscribers[at].callback.take() else { return false };
        self.callbacks.unsubscribed += 1;
        self.token.request_sweep();
        true
    }

    pub fn listen(
        &mut self,
        slot: usize,
        kind: EventKind,
        owner: Option<RawId>,
        hear: Hear,
    ) -> u64 {
        let serial = self.next_serial();
        self.events.add(serial, self.slots[slot].info, kind, owner, hear);
        self.hears_destruction |= owner.is_some();
        serial
    }
}

fn members_of(matcher: &Expr, storage: &Storage) -> IdSet {
    let mut members = IdSet::default();
    matcher.select(storage, |id| id).into_iter().for_each(|id| members.insert(id));
    members
}

impl Drop for Watchers {
    /// Keys and removed values are dropped in the order of their components' names.
    fn drop(&mut self) {
        let owned = self.slots.iter_mut().enumerate();
        let mut owned: Vec<_> = owned
            .map(|(slot, watch)| (watch.info.name, self.indices.take(slot), watch.removed.take()))
            .filter(|(_, indices, removed)| !indices.is_empty() || removed.is_some())
            .collect();
        owned.sort_unstable_by_key(|&(name, ..)| name);
    }
}
