//! Runs of entities, handed out as slices.

use super::data::QueryData;
use crate::base::id::RawId;
use crate::storage::typed_ids;
use crate::{Component, Context, Editable, Entity};
use std::fmt;
use std::marker::PhantomData;

/// [`QueryData`] that can be handed out for many entities at once: `&T` as `&[T]`, `&mut T` as
/// `&mut [T]`, the id as [`EntityChunk`], and options and tuples of these.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be handed out as slices",
    note = "`Mut<T>` follows single entities; use `&mut T`"
)]
pub trait ChunkData<C: Context>: QueryData<C> + Slices<C> {
    /// What the loop gets. All its slices are equally long.
    type Chunk<'a>;

    /// # Safety
    /// As for `item`, for the whole run of `ids`. The caller reports the writes.
    #[doc(hidden)]
    unsafe fn chunk<'a>(rows: Self::Rows, ids: &'a [RawId]) -> Self::Chunk<'a>;
}

/// Seals [`ChunkData`].
pub trait Slices<C> {}

/// The ids of the entities in a chunk.
pub struct EntityChunk<'a, C> {
    ids: &'a [RawId],
    /// The pointer keeps a chunk on its thread, like the other items of a loop.
    context: PhantomData<*const fn() -> C>,
}

impl<C: Context> EntityChunk<'_, C> {
    /// How many there are: one at least.
    #[must_use]
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.ids.len()
    }

    /// The entity whose components are at `position` in the chunk's slices.
    #[must_use]
    pub fn get(&self, position: usize) -> Option<Entity<C>> {
        typed_ids(self.ids).get(position).copied()
    }

    /// All of them, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entity<C>> {
        self.ids.iter().map(|id| id.typed())
    }
}

impl<C: Context> fmt::Debug for EntityChunk<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

impl<C: Context> Slices<C> for Entity<C> {}

impl<C: Context> ChunkData<C> for Entity<C> {
    type Chunk<'a> = EntityChunk<'a, C>;

    #[inline(always)]
    unsafe fn chunk<'a>((): (), ids: &'a [RawId]) -> Self::Chunk<'a> {
        EntityChunk { ids, context: PhantomData }
    }
}

impl<C: Context, T: Component<C>> Slices<C> for &T {}

impl<C: Context, T: Component<C>> ChunkData<C> for &T {
    type Chunk<'a> = &'a [T];

    #[inline(always)]
    unsafe fn chunk<'a>(rows: *mut T, ids: &'a [RawId]) -> Self::Chunk<'a> {
        // SAFETY: the caller vouches for the run, and that nothing writes it.
        unsafe { std::slice::from_raw_parts(rows, ids.len()) }
    }
}

impl<C: Context, T: Component<C> + Editable> Slices<C> for &mut T {}

impl<C: Context, T: Component<C> + Editable> ChunkData<C> for &mut T {
    type Chunk<'a> = &'a mut [T];

    #[inline(always)]
    unsafe fn chunk<'a>(rows: *mut T, ids: &'a [RawId]) -> Self::Chunk<'a> {
        // SAFETY: the caller vouches for the run, and that nothing else touches it.
        unsafe { std::slice::from_raw_parts_mut(rows, ids.len()) }
    }
}

impl<C, Q: Slices<C>> Slices<C> for Option<Q> {}

impl<C: Context, Q: ChunkData<C>> ChunkData<C> for Option<Q> {
    type Chunk<'a> = Option<Q::Chunk<'a>>;

    #[inline(always)]
    unsafe fn chunk<'a>(rows: Self::Rows, ids: &'a [RawId]) -> Self::Chunk<'a> {
        // SAFETY: the caller's promises hold for the inner rows.
        Some(unsafe { Q::chunk(rows?, ids) })
    }
}

macro_rules! chunk_tuple {
    ($($part:ident $at:tt),+) => {
        impl<C, $($part: Slices<C>),+> Slices<C> for ($($part,)+) {}

        impl<C: Context, $($part: ChunkData<C>),+> ChunkData<C> for ($($part,)+) {
            type Chunk<'a> = ($($part::Chunk<'a>,)+);

            #[inline(always)]
            unsafe fn chunk<'a>(rows: Self::Rows, ids: &'a [RawId]) -> Self::Chunk<'a> {
                // SAFETY: the caller's promises hold for each part.
                unsafe { ($($part::chunk(rows.$at, ids),)+) }
            }
        }
    };
}

crate::base::for_each_tuple!(chunk_tuple);
