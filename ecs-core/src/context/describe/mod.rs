//! A read-only description of a context, for tools.

mod report;
mod value;

pub use value::AnyComponent;

use crate::{
    AnyContext, CollectorDescription, ComponentInfo, Context, GroupDescription, IndexDescription,
    Store,
};

/// What a context held at one moment. [`Store::describe`] makes it, and it prints as a report.
///
/// Bytes are those reserved. They leave out what values and keys own on the heap, such as the
/// text of a `String`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// let mut game = GameContext::new();
/// game.create_batch([(Health(3),), (Health(5),)]);
/// game.get_group(GameMatcher::health());
///
/// let description = game.describe();
/// let health = description.components.iter().find(|each| each.info.name() == "health");
/// assert_eq!(health.unwrap().entities, 2);
/// assert_eq!(description.groups[0].matcher, "Health");
/// println!("{description}");
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ContextDescription {
    /// The name of its marker, such as `Game`.
    pub name: &'static str,
    /// How many entities are alive.
    pub entities: usize,
    /// The memory for ids, and for which entity has which components.
    pub entity_bytes: usize,
    /// Every component type, in use or not, by name.
    pub components: Vec<ComponentDescription>,
    /// In order of creation.
    pub groups: Vec<GroupDescription>,
    /// Those of reactive and event systems too.
    pub collectors: Vec<CollectorDescription>,
    /// Those that components declare, by the components' names, and then those made at run time.
    pub indices: Vec<IndexDescription>,
    /// A pack comes before those that nest in it.
    pub packs: Vec<PackDescription>,
}

/// One component type in a [`ContextDescription`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ComponentDescription {
    /// Its names and options.
    pub info: &'static ComponentInfo,
    /// How many entities have it.
    pub entities: usize,
    /// The size of one value.
    pub size: usize,
    /// The memory for the values, and for finding an entity's.
    pub bytes: usize,
}

/// One pack in a [`ContextDescription`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PackDescription {
    /// What it packs, in words: `(Position, Velocity) matching !Frozen`.
    pub components: String,
    /// How many entities are in it.
    pub entities: usize,
}

impl ContextDescription {
    /// The sum of all the bytes in it.
    #[must_use]
    pub fn bytes(&self) -> usize {
        let parts = (self.components.iter().map(|component| component.bytes))
            .chain(self.groups.iter().map(|group| group.bytes))
            .chain(self.collectors.iter().map(|collector| collector.bytes))
            .chain(self.indices.iter().map(|index| index.bytes));
        self.entity_bytes + parts.sum::<usize>()
    }
}

impl AnyContext<'_> {
    /// See [`Store::describe`].
    #[must_use]
    pub fn describe(self) -> ContextDescription {
        let (storage, watch) = (&self.0.storage, &self.0.watch);
        let pools = storage.pools_by_name().map(|(_, pool)| pool);
        let (derived, listed): (Vec<_>, Vec<_>) = pools.partition(|pool| pool.info().derived);
        let derived_bytes: usize = derived.iter().map(|pool| pool.bytes()).sum();
        let components = listed.into_iter().map(|pool| ComponentDescription {
            info: pool.info(),
            entities: pool.len(),
            size: pool.info().value.size(),
            bytes: pool.bytes(),
        });
        let pack = |(components, entities)| PackDescription { components, entities };
        ContextDescription {
            name: self.0.name,
            entities: storage.entities().len(),
            entity_bytes: storage.entity_bytes() + derived_bytes,
            components: components.collect(),
            groups: watch.describe_groups(),
            collectors: watch.describe_collectors(),
            indices: watch.describe_indices(storage),
            packs: storage.packs().map(pack).collect(),
        }
    }
}

impl<C: Context> Store<C> {
    /// Counts and measures its component types, groups, collectors, indices and packs. The time
    /// that this takes grows with the number of entities only by a step for each 16,384 of them, and for
    /// each new or short-lived component that a pack names.
    #[must_use]
    pub fn describe(&self) -> ContextDescription {
        AnyContext(self.world()).describe()
    }
}
