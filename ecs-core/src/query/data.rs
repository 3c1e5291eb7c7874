//! What a query can fetch.

use super::borrows::Borrows;
use super::report::{Mut, Report, Written};
use crate::base::id::RawId;
use crate::storage::component::Access;
use crate::storage::component::info_of;
use crate::storage::{Audience, Known, Lead, PoolView, Span, Storage};
use crate::{Component, Context, Editable, Entity};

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
    /// and has the living entity `id` there. During `'a` nothing else may write what this reads
    /// or touch what it writes, and `report` must be valid.
    #[doc(hidden)]
    unsafe fn item<'a>(
        state: &Self::State,
        rows: Self::Rows,
        offset: usize,
        id: RawId,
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
    /// Whether it has a component that is not optional.
    const REQUIRES: bool = false;
    const WRITES: bool = false;
    const HAS_MUT: bool = false;
    /// Whether its loop is quicker if it visits several rows in each round. That holds if it writes
    /// small values that fill vector registers only several at a time, as three floats do. It also
    /// holds if it fetches ids, since such a loop seldom vectorises, and is then not unrolled either.
    const IN_BLOCKS: bool = false;

    fn borrow(borrows: &mut Borrows, optional: bool);

    /// `count` numbers the borrows, in the order in which `borrow` adds them.
    fn resolve(storage: &Storage, count: &mut u32) -> Self::State;

    /// Whether it writes a component that is not transient.
    #[inline(always)]
    fn writes_state() -> bool {
        false
    }

    /// Tells `lead` of the pools that are not optional.
    ///
    /// # Safety
    /// `state`, and the pools that `lead` has been given, must be valid.
    #[inline(always)]
    unsafe fn require(_state: &Self::State, _lead: &mut Lead) {}

    /// The most demanding watchers of what it writes.
    ///
    /// # Safety
    /// `state` must be valid.
    #[inline(always)]
    unsafe fn audience(_state: &Self::State) -> Audience {
        Audience::Nobody
    }

    /// Finds one entity's values.
    ///
    /// # Safety
    /// As for `PoolView::find`.
    unsafe fn find(state: &Self::State, index: u32, known: Known) -> Option<Self::Rows>;

    /// Prefetches what `find` first reads.
    ///
    /// # Safety
    /// `state` must be valid.
    #[inline(always)]
    unsafe fn prefetch(_state: &Self::State, _index: u32, _known: Known) {}

    /// Finds the values of a span's row zero. That holds for all its rows but the exceptions.
    ///
    /// # Safety
    /// As for `PoolView::column`.
    unsafe fn columns(state: &Self::State, span: &mut Span) -> Option<Self::Rows>;

    /// The values that many rows further on.
    ///
    /// # Safety
    /// Those rows must exist.
    unsafe fn advance(rows: Self::Rows, by: usize) -> Self::Rows;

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
    type State = ();
    type Rows = ();
    const ACCESS: Access = Access::All(&[]);
    const IN_BLOCKS: bool = true;

    #[inline(always)]
    fn borrow(_: &mut Borrows, _: bool) {}

    #[inline(always)]
    fn resolve(_: &Storage, _: &mut u32) {}

    #[inline(always)]
    unsafe fn find((): &(), _: u32, _: Known) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn columns((): &(), _: &mut Span) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn advance((): (), _: usize) {}
}

impl<C: Context> QueryData<C> for Entity<C> {
    type Item<'a> = Self;

    #[inline(always)]
    unsafe fn item<'a>((): &(), (): (), _: usize, id: RawId, _: Report) -> Self::Item<'a> {
        id.typed()
    }
}

/// `Fetch` for a borrow of one component.
macro_rules! fetch_component {
    ($data:ty, $access:ident, $write:literal, $lazy:literal $(, $bound:ident)?) => {
        impl<C: Context, T: Component<C> $(+ $bound)?> Fetch<C> for $data {
            /// The pool, and the bit of this borrow among the query's.
            type State = (PoolView<T>, u32);
            type Rows = *mut T;
            const ACCESS: Access = Access::$access(T::KEY);
            const REQUIRES: bool = true;
            const WRITES: bool = $write;
            const HAS_MUT: bool = $lazy;
            const IN_BLOCKS: bool =
                $write && matches!(size_of::<T>(), 1..=64) && !size_of::<T>().is_power_of_two();

            #[inline(always)]
            fn borrow(borrows: &mut Borrows, optional: bool) {
                borrows.add(info_of::<C, T>(), $write, optional);
            }

            #[inline(always)]
            fn resolve(storage: &Storage, count: &mut u32) -> Self::State {
                *count += 1;
                (PoolView::new(storage, T::declared()), 1u32.wrapping_shl(*count - 1))
            }

            #[inline(always)]
            fn writes_state() -> bool {
                $write && !info_of::<C, T>().transient
            }

            #[inline(always)]
            unsafe fn require(state: &Self::State, lead: &mut Lead) {
                // SAFETY: the caller promises the same.
                unsafe { lead.require(state.0.pool(), false) }
            }

            #[inline(always)]
            unsafe fn audience(state: &Self::State) -> Audience {
                // SAFETY: the caller promises the same.
                match unsafe { state.0.pool() } {
                    Some(pool) if $write => pool.hooks.values,
                    _ => Audience::Nobody,
                }
            }

            #[inline(always)]
            unsafe fn find(state: &Self::State, index: u32, known: Known) -> Option<*mut T> {
                // SAFETY: the caller promises the same.
                unsafe { state.0.find(index, known) }
            }

            #[inline(always)]
            unsafe fn prefetch(state: &Self::State, index: u32, known: Known) {
                // SAFETY: the caller promises the same.
                unsafe { state.0.prefetch(index, known) }
            }

            #[inline(always)]
            unsafe fn columns(state: &Self::State, span: &mut Span) -> Option<*mut T> {
                // SAFETY: the caller promises the same.
                unsafe { state.0.column(span) }
            }

            #[inline(always)]
            unsafe fn advance(rows: *mut T, by: usize) -> *mut T {
                // SAFETY: the caller vouches for the rows.
                unsafe { rows.add(by) }
            }

            #[inline(always)]
            unsafe fn exclusively<R>(rows: *mut T, len: usize, body: impl FnOnce(*mut T) -> R) -> R {
                if const { !$write } {
                    return body(rows);
                }
                // Called through a function pointer: inlining in MIR would drop the argument's
                // `noalias`, which is what lets the loop vectorise.
                let call: fn(&mut [T], _) -> R = with_noalias;
                // SAFETY: the caller vouches for the run, and that nothing else touches it.
                call(unsafe { &mut *std::ptr::slice_from_raw_parts_mut(rows, len) }, body)
            }
        }
    };
}

/// Hands `values` to `body`. rustc marks a `&mut` as `noalias` only where it is a function's
/// parameter, and LLVM keeps that fact for the inlined `body`.
#[inline]
fn with_noalias<T, R, F: FnOnce(*mut T) -> R>(values: &mut [T], body: F) -> R {
    body(values.as_mut_ptr())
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
        _: RawId,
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
        id: RawId,
        report: Report,
    ) -> Self::Item<'a> {
        // SAFETY: the caller vouches for the report, for the row, and that nothing else touches it.
        unsafe {
            report.write(Written::new(state.0, state.1), id);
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
        id: RawId,
        report: Report,
    ) -> Self::Item<'a> {
        // SAFETY: the caller vouches for the report, for the row, and that nothing else touches it.
        unsafe {
            Mut::new(&mut *value_at(rows, offset), report, Written::new(state.0, state.1), id)
        }
    }
}

impl<C, Q: OnlyReads<C>> OnlyReads<C> for Option<Q> {}

impl<C, Q: Fetch<C>> Fetch<C> for Option<Q> {
    type State = Q::State;
    type Rows = Option<Q::Rows>;
    const ACCESS: Access = Q::ACCESS;
    const WRITES: bool = Q::WRITES;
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
    fn writes_state() -> bool {
        Q::writes_state()
    }

    #[inline(always)]
    unsafe fn audience(state: &Q::State) -> Audience {
        // SAFETY: the caller promises the same.
        unsafe { Q::audience(state) }
    }

    #[inline(always)]
    unsafe fn find(state: &Q::State, index: u32, known: Known) -> Option<Self::Rows> {
        // SAFETY: the caller promises the same.
        Some(unsafe { Q::find(state, index, known) })
    }

    #[inline(always)]
    unsafe fn columns(state: &Q::State, span: &mut Span) -> Option<Self::Rows> {
        // SAFETY: the caller promises the same.
        Some(unsafe { Q::columns(state, span) })
    }

    #[inline(always)]
    unsafe fn advance(rows: Self::Rows, by: usize) -> Self::Rows {
        // SAFETY: the caller promises the same.
        Some(unsafe { Q::advance(rows?, by) })
    }
}

impl<C: Context, Q: QueryData<C>> QueryData<C> for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;

    #[inline(always)]
    unsafe fn item<'a>(
        state: &Q::State,
        rows: Self::Rows,
        offset: usize,
        id: RawId,
        report: Report,
    ) -> Self::Item<'a> {
        // SAFETY: the caller's promises hold for the inner rows.
        Some(unsafe { Q::item(state, rows?, offset, id, report) })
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
            const REQUIRES: bool = $($part::REQUIRES)||+;
            const WRITES: bool = $($part::WRITES)||+;
            const HAS_MUT: bool = $($part::HAS_MUT)||+;
            const IN_BLOCKS: bool = $($part::IN_BLOCKS)||+;

            #[inline(always)]
            fn borrow(borrows: &mut Borrows, optional: bool) {
                $($part::borrow(borrows, optional);)+
            }

            #[inline(always)]
            fn resolve(storage: &Storage, count: &mut u32) -> Self::State {
                ($($part::resolve(storage, count),)+)
            }

            #[inline(always)]
            fn writes_state() -> bool {
                $($part::writes_state())||+
            }

            #[inline(always)]
            unsafe fn require(state: &Self::State, lead: &mut Lead) {
                // SAFETY: the caller's promises hold for each part.
                unsafe { $($part::require(&state.$at, lead);)+ }
            }

            #[inline(always)]
            unsafe fn audience(state: &Self::State) -> Audience {
                // SAFETY: the caller's promises hold for each part.
                unsafe { Audience::Nobody$(.max($part::audience(&state.$at)))+ }
            }

            #[inline(always)]
            unsafe fn find(state: &Self::State, index: u32, known: Known) -> Option<Self::Rows> {
                // SAFETY: the caller's promises hold for each part.
                Some(unsafe { ($($part::find(&state.$at, index, known)?,)+) })
            }

            #[inline(always)]
            unsafe fn prefetch(state: &Self::State, index: u32, known: Known) {
                // SAFETY: the caller's promises hold for each part.
                unsafe { $($part::prefetch(&state.$at, index, known);)+ }
            }

            #[inline(always)]
            unsafe fn columns(state: &Self::State, span: &mut Span) -> Option<Self::Rows> {
                // SAFETY: the caller's promises hold for each part.
                Some(unsafe { ($($part::columns(&state.$at, span)?,)+) })
            }

            #[inline(always)]
            unsafe fn advance(rows: Self::Rows, by: usize) -> Self::Rows {
                // SAFETY: the caller's promises hold for each part.
                unsafe { ($($part::advance(rows.$at, by),)+) }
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
            unsafe fn item<'a>(state: &Self::State, rows: Self::Rows, offset: usize, id: RawId, report: Report) -> Self::Item<'a> {
                // SAFETY: the caller's promises hold for each part.
                unsafe { ($($part::item(&state.$at, rows.$at, offset, id, report),)+) }
            }
        }
    };
}

crate::base::for_each_tuple!(fetch_tuple);
