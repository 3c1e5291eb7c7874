//! Components that at most one entity has, reached through the context.

use crate::base::id::RawId;
use crate::error::OrRaise;
use crate::storage::ValueRef;
use crate::storage::component::info_of;
use crate::world::{Proposed, Recipients};
use crate::{Component, Context, Editable, Entity, EntityMut, Error, Store, Unique};

/// The generic forms of `score()`, `set_score(..)` and the rest.
impl<C: Context> Store<C> {
    /// The entity that holds the unique `T`.
    #[inline]
    #[must_use]
    pub fn unique_entity<T: Component<C> + Unique>(&self) -> Option<Entity<C>> {
        self.world().holder(info_of::<C, T>()).map(RawId::typed)
    }

    fn holder_for<T: Component<C> + Unique>(&self, action: &'static str) -> Result<RawId, Error> {
        let component = info_of::<C, T>();
        self.world().holder(component).ok_or(Error::Missing { action, entity: None, component })
    }

    /// The unique `T`.
    ///
    /// # Panics
    /// If no entity holds it; see [`try_unique`](Self::try_unique).
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn unique<T: Component<C> + Unique>(&self) -> &T {
        match self.try_unique() {
            Some(value) => value,
            None => Error::Missing { action: "read", entity: None, component: info_of::<C, T>() }
                .raise(),
        }
    }

    /// The unique `T`, if an entity holds it.
    #[inline]
    #[must_use]
    pub fn try_unique<T: Component<C> + Unique>(&self) -> Option<&T> {
        self.world().storage.pool(info_of::<C, T>())?.values().unfiled().as_slice().first()
    }

    /// Creates an entity that holds the unique `value`.
    ///
    /// # Panics
    /// If one holds it already; see [`try_set_unique`](Self::try_set_unique).
    #[track_caller]
    pub fn set_unique<T: Component<C> + Unique>(&mut self, value: T) -> Entity<C> {
        self.try_set_unique(value).or_raise()
    }

    /// Like [`set_unique`](Self::set_unique).
    ///
    /// # Errors
    /// [`Error::UniqueTaken`].
    pub fn try_set_unique<T: Component<C> + Unique>(
        &mut self,
        value: T,
    ) -> Result<Entity<C>, Error> {
        let (world, component) = (self.world_mut(), info_of::<C, T>());
        world.slot(component);
        let values = &[ValueRef::new(&value, component)];
        world.check(&Proposed { component, values, to: Recipients::New })?;
        let mut created = None;
        self.world_mut().as_one(|world, _| {
            let id = *created.insert(world.create());
            world.add(T::declared(), id, value).or_raise();
        });
        Ok(created.expect("a panic would not get here").typed())
    }

    /// Overwrites the unique `T`, creating its holder if there is none. Returns the holder.
    pub fn replace_unique<T: Component<C> + Unique>(&mut self, value: T) -> Entity<C> {
        let Some(holder) = self.unique_entity::<T>() else { return self.set_unique(value) };
        self.world_mut().replace(T::declared(), holder.raw, value).or_raise();
        holder
    }

    /// Changes the unique `T` in place.
    ///
    /// # Panics
    /// If no entity holds it; see [`try_update_unique`](Self::try_update_unique).
    #[track_caller]
    pub fn update_unique<T: Component<C> + Unique + Editable>(
        &mut self,
        change: impl FnOnce(&mut T),
    ) {
        self.try_update_unique(change).or_raise();
    }

    /// Like [`update_unique`](Self::update_unique).
    ///
    /// # Errors
    /// [`Error::Missing`].
    pub fn try_update_unique<T: Component<C> + Unique + Editable>(
        &mut self,
        change: impl FnOnce(&mut T),
    ) -> Result<(), Error> {
        let holder = self.holder_for::<T>("update")?;
        self.world_mut().update(T::declared(), holder, change).map_err(|error| *error)
    }

    /// Like [`update_unique`](Self::update_unique), and returns what `change` does.
    ///
    /// # Panics
    /// If no entity holds it; see [`try_modify_unique`](Self::try_modify_unique).
    #[track_caller]
    pub fn modify_unique<T: Component<C> + Unique + Editable, R>(
        &mut self,
        change: impl FnOnce(&mut T) -> R,
    ) -> R {
        self.try_modify_unique(change).or_raise()
    }

    /// Like [`modify_unique`](Self::modify_unique).
    ///
    /// # Errors
    /// [`Error::Missing`].
    pub fn try_modify_unique<T: Component<C> + Unique + Editable, R>(
        &mut self,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R, Error> {
        let holder = self.holder_for::<T>("update")?;
        EntityMut::<C>::new(self.world_mut(), holder).try_modify(change)
    }

    /// Destroys the entity that holds the unique `T`, whatever else it has.
    ///
    /// # Panics
    /// If there is none; see [`try_remove_unique`](Self::try_remove_unique).
    #[track_caller]
    pub fn remove_unique<T: Component<C> + Unique>(&mut self) {
        self.try_remove_unique::<T>().or_raise();
    }

    /// Like [`remove_unique`](Self::remove_unique).
    ///
    /// # Errors
    /// [`Error::Missing`].
    pub fn try_remove_unique<T: Component<C> + Unique>(&mut self) -> Result<(), Error> {
        self.try_destroy(self.holder_for::<T>("remove")?.typed())
    }
}

#[doc(hidden)]
pub fn set_unique_flag<C: Context, T: Component<C> + Unique>(
    store: &mut Store<C>,
    flag: T,
    on: bool,
) {
    match (store.unique_entity::<T>(), on) {
        (None, true) => _ = store.set_unique(flag),
        (Some(holder), false) => store.destroy(holder),
        _ => {}
    }
}
