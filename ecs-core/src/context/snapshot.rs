//! Exact copies of contexts, for rollback and undo.

use crate::base::panics::Panics;
use crate::storage::ThreadBound;
use crate::world::{Prepared, World, WorldImage};
use crate::{Context, ContextSet, Error, Store};
use std::fmt;
use std::marker::PhantomData;

/// An exact copy of a context, or of all the contexts in a struct: `W` is `GameContext` or the
/// struct. See [`Store::snapshot`].
#[must_use]
pub struct Snapshot<W> {
    pub(crate) parts: Vec<ThreadBound<WorldImage>>,
    contexts: PhantomData<W>,
}

impl<W> Snapshot<W> {
    pub(crate) fn take(set: &impl ContextSet) -> Result<Self, Error> {
        let mut snapshot = Self { parts: Vec::new(), contexts: PhantomData };
        snapshot.retake(set)?;
        Ok(snapshot)
    }

    pub(crate) fn retake<S: ContextSet>(&mut self, set: &S) -> Result<(), Error> {
        let mut checked = Ok(());
        S::for_each_context(set, &mut |context| {
            if checked.is_ok() {
                checked = context.0.check_cloneable();
            }
        });
        checked?;
        // On a wrong thread this panics, which it must not do again in `Whole`'s `Drop`.
        self.parts.iter().for_each(|part| _ = part.get());
        let (parts, mut count) = (&mut self.parts, 0);
        let mut whole = Whole(parts, false);
        S::for_each_context(set, &mut |context| {
            let (world, parts) = (context.0, &mut *whole.0);
            if parts.get(count).is_none_or(|part| part.get().context != world.context) {
                parts.truncate(count);
                parts.push(ThreadBound::new(world.empty_image(), world.locality));
            }
            world.save(parts[count].get_mut());
            count += 1;
        });
        whole.0.truncate(count);
        whole.1 = true;
        Ok(())
    }

    /// # Panics
    /// If the snapshot is incomplete.
    #[track_caller]
    pub(crate) fn whole_parts(&self, action: &str) -> impl Iterator<Item = &WorldImage> {
        assert!(
            self.parts.iter().all(|part| part.get().storage.is_whole()),
            "cannot {action} this snapshot: a `Clone` panicked while it was being taken; take it again"
        );
        self.parts.iter().map(ThreadBound::get)
    }

    #[track_caller]
    pub(crate) fn restore<S: ContextSet>(&self, set: &mut S) {
        // All that can panic comes first, for every context, so that a panic changes none.
        let (mut parts, mut prepared) = (self.whole_parts("restore"), AllPrepared::default());
        S::for_each_context_mut(set, &mut |context| prepared.add(context.0, parts.next()));
        let (mut parts, mut panics) = (self.parts.iter().map(ThreadBound::get), Panics::default());
        let mut prepared = prepared.into_iter();
        S::for_each_context_mut(set, &mut |context| {
            let prepared = prepared.next().expect("the same contexts are visited each time");
            context.0.restore(part_for(context.0, parts.next()), prepared, &mut panics);
        });
        panics.resume();
    }
}

/// Marks a snapshot as incomplete unless it was completed.
struct Whole<'a>(&'a mut Vec<ThreadBound<WorldImage>>, bool);

impl Drop for Whole<'_> {
    fn drop(&mut self) {
        if !self.1 {
            self.0.iter_mut().for_each(|part| part.get_mut().storage.mark_incomplete());
        }
    }
}

/// What each context has prepared. The first is inline, so that one context allocates nothing.
#[derive(Default)]
struct AllPrepared(Option<Prepared>, Vec<Prepared>);

impl AllPrepared {
    fn add(&mut self, world: &mut World, part: Option<&WorldImage>) {
        let contents = world.prepare(part_for(world, part));
        match self.0 {
            None => self.0 = Some(contents),
            Some(_) => self.1.push(contents),
        }
    }

    fn into_iter(self) -> impl Iterator<Item = Prepared> {
        self.0.into_iter().chain(self.1)
    }
}

fn part_for<'a>(world: &World, part: Option<&'a WorldImage>) -> &'a WorldImage {
    let part = part.filter(|part| part.context == world.context);
    part.expect("a snapshot has a part for each context of its type")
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

/// A [`Snapshot`] of contexts whose type is not known, for tools. If one of them is local, it must
/// be used on the thread that took it.
#[derive(Debug)]
#[must_use]
pub struct AnySnapshot(Snapshot<()>);

impl AnySnapshot {
    /// See [`Store::snapshot`].
    ///
    /// # Errors
    /// [`Error::NotClone`].
    pub fn new(contexts: &impl ContextSet) -> Result<Self, Error> {
        Snapshot::take(contexts).map(Self)
    }

    /// See [`Store::restore`].
    ///
    /// # Panics
    /// As there, and if the contexts are of other types. Then none has changed.
    #[track_caller]
    pub fn restore(&self, contexts: &mut impl ContextSet) {
        self.0.restore(contexts);
    }
}

impl<W> fmt::Debug for Snapshot<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.parts.iter().map(ThreadBound::get);
        f.write_str("Snapshot ")?;
        f.debug_map().entries(parts.map(|part| (part.name, part.storage.entities().len()))).finish()
    }
}
