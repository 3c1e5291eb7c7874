//! Features that are built on the layers below. None of those imports this one.

mod default_value;
#[cfg(feature = "serde")]
pub mod delta;
pub(crate) mod hierarchy;
pub(crate) mod id_fields;
#[cfg(feature = "serde")]
mod links;
pub(crate) mod message;
pub mod prefab;
pub mod relation;
pub(crate) mod requirement;
pub(crate) mod resource;
pub mod spatial;
pub(crate) mod variants;
