//! Pools resolved to raw pointers, for the inner loops of queries.
//!
//! A view is valid until its storage gains or loses a pool, an entity or a component, or reorders
//! one. Every `unsafe fn` here requires that.
#![allow(missing_debug_implementations)]

use super::Storage;
use super::members::RARE;
use super::pool::Pool;
use super::sparse::NONE;
use crate::ComponentInfo;
use crate::component::Declared;
use std::ptr::{self, NonNull};

pub struct PoolView<T> {
    pub values: *mut T,
    indices: *const u32,
    len: usize,
    flat: *const u32,
    flat_len: usize,
    /// Null if the component has no pool yet.
    pool: *const Pool,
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
        match storage.typed_pool(declared) {
            Some(pool) => Self {
                values: pool.values.start().cast().as_ptr(),
                indices: pool.indices.as_ptr(),
                len: pool.len(),
                flat: pool.sparse.flat.as_ptr(),
                flat_len: pool.sparse.flat.len(),
                pool,
            },
            None => Self {
                values: NonNull::dangling().as_ptr(),
                indices: ptr::null(),
                len: 0,
                flat: ptr::null(),
                flat_len: 0,
                pool: ptr::null(),
            },
        }
    }

    /// The row of the entity at `index`, trying `guess` first.
    ///
    /// # Safety
    /// The view must be valid.
    #[inline(always)]
    pub unsafe fn row(&self, index: u32, guess: usize) -> Option<usize> {
        // SAFETY: each read is within the length beside its pointer, and a pool with rows exists.
        let row = unsafe {
            if guess < self.len && *self.indices.add(guess) == index {
                return Some(guess);
            } else if (index as usize) < self.flat_len {
                *self.flat.add(index as usize)
            } else if self.len == 0 {
                NONE
            } else {
                (*self.pool).sparse.get_rare(index)
            }
        };
        if row == NONE { None } else { Some(row as usize) }
    }

    /// Whether the pool's array covers every entity.
    #[inline(always)]
    pub fn is_common(&self) -> bool {
        self.flat_len != 0
    }

    /// The value of the entity at `index`.
    ///
    /// # Safety
    /// The view must be valid and common, and `index` that of a living entity.
    #[inline(always)]
    pub unsafe fn find_common(&self, index: u32) -> Option<*mut T> {
        // SAFETY: the array covers the entity, and each entry but `NONE` is a row.
        unsafe {
            let row = *self.flat.add(index as usize);
            if row == NONE { None } else { Some(self.values.add(row as usize)) }
        }
    }

    /// How many of `indices`, from the first, the pool holds in consecutive rows from `row`.
    ///
    /// # Safety
    /// The view must be valid, and `row` one of its rows.
    #[inline(always)]
    pub unsafe fn in_line(&self, row: usize, indices: &[u32]) -> usize {
        // SAFETY: the rows from `row` to the end exist.
        let own = unsafe { std::slice::from_raw_parts(self.indices.add(row), self.len - row) };
        common_prefix(own, indices)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

/// How many leading items two slices share.
pub(super) fn common_prefix(a: &[u32], b: &[u32]) -> usize {
    let len = a.len().min(b.len());
    if a.as_ptr() == b.as_ptr() {
        return len;
    }
    // The step doubles while it succeeds and then halves, so that `memcmp` gets most of a long
    // run, and a short one costs few calls.
    let (mut done, mut step, mut growing) = (0, 16, true);
    while step >= 16 {
        let end = len.min(done + step);
        let same = a[done..end] == b[done..end];
        if same && end == len {
            return len;
        }
        done = if same { end } else { done };
        growing &= same;
        step = if growing { step * 2 } else { step / 2 };
    }
    while done < len && a[done] == b[done] {
        done += 1;
    }
    done
}

/// Answers whether an entity has one component, from the member bits.
#[derive(Clone, Copy)]
pub struct Presence {
    /// The pool's byte in the first entity's row.
    bits: *const u8,
    shift: u32,
    /// Zero if the pool is empty.
    mask: u8,
    /// The pool if it is rare, when the bit only says "perhaps"; else null.
    rare: *const Pool,
}

impl Presence {
    #[inline]
    pub(crate) fn new(storage: &Storage, info: &'static ComponentInfo) -> Self {
        let bits = &storage.members.bits;
        let (start, shift) = (bits.bytes.as_ptr(), bits.shift);
        match storage.pool(info).filter(|pool| pool.len() > 0) {
            Some(pool) => Self {
                bits: start.wrapping_add(pool.bit.byte as usize),
                shift,
                mask: pool.bit.mask,
                rare: if pool.bit == RARE { pool } else { ptr::null() },
            },
            None => Self { bits: start, shift, mask: 0, rare: ptr::null() },
        }
    }

    /// # Safety
    /// The view must be valid, and `index` that of a living entity.
    #[inline(always)]
    pub unsafe fn has(self, index: u32) -> bool {
        // SAFETY: the member bits have a row for every living entity.
        unsafe {
            *self.bits.add((index as usize) << self.shift) & self.mask != 0
                && (self.rare.is_null() || (*self.rare).row(index).is_some())
        }
    }

    /// How many of `indices`, from the first, have the component (if `wanted`) or lack it.
    ///
    /// # Safety
    /// As for [`has`](Self::has), for each index.
    #[inline]
    pub unsafe fn leading(self, wanted: bool, indices: &[u32]) -> usize {
        if self.mask == 0 {
            return if wanted { 0 } else { indices.len() };
        }
        let mut count = 0;
        // SAFETY: the caller vouches for each index.
        while count < indices.len() && unsafe { self.has(indices[count]) } == wanted {
            count += 1;
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::common_prefix;

    #[test]
    fn the_common_prefix_ends_at_the_first_difference() {
        let a: Vec<u32> = (0..10_000).collect();
        for at in (0..200).chain([511, 512, 4095, 4096, 4700, 9999]) {
            let mut b = a.clone();
            b[at] = u32::MAX;
            assert_eq!(common_prefix(&a, &b), at);
            assert_eq!(common_prefix(&a[..at], &a.clone()), at);
        }
    }
}
