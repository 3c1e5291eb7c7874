//! What the macros' output and the tests use. None of it is public API.

pub use crate::context::forwarded::*;
pub use crate::ext::id_fields::{IdFields, visit_ids};
pub use crate::ext::relation::declare::{OnDestroy, Related, Rule, Visitor, is_one_id, take_out};
pub use crate::ext::requirement::{Required, Requires};
pub use crate::ext::variants::{Flag, Variants};
pub use crate::query::param::Batch;
use crate::storage::component::Table;
pub use crate::storage::component::{Access, Cleanup, Declared, EventKind, Probe, SoleIndex};
pub use crate::storage::parts::{IsComponent, PartRef, Parts, Receiver};
pub use crate::system::EntityId;
pub use crate::watch::{IndexList, Indices};
pub use inventory::submit;
#[cfg(feature = "serde")]
pub use serde;

/// All that a declaration needs in scope, as one import. The user's types must stay visible.
pub mod declaring {
    pub use crate::storage::component::{Declared as __Declared, Fallback as _, Probe as __Probe};
}

/// For the project's own tests: panics if a context's storage is inconsistent, and lists each state
/// that a storage can be in, with whether this one is.
pub fn audit<C>(store: &crate::Store<C>) -> Vec<(&'static str, bool)> {
    store.world().storage.audit()
}

/// Stops the compilation with `refusal` unless a component has both of serde's traits.
#[track_caller]
pub const fn check_replicable(saver: Option<Table>, loader: Option<Table>, refusal: &str) {
    assert!(saver.is_some() && loader.is_some(), "{}", refusal);
}

/// The role of `Game<Role>` that holds the matchers.
#[derive(Debug)]
pub enum Matchers {}

/// Makes an alias save as the type that it wraps, if that can be saved.
#[cfg(feature = "serde")]
#[macro_export]
#[doc(hidden)]
macro_rules! __alias_serde {
    ($alias:ident, $inner:ident) => {
        const _: () = {
            use ::core::result::Result;
            use $crate::__private::serde;

            // `for<'any>` defers the bound, so that a type without the trait is no error.
            impl serde::Serialize for $alias
            where
                for<'any> $inner: serde::Serialize,
            {
                fn serialize<__S: serde::Serializer>(
                    &self,
                    to: __S,
                ) -> Result<__S::Ok, __S::Error> {
                    serde::Serialize::serialize(&self.0, to)
                }
            }

            impl<'de> serde::Deserialize<'de> for $alias
            where
                $inner: serde::Deserialize<'de>,
            {
                fn deserialize<__D: serde::Deserializer<'de>>(
                    from: __D,
                ) -> Result<Self, __D::Error> {
                    <$inner as serde::Deserialize>::deserialize(from).map(Self)
                }
            }
        };
    };
}

/// Without serde there is nothing to implement.
#[cfg(not(feature = "serde"))]
#[macro_export]
#[doc(hidden)]
macro_rules! __alias_serde {
    ($alias:ident, $inner:ident) => {};
}

/// Makes a context save and load as its `Store` does.
#[cfg(feature = "serde")]
#[macro_export]
#[doc(hidden)]
macro_rules! __context_serde {
    ($context:ident) => {
        impl $crate::__private::serde::Serialize for $context<$crate::Store<$context>> {
            fn serialize<__S: $crate::__private::serde::Serializer>(
                &self,
                to: __S,
            ) -> ::core::result::Result<__S::Ok, __S::Error> {
                $crate::__private::serde::Serialize::serialize(&**self, to)
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for $context<$crate::Store<$context>> {
            fn deserialize<__D: $crate::__private::serde::Deserializer<'de>>(
                from: __D,
            ) -> ::core::result::Result<Self, __D::Error> {
                <$crate::Store<$context> as $crate::__private::serde::Deserialize>::deserialize(
                    from,
                )
                .map(::core::convert::From::from)
            }
        }
    };
}

/// Without serde there is nothing to implement.
#[cfg(not(feature = "serde"))]
#[macro_export]
#[doc(hidden)]
macro_rules! __context_serde {
    ($context:ident) => {};
}
