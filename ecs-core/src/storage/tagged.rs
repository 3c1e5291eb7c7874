//! A boxed trait object that knows its type.

use std::any::{Any, TypeId};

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
