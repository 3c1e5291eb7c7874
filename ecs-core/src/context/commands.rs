//! The public buffer of changes that are made later.

use crate::base::id::RawId;
use crate::base::origin::Origin;
use crate::error::OrRaise;
use crate::storage::component::info_of;
use crate::storage::{Confined, Permit, SendIfShared};
use crate::world::{Action, Mode, Queue, Target, World};
use crate::{Bundle, ClosureIn, Component, Context, Entity, Error, Store, ValueIn};
use std::fmt;
use std::marker::PhantomData;

/// An entity that a [`Commands`] buffer will create. Later commands of that buffer may name it.
pub struct NewEntity<C> {
    serial: u64,
    /// Its buffer.
    origin: Origin,
    context: PhantomData<fn() -> C>,
}

/// What a command acts on: an [`Entity`] or a [`NewEntity`].
pub trait CommandTarget<C>: sealed::Target<C> {}

impl<C> CommandTarget<C> for Entity<C> {}
impl<C> CommandTarget<C> for NewEntity<C> {}

mod sealed {
    pub trait Target<C> {
        fn either(self) -> Result<crate::Entity<C>, super::NewEntity<C>>;
    }

    impl<C> Target<C> for crate::Entity<C> {
        fn either(self) -> Result<crate::Entity<C>, super::NewEntity<C>> {
            Ok(self)
        }
    }

    impl<C> Target<C> for super::NewEntity<C> {
        fn either(self) -> Result<crate::Entity<C>, Self> {
            Err(self)
        }
    }
}

/// Changes to make later, for when the context is lent out: in a query, or in a callback.
///
/// [`Store::apply`] makes them in order. A command on an entity that has died meanwhile is skipped
/// and counted, and so is one that would give an entity a dead parent or a relation to a dead
/// entity. Keep the buffer and it keeps its memory: only closures and bundles allocate.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// # #[derive(Component)] #[context(Game)] struct Loot(u32);
/// let mut game = GameContext::new();
/// game.create_entity().add_health(0);
///
/// let mut commands = Commands::new();
/// for (id, health) in game.query::<(GameEntity, &Health)>() {
///     if health.0 <= 0 {
///         let chest = commands.create();
///         commands.add(chest, Loot(5)).destroy(id);
///     }
/// }
/// game.apply(&mut commands);
/// assert_eq!(game.query::<&Loot>().iter().count(), 1);
/// assert_eq!(game.len(), 1);
/// ```
pub struct Commands<C>(SendIfShared<C, Queue>, Origin);

impl<C: Context> Commands<C> {
    /// An empty buffer.
    #[must_use]
    pub fn new() -> Self {
        Self(SendIfShared::new(Queue::default()), Origin::default())
    }

    pub(super) fn queue(&mut self) -> &mut Queue {
        &mut self.0.0
    }

    /// How many commands are waiting.
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.0.len()
    }

    /// Whether no command is waiting.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.0.0.is_empty()
    }

    /// Queues the creation of an entity. Its real id is chosen when the command is applied: to
    /// put that in a component, use [`run_on`](Self::run_on).
    pub fn create(&mut self) -> NewEntity<C> {
        NewEntity { serial: self.queue().create(), origin: self.1, context: PhantomData }
    }

    /// Queues [`create_with`](Store::create_with). If that is skipped, no entity is created.
    #[track_caller]
    pub fn create_with<B: Bundle<C> + ValueIn<C::Threading>>(&mut self, bundle: B) -> NewEntity<C> {
        let create = move |world: &mut World| super::bundle::create_with(world, bundle);
        self.create_by(Permit::for_value::<C, B>(), create)
    }

    /// Queues a closure that creates an entity. `permit` is for what it holds.
    #[track_caller]
    pub(crate) fn create_by(
        &mut self,
        permit: Permit,
        create: impl FnOnce(&mut World) -> Result<RawId, Box<Error>> + 'static,
    ) -> NewEntity<C> {
        let serial = self.queue().create_by(Confined::new(permit, Box::new(create)));
        NewEntity { serial, origin: self.1, context: PhantomData }
    }

    /// The id that a new entity got. It is known from when the buffer is applied until the buffer
    /// is next given a command.
    #[must_use]
    pub fn created(&self, entity: NewEntity<C>) -> Option<Entity<C>> {
        self.0.0.created(self.position(entity)?).map(RawId::typed)
    }

    fn position(&self, entity: NewEntity<C>) -> Option<usize> {
        self.0.0.position(entity.serial).filter(|_| entity.origin == self.1)
    }

    #[track_caller]
    fn target(&mut self, entity: impl CommandTarget<C>) -> Target {
        self.queue().start_round();
        match entity.either().map_err(|new| self.position(new)) {
            Ok(id) => Target::Existing(id.raw),
            Err(Some(position)) => Target::New(position),
            Err(None) => panic!(
                "cannot queue a command on this `NewEntity`: it is from another buffer, or was \
                 created already; use the id that `created` gives after `apply`"
            ),
        }
    }

    #[track_caller]
    fn push(&mut self, target: Target, action: Action) -> &mut Self {
        self.queue().push(target, action);
        self
    }

    #[track_caller]
    fn write<T: Component<C>>(
        &mut self,
        entity: impl CommandTarget<C>,
        value: T,
        mode: Mode,
    ) -> &mut Self {
        let target = self.target(entity);
        let action = self.queue().keep::<C, T>(value, mode);
        self.push(target, action)
    }

    /// Queues the destruction of an entity.
    #[track_caller]
    pub fn destroy(&mut self, entity: impl CommandTarget<C>) -> &mut Self {
        let target = self.target(entity);
        self.push(target, Action::Destroy)
    }

    /// Queues [`add`](crate::EntityWrite::add), which is refused if the component is there by then.
    #[track_caller]
    pub fn add<T: Component<C>>(&mut self, entity: impl CommandTarget<C>, value: T) -> &mut Self {
        self.write(entity, value, Mode::Add)
    }

    /// Queues [`add_all`](crate::EntityMut::add_all).
    #[track_caller]
    pub fn add_all<B: Bundle<C> + ValueIn<C::Threading>>(
        &mut self,
        entity: impl CommandTarget<C>,
        bundle: B,
    ) -> &mut Self {
        let target = self.target(entity);
        let add = move |world: &mut World, id| super::bundle::add_all(world, id, bundle);
        let add = Action::WriteAll(Confined::new(Permit::for_value::<C, B>(), Box::new(add)));
        self.push(target, add)
    }

    /// Queues [`replace`](crate::EntityWrite::replace).
    #[track_caller]
    pub fn replace<T: Component<C>>(
        &mut self,
        entity: impl CommandTarget<C>,
        value: T,
    ) -> &mut Self {
        self.write(entity, value, Mode::Replace)
    }

    /// Queues [`remove`](crate::EntityWrite::remove), which is refused if the component is gone
    /// by then; see [`remove_if_present`](Self::remove_if_present).
    #[track_caller]
    pub fn remove<T: Component<C>>(&mut self, entity: impl CommandTarget<C>) -> &mut Self {
        let target = self.target(entity);
        self.push(target, Action::Remove(info_of::<C, T>()))
    }

    /// Like [`remove`](Self::remove), but does nothing if the component is gone by then. So any
    /// number of systems may queue it for one entity.
    #[track_caller]
    pub fn remove_if_present<T: Component<C>>(
        &mut self,
        entity: impl CommandTarget<C>,
    ) -> &mut Self {
        let target = self.target(entity);
        self.push(target, Action::RemoveIfPresent(info_of::<C, T>()))
    }

    /// Queues a closure over the context.
    pub fn run(
        &mut self,
        closure: impl FnOnce(&mut C::Owner) + ClosureIn<C::Threading>,
    ) -> &mut Self {
        let permit = Permit::for_closure::<C>(&closure);
        let run = move |world: &mut World| Store::<C>::as_owner(world, closure);
        self.queue().run(Confined::new(permit, Box::new(run)));
        self
    }

    /// Queues a closure over the context and one entity's id. It is skipped if that is dead.
    #[track_caller]
    pub fn run_on(
        &mut self,
        entity: impl CommandTarget<C>,
        closure: impl FnOnce(&mut C::Owner, Entity<C>) + ClosureIn<C::Threading>,
    ) -> &mut Self {
        let target = self.target(entity);
        let permit = Permit::for_closure::<C>(&closure);
        let run = move |world: &mut World, id: RawId| {
            Store::<C>::as_owner(world, |owner| closure(owner, id.typed()))
        };
        self.push(target, Action::Run(Confined::new(permit, Box::new(run))))
    }
}

impl<C: Context> Store<C> {
    /// Makes the changes in `commands`, in order, and leaves the buffer empty. Returns how many
    /// were skipped because their entity had died.
    ///
    /// # Panics
    /// If a command is refused; see [`try_apply`](Self::try_apply).
    #[track_caller]
    pub fn apply(&mut self, commands: &mut Commands<C>) -> usize {
        self.try_apply(commands).or_raise()
    }

    /// Like [`apply`](Self::apply).
    ///
    /// # Errors
    /// [`Error::Command`] for the first command that is refused, such as an `add` of what is
    /// there. Those before it have been applied, and those after it are still in the buffer.
    pub fn try_apply(&mut self, commands: &mut Commands<C>) -> Result<usize, Error> {
        self.world_mut().flush();
        commands.queue().apply(self.world_mut())?;
        Ok(commands.queue().take_skipped())
    }

    /// How many commands queued by callbacks have been skipped because their entity had died.
    #[must_use]
    pub fn skipped_commands(&self) -> usize {
        self.world().skipped_commands
    }
}

impl<C: Context> Default for Commands<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C: Context> fmt::Debug for Commands<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Commands").field("len", &self.len()).finish_non_exhaustive()
    }
}

crate::context::id_impls!(NewEntity);
