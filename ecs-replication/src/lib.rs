#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]

mod client;
mod error;
mod fingerprint;
mod packet;
mod schema;
mod server;
#[cfg(feature = "renet")]
pub mod udp;
mod update;

pub use client::Client;
pub use error::{Error, Mismatch};
pub use packet::{MAX_PACKET_BYTES, Packet};
pub use server::{ClientId, Server};
