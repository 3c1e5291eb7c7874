//! Turns an update into one delta, and applies that to the replica: all or nothing.

use super::references::{IdsByKey, References, ids_in};
use super::shadow::{Difference, Key, Shadow};
use crate::Error;
use crate::schema::Schema;
use crate::update::{INDEX_BOUND, Reader, join, split};
use ecs_core::delta::{Delta, DeltaBuilder, Encoded, IdMap};
use ecs_core::{ComponentInfo, Context, Entity, Store};
use std::collections::BTreeSet;

/// What the replica has of one run of a server. All ids are the server's, unless they are called local.
pub(super) struct Mirror<C> {
    pub ids: IdMap<C>,
    shadow: Shadow,
    references: References<C>,
    /// Entities that the client may have destroyed itself. The next tick brings them back.
    missing: BTreeSet<Entity<C>>,
    /// The entities of the mirror before this one, under ids that no server uses. The first tick
    /// destroys them.
    inherited: Vec<Entity<C>>,
}

/// A component of the client's own that must go, with the entity that loses it.
type Removal<C> = (Entity<C>, &'static ComponentInfo);

impl<C: Context> Mirror<C> {
    pub fn new() -> Self {
        Self {
            ids: IdMap::new(),
            shadow: Shadow::default(),
            references: References::new(),
            missing: BTreeSet::new(),
            inherited: Vec::new(),
        }
    }

    /// The local ids of its entities.
    pub fn locals(&self, replica: &Store<C>) -> Vec<Entity<C>> {
        let all = replica.by_name().entities().map(|id| Entity::from_bits(id.to_bits()));
        all.filter(|&local| self.ids.source_of(local).is_some()).collect()
    }

    /// The mirror for another server, whose ids stand for other entities.
    pub fn successor(&self, replica: &Store<C>) -> Self {
        let mut next = Self::new();
        for local in self.locals(replica) {
            let id = join(INDEX_BOUND | split(local).0, 1);
            next.ids.insert(id, local);
            next.inherited.push(id);
        }
        next
    }

    pub fn note_destroyed(&mut self, locals: impl Iterator<Item = Entity<C>>) {
        self.missing.extend(locals.filter_map(|local| self.ids.source_of(local)));
    }

    pub fn apply(
        &mut self,
        replica: &mut Store<C>,
        schema: &Schema,
        records: &[u8],
        is_full_state: bool,
        max_bytes: usize,
    ) -> Result<(), Error> {
        let records = Reader::new(records, schema.len());
        let difference = self.shadow.compare(records, is_full_state, max_bytes)?;
        self.missing.retain(|&id| self.ids.get(id).is_some_and(|local| !replica.contains(local)));
        if difference.is_empty() && self.missing.is_empty() && self.inherited.is_empty() {
            return Ok(());
        }
        let mut delta = build(&difference, &self.inherited, &[], schema)?;
        let new_ids = ids_in(&delta, schema);
        let is_plain = new_ids.is_empty() && self.references.is_empty() && self.missing.is_empty();
        let adjusted = (!is_plain).then(|| {
            adjust(&difference, &new_ids, &self.shadow, &self.references, &self.missing, schema)
        });
        if let Some(adjusted) = &adjusted {
            delta = build(adjusted, &self.inherited, &[], schema)?;
        }
        let writes = adjusted.as_ref().unwrap_or(&difference);
        let mut removals = Vec::new();
        while let Err(error) = delta.apply(replica, &mut self.ids) {
            if !remove_requirers(&error, &delta, &mut removals) {
                return Err(Error::Refused(error));
            }
            delta = build(writes, &self.inherited, &removals, schema)?;
        }
        self.commit(&difference, new_ids);
        // A journal does not report an entity that is created and destroyed between two drains.
        self.missing = delta.created().collect();
        Ok(())
    }

    fn commit(&mut self, difference: &Difference<'_, C>, new_ids: IdsByKey<C>) {
        for &id in &difference.destroyed {
            self.ids.remove(id);
            self.shadow.keys_of(id).for_each(|key| self.references.remove(key));
        }
        if !self.references.is_empty() {
            difference.edits.iter().for_each(|edit| self.references.remove(edit.0));
        }
        new_ids.into_iter().for_each(|(key, ids)| self.references.insert(key, ids));
        self.shadow.commit(difference);
        self.inherited = Vec::new();
    }
}

/// What the replica needs, where that is not just what changed on the server: it gets back the
/// `missing` entities, has values written again whose ids now map to other entities, and lacks each
/// value whose target it cannot see.
fn adjust<'a, C>(
    difference: &Difference<'a, C>,
    new_ids: &IdsByKey<C>,
    shadow: &'a Shadow,
    references: &References<C>,
    missing: &BTreeSet<Entity<C>>,
    schema: &Schema,
) -> Difference<'a, C> {
    let mut writes = difference.clone();
    let revived = missing.iter().copied().filter(|&id| !difference.destroys(id));
    writes.created.extend(revived.clone());
    writes.created.sort_unstable();
    writes.destroyed.retain(|id| !missing.contains(id));

    let mut stale: BTreeSet<_> = revived.flat_map(|id| shadow.keys_of(id)).collect();
    stale.extend(writes.created.iter().flat_map(|&id| references.holders(id)));
    stale.extend(difference.destroyed.iter().flat_map(|&id| references.dependents(id)));
    if let Some(child_of) = schema.child_of {
        let gone = difference.destroyed.iter().map(|&id| (id, child_of));
        let touched = difference.edits.iter().map(|edit| edit.0).chain(stale.iter().copied());
        let links = touched.filter(|key| key.1 == child_of).chain(gone);
        for parent in parents_with_a_gap(links, shadow, references) {
            stale.extend(references.dependents(parent).filter(|key| key.1 == child_of));
        }
    }
    stale.retain(|&key| !difference.is_edited(key) && !difference.destroys(key.0));
    writes.edits.extend(stale.iter().map(|&key| (key, shadow.value(key))));

    let is_created = |id: Entity<C>| writes.created.binary_search(&id).is_ok();
    let is_visible =
        |&id: &Entity<C>| is_created(id) || shadow.contains(id) && !difference.destroys(id);
    writes.edits.retain_mut(|(key, value)| {
        let ids = if stale.contains(key) { references.get(*key) } else { new_ids.get(key) };
        *value = value.filter(|_| ids.is_none_or(|ids| ids.targets.iter().all(is_visible)));
        value.is_some() || !is_created(key.0)
    });
    writes
}

/// The parents in those of `links` that named a sibling which the client could not see.
///
/// A `ChildOf` gives its place by the sibling before it, so siblings may get out of order while one
/// is hidden. When such a gap may have closed, all of them are written again.
fn parents_with_a_gap<C>(
    links: impl Iterator<Item = Key<C>>,
    shadow: &Shadow,
    references: &References<C>,
) -> BTreeSet<Entity<C>> {
    let parents = links.filter_map(|key| match references.get(key)?.all[..] {
        [parent, after] if !shadow.contains(after) => Some(parent),
        _ => None,
    });
    parents.collect()
}

/// If a component that is not replicated requires one that the delta removes, adds its removal from
/// the same entities. It is false if that does not answer the `error`.
fn remove_requirers<C: Context>(
    error: &ecs_core::Error,
    delta: &Delta<C>,
    removals: &mut Vec<Removal<C>>,
) -> bool {
    let &ecs_core::Error::Required { component, by, .. } = error else { return false };
    let losers = |of: &'static ComponentInfo| -> BTreeSet<_> {
        let removed = delta.changes().filter(|it| it.component() == of && it.value().is_none());
        removed.map(|change| change.entity()).collect()
    };
    let before = removals.len();
    if !by.is_replicated() {
        removals.extend(losers(component).difference(&losers(by)).map(|&id| (id, by)));
    }
    removals.len() > before
}

fn build<C: Context>(
    writes: &Difference<'_, C>,
    inherited: &[Entity<C>],
    removals: &[Removal<C>],
    schema: &Schema,
) -> Result<Delta<C>, Error> {
    let mut builder = DeltaBuilder::new();
    writes.created.iter().for_each(|&id| builder.create(id));
    writes.destroyed.iter().chain(inherited).for_each(|&id| builder.destroy(id));
    for &((id, component), value) in &writes.edits {
        match value {
            Some(bytes) => builder.write(id, Encoded::new(schema.component(component), bytes)),
            None => builder.remove(id, schema.component(component)),
        }
    }
    removals.iter().for_each(|&(id, component)| builder.remove(id, component));
    builder.build().map_err(|error| Error::Refused(error.into()))
}
