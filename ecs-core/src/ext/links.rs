//! An entity's relations and its place in the hierarchy, for tools that know no types.

use super::{hierarchy, relation};
use crate::by_name::View;
use crate::{AnyEntity, ComponentInfo};

impl<'a> View<'a> {
    /// The targets of an entity's relations, and its parent, each with the component that leads there.
    pub fn relations_from(
        self,
        entity: impl Into<AnyEntity>,
    ) -> impl Iterator<Item = (&'static ComponentInfo, AnyEntity)> {
        let mut found = Vec::new();
        for value in self.components(entity) {
            let mut add = |target| found.push((value.info(), self.0.entity(target)));
            hierarchy::parent_in(value.0).into_iter().for_each(&mut add);
            relation::each_target(value.0, |target, _| add(target));
        }
        found.into_iter()
    }

    /// An entity's children in order, and then the holders of the relations that lead to it, each
    /// with the component that does. A holder comes once for each field that leads there.
    pub fn relations_to(
        self,
        entity: impl Into<AnyEntity>,
    ) -> impl Iterator<Item = (&'static ComponentInfo, AnyEntity)> {
        let world = self.0;
        let child_of = self.component_type("ecs_child_of").ok().map(|it| it.info());
        let holders = move |id| {
            let children =
                hierarchy::children(world, id).filter_map(move |it| Some((child_of?, it)));
            children.chain(relation::holders(world, id))
        };
        let all = self.own(entity.into()).into_iter().flat_map(holders);
        all.map(move |(component, holder)| (component, world.entity(holder)))
    }
}
