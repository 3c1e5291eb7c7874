//! `#[component(variants)]`: a flag for each variant of an enum, which only the core writes.

use super::model::Component;
use super::parse::Attributes;
use crate::options::Errors;
use heck::ToSnakeCase;
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput};

/// The variants that get a flag.
pub fn of(input: &DeriveInput, attributes: &Attributes, errors: &mut Errors) -> Vec<Ident> {
    match (&attributes.variants, &input.data) {
        (None, _) => {}
        (Some(_), Data::Enum(data)) if !data.variants.is_empty() => {
            return data.variants.iter().map(|variant| variant.ident.clone()).collect();
        }
        (Some(word), _) => errors.at(word, "this type has no variants; remove `variants`"),
    }
    Vec::new()
}

/// `brain_flee`, for `Brain::Flee`.
pub fn flag_name(component: &Component<'_>, variant: &Ident) -> String {
    format!("{}_{}", component.name, variant.unraw().to_string().to_snake_case())
}

/// The type whose instances are the flags, in all of the component's contexts.
pub fn flag_type(component: &Component<'_>) -> Option<TokenStream> {
    let core = &component.attributes.core;
    component.variants.first().map(|_| {
        quote! {
            #[derive(::core::clone::Clone, ::core::default::Default)]
            struct __Flag<const POSITION: ::core::primitive::usize>;

            impl<const POSITION: ::core::primitive::usize> #core::__private::IsComponent for __Flag<POSITION> {}
        }
    })
}

pub fn impls(component: &Component<'_>, context: &syn::Path) -> Option<TokenStream> {
    let Component { attributes, ty, variants, inner, prefix, .. } = component;
    variants.first()?;
    let (core, transient) = (&attributes.core, Vec::from_iter(&attributes.transient));
    let private = quote!(#core::__private);
    let positions = Vec::from_iter(0..variants.len());
    let texts = Vec::from_iter(variants.iter().map(|variant| variant.unraw().to_string()));
    let flags = variants.iter().zip(&texts).enumerate().map(|(position, (variant, text))| {
        let (name, label) = (flag_name(component, variant), format!("{}::{text}", ty.label));
        quote! {
            #[automatically_derived]
            impl #core::Component<#context> for __Flag<#position> {
                const KEY: &str = #name;

                fn declared() -> &'static #private::Declared<#context, Self> {
                    use #private::declaring::*;

                    static __D: __Declared<#context, __Flag<#position>> =
                        __Declared::new(#name, #label, __Probe::<__Flag<#position>>::CLONER).derived() #(.#transient())*;
                    #private::submit!(__D.registration());
                    &__D
                }
            }
        }
    });
    Some(quote! {
        #(#flags)*

        #[automatically_derived]
        impl #private::Variants<#context> for #ty {
            const FLAGS: &[#private::Flag] = &[#(#private::Flag::of::<#context, __Flag<#positions>>(#texts)),*];

            #[inline]
            fn position(&self) -> ::core::primitive::usize {
                match (*self) #prefix {
                    #(#inner::#variants { .. } => #positions,)*
                }
            }
        }
    })
}
