//! Asks for memory ahead of its use, so that the waits for several cache lines overlap. None of it
//! changes any result.

use super::Storage;
use super::pool::Pool;
use crate::component::Declared;

/// How many entities ahead a loop asks for their memory.
pub(super) const AHEAD: usize = 12;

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

    /// One step of a loop over scattered entities: prefetches the entry of `later`, and the row
    /// of `sooner`, whose entry was prefetched before. `size` is that of the values.
    #[inline(always)]
    pub(super) fn prefetch_row(&self, later: u32, sooner: u32, size: usize) {
        prefetch_at(&self.sparse.flat, later);
        if let Some(&row) = self.sparse.flat.get(sooner as usize) {
            prefetch_at(&self.indices, row);
            prefetch(self.values.start().as_ptr().wrapping_add(size.wrapping_mul(row as usize)));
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
        let Some(pool) = self.typed_pool(declared) else { return };
        for &row in indices.filter_map(|index| pool.sparse.flat.get(index as usize)) {
            let value = pool.values.start().cast::<T>().as_ptr().wrapping_add(row as usize);
            prefetch(value);
            prefetch(value.wrapping_add(1).wrapping_byte_sub(1));
        }
    }
}
