//! Which entity of one context each id of a delta stands for.

use crate::base::id::RawId;
use crate::{Context, Entity};
use foldhash::HashMap;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// Set in the index of an id that stands for no entity. No context has that many.
const NOWHERE: u32 = 1 << 31;

/// Relates the ids in deltas, the *sources*, to the entities of the context that they are applied to.
///
/// Use one map for each such context, and for each context that deltas come from. Inside a
/// component, an id that the map does not know becomes one that is not alive.
pub struct IdMap<C>(pub(super) Ids, PhantomData<fn() -> C>);

#[derive(Clone, Default)]
pub(super) struct Ids {
    /// By source. It is shared while values are read, since `Deserialize` takes no state.
    locals: Arc<HashMap<RawId, RawId>>,
    /// By local id. A map of one context has none, since several ids may lead to one entity.
    sources: Option<HashMap<RawId, RawId>>,
}

impl Ids {
    /// The entity that `source` stands for, alive or not.
    #[inline]
    pub fn local(&self, source: RawId) -> Option<RawId> {
        match self.sources {
            Some(_) => self.locals.get(&source).copied(),
            None => Some(last_successor(&self.locals, source)),
        }
    }

    /// What turns the ids inside values into local ones, once the `created` entities have theirs.
    pub fn resolver(&self, created: &[(RawId, RawId)]) -> impl Fn(RawId) -> RawId + use<> {
        let (locals, is_one_context) = (Arc::clone(&self.locals), self.sources.is_none());
        let key =
            move |locals: &_, id| if is_one_context { last_successor(locals, id) } else { id };
        let created: HashMap<_, _> =
            created.iter().map(|&(source, local)| (key(&locals, source), local)).collect();
        move |source| {
            let id = key(&locals, source);
            match created.get(&id).or_else(|| locals.get(&id)) {
                Some(&local) => local,
                None if is_one_context => id,
                None => RawId { index: id.index | NOWHERE, ..id },
            }
        }
    }

    pub fn insert(&mut self, source: RawId, local: RawId) {
        let locals = Arc::make_mut(&mut self.locals);
        match &mut self.sources {
            Some(sources) => {
                if let Some(earlier) = sources.remove(&local) {
                    locals.remove(&earlier);
                }
                if let Some(earlier) = locals.insert(source, local) {
                    sources.remove(&earlier);
                }
                sources.insert(local, source);
            }
            None => {
                locals.extend([source, last_successor(locals, source)].map(|id| (id, local)));
                // It is alive, so it stands for itself, and no chain can be a circle.
                locals.remove(&local);
            }
        }
    }

    /// A map of one context keeps the entry, since a later delta may create the entity again.
    pub fn remove(&mut self, source: RawId) {
        if let Some(sources) = &mut self.sources
            && let Some(local) = Arc::make_mut(&mut self.locals).remove(&source)
        {
            sources.remove(&local);
        }
    }
}

/// The id that an entity has now, after any number of deltas have created it again.
fn last_successor(successors: &HashMap<RawId, RawId>, mut id: RawId) -> RawId {
    while let Some(&next) = successors.get(&id) {
        id = next;
    }
    id
}

impl<C: Context> IdMap<C> {
    /// For deltas of another context. It knows no entity until one is created.
    #[must_use]
    pub fn new() -> Self {
        Self(Ids { sources: Some(HashMap::default()), ..Ids::default() }, PhantomData)
    }

    /// For deltas of the very context that they are applied to, as in undo and redo.
    ///
    /// An id stands for itself until a delta creates its entity again, and then for the new one.
    /// That takes one entry each time. After a restore or a load, make a new map.
    #[must_use]
    pub fn same_context() -> Self {
        Self(Ids::default(), PhantomData)
    }

    /// The entity that an id in a delta stands for.
    #[must_use]
    pub fn get(&self, source: Entity<C>) -> Option<Entity<C>> {
        self.0.local(source.raw).map(RawId::typed)
    }

    /// The id in the deltas that stands for an entity. With one context, that is its own.
    #[must_use]
    pub fn source_of(&self, local: Entity<C>) -> Option<Entity<C>> {
        let Some(sources) = &self.0.sources else { return Some(local) };
        sources.get(&local.raw).map(|source| source.typed())
    }

    /// Lets `source` stand for `local`, in place of what the map had for either. It is for entities
    /// that both contexts have by other means, such as one save.
    pub fn insert(&mut self, source: Entity<C>, local: Entity<C>) {
        self.0.insert(source.raw, local.raw);
    }

    /// Forgets an id of another context.
    pub fn remove(&mut self, source: Entity<C>) {
        self.0.remove(source.raw);
    }
}

impl<C: Context> Default for IdMap<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C> Clone for IdMap<C> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<C> fmt::Debug for IdMap<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IdMap").field("entries", &self.0.locals.len()).finish()
    }
}
