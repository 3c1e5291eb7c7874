//! Moves an accepted save into its context. Nothing here can refuse it.

use super::staged::{Ids, Staged};
use crate::base::panics::Panics;
use crate::save::LoadOptions;
use crate::save::names::Names;
use crate::save::report::Loaded;
use crate::storage::Entities;
use crate::world::World;
use std::mem;

impl Staged {
    /// Moves the entities into `world`, and tells its watchers.
    pub fn install(&mut self, world: &mut World, panics: &mut Panics) {
        match mem::replace(&mut self.ids, Ids::Table(Entities::default())) {
            Ids::Table(table) => world.storage.adopt_entities(table),
            Ids::Used(used) => world.storage.adopt_used_ids(used),
            Ids::Issue { all, dead } => {
                world.storage.reserve_entities(all.len());
                all.into_iter().for_each(|id| assert_eq!(world.storage.create(), id));
                dead.into_iter().for_each(|id| world.storage.use_up(id));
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

    pub fn commit(mut self, world: &mut World, options: &LoadOptions) -> Loaded {
        let additive = options.additive;
        world.as_one(|world, panics| {
            panics.run(|| world.sweep());
            if !additive {
                panics.run(|| world.destroy_all());
                // They are about the entities that have gone, whose ids are about to come back.
                let commands = world.watch.callbacks.commands.as_mut();
                panics.drop(commands.map(|commands| mem::take(commands.queue())));
                world.storage.forget_orders();
                world.watch.expect_load();
            }
            if options.restart {
                world.watch.drop_pending(&world.storage, panics);
                world.messages.clear(panics);
            }
            self.install(world, panics);
            if !additive {
                let collectors = &mut world.watch.collectors;
                (0..collectors.list.len())
                    .for_each(|at| collectors.merge_returned_ids(at, &world.storage));
            }
        });
        let Self { arrivals: ids, names: Names { mapped, .. }, dangling, .. } = self;
        Loaded { context: world.context, name: world.name, ids, mapped, dangling }
    }
}
