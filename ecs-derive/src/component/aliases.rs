//! The wrapper types of `#[component(aliases(..))]`.

use super::parse::Attributes;
use crate::options::generated_visibility;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::DeriveInput;

pub fn declare(input: &DeriveInput, attributes: &Attributes) -> TokenStream {
    let aliases = attributes.aliases.iter().flatten().filter(|_| input.generics.params.is_empty());
    aliases.map(|alias| wrapper(input, alias, attributes)).collect()
}

/// It has each of the usual traits that the inner type has. `for<'any>` defers a bound, so that
/// one which does not hold is no error.
fn wrapper(input: &DeriveInput, alias: &Ident, attributes: &Attributes) -> TokenStream {
    let Attributes { core, allow, .. } = attributes;
    let (inner, visibility) = (&input.ident, generated_visibility(&input.vis));
    let doc = format!("A component that holds one `{inner}`.");
    let forward = |name: TokenStream, items: TokenStream| quote!(#[automatically_derived] impl ::core::#name for #alias where for<'any> #inner: ::core::#name { #items });
    let impls = [
        forward(
            quote!(clone::Clone),
            quote!(
                fn clone(&self) -> Self {
                    Self(::core::clone::Clone::clone(&self.0))
                }
            ),
        ),
        forward(quote!(marker::Copy), quote!()),
        forward(
            quote!(default::Default),
            quote!(
                fn default() -> Self {
                    Self(::core::default::Default::default())
                }
            ),
        ),
        forward(
            quote!(cmp::PartialEq),
            quote!(
                fn eq(&self, other: &Self) -> bool {
                    self.0 == other.0
                }
            ),
        ),
        forward(quote!(cmp::Eq), quote!()),
        forward(
            quote!(hash::Hash),
            quote!(
                fn hash<__H: ::core::hash::Hasher>(&self, state: &mut __H) {
                    ::core::hash::Hash::hash(&self.0, state)
                }
            ),
        ),
        forward(
            quote!(fmt::Debug),
            quote!(
                fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    ::core::fmt::Debug::fmt(&self.0, f)
                }
            ),
        ),
    ];
    quote! {
        #[doc = #doc]
        #allow
        #visibility struct #alias(#visibility #inner);

        #allow
        const _: () = {
            #(#impls)*

            #[automatically_derived]
            impl ::core::ops::Deref for #alias {
                type Target = #inner;

                #[inline]
                fn deref(&self) -> &#inner {
                    &self.0
                }
            }

            #[automatically_derived]
            impl ::core::ops::DerefMut for #alias {
                #[inline]
                fn deref_mut(&mut self) -> &mut #inner {
                    &mut self.0
                }
            }

            // Named here, since a deprecated type would be reported inside another macro.
            type __Inner = #inner;
            #core::__alias_serde!(#alias, __Inner);
        };
    }
}
