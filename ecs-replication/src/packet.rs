//! The packets of both directions.
//!
//! ```text
//! mark (1 byte) | connection (4) | message, in postcard | payload | checksum of all that (4)
//! ```
//!
//! The mark holds the protocol's version and the direction. Ticks and sequence numbers count from
//! one, so that zero stands for none.

use crate::{Error, Mismatch};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ops::Deref;
use xxhash_rust::xxh3::xxh3_64;

/// No packet is longer, so each fits one datagram on any ordinary path.
pub const MAX_PACKET_BYTES: usize = 1200;

/// The most that a packet needs beside its payload.
const OVERHEAD: usize = 50;

/// The length of each fragment of an update but the last.
pub(crate) const FRAGMENT_BYTES: usize = MAX_PACKET_BYTES - OVERHEAD;

/// How many fragments one acknowledgement can report on.
pub(crate) const REPORTED_FRAGMENTS: usize = 8192;

/// Rises with each change to packets, updates, fingerprints or the encoding of values.
const VERSION: u8 = 1;

/// Bytes to send as one datagram or message. It dereferences to at most [`MAX_PACKET_BYTES`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet(Vec<u8>);

impl Deref for Packet {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Packet {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl From<Packet> for Vec<u8> {
    fn from(packet: Packet) -> Self {
        packet.0
    }
}

pub(crate) trait Message: Serialize + DeserializeOwned {
    const MARK: u8;

    /// Whether this message can have a payload of that length.
    fn allows(&self, payload: usize) -> bool;
}

/// `sequence` counts the server's packets on one connection.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum ToClient {
    /// The payload is a part of an update.
    Fragment { sequence: u64, fragment: Fragment },
    /// Asks for an acknowledgement, and may answer a [`ToServer::Hello`].
    Probe { sequence: u64, challenge: Option<u32> },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Fragment {
    pub tick: u64,
    /// How many ticks the update's base lies back. A full state has the base zero.
    pub span: u64,
    pub position: u32,
    pub count: u32,
}

impl Message for ToClient {
    const MARK: u8 = VERSION << 1;

    fn allows(&self, payload: usize) -> bool {
        match *self {
            Self::Fragment { fragment: Fragment { tick, span, position, count }, .. } => {
                let is_in_range = (1..=tick).contains(&span) && position < count;
                let is_last = count.checked_sub(position) == Some(1);
                is_in_range && (payload == FRAGMENT_BYTES || is_last && payload < FRAGMENT_BYTES)
            }
            Self::Probe { .. } => payload == 0,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) enum ToServer {
    /// The payload has a bit for each fragment from `first_missing` on, which is set if it has come.
    Ack(Ack),
    /// The client is on another connection, and changes to this one once it gets `challenge` back.
    Hello { challenge: u32 },
    /// The payload is the component's name.
    Mismatch(Mismatch),
}

/// All that the server needs to know of a client, so the newest one replaces every other.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Ack {
    /// The highest that has come.
    pub sequence: u64,
    /// The tick that the replica holds.
    pub held: u64,
    /// A tick that could not be applied, or is too large.
    pub refused: u64,
    /// The newest tick of which only some fragments have come.
    pub partial: u64,
    pub first_missing: u32,
}

impl Message for ToServer {
    const MARK: u8 = VERSION << 1 | 1;

    fn allows(&self, payload: usize) -> bool {
        match self {
            Self::Ack(_) => payload <= REPORTED_FRAGMENTS / 8,
            Self::Hello { .. } => payload == 0,
            Self::Mismatch(_) => true,
        }
    }
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    (xxh3_64(bytes) as u32).to_le_bytes()
}

pub(crate) fn write<M: Message>(connection: u32, message: &M, payload: &[u8]) -> Packet {
    let head = (M::MARK, connection.to_le_bytes(), message);
    let mut bytes = postcard::to_extend(&head, Vec::with_capacity(OVERHEAD + payload.len()))
        .expect("numbers can be written to a vector");
    bytes.extend_from_slice(payload);
    bytes.extend_from_slice(&checksum(&bytes));
    Packet(bytes)
}

/// The connection, the message and the payload.
pub(crate) fn read<M: Message>(packet: &[u8]) -> Result<(u32, M, &[u8]), Error> {
    if packet.len() > MAX_PACKET_BYTES {
        return Err(Error::Oversized { len: packet.len() });
    }
    let checked = packet.split_last_chunk().filter(|(bytes, sum)| checksum(bytes) == **sum);
    let Some(([mark, rest @ ..], _)) = checked else {
        return Err(Error::bad("its checksum is wrong, so it is damaged or no replication packet"));
    };
    if mark >> 1 != VERSION {
        return Err(Error::bad("it is of another version of the protocol; use the same release"));
    }
    if *mark != M::MARK {
        return Err(Error::bad("it is meant for the other end of the connection"));
    }
    match postcard::take_from_bytes::<([u8; 4], M)>(rest) {
        Ok(((connection, message), payload)) if message.allows(payload.len()) => {
            Ok((u32::from_le_bytes(connection), message, payload))
        }
        Ok(_) => Err(Error::bad("its header contradicts itself or its length")),
        Err(_) => Err(Error::bad("its header cannot be read")),
    }
}
