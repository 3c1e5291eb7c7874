//! Relations as an extension, which refuses dead targets and marks the others.

use super::declare::{OnDestroy, RelationAccess, Rule};
use super::{cycles, destruction};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{Interest, OwnedValue, Storage, ValueRef};
use crate::world::extension::{Extension, ExtensionImage, ExtensionState, Extensions};
use crate::world::{Proposed, World};
use crate::{ComponentInfo, Error};

/// The extension.
pub(super) struct Relations;

/// A component that has relations.
#[derive(Clone, Copy)]
pub(super) struct Kind {
    pub component: &'static ComponentInfo,
    pub access: &'static RelationAccess,
}

impl Kind {
    pub fn of(component: &'static ComponentInfo) -> Option<Self> {
        component.tables().next().map(|access| Self { component, access })
    }

    #[inline]
    fn followed(world: &World, component: &'static ComponentInfo) -> Self {
        let kind = kinds_of(world).iter().find(|kind| kind.component == component);
        *kind.expect("only components with relations are followed")
    }

    /// Visits nothing if the entity lacks the component.
    pub fn each_target(self, storage: &Storage, holder: u32, mut visit: impl FnMut(Rule, RawId)) {
        if let Some(value) = storage.pools()[self.component.slot()].value(holder) {
            (self.access.each_target)(value, &mut visit);
        }
    }

    /// The entities whose component leads to `target`, by each of its indices.
    pub fn holders(self, world: &World, target: RawId) -> impl Iterator<Item = &[RawId]> {
        let indices = self.access.indices.iter();
        indices.map(move |&(index, _)| (self.access.holders)(world, index, target))
    }

    pub fn any_holder(self, world: &World, target: RawId) -> Option<RawId> {
        self.holders(world, target).find_map(|holders| holders.last().copied())
    }

    /// What becomes of a holder when `target` is destroyed.
    pub fn on_destroy(self, storage: &Storage, holder: RawId, target: RawId) -> Option<OnDestroy> {
        let mut on_destroy = None;
        self.each_target(storage, holder.index, |rule, id| {
            on_destroy = on_destroy.max((id == target).then_some(rule.on_destroy));
        });
        on_destroy
    }

    fn mark_targets(self, extensions: &mut Extensions, value: ValueRef<'_>) {
        (self.access.each_target)(value, &mut |_, id| extensions.mark_for_destruction(id.index));
    }
}

#[derive(Default)]
pub(super) struct State {
    /// In order of name.
    kinds: Vec<Kind>,
    pub cascade: destruction::Cascade,
}

impl ExtensionState for State {
    const EXTENSION: &'static dyn Extension = &Relations;
}

#[inline]
pub(super) fn kinds_of(world: &World) -> &[Kind] {
    world.extensions.state::<State>().map_or(&[], |state| &state.kinds)
}

impl Extension for Relations {
    fn name(&self) -> &'static str {
        "relations"
    }

    fn attach(&self, world: &mut World, component: &'static ComponentInfo) {
        let kinds = &mut world.extensions.state_mut::<State>().kinds;
        let position = kinds.partition_point(|kind| kind.component.name < component.name);
        kinds.insert(position, Kind::of(component).expect("it has relations"));
        world.follow(&Relations, component, Interest { removals: false, ..Interest::ALL });
    }

    fn check_write(&self, world: &World, write: &Proposed<'_>) -> Result<(), Error> {
        let (component, holder) = (write.component, write.entity());
        let (kind, mut dead, mut is_acyclic) = (Kind::followed(world, component), None, false);
        for &value in write.values {
            (kind.access.each_target)(value, &mut |rule, target| {
                dead = dead.or((!world.storage.entities().contains(target)).then_some(target));
                is_acyclic |= rule.is_acyclic;
            });
        }
        if let Some(target) = dead {
            let (entity, target) = (holder.map(|id| world.entity(id)), world.entity(target));
            return Err(Error::DeadTarget { entity, component, target });
        }
        // Nothing leads to an entity that is yet to be created.
        match holder.filter(|_| is_acyclic) {
            Some(holder) => cycles::check(world, kind, holder, write.values[0]),
            None => Ok(()),
        }
    }

    fn before_write(&self, world: &mut World, _: RawId, value: &mut OwnedValue<'_>) {
        Kind::followed(world, value.info()).mark_targets(&mut world.extensions, value.as_ref());
    }

    fn before_destruction(&self, world: &mut World, id: RawId, panics: &mut Panics) {
        destruction::release(world, id, panics);
    }

    #[cfg(feature = "serde")]
    fn check_install(
        &self,
        _: &World,
        incoming: &crate::world::Incoming<'_>,
    ) -> Result<(), crate::world::Refusal> {
        super::load::check(incoming)
    }

    #[cfg(feature = "serde")]
    fn installed(&self, world: &mut World, component: &'static ComponentInfo, holders: &[u32]) {
        let (kind, World { storage, extensions, .. }) = (Kind::followed(world, component), world);
        for &holder in holders {
            kind.each_target(storage, holder, |_, id| extensions.mark_for_destruction(id.index));
        }
    }

    fn restore(&self, world: &mut World, _: &ExtensionImage, _: bool, _: &mut Panics) {
        for position in 0..kinds_of(world).len() {
            let kind = kinds_of(world)[position];
            let World { storage, extensions, .. } = world;
            storage.holders(kind.component.slot()).for_each(|holder| {
                kind.each_target(storage, holder.index, |_, target| {
                    extensions.mark_for_destruction(target.index);
                });
            });
        }
    }

    fn shrink_to_fit(&self, world: &mut World) {
        world.extensions.state_mut::<State>().cascade = destruction::Cascade::default();
    }
}
