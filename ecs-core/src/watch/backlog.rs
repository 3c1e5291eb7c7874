//! Writes whose new values the indices and callbacks have not seen yet.
//!
//! A `for` loop or a `LookupMut` hands out a reference that may be written at any later time, so the
//! write is noted first, which reads no value. Each index that it concerns catches up when it is
//! next read. Callbacks need the context mutably, so they wait for [`Watchers::catch_up`].
//!
//! That call must come before any other change to a component that has an index or a callback.
//! An index then sees the same values whether or not a read made it catch up earlier.

use super::wiring::{Monitor, Role};
use super::{GroupChange, Watchers};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{Audience, OldValues, Pool, Storage};

/// An entity, and the slot of the component that was written.
pub(super) type Noted = (RawId, usize);

#[derive(Default)]
pub(super) struct Backlog {
    /// Each once, in the order of its first write.
    pub writes: Vec<Noted>,
    /// By slot, a bit for each entity index that is in `writes`.
    bits: Vec<Vec<u64>>,
    /// If a restore has brought the writes back, the last serial that had been given when they were
    /// made. A callback that has subscribed since does not hear of them.
    pub last_serial: Option<u64>,
}

impl Backlog {
    /// False if the write is there already.
    fn insert(&mut self, id: RawId, slot: usize) -> bool {
        let (word, bit) = (id.index as usize / 64, 1 << (id.index % 64));
        if slot >= self.bits.len() {
            self.bits.resize_with(slot + 1, Vec::new);
        }
        let bits = &mut self.bits[slot];
        if word >= bits.len() {
            bits.resize(word + 1, 0);
        }
        let is_new = bits[word] & bit == 0;
        bits[word] |= bit;
        self.writes.extend(is_new.then_some((id, slot)));
        is_new
    }

    /// Makes `writes` its only contents.
    pub fn reset(&mut self, writes: &[Noted], last_serial: Option<u64>) {
        self.last_serial = last_serial.filter(|_| !writes.is_empty());
        self.writes.drain(..).for_each(|(id, slot)| self.bits[slot][id.index as usize / 64] = 0);
        writes.iter().for_each(|&(id, slot)| _ = self.insert(id, slot));
    }

    pub fn shrink_to_fit(&mut self) {
        let Self { writes, last_serial, .. } = std::mem::take(self);
        self.reset(&writes, last_serial);
    }
}

impl Watchers {
    #[inline(always)]
    pub fn has_backlog(&self) -> bool {
        !self.backlog.writes.is_empty()
    }

    /// Tells every kind of watcher that a value of `pool` is about to be written. It reads no value
    /// and runs no user code, so it may be called while components are lent out.
    #[inline(never)]
    pub(super) fn note_write(&mut self, storage: &Storage, pool: &Pool, id: RawId) {
        let slot = pool.info().slot_hint();
        self.mark_changed(storage, slot, id);
        if pool.hooks.values != Audience::NewValues || !self.backlog.insert(id, slot) {
            return;
        }
        self.indices.of_mut(slot).iter_mut().for_each(|index| index.refile_later(id));
        self.follow_layout(storage);
        for &reader in &self.slots[slot].wiring.readers {
            if let Monitor { condition, role: Role::Index(place), .. } = &self.monitors[reader]
                && condition.matches(storage, id.index, storage.word(id.index))
                && let Some(entry) = &mut self.match_indices[*place]
            {
                entry.index.refile_later(id);
            }
        }
    }

    /// Shows the indices the new values, and calls the callbacks. No component may be lent out.
    #[cold]
    pub fn catch_up(&mut self, storage: &Storage, panics: &mut Panics) {
        self.follow_layout(storage);
        let writes = std::mem::take(&mut self.backlog.writes);
        let (mut previous, mut calls_back) = (None, false);
        for &(_, slot) in &writes {
            // A loop over several components alternates between a few slots, so this is cheap.
            if previous.replace(slot) != Some(slot) {
                calls_back |= self.catch_up_indices(storage, slot, panics);
            }
        }
        if calls_back {
            for of_entity in writes.chunk_by(|a, b| a.0 == b.0) {
                of_entity.iter().for_each(|&write| self.schedule_changed(storage, write));
                self.callbacks.call(storage, of_entity[0].0, OldValues::default(), panics);
            }
        }
        self.backlog.writes = writes;
        self.backlog.reset(&[], None);
    }

    /// Returns whether the component also has a group callback.
    fn catch_up_indices(&mut self, storage: &Storage, slot: usize, panics: &mut Panics) -> bool {
        self.indices.of_mut(slot).iter_mut().for_each(|index| index.catch_up(storage, panics));
        let mut calls_back = false;
        for &reader in &self.slots[slot].wiring.readers {
            match self.monitors[reader].role {
                Role::Index(place) => (self.match_indices[place].iter_mut())
                    .for_each(|entry| entry.index.catch_up(storage, panics)),
                _ => calls_back = true,
            }
        }
        calls_back
    }

    fn schedule_changed(&mut self, storage: &Storage, (id, slot): Noted) {
        // A restore can bring back a write to a transient component that is gone.
        if !storage.entities().contains(id) || !storage.has(slot, id.index) {
            return;
        }
        let (watch, last_serial) =
            (&self.slots[slot], self.backlog.last_serial.unwrap_or(u64::MAX));
        for &reader in &watch.wiring.readers {
            if let Monitor { condition, role: Role::Group(group), .. } = &self.monitors[reader]
                && condition.matches(storage, id.index, storage.word(id.index))
            {
                let subscribers = &self.groups[*group].subscribers;
                let earlier = subscribers
                    .partition_point(|&at| self.callbacks.subscribers[at].serial <= last_serial);
                let subscribers = &subscribers[..earlier];
                self.callbacks.schedule(subscribers, GroupChange::Changed, Some(watch.info));
            }
        }
    }
}
