//! Groups, and callbacks on groups and on the life of entities.

use crate::base::origin::Origin;
use crate::context::commands::AnyCommands;
use crate::matcher::Expr;
use crate::storage::component::info_of;
use crate::storage::typed_ids;
use crate::watch::{Callback, Handle, Notice, Topic};
use crate::{ClosureIn, Commands, Component, ComponentInfo, Context, Entity, EntityRef, Error};
use crate::{GroupChange, Matcher, Store};
use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

/// The entities that match, kept up to date at every change. [`Store::get_group`] makes one.
///
/// This is a handle: the group lives in its context, for as long as that does, and each method
/// panics if given another context.
pub struct Group<C> {
    handle: Handle,
    matcher: Matcher<C>,
}

/// Names a callback, for [`Store::unsubscribe`].
pub struct SubscriptionId<C> {
    serial: u64,
    origin: Origin,
    context: PhantomData<fn() -> C>,
}

impl<C> SubscriptionId<C> {
    pub(crate) fn new(serial: u64, context: &Store<C>) -> Self {
        Self { serial, origin: context.world().watch.token.origin, context: PhantomData }
    }
}

/// What a group's callback is told.
///
/// When it is called, the change is made and every group, collector and index knows of it. It
/// can read, and queue [`commands`](Self::commands).
pub struct GroupEvent<'a, C> {
    /// Applied as soon as the operation that caused this event is over.
    pub commands: &'a mut Commands<C>,
    notice: Notice<'a>,
}

impl<'a, C: Context> GroupEvent<'a, C> {
    /// What happened.
    #[must_use]
    pub fn change(&self) -> GroupChange {
        self.notice.change
    }

    /// The id of the entity that it happened to.
    #[must_use]
    pub fn id(&self) -> Entity<C> {
        self.notice.id.typed()
    }

    /// The entity as it is now. If it is being destroyed, it is dead already, and its components
    /// are found by [`old`](Self::old).
    #[must_use]
    pub fn entity(&self) -> C::EntityRef<'a> {
        EntityRef::new(self.notice.storage, self.notice.id).into()
    }

    /// Any other entity of the context, if it is alive.
    #[must_use]
    pub fn try_entity(&self, id: Entity<C>) -> Option<C::EntityRef<'a>> {
        Some(EntityRef::new(self.notice.storage, id.raw))
            .filter(EntityRef::is_alive)
            .map(Into::into)
    }

    /// The component whose arrival, change or removal caused the event.
    ///
    /// For a destruction it is the first, by name, that the entity had and the matcher names. It
    /// is `None` if there is no such component, and for a creation.
    #[must_use]
    pub fn component(&self) -> Option<&'static ComponentInfo> {
        self.notice.cause
    }

    /// The `T` that was replaced or removed, or that a destroyed entity had. A write in place
    /// has no old value.
    #[must_use]
    pub fn old<T: Component<C>>(&self) -> Option<&'a T> {
        self.notice.old.get(info_of::<C, T>()).map(|value| value.expect())
    }

    /// The `T` that was added or written, if `T` caused the event.
    #[must_use]
    #[allow(clippy::new_ret_no_self, clippy::wrong_self_convention)]
    pub fn new<T: Component<C>>(&self) -> Option<&'a T> {
        self.entity().get().filter(|_| self.component() == Some(info_of::<C, T>()))
    }
}

impl<C: Context> Group<C> {
    #[inline]
    #[track_caller]
    fn members<'a>(&self, context: &'a Store<C>) -> &'a crate::storage::IdSet {
        let watch = &context.world().watch;
        &watch.groups[self.handle.key(&watch.token, "group")].members
    }

    /// What its entities match.
    pub fn matcher(&self) -> &Matcher<C> {
        &self.matcher
    }

    /// Its entities. A newcomer goes last, and the last takes the place of one that leaves.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn entities<'a>(&self, context: &'a Store<C>) -> &'a [Entity<C>] {
        typed_ids(self.members(context).values())
    }

    /// Whether the entity is in it.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn contains(&self, context: &Store<C>, id: Entity<C>) -> bool {
        self.members(context).get(id.raw.index) == Some(&id.raw)
    }

    /// Its only entity, or `None` if it is empty.
    ///
    /// # Errors
    /// [`Error::NotSingle`] if it has two or more.
    #[track_caller]
    pub fn single(&self, context: &Store<C>) -> Result<Option<Entity<C>>, Error> {
        single(self.entities(context), &self.matcher.expr)
    }

    /// Calls `callback` whenever an entity enters, changes or is removed. Callbacks run in the
    /// order of their registration, whichever groups they are on.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Health(i32);
    /// let mut game = GameContext::new();
    /// game.get_group(GameMatcher::health()).subscribe(&mut game, |event| {
    ///     if event.new::<Health>().is_some_and(|health| health.0 <= 0) {
    ///         event.commands.destroy(event.id());
    ///     }
    /// });
    /// let orc = game.create_entity().add_health(3).id();
    /// game.entity_mut(orc).replace_health(0);
    /// assert!(!game.contains(orc));
    /// ```
    #[track_caller]
    pub fn subscribe(
        &self,
        context: &mut Store<C>,
        mut callback: impl FnMut(&mut GroupEvent<'_, C>) + ClosureIn<C::Threading>,
    ) -> SubscriptionId<C> {
        let group = self.handle.key(&context.world().watch.token, "group");
        let callback: Callback = Box::new(move |notice, commands| {
            callback(&mut GroupEvent { commands: typed(commands), notice });
        });
        context.add_subscriber(Topic::Group(group), callback)
    }
}

pub(super) fn single<C>(ids: &[Entity<C>], matcher: &Expr) -> Result<Option<Entity<C>>, Error> {
    match ids {
        [] | [_] => Ok(ids.first().copied()),
        _ => Err(Error::NotSingle { count: ids.len(), matcher: format!("{matcher:?}") }),
    }
}

fn typed<C: Context>(commands: &mut dyn AnyCommands) -> &mut Commands<C> {
    (commands as &mut dyn Any).downcast_mut().expect("a context has one type of buffer")
}

impl<C: Context> Store<C> {
    /// The group of the entities that match. Equal matchers share one.
    ///
    /// A new group lists its entities by ascending id. So does one that a restore or a load has
    /// outlived, when it is next asked for: a replay then sees what the first run saw.
    pub fn get_group(&mut self, matcher: Matcher<C>) -> Group<C> {
        let world = self.world_mut();
        world.prepare_to_watch(&matcher.expr);
        let group = world.watch.group(&mut world.storage, matcher.expr.clone());
        Group { handle: Handle::unwatched(&world.watch.token, group), matcher }
    }

    fn add_subscriber(&mut self, topic: Topic, callback: Callback) -> SubscriptionId<C> {
        let world = self.world_mut();
        world.watch.callbacks.commands.get_or_insert_with(|| Box::new(Commands::<C>::new()));
        let serial = world.watch.subscribe(&mut world.storage, topic, callback);
        SubscriptionId::new(serial, self)
    }

    fn on_lifecycle(
        &mut self,
        topic: Topic,
        mut callback: impl FnMut(C::EntityRef<'_>, &mut Commands<C>) + ClosureIn<C::Threading>,
    ) -> SubscriptionId<C> {
        let callback: Callback = Box::new(move |notice, commands| {
            callback(EntityRef::new(notice.storage, notice.id).into(), typed(commands));
        });
        self.add_subscriber(topic, callback)
    }

    /// Calls `callback` for each new entity, before that has any components.
    pub fn on_entity_created(
        &mut self,
        callback: impl FnMut(C::EntityRef<'_>, &mut Commands<C>) + ClosureIn<C::Threading>,
    ) -> SubscriptionId<C> {
        self.on_lifecycle(Topic::Created, callback)
    }

    /// Calls `callback` for each entity that is about to be destroyed, while it is still whole.
    pub fn on_entity_destroying(
        &mut self,
        callback: impl FnMut(C::EntityRef<'_>, &mut Commands<C>) + ClosureIn<C::Threading>,
    ) -> SubscriptionId<C> {
        self.on_lifecycle(Topic::Destroying, callback)
    }

    /// Removes a callback of this context. Returns false if it was gone already.
    ///
    /// # Panics
    /// If it is another context's.
    #[track_caller]
    pub fn unsubscribe(&mut self, id: SubscriptionId<C>) -> bool {
        let world = self.world_mut();
        id.origin.check(world.watch.token.origin, "subscription");
        world.messages.unsubscribe(id.serial) || world.watch.unsubscribe(id.serial)
    }
}

impl<C> Clone for Group<C> {
    fn clone(&self) -> Self {
        Self { handle: self.handle.clone(), matcher: self.matcher.clone() }
    }
}

impl<C> PartialEq for Group<C> {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl<C> Eq for Group<C> {}

impl<C> fmt::Debug for Group<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Group").field(&self.matcher).finish()
    }
}

super::id_impls!(SubscriptionId);

impl<C: Context> fmt::Debug for GroupEvent<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("GroupEvent")
            .field("change", &self.change())
            .field("id", &self.id())
            .field("component", &self.component())
            .finish_non_exhaustive()
    }
}
