//! The handles by which a user drains a context's changes.

use super::comparer::{Compared, Comparer};
use super::follower::Follower;
use super::{AnyDelta, Capture, Delta};
use crate::storage::component::info_of;
use crate::world::World;
use crate::{AnyContextMut, Component, ComponentInfo, Context, SaveError, Store};
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Follows a context, and gives its net change at each [`drain`](Self::drain). It ends when it is
/// dropped.
///
/// It follows every creation and destruction, and by default every component that is not
/// `transient`. It keeps a copy of their values as bytes, as they were at the last drain.
#[must_use = "a journal ends when it is dropped"]
pub struct Journal<C>(AnyJournal, PhantomData<fn() -> C>);

impl<C: Context> Store<C> {
    /// A [`Journal`] of this context. Its first delta creates all that is there by then.
    pub fn create_journal(&mut self) -> Journal<C> {
        Journal(AnyJournal::new(&mut AnyContextMut(self.world_mut())), PhantomData)
    }
}

impl<C: Context> Journal<C> {
    /// Follows `T`, and of the other components only those that are chosen likewise.
    pub fn follow<T: Component<C>>(self) -> Self {
        let component = info_of::<C, T>();
        component.slot();
        self.follow_if(move |other| other == component)
    }

    /// Follows the components for which `is_chosen` holds, and of the others only those that are
    /// chosen likewise.
    pub fn follow_if(
        self,
        is_chosen: impl Fn(&'static ComponentInfo) -> bool + Send + 'static,
    ) -> Self {
        Self(self.0.follow_if(is_chosen), PhantomData)
    }

    /// Puts the old values in its deltas too, so that they have an [`inverse`](Delta::inverse).
    pub fn with_old_values(self) -> Self {
        Self(self.0.with_old_values(), PhantomData)
    }

    /// The net change since the last drain, by whatever means it came about: a restore and a load
    /// too. A write that leaves a value as it was is no change. The time follows what was written.
    ///
    /// # Errors
    /// If a followed component that is in use lacks `Serialize` or `Deserialize`, or these fail.
    /// Then nothing is lost: the next drain still has every change.
    ///
    /// # Panics
    /// If `context` is not the one that the journal was made for.
    #[track_caller]
    pub fn drain(&self, context: &mut Store<C>) -> Result<Delta<C>, SaveError> {
        Ok(Delta::new(self.0.lock().drain(context.world_mut())?.to_table()))
    }
}

impl<C> fmt::Debug for Journal<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal").finish_non_exhaustive()
    }
}

/// A [`Journal`] of a context whose type is not known, for tools.
#[must_use = "a journal ends when it is dropped"]
pub struct AnyJournal(Mutex<Halves>);

/// The two halves of a drain.
struct Halves {
    follower: Follower,
    comparer: Comparer,
    /// How many of the follower's captures have been compared.
    compared: u64,
}

impl Halves {
    #[track_caller]
    fn drain(&mut self, world: &mut World) -> Result<Compared, SaveError> {
        let waiting = self.follower.captures - self.compared;
        assert!(
            waiting == 0,
            "cannot drain a journal while {waiting} of its captures are not compared"
        );
        let capture = Some(self.follower.capture(world)?).filter(|capture| !capture.is_empty());
        Ok(self.compare(capture.as_slice()))
    }

    /// None of `captures` may be empty.
    #[track_caller]
    fn compare(&mut self, captures: &[Capture]) -> Compared {
        for (next, capture) in (self.compared..).zip(captures) {
            assert!(
                capture.journal == self.follower.identity,
                "cannot compare another journal's capture"
            );
            assert!(capture.number == next, "cannot compare a capture before all earlier ones");
        }
        self.compared += captures.len() as u64;
        self.comparer.compare(captures)
    }
}

impl AnyJournal {
    /// See [`Store::create_journal`].
    pub fn new(context: &mut AnyContextMut<'_>) -> Self {
        let (follower, comparer) = (Follower::new(context.0), Comparer::new(context.0.name));
        Self(Mutex::new(Halves { follower, comparer, compared: 0 }))
    }

    /// See [`Journal::follow_if`].
    pub fn follow_if(
        self,
        is_chosen: impl Fn(&'static ComponentInfo) -> bool + Send + 'static,
    ) -> Self {
        self.lock().follower.choose(Box::new(is_chosen));
        self
    }

    /// See [`Journal::with_old_values`].
    pub fn with_old_values(self) -> Self {
        self.lock().comparer.gives_old_values = true;
        self
    }

    /// Whether this is the context that the journal was made for.
    #[must_use]
    pub fn is_of(&self, context: crate::AnyContext<'_>) -> bool {
        self.lock().follower.is_of(context.0)
    }

    /// See [`Journal::drain`].
    ///
    /// # Errors
    /// As there.
    ///
    /// # Panics
    /// As there, and if one of its captures has yet to be compared.
    #[track_caller]
    pub fn drain(&self, context: &mut AnyContextMut<'_>) -> Result<AnyDelta, SaveError> {
        self.lock().drain(context.0).map(AnyDelta::new)
    }

    /// The first half of a drain: copies the values that were written, and leaves it to
    /// [`compare`](Self::compare) to find which of them differ. That is most of the work, so this
    /// suits a tool that keeps much and reads little.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # use ecs_core::{ContextSet, delta::AnyJournal};
    /// # context!(Game);
    /// # #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// # #[context(Game)]
    /// # struct Health(i32);
    /// let (mut game, mut journal, mut captures) = (GameContext::new(), None, Vec::new());
    /// let orc = game.create_entity().id();
    /// for health in [3, 2, 1] {
    ///     game.entity_mut(orc).replace_health(health);
    ///     GameContext::for_each_context_mut(&mut game, &mut |mut context| {
    ///         let journal = journal.get_or_insert_with(|| AnyJournal::new(&mut context));
    ///         captures.push(journal.capture(&mut context).unwrap());
    ///     });
    /// }
    /// let delta = journal.unwrap().compare(captures);
    /// let values = delta.changes().filter_map(|change| change.value()?.get::<Health>());
    /// assert!(values.map(|health| health.0).eq([1]));
    /// ```
    ///
    /// # Errors
    /// As for [`Journal::drain`].
    ///
    /// # Panics
    /// If `context` is not the one that the journal was made for.
    #[track_caller]
    pub fn capture(&self, context: &mut AnyContextMut<'_>) -> Result<Capture, SaveError> {
        self.lock().follower.capture(context.0)
    }

    /// The second half of a drain: the net change over one capture, or over several in a row, which
    /// costs less than comparing each. It needs no context, and runs none of the game's code.
    ///
    /// # Panics
    /// Unless these are the journal's oldest captures that have yet to be compared, in their order.
    /// Empty ones do not count. The captures are then lost, and a journal that has lost one can give
    /// no more deltas: make a new one.
    #[track_caller]
    pub fn compare(&self, captures: impl IntoIterator<Item = Capture>) -> AnyDelta {
        let captures = Vec::from_iter(captures.into_iter().filter(|capture| !capture.is_empty()));
        AnyDelta::new(self.lock().compare(&captures))
    }

    /// A panic leaves both halves consistent.
    fn lock(&self) -> MutexGuard<'_, Halves> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for AnyJournal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyJournal").finish_non_exhaustive()
    }
}
