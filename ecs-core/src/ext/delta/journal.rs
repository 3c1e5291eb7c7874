//! The handles by which a user drains a context's changes.

use super::net::Follower;
use super::{AnyDelta, Delta};
use crate::storage::component::info_of;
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
pub struct AnyJournal(Mutex<Follower>);

impl AnyJournal {
    /// See [`Store::create_journal`].
    pub fn new(context: &mut AnyContextMut<'_>) -> Self {
        Self(Mutex::new(Follower::new(context.0)))
    }

    /// See [`Journal::follow_if`].
    pub fn follow_if(
        self,
        is_chosen: impl Fn(&'static ComponentInfo) -> bool + Send + 'static,
    ) -> Self {
        self.lock().choose(Box::new(is_chosen));
        self
    }

    /// See [`Journal::with_old_values`].
    pub fn with_old_values(self) -> Self {
        self.lock().gives_old_values = true;
        self
    }

    /// Whether this is the context that the journal was made for.
    #[must_use]
    pub fn is_of(&self, context: crate::AnyContext<'_>) -> bool {
        self.lock().is_of(context.0)
    }

    /// See [`Journal::drain`].
    ///
    /// # Errors
    /// As there.
    #[track_caller]
    pub fn drain(&self, context: &mut AnyContextMut<'_>) -> Result<AnyDelta, SaveError> {
        self.lock().drain(context.0).map(AnyDelta::new)
    }

    /// A drain that panics has changed nothing.
    fn lock(&self) -> MutexGuard<'_, Follower> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for AnyJournal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AnyJournal").finish_non_exhaustive()
    }
}
