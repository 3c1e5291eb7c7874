//! The few conversions that let the layers above erase types and stay safe.

use crate::base::id::RawId;
use crate::{Context, Entity, Shared};
use std::any::{Any, TypeId};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::thread::{self, ThreadId};

#[inline]
pub(crate) fn typed_ids<C>(ids: &[RawId]) -> &[Entity<C>] {
    // SAFETY: `Entity` is a transparent wrapper of `RawId`.
    unsafe { std::slice::from_raw_parts(ids.as_ptr().cast(), ids.len()) }
}

#[inline]
pub(crate) fn raw_ids<C>(ids: &[Entity<C>]) -> &[RawId] {
    // SAFETY: as in `typed_ids`.
    unsafe { std::slice::from_raw_parts(ids.as_ptr().cast(), ids.len()) }
}

/// The type-erased state of a context of type `C`, or a borrow of it, which may cross threads
/// exactly when `C` is shared.
///
/// Whoever puts something into such state must demand `ValueIn<C::Threading>` of a value and
/// `ClosureIn<C::Threading>` of a closure, and must call a closure only through `&mut` or a mutex.
pub(crate) struct SendIfShared<C, T>(pub T, PhantomData<fn(C) -> C>);

impl<C, T> SendIfShared<C, T> {
    #[inline(always)]
    pub fn new(state: T) -> Self {
        Self(state, PhantomData)
    }

    /// Lets a closure capture the fence, and not just the field inside it.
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

// SAFETY: a shared context holds only `Send + Sync` values and `Send` closures; see the type.
unsafe impl<C: Context<Threading = Shared>, T> Send for SendIfShared<C, T> {}
// SAFETY: as above, and `&` reaches no closure except through a mutex.
unsafe impl<C: Context<Threading = Shared>, T> Sync for SendIfShared<C, T> {}

/// A boxed trait object that can be downcast without a virtual call.
pub(crate) struct Tagged<D: ?Sized> {
    value: Box<D>,
    id: TypeId,
}

impl<D: ?Sized> Tagged<D> {
    /// `upcast` must only change the pointer's type; anything else panics.
    pub fn new(value: Box<D>, upcast: fn(&D) -> &dyn Any) -> Self {
        let any = upcast(&value);
        assert!(std::ptr::addr_eq(any, &*value) && size_of_val(any) == size_of_val(&*value));
        Self { id: any.type_id(), value }
    }

    #[inline]
    pub fn downcast<T: 'static>(&self) -> Option<&T> {
        // SAFETY: `new` found a `T` at this address, and a boxed object never changes its type.
        (self.id == TypeId::of::<T>()).then(|| unsafe { &*(&raw const *self.value).cast::<T>() })
    }

    #[inline]
    pub fn downcast_mut<T: 'static>(&mut self) -> Option<&mut T> {
        // SAFETY: as in `downcast`.
        (self.id == TypeId::of::<T>()).then(|| unsafe { &mut *(&raw mut *self.value).cast::<T>() })
    }
}

impl<D: ?Sized> std::ops::Deref for Tagged<D> {
    type Target = D;

    #[inline]
    fn deref(&self) -> &D {
        &self.value
    }
}

impl<D: ?Sized> std::ops::DerefMut for Tagged<D> {
    #[inline]
    fn deref_mut(&mut self) -> &mut D {
        &mut self.value
    }
}

/// A copy of a context's contents, which checks at run time that those of a local context stay on
/// their thread. Elsewhere, using them panics and dropping them leaks.
pub(crate) struct ThreadBound<T> {
    contents: ManuallyDrop<T>,
    home: Option<ThreadId>,
}

impl<T> ThreadBound<T> {
    /// Unless `local`, only a shared context's contents may ever be put in.
    pub fn new(contents: T, local: bool) -> Self {
        Self { contents: ManuallyDrop::new(contents), home: local.then(|| thread::current().id()) }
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
