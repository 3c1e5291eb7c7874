//! What the example programs share.

pub mod arguments;
#[cfg(feature = "window")]
pub mod window;

/// Runs the code of the inspector's manual, since this crate has both it and serde.
#[cfg(doctest)]
#[doc = include_str!("../../docs/inspector.md")]
mod inspector_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/time-travel.md")]
mod time_travel_manual {}

#[cfg(doctest)]
#[doc = include_str!("../../docs/replication.md")]
mod replication_manual {}
