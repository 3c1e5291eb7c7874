//! Callbacks on groups and on the life of entities.

use crate::base::origin::Origin;
use crate::storage::component::info_of;
use crate::storage::{Confined, Permit};
use crate::watch::{Callback, Notice, Topic};
use crate::{ClosureIn, Commands, Component, ComponentInfo, Context, Entity, EntityRef};
use crate::{Group, GroupChange, Store};
use std::any::Any;
use std::fmt;
use std::marker::PhantomData;

/// Names a callback, for [`Store::unsubscribe`].
pub struct SubscriptionId<C> {
    serial: u64,
    origin: Origin,
    context: PhantomData<fn() -> C>,
}

impl<C> SubscriptionId<C> {
    pub(crate) fn new(serial: u64, context: &Store<C>) -> Self {
        Self { serial, origin: context.world().watch.token().origin, context: PhantomData }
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
        let group = context.world().watch.key_of(&self.handle, "group");
        let permit = Permit::for_closure::<C>(&callback);
        let callback: Callback = Confined::new(
            permit,
            Box::new(move |notice, commands| {
                callback(&mut GroupEvent { commands: typed(commands), notice });
            }),
        );
        context.add_subscriber(Topic::Group(group), callback)
    }
}

fn typed<C: Context>(commands: &mut dyn Any) -> &mut Commands<C> {
    commands.downcast_mut().expect("a context has one type of buffer")
}

impl<C: Context> Store<C> {
    fn add_subscriber(&mut self, topic: Topic, callback: Callback) -> SubscriptionId<C> {
        let world = self.world_mut();
        world.flush_backlog();
        world.queue_in = Some(|buffer| typed::<C>(buffer).queue());
        // A buffer is `Send + Sync` exactly when its context is shared.
        let permit = callback.permit();
        let buffer = || Confined::new(permit, Box::new(Commands::<C>::new()) as Box<dyn Any>);
        let serial = world.watch.subscribe(&mut world.storage, topic, callback, buffer);
        SubscriptionId::new(serial, self)
    }

    fn on_lifecycle(
        &mut self,
        topic: Topic,
        mut callback: impl FnMut(C::EntityRef<'_>, &mut Commands<C>) + ClosureIn<C::Threading>,
    ) -> SubscriptionId<C> {
        let permit = Permit::for_closure::<C>(&callback);
        let callback: Callback = Confined::new(
            permit,
            Box::new(move |notice, commands| {
                callback(EntityRef::new(notice.storage, notice.id).into(), typed(commands));
            }),
        );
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
        id.origin.check(world.watch.token().origin, "subscription");
        world.unsubscribe(id.serial)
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
