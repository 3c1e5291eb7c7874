//! Whole columns that enter a context around the write path, as those of a load do.

use super::World;
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{Entities, Rows};

/// Entities that are about to be installed.
pub(crate) struct Incoming<'a> {
    /// In order of name.
    pub columns: &'a [Rows],
    pub arrivals: &'a [RawId],
    /// The entities that stay beside them, if any do.
    pub present: Option<&'a Entities>,
}

/// Why an extension refuses an install.
pub(crate) struct Refusal {
    pub component: &'static ComponentInfo,
    /// That of the entity at fault.
    pub index: u32,
    /// It says `{target}` where it names the `target`.
    pub cause: String,
    /// The entity that the one at fault refers to.
    pub target: Option<RawId>,
}

impl Refusal {
    /// The cause in words. `name` says what the source of the install calls an id.
    pub fn explain(&self, name: impl FnOnce(RawId) -> String) -> String {
        self.cause.replace("{target}", &self.target.map(name).unwrap_or_default())
    }
}

impl World {
    pub fn complete_install(&self, columns: &mut Vec<Rows>) {
        self.extensions.list().iter().for_each(|extension| extension.complete_install(columns));
    }

    pub fn check_install(&self, incoming: &Incoming<'_>) -> Result<(), Refusal> {
        let mut extensions = self.extensions.list().iter();
        extensions.try_for_each(|extension| extension.check_install(self, incoming))
    }

    /// Gives the `arrivals`, which have just been created, their checked columns. Then tells the
    /// watchers of each.
    pub fn install(&mut self, columns: Vec<Rows>, arrivals: &[RawId], panics: &mut Panics) {
        let mut followed = Vec::new();
        for rows in columns {
            let component = rows.values.info();
            if !self.extensions.followers(component.slot()).is_empty() {
                followed.push((component, rows.indices.clone()));
            }
            self.storage.append(component.slot(), rows);
        }
        for (component, holders) in followed {
            self.each_follower(component.slot(), |extension, world| {
                extension.installed(world, component, &holders);
            });
        }
        self.watch.arrived(&self.storage, arrivals, panics);
    }

    /// Destroys every entity, and forgets all that decides an order, before an install that may
    /// bring the same ids back. `Watchers::finish_load` must follow that.
    pub fn clear_for_install(&mut self, panics: &mut Panics) {
        panics.run(|| self.destroy_all());
        self.drop_queued_commands(panics);
        self.storage.forget_orders();
        self.watch.expect_load();
    }

    /// Drops what collectors and extensions have yet to deliver.
    pub fn drop_pending(&mut self, panics: &mut Panics) {
        self.watch.drop_pending(&self.storage, panics);
        self.each_extension(|extension, world| extension.drop_pending(world, panics));
    }
}
