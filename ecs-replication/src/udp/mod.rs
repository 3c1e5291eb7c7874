//! A transport over UDP, on renet and renet_netcode. It needs the feature `renet`.
//!
//! Packets are encrypted and signed, and a client needs a *token* from the server to connect. Beside
//! replication it carries messages of your own in both directions, reliably and in order, such as a
//! player's input. No call blocks.

mod client;
mod server;

pub use client::ClientTransport;
pub use renet_netcode::{ServerAuthentication, ServerConfig};
pub use server::{Event, ServerTransport};

use crate::Error;
use renet::{ChannelConfig, ConnectionConfig, SendType};
use std::mem;
use std::time::{Duration, Instant, SystemTime};

/// The channels.
const REPLICATION: u8 = 0;
const MESSAGES: u8 = 1;

/// How many bytes of messages may be on their way in each direction of a connection.
const MESSAGE_BYTES: usize = 256 << 10;

fn connection_config() -> ConnectionConfig {
    let channels = |replication_bytes| {
        let reliable = SendType::ReliableOrdered { resend_time: Duration::from_millis(150) };
        let channel = |channel_id, max_memory_usage_bytes, send_type| ChannelConfig {
            channel_id,
            max_memory_usage_bytes,
            send_type,
        };
        vec![
            channel(MESSAGES, MESSAGE_BYTES, reliable),
            channel(REPLICATION, replication_bytes, SendType::Unreliable),
        ]
    };
    ConnectionConfig {
        // `Server::max_packets` is the limit, since the server must know what it has sent.
        available_bytes_per_tick: u64::MAX,
        server_channels_config: channels(8 << 20),
        client_channels_config: channels(64 << 10),
    }
}

fn failure(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::Transport(cause.into())
}

/// renet would end the connection.
fn no_room(message: &[u8]) -> Error {
    failure(format!(
        "cannot send a message of {} bytes: at most {MESSAGE_BYTES} bytes of messages may be on \
         their way; send it later, or in parts",
        message.len()
    ))
}

fn unix_time() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// The time since `last`, which becomes now.
fn lap(last: &mut Instant) -> Duration {
    let now = Instant::now();
    now - mem::replace(last, now)
}
