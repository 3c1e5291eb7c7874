//! Reading a delta: one change, and its values.

use super::rules::each_link;
use super::table::Entry;
use crate::by_name::Value;
use crate::save::{Scope, single};
use crate::storage::Column;
use crate::{ComponentInfo, Entity, SaveError};
use serde::{Deserialize, Serialize};
use std::any::TypeId;
use std::fmt;

/// What became of a component.
// Its postcard is part of a delta's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ChangeKind {
    /// The entity has it only afterwards.
    Added,
    /// It has another value.
    Changed,
    /// The entity had it only before.
    Removed,
}

/// The change to one component of one entity. `Id` is a typed id, or an `AnyEntity`.
#[derive(Clone, Copy)]
pub struct Change<'a, Id> {
    pub(super) entity: Id,
    pub(super) component: &'static ComponentInfo,
    pub(super) entry: Entry<'a>,
    pub(super) has_old_value: bool,
}

impl<'a, Id: Copy> Change<'a, Id> {
    /// The entity, by its id in the context that the delta is from.
    #[must_use]
    pub fn entity(&self) -> Id {
        self.entity
    }

    /// The component.
    #[must_use]
    pub fn component(&self) -> &'static ComponentInfo {
        self.component
    }

    /// Whether the component is `T`.
    #[must_use]
    pub fn is<T: 'static>(&self) -> bool {
        self.component.value.id() == TypeId::of::<T>()
    }

    /// Whether it was added, changed or removed.
    #[must_use]
    pub fn kind(&self) -> ChangeKind {
        self.entry.kind
    }

    /// The value afterwards, unless it was removed.
    #[must_use]
    pub fn value(&self) -> Option<Encoded<'a>> {
        (self.kind() != ChangeKind::Removed).then(|| Encoded::new(self.component, self.entry.new))
    }

    /// The value before, if there was one and the journal kept old values.
    #[must_use]
    pub fn old_value(&self) -> Option<Encoded<'a>> {
        (self.has_old_value && self.kind() != ChangeKind::Added)
            .then(|| Encoded::new(self.component, self.entry.old))
    }
}

impl<C> Change<'_, Entity<C>> {
    /// Each id of this context that the new value holds, wherever in it.
    #[must_use]
    pub fn ids(&self) -> Vec<Entity<C>> {
        let ids = self.read_ids(&mut Column::new(self.component));
        ids.into_iter().flatten().map(|id| id.typed()).collect()
    }

    /// Those of its [`ids`](Self::ids) that must be alive: its relations' targets, or a parent.
    #[must_use]
    pub fn targets(&self) -> Vec<Entity<C>> {
        let (mut value, mut targets) = (Column::new(self.component), Vec::new());
        if self.read_ids(&mut value).is_some() {
            each_link(value.get(0), |link| targets.push(link.target.typed()));
        }
        targets
    }

    fn read_ids(&self, to: &mut Column) -> Option<Vec<crate::base::id::RawId>> {
        let bytes = Some(self.entry.new).filter(|bytes| single::has_ids(bytes))?;
        single::read_with_ids(bytes, to).ok()
    }
}

impl<Id: Copy + fmt::Debug> fmt::Debug for Change<'_, Id> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} `{}` on {:?}", self.kind(), self.component, self.entity)?;
        self.old_value().map_or(Ok(()), |old| write!(f, " from {old:?}"))?;
        self.value().map_or(Ok(()), |new| write!(f, " to {new:?}"))
    }
}

/// A component's value as bytes. The ids inside are those of the context that it is from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Encoded<'a> {
    component: &'static ComponentInfo,
    bytes: &'a [u8],
}

impl<'a> Encoded<'a> {
    /// Takes what [`bytes`](Self::bytes) gave, in a program with the same type for the component.
    /// They are checked when they are read.
    #[must_use]
    pub fn new(component: &'static ComponentInfo, bytes: &'a [u8]) -> Self {
        Self { component, bytes }
    }

    /// The component.
    #[must_use]
    pub fn component(self) -> &'static ComponentInfo {
        self.component
    }

    /// The bytes, which are equal for equal values. A flag has none.
    #[must_use]
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// The value, if it is a `T` and can be read.
    #[must_use]
    pub fn get<T: 'static>(self) -> Option<T> {
        let mut value =
            (self.component.value.id() == TypeId::of::<T>()).then(|| self.read())?.ok()?;
        value.0.pop().map(|value| value.take())
    }

    /// The value, whatever its type, to print or to serialize.
    ///
    /// # Errors
    /// If the bytes are not a value of the component.
    pub fn read(self) -> Result<Value, SaveError> {
        let (mut column, _scope) = (Column::new(self.component), Scope::unmapped());
        match single::read(self.bytes, &mut column) {
            Ok(()) => Ok(Value(column)),
            Err(error) => Err(error.during("read a value of")),
        }
    }
}

impl fmt::Debug for Encoded<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.read() {
            Ok(value) => value.fmt(f),
            Err(_) => write!(f, "{} bytes that are no `{}`", self.bytes.len(), self.component),
        }
    }
}
