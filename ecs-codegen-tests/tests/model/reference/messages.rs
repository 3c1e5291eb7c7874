//! Messages: a list for each reader, and one queue for all subscribers.

use super::Model;
use crate::calls::{Call, burn};
use crate::components::GameEntity;
use std::collections::{BTreeMap, VecDeque};

/// How many types of message there are.
pub const CHANNELS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Sent {
    /// Stands for the message's type.
    pub channel: usize,
    pub about: GameEntity,
    pub n: u32,
}

/// What a subscriber does with a message.
#[derive(Clone, Copy, Debug)]
pub enum Reply {
    /// Destroys the entity that the message is about.
    Destroy,
    /// Passes the message on to this channel.
    Send(usize),
    SendNow(usize),
}

#[derive(Clone)]
pub struct Unread {
    pub channel: usize,
    pub messages: Vec<Sent>,
}

#[derive(Clone, Default)]
pub struct Messages {
    pub readers: BTreeMap<u32, Unread>,
    /// Each with its channel.
    pub subscribers: BTreeMap<u32, (usize, Option<Reply>)>,
    urgent: VecDeque<Sent>,
    queued: Vec<Sent>,
}

impl Messages {
    pub fn send(&mut self, message: Sent, urgent: bool) {
        let readers = self.readers.values_mut().filter(|reader| reader.channel == message.channel);
        readers.for_each(|reader| reader.messages.push(message));
        let subscribed = self.subscribers.values().any(|&(channel, _)| channel == message.channel);
        match (subscribed, urgent) {
            (false, _) => {}
            (true, true) => self.urgent.push_back(message),
            (true, false) => self.queued.push(message),
        }
    }

    pub fn clear(&mut self) {
        self.readers.values_mut().for_each(|reader| reader.messages.clear());
        self.queued.clear();
    }

    /// Readers and subscribers stay as they are. A reader that is newer has nothing to read.
    pub(super) fn restore(&mut self, saved: &Self) {
        for (number, reader) in &mut self.readers {
            let then = saved.readers.get(number);
            reader.messages = then.map(|then| then.messages.clone()).unwrap_or_default();
        }
        self.queued.clone_from(&saved.queued);
    }
}

impl Model {
    /// Delivers what is now queued on the `wanted` channels. Urgent messages always go first.
    pub fn deliver_messages(&mut self, wanted: impl Fn(usize) -> bool) {
        let due = self.messages.queued.extract_if(.., |message| wanted(message.channel));
        let mut due: VecDeque<_> = due.collect();
        while let Some(message) = self.messages.urgent.pop_front().or_else(|| due.pop_front()) {
            for (by, (channel, reply)) in self.messages.subscribers.clone() {
                if channel == message.channel {
                    self.call_subscriber(by, reply, message);
                }
            }
        }
    }

    fn call_subscriber(&mut self, by: u32, reply: Option<Reply>, message: Sent) {
        self.calls.push(Call::Message { by, message });
        match reply.filter(|_| burn(&mut self.fuel)) {
            None => {}
            Some(Reply::Destroy) => _ = self.destroy(message.about),
            Some(Reply::Send(channel)) => self.messages.send(Sent { channel, ..message }, false),
            Some(Reply::SendNow(channel)) => self.messages.send(Sent { channel, ..message }, true),
        }
    }
}
