//! Slices of ids, with and without their context's type.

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
