//! Subscribers: closures that messages are delivered to.

use super::channel::{Channel, Handler, Turn};
use super::{Message, Messages, messages_of};
use crate::base::panics::Panics;
use crate::storage::{Confined, Permit};
use crate::{ClosureIn, Context, Store, SubscriptionId};
use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

impl<C: Context> Store<C> {
    /// Calls `subscriber` with each message of type `M` that is delivered, until
    /// [`unsubscribe`](Self::unsubscribe). Subscribers are called in order of registration, and
    /// may change the context.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// #[derive(Clone)]
    /// struct Spawn;
    ///
    /// let mut game = GameContext::new();
    /// game.on_message(|game, _: &Spawn| {
    ///     game.create_entity();
    /// });
    ///
    /// game.send(Spawn);
    /// game.send_now(Spawn);
    /// assert_eq!(game.len(), 1);
    /// game.deliver_all();
    /// assert_eq!(game.len(), 2);
    /// ```
    pub fn on_message<M: Message<C>>(
        &mut self,
        mut subscriber: impl FnMut(&mut C::Owner, &M) + ClosureIn<C::Threading>,
    ) -> SubscriptionId<C> {
        let permit = Permit::for_closure::<C>(&subscriber);
        let handler: Handler<M> = Confined::new(
            permit,
            Box::new(move |owner, message| {
                subscriber(owner_of::<C>(owner), message);
            }),
        );
        let world = self.world_mut();
        let (position, serial) = (messages_of(world).open::<C, M>(), world.watch.next_serial());
        let channel = messages_of(world).channel_mut::<M>(position);
        channel.subscribers.push(serial, Some(handler));
        channel.courier = Some(deliver_next::<C, M>);
        SubscriptionId::new(serial, self)
    }

    /// Like [`send`](Self::send), but delivers the message to the subscribers at once, ahead of
    /// any that are queued.
    ///
    /// Subscribers never run inside one another: if one calls this, the new message is delivered
    /// as soon as all have had the present one.
    pub fn send_now<M: Message<C>>(&mut self, message: M) {
        messages_of(self.world_mut()).post([message].into_iter(), true);
        self.deliver_where(|_| false);
    }

    /// Delivers the queued messages of every type to their subscribers, in the order of sending.
    ///
    /// What the subscribers [`send`](Self::send) meanwhile waits for the next call. Called from a
    /// subscriber, this does nothing. If one panics, the others still get every message.
    pub fn deliver_all(&mut self) {
        self.deliver_where(|_| true);
    }

    /// Like [`deliver_all`](Self::deliver_all), for the messages of type `M` alone.
    pub fn deliver<M: Message<C>>(&mut self) {
        self.deliver_where(|message| message == TypeId::of::<M>());
    }

    /// Delivers every urgent message, and those now queued whose type is `wanted`.
    fn deliver_where(&mut self, wanted: impl Fn(TypeId) -> bool) {
        let last = Turn::Queued(messages_of(self.world_mut()).posted);
        let next = |context: &Self| {
            let channels = context.world().extensions.state::<Messages>()?.channels.iter();
            let due = channels.filter_map(|(&message, channel)| {
                let (turn, courier) = channel.next_turn()?;
                let due = matches!(turn, Turn::Urgent(_)) || (turn <= last && wanted(message));
                due.then_some((turn, courier))
            });
            due.min_by_key(|&(turn, _)| turn).map(|(_, courier)| courier)
        };
        if messages_of(self.world_mut()).delivering.load(Relaxed) || next(self).is_none() {
            return;
        }
        let mut panics = Panics::default();
        let delivering = Arc::clone(&messages_of(self.world_mut()).delivering);
        delivering.store(true, Relaxed);
        Self::as_owner(self.world_mut(), |owner| {
            while let Some(courier) = next(owner) {
                courier(owner, &mut panics);
            }
        });
        delivering.store(false, Relaxed);
        panics.resume();
    }
}

fn owner_of<C: Context>(owner: &mut dyn Any) -> &mut C::Owner {
    owner.downcast_mut().expect("a subscriber is given its own context")
}

/// Takes the message of type `M` whose turn it is, and calls each present subscriber with it.
///
/// A subscriber may do anything to the context, so the channel is found anew at each step.
pub(super) fn deliver_next<C: Context, M: Message<C>>(owner: &mut dyn Any, panics: &mut Panics) {
    fn channel_in<C: Context, M: Message<C>>(owner: &mut dyn Any) -> &mut Channel<M> {
        let messages = messages_of(owner_of::<C>(owner).world_mut());
        let position = messages.open::<C, M>();
        messages.channel_mut(position)
    }

    let Channel { contents, subscribers, .. } = channel_in::<C, M>(owner);
    let next = contents.urgent.pop_front().or_else(|| contents.queued.pop_front());
    let Some((_, message)) = next else { return };
    let (mut called, last) = (0, subscribers.highest_serial());
    while called < last {
        let next = channel_in::<C, M>(owner).subscribers.next_after(called);
        let Some((serial, place)) = next.filter(|&(serial, _)| serial <= last) else { break };
        called = serial;
        let Some(mut handler) = place.take() else { continue };
        panics.run(|| handler(owner, &message));
        match channel_in::<C, M>(owner).subscribers.get_mut(serial) {
            Some(place @ None) => *place = Some(handler),
            _ => panics.drop(handler),
        }
    }
    panics.drop(message);
}
