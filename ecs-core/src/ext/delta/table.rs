//! What a delta holds, whatever the type of its context.

use super::{Change, ChangeKind};
use crate::base::id::RawId;
use crate::{AnyEntity, ComponentInfo};
use std::fmt;

#[derive(Clone)]
pub(super) struct Table {
    pub context: &'static str,
    /// Whether each value that was changed or removed is there too.
    pub has_old_values: bool,
    /// Each ascending, and no id is in both.
    pub created: Vec<RawId>,
    pub destroyed: Vec<RawId>,
    /// By name. None is empty.
    pub columns: Vec<Changes>,
}

/// The changes to one component.
#[derive(Clone)]
pub(super) struct Changes {
    pub component: &'static ComponentInfo,
    /// By ascending id, each id once.
    rows: Vec<Row>,
    /// For each row its old value and then its new one, if it has them.
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Row {
    id: RawId,
    kind: ChangeKind,
    old_end: usize,
    new_end: usize,
}

/// One row with its values. A value that it lacks is empty, and so is a flag's.
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub id: RawId,
    pub kind: ChangeKind,
    pub old: &'a [u8],
    pub new: &'a [u8],
}

impl Changes {
    pub fn new(component: &'static ComponentInfo) -> Self {
        Self { component, rows: Vec::new(), bytes: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn reserve(&mut self, rows: usize, bytes: usize) {
        self.rows.reserve_exact(rows);
        self.bytes.reserve_exact(bytes);
    }

    #[inline]
    pub fn push(&mut self, Entry { id, kind, old, new }: Entry<'_>) {
        self.bytes.extend_from_slice(old);
        let old_end = self.bytes.len();
        self.bytes.extend_from_slice(new);
        self.rows.push(Row { id, kind, old_end, new_end: self.bytes.len() });
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'_>> + Clone {
        (0..self.rows.len()).map(|position| {
            let start = position.checked_sub(1).map_or(0, |before| self.rows[before].new_end);
            let Row { id, kind, old_end, new_end } = self.rows[position];
            Entry { id, kind, old: &self.bytes[start..old_end], new: &self.bytes[old_end..new_end] }
        })
    }
}

impl Table {
    pub fn new(context: &'static str, has_old_values: bool) -> Self {
        Self { context, has_old_values, created: vec![], destroyed: vec![], columns: vec![] }
    }

    pub fn is_empty(&self) -> bool {
        self.created.is_empty() && self.destroyed.is_empty() && self.columns.is_empty()
    }

    pub fn entity(&self, raw: RawId) -> AnyEntity {
        AnyEntity { context: self.context, raw }
    }

    pub fn changes<Id>(
        &self,
        typed: impl Fn(RawId) -> Id + Copy,
    ) -> impl Iterator<Item = Change<'_, Id>> + Clone {
        let has_old_value = self.has_old_values;
        self.columns.iter().flat_map(move |column| {
            let component = column.component;
            let change = move |entry: Entry<'_>| typed(entry.id);
            (column.entries()).map(move |entry| Change {
                entity: change(entry),
                component,
                entry,
                has_old_value,
            })
        })
    }

    pub fn inverse(&self) -> Option<Self> {
        let invert = |column: &Changes| {
            let mut inverse = Changes::new(column.component);
            inverse.reserve(column.rows.len(), column.bytes.len());
            for Entry { id, kind, old, new } in column.entries() {
                let kind = match kind {
                    ChangeKind::Added => ChangeKind::Removed,
                    ChangeKind::Changed => ChangeKind::Changed,
                    ChangeKind::Removed => ChangeKind::Added,
                };
                inverse.push(Entry { id, kind, old: new, new: old });
            }
            inverse
        };
        self.has_old_values.then(|| Self {
            created: self.destroyed.clone(),
            destroyed: self.created.clone(),
            columns: self.columns.iter().map(invert).collect(),
            ..*self
        })
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |ids: &[RawId]| Vec::from_iter(ids.iter().map(|&id| self.entity(id)));
        f.debug_struct("Delta")
            .field("created", &named(&self.created))
            .field("destroyed", &named(&self.destroyed))
            .field("changes", &Vec::from_iter(self.changes(|id| self.entity(id))))
            .finish()
    }
}
