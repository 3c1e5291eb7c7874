//! What the example programs share.

#[cfg(feature = "window")]
pub mod window;
