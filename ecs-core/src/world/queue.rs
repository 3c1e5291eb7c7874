//! Changes that are written down now and made later, with their context's type erased.

use super::{Mode, World};
use crate::base::id::RawId;
use crate::storage::component::info_of;
use crate::storage::{Confined, ContextState, OwnedValue, Permit, assert_thread_safe};
use crate::{Component, ComponentInfo, Context, Error};
use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::panic::Location;

#[derive(Clone, Copy)]
pub(crate) enum Target {
    Existing(RawId),
    /// A position in `Queue::created`.
    New(usize),
}

type EntityClosure = Confined<Box<dyn FnOnce(&mut World, RawId)>>;
type WriteClosure = Confined<Box<dyn FnOnce(&mut World, RawId) -> Result<(), Box<Error>>>>;
type CreateClosure = Confined<Box<dyn FnOnce(&mut World) -> Result<RawId, Box<Error>>>>;
type WorldClosure = Confined<Box<dyn FnOnce(&mut World)>>;

pub(crate) enum Action {
    Destroy,
    /// Its value is the next one of that position in `Queue::values`.
    Write(usize, Mode),
    WriteAll(WriteClosure),
    Remove(&'static ComponentInfo),
    RemoveIfPresent(&'static ComponentInfo),
    Run(EntityClosure),
}

enum Command {
    Create(usize),
    CreateBy(usize, CreateClosure, &'static Location<'static>),
    Run(WorldClosure),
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
    values: Vec<(&'static ComponentInfo, Confined<Box<dyn Values>>)>,
    /// The ids of the new entities numbered from `first_new`, once they exist.
    created: Vec<Option<RawId>>,
    first_new: u64,
    /// Everything has been applied, so the next command starts a new round of `created`.
    spent: bool,
    skipped: usize,
}

impl ContextState for Queue {}

const _: fn(&Queue) = |queue| assert_thread_safe(queue);

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.commands.is_empty()
    }

    pub fn len(&self) -> usize {
        self.commands.len()
    }

    /// Queues a creation, and returns the new entity's number.
    pub fn create(&mut self) -> u64 {
        self.push_creation(Command::Create)
    }

    /// Like `create`, for an entity that `closure` creates.
    #[track_caller]
    pub fn create_by(&mut self, closure: CreateClosure) -> u64 {
        let queued_at = Location::caller();
        self.push_creation(|position| Command::CreateBy(position, closure, queued_at))
    }

    fn push_creation(&mut self, command: impl FnOnce(usize) -> Command) -> u64 {
        self.start_round();
        self.commands.push_back(command(self.created.len()));
        self.created.push(None);
        self.first_new + self.created.len() as u64 - 1
    }

    /// The id that the new entity at a `position` has got.
    pub fn created(&self, position: usize) -> Option<RawId> {
        self.created[position]
    }

    pub fn run(&mut self, closure: WorldClosure) {
        self.start_round();
        self.commands.push_back(Command::Run(closure));
    }

    #[track_caller]
    pub fn push(&mut self, target: Target, action: Action) {
        self.commands.push_back(Command::On(target, action, Location::caller()));
    }

    /// Keeps a value, and returns the action that writes it. That must be pushed next.
    pub fn keep<C: Context, T: Component<C>>(&mut self, value: T, mode: Mode) -> Action {
        let (info, lists) = (info_of::<C, T>(), &mut self.values);
        let at = lists.iter().position(|list| std::ptr::eq(list.0, info)).unwrap_or_else(|| {
            let list = Box::new(ValuesOf::<C, T>(VecDeque::new(), PhantomData));
            lists.push((info, Confined::new(Permit::for_value::<C, T>(), list)));
            lists.len() - 1
        });
        let list = (&mut **lists[at].1 as &mut dyn Any).downcast_mut::<ValuesOf<C, T>>();
        list.expect("it was made for this type").0.push_back(value);
        Action::Write(at, mode)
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

    pub fn start_round(&mut self) {
        if std::mem::take(&mut self.spent) {
            self.first_new += self.created.len() as u64;
            self.created.clear();
        }
    }

    pub fn position(&self, number: u64) -> Option<usize> {
        let position = usize::try_from(number.checked_sub(self.first_new)?).ok()?;
        (position < self.created.len()).then_some(position)
    }

    /// Stops after a command that is refused or panics, and keeps those that follow it.
    pub fn apply(&mut self, world: &mut World) -> Result<(), Error> {
        world.in_own_series(|world| self.apply_in_series(world))
    }

    fn apply_in_series(&mut self, world: &mut World) -> Result<(), Error> {
        while let Some(command) = self.commands.pop_front() {
            match command {
                Command::Create(position) => self.created[position] = Some(world.create()),
                Command::CreateBy(position, create, queued_at) => {
                    let created = create.into_inner()(world);
                    let created = created.map(|id| self.created[position] = Some(id));
                    self.skip_if_dead(created)
                        .map_err(|cause| Error::Command { queued_at, cause })?;
                }
                Command::Run(run) => world.in_own_series(run.into_inner()),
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
            (Action::RemoveIfPresent(component), Some(id))
                if !world.storage.has(component.slot(), id.index) => {}
            (Action::Remove(component) | Action::RemoveIfPresent(component), Some(id)) => {
                result = world.remove(id, component, None)
            }
            (Action::WriteAll(write), Some(id)) => result = write.into_inner()(world, id),
            (Action::Run(run), Some(id)) => {
                world.in_own_series(|world| run.into_inner()(world, id));
            }
        }
        self.skip_if_dead(result)
    }

    /// A value that names an entity which has died meanwhile is no mistake of whoever queued it.
    #[inline]
    fn skip_if_dead(&mut self, result: Result<(), Box<Error>>) -> Result<(), Box<Error>> {
        match result {
            Err(error) if matches!(*error, Error::Dead { .. } | Error::DeadTarget { .. }) => {
                self.skipped += 1;
                Ok(())
            }
            other => other,
        }
    }
}
