//! Checks an index's key type in one place, so that a missing trait gives one error.

use super::indices::Index;
use super::names;
use super::parse::IndexKind;
use crate::options::generated_at;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

/// Declares the alias by which generated bodies name the key type.
///
/// The alias is that type, reached through an array whose length panics if the key lacks a trait.
/// The compiler then reports the length, and says nothing of the code that depends on it.
pub fn checked_alias(number: usize, Index { kind, ty: key, .. }: &Index) -> TokenStream {
    let (index, comparison, derives) = match kind {
        IndexKind::Ordered => ("an ordered index", quote!(Ord), "PartialEq, Eq, PartialOrd, Ord"),
        _ => ("an index", quote!(Eq), "PartialEq, Eq"),
    };
    let label = names::label(key).replace("::<", "<");
    let fix = match label.as_str() {
        "f32" | "f64" => "store an integer, or a wrapper such as `ordered_float::OrderedFloat`",
        _ => &format!("derive `Clone, {derives}, Hash` for it, with no float inside"),
    };
    let message = format!(
        "`{label}` cannot be the key of {index}, which needs `Clone + {comparison} + Hash`; {fix}"
    );
    let refuse = quote_spanned!(generated_at(key.span())=> ::core::panic!("{}", #message));
    let alias = names::key_alias(number);
    // The inherent constant is chosen where its bounds hold, and else the trait's.
    quote! {
        type #alias = <[#key; {
            struct __Probe<K>(K);
            impl<K: ::core::clone::Clone + ::core::cmp::#comparison + ::core::hash::Hash> __Probe<K> {
                const IS_KEY: ::core::primitive::bool = true;
            }
            trait __Fallback {
                const IS_KEY: ::core::primitive::bool = false;
            }
            impl<K> __Fallback for __Probe<K> {}
            if __Probe::<#key>::IS_KEY { 1 } else { #refuse }
        }] as ::core::iter::IntoIterator>::Item;
    }
}
