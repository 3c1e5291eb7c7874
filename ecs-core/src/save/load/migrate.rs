//! Runs the user's migration steps on the entities of an older save.

use super::converted::{Converted, Ids};
use crate::base::id::RawId;
use crate::save::{LoadOptions, SaveError, SaveErrorKind};
use crate::storage::BlankTables;
use crate::world::World;
use std::collections::{BTreeSet, HashSet};
use std::mem;

/// How many of the context's free ids the steps of an additive load can use, beyond those of the
/// file's entities. Further entities get new indices.
const IDS_FOR_STEPS: usize = 256;

impl Converted {
    /// The bound entities that must be alive in the steps' context: none, unless an extension would
    /// refuse the save without them.
    fn stand_ins(&self, world: &World, options: &LoadOptions) -> Result<Vec<RawId>, SaveError> {
        let alone = self.check_rules(world, None);
        if alone.is_ok() || !options.additive {
            return alone.map(|()| Vec::new());
        }
        let present = world.storage.entities();
        self.check_rules(world, Some(present))?;
        let bound = options.bound.iter().filter(|at| at.0 == world.context).map(|at| at.2);
        Ok(Vec::from_iter(BTreeSet::from_iter(bound.filter(|&id| present.contains(id)))))
    }

    /// Runs the user's steps in a context of their own, so that a failure leaves nothing behind.
    pub fn migrate(
        &mut self,
        world: &World,
        options: &LoadOptions,
        version: u32,
        tables: &mut BlankTables,
    ) -> Result<(), SaveError> {
        let steps = options.migrations.iter();
        let mut steps =
            steps.filter(|step| step.context == world.context && version < step.before).peekable();
        if steps.peek().is_none() {
            return Ok(());
        }
        let stand_ins = self.stand_ins(world, options)?;
        self.check_all_keys(world, false)?;
        let mut scratch = World::new(world.context, world.name, world.locality);
        let (present, mut lent) = (world.storage.entities(), 0);
        if let Ids::Issue { all, .. } = &self.ids {
            lent = present.free().len().min(all.len() + IDS_FOR_STEPS);
            scratch.storage.continue_from(&world.storage, lent, mem::take(tables));
            stand_ins.iter().for_each(|&id| scratch.storage.add_stand_in(id));
        }
        scratch.as_one(|scratch, panics| self.install(scratch, panics));
        for step in steps {
            (step.run)(&mut scratch).map_err(|error| {
                let cause = format!("the migration to version {} failed: {error}", step.before);
                SaveError::new(SaveErrorKind::Migration, cause)
            })?;
        }
        if let Some(id) = stand_ins.into_iter().find(|&id| !scratch.storage.remove_stand_in(id)) {
            let cause = format!(
                "a migration changed or destroyed {:?}, which is bound and not part of the save; \
                 do that after the load",
                world.entity(id)
            );
            return Err(SaveError::new(SaveErrorKind::Migration, cause));
        }
        let ids = scratch.storage.entities();
        self.arrivals.retain(|&id| ids.contains(id));
        self.names.mapped.retain(|_, id| ids.contains(*id));
        let loaded: HashSet<_> = self.arrivals.iter().copied().collect();
        if options.additive {
            let used;
            (used, self.columns, *tables) =
                scratch.storage.dismantle_scratch(present, lent).ok_or_else(|| {
                    let cause = "a migration of an additive load replaced its whole context";
                    SaveError::new(SaveErrorKind::Migration, cause)
                })?;
            self.arrivals.extend(used.alive.iter().filter(|id| !loaded.contains(id)));
            self.ids = Ids::Used(used);
        } else {
            let (table, columns) = scratch.storage.dismantle();
            self.arrivals.extend(table.iter().filter(|id| !loaded.contains(id)));
            (self.ids, self.columns) = (Ids::Table(table), columns);
        }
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
