//! What can go wrong.

use crate::{ClientId, MAX_PACKET_BYTES};
use ecs_core::SaveError;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Why a tick or a packet was refused. The context is then as it was.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A packet is damaged, is not one of this crate's, or claims what cannot be so.
    BadPacket {
        /// What is wrong with it.
        cause: &'static str,
    },
    /// A packet is longer than [`MAX_PACKET_BYTES`].
    Oversized {
        /// Its length.
        len: usize,
    },
    /// The server's state is past the client's [`max_bytes`](crate::Client::max_bytes).
    TooLarge {
        /// That limit.
        limit: usize,
    },
    /// The two programs do not replicate the same components.
    Mismatch {
        /// The name of the first that differs. It may have come from the other program.
        component: String,
        /// How it differs.
        kind: Mismatch,
    },
    /// The replica refuses a tick: a value cannot be read, or an entity of the client's own holds a
    /// key or a unique component that the tick needs.
    Refused(ecs_core::Error),
    /// The `Serialize` or `Deserialize` of one of the server's values failed.
    Unencodable(SaveError),
    /// The client has been removed, or is another server's.
    UnknownClient(ClientId),
    /// The UDP transport failed, or its connection has ended.
    Transport(Box<dyn std::error::Error + Send + Sync>),
}

/// How a component differs between a server and a client.
// Its postcard is part of the protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Mismatch {
    /// Only the server replicates it.
    OnlyOnServer,
    /// Only the client does.
    OnlyOnClient,
    /// Its fields or variants have other names or types, or it is `unique` in only one program.
    Type,
}

impl Error {
    /// The longest name of a component that is taken from the other program.
    const MAX_NAME_BYTES: usize = 200;

    pub(crate) fn bad(cause: &'static str) -> Self {
        Self::BadPacket { cause }
    }

    pub(crate) fn mismatch(name: &str, kind: Mismatch) -> Self {
        let component = name[..name.floor_char_boundary(Self::MAX_NAME_BYTES)].into();
        Self::Mismatch { component, kind }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BadPacket { cause } => write!(f, "cannot take a packet: {cause}"),
            Self::Oversized { len } => write!(
                f,
                "cannot take a packet of {len} bytes: none is longer than {MAX_PACKET_BYTES}; \
                 pass each packet by itself"
            ),
            Self::TooLarge { limit } => write!(
                f,
                "cannot take the server's state: it goes past the limit of {limit} bytes; \
                 narrow the client's interest, or raise its `max_bytes`"
            ),
            Self::Mismatch { component, kind } => {
                let how = match kind {
                    Mismatch::OnlyOnServer => "is replicated only in the server's program",
                    Mismatch::OnlyOnClient => "is replicated only in the client's program",
                    Mismatch::Type => {
                        "has another type in the client's program than in the server's"
                    }
                };
                let name = component.escape_debug();
                write!(f, "cannot replicate: `{name}` {how}; build both from the same components")
            }
            Self::Refused(error) => write!(f, "the replica refuses a tick: {error}"),
            Self::Unencodable(error) => write!(f, "cannot replicate this tick: {error}"),
            Self::UnknownClient(client) => {
                write!(f, "{client} has been removed, or is another server's; use `add_client`")
            }
            Self::Transport(error) => write!(f, "transport: {error}"),
        }
    }
}

impl std::error::Error for Error {}
