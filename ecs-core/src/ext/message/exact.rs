//! The messages' part of an exact save.

use super::channel::Channel;
use super::dispatch::deliver_next;
use super::image::{AnyContents, Contents, MessagesImage};
use super::{Message, Messages, messages_of};
use crate::base::type_name::short_name;
use crate::save::exact::{decode, encode};
use crate::storage::Confined;
use crate::watch::pair_up;
use crate::world::extension::ExtensionExport;
use crate::{Context, Store};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::{TypeId, type_name};

/// A type of message that is `Serialize` and `Deserialize`.
pub(super) struct Registered {
    /// That of its channel.
    position: usize,
    describe: fn(&Messages, usize) -> String,
    export: fn(&Messages, usize) -> Result<Vec<u8>, String>,
    import: fn(&Messages, usize, &[u8], &mut MessagesImage) -> Result<(), String>,
}

impl<C: Context> Store<C> {
    /// Lets an [exact save](crate::Save::exact) carry the pending messages of type `M`. The saver
    /// and the loader must both call it, and have as many readers and subscribers of that type.
    ///
    /// Messages are written as plain postcard, so serde's `tag`, `untagged` and `flatten` are refused.
    pub fn register_message<M: Message<C> + Serialize + DeserializeOwned>(&mut self) {
        let messages = messages_of(self.world_mut());
        let position = messages.open::<C, M>();
        // A load may bring messages for subscribers that have gone, which a delivery must drop.
        messages.channel_mut::<M>(position).courier = Some(deliver_next::<C, M>);
        if messages.registered.iter().all(|known| known.position != position) {
            let (describe, export, import) = (describe::<M>, export::<M>, import::<M>);
            messages.registered.push(Registered { position, describe, export, import });
        }
    }
}

fn describe<M: 'static>(messages: &Messages, position: usize) -> String {
    let Channel::<M> { cursors, subscribers, .. } = messages.channel(position);
    let (readers, subscribers) = (cursors.live_positions().len(), subscribers.iter().count());
    let name = short_name(type_name::<M>());
    format!("a registered message `{name}` (readers: {readers}, subscribers: {subscribers})")
}

/// The contents, and the positions of the readers in order of creation.
fn export<M: Serialize + DeserializeOwned + 'static>(
    messages: &Messages,
    position: usize,
) -> Result<Vec<u8>, String> {
    let Channel::<M> { contents, cursors, prepared: _, subscribers: _, courier: _, sent: _ } =
        messages.channel(position);
    let positions: Vec<_> = cursors.live_positions().into_iter().map(|reader| reader.1).collect();
    let bytes = encode(&(contents, positions))?;
    let is_same = encode(&decode::<(Contents<M>, Vec<usize>)>(&bytes)?)? == bytes;
    is_same.then_some(bytes).ok_or_else(|| "it would load as another value".into())
}

fn import<M: DeserializeOwned + Clone + 'static>(
    messages: &Messages,
    position: usize,
    bytes: &[u8],
    image: &mut MessagesImage,
) -> Result<(), String> {
    let (contents, positions): (Contents<M>, Vec<usize>) = decode(bytes)?;
    let (channel, permit) = (messages.channel::<M>(position), messages.channels[position].permit());
    let readers = channel.cursors.live_positions();
    let ages = contents.urgent.iter().chain(&contents.queued).map(|(age, _)| *age);
    image.posted = ages.fold(image.posted, u64::max);
    let is_in_log = |&position: &usize| position <= contents.log.len();
    if positions.len() != readers.len()
        || !positions.iter().all(is_in_log)
        || image.posted > 1 << 60
    {
        return Err("its positions are impossible".into());
    }
    image.readers.extend(readers.into_iter().map(|reader| reader.0).zip(positions));
    let contents = Confined::new(permit, Box::new(contents) as Box<dyn AnyContents>);
    image.contents.push((TypeId::of::<M>(), Some(contents)));
    Ok(())
}

impl Messages {
    fn described(&self) -> impl Iterator<Item = (String, &Registered)> {
        self.registered.iter().map(|known| ((known.describe)(self, known.position), known))
    }

    pub(super) fn export(&self) -> Result<ExtensionExport, String> {
        let Self { channels, registered, posted: _, delivering: _ } = self;
        for (position, channel) in channels.values().enumerate() {
            if registered.iter().all(|known| known.position != position)
                && let Some(name) = channel.pending_type().map(short_name)
            {
                return Err(format!(
                    "messages of type `{name}` are pending; call `register_message::<{name}>()` on \
                     the saver and the loader, or save when all have been read and delivered"
                ));
            }
        }
        let export = |(what, known): (_, &Registered)| match (known.export)(self, known.position) {
            Ok(bytes) => Ok((what, bytes)),
            Err(cause) => Err(format!("{what} cannot be written: {cause}")),
        };
        self.described().map(export).collect()
    }

    pub(super) fn import(&self, saved: ExtensionExport) -> Result<MessagesImage, String> {
        let mut image = MessagesImage::default();
        for (what, known, bytes) in pair_up(self.described(), saved)? {
            (known.import)(self, known.position, &bytes, &mut image)
                .map_err(|cause| format!("{what} cannot be read: {cause}"))?;
        }
        image.readers.sort_unstable();
        Ok(image)
    }
}
