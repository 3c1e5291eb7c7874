//! One context's part of an exact save.
//!
//! *Export* lists what a snapshot holds beyond the values, by name. *Import* checks that against a
//! storage which was loaded on the side, and changes nothing. *Adopt* is then a restore.

use super::World;
use super::extension::ExtensionExport;
use super::image::ExtensionImages;
use crate::base::panics::Panics;
use crate::storage::{Orders, Storage};
use crate::watch::{Imported, WatchExport, pair_up};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A change to this, or to any type in it, needs a new `LAYOUT` in `save/exact.rs`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Export {
    storage: Orders,
    watch: WatchExport,
    /// By name, of the extensions that have anything.
    extensions: BTreeMap<String, ExtensionExport>,
}

pub(crate) struct Import {
    storage: Storage,
    watch: Imported,
    extensions: ExtensionImages,
}

impl World {
    /// # Errors
    /// What cannot be carried.
    pub fn export(&self) -> Result<Export, String> {
        let Self {
            storage,
            watch,
            extensions,
            // These last for one call, belong to the program, or only count and warn.
            defaults: _,
            name: _,
            context: _,
            locality: _,
            queue_in: _,
            holding: _,
            skipped_commands: _,
            cleanup_slots: _,
            cleanup_systems: _,
            warned_of_cleanup: _,
            warned_of_events: _,
            spare: _,
        } = self;
        let mut exports = BTreeMap::new();
        for extension in extensions.list() {
            exports.insert(extension.name().into(), extension.export(self)?);
        }
        exports.retain(|_, export| !export.is_empty());
        Ok(Export { storage: storage.orders(), watch: watch.export(storage)?, extensions: exports })
    }

    /// `storage` has the save's entities, and no family.
    ///
    /// # Errors
    /// What does not fit those entities, or this context.
    pub fn import(&self, mut storage: Storage, export: Export) -> Result<Import, String> {
        let Export { storage: orders, watch, extensions: mut exports } = export;
        storage.take_orders(orders)?;
        let watch = self.watch.import(&storage, watch)?;
        let mut extensions = Vec::new();
        for &extension in self.extensions.list() {
            let saved = exports.remove(extension.name()).unwrap_or_default();
            extensions.push((extension, extension.import(self, saved)?));
        }
        pair_up::<(), _>([], exports.into_values().flatten().collect())?;
        Ok(Import { storage, watch, extensions })
    }

    /// The half of `adopt` that may panic, and changes nothing that can be seen.
    pub fn prepare_import(&mut self, import: &Import) {
        self.add_new_pools();
        self.sweep();
        self.prepare_extensions(&import.extensions);
    }

    pub fn adopt(&mut self, import: Import, panics: &mut Panics) {
        let Import { storage: new, watch: mut imported, extensions } = import;
        let Self { storage, watch, .. } = self;
        let departing = watch.listener_owners().collect();
        let old = storage.replace_with(new, &mut |slot, id, value| {
            panics.drop(watch.offer(slot, id, value));
        });
        watch.adopt(storage, &mut imported, panics);
        self.finish_restore(&extensions, true, departing, panics);
        panics.drop(old);
        panics.drop(imported);
        panics.drop(extensions);
    }
}
