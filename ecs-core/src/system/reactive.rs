//! Systems that run on the entities that have changed.

use super::node::{Collecting, IntoSystem, Node, Over, Phase, Ran};
use super::{Failure, Outcome, SystemInfo, SystemKind};
use crate::{Collector, Context, Entity, EntityRef, Error, Has, Store, Trigger};
use std::fmt;
use std::marker::PhantomData;

/// A system that is handed the entities for which its trigger has fired since its last run.
///
/// It is not run on an empty batch, and its own changes come back in its next run. A batch holds
/// only entities for which a trigger that fired still holds, in the order of their first trigger.
/// [`#[reactive]`](macro@crate::reactive) makes one from a function.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// struct Death;
///
/// impl ReactiveSystem<GameContext> for Death {
///     type Context = Game;
///
///     fn trigger(&self) -> Trigger<Game> {
///         GameMatcher::health().added()
///     }
///
///     fn filter(&self, entity: GameEntityRef) -> bool {
///         entity.health().0 <= 0
///     }
///
///     fn execute(&mut self, game: &mut GameContext, entities: &[GameEntity]) {
///         game.destroy_batch(entities);
///     }
/// }
///
/// let mut game = GameContext::new();
/// game.create_batch([(Health(0),), (Health(5),)]);
/// Feature::new("combat").add(Death).execute(&mut game);
/// assert_eq!(game.len(), 1);
/// ```
#[allow(unused_variables)]
pub trait ReactiveSystem<W> {
    /// The context that it watches, such as `Game`.
    type Context: Context;

    /// What it reacts to. This is asked once, when its feature attaches.
    fn trigger(&self) -> Trigger<Self::Context>;

    /// Whether to keep an entity in the batch. A destroyed one has no components.
    fn filter(&self, entity: <Self::Context as Context>::EntityRef<'_>) -> bool {
        true
    }

    /// Reacts to a batch, in the execute phase.
    fn execute(&mut self, contexts: &mut W, entities: &[Entity<Self::Context>]);

    /// What the feature calls, and by default calls [`execute`](Self::execute). Implement it for
    /// a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_execute(
        &mut self,
        contexts: &mut W,
        entities: &[Entity<Self::Context>],
    ) -> Result<(), Failure> {
        self.execute(contexts, entities);
        Ok(())
    }

    /// Runs once, before the first frame.
    fn initialize(&mut self, contexts: &mut W) {}

    /// Runs every frame, after every system has executed.
    fn cleanup(&mut self, contexts: &mut W) {}

    /// Runs once, after the last frame.
    fn tear_down(&mut self, contexts: &mut W) {}

    /// [`initialize`](Self::initialize) for a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_initialize(&mut self, contexts: &mut W) -> Result<(), Failure> {
        self.initialize(contexts);
        Ok(())
    }

    /// [`cleanup`](Self::cleanup) for a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_cleanup(&mut self, contexts: &mut W) -> Result<(), Failure> {
        self.cleanup(contexts);
        Ok(())
    }

    /// [`tear_down`](Self::tear_down) for a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_tear_down(&mut self, contexts: &mut W) -> Result<(), Failure> {
        self.tear_down(contexts);
        Ok(())
    }

    #[doc(hidden)]
    fn __describe(&self) -> SystemInfo
    where
        Self: Sized,
    {
        SystemInfo::of::<Self>(SystemKind::Reactive)
    }
}

/// A collector, and the memory of its batches.
#[derive(Debug)]
pub struct Feed<C: Context> {
    collector: Collector<C>,
    pub(super) batch: Vec<Entity<C>>,
    /// How many entities were destroyed before they got into `batch`.
    lost: usize,
}

impl<C: Context> Feed<C> {
    pub(super) fn new(context: &mut Store<C>, trigger: Trigger<C>) -> Self {
        Self { collector: context.collector(trigger, true), batch: Vec::new(), lost: 0 }
    }

    /// Takes the next batch.
    #[inline]
    pub(super) fn receive(&mut self, context: &mut Store<C>) {
        self.lost = self.collector.deliver(context, &mut self.batch);
    }

    #[inline]
    pub(super) fn account(&self, info: &mut SystemInfo) {
        if let Some(stats) = &mut info.stats {
            stats.receive(&self.batch, self.lost);
        }
        if let Some(observed) = &mut info.observed {
            observed.receive(&self.batch);
        }
    }

    pub(super) fn collecting(&self, action: Collecting, context: &mut Store<C>) {
        match action {
            Collecting::Activate => self.collector.activate(context),
            Collecting::Deactivate => self.collector.deactivate(context),
            Collecting::Clear | Collecting::Discard => self.collector.clear(context),
        }
    }
}

#[allow(missing_debug_implementations)]
pub struct Reactive<S, C: Context> {
    system: S,
    feed: Option<Feed<C>>,
}

impl<V, C, S> Node<V> for Reactive<S, C>
where
    V: Has<C::Owner>,
    C: Context,
    S: ReactiveSystem<V, Context = C> + 'static,
{
    fn attach(&mut self, contexts: &mut V, info: &mut SystemInfo) {
        self.feed.get_or_insert_with(|| {
            let trigger = self.system.trigger();
            info.trigger = Some(format!("{trigger:?}"));
            info.clauses.clone_from(&trigger.clauses);
            Feed::new(V::part_mut(contexts), trigger)
        });
    }

    #[inline]
    fn run(&mut self, phase: Phase, contexts: &mut V, info: &mut SystemInfo) -> Ran {
        let result = match phase {
            Phase::Initialize => self.system.try_initialize(contexts),
            Phase::Execute => {
                let feed = self.feed.as_mut().expect("a feature attaches before it runs");
                let context: &mut Store<C> = V::part_mut(contexts);
                feed.receive(context);
                let storage = &context.world().storage;
                feed.batch
                    .retain(|id| self.system.filter(EntityRef::<C>::new(storage, id.raw).into()));
                feed.account(info);
                if feed.batch.is_empty() {
                    return Ok(());
                }
                self.system.try_execute(contexts, &feed.batch)
            }
            Phase::Cleanup => self.system.try_cleanup(contexts),
            Phase::TearDown => self.system.try_tear_down(contexts),
        };
        phase.ran(info, result)
    }

    fn collecting(&mut self, action: Collecting, contexts: &mut V) {
        self.feed.iter().for_each(|feed| feed.collecting(action, V::part_mut(contexts)));
    }
}

#[derive(Debug)]
pub struct ReactiveForm<V>(PhantomData<V>);

impl<W, V, S> IntoSystem<W, ReactiveForm<V>> for S
where
    W: Has<V>,
    V: Has<<S::Context as Context>::Owner> + 'static,
    S: ReactiveSystem<V> + 'static,
{
    type Node = Over<V, Reactive<S, S::Context>>;

    fn into_node(self) -> (Self::Node, SystemInfo) {
        let info = self.__describe();
        (Over::new(Reactive { system: self, feed: None }), info)
    }
}

/// Finds the context from the type of a `#[reactive]` function's batch.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an entity id",
    note = "a reactive function takes its batch as `&[GameEntity]`"
)]
pub trait EntityId {
    /// The context.
    type Context: Context;
}

impl<C: Context> EntityId for Entity<C> {
    type Context = C;
}

type Execute<W, C> = dyn Fn(&mut W, &[Entity<C>]) -> Result<(), Failure> + Send + Sync;

/// The system that a [`#[reactive]`](macro@crate::reactive) function stands for.
pub struct ReactiveFn<W, C> {
    name: &'static str,
    trigger: Trigger<C>,
    execute: Box<Execute<W, C>>,
}

impl<W, C> ReactiveFn<W, C> {
    #[doc(hidden)]
    pub fn new<R: Outcome>(
        name: &'static str,
        trigger: Trigger<C>,
        execute: impl Fn(&mut W, &[Entity<C>]) -> R + Send + Sync + 'static,
    ) -> Self {
        let execute = move |contexts: &mut W, batch: &[_]| execute(contexts, batch).into_result();
        Self { name, trigger, execute: Box::new(execute) }
    }
}

impl<W, C: Context> ReactiveSystem<W> for ReactiveFn<W, C> {
    type Context = C;

    fn trigger(&self) -> Trigger<C> {
        self.trigger.clone()
    }

    #[track_caller]
    fn execute(&mut self, contexts: &mut W, entities: &[Entity<C>]) {
        if let Err(cause) = self.try_execute(contexts, entities) {
            Error::SystemFailed { path: self.name.into(), phase: "execute", cause }.raise();
        }
    }

    #[inline]
    fn try_execute(&mut self, contexts: &mut W, entities: &[Entity<C>]) -> Result<(), Failure> {
        (self.execute)(contexts, entities)
    }

    fn __describe(&self) -> SystemInfo {
        SystemInfo::new(self.name, SystemKind::Reactive).without_phases()
    }
}

impl<W, V, C, F> IntoSystem<W, ReactiveFn<V, C>> for F
where
    W: Has<V>,
    V: Has<C::Owner> + 'static,
    C: Context,
    F: FnOnce() -> ReactiveFn<V, C>,
{
    type Node = Over<V, Reactive<ReactiveFn<V, C>, C>>;

    fn into_node(self) -> (Self::Node, SystemInfo) {
        let system = self();
        let info = system.__describe();
        (Over::new(Reactive { system, feed: None }), info)
    }
}

impl<W, C> fmt::Debug for ReactiveFn<W, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReactiveFn")
            .field("name", &self.name)
            .field("trigger", &self.trigger)
            .finish()
    }
}
