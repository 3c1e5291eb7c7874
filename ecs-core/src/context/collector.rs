//! Collectors: the entities for which a trigger has fired.

use crate::storage::typed_ids;
use crate::watch::Handle;
use crate::{Context, Entity, Store, Trigger};
use std::fmt;
use std::marker::PhantomData;

/// Gathers the entities for which a trigger fires: each once, in the order of their first trigger.
///
/// It is unfiltered: an entity stays until it is cleared, even if the change is undone or the
/// entity destroyed. This is a handle. The collector ends when the last clone is dropped, and each
/// method panics if given another context.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// let mut game = GameContext::new();
/// let orc = game.create_entity().add_health(3).id();
/// let hurt = game.create_collector(GameMatcher::health().changed());
///
/// game.entity_mut(orc).replace_health(2).replace_health(1);
/// assert_eq!(hurt.drain(&mut game), [orc]);
/// assert!(hurt.entities(&game).is_empty());
/// ```
#[must_use = "a collector ends when its last handle is dropped"]
pub struct Collector<C> {
    handle: Handle,
    context: PhantomData<fn(C) -> C>,
}

impl<C: Context> Store<C> {
    /// A new collector, active and empty.
    pub fn create_collector(&mut self, trigger: Trigger<C>) -> Collector<C> {
        self.collector(trigger, false)
    }

    /// See `Watchers::add_collector` for `for_system`.
    pub(crate) fn collector(&mut self, trigger: Trigger<C>, for_system: bool) -> Collector<C> {
        let world = self.world_mut();
        trigger.clauses.iter().for_each(|clause| world.prepare_to_watch(&clause.gated));
        let handle = world.watch.add_collector(&mut world.storage, trigger.clauses, for_system);
        Collector { handle, context: PhantomData }
    }
}

impl<C: Context> Collector<C> {
    #[inline]
    #[track_caller]
    fn key(&self, context: &Store<C>) -> usize {
        context.world().watch.key_of(&self.handle, "collector or reactive system")
    }

    /// The entities collected so far.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn entities<'a>(&self, context: &'a Store<C>) -> &'a [Entity<C>] {
        typed_ids(context.world().watch.collected(self.key(context)))
    }

    /// Takes the entities, and leaves it empty.
    #[track_caller]
    pub fn drain(&self, context: &mut Store<C>) -> Vec<Entity<C>> {
        let mut entities = Vec::new();
        self.drain_into(context, &mut entities);
        entities
    }

    /// Like [`drain`](Self::drain), but appends to a vector whose memory you keep.
    #[track_caller]
    pub fn drain_into(&self, context: &mut Store<C>, entities: &mut Vec<Entity<C>>) {
        entities.extend_from_slice(self.entities(context));
        self.clear(context);
    }

    /// Drains into `batch` those for which a trigger still holds. Returns how many others were
    /// left out because they had been destroyed.
    #[inline]
    #[track_caller]
    pub(crate) fn deliver(&self, context: &mut Store<C>, batch: &mut Vec<Entity<C>>) -> usize {
        batch.clear();
        let (key, world) = (self.key(context), context.world_mut());
        let Some(lost) = world.watch.keep_deliverable(key, &world.storage) else { return 0 };
        self.drain_into(context, batch);
        lost
    }

    /// Forgets the entities.
    #[track_caller]
    pub fn clear(&self, context: &mut Store<C>) {
        let key = self.key(context);
        context.world_mut().watch.clear_collector(key);
    }

    /// Collects again from now on.
    #[track_caller]
    pub fn activate(&self, context: &mut Store<C>) {
        self.set_active(context, true);
    }

    /// Stops collecting, and forgets the entities.
    #[track_caller]
    pub fn deactivate(&self, context: &mut Store<C>) {
        self.set_active(context, false);
    }

    #[track_caller]
    fn set_active(&self, context: &mut Store<C>, active: bool) {
        let (key, world) = (self.key(context), context.world_mut());
        world.watch.set_collecting(&mut world.storage, key, active);
    }
}

impl<C> Clone for Collector<C> {
    fn clone(&self) -> Self {
        Self { handle: self.handle.clone(), context: PhantomData }
    }
}

impl<C> fmt::Debug for Collector<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Collector").finish_non_exhaustive()
    }
}
