//! Save files, checksums and differences.
//!
//! A save has two layouts: `text_*` lists entities, for readable formats, and `binary` lists
//! columns, for the others. Either is read into a `draft`, which `load` checks and only then
//! moves into the contexts. `verify` reads a new save back before it is handed out.

mod binary;
mod canonical;
mod checksum;
mod codec;
mod decode;
mod diff;
mod draft;
pub(crate) mod exact;
mod file;
mod free;
pub(crate) mod id;
mod key_text;
mod load;
mod names;
mod options;
mod parse;
mod replace;
mod report;
mod ron_adapter;
mod shape;
pub(crate) mod short;
pub(crate) mod single;
mod stack;
mod state;
mod tables;
pub(crate) mod template;
mod text_read;
mod text_write;
mod value;
mod verify;
mod wire;
mod write;

pub(crate) use binary::Bytes;
pub(crate) use checksum::checksum_of;
pub use diff::Difference;
pub(crate) use names::Scope;
pub use options::LoadOptions;
pub use report::{LoadReport, Skipped};
pub(crate) use ron_adapter::read_component;
pub(crate) use wire::Wire;
pub use write::Save;

use crate::{Context, SaveError, SaveErrorKind, Store};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::path::Path;

/// The version of the layouts.
const FORMAT: u32 = 2;

/// The limits of a save and of a load, unless others are set.
const MAX_ENTITIES: u32 = 1 << 24;
pub(crate) const MAX_BYTES: u64 = 1 << 30;

/// How deeply a component's value may nest in JSON, RON and postcard.
const MAX_DEPTH: u32 = 120;

impl<C: Context> Store<C> {
    /// The entities, their components and the ids to come, ready to be written in any format.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # use serde::{Deserialize, Serialize};
    /// # context!(Game);
    /// #[derive(Component, Serialize, Deserialize)]
    /// #[context(Game)]
    /// struct Health(i32);
    ///
    /// let mut game = GameContext::new();
    /// let orc = game.create_entity().add_health(3).id();
    /// let json = game.save().to_json()?;
    ///
    /// let mut later = GameContext::new();
    /// later.load(json)?;
    /// assert_eq!(later.entity(orc).health().0, 3);
    /// # Ok::<(), ecs_core::SaveError>(())
    /// ```
    pub fn save(&self) -> Save<'_> {
        Save::of(self)
    }

    /// Replaces the entities with those of a save in JSON, RON or postcard, which keep their ids.
    ///
    /// The present entities are destroyed in the ordinary way, and each loaded one then enters
    /// its groups whole. [`LoadOptions`] adds a save to them instead, and reads older saves.
    /// An [exact](Save::exact) save fires nothing, and brings the saver's orders and pending batches.
    ///
    /// # Errors
    /// If the save is refused, and then nothing has changed.
    pub fn load(&mut self, save: impl AsRef<[u8]>) -> Result<LoadReport, SaveError> {
        LoadOptions::new().load(self, save)
    }

    /// Like [`load`](Self::load), from a file.
    ///
    /// # Errors
    /// If the file cannot be read or is refused, and then nothing has changed.
    pub fn load_file(&mut self, path: impl AsRef<Path>) -> Result<LoadReport, SaveError> {
        LoadOptions::new().load_file(self, path)
    }

    /// Like [`load`](Self::load), from any serde format.
    ///
    /// # Errors
    /// If the save is refused, and then nothing has changed.
    pub fn load_from<'de>(
        &mut self,
        from: impl Deserializer<'de>,
    ) -> Result<LoadReport, SaveError> {
        LoadOptions::new().load_from(self, from)
    }

    /// A hash of all that a save holds, which is the same on every platform and in every release.
    ///
    /// It does not depend on the order of pools or of hash maps, nor on the bits of a NaN. It
    /// finds accidents, not forgeries.
    ///
    /// # Errors
    /// If a component in use is neither `Serialize` nor `transient`, or its `Serialize` fails.
    pub fn checksum(&self) -> Result<u64, SaveError> {
        checksum_of(self)
    }
}

/// Writes [`Store::save`].
impl<C: Context> Serialize for Store<C> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.save().serialize(to)
    }
}

/// Loads a save into a new context.
impl<'de, C: Context> Deserialize<'de> for Store<C> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let mut store = Self::default();
        store.load_from(from).map_err(serde::de::Error::custom)?;
        Ok(store)
    }
}
