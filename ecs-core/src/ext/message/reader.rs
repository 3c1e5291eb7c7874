//! Readers: cursors into the messages of one type.

use super::channel::give_back_excess;
use super::cursors::Cursor;
use super::{Message, Messages, messages_of};
use crate::watch::{ContextToken, Handle};
use crate::world::extension::Extensions;
use crate::{Context, Store};
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

/// Sees each message of type `M` that is [sent](Store::send) after its creation: once and in
/// order, however rarely it reads.
///
/// A message is kept until every reader has read it or been dropped. The reader's position is in
/// the context, so a [restore](Store::restore) puts it back along with the messages; a reader made
/// since the snapshot is left with nothing to read. Each method panics if given another context.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// #[derive(Clone)]
/// struct Killed(GameEntity);
///
/// let mut game = GameContext::new();
/// let mut kills = game.create_reader::<Killed>();
/// let orc = game.create_entity().id();
/// game.send(Killed(orc));
///
/// for kill in kills.read(&mut game) {
///     game.destroy(kill.0);
/// }
/// assert!(game.is_empty());
/// ```
#[must_use = "a reader ends when it is dropped"]
pub struct Reader<C, M> {
    /// Its key is the position of the channel.
    handle: Handle,
    cursor: Cursor,
    /// What `read` last returned.
    batch: Vec<M>,
    context: PhantomData<fn(C) -> C>,
}

impl<C: Context> Store<C> {
    /// A new reader of the messages of type `M` that are sent from now on.
    pub fn create_reader<M: Message<C>>(&mut self) -> Reader<C, M> {
        let world = self.world_mut();
        let (position, serial) = (messages_of(world).open::<C, M>(), world.watch.next_serial());
        let handle = Handle::unwatched(world.watch.token(), position);
        let channel = messages_of(world).channel_mut::<M>(position);
        let cursor = channel.cursors.add(serial, channel.contents.log.len());
        if channel.cursors.has_dropped_readers() {
            channel.trim();
        }
        Reader { handle, cursor, batch: Vec::new(), context: PhantomData }
    }
}

impl<C: Context, M: Message<C>> Reader<C, M> {
    /// The position of its channel.
    #[inline]
    #[track_caller]
    fn channel(&self, context: &Store<C>) -> usize {
        context.world().watch.key_of(&self.handle, "message reader")
    }

    /// The unread messages, oldest first, which now count as read. They are copies, so the context
    /// is free to be changed meanwhile. The reader holds them until its next `read`.
    #[track_caller]
    pub fn read(&mut self, context: &mut Store<C>) -> &[M] {
        let unread = self.unread(context);
        self.batch.clear();
        give_back_excess(&mut self.batch, unread.len());
        self.batch.extend_from_slice(unread);
        self.clear(context);
        &self.batch
    }

    /// The unread messages, oldest first, which stay unread.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn unread<'a>(&self, context: &'a Store<C>) -> &'a [M] {
        self.unread_in(&context.world().extensions, context.world().watch.token())
    }

    #[inline]
    #[track_caller]
    pub(super) fn unread_in<'a>(
        &self,
        extensions: &'a Extensions,
        token: &Arc<ContextToken>,
    ) -> &'a [M] {
        let position = self.handle.key(token, "message reader");
        let channel =
            extensions.state::<Messages>().expect("it has a reader").channel::<M>(position);
        &channel.contents.log[channel.cursors.position(&self.cursor)..]
    }

    /// Counts the unread messages as read.
    #[track_caller]
    pub fn clear(&self, context: &mut Store<C>) {
        let channel = self.channel(context);
        let channel = messages_of(context.world_mut()).channel_mut::<M>(channel);
        channel.cursors.advance(&self.cursor, channel.contents.log.len());
        channel.trim();
    }
}

impl<C, M> fmt::Debug for Reader<C, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reader").field(&std::any::type_name::<M>()).finish()
    }
}
