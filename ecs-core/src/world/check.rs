//! The one place that decides whether values may be written, for one entity or for many.

use super::World;
use crate::base::id::RawId;
use crate::storage::ValueRef;
use crate::watch::Taken;
use crate::{ComponentInfo, Error};

/// Values of one component that are about to be written.
#[derive(Clone, Copy)]
pub(crate) struct Proposed<'a> {
    pub component: &'static ComponentInfo,
    pub values: &'a [ValueRef<'a>],
    pub to: Recipients,
}

/// Who is to get the values of a [`Proposed`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Recipients {
    /// This living entity gets the one value.
    Entity(RawId),
    /// A new entity gets each.
    New,
    /// A new entity gets each, and those that live now are destroyed first.
    NewInsteadOfAll,
}

impl Proposed<'_> {
    /// The living entity that is written, if any.
    pub fn entity(&self) -> Option<RawId> {
        if let Recipients::Entity(id) = self.to { Some(id) } else { None }
    }
}

impl World {
    /// Whether the component is unique, or has a primary key.
    pub fn has_keys(&self, component: &'static ComponentInfo) -> bool {
        let mut indices = self.watch.indices_of(component.slot()).iter();
        component.unique || indices.any(|index| index.is_primary())
    }

    /// Whether `check` can refuse a value of the component.
    pub fn can_refuse(&self, component: &'static ComponentInfo) -> bool {
        self.has_keys(component) || !self.extensions.followers(component.slot()).is_empty()
    }

    /// Refuses a second holder of a unique component or of a primary key, and whatever an extension
    /// refuses.
    pub fn check(&self, write: &Proposed<'_>) -> Result<(), Error> {
        self.check_keys(write)?;
        let mut followers = self.extensions.followers(write.component.slot()).iter();
        followers.try_for_each(|extension| extension.check_write(self, write))
    }

    /// `check`, and all else that can refuse an `add`.
    #[inline]
    pub fn check_addition(&mut self, write: &Proposed<'_>) -> Result<(), Error> {
        let (component, slot) = (write.component, self.slot(write.component));
        if let Some(id) = write.entity() {
            self.check_alive(id, "add", Some(component))?;
            if self.storage.has(slot, id.index) && !self.defaults.contains(id, slot) {
                return Err(Error::AlreadyPresent { entity: self.entity(id), component });
            }
        }
        self.check(write)
    }

    /// Refuses the removal of a component that the entity has, if an extension does.
    pub fn check_removal(&self, id: RawId, component: &'static ComponentInfo) -> Result<(), Error> {
        let mut followers = self.extensions.followers(component.slot()).iter();
        followers.try_for_each(|extension| extension.check_removal(self, id, component))
    }

    /// `check` without the extensions, which have a check of their own for an install.
    pub fn check_keys(&self, write: &Proposed<'_>) -> Result<(), Error> {
        self.check_unique(write)?;
        let storage = (write.to != Recipients::NewInsteadOfAll).then_some(&self.storage);
        let mut indices = self.watch.indices_of(write.component.slot()).iter();
        let checked =
            indices.try_for_each(|index| index.check_batch(storage, write.values, write.entity()));
        checked.map_err(|taken| self.duplicate_key(write.entity(), write.component, taken))
    }

    /// `check_keys` for values that their `holders` get together, which may be yet to be created.
    /// A key is free if its present holder is not one that `keeps_its_value`.
    #[cfg(feature = "serde")]
    pub fn check_keys_together(
        &self,
        component: &'static ComponentInfo,
        holders: &[RawId],
        values: &[ValueRef<'_>],
        keeps_its_value: &dyn Fn(RawId) -> bool,
    ) -> Result<(), Error> {
        self.check_keys(&Proposed { component, values, to: Recipients::NewInsteadOfAll })?;
        for (&id, value) in holders.iter().zip(values.chunks(1)) {
            if component.unique && self.holder(component).is_some_and(keeps_its_value) {
                self.check_unique(&Proposed {
                    component,
                    values: value,
                    to: Recipients::Entity(id),
                })?;
            }
            for index in self.watch.indices_of(component.slot()) {
                let taken = index.check_batch(Some(&self.storage), value, Some(id)).err();
                if let Some(taken) = taken.filter(|it| it.holder.is_some_and(keeps_its_value)) {
                    return Err(self.duplicate_key(Some(id), component, taken));
                }
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_unique(&self, write: &Proposed<'_>) -> Result<(), Error> {
        let Proposed { component, values, to } = *write;
        if !component.unique {
            return Ok(());
        }
        let stays = |&id: &RawId| to != Recipients::NewInsteadOfAll && to != Recipients::Entity(id);
        let holder = self.holder(component).filter(stays).map(|id| self.entity(id));
        if values.len() + usize::from(holder.is_some()) > 1 {
            let entity = write.entity().map(|id| self.entity(id));
            return Err(Error::UniqueTaken { entity, holder, component });
        }
        Ok(())
    }

    #[cold]
    pub(super) fn duplicate_key(
        &self,
        id: Option<RawId>,
        component: &'static ComponentInfo,
        taken: Taken,
    ) -> Error {
        let entity = id.map(|id| self.entity(id));
        let holder = taken.holder.map(|id| self.entity(id));
        Error::DuplicateKey { entity, holder, component, key: taken.key }
    }
}
