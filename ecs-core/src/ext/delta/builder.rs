//! Deltas that do not come from a journal.

use super::table::{Changes, Entry, Table};
use super::{ChangeKind, Delta, Encoded};
use crate::base::id::RawId;
use crate::{ComponentInfo, Context, Entity, SaveError};
use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

/// Puts a [`Delta`] together from parts of others, in any order: to filter or merge deltas, or to
/// send them in a format of your own.
pub struct DeltaBuilder<C> {
    /// In no order so far.
    table: Table,
    context: PhantomData<fn() -> C>,
}

impl<C: Context> DeltaBuilder<C> {
    /// One with no changes.
    #[must_use]
    pub fn new() -> Self {
        Self { table: Table::new(C::NAME, false), context: PhantomData }
    }

    /// The delta creates this entity.
    pub fn create(&mut self, id: Entity<C>) {
        self.table.created.push(id.raw);
    }

    /// The delta destroys this entity.
    pub fn destroy(&mut self, id: Entity<C>) {
        self.table.destroyed.push(id.raw);
    }

    /// The delta gives the entity this value. That counts as added if it creates the entity, and
    /// else as changed.
    pub fn write(&mut self, id: Entity<C>, value: Encoded<'_>) {
        let entry = Entry { id: id.raw, kind: ChangeKind::Changed, old: &[], new: value.bytes() };
        self.column(value.component()).push(entry);
    }

    /// The delta takes this component off the entity.
    pub fn remove(&mut self, id: Entity<C>, component: &'static ComponentInfo) {
        let entry = Entry { id: id.raw, kind: ChangeKind::Removed, old: &[], new: &[] };
        self.column(component).push(entry);
    }

    fn column(&mut self, component: &'static ComponentInfo) -> &mut Changes {
        let columns = &mut self.table.columns;
        let position = columns.iter().position(|column| column.component == component);
        let position = position.unwrap_or_else(|| {
            columns.push(Changes::new(component));
            columns.len() - 1
        });
        &mut columns[position]
    }

    /// The delta. Its values are checked when it is applied.
    ///
    /// # Errors
    /// If the parts contradict each other, or a component is of another context.
    pub fn build(self) -> Result<Delta<C>, SaveError> {
        let table = put_in_order(self.table, TypeId::of::<C>());
        table.map(Delta::new).map_err(|error| error.in_context(C::NAME).during("build a delta,"))
    }
}

impl<C: Context> Default for DeltaBuilder<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C> fmt::Debug for DeltaBuilder<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("DeltaBuilder").field(&self.table).finish()
    }
}

/// Sorts a table, and refuses one that no journal could have made.
pub(super) fn put_in_order(mut table: Table, context: TypeId) -> Result<Table, SaveError> {
    table.created.sort_unstable();
    table.destroyed.sort_unstable();
    let mut all = [&table.created[..], &table.destroyed].concat();
    all.sort_unstable();
    check_distinct(all.into_iter(), "it is created or destroyed more than once")?;
    table.columns.retain(|column| !column.is_empty());
    table.columns.sort_by_key(|column| column.component.name);
    let mut previous = None;
    for column in &mut table.columns {
        let component = column.component;
        let checked = match previous.replace(component) {
            _ if (component.context)() != context || component.derived => {
                Err(SaveError::invalid("it is not a component of this context"))
            }
            Some(previous) if previous == component => {
                Err(SaveError::invalid("it is listed twice"))
            }
            _ => sort_rows(column, &table.created, &table.destroyed),
        };
        checked.map_err(|error| error.in_component(component.name))?;
    }
    Ok(table)
}

fn check_distinct(sorted: impl Iterator<Item = RawId>, cause: &str) -> Result<(), SaveError> {
    let mut previous = None;
    match sorted.into_iter().find(|&id| previous.replace(id) == Some(id)) {
        Some(id) => Err(SaveError::invalid(cause).on_entity(id)),
        None => Ok(()),
    }
}

fn sort_rows(
    column: &mut Changes,
    created: &[RawId],
    destroyed: &[RawId],
) -> Result<(), SaveError> {
    let mut entries: Vec<_> = column.entries().collect();
    entries.sort_unstable_by_key(|entry| entry.id);
    check_distinct(entries.iter().map(|entry| entry.id), "it changes more than once")?;
    let mut sorted = Changes::new(column.component);
    for mut entry in entries {
        let is_in = |ids: &[RawId]| ids.binary_search(&entry.id).is_ok();
        let refusal = |cause| Err(SaveError::invalid(cause).on_entity(entry.id));
        match entry.kind {
            ChangeKind::Removed if is_in(created) => return refusal("a new entity cannot lose it"),
            ChangeKind::Removed => {}
            _ if is_in(destroyed) => return refusal("a destroyed entity cannot get it"),
            _ if is_in(created) => (entry.kind, entry.old) = (ChangeKind::Added, &[]),
            _ => {}
        }
        sorted.push(entry);
    }
    *column = sorted;
    Ok(())
}
