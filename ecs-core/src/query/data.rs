//! What a query can fetch.

use super::access::{Access, Borrows};
use super::report::{Mut, Report, Written};
use crate::component::info_of;
use crate::id::RawId;
use crate::storage::{Audience, PoolView, Storage};
use crate::{Component, Context, Editable, Entity};
use std::num::NonZeroU32;

/// What a query fetches for each entity: the id, `&T`, `&mut T`, [`Mut<T>`], an `Option` of any of
/// these, or a tuple of up to twelve, which may nest.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fetched by a query of the context `{C}`",
    note = "a query takes the entity id, `&T`, `&mut T`, `Mut<T>`, `Option<..>`, or a tuple of these"
)]
pub trait QueryData<C: Context>: Fetch<C> {
    /// What the loop gets.
    type Item<'a>;

    /// # Safety
    /// `state` must be valid, and `rows` must come from it for a run that is longer than `offset`
    /// and has the living entity `index` there. During `'a` nothing else may write what this reads
    /// or touch what it writes, and `report` must be valid.
    #[doc(hidden)]
    unsafe fn item<'a>(
        state: &Self::State,
        rows: Self::Rows,
        offset: usize,
        index: u32,
        report: Report,
    ) -> Self::Item<'a>;
}

/// [`QueryData`] that writes nothing.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fetched by a read-only query of the context `{C}`",
    note = "it takes the entity id, `&T` for a component of that context, `Option<..>`, or a tuple of these",
    note = "for `&mut T` or `Mut<T>`, use `query_mut` or `lookup_mut`"
)]
pub trait ReadOnlyData<C: Context>: QueryData<C> + OnlyReads<C> {}

impl<C: Context, Q: QueryData<C> + OnlyReads<C>> ReadOnlyData<C> for Q {}

/// Seals [`ReadOnlyData`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fetched by a read-only query of the context `{C}`",
    note = "it takes the entity id, `&T` for a component of that context, `Option<..>`, or a tuple of these",
    note = "for `&mut T` or `Mut<T>`, use `query_mut` or `lookup_mut`"
)]
pub trait OnlyReads<C> {}

/// Seals [`QueryData`], and finds an entity's values. A state is valid as long as its views are.
pub trait Fetch<C> {
    /// The pools.
    type State: Copy;
    /// Where one entity's values are, or the first one's of a run.
    type Rows: Copy;
    const ACCESS: Access;
    const HAS_OPTION: bool = false;
    const HAS_MUT: bool = false;
    /// Whether it writes small values that fill whole vector registers only several at a time, as
    /// three floats do.
    const ODD_SIZED: bool = false;

    fn borrow(borrows: &mut Borrows, optional: bool);

    /// `count` numbers the borrows, in the order in which `borrow` adds them.
    fn resolve(storage: &Storage, count: &mut u32) -> Self::State;

    /// Finds one entity, looking in row `guess` first.
    ///
    /// # Safety
    /// `state` must be valid.
    unsafe fn probe(state: &Self::State, index: u32, guess: usize) -> Option<Self::Rows>;

    /// Whether every pool that is not optional is common.
    fn is_common(state: &Self::State) -> bool;

    /// Like `probe`, with fewer checks.
    ///
    /// # Safety
    /// `state` must be valid and common, and `index` that of a living entity.
    unsafe fn find_common(state: &Self::State, index: u32) -> Option<Self::Rows>;

    /// Finds the first of `indices`, and says how many of them, one at least, follow it in
    /// consecutive rows.
    ///
    /// # Safety
    /// `state` must be valid and `indices` not empty. With `in_line`, each pool that is not
    /// optional must hold `indices` from `row` on.
    unsafe fn run(
        state: &Self::State,
        row: usize,
        indices: &[u32],
        in_line: bool,
    ) -> Option<(Self::Rows, usize)>;

    /// Calls `body` with the same rows, having told the optimiser that nothing else reaches the
    /// values that are written.
    ///
    /// # Safety
    /// `rows` must start a run of `len`, whose written values `body` reaches only through its
    /// argument, and nobody else at all.
    #[inline(always)]
    unsafe fn exclusively<R>(
        rows: Self::Rows,
        _len: usize,
        body: impl FnOnce(Self::Rows) -> R,
    ) -> R {
        body(rows)
    }
}

impl<C: Context> OnlyReads<C> for Entity<C> {}

impl<C: Context> Fetch<C> for Entity<C> {
    /// The generations.
    type State = *const u32;
    type Rows = ();
    const ACCESS: Access = Access::All(&[]);

    #[inline(always)]
    fn borrow(_: &mut Borrows, _: bool) {}

    #[inline(always)]
    fn resolve(storage: &Storage, _: &mut u32) -> *const u32 {
        storage.entities().generations().as_ptr()
    }

    #[inline(always)]
    unsafe fn probe(_: &*const u32, _: u32, _: usize) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    fn is_common(_: &*const u32) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn find_common(_: &*const u32, _: u32) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn run(_: &*const u32, _: usize, indices: &[u32], _: bool) -> Option<((), usize)> {
        Some(((), indices.len()))
    }
}

impl<C: Context> QueryData<C> for Entity<C> {
    type Item<'a> = Self;

    #[inline(always)]
    unsafe fn item<'a>(
        state: &*const u32,
        (): (),
        _: usize,
        index: u32,
        _: Report,
    ) -> Self::Item<'a> {
        // SAFETY: a living entity has a generation, and it is not zero.
        RawId { index, generation: unsafe { *state.add(index as usize).cast::<NonZeroU32>() } }
            .typed()
    }
}

/// `Fetch` for a borrow of one component.
macro_rules! fetch_component {
    ($data:ty, $access:ident, $write:literal, $lazy:literal $(, $bound:ident)?) => {
        impl<C: Context, T: Component<C> $(+ $bound)?> Fetch<C> for $data {
            type State = (PoolView<T>, Written);
            type Rows = *mut T;
            const ACCESS: Access = Access::$access(T::KEY);
            const HAS_MUT: bool = $lazy;
            const ODD_SIZED: bool =
                $write && matches!(size_of::<T>(), 1..=64) && !size_of::<T>().is_power_of_two();

            #[inline(always)]
            fn borrow(borrows: &mut Borrows, optional: bool) {
                borrows.add(info_of::<C, T>(), $write, optional);
            }

            #[inline(always)]
            fn resolve(storage: &Storage, count: &mut u32) -> Self::State {
                *count += 1;
                let written = if $write { watched(storage, info_of::<C, T>().slot(), *count - 1) } else { UNWATCHED };
                (PoolView::new(storage, T::declared()), written)
            }

            #[inline(always)]
            unsafe fn probe(state: &Self::State, index: u32, guess: usize) -> Option<*mut T> {
                // SAFETY: the view is valid, and gives only rows of its own.
                unsafe {
                    match state.0.row(index, guess) {
                        Some(row) => Some(state.0.values.add(row)),
                        None => None,
                    }
                }
            }

            #[inline(always)]
            fn is_common(state: &Self::State) -> bool {
                state.0.is_common()
            }

            #[inline(always)]
            unsafe fn find_common(state: &Self::State, index: u32) -> Option<*mut T> {
                // SAFETY: the caller promises the same.
                unsafe { state.0.find_common(index) }
            }

            #[inline(always)]
            unsafe fn run(state: &Self::State, row: usize, indices: &[u32], in_line: bool) -> Option<(*mut T, usize)> {
                // SAFETY: the view is valid, and the row is vouched for by the caller or by it.
                unsafe {
                    if in_line {
                        return Some((state.0.values.add(row), indices.len()));
                    }
                    let row = state.0.row(indices[0], row)?;
                    Some((state.0.values.add(row), state.0.in_line(row, indices)))
                }
            }

            #[inline(always)]
            unsafe fn exclusively<R>(rows: *mut T, len: usize, body: impl FnOnce(*mut T) -> R) -> R {
                if const { !$write } {
                    return body(rows);
                }
                // Through a pointer, or rustc would inline the call and drop what it says.
                let lend: fn(&mut [T], _) -> R = lend;
                // SAFETY: the caller vouches for the run, and that nothing else touches it.
                lend(unsafe { &mut *std::ptr::slice_from_raw_parts_mut(rows, len) }, body)
            }
        }
    };
}

/// Only as a parameter does a `&mut` tell LLVM that it has no alias.
#[inline]
fn lend<T, R, F: FnOnce(*mut T) -> R>(values: &mut [T], body: F) -> R {
    body(values.as_mut_ptr())
}

const UNWATCHED: Written = Written { slot: 0, bit: 0, inbox: None };

#[inline]
fn watched(storage: &Storage, slot: usize, position: u32) -> Written {
    match storage.pools().get(slot) {
        Some(pool) if pool.hooks.values != Audience::Nobody => {
            let inbox = (pool.hooks.values == Audience::OneCollector).then_some(pool.hooks.inbox);
            Written { slot: slot as u32, bit: 1 << position, inbox }
        }
        _ => UNWATCHED,
    }
}

/// # Safety
/// `offset` must be within the run that starts at `rows`.
#[inline(always)]
unsafe fn value_at<T>(rows: *mut T, offset: usize) -> *mut T {
    // SAFETY: a value is never at null. Saying so spares each `Option` of an item its test.
    unsafe {
        let value = rows.add(offset);
        #[cfg(not(debug_assertions))]
        std::hint::assert_unchecked(!value.is_null());
        value
    }
}

fetch_component!(&T, Read, false, false);
fetch_component!(&mut T, Write, true, false, Editable);
fetch_component!(Mut<'_, T>, Write, true, true, Editable);

impl<C: Context, T: Component<C>> OnlyReads<C> for &T {}

impl<C: Context, T: Component<C>> QueryData<C> for &T {
    type Item<'a> = &'a T;

    #[inline(always)]
    unsafe fn item<'a>(
        _: &Self::State,
        rows: *mut T,
        offset: usize,
        _: u32,
        _: Report,
    ) -> Self::Item<'a> {
        // SAFETY: the caller vouches for the row, and that nothing writes it.
        unsafe { &*value_at(rows, offset) }
    }
}

impl<C: Context, T: Component<C> + Editable> QueryData<C> for &mut T {
    type Item<'a> = &'a mut T;

    #[inline(always)]
    unsafe fn item<'a>(
        state: &Self::State,
        rows: *mut T,
        offset: usize,
        index: u32,
        report: Report,
    ) -> Self::Item<'a> {
        // SAFETY: the caller vouches for the report, for the row, and that nothing else touches it.
        unsafe {
            report.write(state.1, index);
            &mut *value_at(rows, offset)
        }
    }
}

impl<C: Context, T: Component<C> + Editable> QueryData<C> for Mut<'_, T> {
    type Item<'a> = Mut<'a, T>;

    #[inline(always)]
    unsafe fn item<'a>(
        state: &Self::State,
        rows: *mut T,
        offset: usize,
        index: u32,
        report: Report,
    ) -> Self::Item<'a> {
        // SAFETY: the caller vouches for the report, for the row, and that nothing else touches it.
        unsafe { Mut::new(&mut *value_at(rows, offset), report, state.1, index) }
    }
}

impl<C, Q: OnlyReads<C>> OnlyReads<C> for Option<Q> {}

impl<C, Q: Fetch<C>> Fetch<C> for Option<Q> {
    type State = Q::State;
    type Rows = Option<Q::Rows>;
    const ACCESS: Access = Q::ACCESS;
    const HAS_OPTION: bool = true;
    const HAS_MUT: bool = Q::HAS_MUT;

    #[inline(always)]
    fn borrow(borrows: &mut Borrows, _: bool) {
        Q::borrow(borrows, true);
    }

    #[inline(always)]
    fn resolve(storage: &Storage, count: &mut u32) -> Q::State {
        Q::resolve(storage, count)
    }

    #[inline(always)]
    unsafe fn probe(state: &Q::State, index: u32, guess: usize) -> Option<Self::Rows> {
        // SAFETY: the state is valid.
        Some(unsafe { Q::probe(state, index, guess) })
    }

    #[inline(always)]
    fn is_common(_: &Q::State) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn find_common(state: &Q::State, index: u32) -> Option<Self::Rows> {
        // SAFETY: the state is valid.
        Some(unsafe { Q::probe(state, index, usize::MAX) })
    }

    /// A run is of entities that all have it, or that all lack it.
    #[inline(always)]
    unsafe fn run(
        state: &Q::State,
        row: usize,
        indices: &[u32],
        _: bool,
    ) -> Option<(Self::Rows, usize)> {
        // SAFETY: the state is valid, and nothing is claimed to be in line.
        unsafe {
            if let Some((rows, len)) = Q::run(state, row, indices, false) {
                return Some((Some(rows), len));
            }
            let mut len = 1;
            while len < indices.len() && Q::probe(state, indices[len], usize::MAX).is_none() {
                len += 1;
            }
            Some((None, len))
        }
    }
}

impl<C: Context, Q: QueryData<C>> QueryData<C> for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;

    #[inline(always)]
    unsafe fn item<'a>(
        state: &Q::State,
        rows: Self::Rows,
        offset: usize,
        index: u32,
        report: Report,
    ) -> Self::Item<'a> {
        // SAFETY: the caller's promises hold for the inner rows.
        Some(unsafe { Q::item(state, rows?, offset, index, report) })
    }
}

/// `exclusively` for each part of a tuple, one within the other.
macro_rules! nested {
    ($rows:ident, $len:ident, $body:ident;) => { $body($rows) };
    ($rows:ident, $len:ident, $body:ident; $part:ident $at:tt $($rest:tt)*) => {
        $part::exclusively($rows.$at, $len, #[inline(always)] move |own| {
            $rows.$at = own;
            nested!($rows, $len, $body; $($rest)*)
        })
    };
}

macro_rules! fetch_tuple {
    ($($part:ident $at:tt),+) => {
        impl<C, $($part: OnlyReads<C>),+> OnlyReads<C> for ($($part,)+) {}

        impl<C, $($part: Fetch<C>),+> Fetch<C> for ($($part,)+) {
            type State = ($($part::State,)+);
            type Rows = ($($part::Rows,)+);
            const ACCESS: Access = Access::All(&[$($part::ACCESS),+]);
            const HAS_OPTION: bool = $($part::HAS_OPTION)||+;
            const HAS_MUT: bool = $($part::HAS_MUT)||+;
            const ODD_SIZED: bool = $($part::ODD_SIZED)||+;

            #[inline(always)]
            fn borrow(borrows: &mut Borrows, optional: bool) {
                $($part::borrow(borrows, optional);)+
            }

            #[inline(always)]
            fn resolve(storage: &Storage, count: &mut u32) -> Self::State {
                ($($part::resolve(storage, count),)+)
            }

            #[inline(always)]
            unsafe fn probe(state: &Self::State, index: u32, guess: usize) -> Option<Self::Rows> {
                // SAFETY: each part's state is valid.
                Some(unsafe {
                    ($(match $part::probe(&state.$at, index, guess) {
                        Some(rows) => rows,
                        None => return None,
                    },)+)
                })
            }

            #[inline(always)]
            fn is_common(state: &Self::State) -> bool {
                $($part::is_common(&state.$at))&&+
            }

            #[inline(always)]
            unsafe fn find_common(state: &Self::State, index: u32) -> Option<Self::Rows> {
                // SAFETY: the caller's promises hold for each part.
                Some(unsafe { ($($part::find_common(&state.$at, index)?,)+) })
            }

            #[inline(always)]
            unsafe fn run(state: &Self::State, row: usize, mut indices: &[u32], in_line: bool) -> Option<(Self::Rows, usize)> {
                let rows = ($({
                    // SAFETY: the caller's promises hold for a shorter run, which is never empty.
                    let (rows, len) = unsafe { $part::run(&state.$at, row, indices, in_line)? };
                    indices = &indices[..len];
                    rows
                },)+);
                Some((rows, indices.len()))
            }

            #[inline(always)]
            unsafe fn exclusively<Out>(mut rows: Self::Rows, len: usize, body: impl FnOnce(Self::Rows) -> Out) -> Out {
                // SAFETY: the caller's promises hold for each part, and no two write the same pool.
                unsafe { nested!(rows, len, body; $($part $at)+) }
            }
        }

        impl<C: Context, $($part: QueryData<C>),+> QueryData<C> for ($($part,)+) {
            type Item<'a> = ($($part::Item<'a>,)+);

            #[inline(always)]
            unsafe fn item<'a>(state: &Self::State, rows: Self::Rows, offset: usize, index: u32, report: Report) -> Self::Item<'a> {
                // SAFETY: the caller's promises hold for each part.
                unsafe { ($($part::item(&state.$at, rows.$at, offset, index, report),)+) }
            }
        }
    };
}

crate::for_each_tuple!(fetch_tuple);
