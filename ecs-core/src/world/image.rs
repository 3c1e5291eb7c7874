//! One context's part of a snapshot.
//!
//! The storage, the watchers and each extension follow one protocol. *Save* copies the state.
//! *Prepare* runs all the user code of a restore, such as `Clone`, and changes nothing. *Restore*
//! puts the prepared state in place, and cannot fail.

use super::World;
use super::extension::{Extension, ExtensionImage};
use crate::Error;
use crate::base::id::RawId;
use crate::base::origin::Origin;
use crate::base::panics::Panics;
use crate::storage::{ContextState, Image, assert_thread_safe};
use crate::watch::{WatchContents, WatchImage};
use std::any::TypeId;

pub(crate) struct WorldImage {
    pub context: TypeId,
    pub name: &'static str,
    /// The context that it was taken from. Handles mean nothing in any other.
    origin: Origin,
    pub storage: Image,
    watch: WatchImage,
    extensions: ExtensionImages,
}

pub(super) type ExtensionImages = Vec<(&'static dyn Extension, ExtensionImage)>;

impl ContextState for WorldImage {}

const _: fn(WorldImage) = |WorldImage { context, name, origin, storage: _, watch, extensions }| {
    assert_thread_safe(&(context, name, origin, watch, extensions));
};

fn image_of<'a>(extension: &dyn Extension, images: &'a ExtensionImages) -> &'a ExtensionImage {
    let saved = images.iter().find(|saved| saved.0.name() == extension.name());
    saved.map_or(&None, |saved| &saved.1)
}

/// What `World::prepare` has prepared, apart from what the storage and the extensions keep.
pub(crate) struct Prepared(WatchContents);

impl World {
    /// An image for `save` to fill.
    pub fn empty_image(&self) -> WorldImage {
        WorldImage {
            context: self.context,
            name: self.name,
            origin: self.watch.token().origin,
            storage: Image::default(),
            watch: WatchImage::default(),
            extensions: Vec::new(),
        }
    }

    /// Refuses a context that `save` could not copy.
    pub fn check_cloneable(&self) -> Result<(), Error> {
        let culprit = self.storage.find_uncloneable();
        match culprit.or_else(|| self.watch.find_uncloneable(&self.storage)) {
            Some(component) => Err(Error::NotClone { entity: None, component }),
            None => Ok(()),
        }
    }

    pub fn save(&self, image: &mut WorldImage) {
        assert!(image.context == self.context);
        image.origin = self.watch.token().origin;
        self.storage.save_image(&mut image.storage);
        self.watch.save_image(&self.storage, &mut image.watch);
        let extensions = self.extensions.list();
        let saved_names = image.extensions.iter().map(|saved| saved.0.name());
        if !saved_names.eq(extensions.iter().map(|extension| extension.name())) {
            image.extensions = extensions.iter().map(|&extension| (extension, None)).collect();
        }
        image.extensions.iter_mut().for_each(|(extension, saved)| extension.save(self, saved));
    }

    pub fn prepare(&mut self, image: &WorldImage) -> Prepared {
        assert!(image.context == self.context);
        if image.storage.pool_count() > self.storage.pools().len() {
            self.add_new_pools();
        }
        self.sweep();
        self.storage.prepare_image(&image.storage);
        self.prepare_extensions(&image.extensions);
        Prepared(self.watch.prepare_image(&image.watch, self.is_source_of(image)))
    }

    pub(super) fn prepare_extensions(&mut self, images: &ExtensionImages) {
        images.iter().for_each(|saved| self.extensions.enlist(saved.0));
        self.each_extension(|extension, world| {
            extension.prepare(world, image_of(extension, images))
        });
    }

    pub fn restore(
        &mut self,
        image: &WorldImage,
        Prepared(mut prepared): Prepared,
        panics: &mut Panics,
    ) {
        let is_own = self.is_source_of(image);
        let Self { storage, watch, .. } = self;
        let owners = watch.listener_owners();
        let departing: Vec<_> =
            owners.filter(|&id| !storage.lives_on_in(&image.storage, id)).collect();
        storage.restore_image(&image.storage, |slot, id, value| {
            panics.drop(watch.offer(slot, id, value));
        });
        watch.restore_image(storage, &image.watch, is_own, &mut prepared, panics);
        self.finish_restore(&image.extensions, is_own, departing, panics);
        self.storage.drop_prepared(panics);
        panics.drop(prepared);
    }

    /// Follows the restore of the storage and the watchers. The `departing` lose their listeners.
    pub(super) fn finish_restore(
        &mut self,
        images: &ExtensionImages,
        is_own: bool,
        departing: Vec<RawId>,
        panics: &mut Panics,
    ) {
        self.extensions.unmark_all();
        self.each_extension(|extension, world| {
            extension.restore(world, image_of(extension, images), is_own, panics);
        });
        departing.into_iter().for_each(|id| self.watch.drop_listeners_of(id, panics));
        self.drop_queued_commands(panics);
    }

    fn is_source_of(&self, image: &WorldImage) -> bool {
        image.origin == self.watch.token().origin
    }
}
