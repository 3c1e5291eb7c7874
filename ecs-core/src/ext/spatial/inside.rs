//! `within` and `in_box`: the entities in a region, by ascending id.

use super::buffer::Buffer;
use super::geometry::Region;
use super::order::{MOST_FILTERED, MOST_RANKED, bits_below, for_each_passing, radix_sort, rank};
use super::points::{Entry, Points};
use crate::Entity;
use crate::base::id::RawId;
use crate::storage::{Entities, prefetch_at};
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::num::NonZeroU32;

/// A result of this many ids allocates nothing.
const INLINE: usize = 32;

/// The iterator of [`within`](super::SpatialIndex::within) and
/// [`in_box`](super::SpatialIndex::in_box). It borrows nothing, so its loop may change the context.
#[must_use = "iterators do nothing unless consumed"]
pub struct Inside<C> {
    ids: Buffer<RawId, INLINE>,
    next: usize,
    context: PhantomData<fn() -> C>,
}

/// The entity of an entry.
#[inline(always)]
pub(super) fn id_at(entities: &Entities, index: u32) -> RawId {
    entities.at(index).expect("an index that has caught up holds only living entities")
}

impl<C> Inside<C> {
    /// With `len` ids, which are yet to be set.
    #[inline(always)]
    pub(super) fn with_len(len: usize) -> Self {
        let unset = RawId { index: 0, generation: NonZeroU32::MIN };
        Self { ids: Buffer::filled(unset, len), next: 0, context: PhantomData }
    }

    pub(super) fn find<const D: usize>(
        points: &Points<D>,
        entities: &Entities,
        region: &impl Region<D>,
    ) -> Self {
        let (mut found, mut len, mut spilled) = ([0; MOST_RANKED + MOST_FILTERED], 0, Vec::new());
        points.for_each_run(
            region,
            #[inline(always)]
            |run| {
                for entries in points.entries[run].chunks(MOST_FILTERED) {
                    let is_inside = |entry: &Entry<D>| region.contains(entry.point);
                    for_each_passing(entries, is_inside, |entry| {
                        prefetch_at(entities.generations(), entry.index);
                        found[len] = entry.index;
                        len += 1;
                    });
                    if len > MOST_RANKED {
                        spilled.extend_from_slice(&found[..std::mem::take(&mut len)]);
                    }
                }
            },
        );
        let mut inside = Self::with_len(spilled.len() + len);
        let ids = &mut *inside.ids;
        if spilled.is_empty() {
            rank(&mut found, len, |index, rank| ids[rank] = id_at(entities, index));
        } else {
            spilled.extend_from_slice(&found[..len]);
            radix_sort(&mut spilled, bits_below(entities.extent()));
            ids.iter_mut().zip(spilled).for_each(|(id, index)| *id = id_at(entities, index));
        }
        inside
    }
}

impl<C> Iterator for Inside<C> {
    type Item = Entity<C>;

    #[inline]
    fn next(&mut self) -> Option<Entity<C>> {
        let id = *self.ids.get(self.next)?;
        self.next += 1;
        Some(id.typed())
    }

    #[inline]
    fn fold<B, F: FnMut(B, Entity<C>) -> B>(self, sum: B, visit: F) -> B {
        self.ids[self.next..].iter().map(|id| id.typed()).fold(sum, visit)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.ids.len() - self.next;
        (left, Some(left))
    }
}

impl<C> ExactSizeIterator for Inside<C> {}

impl<C> FusedIterator for Inside<C> {}

impl<C> fmt::Debug for Inside<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inside").finish_non_exhaustive()
    }
}
