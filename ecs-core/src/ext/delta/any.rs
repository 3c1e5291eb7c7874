//! Deltas for tools, which may keep many and read few.

use super::Change;
use super::comparer::Compared;
use super::table::Table;
use crate::AnyEntity;
use std::fmt;
use std::sync::OnceLock;

/// A [`Delta`](super::Delta) of a context whose type is not known, from an
/// [`AnyJournal`](super::AnyJournal).
///
/// Its changes are put in order at the first call of [`changes`](Self::changes). Until then it is
/// smaller, and has cost less to make.
#[derive(Clone)]
pub struct AnyDelta {
    compared: Compared,
    table: OnceLock<Table>,
}

/// How much an [`AnyDelta`] changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeltaSize {
    /// How many types of component have a change.
    pub components: usize,
    /// How many changes there are, of any kind.
    pub changes: usize,
    /// How many of them add a component.
    pub added: usize,
    /// How many remove one.
    pub removed: usize,
    /// The bytes of their values before, whether or not the journal gives old values.
    pub old_bytes: usize,
    /// The bytes of their values afterwards.
    pub new_bytes: usize,
}

impl AnyDelta {
    pub(super) fn new(compared: Compared) -> Self {
        Self { compared, table: OnceLock::new() }
    }

    fn table(&self) -> &Table {
        self.table.get_or_init(|| self.compared.to_table())
    }

    /// See [`Delta::is_empty`](super::Delta::is_empty).
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.compared.entities.is_empty() && self.size().changes == 0
    }

    /// Counts its [`changes`](Self::changes) without reading them.
    #[must_use]
    pub fn size(&self) -> DeltaSize {
        self.compared.size
    }

    /// See [`Delta::created`](super::Delta::created).
    pub fn created(&self) -> impl ExactSizeIterator<Item = AnyEntity> + Clone {
        let entities = &self.compared.entities;
        entities.created.iter().map(|&id| entities.entity(id))
    }

    /// See [`Delta::destroyed`](super::Delta::destroyed).
    pub fn destroyed(&self) -> impl ExactSizeIterator<Item = AnyEntity> + Clone {
        let entities = &self.compared.entities;
        entities.destroyed.iter().map(|&id| entities.entity(id))
    }

    /// See [`Delta::changes`](super::Delta::changes).
    pub fn changes(&self) -> impl Iterator<Item = Change<'_, AnyEntity>> + Clone {
        let table = self.table();
        table.changes(|id| table.entity(id))
    }
}

impl fmt::Debug for AnyDelta {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table().fmt(f)
    }
}
