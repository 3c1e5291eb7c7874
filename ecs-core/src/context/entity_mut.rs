//! Changing one entity.

use super::entity_ref::read;
use crate::base::id::RawId;
use crate::error::OrRaise;
use crate::storage::SendIfShared;
use crate::world::World;
use crate::{Component, Context, Editable, Entity, EntityRef, Error, Matcher};
use std::fmt;
use std::ops::DerefMut;

/// Reads and changes one entity. `GameEntityMut` dereferences to it, and adds the generated
/// methods and those of [`EntityWrite`].
pub struct EntityMut<'a, C> {
    world: SendIfShared<C, &'a mut World>,
    id: RawId,
}

impl<'a, C: Context> EntityMut<'a, C> {
    #[inline(always)]
    pub(crate) fn new(world: &'a mut World, id: RawId) -> Self {
        world.defaults.settle();
        Self::continuing(world, id)
    }

    /// A handle whose `add` may overwrite the defaults that the writes before it have added.
    #[inline(always)]
    pub(crate) fn continuing(world: &'a mut World, id: RawId) -> Self {
        Self { world: SendIfShared::new(world), id }
    }

    #[inline(always)]
    pub(crate) fn parts(&mut self) -> (&mut World, RawId) {
        (self.world.0, self.id)
    }

    #[inline(always)]
    fn reader(&self) -> EntityRef<'_, C> {
        EntityRef::new(&self.world.0.storage, self.id)
    }

    /// The same entity, for a function that only reads.
    #[inline]
    #[must_use]
    pub fn as_readonly(&self) -> C::EntityRef<'_> {
        self.reader().into()
    }

    /// Its id.
    #[inline(always)]
    #[must_use]
    pub fn id(&self) -> Entity<C> {
        self.id.typed()
    }

    /// Whether it has not been destroyed, by [`destroy`](Self::destroy) or by a callback's command.
    #[inline]
    #[must_use]
    pub fn is_alive(&self) -> bool {
        self.reader().is_alive()
    }

    /// Whether it has a `T`.
    #[inline(always)]
    #[must_use]
    pub fn has<T: Component<C>>(&self) -> bool {
        self.reader().has::<T>()
    }

    /// Its `T`, if it has one.
    #[inline(always)]
    #[must_use]
    pub fn get<T: Component<C>>(&self) -> Option<&T> {
        self.reader().get()
    }

    /// Whether it matches.
    #[must_use]
    pub fn matches(&self, matcher: &Matcher<C>) -> bool {
        self.reader().matches(matcher)
    }

    /// Removes its `T` and returns it. `collect_removed` does not get that value.
    ///
    /// # Panics
    /// If another of its components requires `T`; see [`try_take`](Self::try_take).
    #[inline]
    #[track_caller]
    pub fn take<T: Component<C>>(&mut self) -> Option<T> {
        self.try_take().or_raise()
    }

    /// Like [`take`](Self::take).
    ///
    /// # Errors
    /// [`Error::Required`].
    #[inline]
    pub fn try_take<T: Component<C>>(&mut self) -> Result<Option<T>, Error> {
        let (world, declared) = (&mut *self.world.0, T::declared());
        let mut taken = world.storage.quick_remove(declared, self.id);
        if taken.is_none() && world.storage.get_mut(declared, self.id).is_some() {
            world
                .remove(self.id, &declared.info, Some(&mut |value| taken = Some(value.take())))
                .map_err(|error| *error)?;
        }
        Ok(taken)
    }

    /// Its `T`, which `make` provides if it has none.
    ///
    /// # Panics
    /// If [`add`](EntityWrite::add) would.
    #[track_caller]
    pub fn get_or_add<T: Component<C>>(&mut self, make: impl FnOnce() -> T) -> &T {
        if !self.has::<T>() {
            self.world.0.add(T::declared(), self.id, make()).or_raise();
        }
        read(&self.reader())
    }

    /// Like [`replace`](EntityWrite::replace), but silent if it has an equal value already.
    /// Returns whether it wrote.
    ///
    /// # Panics
    /// If `replace` would.
    #[track_caller]
    pub fn replace_if_different<T: Component<C> + PartialEq>(&mut self, value: T) -> bool {
        let differs = self.get() != Some(&value);
        if differs {
            self.world.0.replace(T::declared(), self.id, value).or_raise();
        }
        differs
    }

    /// Like [`update`](EntityWrite::update), and returns what `change` does.
    ///
    /// # Panics
    /// If `update` would; see [`try_modify`](Self::try_modify).
    #[inline]
    #[track_caller]
    pub fn modify<T: Component<C> + Editable, R>(&mut self, change: impl FnOnce(&mut T) -> R) -> R {
        self.try_modify(change).or_raise()
    }

    /// Like [`modify`](Self::modify).
    ///
    /// # Errors
    /// [`Error::Dead`] or [`Error::Missing`].
    #[inline]
    pub fn try_modify<T: Component<C> + Editable, R>(
        &mut self,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R, Error> {
        let mut result = None;
        let keep_result = |value: &mut T| result = Some(change(value));
        self.world.0.update(T::declared(), self.id, keep_result).map_err(|error| *error)?;
        Ok(result.expect("an update that succeeds calls its closure"))
    }

    /// Removes its components one by one, in the order of their names, but none before one that
    /// requires it. It stays alive.
    ///
    /// # Panics
    /// If it is not alive.
    #[track_caller]
    pub fn remove_all(&mut self) {
        self.world.0.remove_all(self.id).or_raise();
    }

    /// Destroys it. From here on it has no components, and writing to it is refused.
    ///
    /// # Panics
    /// If it is not alive; see [`try_destroy`](Self::try_destroy).
    #[inline]
    #[track_caller]
    pub fn destroy(&mut self) {
        self.world.0.destroy(self.id).or_raise();
    }

    /// Like [`destroy`](Self::destroy).
    ///
    /// # Errors
    /// [`Error::Dead`].
    pub fn try_destroy(&mut self) -> Result<(), Error> {
        self.world.0.destroy(self.id).map_err(|error| *error)
    }
}

#[doc(hidden)]
#[inline(always)]
#[track_caller]
pub fn read_mut<'a, C: Context, T: Component<C>>(entity: &'a EntityMut<'_, C>) -> &'a T {
    read(&entity.reader())
}

#[doc(hidden)]
#[inline]
#[track_caller]
pub fn set_flag<C: Context, T: Component<C>>(entity: &mut EntityMut<'_, C>, flag: T, on: bool) {
    let (has, declared) = (entity.has::<T>(), T::declared());
    let (world, id) = entity.parts();
    match (has, on) {
        (false, true) => world.add(declared, id, flag).or_raise(),
        (true, false) => world.remove_typed(declared, id).or_raise(),
        _ => world.check_alive(id, "unset", Some(&declared.info)).or_raise(),
    }
}

impl<C: Context> fmt::Debug for EntityMut<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.reader().fmt(f)
    }
}

/// The generic writers of `GameEntityMut`. They chain with the generated ones.
///
/// Each panics where its `try_` twin returns an error, and has then changed nothing.
pub trait EntityWrite<'a>: DerefMut<Target = EntityMut<'a, Self::Context>> {
    /// The marker, such as `Game`.
    type Context: Context;

    /// Adds a component that the entity lacks.
    #[inline(always)]
    #[track_caller]
    fn add<T: Component<Self::Context>>(&mut self, value: T) -> &mut Self {
        let entity = self.deref_mut();
        entity.world.0.add(T::declared(), entity.id, value).or_raise();
        self
    }

    /// Overwrites a component, or adds it if the entity lacks it.
    #[inline(always)]
    #[track_caller]
    fn replace<T: Component<Self::Context>>(&mut self, value: T) -> &mut Self {
        let entity = self.deref_mut();
        entity.world.0.replace(T::declared(), entity.id, value).or_raise();
        self
    }

    /// Changes a component in place. Watchers hear of it even if `change` does nothing, or panics.
    #[inline(always)]
    #[track_caller]
    fn update<T: Component<Self::Context> + Editable>(
        &mut self,
        change: impl FnOnce(&mut T),
    ) -> &mut Self {
        let entity = self.deref_mut();
        entity.world.0.update(T::declared(), entity.id, change).or_raise();
        self
    }

    /// Removes a component that the entity has. For one that may be absent, write
    /// `let _ = entity.try_remove::<T>();`.
    #[inline(always)]
    #[track_caller]
    fn remove<T: Component<Self::Context>>(&mut self) -> &mut Self {
        let entity = self.deref_mut();
        entity.world.0.remove_typed(T::declared(), entity.id).or_raise();
        self
    }

    /// Like [`add`](Self::add).
    ///
    /// # Errors
    /// [`Error::Dead`], [`Error::AlreadyPresent`], [`Error::UniqueTaken`],
    /// [`Error::DuplicateKey`], [`Error::DeadTarget`] or [`Error::RelationCycle`], checked in that
    /// order.
    #[inline]
    fn try_add<T: Component<Self::Context>>(&mut self, value: T) -> Result<&mut Self, Error> {
        let (world, id) = self.parts();
        world.add(T::declared(), id, value).map(|()| self).map_err(|error| *error)
    }

    /// Like [`replace`](Self::replace).
    ///
    /// # Errors
    /// Those of [`try_add`](Self::try_add), other than [`Error::AlreadyPresent`].
    #[inline]
    fn try_replace<T: Component<Self::Context>>(&mut self, value: T) -> Result<&mut Self, Error> {
        let (world, id) = self.parts();
        world.replace(T::declared(), id, value).map(|()| self).map_err(|error| *error)
    }

    /// Like [`update`](Self::update).
    ///
    /// # Errors
    /// [`Error::Dead`] or [`Error::Missing`].
    #[inline]
    fn try_update<T: Component<Self::Context> + Editable>(
        &mut self,
        change: impl FnOnce(&mut T),
    ) -> Result<&mut Self, Error> {
        let (world, id) = self.parts();
        world.update(T::declared(), id, change).map(|()| self).map_err(|error| *error)
    }

    /// Like [`remove`](Self::remove).
    ///
    /// # Errors
    /// [`Error::Dead`], [`Error::Missing`] or [`Error::Required`].
    #[inline]
    fn try_remove<T: Component<Self::Context>>(&mut self) -> Result<&mut Self, Error> {
        let (world, id) = self.parts();
        world.remove_typed(T::declared(), id).map(|()| self).map_err(|error| *error)
    }
}
