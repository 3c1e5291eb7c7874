//! Typed messages between systems: queued for readers, or delivered to subscribers.
//!
//! They live in the context, one channel for each type, so that a snapshot holds them.

mod channel;
mod cursors;
mod dispatch;
#[cfg(feature = "serde")]
mod exact;
mod image;
#[cfg(feature = "serde")]
mod listing;
mod param;
mod reader;

pub use param::{Inbox, Outbox};
pub use reader::Reader;

use crate::base::panics::Panics;
use crate::storage::{Confined, Permit};
use crate::world::World;
#[cfg(feature = "serde")]
use crate::world::extension::ExtensionExport;
use crate::world::extension::{Extension, ExtensionImage, ExtensionState};
use crate::{Context, Store, ValueIn};
use channel::{AnyChannel, Channel};
use image::MessagesImage;
use indexmap::IndexMap;
use std::any::{Any, TypeId};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// A value that can be [sent](Store::send) in the context `C`: any that is `Clone` and, unless the
/// context is local, `Send + Sync`. There is nothing to derive or register.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a message of the context `{C}`",
    note = "a message is `Clone`, and `Send + Sync` unless the context is local"
)]
pub trait Message<C: Context>: Clone + ValueIn<C::Threading> {}

impl<C: Context, M: Clone + ValueIn<C::Threading>> Message<C> for M {}

/// All the messages of one context.
#[derive(Default)]
struct Messages {
    /// By message type. A channel lasts as long as its context, and keeps its position.
    channels: IndexMap<TypeId, Confined<Box<dyn AnyChannel>>, foldhash::fast::FixedState>,
    /// How many messages have been given a place in the order of delivery. It never goes back.
    posted: u64,
    /// Whether subscribers are being called. It is shared so that it is cleared even if one of them
    /// has meanwhile swapped the context for another.
    delivering: Arc<AtomicBool>,
    /// The types that an exact save carries, in order of registration.
    #[cfg(feature = "serde")]
    registered: Vec<exact::Registered>,
}

/// The extension.
struct Messaging;

impl ExtensionState for Messages {
    const EXTENSION: &'static dyn Extension = &Messaging;
}

#[inline]
fn messages_of(world: &mut World) -> &mut Messages {
    world.extensions.state_mut()
}

impl Extension for Messaging {
    fn name(&self) -> &'static str {
        "messages"
    }

    #[cfg(feature = "serde")]
    fn drop_pending(&self, world: &mut World, panics: &mut Panics) {
        messages_of(world).clear(panics);
    }

    fn save(&self, world: &World, image: &mut ExtensionImage) {
        let Some(messages) = world.extensions.state::<Messages>() else { return };
        let image = image.get_or_insert_with(|| Box::<MessagesImage>::default());
        messages.save_image(image.downcast_mut().expect("this made it"));
    }

    fn prepare(&self, world: &mut World, image: &ExtensionImage) {
        messages_of(world).prepare_image(MessagesImage::within(image));
    }

    fn restore(
        &self,
        world: &mut World,
        image: &ExtensionImage,
        is_own: bool,
        panics: &mut Panics,
    ) {
        messages_of(world).restore_image(MessagesImage::within(image), is_own, panics);
    }

    #[cfg(feature = "serde")]
    fn export(&self, world: &World) -> Result<ExtensionExport, String> {
        world.extensions.state().map_or(Ok(Vec::new()), Messages::export)
    }

    #[cfg(feature = "serde")]
    fn import(&self, world: &World, saved: ExtensionExport) -> Result<ExtensionImage, String> {
        let image = world.extensions.state().unwrap_or(&Messages::default()).import(saved)?;
        Ok(Some(Box::new(image)))
    }

    fn shrink_to_fit(&self, world: &mut World) {
        messages_of(world).channels.values_mut().for_each(|channel| channel.shrink_to_fit());
    }

    fn unsubscribe(&self, world: &mut World, serial: u64) -> bool {
        messages_of(world).channels.values_mut().any(|channel| channel.unsubscribe(serial))
    }
}

impl Messages {
    /// The position of the channel of `M`, which is made if it is new.
    fn open<C: Context, M: Message<C>>(&mut self) -> usize {
        let entry = self.channels.entry(TypeId::of::<M>());
        let position = entry.index();
        entry.or_insert_with(|| Confined::new(Permit::for_value::<C, M>(), Channel::<M>::boxed()));
        position
    }

    #[inline]
    fn channel<M: 'static>(&self, position: usize) -> &Channel<M> {
        (&**self.channels[position] as &dyn Any).downcast_ref().expect("it is the channel of `M`")
    }

    #[inline]
    fn channel_mut<M: 'static>(&mut self, position: usize) -> &mut Channel<M> {
        let channel = &mut **self.channels[position] as &mut dyn Any;
        channel.downcast_mut().expect("it is the channel of `M`")
    }

    #[inline]
    fn post<M: Clone + 'static>(&mut self, messages: impl Iterator<Item = M>, urgent: bool) {
        let channel = self.channels.get_mut(&TypeId::of::<M>());
        match channel.and_then(|channel| (&mut ***channel as &mut dyn Any).downcast_mut()) {
            Some(channel) => Channel::post(channel, messages, urgent, &mut self.posted),
            None => messages.for_each(drop),
        }
    }

    /// Drops every message that is still unread or undelivered.
    fn clear(&mut self, panics: &mut Panics) {
        for channel in self.channels.values_mut() {
            panics.run(|| {
                channel.prepare(None);
                channel.commit(&[]);
            });
        }
    }
}

impl<C: Context> Store<C> {
    /// Queues a message for each [`Reader`] of its type, and for the
    /// [subscribers](Self::on_message), who get it at the next [`deliver_all`](Self::deliver_all).
    /// If there are neither, it is dropped.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// #[derive(Clone, Debug, PartialEq)]
    /// struct Scored(u32);
    ///
    /// let mut game = GameContext::new();
    /// let mut scores = game.create_reader::<Scored>();
    /// game.send(Scored(10));
    /// assert_eq!(scores.read(&mut game), [Scored(10)]);
    /// assert_eq!(scores.read(&mut game), []);
    /// ```
    #[inline]
    pub fn send<M: Message<C>>(&mut self, message: M) {
        self.send_batch([message]);
    }

    /// Like [`send`](Self::send), for each message in turn.
    #[inline]
    pub fn send_batch<M: Message<C>>(&mut self, messages: impl IntoIterator<Item = M>) {
        messages_of(self.world_mut()).post(messages.into_iter(), false);
    }

    /// Drops every message that is still unread or undelivered, as for a new level. Readers and
    /// subscribers go on working.
    pub fn clear_messages(&mut self) {
        let mut panics = Panics::default();
        messages_of(self.world_mut()).clear(&mut panics);
        panics.resume();
    }
}
