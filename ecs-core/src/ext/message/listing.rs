//! The types of message that a context has, for tools.

use super::Messages;
use super::channel::Channel;
use crate::base::type_name::short_name;
use crate::by_name::{MessageType, View};

impl<M> Channel<M> {
    pub fn counts(&self) -> MessageType {
        let contents = &self.contents;
        let slowest = self.cursors.positions().map(|(_, position)| position).min();
        MessageType {
            name: short_name(std::any::type_name::<M>()),
            sent: self.sent,
            readers: self.cursors.positions().count(),
            unread: slowest.map_or(0, |position| contents.log.len() - position),
            subscribers: self.subscribers.iter().count(),
            undelivered: contents.urgent.len() + contents.queued.len(),
        }
    }
}

impl View<'_> {
    /// Each type of message that has had a reader or a subscriber, in the order of the first.
    #[must_use]
    pub fn message_types(self) -> Vec<MessageType> {
        let messages = self.0.extensions.state::<Messages>();
        let channels = messages.into_iter().flat_map(|messages| messages.channels.values());
        channels.map(|channel| channel.describe()).collect()
    }
}
