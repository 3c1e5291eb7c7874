//! What the page is told about contexts and entities, and what its edits do.

mod context;
mod edit;
mod entity;
mod list;
mod past;
mod trace;

pub(crate) use context::context;
pub(crate) use edit::{Entry, add, create, destroy, example, remove, set};
pub(crate) use entity::entity;
pub(crate) use list::Scan;
pub(crate) use past::Question;
