//! `#[component(requires(..))]`.

use super::model::Component;
use super::names;
use crate::options::{Errors, Opt, generated_at, split};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::Type;
use syn::spanned::Spanned;

pub fn parse(option: &Opt, list: &mut Vec<Type>, errors: &mut Errors) {
    for tokens in split(option.list("Position, Velocity", errors)) {
        let is_same = |ty: &Type| names::label(&ty.to_token_stream()) == names::label(&tokens);
        match syn::parse2(tokens.clone()) {
            Ok(_) if list.iter().any(is_same) => {
                errors.at(tokens, "this is required twice; remove one")
            }
            Ok(ty) => list.push(ty),
            Err(_) => errors.at(tokens, "expected the type of a component, as in `Position`"),
        }
    }
}

/// The call that joins a component's declaration, if it requires anything.
pub fn declaration(component: &Component<'_>, context: &syn::Path) -> Option<TokenStream> {
    let (core, list) = (&component.attributes.core, &component.attributes.requires);
    list.first()?;
    let entries = list.iter().map(|ty| {
        let (at, ty) = (generated_at(ty.span()), component.inner.substitute(ty));
        let message = format!(
            "`{}` cannot be required, since it is unique or transient, or has a primary key, a relation or a `cleanup`; add it with a bundle",
            names::label(&ty)
        );
        quote_spanned!(at=> #core::__private::Required::of::<#context, #ty>(#message))
    });
    Some(quote!(.requires(&#core::__private::Requires(&[#(#entries),*]))))
}
