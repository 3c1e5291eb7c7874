//! The entities of a save with their final ids, not yet in a context.

use crate::base::id::RawId;
use crate::save::SaveError;
use crate::save::draft::Draft;
use crate::save::id::Written;
use crate::save::names::Names;
use crate::storage::{Entities, Rows, UsedIds};
use std::collections::HashSet;
use std::mem;

/// What becomes of a context's ids.
pub(super) enum Ids {
    /// They become these.
    Table(Entities),
    /// The context issues these, and at once uses up the `dead` among them.
    Issue { all: Vec<RawId>, dead: Vec<RawId> },
    /// They gain those that the migration of an additive load has used.
    Used(UsedIds),
}

/// All that one context is to get.
pub(super) struct Converted {
    pub ids: Ids,
    /// In order of name.
    pub columns: Vec<Rows>,
    /// The entities, in the order in which they are announced.
    pub arrivals: Vec<RawId>,
    pub names: Names,
    /// The ids that an additive load makes dead, each with what the save has in its place.
    pub dangling: Vec<(Written, RawId)>,
}

impl Converted {
    pub fn new(draft: Draft<'_>, mut names: Names, additive: bool) -> Result<Self, SaveError> {
        let mut columns: Vec<_> = draft.columns.into_values().collect();
        if let Some(table) = draft.exact {
            let mut arrivals = Vec::with_capacity(table.len());
            table.iter().for_each(|id| arrivals.push(id));
            return Ok(Self {
                ids: Ids::Table(table),
                columns,
                arrivals,
                names,
                dangling: Vec::new(),
            });
        }
        let holders = columns.iter_mut().flat_map(|rows| &mut rows.indices);
        holders.for_each(|holder| *holder = names.ids[*holder as usize].index);
        let (arrivals, mut dangling) = (names.ids.clone(), Vec::new());
        let ids = if additive {
            let (all, mut dead) = (mem::take(&mut names.issued), Vec::new());
            if all.len() > arrivals.len() {
                let alive: HashSet<_> = arrivals.iter().collect();
                dead.extend(all.iter().filter(|id| !alive.contains(id)));
                dangling.extend(names.mapped.extract_if(.., |_, id| !alive.contains(id)));
            }
            Ids::Issue { all, dead }
        } else {
            Ids::Table(names.table()?)
        };
        Ok(Self { ids, columns, arrivals, names, dangling })
    }

    /// An id inside a component as the save has it, for a message.
    pub fn describe_target(&self, id: RawId) -> String {
        let written = self.dangling.iter().find(|at| at.1 == id);
        written.map_or_else(|| id.to_string(), |at| at.0.to_string())
    }

    /// The entity at an index as the save has it, for a message.
    pub fn describe(&self, index: u32) -> String {
        match self.names.ids.iter().position(|id| id.index == index) {
            Some(position) => self.names.describe(position),
            None => {
                let id = self.arrivals.iter().find(|id| id.index == index);
                id.map(RawId::to_string).unwrap_or_default()
            }
        }
    }
}
