#![doc = include_str!("../README.md")]

mod answers;
mod blank;
mod breakpoints;
mod budget;
mod error;
mod game;
mod history;
mod id;
mod input;
mod inspector;
mod json;
mod observing;
mod options;
mod plain_size;
mod profile;
mod recording;
mod request;
mod round_trip;
mod server;
mod slow;
mod time_travel;
mod value;
mod viewer;

pub use error::Error;
pub use game::RootFeature;
pub use inspector::Inspector;
pub use options::Options;
pub use recording::{Desync, Recorder, Recording, RecordingError};
#[doc(hidden)]
pub use viewer::main as __viewer_main;
