//! The steps of a load: read, check, migrate, and only then change the contexts.

use super::draft::{Draft, Read, Reading};
use super::names::Names;
use super::report::Loaded;
use super::state::check_distinct;
use super::{LoadOptions, LoadReport, SaveError, SaveErrorKind};
use crate::Error;
use crate::hierarchy::check_links;
use crate::id::RawId;
use crate::panics::Panics;
use crate::storage::{Entities, Rows, ValueRef};
use crate::world::World;
use std::collections::HashSet;
use std::mem;

/// What becomes of a context's ids.
enum Ids {
    /// They become these.
    Table(Entities),
    /// The context issues these, and at once uses up the `dead` among them.
    Issue { all: Vec<RawId>, dead: Vec<RawId> },
}

/// All that one context is to get.
struct Staged {
    ids: Ids,
    /// In order of name.
    columns: Vec<Rows>,
    /// The entities, in the order in which they are announced.
    arrivals: Vec<RawId>,
    names: Names,
    dangling: usize,
}

/// The save names at most `most` ids.
pub(super) fn run(
    options: &LoadOptions,
    mut worlds: Vec<&mut World>,
    most: usize,
    read: &mut dyn FnMut(&mut Reading<'_>) -> Result<(), SaveError>,
) -> Result<LoadReport, SaveError> {
    check_distinct(worlds.iter().map(|world| world.name))?;
    for conversion in &options.conversions {
        conversion.info.slot();
    }
    worlds.iter_mut().for_each(|world| world.add_new_pools());
    let shared: Vec<&World> = worlds.iter().map(|world| &**world).collect();
    let mut reading = Reading::new(options, &shared, most);
    read(&mut reading)?;
    let Read { contexts, version, skipped } = reading.finish()?;

    let mut staged = Vec::new();
    for (draft, names) in contexts {
        let world = draft.world;
        let stage = || {
            let mut staged = Staged::new(draft, names, options.additive)?;
            staged.migrate(world, options, version)?;
            staged.check(world, options.additive).map(|()| staged)
        };
        staged.push(stage().map_err(|error: SaveError| error.in_context(world.name))?);
    }

    let (mut panics, mut contexts) = (Panics::default(), Vec::new());
    for (world, staged) in worlds.into_iter().zip(staged) {
        contexts.extend(panics.run(|| staged.commit(world, options.additive)));
    }
    panics.resume();
    Ok(LoadReport { version, skipped, contexts })
}

impl Staged {
    fn new(draft: Draft<'_>, mut names: Names, additive: bool) -> Result<Self, SaveError> {
        let mut columns: Vec<_> = draft.columns.into_values().collect();
        if let Some(table) = draft.exact {
            let mut arrivals = Vec::with_capacity(table.len());
            table.iter().for_each(|id| arrivals.push(id));
            return Ok(Self { ids: Ids::Table(table), columns, arrivals, names, dangling: 0 });
        }
        let holders = columns.iter_mut().flat_map(|rows| &mut rows.indices);
        holders.for_each(|holder| *holder = names.ids[*holder as usize].index);
        let (arrivals, mut dangling) = (names.ids.clone(), 0);
        let ids = if additive {
            let (all, mut dead) = (mem::take(&mut names.issued), Vec::new());
            if all.len() > arrivals.len() {
                let alive: HashSet<_> = arrivals.iter().collect();
                dead.extend(all.iter().filter(|id| !alive.contains(id)));
                names.mapped.retain(|_, id| alive.contains(id));
            }
            dangling = dead.len();
            Ids::Issue { all, dead }
        } else {
            Ids::Table(names.table()?)
        };
        Ok(Self { ids, columns, arrivals, names, dangling })
    }

    /// The entity at an index as the save has it, for a message.
    fn describe(&self, index: u32) -> String {
        match self.names.ids.iter().position(|id| id.index == index) {
            Some(position) => self.names.describe(position),
            None => {
                let id = self.arrivals.iter().find(|id| id.index == index);
                id.map(RawId::to_string).unwrap_or_default()
            }
        }
    }

    /// Refuses what `world` could not hold. With `beside`, its present entities count too.
    fn check(&self, world: &World, beside: bool) -> Result<(), SaveError> {
        let present = beside.then(|| world.storage.entities());
        check_links(&self.columns, &self.arrivals, present, |index| self.describe(index))?;
        for Rows { indices, values } in &self.columns {
            let info = values.info();
            let keys = world.watch.indices.of(info.slot()).iter();
            if values.len() == 0 || !(info.unique || keys.into_iter().any(|at| at.is_primary())) {
                continue;
            }
            let values: Vec<_> = (0..values.len()).map(|row| values.get(row)).collect();
            let check = |values: &[ValueRef<'_>]| world.check_new_holders(info, values, beside);
            if check(&values).is_ok() {
                continue;
            }
            let rows: Vec<usize> = (0..values.len()).collect();
            let second = rows.partition_point(|&row| check(&values[..=row]).is_ok());
            let second = second.min(values.len() - 1);
            let clashes = |&row: &usize| check(&[values[row], values[second]]).is_err();
            let (kind, what, holder) = match check(&values[..=second]) {
                Err(Error::DuplicateKey { holder, key, .. }) => {
                    let key = key.map(|key| format!(" {key}")).unwrap_or_default();
                    (
                        SaveErrorKind::DuplicateKey,
                        format!("its primary key{key} belongs to"),
                        holder,
                    )
                }
                Err(Error::UniqueTaken { holder, .. }) => {
                    (SaveErrorKind::UniqueTaken, "it is unique, and belongs to".into(), holder)
                }
                _ => (SaveErrorKind::DuplicateKey, "its primary key belongs to".into(), None),
            };
            let holder = match (holder, (0..second).find(clashes)) {
                (Some(holder), _) => format!("{holder:?}, which is in the context already"),
                (_, Some(first)) => format!("entity `{}`", self.describe(indices[first])),
                _ => "another entity".into(),
            };
            let error = SaveError::new(kind, format_args!("{what} {holder}"));
            return Err(error.on_entity(self.describe(indices[second])).in_component(info.name));
        }
        Ok(())
    }

    /// Runs the user's steps in a context of their own, so that a failure leaves nothing behind.
    fn migrate(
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
            scratch.storage.adopt_entities(table.expect("the context's own ids are in order"));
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

    /// Moves the entities into `world`, and tells its watchers.
    fn install(&mut self, world: &mut World, panics: &mut Panics) {
        match mem::replace(&mut self.ids, Ids::Table(Entities::default())) {
            Ids::Table(table) => world.storage.adopt_entities(table),
            Ids::Issue { all, dead } => {
                world.storage.reserve_entities(all.len());
                all.into_iter().for_each(|id| assert_eq!(world.storage.create(), id));
                dead.into_iter().for_each(|id| world.storage.burn(id));
            }
        }
        for rows in self.columns.drain(..) {
            let info = rows.values.info();
            let children = info.link.map(|_| rows.indices.clone());
            world.storage.append(info.slot(), rows);
            children.inspect(|children| world.adopt_children(info, children));
        }
        world.watch.arrived(&world.storage, &self.arrivals, panics);
    }

    fn commit(mut self, world: &mut World, additive: bool) -> Loaded {
        world.as_one(|world, panics| {
            panics.run(|| world.sweep());
            if !additive {
                panics.run(|| world.destroy_all());
                // They are about the entities that have gone, whose ids are about to come back.
                let commands = world.watch.callbacks.commands.as_mut();
                panics.drop(commands.map(|commands| mem::take(commands.queue())));
                world.storage.forget_queries();
                world.watch.collectors.expect_old_ids();
            }
            self.install(world, panics);
            if !additive {
                let collectors = &mut world.watch.collectors;
                (0..collectors.list.len()).for_each(|at| collectors.revive(at, &world.storage));
            }
        });
        let Self { arrivals: ids, names: Names { mapped, .. }, dangling, .. } = self;
        Loaded { context: world.context, name: world.name, ids, mapped, dangling }
    }
}

/// The ids of `added` with the living of `present`, if none is an id that `present` has issued.
fn merged(present: &Entities, added: &Entities) -> Option<Entities> {
    let mut next = vec![None; present.extent()];
    present.free().iter().for_each(|id| next[id.index as usize] = Some(id.generation));
    let is_fresh = |id: RawId| {
        next.get(id.index as usize).is_none_or(|next| next.is_some_and(|at| at <= id.generation))
    };
    let mut ids = added.iter().chain(added.free().iter().copied());
    if added.extent() < present.extent() || !ids.all(is_fresh) {
        return None;
    }
    let mut generations = added.generations().to_vec();
    present.iter().for_each(|id| generations[id.index as usize] = id.generation.get());
    Entities::from_parts(generations, added.free().to_vec()).ok()
}
