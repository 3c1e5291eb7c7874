//! The messages of one type, and who is to get them.

use super::cursors::Cursors;
use super::image::{AnyBacklog, Backlog};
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
    pub backlog: Backlog<M>,
    /// Where a restore makes its copies. It is empty at other times.
    pub staged: Backlog<M>,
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
    /// Copies the backlog into `image`, which is reused if it is of this type.
    fn save(&self, image: Option<Box<dyn AnyBacklog>>) -> Box<dyn AnyBacklog>;
    fn cursors(&self) -> &Cursors;
    /// The name of its type, if anybody has yet to get a message.
    #[cfg(feature = "serde")]
    fn pending_type(&self) -> Option<&'static str>;
    /// The half of a restore that runs user code, and changes nothing.
    fn stage(&mut self, image: Option<&dyn AnyBacklog>);
    /// Puts the staged backlog in place. `positions` are those of the readers that it was saved
    /// with, by ascending serial.
    fn commit(&mut self, positions: &[(u64, usize)]);
}

impl<M: Clone + 'static> Channel<M> {
    pub fn boxed() -> Box<dyn AnyChannel> {
        Box::new(Self {
            backlog: Backlog::default(),
            staged: Backlog::default(),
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
        let Backlog { log, urgent: first, queued } = &mut self.backlog;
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
        let held = self.backlog.log.len();
        let read = self.cursors.take_read(held);
        self.backlog.log.drain(..read);
        give_back_excess(&mut self.backlog.log, held);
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
        let urgent = self.backlog.urgent.front().map(|(age, _)| Turn::Urgent(*age));
        let queued = self.backlog.queued.front().map(|(age, _)| Turn::Queued(*age));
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
        self.backlog.log.shrink_to_fit();
        self.backlog.urgent.shrink_to_fit();
        self.backlog.queued.shrink_to_fit();
        self.staged = Backlog::default();
    }

    fn save(&self, image: Option<Box<dyn AnyBacklog>>) -> Box<dyn AnyBacklog> {
        let reused = image.and_then(|image| (image as Box<dyn Any>).downcast().ok());
        let mut copy: Box<Backlog<M>> = reused.unwrap_or_default();
        copy.copy_from(&self.backlog);
        copy
    }

    fn cursors(&self) -> &Cursors {
        &self.cursors
    }

    #[cfg(feature = "serde")]
    fn pending_type(&self) -> Option<&'static str> {
        let Backlog { log, urgent, queued } = &self.backlog;
        let is_unread = self.cursors.live_positions().iter().any(|&(_, at)| at < log.len());
        (is_unread || !urgent.is_empty() || !queued.is_empty()).then(std::any::type_name::<M>)
    }

    fn stage(&mut self, image: Option<&dyn AnyBacklog>) {
        match image.and_then(|image| (image as &dyn Any).downcast_ref()) {
            Some(saved) => self.staged.copy_from(saved),
            None => self.staged.clear(),
        }
    }

    fn commit(&mut self, positions: &[(u64, usize)]) {
        std::mem::swap(&mut self.backlog, &mut self.staged);
        self.cursors.move_all(|serial, _| {
            let saved = positions.binary_search_by_key(&serial, |saved| saved.0);
            saved.map_or(self.backlog.log.len(), |at| positions[at].1)
        });
        self.staged.clear();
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
