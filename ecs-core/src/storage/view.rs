//! Pools resolved to raw pointers, for the inner loops of queries.
//!
//! A view is *valid* until its storage gains, loses or moves a pool, an entity or a value. Every
//! `unsafe fn` here requires that.
#![allow(missing_debug_implementations)]

use super::Storage;
use super::members::RARE;
use super::place::Place;
use super::pool::Pool;
use super::walk::Span;
use crate::ComponentInfo;
use crate::storage::component::Declared;
use std::marker::PhantomData;
use std::ptr;

/// Where one entity is known to be, which spares that pool a look at its sparse side.
#[derive(Clone, Copy)]
pub struct Known {
    /// One of its pools, or null; and its place there.
    pool: *const Pool,
    place: Place,
}

impl Known {
    pub(crate) const NOTHING: Self = Self::in_pool(ptr::null(), Place::NONE);

    #[inline(always)]
    pub(super) const fn in_pool(pool: *const Pool, place: Place) -> Self {
        Self { pool, place }
    }
}

/// The pool of a component of type `T`.
pub struct PoolView<T> {
    /// Null if the component has no pool yet.
    pool: *const Pool,
    values: PhantomData<*mut T>,
}

impl<T> Clone for PoolView<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for PoolView<T> {}

impl<T> PoolView<T> {
    #[inline(always)]
    pub(crate) fn new<C>(storage: &Storage, declared: &'static Declared<C, T>) -> Self {
        let pool = storage.typed_pool(declared).map_or(ptr::null(), ptr::from_ref);
        Self { pool, values: PhantomData }
    }

    /// # Safety
    /// The view must be valid during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn pool<'a>(self) -> Option<&'a Pool> {
        // SAFETY: the caller vouches for the view.
        unsafe { self.pool.as_ref() }
    }

    /// The value of the entity at `index`.
    ///
    /// # Safety
    /// The view must be valid, and `known` true of that entity.
    #[inline(always)]
    pub(crate) unsafe fn find(self, index: u32, known: Known) -> Option<*mut T> {
        // SAFETY: the view is valid and of `T`s, and either place is the pool's own.
        unsafe {
            let pool = self.pool()?;
            let place =
                if ptr::eq(pool, known.pool) { known.place } else { pool.sparse.get(index) };
            Some(pool.values.locate(place, size_of::<T>())?.cast().as_ptr())
        }
    }

    /// Prefetches the sparse entry that `find` would read, given as much as `known`.
    ///
    /// # Safety
    /// The view must be valid.
    #[inline(always)]
    pub(crate) unsafe fn prefetch(self, index: u32, known: Known) {
        // SAFETY: the caller vouches for the view.
        let pool = unsafe { self.pool() }.filter(|&pool| !ptr::eq(pool, known.pool));
        pool.inspect(|pool| pool.sparse.prefetch(index));
    }

    /// See [`Span::column`].
    ///
    /// # Safety
    /// The view and the span must be valid and of one storage, and the span must have ids.
    #[inline(always)]
    pub(crate) unsafe fn column(self, span: &mut Span) -> Option<*mut T> {
        // SAFETY: the caller promises the same.
        unsafe { Some(span.column(self.pool()?)?.cast().as_ptr()) }
    }
}

/// Answers whether an entity has one component, from the member bits.
#[derive(Clone, Copy)]
pub struct Presence {
    /// The pool's byte in the first entity's row.
    bits: *const u8,
    shift: u32,
    /// Zero if there is no pool.
    mask: u8,
    /// The pool is rare, so the bit only says "perhaps".
    rare: bool,
    /// Null if the component has no pool yet.
    pool: *const Pool,
}

impl Presence {
    #[inline]
    pub(crate) fn new(storage: &Storage, info: &'static ComponentInfo) -> Self {
        let (bits, shift) = (storage.members.bits.bytes.as_ptr(), storage.members.bits.shift);
        match storage.pool(info) {
            Some(pool) => Self {
                bits: bits.wrapping_add(pool.bit.byte as usize),
                shift,
                mask: pool.bit.mask,
                rare: pool.bit == RARE,
                pool,
            },
            None => Self { bits, shift, mask: 0, rare: false, pool: ptr::null() },
        }
    }

    /// # Safety
    /// The view must be valid during `'a`.
    #[inline(always)]
    pub(crate) unsafe fn pool<'a>(self) -> Option<&'a Pool> {
        // SAFETY: the caller vouches for the view.
        unsafe { self.pool.as_ref() }
    }

    /// # Safety
    /// The view must be valid, and `index` that of a living entity.
    #[inline(always)]
    pub(crate) unsafe fn has(self, index: u32) -> bool {
        // SAFETY: the member bits have a row for every living entity, and a rare pool exists.
        unsafe {
            *self.bits.add((index as usize) << self.shift) & self.mask != 0
                && (!self.rare || (*self.pool).contains(index))
        }
    }
}
