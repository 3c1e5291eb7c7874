//! Which of the server's values hold ids, and of which entities.
//!
//! Such a value must be written again when one of those entities enters, since the entity then has
//! another id in the replica. One with a relation or a parent must also go while its target is away.

use super::shadow::Key;
use crate::schema::Schema;
use ecs_core::delta::Delta;
use ecs_core::{Context, Entity};
use std::collections::{BTreeMap, BTreeSet};

/// The ids in one value.
pub(super) struct Ids<C> {
    pub all: Vec<Entity<C>>,
    /// Those that must be alive.
    pub targets: Vec<Entity<C>>,
}

pub(super) type IdsByKey<C> = BTreeMap<Key<C>, Ids<C>>;

/// The ids in those of a delta's values that have any.
pub(super) fn ids_in<C: Context>(delta: &Delta<C>, schema: &Schema) -> IdsByKey<C> {
    let found = delta.changes().filter_map(|change| {
        let all = Some(change.ids()).filter(|all| !all.is_empty())?;
        let key = (change.entity(), schema.number(change.component()));
        Some((key, Ids { all, targets: change.targets() }))
    });
    found.collect()
}

pub(super) struct References<C> {
    ids: IdsByKey<C>,
    /// Each id with a value that holds it, and whether it is a target there.
    holders: BTreeSet<(Entity<C>, Key<C>, bool)>,
}

impl<C> References<C> {
    pub fn new() -> Self {
        Self { ids: BTreeMap::new(), holders: BTreeSet::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    pub fn get(&self, key: Key<C>) -> Option<&Ids<C>> {
        self.ids.get(&key)
    }

    /// The values that hold `id`.
    pub fn holders(&self, id: Entity<C>) -> impl Iterator<Item = Key<C>> {
        self.entries(id).filter(|entry| !entry.2).map(|entry| entry.1)
    }

    /// The values that need `id` to be alive.
    pub fn dependents(&self, id: Entity<C>) -> impl Iterator<Item = Key<C>> {
        self.entries(id).filter(|entry| entry.2).map(|entry| entry.1)
    }

    fn entries(&self, id: Entity<C>) -> impl Iterator<Item = &(Entity<C>, Key<C>, bool)> {
        let lowest_key = (crate::update::join(0, 1), 0);
        self.holders.range((id, lowest_key, false)..).take_while(move |entry| entry.0 == id)
    }

    pub fn insert(&mut self, key: Key<C>, ids: Ids<C>) {
        self.holders.extend(entries_of(key, &ids));
        self.ids.insert(key, ids);
    }

    pub fn remove(&mut self, key: Key<C>) {
        if let Some(ids) = self.ids.remove(&key) {
            entries_of(key, &ids).for_each(|entry| _ = self.holders.remove(&entry));
        }
    }
}

fn entries_of<C>(key: Key<C>, ids: &Ids<C>) -> impl Iterator<Item = (Entity<C>, Key<C>, bool)> {
    let all = ids.all.iter().map(move |&id| (id, key, false));
    all.chain(ids.targets.iter().map(move |&id| (id, key, true)))
}
