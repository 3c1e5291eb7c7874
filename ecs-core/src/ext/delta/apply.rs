//! Applies a delta: works out every write, checks the result, and only then changes the context.

use super::ChangeKind;
use super::id_map::Ids;
use super::rules;
use super::table::{Changes, Table};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::error::OrRaise;
use crate::ext::{hierarchy, requirement};
use crate::save::{Scope, single};
use crate::storage::Column;
use crate::world::{Mode, Proposed, Recipients, World};
use crate::{Error, SaveError};
use std::rc::Rc;

const ACTION: &str = "apply a delta to";

/// A delta in the ids of the context.
#[derive(Default)]
pub(super) struct Plan {
    /// Each source, with the id that its entity is going to get.
    pub created: Vec<(RawId, RawId)>,
    pub destroyed: Vec<RawId>,
    /// A component comes after those that it requires.
    pub columns: Vec<Planned>,
}

pub(super) struct Planned {
    /// Entities that live on, and lose the component.
    pub losers: Vec<RawId>,
    pub writes: Writes,
}

/// Values of one component, and who gets each.
pub(super) struct Writes {
    pub holders: Vec<RawId>,
    pub values: Column,
}

pub(super) fn apply(table: &Table, world: &mut World, ids: &mut Ids) -> Result<(), Error> {
    table.columns.iter().for_each(|column| _ = world.slot(column.component));
    let mut plan = Plan::default();
    let checked = plan.fill(table, world, ids).and_then(|()| rules::check(&plan, world));
    if checked.is_err() {
        // Rust leaks a return value if a `Drop` panics after it has been made.
        drop(plan);
        return checked;
    }
    world.as_one(|world, panics| {
        plan.created.iter().for_each(|&(source, local)| ids.insert(source, local));
        table.destroyed.iter().for_each(|&source| ids.remove(source));
        plan.carry_out(world, panics);
    });
    Ok(())
}

fn refusal(table: &Table, source: RawId, error: SaveError) -> Error {
    error.on_entity(source).in_context(table.context).during("apply a delta,").into()
}

/// The living entity that `source` stands for.
fn living(table: &Table, world: &World, ids: &Ids, source: RawId) -> Result<RawId, Error> {
    let Some(local) = ids.local(source) else {
        let cause = "the `IdMap` does not know it; apply the deltas in order, each with that map";
        return Err(refusal(table, source, SaveError::invalid(cause)));
    };
    world.check_alive(local, ACTION, None).map(|()| local)
}

impl Plan {
    fn fill(&mut self, table: &Table, world: &World, ids: &Ids) -> Result<(), Error> {
        let entities = world.storage.entities();
        let is_alive = |&&id: &&RawId| ids.local(id).is_some_and(|local| entities.contains(local));
        if let Some(&source) = table.created.iter().find(is_alive) {
            let cause = "the delta creates it, and it is alive already; apply each delta once";
            return Err(refusal(table, source, SaveError::invalid(cause)));
        }
        self.created = table.created.iter().copied().zip(entities.upcoming()).collect();
        for &source in &table.destroyed {
            self.destroyed.push(living(table, world, ids, source)?);
        }
        let _scope = Scope::mapping(world.context, Rc::new(ids.resolver(&self.created)));
        table.columns.iter().try_for_each(|column| self.add_column(column, table, world, ids))?;
        self.columns.sort_by_cached_key(|column| requirement::depth(column.writes.values.info()));
        Ok(())
    }

    fn add_column(
        &mut self,
        column: &Changes,
        table: &Table,
        world: &World,
        ids: &Ids,
    ) -> Result<(), Error> {
        let writes = Writes { holders: Vec::new(), values: Column::new(column.component) };
        self.columns.push(Planned { losers: Vec::new(), writes });
        let Planned { losers, writes } = self.columns.last_mut().expect("it was pushed just now");
        for entry in column.entries() {
            let id = match table.created.binary_search(&entry.id) {
                Ok(position) => self.created[position].1,
                Err(_) if table.destroyed.binary_search(&entry.id).is_ok() => continue,
                Err(_) => living(table, world, ids, entry.id)?,
            };
            if entry.kind != ChangeKind::Removed {
                let read = single::read(entry.new, &mut writes.values);
                read.map_err(|error| refusal(table, entry.id, error))?;
                writes.holders.push(id);
            } else if world.storage.has(column.component.slot(), id.index) {
                losers.push(id);
            }
        }
        Ok(())
    }

    /// Destructions come last, so that no cascade reaches a holder whose relation the delta changes.
    fn carry_out(self, world: &mut World, panics: &mut Panics) {
        panics.run(|| world.sweep());
        world.storage.file_if_overdue();
        for &(_, id) in &self.created {
            assert_eq!(world.storage.create(), id);
            if world.watch.hears_creation() {
                world.announce_created(id, panics);
            }
        }
        for Planned { losers, writes } in self.columns.iter().rev() {
            remove_from(world, losers, &writes.values, panics);
        }
        let mut positions = Vec::new();
        for Planned { writes, .. } in self.columns {
            positions.extend(hierarchy::positions(&writes.holders, &writes.values));
            writes.carry_out(world, &self.destroyed, panics);
        }
        for &id in &self.destroyed {
            if world.storage.entities().contains(id) {
                panics.run(|| world.destroy(id));
            }
        }
        hierarchy::put_in_order(world, &positions);
        world.defaults.settle();
    }
}

/// Takes the component of `column` off those of `ids` that have it.
fn remove_from(world: &mut World, ids: &[RawId], column: &Column, panics: &mut Panics) {
    for &id in ids {
        if world.storage.has(column.info().slot(), id.index) {
            panics.run(|| world.remove(id, column.info(), None).or_raise());
        }
    }
}

impl Writes {
    /// The result has been checked, so a write can be refused only for an old value that is going
    /// anyway: one that holds its key, or would close a cycle with it. Such values are removed first.
    fn carry_out(self, world: &mut World, destroyed: &[RawId], panics: &mut Panics) {
        let blocked = self.write_what_fits(world, panics).write_what_fits(world, panics);
        let (slot, mut replaced) = (blocked.values.info().slot(), blocked.holders.clone());
        replaced.retain(|id| world.storage.has(slot, id.index));
        remove_from(world, &replaced, &blocked.values, panics);
        let Self { holders, mut values } = blocked.write_what_fits(world, panics);
        if !holders.is_empty() {
            remove_from(world, destroyed, &values, panics);
        }
        let mut holders = holders.into_iter();
        values.drain(|value| {
            let id = holders.next().expect("each value has a holder");
            panics.run(|| world.write(id, value, Mode::Replace).or_raise());
        });
        // A removal and an addition alone would not fire `changed`.
        for id in replaced.into_iter().filter(|id| world.storage.has(slot, id.index)) {
            world.watch.mark_changed(&world.storage, slot, id);
        }
    }

    /// Gives back the writes that the context refuses for now.
    fn write_what_fits(mut self, world: &mut World, panics: &mut Panics) -> Self {
        let (component, mut holders) = (self.values.info(), self.holders.into_iter());
        let mut blocked = Self { holders: Vec::new(), values: Column::new(component) };
        let can_refuse = world.can_refuse(component);
        self.values.drain(|value| {
            let id = holders.next().expect("each value has a holder");
            let write =
                Proposed { component, values: &[value.as_ref()], to: Recipients::Entity(id) };
            if can_refuse && panics.run(|| world.check(&write).is_ok()) != Some(true) {
                blocked.holders.push(id);
                blocked.values.push_owned(value);
            } else {
                panics.run(|| world.write(id, value, Mode::Replace).or_raise());
            }
        });
        blocked
    }
}
