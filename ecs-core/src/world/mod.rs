//! A context with its type erased: the storage, its watchers, and the one write path between them.

mod batch;
mod write;

pub(crate) use write::Mode;

use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::context::commands::Queue;
use crate::ext::hierarchy::Hierarchy;
use crate::ext::message::Messages;
use crate::storage::Storage;
use crate::storage::component::registry;
use crate::watch::{IndexList, Watchers, WeakHandle};
use crate::{AnyEntity, ComponentInfo, Error};
use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) struct World {
    pub storage: Storage,
    pub watch: Watchers,
    pub messages: Messages,
    pub hierarchy: Hierarchy,
    pub name: &'static str,
    pub context: TypeId,
    /// Whether it must stay on its thread.
    pub local: bool,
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

/// Memory that is kept so that a warm frame allocates nothing. Its contents mean nothing.
#[derive(Default)]
pub(crate) struct Spare {
    slots: Vec<u32>,
    ids: Vec<RawId>,
    commands: Queue,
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
    pub fn new(context: TypeId, name: &'static str, local: bool) -> Self {
        let mut world = Self::without_pools(context, name, local, Watchers::new(Arc::default()));
        world.add_new_pools();
        world
    }

    fn without_pools(context: TypeId, name: &'static str, local: bool, watch: Watchers) -> Self {
        Self {
            storage: Storage::default(),
            watch,
            messages: Messages::default(),
            hierarchy: Hierarchy::default(),
            name,
            context,
            local,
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
        let watch = Watchers::new(Arc::clone(&self.watch.token));
        std::mem::replace(self, Self::without_pools(self.context, self.name, self.local, watch))
    }

    /// Makes pools for the components that have registered since the last call.
    #[cold]
    #[track_caller]
    pub fn add_new_pools(&mut self) {
        let (components, known) = (registry::components(self.context), self.storage.pools().len());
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
        if self.watch.callbacks.may_have_queued && !self.holding {
            self.apply_queued(&mut panics);
        }
        panics.resume();
    }

    /// Applies commands that are still waiting, and ends watchers whose handles are gone.
    #[inline]
    pub fn flush(&mut self) {
        self.sweep();
        self.finish(Panics::default());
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

    /// Works in rounds and not by recursion, so a cascade of any length needs no stack.
    #[cold]
    fn apply_queued(&mut self, panics: &mut Panics) {
        let token = Arc::clone(&self.watch.token);
        if token.applying.swap(true, Relaxed) {
            return;
        }
        let mut round = std::mem::take(&mut self.spare.commands);
        while std::mem::take(&mut self.watch.callbacks.may_have_queued) {
            let Some(commands) = &mut self.watch.callbacks.commands else { break };
            commands.queue().exchange(&mut round);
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
