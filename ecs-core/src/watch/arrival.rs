//! Tells the watchers of entities that a load has put into the storage whole.

use super::notify::Crossing;
use super::wiring::{Monitor, Role};
use super::{GroupChange, Watchers};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{OldValues, Storage};

impl Watchers {
    /// Each entity enters each group once, and leaves none on the way.
    pub fn arrived(&mut self, storage: &Storage, ids: &[RawId], panics: &mut Panics) {
        let heard = |&slot: &usize| storage.pools()[slot].len() > 0;
        if !self.hears_creation && !self.wired.iter().any(heard) {
            return;
        }
        self.follow_layout(storage);
        let (mut slots, mut touched) = (Vec::new(), Vec::new());
        for &id in ids {
            storage.slots_of(id.index, &mut slots);
            self.touch_lifecycle(id);
            for (at, &slot) in (0..).zip(&slots) {
                self.touch_structure(slot as usize, id);
                let (watch, indices) =
                    (&self.slots[slot as usize], self.indices.of_mut(slot as usize));
                indices.iter_mut().for_each(|index| index.refile(storage, id, panics));
                touched.extend(watch.wiring.structure.iter().map(|&monitor| (monitor, at)));
            }
            touched.extend(self.of_empty.iter().map(|&monitor| (monitor, u32::MAX)));
            touched.sort_unstable();
            touched.dedup_by_key(|&mut (monitor, _)| monitor);
            let word = storage.word(id.index);
            for (monitor, at) in touched.drain(..) {
                let Monitor { condition, role, .. } = &self.monitors[monitor];
                if !matches!(role, Role::Absence { .. })
                    && condition.matches(storage, id.index, word)
                {
                    let cause = slots.get(at as usize).map(|&slot| self.slots[slot as usize].info);
                    let crossing = Crossing { storage, id, entering: true, cause };
                    self.cross(monitor, crossing, &|_| false, panics);
                }
            }
            self.callbacks.schedule_lifecycle(GroupChange::Entered);
            self.callbacks.call(storage, id, OldValues::default(), panics);
        }
    }
}
