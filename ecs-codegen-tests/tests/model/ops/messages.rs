//! Sending, reading and delivering messages of two types.

use super::watchers::{any_key, surplus};
use crate::calls::{Call, burn, call_log, record};
use crate::components::*;
use crate::episode::Episode;
use crate::ledger::{self, Serial, Site};
use crate::reference::{CHANNELS, Reply, Sent, Unread};
use ecs_core::prelude::*;

/// The serial makes the ledger notice a copy that leaks, or that is dropped twice.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Note<const CHANNEL: usize> {
    sent: Sent,
    #[cfg_attr(feature = "serde", serde(skip, default = "Serial::new"))]
    _serial: Serial,
}

/// A `Reader`, whatever its type of message.
pub trait AnyReader {
    fn unread(&self, game: &GameContext) -> Vec<Sent>;
    fn read(&mut self, game: &mut GameContext) -> Vec<Sent>;
    fn clear(&self, game: &mut GameContext);
}

impl<const CHANNEL: usize> AnyReader for Reader<Game, Note<CHANNEL>> {
    fn unread(&self, game: &GameContext) -> Vec<Sent> {
        Reader::unread(self, game).iter().map(|note| note.sent).collect()
    }

    fn read(&mut self, game: &mut GameContext) -> Vec<Sent> {
        Reader::read(self, game).iter().map(|note| note.sent).collect()
    }

    fn clear(&self, game: &mut GameContext) {
        Reader::clear(self, game);
    }
}

/// The typed calls for one type of message.
struct Channel {
    send: fn(&mut GameContext, Sent),
    send_now: fn(&mut GameContext, Sent),
    send_batch: fn(&mut GameContext, &[Sent]),
    deliver: fn(&mut GameContext),
    create_reader: fn(&mut GameContext) -> Box<dyn AnyReader>,
    subscribe: fn(&mut GameContext, u32, Option<Reply>) -> SubscriptionId<Game>,
}

impl<const CHANNEL: usize> Note<CHANNEL> {
    const CALLS: Channel = Channel {
        send: |game, sent| game.send(Self::new(sent)),
        send_now: |game, sent| game.send_now(Self::new(sent)),
        send_batch: |game, batch| game.send_batch(batch.iter().copied().map(Self::new)),
        deliver: |game| game.deliver::<Self>(),
        create_reader: |game| Box::new(game.create_reader::<Self>()),
        subscribe: |game, by, reply| {
            game.on_message(move |game, note: &Self| receive(game, by, reply, note.sent))
        },
    };

    fn new(sent: Sent) -> Self {
        Self { sent: Sent { channel: CHANNEL, ..sent }, _serial: Serial::new() }
    }
}

static CALLS: [Channel; CHANNELS] = [Note::<0>::CALLS, Note::<1>::CALLS];

/// Lets exact saves carry both types.
#[cfg(feature = "serde")]
pub fn register(game: &mut GameContext) {
    game.register_message::<Note<0>>();
    game.register_message::<Note<1>>();
}

fn receive(game: &mut GameContext, by: u32, reply: Option<Reply>, message: Sent) {
    record(Call::Message { by, message });
    match reply.filter(|_| call_log(|log| burn(&mut log.fuel))) {
        None => {}
        Some(Reply::Destroy) => _ = game.try_destroy(message.about),
        Some(Reply::Send(channel)) => (CALLS[channel].send)(game, message),
        Some(Reply::SendNow(channel)) => (CALLS[channel].send_now)(game, message),
    }
    ledger::trip(Site::Subscriber);
}

fn any_message(episode: &mut Episode, channel: usize) -> Sent {
    Sent { channel, about: episode.any_entity(), n: episode.rng.u32(..100) }
}

pub fn send(episode: &mut Episode) {
    let (channel, count) = (episode.rng.usize(..CHANNELS), episode.rng.usize(..4));
    let batch: Vec<_> = (0..count).map(|_| any_message(episode, channel)).collect();
    episode.say(format_args!("send {batch:?}"));
    match batch[..] {
        [message] => (CALLS[channel].send)(&mut episode.game, message),
        _ => (CALLS[channel].send_batch)(&mut episode.game, &batch),
    }
    batch.into_iter().for_each(|message| episode.model.messages.send(message, false));
}

pub fn deliver(episode: &mut Episode) {
    let channel = episode.rng.usize(..CHANNELS);
    let message = any_message(episode, channel);
    let choice = episode.rng.usize(..3);
    let action = ["deliver all; not", "deliver the type of", "send now"][choice];
    episode.say(format_args!("{action} {message:?}"));
    let call = |episode: &mut Episode| match choice {
        0 => episode.game.deliver_all(),
        1 => (CALLS[channel].deliver)(&mut episode.game),
        _ => (CALLS[channel].send_now)(&mut episode.game, message),
    };
    // A subscriber that panics keeps no message from the others.
    match episode.rng.u32(..4) {
        0 => _ = episode.with_fuse(Site::Subscriber, call),
        _ => call(episode),
    }
    if choice == 2 {
        episode.model.messages.send(message, true);
    }
    episode.model.deliver_messages(|other| choice == 0 || (choice == 1 && other == channel));
    let calls = episode.model.calls.iter().filter(|call| matches!(call, Call::Message { .. }));
    episode.tally.messages += calls.count() as u64;
}

pub fn read(episode: &mut Episode) {
    let choice = episode.rng.u32(..8);
    if choice == 0 {
        episode.say(format_args!("clear all messages"));
        episode.game.clear_messages();
        return episode.model.messages.clear();
    }
    let Some(number) = any_key(&mut episode.rng, &episode.handles.readers) else {
        return send(episode);
    };
    episode.say(format_args!("{} reader {number}", if choice == 1 { "clear" } else { "read" }));
    let reader = episode.handles.readers.get_mut(&number).expect("it was chosen");
    let unread = episode.model.messages.readers.get_mut(&number).expect("the model has it too");
    let expected = std::mem::take(&mut unread.messages);
    if choice == 1 {
        return reader.clear(&mut episode.game);
    }
    let real = reader.read(&mut episode.game);
    episode.tally.messages += real.len() as u64;
    episode.agree(real, expected);
}

pub fn reader(episode: &mut Episode) {
    if let Some(number) = surplus(&mut episode.rng, &episode.handles.readers, 8) {
        episode.say(format_args!("drop reader {number}"));
        episode.handles.readers.remove(&number);
        episode.model.messages.readers.remove(&number);
        return;
    }
    let (number, channel) = (episode.handles.next_number(), episode.rng.usize(..CHANNELS));
    episode.say(format_args!("reader {number} of channel {channel}"));
    episode.handles.readers.insert(number, (CALLS[channel].create_reader)(&mut episode.game));
    episode.model.messages.readers.insert(number, Unread { channel, messages: Vec::new() });
}

pub fn subscriber(episode: &mut Episode) {
    if let Some(by) = surplus(&mut episode.rng, &episode.handles.subscribers, 8) {
        episode.say(format_args!("unsubscribe {by} from its messages"));
        let id = episode.handles.subscribers.remove(&by).expect("it was chosen");
        assert!(episode.game.unsubscribe(id) && !episode.game.unsubscribe(id));
        episode.model.messages.subscribers.remove(&by);
        return;
    }
    let [channel, next] = [(); 2].map(|()| episode.rng.usize(..CHANNELS));
    let replies = [Reply::Destroy, Reply::Send(next), Reply::SendNow(next)];
    let (by, reply) = (episode.handles.next_number(), replies.get(episode.rng.usize(..5)).copied());
    episode.say(format_args!("subscribe {by} to channel {channel}: {reply:?}"));
    let id = (CALLS[channel].subscribe)(&mut episode.game, by, reply);
    episode.handles.subscribers.insert(by, id);
    episode.model.messages.subscribers.insert(by, (channel, reply));
}
