//! What narrows a query. Each call of `with`, `without` and the rest wraps the filter so far.
#![allow(missing_debug_implementations)]

use crate::ComponentInfo;
use crate::matcher::Expr;
use crate::storage::{Presence, Storage, Terms};

/// The conditions that narrow a query. Its implementors cannot be named: write `impl QueryFilter`.
pub trait QueryFilter: Test {}

impl<F: Test> QueryFilter for F {}

/// Seals [`QueryFilter`]. A state is valid as long as its views are.
pub trait Test {
    type State: Clone;

    fn add_to(&self, terms: &mut Terms);

    fn resolve(&self, storage: &Storage) -> Self::State;

    /// # Safety
    /// `state` must be valid, and `index` that of a living entity.
    unsafe fn passes(state: &Self::State, index: u32) -> bool;

    /// How many of `indices` pass, from the first.
    ///
    /// # Safety
    /// As for `passes`, for each index.
    unsafe fn leading(state: &Self::State, indices: &[u32]) -> usize;
}

impl Test for () {
    type State = ();

    #[inline(always)]
    fn add_to(&self, _: &mut Terms) {}

    #[inline(always)]
    fn resolve(&self, _: &Storage) {}

    #[inline(always)]
    unsafe fn passes((): &(), _: u32) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn leading((): &(), indices: &[u32]) -> usize {
        indices.len()
    }
}

/// `F`, and a component that must be present or absent.
pub struct Needs<F, const PRESENT: bool> {
    pub(super) rest: F,
    pub(super) component: &'static ComponentInfo,
    /// The query follows this pool's order.
    pub(super) leads: bool,
}

impl<F: Test, const PRESENT: bool> Test for Needs<F, PRESENT> {
    type State = (F::State, Presence);

    #[inline(always)]
    fn add_to(&self, terms: &mut Terms) {
        self.rest.add_to(terms);
        match self.component.slot() {
            slot if self.leads => terms.lead_with(slot),
            slot if PRESENT => terms.require(slot),
            slot => terms.exclude(slot),
        }
    }

    #[inline(always)]
    fn resolve(&self, storage: &Storage) -> Self::State {
        (self.rest.resolve(storage), Presence::new(storage, self.component))
    }

    #[inline(always)]
    unsafe fn passes(state: &Self::State, index: u32) -> bool {
        // SAFETY: the caller's promises hold for both parts.
        unsafe { F::passes(&state.0, index) && state.1.has(index) == PRESENT }
    }

    #[inline(always)]
    unsafe fn leading(state: &Self::State, indices: &[u32]) -> usize {
        // SAFETY: the caller's promises hold for both parts.
        unsafe { state.1.leading(PRESENT, &indices[..F::leading(&state.0, indices)]) }
    }
}

/// `F`, and a matcher.
pub struct Matching<F> {
    pub(super) rest: F,
    pub(super) matcher: Expr,
}

#[derive(Clone)]
pub struct MatchingState(Expr, *const Storage);

impl<F: Test> Test for Matching<F> {
    type State = (F::State, MatchingState);

    #[inline]
    fn add_to(&self, terms: &mut Terms) {
        self.rest.add_to(terms);
        self.matcher.add_to(terms);
    }

    #[inline]
    fn resolve(&self, storage: &Storage) -> Self::State {
        (self.rest.resolve(storage), MatchingState(self.matcher.clone(), storage))
    }

    #[inline]
    unsafe fn passes((rest, own): &Self::State, index: u32) -> bool {
        // SAFETY: the storage is borrowed while the state is valid, and matching reads no value.
        unsafe { F::passes(rest, index) && own.0.matches(&*own.1, index) }
    }

    #[inline]
    unsafe fn leading(state: &Self::State, indices: &[u32]) -> usize {
        // SAFETY: the caller vouches for each index.
        indices.iter().take_while(|&&index| unsafe { Self::passes(state, index) }).count()
    }
}

/// The narrowing methods of a query type with a `filter` field and a `narrowed` method.
macro_rules! narrowing_methods {
    ($query:ident) => {
        /// Keeps the entities that have a `T`.
        #[inline]
        pub fn with<T: $crate::Component<C>>(
            self,
        ) -> $query<'a, C, Q, impl QueryFilter + use<C, Q, F, T>> {
            let component = $crate::component::info_of::<C, T>();
            self.narrowed(|rest| $crate::query::filter::Needs::<F, true> {
                rest,
                component,
                leads: false,
            })
        }

        /// Keeps the entities that lack a `T`.
        #[inline]
        pub fn without<T: $crate::Component<C>>(
            self,
        ) -> $query<'a, C, Q, impl QueryFilter + use<C, Q, F, T>> {
            let component = $crate::component::info_of::<C, T>();
            self.narrowed(|rest| $crate::query::filter::Needs::<F, false> {
                rest,
                component,
                leads: false,
            })
        }

        /// Keeps the entities that match.
        #[inline]
        pub fn matching(
            self,
            matcher: $crate::Matcher<C>,
        ) -> $query<'a, C, Q, impl QueryFilter + use<C, Q, F>> {
            self.narrowed(|rest| $crate::query::filter::Matching { rest, matcher: matcher.expr })
        }

        /// Keeps the entities that have a `T`, and visits them in the order of its pool: see
        /// [`sort_by_key`](crate::Store::sort_by_key).
        #[inline]
        pub fn in_order_of<T: $crate::Component<C>>(
            self,
        ) -> $query<'a, C, Q, impl QueryFilter + use<C, Q, F, T>> {
            let component = $crate::component::info_of::<C, T>();
            self.narrowed(|rest| $crate::query::filter::Needs::<F, true> {
                rest,
                component,
                leads: true,
            })
        }
    };
}
pub(super) use narrowing_methods;
