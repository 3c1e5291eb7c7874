//! Changes that are written down now and made later.

use crate::base::id::RawId;
use crate::base::origin::Origin;
use crate::error::OrRaise;
use crate::storage::component::info_of;
use crate::storage::{OwnedValue, SendIfShared};
use crate::world::{Mode, World};
use crate::{ClosureIn, Component, ComponentInfo, Context, Entity, Error, Store};
use std::any::Any;
use std::collections::VecDeque;
use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;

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

#[derive(Clone, Copy)]
enum Target {
    Existing(RawId),
    /// A position in `Queue::created`.
    New(usize),
}

type EntityClosure = Box<dyn FnOnce(&mut World, RawId)>;

enum Action {
    Destroy,
    /// Its value is the next one of that position in `Queue::values`.
    Write(usize, Mode),
    Remove(&'static ComponentInfo),
    Run(EntityClosure),
}

enum Command {
    Create(usize),
    Run(Box<dyn FnOnce(&mut World)>),
    On(Target, Action, &'static Location<'static>),
}

/// The queued values of one component type.
trait Values: Any {
    fn pop(&mut self, receiver: &mut dyn FnMut(OwnedValue<'_>));
}

struct ValuesOf<C, T>(VecDeque<T>, PhantomData<fn() -> C>);

impl<C: Context, T: Component<C>> Values for ValuesOf<C, T> {
    fn pop(&mut self, receiver: &mut dyn FnMut(OwnedValue<'_>)) {
        let value = self.0.pop_front().expect("each write has a value");
        OwnedValue::with(T::declared(), value, receiver);
    }
}

/// A command buffer with its context's type erased.
#[derive(Default)]
pub(crate) struct Queue {
    commands: VecDeque<Command>,
    values: Vec<(&'static ComponentInfo, Box<dyn Values>)>,
    /// The ids of the new entities numbered from `first_new`, once they exist.
    created: Vec<Option<RawId>>,
    first_new: u64,
    /// Everything has been applied, so the next command starts a new round of `created`.
    spent: bool,
    skipped: usize,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    pub fn take_skipped(&mut self) -> usize {
        std::mem::take(&mut self.skipped)
    }

    /// Moves the commands to the empty `other`, and goes on numbering new entities after them.
    pub fn exchange(&mut self, other: &mut Self) {
        std::mem::swap(self, other);
        self.created.clear();
        self.first_new = other.first_new + other.created.len() as u64;
    }

    fn start_round(&mut self) {
        if std::mem::take(&mut self.spent) {
            self.first_new += self.created.len() as u64;
            self.created.clear();
        }
    }

    fn position(&self, number: u64) -> Option<usize> {
        let position = usize::try_from(number.checked_sub(self.first_new)?).ok()?;
        (position < self.created.len()).then_some(position)
    }

    /// Stops after a command that is refused or panics, and keeps those that follow it.
    pub fn apply(&mut self, world: &mut World) -> Result<(), Error> {
        while let Some(command) = self.commands.pop_front() {
            match command {
                Command::Create(position) => self.created[position] = Some(world.create()),
                Command::Run(run) => run(world),
                Command::On(target, action, queued_at) => {
                    self.act(world, target, action)
                        .map_err(|cause| Error::Command { queued_at, cause })?;
                }
            }
        }
        self.spent = true;
        Ok(())
    }

    fn act(&mut self, world: &mut World, target: Target, action: Action) -> Result<(), Box<Error>> {
        let id = match target {
            Target::Existing(id) => Some(id),
            Target::New(position) => self.created[position],
        };
        let id = id.filter(|&id| world.storage.entities().contains(id));
        self.skipped += usize::from(id.is_none());
        let mut result = Ok(());
        match (action, id) {
            (Action::Write(values, mode), _) => self.values[values].1.pop(&mut |value| {
                result = id.map_or(Ok(()), |id| world.write(id, value, mode));
            }),
            (_, None) => {}
            (Action::Destroy, Some(id)) => result = world.destroy(id),
            (Action::Remove(component), Some(id)) => result = world.remove(id, component, None),
            (Action::Run(run), Some(id)) => run(world, id),
        }
        result
    }
}

/// A [`Commands`] of any context.
pub(crate) trait AnyCommands: Any {
    fn queue(&mut self) -> &mut Queue;
}

impl<C: Context> AnyCommands for Commands<C> {
    fn queue(&mut self) -> &mut Queue {
        &mut self.0.0
    }
}

/// Changes to make later, for when the context is lent out: in a query, or in a callback.
///
/// [`Store::apply`] makes them in order. A command on an entity that has died meanwhile is skipped
/// and counted. Keep the buffer and it keeps its memory: only closures allocate.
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

    /// How many commands are waiting.
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.0.commands.len()
    }

    /// Whether no command is waiting.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.0.0.is_empty()
    }

    /// Queues the creation of an entity. Its real id is chosen when the command is applied: to
    /// put that in a component, use [`run_on`](Self::run_on).
    pub fn create(&mut self) -> NewEntity<C> {
        let queue = self.queue();
        queue.start_round();
        queue.commands.push_back(Command::Create(queue.created.len()));
        queue.created.push(None);
        let serial = queue.first_new + queue.created.len() as u64 - 1;
        NewEntity { serial, origin: self.1, context: PhantomData }
    }

    /// The id that a new entity got. It is known from when the buffer is applied until the buffer
    /// is next given a command.
    #[must_use]
    pub fn created(&self, entity: NewEntity<C>) -> Option<Entity<C>> {
        self.0.0.created[self.position(entity)?].map(RawId::typed)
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
        self.queue().commands.push_back(Command::On(target, action, Location::caller()));
        self
    }

    #[track_caller]
    fn write<T: Component<C>>(
        &mut self,
        entity: impl CommandTarget<C>,
        value: T,
        mode: Mode,
    ) -> &mut Self {
        let (target, info) = (self.target(entity), info_of::<C, T>());
        let lists = &mut self.queue().values;
        let at = lists.iter().position(|list| std::ptr::eq(list.0, info)).unwrap_or_else(|| {
            lists.push((info, Box::new(ValuesOf::<C, T>(VecDeque::new(), PhantomData))));
            lists.len() - 1
        });
        let list = (&mut *lists[at].1 as &mut dyn Any).downcast_mut::<ValuesOf<C, T>>();
        list.expect("it was made for this type").0.push_back(value);
        self.push(target, Action::Write(at, mode))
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
    /// by then.
    #[track_caller]
    pub fn remove<T: Component<C>>(&mut self, entity: impl CommandTarget<C>) -> &mut Self {
        let target = self.target(entity);
        self.push(target, Action::Remove(info_of::<C, T>()))
    }

    /// Queues a closure over the context.
    pub fn run(
        &mut self,
        closure: impl FnOnce(&mut C::Owner) + ClosureIn<C::Threading>,
    ) -> &mut Self {
        let run = move |world: &mut World| Store::<C>::as_owner(world, closure);
        self.queue().start_round();
        self.queue().commands.push_back(Command::Run(Box::new(run)));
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
        let run = move |world: &mut World, id: RawId| {
            Store::<C>::as_owner(world, |owner| closure(owner, id.typed()))
        };
        self.push(target, Action::Run(Box::new(run)))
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
