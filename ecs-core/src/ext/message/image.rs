//! The messages' part of a snapshot.

use super::Messages;
use super::channel::{AnyChannel, Channel};
use crate::base::panics::Panics;
use crate::storage::Confined;
use crate::world::extension::ExtensionImage;
use std::any::{Any, TypeId};
use std::collections::VecDeque;

/// The messages of one type that somebody has yet to get.
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Contents<M> {
    /// For the readers, from the first that one of them has not read.
    pub log: Vec<M>,
    /// For the subscribers, each with its age: those of `send_now`, and those of `send`.
    pub urgent: VecDeque<(u64, M)>,
    pub queued: VecDeque<(u64, M)>,
}

impl<M> Default for Contents<M> {
    fn default() -> Self {
        Self { log: Vec::new(), urgent: VecDeque::new(), queued: VecDeque::new() }
    }
}

impl<M: Clone> Contents<M> {
    pub fn clear(&mut self) {
        self.log.clear();
        self.urgent.clear();
        self.queued.clear();
    }

    pub fn copy_from(&mut self, source: &Self) {
        self.log.clone_from(&source.log);
        self.urgent.clone_from(&source.urgent);
        self.queued.clone_from(&source.queued);
    }
}

pub(super) trait AnyContents: Any {
    /// An empty channel for this type of message.
    fn new_channel(&self) -> Box<dyn AnyChannel>;
}

impl<M: Clone + 'static> AnyContents for Contents<M> {
    fn new_channel(&self) -> Box<dyn AnyChannel> {
        Channel::<M>::boxed()
    }
}

type SavedContents = Confined<Box<dyn AnyContents>>;

#[derive(Default)]
pub(super) struct MessagesImage {
    pub posted: u64,
    /// A channel's contents are `None` only while they are being copied.
    pub contents: Vec<(TypeId, Option<SavedContents>)>,
    /// Each reader's serial and position, by ascending serial.
    pub readers: Vec<(u64, usize)>,
}

impl MessagesImage {
    /// An empty one if the context had no messages.
    pub fn within(image: &ExtensionImage) -> &Self {
        static EMPTY: MessagesImage =
            MessagesImage { posted: 0, contents: Vec::new(), readers: Vec::new() };
        image.as_ref().and_then(|image| image.downcast_ref()).unwrap_or(&EMPTY)
    }
}

impl Messages {
    pub fn save_image(&self, image: &mut MessagesImage) {
        image.posted = self.posted;
        image.readers.clear();
        image.contents.resize_with(self.channels.len(), || (TypeId::of::<()>(), None));
        for ((&message, channel), saved) in self.channels.iter().zip(&mut image.contents) {
            let copy = channel.save(saved.1.take().map(Confined::into_inner));
            *saved = (message, Some(Confined::new(channel.permit(), copy)));
            image.readers.extend(channel.cursors().positions());
        }
        image.readers.sort_unstable();
    }

    /// The half of a restore that runs user code, and changes nothing.
    pub fn prepare_image(&mut self, image: &MessagesImage) {
        self.channels.values_mut().for_each(|channel| channel.prepare(None));
        for (message, contents) in &image.contents {
            let Some(contents) = contents else { continue };
            let channel = self
                .channels
                .entry(*message)
                .or_insert_with(|| Confined::new(contents.permit(), contents.new_channel()));
            channel.prepare(Some(&***contents));
        }
    }

    pub fn restore_image(&mut self, image: &MessagesImage, own: bool, panics: &mut Panics) {
        self.posted = self.posted.max(image.posted);
        for channel in self.channels.values_mut() {
            panics.run(|| channel.commit(if own { &image.readers } else { &[] }));
        }
    }
}
