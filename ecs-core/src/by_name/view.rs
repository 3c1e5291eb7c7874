//! Reading a context whose type is not known.

use super::Error;
use crate::base::id::RawId;
use crate::storage::Pool;
use crate::world::World;
use crate::{AnyComponent, AnyContext, AnyEntity, ComponentInfo, ContextDescription};
use std::fmt;

/// Reads a context of any type. It comes from [`Store::by_name`](crate::Store::by_name), or from an
/// [`AnyContext`].
///
/// An entity is given as a typed id or an [`AnyEntity`]. One of another context counts as dead.
#[derive(Clone, Copy)]
pub struct View<'a>(pub(crate) &'a World);

impl<'a> From<AnyContext<'a>> for View<'a> {
    fn from(context: AnyContext<'a>) -> Self {
        Self(context.0)
    }
}

impl<'a> View<'a> {
    /// The name of the context's marker, such as `Game`.
    #[must_use]
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// See [`Store::describe`](crate::Store::describe).
    #[must_use]
    pub fn describe(self) -> ContextDescription {
        AnyContext(self.0).describe()
    }

    /// Every component type, in use or not, by name.
    pub fn component_types(self) -> impl Iterator<Item = ComponentType<'a>> {
        self.0
            .storage
            .pools_by_name()
            .filter(|(_, pool)| !pool.info().derived)
            .map(move |(slot, pool)| ComponentType { view: self, slot, pool })
    }

    /// The component type that has this name, or had it as a `former_name`. The search takes a step
    /// for each type, so keep the result for a loop.
    ///
    /// # Errors
    /// If there is none.
    pub fn component_type(self, name: &str) -> Result<ComponentType<'a>, Error> {
        let is_named =
            |info: &ComponentInfo| info.name == name || info.former_names.contains(&name);
        let found = self.component_types().find(|each| is_named(each.info()));
        found.ok_or_else(|| Error::UnknownName { context: self.name(), name: name.into() })
    }

    /// One of an entity's components, which is `Serialize` and `Debug`.
    ///
    /// # Errors
    /// If the name is unknown, or the entity is dead or lacks the component.
    pub fn get(self, entity: impl Into<AnyEntity>, name: &str) -> Result<AnyComponent<'a>, Error> {
        let (entity, component) = (entity.into(), self.component_type(name)?);
        let id = self.living(entity, "read", Some(component.info()))?;
        component.get(entity).ok_or_else(|| self.0.absent(id, "read", component.info()).into())
    }

    /// An entity's components, by name; none if it is dead.
    pub fn components(
        self,
        entity: impl Into<AnyEntity>,
    ) -> impl Iterator<Item = AnyComponent<'a>> {
        let all = self.own(entity.into()).map(|id| self.0.storage.components_of(id));
        all.into_iter().flatten().map(AnyComponent)
    }

    /// Whether the entity is alive.
    #[must_use]
    pub fn contains(self, entity: impl Into<AnyEntity>) -> bool {
        self.own(entity.into()).is_some()
    }

    /// How many entities are alive.
    #[must_use]
    pub fn entity_count(self) -> usize {
        self.0.storage.entities().len()
    }

    /// The living entities, by index.
    pub fn entities(self) -> impl Iterator<Item = AnyEntity> {
        self.0.storage.entities().iter().map(move |id| self.0.entity(id))
    }

    /// A number above every living entity's index. With [`entity_at`](Self::entity_at), it lets a
    /// scan go on in a later frame.
    #[must_use]
    pub fn index_bound(self) -> u32 {
        self.0.storage.entities().extent() as u32
    }

    /// The entity that lives at an index: `7v2` for 7.
    #[inline]
    #[must_use]
    pub fn entity_at(self, index: u32) -> Option<AnyEntity> {
        self.0.storage.entities().at(index).map(|id| self.0.entity(id))
    }

    /// The id that prints as `text`, such as `7v2`, alive or not.
    #[must_use]
    pub fn parse_entity(self, text: &str) -> Option<AnyEntity> {
        let (index, generation) = text.split_once('v')?;
        let id = RawId { index: index.parse().ok()?, generation: generation.parse().ok()? };
        Some(self.0.entity(id))
    }

    /// The members of the group at this position in [`ContextDescription::groups`].
    pub fn group_members(self, position: usize) -> impl Iterator<Item = AnyEntity> {
        self.named(self.0.watch.group_at(position))
    }

    /// What waits in the collector at this position in [`ContextDescription::collectors`].
    pub fn collected(self, position: usize) -> impl Iterator<Item = AnyEntity> {
        self.named(self.0.watch.collector_at(position))
    }

    /// The names of the indices that components declare, and whose keys are `FromStr` or `Deserialize`.
    pub fn searchable_indices(self) -> impl Iterator<Item = &'static str> {
        let indices = self.0.watch.declared_indices(&self.0.storage);
        indices.filter(|index| index.is_searchable()).map(|index| index.name())
    }

    /// The holders of a key in one of the [searchable indices](Self::searchable_indices); none for
    /// any other name. `key` is read by `FromStr`, or as JSON with or without its outer quotes or brackets.
    pub fn search(self, index: &str, key: &str) -> impl Iterator<Item = AnyEntity> + use<'a> {
        let storage = &self.0.storage;
        let found = self.0.watch.declared_indices(storage).find(|each| each.name() == index);
        self.named(found.map_or(&[], |index| index.find_text(storage, key)))
    }

    fn named(self, ids: &'a [RawId]) -> impl Iterator<Item = AnyEntity> + use<'a> {
        ids.iter().map(move |&id| self.0.entity(id))
    }

    /// The entity's id, if it lives in this context.
    #[inline]
    pub(crate) fn own(self, AnyEntity { context, raw }: AnyEntity) -> Option<RawId> {
        let is_own = std::ptr::eq(context, self.0.name) || context == self.0.name;
        (is_own && self.0.storage.entities().contains(raw)).then_some(raw)
    }

    pub(super) fn living(
        self,
        entity: AnyEntity,
        action: &'static str,
        component: Option<&'static ComponentInfo>,
    ) -> Result<RawId, Error> {
        let dead = || Error::Refused(Box::new(crate::Error::Dead { action, entity, component }));
        self.own(entity).ok_or_else(dead)
    }
}

/// One component type of a [`View`].
#[derive(Clone, Copy)]
pub struct ComponentType<'a> {
    view: View<'a>,
    slot: usize,
    pool: &'a Pool,
}

impl<'a> ComponentType<'a> {
    /// Its names and options.
    #[must_use]
    pub fn info(self) -> &'static ComponentInfo {
        self.pool.info()
    }

    /// How many entities have it.
    #[must_use]
    pub fn holder_count(self) -> usize {
        self.pool.len()
    }

    /// The entities that have it, in the order of its pool.
    pub fn holders(self) -> impl Iterator<Item = AnyEntity> {
        self.view.0.storage.holders(self.slot).map(move |id| self.view.0.entity(id))
    }

    /// Whether the entity is alive and has it.
    #[inline]
    #[must_use]
    pub fn is_on(self, entity: impl Into<AnyEntity>) -> bool {
        self.view.own(entity.into()).is_some_and(|id| self.view.0.storage.has(self.slot, id.index))
    }

    /// The entity's value, if it is alive and has one.
    #[must_use]
    pub fn get(self, entity: impl Into<AnyEntity>) -> Option<AnyComponent<'a>> {
        self.pool.value(self.view.own(entity.into())?.index).map(AnyComponent)
    }
}

/// The counts of one type of [message](crate::Message), from [`View::message_types`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MessageType {
    /// The name of the type, without its module.
    pub name: String,
    /// How many have been sent while it had a reader or a subscriber. A restore leaves this alone.
    pub sent: u64,
    /// How many readers and inboxes it has. One that is dropped counts until the next is sent.
    pub readers: usize,
    /// How many the slowest of them has yet to read.
    pub unread: usize,
    /// How many subscribers it has.
    pub subscribers: usize,
    /// How many wait to be delivered to those.
    pub undelivered: usize,
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("View").field(&self.0.name).finish()
    }
}

impl fmt::Debug for ComponentType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}
