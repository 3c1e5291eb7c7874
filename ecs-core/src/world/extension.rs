//! The seam through which a feature joins a context, without the layers below knowing of it.
//!
//! An extension is a `static` that implements [`Extension`]. It keeps what it needs for each
//! context in an [`ExtensionState`], and hears of the pools that it [follows](World::follow) and of
//! the entities that it [marks](Extensions::mark_for_destruction). `docs/architecture.md` has the steps.
#![allow(unused_variables)]

use super::{Proposed, World};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{Interest, OwnedValue, Tagged};
use crate::{ComponentInfo, Error};
use std::any::Any;

/// An extension's part of a snapshot. It is `None` until the extension puts something there, which
/// it finds again when the snapshot's memory is reused.
pub(crate) type ExtensionImage = Option<Box<dyn Any + Send + Sync>>;

/// An extension's part of an exact save: some things, each described in words for an error.
#[cfg(feature = "serde")]
pub(crate) type ExtensionExport = Vec<(String, Vec<u8>)>;

/// What a context calls. Every method is optional, and extensions are called in order of name.
///
/// A `check_` method may refuse, and changes nothing. All checks come before any `before_` method,
/// which cannot refuse, and may write through the world: callbacks' commands wait meanwhile.
pub(crate) trait Extension: Sync {
    /// It must differ from every other extension's, or only one of the two is called.
    fn name(&self) -> &'static str;

    /// The context has made a pool for a component that [names this extension](Attached).
    fn attach(&self, world: &mut World, component: &'static ComponentInfo) {}

    /// Whether values of a followed component may be written.
    fn check_write(&self, world: &World, write: &Proposed<'_>) -> Result<(), Error> {
        Ok(())
    }

    /// A living entity is about to get `value`. If this panics, it does not.
    fn before_write(&self, world: &mut World, id: RawId, value: &mut OwnedValue<'_>) {}

    /// Follows every `before_write`, even if a panic has stopped the write. It also follows, alone,
    /// the taking of a dead target out of a relation.
    fn after_write(&self, world: &mut World, id: RawId, component: &'static ComponentInfo) {}

    /// Whether an entity that lives on may lose a followed component.
    fn check_removal(
        &self,
        world: &World,
        id: RawId,
        component: &'static ComponentInfo,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// An entity that lives on is about to lose a followed component.
    fn before_removal(
        &self,
        world: &mut World,
        id: RawId,
        component: &'static ComponentInfo,
        panics: &mut Panics,
    ) {
    }

    /// An entity that some extension has marked is about to be destroyed.
    fn before_destruction(&self, world: &mut World, id: RawId, panics: &mut Panics) {}

    /// Adds to columns that are about to be checked and installed, and keeps them in order of name.
    #[cfg(feature = "serde")]
    fn complete_install(&self, columns: &mut Vec<crate::storage::Rows>) {}

    /// Whether whole columns may be installed. They go around the write path.
    #[cfg(feature = "serde")]
    fn check_install(
        &self,
        world: &World,
        incoming: &super::Incoming<'_>,
    ) -> Result<(), super::Refusal> {
        Ok(())
    }

    /// A followed component has been installed on these entity indices. No watcher knows yet.
    #[cfg(feature = "serde")]
    fn installed(&self, world: &mut World, component: &'static ComponentInfo, holders: &[u32]) {}

    /// Drops what is pending, for a load that restarts.
    #[cfg(feature = "serde")]
    fn drop_pending(&self, world: &mut World, panics: &mut Panics) {}

    /// Copies what a restore must bring back, and cannot be worked out from the components.
    fn save(&self, world: &World, image: &mut ExtensionImage) {}

    /// The half of a restore that may panic, and must change nothing that can be seen.
    fn prepare(&self, world: &mut World, image: &ExtensionImage) {}

    /// The storage and the watchers have been restored, and no entity is marked. `is_own` is
    /// false for a snapshot of another context.
    fn restore(
        &self,
        world: &mut World,
        image: &ExtensionImage,
        is_own: bool,
        panics: &mut Panics,
    ) {
    }

    /// What `save` would copy, for an exact save. An error says what cannot be carried.
    #[cfg(feature = "serde")]
    fn export(&self, world: &World) -> Result<ExtensionExport, String> {
        Ok(Vec::new())
    }

    /// Turns a file's export, which is not to be trusted, into an image of this very context.
    /// `prepare` and `restore` follow.
    #[cfg(feature = "serde")]
    fn import(&self, world: &World, saved: ExtensionExport) -> Result<ExtensionImage, String> {
        crate::watch::pair_up::<(), _>([], saved).map(|_| None)
    }

    fn shrink_to_fit(&self, world: &mut World) {}

    /// Ends the subscription with this serial, and says whether it was the extension's.
    fn unsubscribe(&self, world: &mut World, serial: u64) -> bool {
        false
    }
}

/// What an extension keeps in one context. It is made on first use, which also enlists the extension.
pub(crate) trait ExtensionState: Any + Default + Send + Sync {
    const EXTENSION: &'static dyn Extension;
}

/// The table by which a component's description names an extension.
pub(crate) struct Attached(pub &'static dyn Extension);

/// The extensions that one context uses.
#[derive(Default)]
pub(crate) struct Extensions {
    /// In order of name.
    list: Vec<&'static dyn Extension>,
    states: Vec<Tagged<dyn Any + Send + Sync>>,
    /// By slot, each in order of name.
    followers: Vec<Vec<&'static dyn Extension>>,
    /// A bit for each entity index, as far as the highest that was marked.
    marked: Vec<u64>,
}

fn insert_by_name(list: &mut Vec<&'static dyn Extension>, extension: &'static dyn Extension) {
    if let Err(position) = list.binary_search_by_key(&extension.name(), |other| other.name()) {
        list.insert(position, extension);
    }
}

impl Extensions {
    pub(super) fn list(&self) -> &[&'static dyn Extension] {
        &self.list
    }

    pub(super) fn enlist(&mut self, extension: &'static dyn Extension) {
        insert_by_name(&mut self.list, extension);
    }

    pub fn followers(&self, slot: usize) -> &[&'static dyn Extension] {
        self.followers.get(slot).map_or(&[], Vec::as_slice)
    }

    /// `None` if `state_mut` has never been called for it.
    #[inline]
    pub fn state<S: ExtensionState>(&self) -> Option<&S> {
        self.states.iter().find_map(Tagged::downcast)
    }

    #[inline]
    pub fn state_mut<S: ExtensionState>(&mut self) -> &mut S {
        let position = self.states.iter().position(|state| state.downcast::<S>().is_some());
        let position = position.unwrap_or_else(|| self.add_state::<S>());
        self.states[position].downcast_mut().expect("it was found or made for `S`")
    }

    #[cold]
    fn add_state<S: ExtensionState>(&mut self) -> usize {
        self.enlist(S::EXTENSION);
        self.states.push(Tagged::new(Box::<S>::default(), |state| state));
        self.states.len() - 1
    }

    /// Has `before_destruction` called for the entity that lives at `index`. Destroying any other
    /// entity costs only the test of its bit.
    #[inline]
    pub fn mark_for_destruction(&mut self, index: u32) {
        let word = index as usize / 64;
        if word >= self.marked.len() {
            self.marked.resize(word + 1, 0);
        }
        self.marked[word] |= 1 << (index % 64);
    }

    #[inline(always)]
    pub fn is_marked(&self, index: u32) -> bool {
        self.marked.get(index as usize / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
    }

    /// The index must be marked.
    pub(super) fn unmark(&mut self, index: u32) {
        self.marked[index as usize / 64] &= !(1 << (index % 64));
    }

    pub(super) fn unmark_all(&mut self) {
        self.marked.clear();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        while self.marked.pop_if(|word| *word == 0).is_some() {}
        self.marked.shrink_to_fit();
    }
}

impl World {
    /// Has an extension hear at once, from now on, of those changes to a component. It may also
    /// hear of the others, if another extension follows them.
    pub fn follow(
        &mut self,
        extension: &'static dyn Extension,
        component: &'static ComponentInfo,
        interest: Interest,
    ) {
        let slot = self.slot(component);
        let followers = &mut self.extensions.followers;
        followers.resize_with(followers.len().max(slot + 1), Vec::new);
        insert_by_name(&mut followers[slot], extension);
        self.extensions.enlist(extension);
        self.watch.add_interest(&mut self.storage, slot, interest);
    }

    /// Calls each extension, which may enlist others meanwhile.
    pub(super) fn each_extension(
        &mut self,
        mut call: impl FnMut(&'static dyn Extension, &mut Self),
    ) {
        let mut next = self.extensions.list.first().copied();
        while let Some(extension) = next {
            call(extension, self);
            next =
                self.extensions.list.iter().copied().find(|later| later.name() > extension.name());
        }
    }

    /// Calls `after_write` for a followed component that has been written.
    pub fn after_write(
        &mut self,
        id: RawId,
        component: &'static ComponentInfo,
        panics: &mut Panics,
    ) {
        self.each_follower(component.slot(), |extension, world| {
            panics.run(|| extension.after_write(world, id, component));
        });
    }

    pub(super) fn each_follower(
        &mut self,
        slot: usize,
        mut call: impl FnMut(&'static dyn Extension, &mut Self),
    ) {
        for nth in 0..self.extensions.followers(slot).len() {
            call(self.extensions.followers[slot][nth], self);
        }
    }
}
