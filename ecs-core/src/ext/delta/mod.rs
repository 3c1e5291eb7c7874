//! Change as a value: for undo, views, replays and replication.
//!
//! A [`Journal`] follows a context, and each drain gives the net change as a [`Delta`]. That can be
//! read, kept, inverted, and applied to any context of the type, whose ids an [`IdMap`] relates to
//! the delta's.
//!
//! ```
//! # use ecs_core::prelude::*;
//! # use serde::{Deserialize, Serialize};
//! use ecs_core::delta::IdMap;
//! # context!(Game);
//! #[derive(Component, Serialize, Deserialize)]
//! #[context(Game)]
//! struct Health(i32);
//!
//! let (mut game, mut replica, mut ids) = (GameContext::new(), GameContext::new(), IdMap::new());
//! let journal = game.create_journal();
//! let orc = game.create_entity().add_health(3).id();
//! game.entity_mut(orc).replace_health(2);
//!
//! journal.drain(&mut game)?.apply(&mut replica, &mut ids)?;
//! assert_eq!(replica.entity(ids.get(orc).unwrap()).health().0, 2);
//! # Ok::<(), ecs_core::Error>(())
//! ```

mod any;
mod apply;
mod builder;
mod bytes;
mod capture;
mod change;
mod comparer;
mod followed;
mod follower;
mod id_map;
mod journal;
mod lives;
mod log;
mod rules;
mod shadow;
mod table;

pub use any::{AnyDelta, DeltaSize};
pub use builder::DeltaBuilder;
pub use capture::Capture;
pub use change::{Change, ChangeKind, Encoded};
pub use id_map::IdMap;
pub use journal::{AnyJournal, Journal};

use crate::{Context, Entity, Error, Store};
use std::fmt;
use std::marker::PhantomData;
use table::Table;

/// The net change of a context between two moments. It holds its values as bytes.
pub struct Delta<C> {
    table: Table,
    context: PhantomData<fn() -> C>,
}

impl<C: Context> Delta<C> {
    fn new(table: Table) -> Self {
        Self { table, context: PhantomData }
    }

    /// Whether nothing changed.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.table.is_empty()
    }

    /// The entities that live only afterwards, by ascending id.
    pub fn created(&self) -> impl ExactSizeIterator<Item = Entity<C>> + Clone {
        self.table.created.iter().map(|id| id.typed())
    }

    /// The entities that lived only before, by ascending id.
    pub fn destroyed(&self) -> impl ExactSizeIterator<Item = Entity<C>> + Clone {
        self.table.destroyed.iter().map(|id| id.typed())
    }

    /// Each component that was added, changed or removed, by name and then by ascending id. Those
    /// of a created entity count as added, and those of a destroyed one as removed.
    pub fn changes(&self) -> impl Iterator<Item = Change<'_, Entity<C>>> + Clone {
        self.table.changes(|id| id.typed())
    }

    /// The delta that undoes this one, if its journal kept [old values](Journal::with_old_values).
    #[must_use]
    pub fn inverse(&self) -> Option<Self> {
        self.table.inverse().map(Self::new)
    }

    /// Makes the same change in `context`, by ordinary writes. `ids` says which of its entities
    /// each of the delta's is, and learns of those that are created and destroyed.
    ///
    /// Keys, unique components, relations and requirements are checked on the result, so two
    /// entities can swap a key. A component is written whether or not the entity has one, and one
    /// that is gone already is not missed. Whatever the delta does not name is left alone.
    ///
    /// # Errors
    /// If an entity is unknown or gone, a value cannot be read, or the result would break a rule of
    /// the context. Then neither the context nor `ids` has changed.
    pub fn apply(&self, context: &mut Store<C>, ids: &mut IdMap<C>) -> Result<(), Error> {
        apply::apply(&self.table, context.world_mut(), &mut ids.0)
    }
}

impl<C> Clone for Delta<C> {
    fn clone(&self) -> Self {
        Self { table: self.table.clone(), context: PhantomData }
    }
}

impl<C: Context> fmt::Debug for Delta<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.table.fmt(f)
    }
}
