//! What a save holds, borrowed from a context or a snapshot, in the one order in which it is written.

use super::{SaveError, SaveErrorKind};
use crate::ComponentInfo;
use crate::id::RawId;
use crate::snapshot::Part;
use crate::storage::{Column, Entities, ValueRef};
use crate::world::World;
use std::borrow::Cow;
use std::num::NonZeroU32;

pub(super) struct State<'a> {
    pub name: &'static str,
    pub entities: &'a Entities,
    /// The components in use that are not transient, by name.
    pub columns: Vec<Holders<'a>>,
}

/// One component's holders, by ascending index.
pub(super) struct Holders<'a> {
    pub indices: Cow<'a, [u32]>,
    /// The row of each, unless that is its position.
    pub rows: Option<Vec<u32>>,
    pub values: &'a Column,
}

impl<'a> Holders<'a> {
    fn new(indices: &'a [u32], values: &'a Column, extent: usize) -> Self {
        // Not `is_sorted`, which stops early and so is not vectorised.
        let pairs = indices.iter().zip(&indices[1..]);
        if pairs.fold(true, |sorted, (a, b)| sorted & (a < b)) {
            return Self { indices: indices.into(), rows: None, values };
        }
        let mut rows: Vec<u32>;
        if indices.len() < extent / 16 {
            rows = (0..indices.len() as u32).collect();
            rows.sort_unstable_by_key(|&row| indices[row as usize]);
        } else {
            rows = vec![u32::MAX; extent];
            (0..).zip(indices).for_each(|(row, &index)| rows[index as usize] = row);
            rows.retain(|&row| row != u32::MAX);
        }
        let indices = rows.iter().map(|&row| indices[row as usize]).collect();
        Self { indices, rows: Some(rows), values }
    }

    pub fn info(&self) -> &'static ComponentInfo {
        self.values.info()
    }

    pub fn value(&self, position: usize) -> ValueRef<'a> {
        self.values.get(self.rows.as_ref().map_or(position, |rows| rows[position] as usize))
    }
}

impl<'a> State<'a> {
    pub fn of_world(world: &'a World) -> Self {
        let pools = world.storage.pools_by_name().map(|(_, pool)| (pool.indices(), pool.values()));
        Self::new(world.name, world.storage.entities(), pools)
    }

    pub fn of_part(part: &'a Part) -> Self {
        let pools = part.storage.pools_by_name().map(|pool| (&pool.indices[..], &pool.values));
        Self::new(part.name, part.storage.entities(), pools)
    }

    fn new(
        name: &'static str,
        entities: &'a Entities,
        pools: impl Iterator<Item = (&'a [u32], &'a Column)>,
    ) -> Self {
        let saved = pools.filter(|(_, values)| values.len() > 0 && !values.info().transient);
        let columns =
            saved.map(|(indices, values)| Holders::new(indices, values, entities.extent()));
        Self { name, entities, columns: columns.collect() }
    }

    /// The ids that are issued next, in order. The indices above all others follow, so the first
    /// of those is listed only if it comes after a retired one, which nothing else would show.
    pub fn free(&self) -> Vec<RawId> {
        let mut free: Vec<_> = self.entities.free().iter().rev().copied().collect();
        let extent = self.entities.extent() as u32;
        if let Some(last) = extent.checked_sub(1)
            && self.entities.at(last).is_none()
            && free.iter().all(|id| id.index != last)
        {
            free.push(RawId { index: extent, generation: NonZeroU32::MIN });
        }
        free
    }

    /// The error for a component, or for its value at a position, that cannot be written.
    pub fn refuse(&self, column: &Holders<'_>, position: Option<usize>, cause: &str) -> SaveError {
        let error = SaveError::new(SaveErrorKind::Unsupported, cause);
        let error = error.in_context(self.name).in_component(column.info().name);
        match position.and_then(|position| self.entities.at(column.indices[position])) {
            Some(id) => error.on_entity(id),
            None => error,
        }
    }

    /// Refuses a state that would be saved with something left out, or could not be loaded.
    pub fn check(&self, to_be_loaded: bool) -> Result<(), SaveError> {
        for column in &self.columns {
            let info = column.info();
            let lacks = match (info.saver, info.loader) {
                (None, None) if to_be_loaded => "`Serialize` and `Deserialize`",
                (None, _) => "`Serialize`",
                (_, None) if to_be_loaded => "`Deserialize`",
                _ if to_be_loaded && info.name == super::text_write::ID => {
                    let cause = "an entity's own id is saved under that name; \
                                 choose another with `#[component(name = \"..\")]`";
                    return Err(self.refuse(column, None, cause));
                }
                _ => continue,
            };
            let cause = format!(
                "`{info}` is in use and lacks {lacks}; derive that, \
                 or leave it out with `#[component(transient)]`"
            );
            return Err(self.refuse(column, None, &cause));
        }
        Ok(())
    }
}

/// Refuses contexts that a save could not tell apart.
pub(super) fn check_distinct(names: impl Iterator<Item = &'static str>) -> Result<(), SaveError> {
    let mut names: Vec<_> = names.collect();
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => {
            let cause = "two of the contexts have this name; rename one, or save them apart";
            Err(SaveError::new(SaveErrorKind::Unsupported, cause).in_context(pair[0]))
        }
        None => Ok(()),
    }
}
