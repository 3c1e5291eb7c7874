//! Asks for memory ahead of its use, so that the waits for several cache lines overlap. None of it
//! changes any result.

use super::Storage;
use super::pool::Pool;
use crate::storage::component::Declared;

/// How many entities ahead a loop asks for their memory.
pub(crate) const AHEAD: usize = 12;

/// Any address will do. Stable Rust has the instruction only for x86-64.
#[inline(always)]
pub(super) fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}

/// Prefetches an item, which need not exist.
#[inline(always)]
pub(crate) fn prefetch_at<T>(items: &[T], index: u32) {
    prefetch(items.as_ptr().wrapping_add(index as usize));
}

impl Pool {
    /// For a pool that is seldom used, so that its cache lines come together.
    #[inline(always)]
    pub(super) fn prefetch_fields(&self) {
        let start = std::ptr::from_ref(self).cast::<u8>();
        (0..size_of::<Self>()).step_by(64).for_each(|at| prefetch(start.wrapping_add(at)));
    }

    /// Prefetches the start and the end of an entity's value, if the pool is common and holds it.
    /// This waits for the entity's entry, which should have been prefetched earlier.
    #[inline(always)]
    pub(super) fn prefetch_value(&self, index: u32) {
        let Some(&place) = self.sparse.flat.get(index as usize) else { return };
        // SAFETY: the place comes from this pool's sparse side.
        if let Some(value) = unsafe { self.values.locate(place, self.values.size) } {
            prefetch(value.as_ptr());
            prefetch(value.as_ptr().wrapping_add(self.values.size).wrapping_sub(1));
        }
    }
}

impl Storage {
    /// Prefetches what says in which row each of these entities has a component.
    #[inline]
    pub fn prefetch_rows<C, T>(
        &self,
        declared: &'static Declared<C, T>,
        indices: impl Iterator<Item = u32>,
    ) {
        if let Some(pool) = self.typed_pool(declared) {
            indices.for_each(|index| prefetch_at(&pool.sparse.flat, index));
        }
    }

    /// Prefetches the start and the end of each of these entities' component.
    #[inline]
    pub fn prefetch_values<C, T>(
        &self,
        declared: &'static Declared<C, T>,
        indices: impl Iterator<Item = u32>,
    ) {
        if let Some(pool) = self.typed_pool(declared) {
            indices.for_each(|index| pool.prefetch_value(index));
        }
    }
}
