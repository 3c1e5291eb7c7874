//! What narrows a query. Each call of `with`, `without` and the rest wraps the filter so far.
#![allow(missing_debug_implementations)]

use crate::ComponentInfo;
use crate::matcher::Expr;
use crate::storage::{Lead, Presence, Span, Storage};
use std::cell::Cell;

/// The conditions that narrow a query. Its implementors cannot be named: write `impl QueryFilter`.
pub trait QueryFilter: Test {}

impl<F: Test> QueryFilter for F {}

/// Seals [`QueryFilter`]. A state is valid as long as its views are.
pub trait Test {
    type State: Clone;
    /// Whether any entity can fail it.
    const NARROWS: bool = true;
    /// Whether it has a `without`.
    const EXCLUDES: bool = false;

    fn resolve(&self, storage: &Storage) -> Self::State;

    /// Tells `lead` of each condition.
    ///
    /// # Safety
    /// `state`, and the pools that `lead` has been given, must be valid.
    unsafe fn require(state: &Self::State, lead: &mut Lead);

    /// # Safety
    /// `state` must be valid, and `index` that of a living entity.
    unsafe fn passes(state: &Self::State, index: u32) -> bool;

    /// Whether the span's rows pass, apart from its exceptions.
    ///
    /// # Safety
    /// As for `Span::column`, and `state` must be valid.
    unsafe fn span_passes(state: &Self::State, span: &mut Span) -> bool;
}

impl Test for () {
    type State = ();
    const NARROWS: bool = false;

    #[inline(always)]
    fn resolve(&self, _: &Storage) {}

    #[inline(always)]
    unsafe fn require((): &(), _: &mut Lead) {}

    #[inline(always)]
    unsafe fn passes((): &(), _: u32) -> bool {
        true
    }

    #[inline(always)]
    unsafe fn span_passes((): &(), _: &mut Span) -> bool {
        true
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
    /// The last is `leads`.
    type State = (F::State, Presence, bool);
    const EXCLUDES: bool = !PRESENT || F::EXCLUDES;

    #[inline(always)]
    fn resolve(&self, storage: &Storage) -> Self::State {
        (self.rest.resolve(storage), Presence::new(storage, self.component), self.leads)
    }

    #[inline(always)]
    unsafe fn require((rest, own, leads): &Self::State, lead: &mut Lead) {
        // SAFETY: the caller's promises hold for both parts.
        unsafe {
            F::require(rest, lead);
            if PRESENT { lead.require(own.pool(), *leads) } else { lead.narrow() }
        }
    }

    #[inline(always)]
    unsafe fn passes((rest, own, _): &Self::State, index: u32) -> bool {
        // SAFETY: the caller's promises hold for both parts.
        unsafe { F::passes(rest, index) && own.has(index) == PRESENT }
    }

    #[inline(always)]
    unsafe fn span_passes((rest, own, _): &Self::State, span: &mut Span) -> bool {
        // SAFETY: the caller's promises hold for both parts.
        unsafe {
            F::span_passes(rest, span)
                && if PRESENT { span.has(own.pool()) } else { span.lacks(own.pool()) }
        }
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
    const EXCLUDES: bool = F::EXCLUDES;

    #[inline]
    fn resolve(&self, storage: &Storage) -> Self::State {
        self.matcher.check_slots(storage);
        (self.rest.resolve(storage), MatchingState(self.matcher.clone(), storage))
    }

    #[inline]
    unsafe fn require((rest, own): &Self::State, lead: &mut Lead) {
        // SAFETY: the storage is borrowed while the state is valid.
        unsafe {
            F::require(rest, lead);
            for term in own.0.conjuncts() {
                match term {
                    Expr::Has(leaf) => lead.require((*own.1).pools().get(leaf.slot), false),
                    _ => lead.narrow(),
                }
            }
        }
    }

    #[inline]
    unsafe fn passes((rest, own): &Self::State, index: u32) -> bool {
        // SAFETY: as above, and matching reads no value.
        unsafe { F::passes(rest, index) && own.0.matches(&*own.1, index) }
    }

    #[inline]
    unsafe fn span_passes((rest, own): &Self::State, span: &mut Span) -> bool {
        // SAFETY: as above, and the pools are of the span's storage.
        unsafe {
            F::span_passes(rest, span) && {
                let judged = Cell::new(*span);
                let passes = own.0.eval(&|slot| {
                    let mut span = judged.get();
                    let has = span.has((*own.1).pools().get(slot));
                    judged.set(span);
                    has
                });
                *span = judged.get();
                passes
            }
        }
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
            let component = $crate::storage::component::info_of::<C, T>();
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
            let component = $crate::storage::component::info_of::<C, T>();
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
            let component = $crate::storage::component::info_of::<C, T>();
            self.narrowed(|rest| $crate::query::filter::Needs::<F, true> {
                rest,
                component,
                leads: true,
            })
        }
    };
}
pub(super) use narrowing_methods;
