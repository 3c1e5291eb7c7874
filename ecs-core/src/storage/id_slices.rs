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

/// Compares in blocks, within which there is no branch.
pub(super) fn same_entities(a: &[RawId], b: &[RawId]) -> bool {
    let differ = |a: &[RawId], b: &[RawId]| {
        a.iter().zip(b).fold(0, |differ, (a, b)| differ | (a.to_bits() ^ b.to_bits()))
    };
    std::ptr::eq(a, b)
        || a.len() == b.len() && a.chunks(32).zip(b.chunks(32)).all(|(a, b)| differ(a, b) == 0)
}
