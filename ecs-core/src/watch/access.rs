//! What the layers above read and ask of single watchers.

use super::{Callback, ContextToken, Handle, StoredIndex, Topic, Watchers};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{IdSet, OldValues, OwnedValue, Storage};
use std::sync::Arc;

impl Watchers {
    #[inline(always)]
    pub fn token(&self) -> &Arc<ContextToken> {
        &self.token
    }

    /// The key of a handle, which a panic calls a `what` if it is another context's.
    #[inline]
    #[track_caller]
    pub fn key_of(&self, handle: &Handle, what: &'static str) -> usize {
        handle.key(&self.token, what)
    }

    #[inline(always)]
    pub fn hears_creation(&self) -> bool {
        self.hears_creation
    }

    /// Whether somebody must hear of every destruction, whatever the entity has.
    #[inline(always)]
    pub fn hears_destruction(&self) -> bool {
        self.hears_destruction
    }

    #[inline]
    pub fn group_members(&self, group: usize) -> &IdSet {
        &self.groups[group].members
    }

    /// The indices that a component declares; none if it is so new that it has no pool.
    #[inline(always)]
    pub fn indices_of(&self, slot: usize) -> &[StoredIndex] {
        self.indices.of(slot)
    }

    #[inline(always)]
    pub fn indices_of_mut(&mut self, slot: usize) -> &mut [StoredIndex] {
        self.indices.of_mut(slot)
    }

    #[inline]
    pub fn match_index(&self, key: usize) -> &StoredIndex {
        &self.match_indices[key].as_ref().expect("its handle keeps it").index
    }

    #[inline]
    pub fn collected(&self, collector: usize) -> &[RawId] {
        self.collectors.list[collector].entities()
    }

    /// Keeps the entities for which a trigger still holds, and returns how many others had been
    /// destroyed. `None` if there is nothing to deliver or count. Else `clear_collector` must follow.
    #[inline]
    pub fn keep_deliverable(&mut self, collector: usize, storage: &Storage) -> Option<usize> {
        let is_idle = self.collectors.list[collector].is_idle();
        (!is_idle).then(|| self.collectors.keep_deliverable(collector, storage))
    }

    pub fn clear_collector(&mut self, collector: usize) {
        self.collectors.clear(collector);
    }

    /// Hands over what `collect_removed` has kept of a component, oldest first.
    pub fn drain_removed(&mut self, slot: usize, mut receive: impl FnMut(RawId, OwnedValue<'_>)) {
        let removed = self.slots[slot].removed.as_mut().expect("its handle keeps it");
        let mut ids = removed.ids.drain(..);
        removed.values.drain(|value| receive(ids.next().expect("an id for each value"), value));
    }

    pub fn remove_listener(&mut self, serial: u64, owner: Option<RawId>) -> bool {
        self.events.remove(serial, owner)
    }

    /// The entities that have been given listeners.
    pub fn listener_owners(&self) -> impl Iterator<Item = RawId> {
        self.events.owners()
    }

    #[inline]
    pub fn drop_listeners_of(&mut self, id: RawId, panics: &mut Panics) {
        self.events.on_destroy(id, panics);
    }

    /// Whether somebody listens, although no event systems are attached.
    pub fn has_unheard_listeners(&self) -> bool {
        self.events.is_unheard()
    }

    /// `buffer` makes what all callbacks are handed for their commands, if that is still missing.
    pub fn subscribe(
        &mut self,
        storage: &mut Storage,
        topic: Topic,
        callback: Callback,
        buffer: impl FnOnce() -> super::CommandBuffer,
    ) -> u64 {
        self.callbacks.commands.get_or_insert_with(buffer);
        self.add_subscriber(storage, topic, callback)
    }

    /// Whether a callback that is due, or `collect_removed`, must see the value that leaves `slot`.
    #[inline]
    pub fn wants_old_value(&self, slot: usize) -> bool {
        self.callbacks.are_due() || self.slots[slot].removed.is_some()
    }

    /// Calls the callbacks that the last change of this entity has made due.
    #[inline]
    pub fn call_back(
        &mut self,
        storage: &Storage,
        id: RawId,
        old: OldValues<'_>,
        panics: &mut Panics,
    ) {
        self.callbacks.call(storage, id, old, panics);
    }

    /// Whether a callback has run since the last `take_command_buffer`.
    #[inline(always)]
    pub fn may_have_queued(&self) -> bool {
        self.callbacks.may_have_queued
    }

    /// The callbacks' buffer, which the caller must empty. `None` if none has run since last time.
    pub fn take_command_buffer(&mut self) -> Option<&mut dyn std::any::Any> {
        let may_have_queued = std::mem::take(&mut self.callbacks.may_have_queued);
        self.callbacks.commands.as_mut().filter(|_| may_have_queued).map(|buffer| &mut ***buffer)
    }
}
