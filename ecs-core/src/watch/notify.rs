//! Tells the watchers what happened to one entity.
//!
//! Nothing here calls a callback: calls are only scheduled, so that the write path can make them
//! once every watcher is up to date.

use super::wiring::{Monitor, Role};
use super::{GroupChange, Watchers};
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{Audience, Hooks, OwnedValue, Pool, Storage, ValueRef};

/// From this many entities on, a condition is tried on their family before it is on each.
const LONG_RUN: usize = 8;

/// The key that `prepare` found taken, with its holder.
pub(crate) struct Taken {
    pub holder: Option<RawId>,
    pub key: Option<Box<str>>,
}

/// An entity on its way into or out of a monitor's matches.
#[derive(Clone, Copy)]
pub(super) struct Crossing<'a> {
    pub storage: &'a Storage,
    pub id: RawId,
    pub entering: bool,
    pub cause: Option<&'static ComponentInfo>,
}

impl Watchers {
    /// Prepares the component's indices for `value`, which runs the key's `Hash`, `Eq` and
    /// `Clone`. If that panics or is refused, nothing has changed. Else `commit` must follow.
    #[inline]
    pub fn prepare(
        &mut self,
        storage: &Storage,
        slot: usize,
        id: RawId,
        value: ValueRef<'_>,
    ) -> Result<(), Taken> {
        let indices = self.indices.of_mut(slot);
        if indices.is_empty() {
            return Ok(());
        }
        let mut panics = Panics::default();
        let prepared = panics
            .run(|| indices.iter_mut().try_for_each(|index| index.prepare(storage, id, value)));
        if !matches!(prepared, Some(Ok(()))) {
            indices.iter_mut().for_each(|index| index.unprepare(&mut panics));
        }
        panics.resume();
        prepared.unwrap_or(Ok(()))
    }

    #[inline]
    pub fn commit(&mut self, storage: &Storage, slot: usize, id: RawId, panics: &mut Panics) {
        self.indices.of_mut(slot).iter_mut().for_each(|index| index.commit(storage, id, panics));
    }

    /// The entity has just gained or lost the component of `slot`.
    #[inline]
    pub fn toggled(
        &mut self,
        storage: &Storage,
        slot: usize,
        id: RawId,
        gained: bool,
        panics: &mut Panics,
    ) {
        if !gained {
            self.indices
                .of_mut(slot)
                .iter_mut()
                .for_each(|index| index.unfile(storage, id, panics));
        }
        self.touch_structure(slot, id);
        self.follow_layout(storage);
        let (with, without) = storage.words_around(slot, id.index);
        let before = |other| if other == slot { !gained } else { storage.has(other, id.index) };
        let cause = Some(self.slots[slot].info);
        for at in 0..self.slots[slot].wiring.structure.len() {
            let monitor = self.slots[slot].wiring.structure[at];
            let Monitor { condition, role, .. } = &self.monitors[monitor];
            let (with, without) = match (condition.mask.test(with), condition.mask.test(without)) {
                (Some(with), Some(without)) => (with, without),
                _ => {
                    let ask =
                        |present| condition.ask_pools(storage, id.index, Some((slot, present)));
                    (ask(true), ask(false))
                }
            };
            if with != without {
                let entering = with == gained;
                self.cross(monitor, Crossing { storage, id, entering, cause }, &before, panics);
            } else if let (true, &Role::Index(place)) = (with, role) {
                // Its key may read a component that is optional in its matcher.
                self.refile(place, storage, id, panics);
            }
        }
    }

    #[inline]
    fn refile(&mut self, place: usize, storage: &Storage, id: RawId, panics: &mut Panics) {
        if let Some(entry) = &mut self.match_indices[place] {
            entry.index.refile(storage, id, panics);
        }
    }

    #[inline]
    pub(super) fn cross(
        &mut self,
        monitor: usize,
        crossing: Crossing<'_>,
        had: &impl Fn(usize) -> bool,
        panics: &mut Panics,
    ) {
        let Crossing { storage, id, entering, cause } = crossing;
        match self.monitors[monitor].role {
            Role::Group(group) => {
                let group = &mut self.groups[group];
                let change = if entering {
                    group.members.insert(id);
                    GroupChange::Entered
                } else {
                    group.members.remove(id.index);
                    GroupChange::Removed
                };
                self.callbacks.schedule(&group.subscribers, change, cause);
            }
            Role::Index(place) if entering => self.refile(place, storage, id, panics),
            Role::Index(place) => {
                if let Some(entry) = &mut self.match_indices[place] {
                    entry.index.unfile(storage, id, panics);
                }
            }
            Role::Presence { mark, fires } if entering && fires => {
                self.collectors.collect(mark, id)
            }
            Role::Absence { mark, ref gated } if !entering => {
                if gated.as_ref().is_none_or(|gated| gated.eval(had)) {
                    self.collectors.collect(mark, id);
                }
            }
            Role::Presence { mark, .. } | Role::Absence { mark, .. } => {
                self.collectors.recheck(mark, id);
            }
        }
    }

    /// Tells the collectors that the component of `slot` is being written. It reads no value and
    /// runs no user code, so it may be called while components are lent out.
    #[inline(never)]
    pub fn mark_changed(&mut self, storage: &Storage, slot: usize, id: RawId) {
        let wiring = &self.slots[slot].wiring;
        wiring.marks.iter().for_each(|&mark| self.collectors.collect(mark, id));
        self.mark_if_conditional(storage, slot, id);
        self.touch_values(slot, &[id]);
    }

    /// Does what `mark_changed` would, if the hooks of the component's pool tell enough.
    #[inline(always)]
    pub fn mark_for(&mut self, hooks: &Hooks, id: RawId) -> bool {
        let values = hooks.values as u8;
        if values == Audience::OneCollector as u8 {
            self.collectors.collect_for(hooks.sole_collector, id);
        }
        values <= Audience::OneCollector as u8
    }

    /// `note_write`, inline where the pool's hooks tell enough.
    #[inline(always)]
    pub fn mark(&mut self, storage: &Storage, pool: &Pool, id: RawId) {
        if !self.mark_for(&pool.hooks, id) {
            self.note_write(storage, pool, id);
        }
    }

    #[inline(always)]
    fn mark_if_conditional(&mut self, storage: &Storage, slot: usize, id: RawId) {
        if !self.slots[slot].wiring.conditional_marks.is_empty() {
            self.mark_if_matching(storage, slot, id);
        }
    }

    #[inline]
    fn mark_if_matching(&mut self, storage: &Storage, slot: usize, id: RawId) {
        self.follow_layout(storage);
        let word = storage.word(id.index);
        for (mark, condition) in &self.slots[slot].wiring.conditional_marks {
            if condition.matches(storage, id.index, word) {
                self.collectors.collect(*mark, id);
            }
        }
    }

    /// `mark_changed` for each of `slots` of each of `ids`.
    ///
    /// The order is that of one entity at a time, because a collector that takes them all has done
    /// so before any condition is tried.
    pub fn mark_run(
        &mut self,
        storage: &Storage,
        slots: impl Iterator<Item = usize> + Clone,
        ids: &[RawId],
    ) {
        let (extent, mut undecided) = (storage.entities().extent(), false);
        for slot in slots.clone() {
            self.touch_values(slot, ids);
            let wiring = &self.slots[slot].wiring;
            wiring.marks.iter().for_each(|&mark| self.collectors.collect_run(mark, extent, ids));
            let is_worth_it = ids.len() >= LONG_RUN && !wiring.conditional_marks.is_empty();
            let family = is_worth_it.then(|| storage.family_of_run(ids)).flatten();
            for (mark, condition) in &wiring.conditional_marks {
                match family.and_then(|slots| condition.matcher.matches_family(storage, slots)) {
                    Some(true) => self.collectors.collect_run(*mark, extent, ids),
                    Some(false) => {}
                    None => undecided = true,
                }
            }
        }
        if undecided {
            for &id in ids {
                slots.clone().for_each(|slot| self.mark_if_conditional(storage, slot, id));
            }
        }
    }

    /// The component of `slot` has a new value, which its own indices already know.
    #[inline]
    pub fn changed(&mut self, storage: &Storage, slot: usize, id: RawId, panics: &mut Panics) {
        self.mark_changed(storage, slot, id);
        for at in 0..self.slots[slot].wiring.readers.len() {
            self.follow_layout(storage);
            let Monitor { condition, role, .. } =
                &self.monitors[self.slots[slot].wiring.readers[at]];
            match *role {
                _ if !condition.matches(storage, id.index, storage.word(id.index)) => {}
                Role::Index(place) => self.refile(place, storage, id, panics),
                Role::Group(group) => {
                    let (subscribers, cause) =
                        (&self.groups[group].subscribers, self.slots[slot].info);
                    self.callbacks.schedule(subscribers, GroupChange::Changed, Some(cause));
                }
                _ => {}
            }
        }
    }

    /// The component of `slot` was written in place.
    #[inline]
    pub fn edited(&mut self, storage: &Storage, slot: usize, id: RawId, panics: &mut Panics) {
        self.indices.of_mut(slot).iter_mut().for_each(|index| index.refile(storage, id, panics));
        self.changed(storage, slot, id, panics);
    }

    pub fn created(&mut self, storage: &Storage, id: RawId, panics: &mut Panics) {
        for at in 0..self.of_empty.len() {
            let crossing = Crossing { storage, id, entering: true, cause: None };
            self.cross(self.of_empty[at], crossing, &|_| false, panics);
        }
        self.touch_lifecycle(id);
        self.callbacks.schedule_lifecycle(GroupChange::Entered);
    }

    /// Schedules the callbacks that see an entity whole, before it is destroyed.
    #[inline]
    pub fn before_destroying(&mut self) {
        self.callbacks.schedule_lifecycle(GroupChange::Removed);
    }

    /// The entity, whose components are `slots` in order of name, is about to be destroyed. It
    /// leaves each group once and enters none.
    pub fn destroying(&mut self, storage: &Storage, id: RawId, slots: &[u32], panics: &mut Panics) {
        self.follow_layout(storage);
        self.destructions += 1;
        let (word, has) = (storage.word(id.index), |slot| storage.has(slot, id.index));
        let leave = |watch: &mut Self, at: usize, cause, panics: &mut Panics| {
            let monitor = &mut watch.monitors[at];
            if std::mem::replace(&mut monitor.heard, watch.destructions) != watch.destructions
                && !matches!(monitor.role, Role::Presence { .. })
                && monitor.condition.matches(storage, id.index, word)
            {
                watch.cross(at, Crossing { storage, id, entering: false, cause }, &has, panics);
            }
        };
        self.touch_lifecycle(id);
        for &slot in slots {
            self.touch_structure(slot as usize, id);
            let (watch, indices) = (&self.slots[slot as usize], self.indices.of_mut(slot as usize));
            indices.iter_mut().for_each(|index| index.unfile(storage, id, panics));
            let cause = Some(watch.info);
            for at in 0..watch.wiring.structure.len() {
                leave(self, self.slots[slot as usize].wiring.structure[at], cause, panics);
            }
        }
        (0..self.of_empty.len()).for_each(|at| leave(self, self.of_empty[at], None, panics));
        self.collectors.on_destroy(id);
    }

    /// Tells the collectors of an entity that was destroyed with no watched component on it.
    #[inline(always)]
    pub fn destroyed_unwatched(&mut self, id: RawId) {
        self.collectors.on_destroy(id);
    }

    /// Passes a value that has left its entity to `collect_removed`, or hands it back.
    #[inline]
    pub fn offer<'a>(
        &mut self,
        slot: usize,
        id: RawId,
        value: OwnedValue<'a>,
    ) -> Option<OwnedValue<'a>> {
        let Some(removed) = &mut self.slots[slot].removed else { return Some(value) };
        removed.push(id, value);
        None
    }
}
