//! The write path. Every change goes through here, unless the pool says that nobody watches.
//!
//! Each operation has the same steps: check, and refuse with nothing changed; run the user code
//! that can be run beforehand; change the storage; bring every watcher up to date; call the
//! callbacks; drop old values; apply the callbacks' commands. A panic in the later steps is held
//! until the last one is done.

use super::{Proposed, Recipients, World};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::component::Declared;
use crate::storage::{Audience, Hooks, OldValues, OwnedValue, Quick};
use crate::watch::Rekey;
use crate::{Component, ComponentInfo, Context, Error};

/// What a write does when the entity has the component already.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// It is refused.
    Add,
    Replace,
}

/// Drops what the user gave before the error is returned: Rust leaks a return value if a `Drop`
/// panics after it has been made.
#[cold]
fn refuse<T>(error: Error, unused: T) -> Result<(), Box<Error>> {
    drop(unused);
    Err(Box::new(error))
}

impl World {
    #[inline(always)]
    pub fn create(&mut self) -> RawId {
        self.storage.file_if_overdue();
        self.create_unfiled()
    }

    /// Creates an entity, and moves no value.
    #[inline(always)]
    pub fn create_unfiled(&mut self) -> RawId {
        if self.watch.hears_creation() { self.create_watched() } else { self.storage.create() }
    }

    fn create_watched(&mut self) -> RawId {
        self.sweep();
        let (id, mut panics) = (self.storage.create(), Panics::default());
        self.announce_created(id, &mut panics);
        self.finish(panics);
        id
    }

    /// Tells the watchers of an entity that the storage has just gained, with no components.
    pub fn announce_created(&mut self, id: RawId, panics: &mut Panics) {
        self.watch.created(&self.storage, id, panics);
        self.watch.call_back(&self.storage, id, OldValues::default(), panics);
    }

    #[inline(always)]
    pub fn add<C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
        value: T,
    ) -> Result<(), Box<Error>> {
        match self.storage.quick_write::<false, _, _>(declared, id, value, false) {
            Quick::Declined(value) => self.write_unusual(declared, id, value, Mode::Add),
            _ => Ok(()),
        }
    }

    /// The rest of adding a component whose watchers run no user code.
    #[inline(never)]
    fn added(&mut self, slot: usize, id: RawId) {
        if self.storage.pools()[slot].hooks.structure {
            let mut panics = Panics::default();
            self.watch.toggled(&self.storage, slot, id, true, &mut panics);
            panics.resume();
            self.sweep();
            self.finish(Panics::default());
        }
    }

    #[inline(always)]
    pub fn replace<C: Context, T: Component<C>>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
        value: T,
    ) -> Result<(), Box<Error>> {
        let value = match self.storage.quick_write::<false, _, _>(declared, id, value, true) {
            Quick::Added => return Ok(()),
            Quick::Replaced(_old, hooks) => {
                if !self.watch.mark_for(hooks, id) {
                    self.watch.mark_changed(&self.storage, declared.info.slot_hint(), id);
                }
                return Ok(());
            }
            Quick::Present(value, place, hooks)
                if hooks.sole_index && !self.watch.has_backlog() =>
            {
                let mut panics = Panics::default();
                if let [index] = self.watch.indices_of_mut(declared.info.slot_hint())
                    && T::__rekey(&value, Rekey { index, id, panics: &mut panics })
                {
                    let old = std::mem::replace(place, value);
                    if panics.any() || std::mem::needs_drop::<T>() || hooks.collected {
                        self.rekeyed(declared.info.slot_hint(), id, old, panics);
                    }
                    return Ok(());
                }
                value
            }
            Quick::Present(value, ..) | Quick::Declined(value) => value,
        };
        self.write_unusual(declared, id, value, Mode::Replace)
    }

    #[inline(never)]
    fn rekeyed<T>(&mut self, slot: usize, id: RawId, old: T, mut panics: Panics) {
        self.watch.mark_changed(&self.storage, slot, id);
        panics.drop(old);
        panics.resume();
    }

    /// Still spares a watched or rare component the general path.
    #[inline(never)]
    fn write_unusual<C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
        value: T,
        mode: Mode,
    ) -> Result<(), Box<Error>> {
        let Quick::Declined(value) =
            self.storage.quick_write::<true, _, _>(declared, id, value, false)
        else {
            self.added(declared.info.slot_hint(), id);
            return Ok(());
        };
        if mode == Mode::Replace
            && let Some((place, hooks)) = self.storage.get_mut(declared, id)
            && hooks.values <= Audience::Collectors
        {
            let _old = std::mem::replace(place, value);
            self.watch.mark_changed(&self.storage, declared.info.slot(), id);
            return Ok(());
        }
        OwnedValue::with(declared, value, |value| self.write(id, value, mode))
    }

    /// The error is boxed so that the inlined callers get their answer in a register.
    #[inline(never)]
    pub fn write(
        &mut self,
        id: RawId,
        mut value: OwnedValue<'_>,
        mode: Mode,
    ) -> Result<(), Box<Error>> {
        let component = value.info();
        let action = if mode == Mode::Add { "add" } else { "replace" };
        if let Err(error) = self.check_alive(id, action, Some(component)) {
            return refuse(error, value);
        }
        let slot = self.slot(component);
        let (hooks, entity) = (self.storage.pools()[slot].hooks, self.entity(id));
        let present = self.storage.has(slot, id.index);
        if present && mode == Mode::Add && !self.defaults.contains(id, slot) {
            return refuse(Error::AlreadyPresent { entity, component }, value);
        }
        let write = Proposed { component, values: &[value.as_ref()], to: Recipients::Entity(id) };
        let is_followed =
            if present { hooks.interest.replacements } else { hooks.interest.additions };
        // Unless an extension acts first, preparing the key finds a duplicate with no second search.
        if let Err(error) = if is_followed { self.check(&write) } else { self.check_unique(&write) }
        {
            return refuse(error, value);
        }
        self.defaults.forget(id, slot);
        if !is_followed {
            return self.store(slot, id, value, present);
        }
        let mut stored = Ok(());
        self.as_one(|world, panics| {
            world.sweep();
            panics.run(|| {
                world.each_follower(slot, |extension, world| {
                    extension.before_write(world, id, &mut value)
                });
                stored = world.store(slot, id, value, present);
            });
            world.after_write(id, component, panics);
        });
        stored
    }

    /// The rest of a write, of which only a duplicate key can still be refused.
    #[inline]
    fn store(
        &mut self,
        slot: usize,
        id: RawId,
        mut value: OwnedValue<'_>,
        present: bool,
    ) -> Result<(), Box<Error>> {
        if !self.storage.pools()[slot].hooks.structure {
            match present {
                true => self.storage.exchange(slot, id.index, &mut value),
                false => self.storage.insert(slot, id, value),
            }
            return Ok(());
        }
        self.sweep();
        let (component, mut panics) = (value.info(), Panics::default());
        self.catch_up_before(slot, &mut panics);
        if let Err(taken) = self.watch.prepare(&self.storage, slot, id, value.as_ref()) {
            let refused = refuse(self.duplicate_key(Some(id), component, taken), value);
            self.finish(panics);
            return refused;
        }
        let Self { storage, watch, .. } = self;
        if present {
            storage.exchange(slot, id.index, &mut value);
            watch.commit(storage, slot, id, &mut panics);
            watch.changed(storage, slot, id, &mut panics);
            let old = [Some(value)];
            watch.call_back(storage, id, OldValues(&old), &mut panics);
            let [old] = old;
            panics.drop(old.and_then(|old| watch.offer(slot, id, old)));
        } else {
            storage.insert(slot, id, value);
            watch.commit(storage, slot, id, &mut panics);
            watch.toggled(storage, slot, id, true, &mut panics);
            watch.call_back(storage, id, OldValues::default(), &mut panics);
        }
        self.finish(panics);
        Ok(())
    }

    /// The error for an entity that is dead, or else lacks the component.
    #[cold]
    pub fn absent(
        &self,
        id: RawId,
        action: &'static str,
        component: &'static ComponentInfo,
    ) -> Box<Error> {
        let missing = Error::Missing { action, entity: Some(self.entity(id)), component };
        Box::new(self.check_alive(id, action, Some(component)).err().unwrap_or(missing))
    }

    #[inline(always)]
    pub fn update<C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
        change: impl FnOnce(&mut T),
    ) -> Result<(), Box<Error>> {
        match self.storage.get_mut(declared, id) {
            // Marking reads no value, so it may come first.
            Some((value, hooks)) if self.watch.mark_for(hooks, id) => change(value),
            Some((mut value, &Hooks { values, .. })) => {
                let mut panics = Panics::default();
                if values == Audience::NewValues && self.watch.has_backlog() {
                    panics.run(|| self.sweep());
                    self.catch_up_before(declared.info.slot(), &mut panics);
                    value = self.storage.get_mut(declared, id).expect("nothing was removed").0;
                }
                panics.run(|| change(value));
                if values == Audience::NewValues {
                    self.edited(declared.info.slot(), id, panics);
                } else {
                    self.watch.mark_changed(&self.storage, declared.info.slot(), id);
                    panics.resume();
                }
            }
            None => return refuse(*self.absent(id, "update", &declared.info), change),
        }
        Ok(())
    }

    fn edited(&mut self, slot: usize, id: RawId, mut panics: Panics) {
        panics.run(|| self.sweep());
        self.watch.edited(&self.storage, slot, id, &mut panics);
        self.watch.call_back(&self.storage, id, OldValues::default(), &mut panics);
        self.finish(panics);
    }

    #[inline(always)]
    pub fn remove_typed<C, T>(
        &mut self,
        declared: &'static Declared<C, T>,
        id: RawId,
    ) -> Result<(), Box<Error>> {
        match self.storage.quick_remove(declared, id) {
            Some(_) => Ok(()),
            None => self.remove(id, &declared.info, None),
        }
    }

    /// The value goes to `taker` if there is one, and else to `collect_removed` or is dropped.
    #[inline(never)]
    pub fn remove(
        &mut self,
        id: RawId,
        component: &'static ComponentInfo,
        taker: Option<&mut dyn FnMut(OwnedValue<'_>)>,
    ) -> Result<(), Box<Error>> {
        let slot = component.slot();
        if !self.storage.entities().contains(id) || !self.storage.has(slot, id.index) {
            return Err(self.absent(id, "remove", component));
        }
        self.sweep();
        if !self.storage.pools()[slot].hooks.interest.removals {
            self.remove_checked(slot, id, taker);
            return Ok(());
        }
        self.check_removal(id, component)?;
        self.as_one(|world, panics| {
            world.each_follower(slot, |extension, world| {
                extension.before_removal(world, id, component, panics)
            });
            panics.run(|| world.remove_checked(slot, id, taker));
        });
        Ok(())
    }

    #[inline]
    fn remove_checked(
        &mut self,
        slot: usize,
        id: RawId,
        taker: Option<&mut dyn FnMut(OwnedValue<'_>)>,
    ) {
        let mut panics = Panics::default();
        self.catch_up_before(slot, &mut panics);
        let watch = &mut self.watch;
        let pool = &self.storage.pools()[slot];
        if taker.is_none() && pool.can_forget() {
            if pool.hooks.structure {
                watch.toggled(&self.storage, slot, id, false, &mut panics);
            }
            self.storage.forget(slot, id.index);
            return self.finish(panics);
        }
        self.storage.remove(slot, id.index, |storage, value| {
            let old = [Some(value)];
            if storage.pools()[slot].hooks.structure {
                watch.toggled(storage, slot, id, false, &mut panics);
                watch.call_back(storage, id, OldValues(&old), &mut panics);
            }
            match (old, taker) {
                ([Some(old)], Some(taker)) => taker(old),
                ([old], _) => panics.drop(old.and_then(|old| watch.offer(slot, id, old))),
            }
        });
        self.finish(panics);
    }

    #[inline(always)]
    pub fn destroy(&mut self, id: RawId) -> Result<(), Box<Error>> {
        self.storage.prefetch_likely_entries(id);
        self.destroy_prefetched(id)
    }

    /// `destroy`, for a loop that asks for its entities' memory ahead.
    #[inline]
    pub fn destroy_prefetched(&mut self, id: RawId) -> Result<(), Box<Error>> {
        if !self.watch.hears_destruction()
            && !self.extensions.is_marked(id.index)
            && self.storage.quick_destroy(id)
        {
            self.watch.destroyed_unwatched(id);
            return Ok(());
        }
        self.destroy_watched(id)
    }

    #[inline(never)]
    fn destroy_watched(&mut self, id: RawId) -> Result<(), Box<Error>> {
        self.check_alive(id, "destroy", None)?;
        if self.extensions.is_marked(id.index) {
            self.destroy_marked(id);
            return Ok(());
        }
        // Held, since `destroy_all` and a load rely on every entity going.
        let mut panics = Panics::default();
        panics.run(|| self.sweep());
        if self.watch.has_backlog() {
            self.storage.slots_of(id.index, &mut self.spare.slots);
            for at in 0..self.spare.slots.len() {
                self.catch_up_before(self.spare.slots[at] as usize, &mut panics);
            }
        }
        let Self { storage, watch, spare, .. } = self;
        watch.before_destroying();
        watch.call_back(storage, id, OldValues::default(), &mut panics);
        storage.slots_of(id.index, &mut spare.slots);
        watch.destroying(storage, id, &spare.slots, &mut panics);
        spare.slots.retain(|&slot| watch.wants_old_value(slot as usize));
        storage.destroy(id, &spare.slots, &mut panics, |storage, values, panics| {
            watch.call_back(storage, id, OldValues(values), panics);
            for value in values {
                *value = value.take().and_then(|value| watch.offer(value.info().slot(), id, value));
            }
        });
        watch.drop_listeners_of(id, &mut panics);
        self.finish(panics);
        Ok(())
    }

    #[inline(never)]
    fn destroy_marked(&mut self, id: RawId) {
        self.as_one(|world, panics| {
            // A sweep can panic, and none is then left to do so inside an extension's writes.
            panics.run(|| world.sweep());
            world
                .each_extension(|extension, world| extension.before_destruction(world, id, panics));
            world.extensions.unmark(id.index);
            panics.run(|| world.destroy(id));
        });
    }
}
