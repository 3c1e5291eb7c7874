//! Exact copies of contexts, for rollback and undo.

use crate::base::panics::Panics;
use crate::ext::message::MessagesImage;
use crate::storage::{Image, ThreadBound};
use crate::watch::{WatchContents, WatchImage};
use crate::world::World;
use crate::{Context, ContextSet, Error, Store};
#[cfg(feature = "serde")]
use crate::{LoadOptions, LoadReport, Save, SaveError};
use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;

/// The copy of one context.
pub(crate) struct Part {
    context: TypeId,
    pub name: &'static str,
    pub storage: Image,
    watch: WatchImage,
    messages: MessagesImage,
}

/// An exact copy of a context, or of all the contexts in a struct: `W` is `GameContext` or the
/// struct. See [`Store::snapshot`].
#[must_use]
pub struct Snapshot<W> {
    pub(crate) parts: Vec<ThreadBound<Part>>,
    contexts: PhantomData<W>,
}

impl<W> Snapshot<W> {
    fn take(set: &impl ContextSet) -> Result<Self, Error> {
        let mut snapshot = Self { parts: Vec::new(), contexts: PhantomData };
        snapshot.retake(set)?;
        Ok(snapshot)
    }

    fn retake<S: ContextSet>(&mut self, set: &S) -> Result<(), Error> {
        let mut checked = Ok(());
        S::for_each_context(set, &mut |context| {
            let World { storage, watch, .. } = context.0;
            if checked.is_ok() {
                checked = storage.check_cloneable().and_then(|()| watch.check_cloneable(storage));
            }
        });
        checked?;
        // On a wrong thread this panics, which it must not do again in `Whole`'s `Drop`.
        self.parts.iter().for_each(|part| _ = part.get());
        let (parts, mut count) = (&mut self.parts, 0);
        let mut whole = Whole(parts, false);
        S::for_each_context(set, &mut |context| {
            let (World { storage, watch, messages, context, name, local, .. }, parts) =
                (context.0, &mut *whole.0);
            if parts.get(count).is_none_or(|part| part.get().context != *context) {
                let part = Part {
                    context: *context,
                    name,
                    storage: Image::default(),
                    watch: WatchImage::default(),
                    messages: MessagesImage::default(),
                };
                parts.truncate(count);
                parts.push(ThreadBound::new(part, *local));
            }
            let part = parts[count].get_mut();
            storage.save_image(&mut part.storage);
            watch.save_image(storage, &mut part.watch);
            messages.save_image(&watch.token, &mut part.messages);
            count += 1;
        });
        whole.0.truncate(count);
        whole.1 = true;
        Ok(())
    }

    /// # Panics
    /// If the snapshot is incomplete.
    #[track_caller]
    pub(crate) fn whole_parts(&self, action: &str) -> impl Iterator<Item = &Part> {
        assert!(
            self.parts.iter().all(|part| part.get().storage.is_whole()),
            "cannot {action} this snapshot: a `Clone` panicked while it was being taken; take it again"
        );
        self.parts.iter().map(ThreadBound::get)
    }

    #[track_caller]
    fn restore<S: ContextSet>(&self, set: &mut S) {
        // All that can panic comes first, for every context, so that a panic changes none.
        let (mut parts, mut staged) = (self.whole_parts("restore"), Staged::default());
        S::for_each_context_mut(set, &mut |context| staged.add(context.0, parts.next()));
        let (mut parts, mut panics) = (self.parts.iter().map(ThreadBound::get), Panics::default());
        let mut staged = staged.into_iter();
        S::for_each_context_mut(set, &mut |context| {
            let staged = staged.next().expect("the same contexts are visited each time");
            commit(context.0, part_for(context.0, parts.next()), staged, &mut panics);
        });
        panics.resume();
    }
}

/// Marks a snapshot as incomplete unless it was completed.
struct Whole<'a>(&'a mut Vec<ThreadBound<Part>>, bool);

impl Drop for Whole<'_> {
    fn drop(&mut self) {
        if !self.1 {
            self.0.iter_mut().for_each(|part| part.get_mut().storage.mark_incomplete());
        }
    }
}

/// What each context has staged. The first is inline, so that one context allocates nothing.
#[derive(Default)]
struct Staged(Option<WatchContents>, Vec<WatchContents>);

impl Staged {
    fn add(&mut self, world: &mut World, part: Option<&Part>) {
        let part = part_for(world, part);
        if part.storage.pool_count() > world.storage.pools().len() {
            world.add_new_pools();
        }
        world.sweep();
        world.storage.stage_image(&part.storage);
        world.messages.stage_image(&part.messages);
        let contents = world.watch.stage_image(&part.watch);
        match self.0 {
            None => self.0 = Some(contents),
            Some(_) => self.1.push(contents),
        }
    }

    fn into_iter(self) -> impl Iterator<Item = WatchContents> {
        self.0.into_iter().chain(self.1)
    }
}

fn part_for<'a>(world: &World, part: Option<&'a Part>) -> &'a Part {
    let part = part.filter(|part| part.context == world.context);
    part.expect("a snapshot has a part for each context of its type")
}

fn commit(world: &mut World, part: &Part, mut staged: WatchContents, panics: &mut Panics) {
    let World { storage, watch, messages, .. } = world;
    let departing: Vec<_> =
        watch.events.owners().filter(|&id| !storage.lives_on_in(&part.storage, id)).collect();
    storage.restore_image(&part.storage, |slot, id, value| {
        panics.drop(watch.offer(slot, id, value));
    });
    watch.restore_image(storage, &part.watch, &mut staged, panics);
    departing.into_iter().for_each(|id| watch.events.on_destroy(id, panics));
    messages.restore_image(&watch.token, &part.messages, panics);
    // Commands that were still waiting belong to the time that has been undone.
    panics.drop(watch.callbacks.commands.as_mut().map(|commands| std::mem::take(commands.queue())));
    storage.drop_staged(panics);
    panics.drop(staged);
    world.rebuild_hierarchy();
}

impl<C: Context> Store<C> {
    /// An exact copy of this context, for [`restore`](Self::restore).
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// #[derive(Component, Clone)]
    /// #[context(Game)]
    /// struct Health(i32);
    ///
    /// let mut game = GameContext::new();
    /// let orc = game.create_entity().add_health(3).id();
    /// let snapshot = game.snapshot()?;
    ///
    /// game.destroy(orc);
    /// game.restore(&snapshot);
    /// assert_eq!(game.entity(orc).health().0, 3);
    /// # Ok::<(), ecs_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NotClone`] if a component in use is neither `Clone` nor `transient`.
    pub fn snapshot(&self) -> Result<Snapshot<C::Owner>, Error> {
        Snapshot::take(self)
    }

    /// Like [`snapshot`](Self::snapshot), into the memory of an old one.
    ///
    /// # Errors
    /// [`Error::NotClone`], and then `snapshot` is as it was.
    pub fn snapshot_into(&self, snapshot: &mut Snapshot<C::Owner>) -> Result<(), Error> {
        snapshot.retake(self)
    }

    /// Puts the context back as it was, in place and firing nothing.
    ///
    /// Running on repeats the first run exactly: the same ids, the same order everywhere, the same
    /// pending batches. So **ids issued since the snapshot are issued again**, and state inside
    /// systems is yours to put back.
    ///
    /// - Handles, callbacks and attached features stay valid. Groups and indices made since
    ///   are rebuilt, and collectors made since are emptied.
    /// - An entity that is alive both now and in the snapshot keeps its listeners and its
    ///   `transient` components. Any other loses them, as does one that only has the same id in another
    ///   history; `collect_removed` gets such values.
    /// - A snapshot of another context of this type may be restored too. Every watcher then counts
    ///   as made since.
    ///
    /// # Panics
    /// If a `Clone` panicked while the snapshot was being taken. If one panics now, the context
    /// is unchanged.
    #[track_caller]
    pub fn restore(&mut self, snapshot: &Snapshot<C::Owner>) {
        snapshot.restore(self);
    }
}

/// The methods of a struct with [`#[derive(Contexts)]`](macro@crate::Contexts). They act on each
/// of its contexts, and leave its skipped fields alone.
pub trait ContextsApi: ContextSet + Sized {
    /// Like [`Store::snapshot`].
    ///
    /// # Errors
    /// [`Error::NotClone`].
    fn snapshot(&self) -> Result<Snapshot<Self>, Error> {
        Snapshot::take(self)
    }

    /// Like [`Store::snapshot_into`].
    ///
    /// # Errors
    /// [`Error::NotClone`].
    fn snapshot_into(&self, snapshot: &mut Snapshot<Self>) -> Result<(), Error> {
        snapshot.retake(self)
    }

    /// Like [`Store::restore`].
    #[track_caller]
    fn restore(&mut self, snapshot: &Snapshot<Self>) {
        snapshot.restore(self);
    }

    /// Like [`Store::save`].
    #[cfg(feature = "serde")]
    fn save(&self) -> Save<'_> {
        Save::of(self)
    }

    /// Like [`Store::load`]. A context that the save lacks is emptied.
    ///
    /// # Errors
    /// If the save is refused, and then no context has changed.
    #[cfg(feature = "serde")]
    fn load(&mut self, save: impl AsRef<[u8]>) -> Result<LoadReport, SaveError> {
        LoadOptions::new().load(self, save)
    }

    /// Like [`Store::load_file`].
    ///
    /// # Errors
    /// If the file cannot be read or is refused, and then no context has changed.
    #[cfg(feature = "serde")]
    fn load_file(&mut self, path: impl AsRef<std::path::Path>) -> Result<LoadReport, SaveError> {
        LoadOptions::new().load_file(self, path)
    }

    /// Like [`Store::load_from`].
    ///
    /// # Errors
    /// If the save is refused, and then no context has changed.
    #[cfg(feature = "serde")]
    fn load_from<'de>(
        &mut self,
        from: impl serde::Deserializer<'de>,
    ) -> Result<LoadReport, SaveError> {
        LoadOptions::new().load_from(self, from)
    }

    /// Like [`Store::checksum`].
    ///
    /// # Errors
    /// If a component in use is neither `Serialize` nor `transient`, or its `Serialize` fails.
    #[cfg(feature = "serde")]
    fn checksum(&self) -> Result<u64, SaveError> {
        crate::save::checksum_of(self)
    }
}

impl<W> fmt::Debug for Snapshot<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.parts.iter().map(ThreadBound::get);
        f.write_str("Snapshot ")?;
        f.debug_map().entries(parts.map(|part| (part.name, part.storage.entities().len()))).finish()
    }
}
