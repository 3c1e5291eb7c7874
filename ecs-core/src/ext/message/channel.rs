//! The messages of one type, and who is to get them.

use super::cursors::Cursors;
use super::image::{AnyContents, Contents};
use crate::base::panics::Panics;
use crate::base::serial_list::SerialList;
use crate::storage::Confined;
use std::any::Any;
use std::collections::VecDeque;

/// Takes the `GameContext` as `dyn Any`, so that a channel need not know its context's type.
pub(super) type Handler<M> = Confined<Box<dyn FnMut(&mut dyn Any, &M)>>;

/// Delivers the next message of one channel: see `dispatch::deliver_next`.
pub(super) type Courier = fn(&mut dyn Any, &mut Panics);

/// A message's place in the order of delivery: urgent ones first, then by age.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Turn {
    Urgent(u64),
    Queued(u64),
}

pub(super) struct Channel<M> {
    pub contents: Contents<M>,
    /// Where a restore makes its copies. It is empty at other times.
    pub prepared: Contents<M>,
    pub cursors: Cursors,
    /// A handler is taken out while it runs.
    pub subscribers: SerialList<Option<Handler<M>>>,
    /// Set by the first subscriber.
    pub courier: Option<Courier>,
    /// How many messages have been sent to somebody. It is for tools, and no part of a snapshot.
    pub sent: u64,
}

/// A channel, whatever its type of message.
pub(super) trait AnyChannel: Any {
    /// The turn of the message that is next for the subscribers, and how to deliver it.
    fn next_turn(&self) -> Option<(Turn, Courier)>;
    fn unsubscribe(&mut self, serial: u64) -> bool;
    #[cfg(feature = "serde")]
    fn describe(&self) -> crate::by_name::MessageType;
    fn shrink_to_fit(&mut self);
    /// Copies the contents into `image`, which is reused if it is of this type.
    fn save(&self, image: Option<Box<dyn AnyContents>>) -> Box<dyn AnyContents>;
    fn cursors(&self) -> &Cursors;
    /// The name of its type, if anybody has yet to get a message.
    #[cfg(feature = "serde")]
    fn pending_type(&self) -> Option<&'static str>;
    /// The half of a restore that runs user code, and changes nothing.
    fn prepare(&mut self, image: Option<&dyn AnyContents>);
    /// Puts the prepared contents in place. `positions` are those of the readers that it was saved
    /// with, by ascending serial.
    fn commit(&mut self, positions: &[(u64, usize)]);
}

impl<M: Clone + 'static> Channel<M> {
    pub fn boxed() -> Box<dyn AnyChannel> {
        Box::new(Self {
            contents: Contents::default(),
            prepared: Contents::default(),
            cursors: Cursors::default(),
            subscribers: SerialList::default(),
            courier: None,
            sent: 0,
        })
    }

    #[inline]
    pub fn post(&mut self, messages: impl Iterator<Item = M>, urgent: bool, posted: &mut u64) {
        if self.cursors.has_dropped_readers() {
            self.trim();
        }
        let Contents { log, urgent: first, queued } = &mut self.contents;
        let waiting: &mut VecDeque<_> = if urgent { first } else { queued };
        match (self.cursors.is_empty(), self.subscribers.is_empty()) {
            (true, true) => messages.for_each(drop),
            (false, true) => {
                let before = log.len();
                log.extend(messages);
                self.sent += (log.len() - before) as u64;
            }
            (no_readers, false) => messages.for_each(|message| {
                log.extend((!no_readers).then(|| message.clone()));
                self.sent += 1;
                *posted += 1;
                waiting.push_back((*posted, message));
            }),
        }
    }

    /// Forgets the readers that are gone, and drops what all the others have read.
    pub fn trim(&mut self) {
        let held = self.contents.log.len();
        let read = self.cursors.take_read(held);
        self.contents.log.drain(..read);
        give_back_excess(&mut self.contents.log, held);
    }
}

/// Frees the room that a burst of messages has left, now that only `needed` come at a time. A
/// modest amount is kept, so that uneven traffic allocates nothing.
pub(super) fn give_back_excess<M>(messages: &mut Vec<M>, needed: usize) {
    const MODEST_BYTES: usize = 1 << 20;
    let room = messages.capacity();
    if room.saturating_mul(size_of::<M>()) > MODEST_BYTES && needed < room / 8 {
        messages.shrink_to(needed);
    }
}

impl<M: Clone + 'static> AnyChannel for Channel<M> {
    fn next_turn(&self) -> Option<(Turn, Courier)> {
        let urgent = self.contents.urgent.front().map(|(age, _)| Turn::Urgent(*age));
        let queued = self.contents.queued.front().map(|(age, _)| Turn::Queued(*age));
        urgent.or(queued).zip(self.courier)
    }

    fn unsubscribe(&mut self, serial: u64) -> bool {
        self.subscribers.remove(serial).is_some()
    }

    #[cfg(feature = "serde")]
    fn describe(&self) -> crate::by_name::MessageType {
        self.counts()
    }

    fn shrink_to_fit(&mut self) {
        self.trim();
        self.contents.log.shrink_to_fit();
        self.contents.urgent.shrink_to_fit();
        self.contents.queued.shrink_to_fit();
        self.prepared = Contents::default();
    }

    fn save(&self, image: Option<Box<dyn AnyContents>>) -> Box<dyn AnyContents> {
        let reused = image.and_then(|image| (image as Box<dyn Any>).downcast().ok());
        let mut copy: Box<Contents<M>> = reused.unwrap_or_default();
        copy.copy_from(&self.contents);
        copy
    }

    fn cursors(&self) -> &Cursors {
        &self.cursors
    }

    #[cfg(feature = "serde")]
    fn pending_type(&self) -> Option<&'static str> {
        let Contents { log, urgent, queued } = &self.contents;
        let is_unread = self.cursors.live_positions().iter().any(|&(_, at)| at < log.len());
        (is_unread || !urgent.is_empty() || !queued.is_empty()).then(std::any::type_name::<M>)
    }

    fn prepare(&mut self, image: Option<&dyn AnyContents>) {
        match image.and_then(|image| (image as &dyn Any).downcast_ref()) {
            Some(saved) => self.prepared.copy_from(saved),
            None => self.prepared.clear(),
        }
    }

    fn commit(&mut self, positions: &[(u64, usize)]) {
        std::mem::swap(&mut self.contents, &mut self.prepared);
        self.cursors.move_all(|serial, _| {
            let saved = positions.binary_search_by_key(&serial, |saved| saved.0);
            saved.map_or(self.contents.log.len(), |at| positions[at].1)
        });
        self.prepared.clear();
        self.trim();
    }
}

#[cfg(test)]
mod tests {
    use super::give_back_excess;

    #[test]
    fn only_much_unneeded_room_is_given_back() {
        for (room, needed, left) in [(1000, 0, 1000), (1 << 20, 1 << 18, 1 << 20), (1 << 20, 5, 5)]
        {
            let mut messages = Vec::<u64>::with_capacity(room);
            give_back_excess(&mut messages, needed);
            assert_eq!(messages.capacity(), left);
        }
    }
}
