//! What a component type is, and what is known about it at run time.

mod access;
mod info;
mod probe;
pub(crate) mod registry;

pub use access::Access;
pub(crate) use access::same;
pub use info::{Cleanup, ComponentInfo, Declared, EventKind, Table};
#[cfg(feature = "serde")]
pub(crate) use probe::Sink;
pub use probe::{Fallback, KeyParser, KeyPrinter, Probe};

use crate::{Context, ValueIn};
use std::hash::Hash;

/// A type that entities of the context `C` can have. Derive it: see
/// [`#[derive(Component)]`](macro@crate::Component).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component of the context `{C}`",
    note = "put `#[derive(Component)]` on it, and name the context in its `#[context(..)]`"
)]
pub trait Component<C: Context>: ValueIn<C::Threading> + super::IsComponent + Sized {
    /// Its name, which tells it from the context's other components during compilation.
    #[doc(hidden)]
    const KEY: &'static str;

    /// Whether any entity can be given its default value at any time, and then keeps it.
    #[doc(hidden)]
    const __CAN_BE_REQUIRED: bool = true;

    #[doc(hidden)]
    fn declared() -> &'static Declared<C, Self>;

    /// Hands the key in `value` to the component's index, if it has exactly one.
    #[doc(hidden)]
    #[inline(always)]
    fn __rekey(_value: &Self, _index: impl SoleIndex) -> bool {
        false
    }
}

/// A component's only index, about to hear of an entity's new value. It takes the key with its
/// type, so that the whole move is compiled for that.
///
/// Each method is false if it changed nothing, and the general write path must be taken.
#[allow(missing_docs)]
pub trait SoleIndex {
    fn primary<K: Hash + Eq + Clone + 'static>(self, key: &K) -> bool;
    fn plain<K: Hash + Eq + Clone + 'static>(self, key: &K) -> bool;
}

/// A component that may be changed in place: any that has no primary key, relation or `variants`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be changed in place",
    note = "a component with a primary key, a relation or `variants` is written only by `add` and `replace`, which look at a value before it is stored"
)]
pub trait Editable {}

/// A component marked `#[component(unique)]`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a unique component",
    note = "mark it with `#[component(unique)]`"
)]
pub trait Unique {}

#[inline(always)]
pub(crate) fn info_of<C: Context, T: Component<C>>() -> &'static ComponentInfo {
    &T::declared().info
}
