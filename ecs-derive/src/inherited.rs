//! The attributes that generated items inherit from the item that the user wrote.
//!
//! An `allow` that the user did not write is a last resort, since it is an error under a `forbid`.

use crate::options::split;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Data, DeriveInput, Meta, Path};

/// An `allow` for each lint that is relaxed on the type, or on a variant or field of it.
pub fn from_type(input: &DeriveInput) -> TokenStream {
    let mut attributes = Vec::from_iter(&input.attrs);
    match &input.data {
        Data::Struct(data) => attributes.extend(data.fields.iter().flat_map(|field| &field.attrs)),
        Data::Enum(data) => attributes.extend(data.variants.iter().flat_map(|variant| {
            variant.attrs.iter().chain(variant.fields.iter().flat_map(|field| &field.attrs))
        })),
        Data::Union(_) => {}
    }
    let allowed = attributes.into_iter().filter_map(|attribute| allowance(&attribute.meta));
    quote!(#(#[#allowed])*)
}

/// The conditions and allowances of a `context!`. The compiler has not evaluated its attributes.
pub fn from_context(attributes: &[Attribute]) -> TokenStream {
    let inherited = attributes.iter().filter_map(|attribute| context_attribute(&attribute.meta));
    quote!(#(#[#inherited])*)
}

fn context_attribute(meta: &Meta) -> Option<TokenStream> {
    match meta {
        Meta::List(list) if list.path.is_ident("cfg") => Some(quote!(#meta)),
        Meta::List(list) if list.path.is_ident("cfg_attr") => {
            let mut parts = split(list.tokens.clone()).into_iter();
            let condition = parts.next()?;
            let inherited: Vec<_> =
                parts.filter_map(|part| context_attribute(&syn::parse2(part).ok()?)).collect();
            (!inherited.is_empty()).then(|| quote!(cfg_attr(#condition, #(#inherited),*)))
        }
        // The lint passes over a derive's tokens, but not over those of any other macro.
        _ if meta.path().is_ident("deprecated") => Some(quote!(allow(deprecated))),
        _ => allowance(meta),
    }
}

/// `expect` and `warn` become `allow`: the user's own item fulfils the one and reports the other.
fn allowance(meta: &Meta) -> Option<TokenStream> {
    let Meta::List(list) = meta else { return None };
    if !["allow", "expect", "warn"].iter().any(|level| list.path.is_ident(level)) {
        return None;
    }
    // Generated code is never reported as dead. To allow that would make what it uses count as
    // used, and leave the user's `expect(dead_code)` unfulfilled.
    let is_needed = |lint: &Path| !lint.is_ident("dead_code") && !lint.is_ident("unused");
    let lints = split(list.tokens.clone()).into_iter().filter_map(|lint| syn::parse2(lint).ok());
    let lints: Vec<Path> = lints.filter(is_needed).collect();
    (!lints.is_empty()).then(|| quote!(allow(#(#lints),*)))
}
