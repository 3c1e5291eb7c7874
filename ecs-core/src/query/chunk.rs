//! Runs of entities, handed out as slices.

use super::data::QueryData;
use super::report::Report;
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
    /// As for `item`, for the whole run of `indices`. The caller reports the writes.
    #[doc(hidden)]
    unsafe fn chunk<'a>(
        state: &Self::State,
        rows: Self::Rows,
        indices: &'a [u32],
    ) -> Self::Chunk<'a>;
}

/// Seals [`ChunkData`].
pub trait Slices<C> {}

/// The ids of the entities in a chunk.
pub struct EntityChunk<'a, C> {
    indices: &'a [u32],
    generations: *const u32,
    context: PhantomData<fn() -> C>,
}

impl<C: Context> EntityChunk<'_, C> {
    /// How many there are: one at least.
    #[must_use]
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.indices.len()
    }

    /// The entity whose components are at `position` in the chunk's slices.
    #[must_use]
    pub fn get(&self, position: usize) -> Option<Entity<C>> {
        self.indices.get(position).map(|&index| self.id(index))
    }

    /// All of them, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Entity<C>> {
        self.indices.iter().map(|&index| self.id(index))
    }

    #[inline]
    fn id(&self, index: u32) -> Entity<C> {
        // SAFETY: the context is borrowed for as long as `indices`, whose entities live.
        unsafe { Entity::item(&self.generations, (), 0, index, Report::Silent) }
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
    unsafe fn chunk<'a>(state: &*const u32, (): (), indices: &'a [u32]) -> Self::Chunk<'a> {
        EntityChunk { indices, generations: *state, context: PhantomData }
    }
}

impl<C: Context, T: Component<C>> Slices<C> for &T {}

impl<C: Context, T: Component<C>> ChunkData<C> for &T {
    type Chunk<'a> = &'a [T];

    #[inline(always)]
    unsafe fn chunk<'a>(_: &Self::State, rows: *mut T, indices: &'a [u32]) -> Self::Chunk<'a> {
        // SAFETY: the caller vouches for the run, and that nothing writes it.
        unsafe { std::slice::from_raw_parts(rows, indices.len()) }
    }
}

impl<C: Context, T: Component<C> + Editable> Slices<C> for &mut T {}

impl<C: Context, T: Component<C> + Editable> ChunkData<C> for &mut T {
    type Chunk<'a> = &'a mut [T];

    #[inline(always)]
    unsafe fn chunk<'a>(_: &Self::State, rows: *mut T, indices: &'a [u32]) -> Self::Chunk<'a> {
        // SAFETY: the caller vouches for the run, and that nothing else touches it.
        unsafe { std::slice::from_raw_parts_mut(rows, indices.len()) }
    }
}

impl<C, Q: Slices<C>> Slices<C> for Option<Q> {}

impl<C: Context, Q: ChunkData<C>> ChunkData<C> for Option<Q> {
    type Chunk<'a> = Option<Q::Chunk<'a>>;

    #[inline(always)]
    unsafe fn chunk<'a>(state: &Q::State, rows: Self::Rows, indices: &'a [u32]) -> Self::Chunk<'a> {
        // SAFETY: the caller's promises hold for the inner rows.
        Some(unsafe { Q::chunk(state, rows?, indices) })
    }
}

macro_rules! chunk_tuple {
    ($($part:ident $at:tt),+) => {
        impl<C, $($part: Slices<C>),+> Slices<C> for ($($part,)+) {}

        impl<C: Context, $($part: ChunkData<C>),+> ChunkData<C> for ($($part,)+) {
            type Chunk<'a> = ($($part::Chunk<'a>,)+);

            #[inline(always)]
            unsafe fn chunk<'a>(state: &Self::State, rows: Self::Rows, indices: &'a [u32]) -> Self::Chunk<'a> {
                // SAFETY: the caller's promises hold for each part.
                unsafe { ($($part::chunk(&state.$at, rows.$at, indices),)+) }
            }
        }
    };
}

crate::for_each_tuple!(chunk_tuple);
