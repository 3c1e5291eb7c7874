//! What lets a context whose types are erased cross threads, and only if it is shared.
//!
//! The argument has three steps, each of which the compiler checks:
//!
//! 1. A [`Permit`] can be had only for a value or a closure that meets its context's bounds.
//! 2. All that a context holds is `Send + Sync`, or is [`Confined`] under a permit, or is a
//!    component, whose description demands the same bounds. [`ContextState`] marks such holders.
//! 3. [`SendIfShared`] and [`ThreadBound`] take only those, and let them cross threads only if the
//!    context is shared.

use super::Storage;
use crate::{ClosureIn, Context, Local, Shared, ValueIn};
use std::any::TypeId;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::thread::{self, ThreadId};

/// Shows that a type of the user's meets the bounds of its context.
#[derive(Clone, Copy)]
pub(crate) struct Permit(());

impl Permit {
    #[expect(clippy::extra_unused_type_parameters, reason = "the bound is the proof")]
    pub fn for_value<C: Context, T: ValueIn<C::Threading>>() -> Self {
        Self(())
    }

    /// The closure need not be `Sync`, so it may be called only through `&mut` or a mutex.
    pub fn for_closure<C: Context>(_: &impl ClosureIn<C::Threading>) -> Self {
        Self(())
    }

    /// For what holds the user's types only where they are [`Confined`] to this context's type already.
    pub fn for_confined() -> Self {
        Self(())
    }

    /// For values of a component, whose description could be made only under the bounds.
    pub fn for_component(_: &crate::ComponentInfo) -> Self {
        Self(())
    }
}

/// Users' values or closures inside a context, usually behind a `Box<dyn ..>`. It must hold no
/// other of the user's types than those that its permit was for, and must stay in that context.
pub(crate) struct Confined<T>(T);

impl<T> Confined<T> {
    #[inline(always)]
    pub fn new(_: Permit, contents: T) -> Self {
        Self(contents)
    }

    /// The permit that it was made under, for a copy of the same types.
    pub fn permit(&self) -> Permit {
        Permit(())
    }

    #[inline(always)]
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Confined<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Confined<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

// SAFETY: it crosses threads only inside a shared context, where its permit means `Send`.
unsafe impl<T> Send for Confined<T> {}
// SAFETY: there the permit also means `Sync`, or else is for a closure that `&` cannot call.
unsafe impl<T> Sync for Confined<T> {}

/// A context's state, or a pointer to it, in which every field is `Send + Sync` or is the storage.
/// Each impl stands beside a check of that.
pub(crate) trait ContextState {}

impl ContextState for Storage {}
impl<T: ContextState> ContextState for &T {}
impl<T: ContextState> ContextState for &mut T {}

/// Fails to compile for a field that would need a [`Confined`].
pub(crate) fn assert_thread_safe(_: &(impl Send + Sync)) {}

/// The state of a context of type `C`, which may cross threads exactly when `C` is shared.
pub(crate) struct SendIfShared<C, T>(pub T, PhantomData<fn(C) -> C>);

impl<C, T> SendIfShared<C, T> {
    #[inline(always)]
    pub fn new(state: T) -> Self
    where
        T: ContextState,
    {
        Self(state, PhantomData)
    }

    /// Lets a closure capture the wrapper, and not just the field inside it.
    #[cfg(feature = "parallel")]
    pub fn get(&self) -> &T {
        &self.0
    }
}

impl<C, T: Copy> Clone for SendIfShared<C, T> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<C, T: Copy> Copy for SendIfShared<C, T> {}

// SAFETY: see the module: a shared context holds only `Send + Sync` values and `Send` closures.
unsafe impl<C: Context<Threading = Shared>, T> Send for SendIfShared<C, T> {}
// SAFETY: as above, and `&` reaches no closure except through a mutex.
unsafe impl<C: Context<Threading = Shared>, T> Sync for SendIfShared<C, T> {}

/// Whether a context is local, as its type says.
#[derive(Clone, Copy)]
pub(crate) struct Locality {
    is_local: bool,
}

impl Locality {
    pub fn of<C: Context>() -> Self {
        Self { is_local: TypeId::of::<C::Threading>() == TypeId::of::<Local>() }
    }
}

/// A copy of a context's state, which checks at run time that a local context's stays on its
/// thread. Elsewhere, using it panics and dropping it leaks.
pub(crate) struct ThreadBound<T> {
    contents: ManuallyDrop<T>,
    home: Option<ThreadId>,
}

impl<T> ThreadBound<T> {
    /// `locality` is that of the context whose state it is to hold.
    pub fn new(contents: T, locality: Locality) -> Self
    where
        T: ContextState,
    {
        let home = locality.is_local.then(|| thread::current().id());
        Self { contents: ManuallyDrop::new(contents), home }
    }

    fn is_at_home(&self) -> bool {
        self.home.is_none_or(|home| home == thread::current().id())
    }

    fn assert_at_home(&self) {
        assert!(self.is_at_home(), "cannot use a local context's snapshot on another thread");
    }

    pub fn get(&self) -> &T {
        self.assert_at_home();
        &self.contents
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.assert_at_home();
        &mut self.contents
    }
}

impl<T> Drop for ThreadBound<T> {
    fn drop(&mut self) {
        if self.is_at_home() {
            // SAFETY: this is the contents' last use.
            unsafe { ManuallyDrop::drop(&mut self.contents) }
        }
    }
}

// SAFETY: the contents are `Send + Sync` values, or else are touched only on their own thread.
unsafe impl<T> Send for ThreadBound<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for ThreadBound<T> {}
