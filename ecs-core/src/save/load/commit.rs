//! Moves an accepted save into its context. Nothing here can refuse it.

use super::converted::{Converted, Ids};
use crate::base::panics::Panics;
use crate::save::LoadOptions;
use crate::save::names::Names;
use crate::save::report::Loaded;
use crate::storage::Entities;
use crate::world::World;
use std::mem;

impl Converted {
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
        world.install(mem::take(&mut self.columns), &self.arrivals, panics);
    }

    pub fn commit(mut self, world: &mut World, options: &LoadOptions) -> Loaded {
        let additive = options.additive;
        world.as_one(|world, panics| {
            panics.run(|| world.sweep());
            if !additive {
                world.clear_for_install(panics);
            }
            if options.restart {
                world.drop_pending(panics);
            }
            self.install(world, panics);
            if !additive {
                world.watch.finish_load(&world.storage);
            }
        });
        self.into_report(world)
    }

    pub fn into_report(self, world: &World) -> Loaded {
        let Self { arrivals: ids, names: Names { mapped, .. }, dangling, .. } = self;
        Loaded { context: world.context, name: world.name, ids, mapped, dangling: dangling.len() }
    }
}
