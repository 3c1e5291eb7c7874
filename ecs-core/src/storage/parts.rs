//! Components that travel together: one component, or a tuple or a struct of them, nested at will.
#![allow(private_interfaces)]

use super::ValueRef;
use super::component::{Access, info_of};
use crate::{Component, ComponentInfo, Context};

/// The most components in one bundle.
pub(crate) const MAX_PARTS: usize = 64;

/// Takes the components of a bundle one by one, each with its type.
#[allow(missing_docs)]
pub trait Receiver<C: Context> {
    fn put<T: Component<C>>(&mut self, value: T);
}

/// A component or a bundle. Its methods go through the same components in the same order, but no
/// `unsafe` code relies on that.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a component nor a bundle of the context `{C}`",
    note = "derive `Component` or `ecs_core::Bundle` for it, and name the context in its `#[context(..)]`"
)]
#[allow(missing_docs)]
pub trait Parts<C: Context>: Sized {
    const ACCESS: Access;
    const COUNT: usize;

    fn for_each_info(visit: &mut impl FnMut(&'static ComponentInfo));
    fn for_each_value<'a>(&'a self, visit: &mut impl FnMut(PartRef<'a>));
    fn give(self, to: &mut impl Receiver<C>);
}

/// One component of a bundle, borrowed.
#[allow(missing_debug_implementations)]
pub struct PartRef<'a>(pub(crate) ValueRef<'a>);

/// Every component has this. It names no context, so the compiler can tell that no tuple has it.
pub trait IsComponent {}

#[diagnostic::do_not_recommend]
impl<C: Context, T: Component<C> + IsComponent> Parts<C> for T {
    const ACCESS: Access = Access::Write(T::KEY);
    const COUNT: usize = 1;

    #[inline(always)]
    fn for_each_info(visit: &mut impl FnMut(&'static ComponentInfo)) {
        visit(info_of::<C, T>());
    }

    #[inline(always)]
    fn for_each_value<'a>(&'a self, visit: &mut impl FnMut(PartRef<'a>)) {
        visit(PartRef(ValueRef::new(self, info_of::<C, T>())));
    }

    #[inline(always)]
    fn give(self, to: &mut impl Receiver<C>) {
        to.put(self);
    }
}

macro_rules! parts {
    ($($part:ident $at:tt),+) => {
        impl<C: Context, $($part: Parts<C>),+> Parts<C> for ($($part,)+) {
            const ACCESS: Access = Access::All(&[$($part::ACCESS),+]);
            const COUNT: usize = 0 $(+ $part::COUNT)+;

            #[inline(always)]
            fn for_each_info(visit: &mut impl FnMut(&'static ComponentInfo)) {
                $($part::for_each_info(visit);)+
            }

            #[inline(always)]
            fn for_each_value<'a>(&'a self, visit: &mut impl FnMut(PartRef<'a>)) {
                $(self.$at.for_each_value(visit);)+
            }

            #[inline(always)]
            fn give(self, to: &mut impl Receiver<C>) {
                $(self.$at.give(to);)+
            }
        }
    };
}

crate::base::for_each_tuple!(parts);
