//! Loops over components, and access by id with the pools resolved once.
//!
//! A query lends references that the borrow checker cannot follow. They are sound because the
//! context is borrowed for as long as they live, so no pool gains, loses or moves a row; because
//! `Borrows` refuses a component that is named twice, once mutably; and because a cursor finds each
//! entity once. The traits are sealed, so nobody can claim that a write only reads:
//!
//! ```compile_fail,E0277
//! # use ecs_core::prelude::*;
//! # context!(Game);
//! # #[derive(Component)] #[context(Game)] struct Health(i32);
//! impl ecs_core::ReadOnlyData<Game> for &mut Health {}
//! ```
#![allow(unsafe_code, private_interfaces)]

mod beside;
mod borrows;
mod chunk;
mod cursor;
mod data;
mod driver;
mod filter;
mod iter;
mod lookup;
#[cfg(feature = "parallel")]
mod parallel;
pub(crate) mod param;
mod read;
mod report;
mod run;
mod scope;
pub(crate) mod task;
mod write;

pub use chunk::{ChunkData, EntityChunk};
pub use data::{QueryData, ReadOnlyData};
pub use filter::QueryFilter;
pub use iter::QueryIter;
pub use lookup::{Lookup, LookupMut};
pub use read::Query;
pub use report::Mut;
pub(crate) use scope::{ReadScope, Readable};
pub use write::QueryMut;
