//! Messages, the hierarchy and the resource cache, through the public API.

mod hierarchy;
#[cfg(feature = "serde")]
mod hierarchy_files;
mod hierarchy_model;
mod messages;
mod resources;
