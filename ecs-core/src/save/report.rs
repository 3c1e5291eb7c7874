//! What a load did.

use super::id::Written;
use crate::base::id::RawId;
use crate::error::save::tame;
use crate::storage::typed_ids;
use crate::{Context, Entity};
use indexmap::IndexMap;
use std::any::TypeId;
use std::fmt;

/// What a load did: which entities it made, and what it left out.
#[derive(Clone)]
pub struct LoadReport {
    pub(super) version: u32,
    pub(super) skipped: Vec<Skipped>,
    pub(super) contexts: Vec<Loaded>,
    pub(super) why_not_exact: Option<&'static str>,
}

#[derive(Clone)]
pub(super) struct Loaded {
    pub context: TypeId,
    pub name: &'static str,
    pub ids: Vec<RawId>,
    /// The labels, and in an additive load the ids, of the entities that were loaded.
    pub mapped: IndexMap<Written, RawId>,
    pub dangling: usize,
}

impl LoadReport {
    /// Your version number in the save.
    #[must_use]
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The entities that were loaded into the context `C`, in the order of the save. Those that a
    /// migration made come last.
    #[must_use]
    pub fn entities<C: Context>(&self) -> &[Entity<C>] {
        self.of::<C>().map_or(&[], |loaded| typed_ids(&loaded.ids))
    }

    /// The entity that has this label in the save.
    #[must_use]
    pub fn entity<C: Context>(&self, label: &str) -> Option<Entity<C>> {
        self.of::<C>()?.mapped.get(&Written::Label(label.into())).map(|id| id.typed())
    }

    /// After an additive load, the fresh id of the entity that had `saved` in the save.
    #[must_use]
    pub fn remapped<C: Context>(&self, saved: Entity<C>) -> Option<Entity<C>> {
        self.of::<C>()?.mapped.get(&Written::Id(saved.raw)).map(|id| id.typed())
    }

    /// After an additive load, how many different ids inside components named no entity of the
    /// save, and so were made dead.
    #[must_use]
    pub fn dangling(&self) -> usize {
        self.contexts.iter().map(|loaded| loaded.dangling).sum()
    }

    /// What [`skip_unknown`](crate::LoadOptions::skip_unknown) left out, by name.
    #[must_use]
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// Whether the save was [exact](crate::Save::exact) and has been loaded as such, so that the
    /// contexts run on as the saver's do.
    #[must_use]
    pub fn is_exact(&self) -> bool {
        self.why_not_exact.is_none()
    }

    /// Why it was an ordinary load, in words for a log.
    #[must_use]
    pub fn why_not_exact(&self) -> Option<&'static str> {
        self.why_not_exact
    }

    fn of<C: Context>(&self) -> Option<&Loaded> {
        self.contexts.iter().find(|loaded| loaded.context == TypeId::of::<C>())
    }
}

impl fmt::Debug for LoadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts: IndexMap<_, _> =
            self.contexts.iter().map(|at| (at.name, at.ids.len())).collect();
        f.debug_struct("LoadReport")
            .field("version", &self.version)
            .field("entities", &counts)
            .field("dangling", &self.dangling())
            .field("skipped", &self.skipped)
            .field("exact", &self.is_exact())
            .finish()
    }
}

/// A component or a context that a load left out. It prints as a line for a log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// The context's name.
    pub context: String,
    /// The component's name, or `None` if the whole context was left out.
    pub component: Option<String>,
    /// How many entities had the component; 1 for a context.
    pub count: usize,
}

impl fmt::Display for Skipped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (context, count) = (tame(&self.context, 80), self.count);
        let entities = if count == 1 { "entity" } else { "entities" };
        match &self.component {
            Some(name) => {
                write!(f, "skipped `{}` on {count} {entities} in `{context}`", tame(name, 80))
            }
            None => write!(f, "skipped the context `{context}`"),
        }
    }
}
