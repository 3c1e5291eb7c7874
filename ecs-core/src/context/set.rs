//! Structs that hold several contexts.

use crate::world::World;
use crate::{Context, Store};
use std::any::Any;
use std::fmt;

/// What systems run over: one context, or a struct with [`#[derive(Contexts)]`](macro@crate::Contexts).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a context nor a struct of contexts",
    note = "put `#[derive(Contexts)]` on the struct, and `#[contexts(skip)]` on its other fields"
)]
pub trait ContextSet {
    /// Visits each context, in the order of the fields.
    fn for_each_context<'a>(this: &'a Self, visit: &mut dyn FnMut(AnyContext<'a>));

    /// Visits each context mutably, in the same order.
    fn for_each_context_mut<'a>(this: &'a mut Self, visit: &mut dyn FnMut(AnyContextMut<'a>));

    /// Visits all that it [`Has`], so that parameters can borrow those at the same time.
    #[doc(hidden)]
    fn __for_each_part<'a>(this: &'a mut Self, visit: &mut dyn FnMut(&'a mut dyn Any))
    where
        Self: Sized + 'static,
    {
        visit(this);
    }
}

/// Says that `Self` is a `V` or has one as a field, so that a system over `V` can run over `Self`.
///
/// [`#[derive(Contexts)]`](macro@crate::Contexts) implements it for each field that is not skipped.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no `{V}` for this system to run over",
    note = "give it a field of that type, under `#[derive(Contexts)]`"
)]
pub trait Has<V> {
    /// The part.
    fn part(this: &Self) -> &V;

    /// The part, to change.
    fn part_mut(this: &mut Self) -> &mut V;
}

impl<V> Has<V> for V {
    #[inline(always)]
    fn part(this: &Self) -> &V {
        this
    }

    #[inline(always)]
    fn part_mut(this: &mut Self) -> &mut V {
        this
    }
}

/// A borrowed context of any type.
#[derive(Clone, Copy)]
pub struct AnyContext<'a>(pub(crate) &'a World);

/// A mutably borrowed context of any type.
pub struct AnyContextMut<'a>(pub(crate) &'a mut World);

impl AnyContext<'_> {
    /// The name of its marker, such as `Game`.
    #[must_use]
    pub fn name(self) -> &'static str {
        self.0.name
    }
}

impl AnyContextMut<'_> {
    /// The same context, to read.
    #[must_use]
    pub fn as_readonly(&self) -> AnyContext<'_> {
        AnyContext(self.0)
    }
}

impl<C: Context> ContextSet for Store<C> {
    #[inline]
    fn for_each_context<'a>(this: &'a Self, visit: &mut dyn FnMut(AnyContext<'a>)) {
        visit(AnyContext(this.world()));
    }

    #[inline]
    fn for_each_context_mut<'a>(this: &'a mut Self, visit: &mut dyn FnMut(AnyContextMut<'a>)) {
        visit(AnyContextMut(this.world_mut()));
    }
}

impl fmt::Debug for AnyContext<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyContext").field(&self.0.name).finish()
    }
}

impl fmt::Debug for AnyContextMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnyContextMut").field(&self.0.name).finish()
    }
}
