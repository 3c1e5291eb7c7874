//! Lists, reads and writes components by their names, for consoles, editors and mods.
//!
//! A name is that of the component in a save, and values pass through serde. Reading changes
//! nothing. Writing takes the ordinary write path, so it is checked and watched like any other.
//!
//! ```
//! # use ecs_core::prelude::*;
//! # use serde::{Deserialize, Serialize};
//! # use serde_json::json;
//! # context!(Game);
//! #[derive(Component, Serialize, Deserialize)]
//! #[context(Game)]
//! struct Health(i32);
//!
//! let mut game = GameContext::new();
//! let orc = game.create_entity().id();
//! game.by_name_mut().add(orc, "health", json!(3))?;
//! assert_eq!(game.entity(orc).health().0, 3);
//! assert_eq!(json!(game.by_name().get(orc, "health")?), json!(3));
//! # Ok::<(), ecs_core::by_name::Error>(())
//! ```

mod editor;
mod error;
mod value;
mod view;

pub use editor::Editor;
pub use error::Error;
pub use value::Value;
pub use view::{ComponentType, MessageType, View};

use crate::{AnyContext, AnyContextMut, Context, Store};

impl<C: Context> Store<C> {
    /// Lists and reads components [by their names](crate::by_name).
    #[must_use]
    pub fn by_name(&self) -> View<'_> {
        AnyContext(self.world()).into()
    }

    /// Adds, replaces and removes components [by their names](crate::by_name).
    #[must_use]
    pub fn by_name_mut(&mut self) -> Editor<'_> {
        AnyContextMut(self.world_mut()).into()
    }
}
