#![doc = include_str!("../README.md")]

mod answers;
mod blank;
mod budget;
mod error;
mod game;
mod history;
mod id;
mod input;
mod inspector;
mod json;
mod options;
mod plain_size;
mod profile;
mod request;
mod round_trip;
mod server;
mod slow;
mod value;

pub use error::Error;
pub use game::RootFeature;
pub use inspector::Inspector;
pub use options::Options;
