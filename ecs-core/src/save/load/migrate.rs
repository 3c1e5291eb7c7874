//! Runs the user's migration steps on the entities of an older save.

use super::staged::{Ids, Staged};
use crate::id::RawId;
use crate::save::{LoadOptions, SaveError, SaveErrorKind};
use crate::storage::Entities;
use crate::world::World;
use std::collections::HashSet;

impl Staged {
    /// Runs the user's steps in a context of their own, so that a failure leaves nothing behind.
    pub fn migrate(
        &mut self,
        world: &World,
        options: &LoadOptions,
        version: u32,
    ) -> Result<(), SaveError> {
        let steps = options.migrations.iter();
        let mut steps =
            steps.filter(|step| step.context == world.context && version < step.before).peekable();
        if steps.peek().is_none() {
            return Ok(());
        }
        self.check(world, false)?;
        let (present, mut scratch) =
            (world.storage.entities(), World::new(world.context, world.name, world.local));
        if options.additive {
            // The present entities' indices count as retired here, so both issue the same ids.
            let table = Entities::from_parts(vec![0; present.extent()], present.free().to_vec());
            let table = table.expect("the context's own ids are in order");
            scratch.storage.adopt_entities(table.with_floor(present.floor()));
        }
        scratch.as_one(|scratch, panics| self.install(scratch, panics));
        for step in steps {
            (step.run)(&mut scratch).map_err(|error| {
                let cause = format!("the migration to version {} failed: {error}", step.before);
                SaveError::new(SaveErrorKind::Migration, cause)
            })?;
        }
        let (mut table, columns) = scratch.storage.dismantle();
        let loaded: HashSet<_> = self.arrivals.iter().copied().collect();
        self.arrivals.retain(|&id| table.contains(id));
        self.arrivals.extend(table.iter().filter(|id| !loaded.contains(id)));
        self.names.mapped.retain(|_, id| table.contains(*id));
        if options.additive {
            table = merged(present, &table).ok_or_else(|| {
                let cause = "a migration of an additive load replaced its whole context";
                SaveError::new(SaveErrorKind::Migration, cause)
            })?;
        }
        (self.ids, self.columns) = (Ids::Table(table), columns);
        // A step may have used a component for the first time, whose index `world` lacks.
        let known = world.storage.pools().len();
        if let Some(rows) = self.columns.iter().find(|rows| rows.values.info().slot() >= known) {
            let cause = "a migration added it before it was known; `register` it first";
            let error = SaveError::new(SaveErrorKind::Migration, cause);
            return Err(error.in_component(rows.values.info().name));
        }
        Ok(())
    }
}

/// The ids of `added` with the living of `present`, if none is an id that `present` has issued.
fn merged(present: &Entities, added: &Entities) -> Option<Entities> {
    let mut next = vec![None; present.extent()];
    present.free().iter().for_each(|id| next[id.index as usize] = Some(id.generation));
    let is_fresh = |id: RawId| {
        let next = next.get(id.index as usize).copied().unwrap_or(Some(present.floor()));
        next.is_some_and(|next| next <= id.generation)
    };
    let mut ids = added.iter().chain(added.free().iter().copied());
    if added.extent() < present.extent() || added.floor() < present.floor() || !ids.all(is_fresh) {
        return None;
    }
    let mut generations = added.generations().to_vec();
    present.iter().for_each(|id| generations[id.index as usize] = id.generation.get());
    Entities::from_parts(generations, added.free().to_vec())
        .ok()
        .map(|ids| ids.with_floor(added.floor()))
}
