//! Works out the net change since the last drain.
//!
//! One touch log notes creations and destructions, and one for each component notes its holders.
//! A drain compares the touched values with its shadows, and brings those up to date as it goes.
//! That runs user code, and if it fails, what was logged is undone.

use super::DeltaSize;
use super::followed::{Followed, Living, Moment, Spare};
use super::log::ChangeLog;
use super::table::Table;
use crate::base::panics::Panics;
use crate::storage::{Entities, Storage};
use crate::watch::{Handle, TouchScope, Touched};
use crate::world::World;
use crate::{ComponentInfo, SaveError};
use std::mem;

const WHAT: &str = "journal";

type Choice = Box<dyn Fn(&'static ComponentInfo) -> bool + Send>;

pub(super) struct Follower {
    pub gives_old_values: bool,
    /// If there is none, all components that are not transient are followed.
    choices: Vec<Choice>,
    /// How many of the context's components `followed` has been chosen from.
    known: usize,
    /// By name.
    followed: Vec<Followed>,
    lifecycle_log: Handle,
    living: Living,
    spare: Spare,
}

/// What a drain has found, with the changes to components still unsorted.
#[derive(Clone)]
pub(super) struct Drained {
    /// It has no columns.
    pub entities: Table,
    /// By name.
    logs: Vec<ChangeLog>,
    pub size: DeltaSize,
}

impl Drained {
    pub fn to_table(&self) -> Table {
        let columns = self.logs.iter().map(|log| log.sorted(self.entities.has_old_values));
        Table { columns: columns.collect(), ..self.entities.clone() }
    }
}

/// Beyond this many touches, looking at all `len` holders costs little more than at those.
fn most_touches(len: usize, storage: &Storage) -> usize {
    (len / 4).max(storage.entities().extent() / 64).max(16)
}

impl Follower {
    pub fn new(world: &mut World) -> Self {
        world.sweep();
        let scope = TouchScope { structure: vec![], values: vec![], lifecycle: true };
        Self {
            gives_old_values: false,
            choices: Vec::new(),
            known: 0,
            followed: Vec::new(),
            lifecycle_log: world.watch.add_touch_log(&mut world.storage, scope, Box::new(())),
            living: Living::default(),
            spare: Spare::default(),
        }
    }

    pub fn is_of(&self, world: &World) -> bool {
        self.lifecycle_log.is_of(world.watch.token())
    }

    pub fn choose(&mut self, choice: Choice) {
        self.choices.push(choice);
        self.known = 0;
    }

    /// Takes account of new choices, and of components that have registered late.
    fn follow_chosen(&mut self, world: &mut World) {
        world.add_new_pools();
        let is_chosen = |component: &'static ComponentInfo| match &self.choices[..] {
            _ if component.derived => false,
            [] => !component.transient,
            choices => choices.iter().any(|choice| choice(component)),
        };
        let pools = world.storage.pools_by_name().map(|(_, pool)| pool.info());
        let chosen: Vec<_> = pools.filter(|&component| is_chosen(component)).collect();
        let earlier = mem::take(&mut self.followed).into_iter();
        let mut earlier = earlier.filter(|it| chosen.contains(&it.component)).peekable();
        for &component in &chosen {
            self.followed.push(earlier.next_if(|it| it.component == component).unwrap_or_else(
                || {
                    let slots = vec![component.slot()];
                    let scope =
                        TouchScope { structure: slots.clone(), values: slots, lifecycle: false };
                    let log = world.watch.add_touch_log(&mut world.storage, scope, Box::new(()));
                    Followed::new(component, log)
                },
            ));
        }
        self.known = world.storage.pools().len();
    }

    #[track_caller]
    pub fn drain(&mut self, world: &mut World) -> Result<Drained, SaveError> {
        let lifecycle_log = world.watch.key_of(&self.lifecycle_log, WHAT);
        world.sweep();
        if self.known != world.storage.pools().len() {
            self.follow_chosen(world);
        }
        let mut entities = Table::new(world.name, self.gives_old_values);
        let touched = world.watch.touches(lifecycle_log);
        self.compare_entities(touched, world.storage.entities(), &mut entities);
        let has_reused_index = entities.created.iter().any(|id| self.living.at(id.index).is_some());
        let logs = self.compare_components(world, has_reused_index);
        let logs = logs.map_err(|error| error.in_context(world.name).during("drain a journal,"))?;

        let World { storage, watch, .. } = world;
        for followed in &self.followed {
            let key = watch.key_of(&followed.touch_log, WHAT);
            watch.clear_touches(key, most_touches(followed.holders(), storage));
        }
        watch.clear_touches(lifecycle_log, most_touches(storage.entities().extent(), storage));
        self.update_living(&entities, storage.entities().extent());
        self.spare.trim();
        Ok(Drained { entities, logs, size: mem::take(&mut self.spare.log.size) })
    }

    /// After an error or a panic, every shadow is as it was.
    fn compare_components(
        &mut self,
        World { storage, watch, .. }: &mut World,
        has_reused_index: bool,
    ) -> Result<Vec<ChangeLog>, SaveError> {
        let Self { followed: all, living, spare, .. } = self;
        let (now, mut logs) = (Moment { storage, living, has_reused_index }, Vec::new());
        let (mut panics, mut result) = (Panics::default(), Ok(()));
        for followed in all.iter_mut() {
            let touched = watch.touches(watch.key_of(&followed.touch_log, WHAT));
            if matches!(touched, Touched::Indices([])) {
                continue;
            }
            panics.run(|| result = followed.compare(touched, now, spare));
            logs.extend(spare.log.finish(followed.component));
            if result.is_err() || panics.any() {
                for log in &logs {
                    let changed = all.iter_mut().filter(|it| it.component == log.component);
                    changed.for_each(|it| it.undo(log));
                }
                spare.log.size = DeltaSize::default();
                break;
            }
        }
        panics.resume();
        result.map(|()| logs)
    }

    fn compare_entities(&self, touched: Touched<'_>, entities: &Entities, table: &mut Table) {
        let compare = |index| {
            let (before, now) = (self.living.at(index), entities.at(index));
            if before != now {
                table.destroyed.extend(before);
                table.created.extend(now);
            }
        };
        match touched {
            Touched::Indices(indices) => indices.iter().copied().for_each(compare),
            Touched::All => {
                (0..entities.extent().max(self.living.0.len()) as u32).for_each(compare)
            }
        }
        table.created.sort_unstable();
        table.destroyed.sort_unstable();
    }

    fn update_living(&mut self, Table { created, destroyed, .. }: &Table, extent: usize) {
        let living = &mut self.living.0;
        destroyed.iter().for_each(|id| living[id.index as usize] = 0);
        living.resize(extent, 0);
        living.shrink_to(2 * extent);
        created.iter().for_each(|id| living[id.index as usize] = id.generation.get());
    }
}
