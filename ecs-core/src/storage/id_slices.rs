//! Slices of ids: with and without their context's type, and compared.

use crate::Entity;
use crate::base::id::RawId;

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

/// Fewer entities than this are quicker to handle one by one than to recognise as a run.
pub(super) const SHORTEST_RUN: usize = 16;

/// `a == b`, by one `memcmp`.
#[inline]
pub(super) fn same_entities(a: &[RawId], b: &[RawId]) -> bool {
    const { assert!(size_of::<RawId>() == 2 * size_of::<u32>()) };
    // SAFETY: an id is two integers with no padding.
    let bytes = |ids: &[RawId]| unsafe {
        std::slice::from_raw_parts(ids.as_ptr().cast::<u8>(), size_of_val(ids))
    };
    std::ptr::eq(a, b) || bytes(a) == bytes(b)
}
