//! A context with its type erased: the storage, its watchers, and the one write path between them.

mod batch;
mod check;
mod defaults;
#[cfg(feature = "serde")]
mod exact;
pub(crate) mod extension;
mod image;
#[cfg(feature = "serde")]
mod install;
mod queue;
mod write;

pub(crate) use check::{Proposed, Recipients};
#[cfg(feature = "serde")]
pub(crate) use exact::{Export, Import};
pub(crate) use image::{Prepared, WorldImage};
#[cfg(feature = "serde")]
pub(crate) use install::{Incoming, Refusal};
pub(crate) use queue::{Action, Queue, Target};
pub(crate) use write::Mode;

use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::component::registry;
use crate::storage::{Audience, ContextState, Locality, Storage, assert_thread_safe};
use crate::watch::{IndexList, Watchers, WeakHandle};
use crate::{AnyEntity, ComponentInfo, Error};
use extension::{Attached, Extensions};
use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) struct World {
    pub storage: Storage,
    pub watch: Watchers,
    pub extensions: Extensions,
    pub defaults: defaults::Defaults,
    pub name: &'static str,
    pub context: TypeId,
    pub locality: Locality,
    /// Finds the queue in the callbacks' buffer. It is set when that is made.
    pub queue_in: Option<fn(&mut dyn Any) -> &mut Queue>,
    /// While set, commands that callbacks queue are left waiting.
    holding: bool,
    /// Commands of callbacks that were skipped because their entity had died.
    pub skipped_commands: usize,
    /// The components that have a `cleanup` option, by name.
    cleanup_slots: Vec<usize>,
    /// Held by the cleanup systems.
    pub cleanup_systems: WeakHandle,
    /// Whether a warning has said that no cleanup systems, or no event systems, are attached.
    pub warned_of_cleanup: bool,
    pub warned_of_events: bool,
    pub spare: Spare,
}

impl ContextState for World {}

const _: fn(World) = |world| {
    let World {
        storage: _,
        watch,
        extensions,
        defaults,
        name,
        context,
        locality,
        queue_in,
        holding,
        skipped_commands,
        cleanup_slots,
        cleanup_systems,
        warned_of_cleanup,
        warned_of_events,
        spare,
    } = world;
    assert_thread_safe(&(watch, extensions, name, context, locality, queue_in, holding, spare));
    assert_thread_safe(&(defaults, skipped_commands, cleanup_slots, cleanup_systems));
    assert_thread_safe(&(warned_of_cleanup, warned_of_events));
};

/// Memory that is kept so that a warm frame allocates nothing. Its contents mean nothing.
#[derive(Default)]
pub(crate) struct Spare {
    slots: Vec<u32>,
    ids: Vec<RawId>,
    commands: Queue,
    /// What the query that is being set up has lent: each slot, and whether it is to be written.
    pub loans: Vec<(usize, bool)>,
    /// For a parallel loop.
    #[cfg(feature = "parallel")]
    pub written: Vec<u32>,
    /// For the migration of an additive load.
    #[cfg(feature = "serde")]
    pub tables: crate::storage::BlankTables,
}

impl World {
    /// # Panics
    /// If two of the context's components have the same name.
    #[track_caller]
    pub fn new(context: TypeId, name: &'static str, locality: Locality) -> Self {
        let mut world = Self::without_pools(context, name, locality, Watchers::new(Arc::default()));
        world.add_new_pools();
        world
    }

    fn without_pools(
        context: TypeId,
        name: &'static str,
        locality: Locality,
        watch: Watchers,
    ) -> Self {
        Self {
            storage: Storage::default(),
            watch,
            extensions: Extensions::default(),
            defaults: defaults::Defaults::default(),
            name,
            context,
            locality,
            queue_in: None,
            holding: false,
            skipped_commands: 0,
            cleanup_slots: Vec::new(),
            cleanup_systems: WeakHandle::default(),
            warned_of_cleanup: false,
            warned_of_events: false,
            spare: Spare::default(),
        }
    }

    /// Moves the world out, leaving an empty one that cost no allocation.
    pub fn take(&mut self) -> Self {
        let watch = Watchers::new(Arc::clone(self.watch.token()));
        std::mem::replace(self, Self::without_pools(self.context, self.name, self.locality, watch))
    }

    /// Makes pools for the components that have registered since the last call.
    #[cold]
    #[track_caller]
    pub fn add_new_pools(&mut self) {
        let (components, known) = (registry::components(self.context), self.storage.pools().len());
        let mut pools = self.storage.pools().iter().enumerate();
        if let Some((_, pool)) =
            pools.find(|(slot, pool)| components.get(*slot) != Some(&pool.info()))
        {
            registry::foreign(pool.info());
        }
        if components.len() == known {
            return;
        }
        let names = |info: &&'static ComponentInfo| {
            let info = *info;
            info.former_names
                .iter()
                .copied()
                .chain([info.name])
                .map(move |name| (name, info.type_name))
        };
        let mut names: Vec<_> = components.iter().flat_map(names).collect();
        names.sort_unstable();
        if let Some(&[(name, first), (_, second)]) =
            names.windows(2).find(|pair| pair[0].0 == pair[1].0)
        {
            panic!(
                "cannot make a `{}` context: its components `{first}` and `{second}` are both named \
                 `{name}`; rename one with `#[component(name = \"..\")]`",
                self.name
            );
        }
        let indices = components[known..].iter().map(|info| IndexList::declared_by(info)).collect();
        self.storage.add_pools(&components);
        let cleaned =
            self.storage.pools_by_name().filter(|(_, pool)| pool.info().cleanup.is_some());
        self.cleanup_slots = cleaned.map(|(slot, _)| slot).collect();
        self.watch.add_slots(&mut self.storage, indices);
        for &component in &components[known..] {
            component.tables().for_each(|Attached(extension)| extension.attach(self, component));
        }
    }

    /// The slot of a component, whose pool exists from here on.
    #[inline]
    #[track_caller]
    pub fn slot(&mut self, info: &'static ComponentInfo) -> usize {
        let slot = info.slot();
        if slot >= self.storage.pools().len() {
            self.add_new_pools();
        }
        slot
    }

    /// Comes before a watcher is made: its matcher's pools must exist.
    #[track_caller]
    pub fn prepare_to_watch(&mut self, matcher: &crate::matcher::Expr) {
        matcher.check_slots(&self.storage);
        let mut last = None;
        matcher.for_each_leaf(&mut |leaf| last = last.max(Some(leaf.slot)));
        if last.is_some_and(|slot| slot >= self.storage.pools().len()) {
            self.add_new_pools();
        }
        self.sweep();
    }

    #[inline]
    pub fn sweep(&mut self) {
        self.watch.sweep(&mut self.storage);
    }

    #[inline]
    pub fn entity(&self, raw: RawId) -> AnyEntity {
        AnyEntity { context: self.name, raw }
    }

    #[inline]
    pub fn check_alive(
        &self,
        id: RawId,
        action: &'static str,
        component: Option<&'static ComponentInfo>,
    ) -> Result<(), Error> {
        if self.storage.entities().contains(id) {
            Ok(())
        } else {
            Err(Error::Dead { action, entity: self.entity(id), component })
        }
    }

    /// The first holder of a component: for a unique one, the only one.
    #[inline]
    pub fn holder(&self, info: &'static ComponentInfo) -> Option<RawId> {
        self.storage.holders_of(self.storage.pool(info)?).ids().next()
    }

    /// Ends an operation: applies what callbacks have queued, then lets a held panic go on.
    #[inline]
    pub fn finish(&mut self, mut panics: Panics) {
        if self.watch.may_have_queued() && !self.holding {
            self.apply_queued(&mut panics);
        }
        panics.resume();
    }

    /// Ends watchers whose handles are gone, makes the calls that a loop has left for later, and
    /// applies commands that are still waiting.
    #[inline]
    pub fn flush(&mut self) {
        self.sweep();
        self.finish(Panics::default());
        self.flush_backlog();
    }

    /// Does nothing unless a loop has left writes for indices and callbacks to see.
    #[inline]
    pub fn flush_backlog(&mut self) {
        if self.watch.has_backlog() {
            self.flush_backlog_now();
        }
    }

    #[cold]
    fn flush_backlog_now(&mut self) {
        // A command may run a loop of its own.
        while self.watch.has_backlog() {
            let mut panics = Panics::default();
            self.watch.catch_up(&self.storage, &mut panics);
            self.finish(panics);
        }
    }

    /// Comes after a sweep, and before a change to the component of `slot`. `finish` must follow.
    ///
    /// Only a component with an index or a callback ends the backlog. Such a write has no quick
    /// path, so when callbacks run never depends on which path was taken.
    #[inline]
    fn catch_up_before(&mut self, slot: usize, panics: &mut Panics) {
        if self.watch.has_backlog()
            && self.storage.pools()[slot].hooks.values == Audience::NewValues
        {
            self.watch.catch_up(&self.storage, panics);
        }
    }

    /// Runs `operation` as one: callbacks' commands wait until it is over.
    pub fn as_one(&mut self, operation: impl FnOnce(&mut Self, &mut Panics)) {
        let (was_holding, mut panics) =
            (std::mem::replace(&mut self.holding, true), Panics::default());
        let mut inner = Panics::default();
        panics.run(|| operation(self, &mut inner));
        self.holding = was_holding;
        inner.run(|| panics.resume());
        self.finish(inner);
    }

    /// Gives back the memory that is not in use.
    pub fn shrink_to_fit(&mut self) {
        self.sweep();
        self.storage.shrink_to_fit();
        self.watch.shrink_to_fit();
        self.extensions.shrink_to_fit();
        self.each_extension(|extension, world| extension.shrink_to_fit(world));
        self.defaults = defaults::Defaults::default();
        self.spare = Spare::default();
    }

    /// Ends a subscription, and says whether it still existed.
    pub fn unsubscribe(&mut self, serial: u64) -> bool {
        self.flush_backlog();
        let mut found = self.watch.unsubscribe(serial);
        self.each_extension(|extension, world| {
            found = found || extension.unsubscribe(world, serial)
        });
        found
    }

    /// The commands that callbacks may have queued, which the caller must take out.
    fn take_queued(&mut self) -> Option<&mut Queue> {
        Some(self.queue_in?(self.watch.take_command_buffer()?))
    }

    /// For when the entities that they are about have been replaced.
    fn drop_queued_commands(&mut self, panics: &mut Panics) {
        panics.drop(self.take_queued().map(std::mem::take));
    }

    /// Works in rounds and not by recursion, so a cascade of any length needs no stack.
    #[cold]
    fn apply_queued(&mut self, panics: &mut Panics) {
        let token = Arc::clone(self.watch.token());
        if token.applying.swap(true, Relaxed) {
            return;
        }
        let mut round = std::mem::take(&mut self.spare.commands);
        while let Some(queue) = self.take_queued() {
            queue.exchange(&mut round);
            while !round.is_empty() {
                panics.run(|| match round.apply(self) {
                    Ok(()) => {}
                    Err(error) => error.raise(),
                });
            }
            self.skipped_commands += round.take_skipped();
        }
        self.spare.commands = round;
        token.applying.store(false, Relaxed);
    }
}
