//! `#[derive(Contexts)]`.

use crate::options::{Errors, arguments, core_path, parse_list};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Field};

fn is_skipped(field: &Field, errors: &mut Errors) -> bool {
    let mut skip = None;
    for option in parse_list(arguments(&field.attrs, "contexts", "skip", errors), errors) {
        match option.key().as_str() {
            "skip" => option.set(&mut skip, Some(option.word(errors)), errors),
            _ => {
                option.unknown(&["skip"], errors);
                // It was probably meant to be skipped; taking it for a context would add an error.
                return true;
            }
        }
    }
    skip.is_some()
}

pub fn expand(input: DeriveInput) -> TokenStream {
    let (mut errors, mut core) = (Errors::default(), None);
    for option in
        parse_list(arguments(&input.attrs, "contexts", "crate = path", &mut errors), &mut errors)
    {
        match option.key().as_str() {
            "crate" => option.set_core(&mut core, &mut errors),
            _ => option.unknown(&["crate"], &mut errors),
        }
    }
    let (core, name) = (core_path(core), &input.ident);
    let Data::Struct(data) = &input.data else {
        errors
            .at(name, "`Contexts` can be derived only for a struct, with a field for each context");
        return errors.before(TokenStream::new());
    };
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let (mut seen, mut parts, mut visits, mut visits_mut) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (field, member) in data.fields.iter().zip(data.fields.members()) {
        let (ty, spelling) = (&field.ty, field.ty.to_token_stream().to_string());
        if is_skipped(field, &mut errors) {
            continue;
        }
        if seen.contains(&spelling) {
            errors.at(ty, "another field has this type, so a system over it could mean either; mark one `#[contexts(skip)]`");
            continue;
        }
        seen.push(spelling);
        let set = quote_spanned!(ty.span()=> <#ty as #core::ContextSet>);
        visits.push(quote!(#set::for_each_context(&this.#member, visit);));
        visits_mut.push(quote!(#set::for_each_context_mut(&mut this.#member, visit);));
        parts.push(quote! {
            #[automatically_derived]
            impl #generics #core::Has<#ty> for #name #arguments #bounds {
                #[inline(always)]
                fn part(this: &Self) -> &#ty {
                    &this.#member
                }

                #[inline(always)]
                fn part_mut(this: &mut Self) -> &mut #ty {
                    &mut this.#member
                }
            }
        });
    }
    errors.before(quote! {
        #(#parts)*

        #[automatically_derived]
        impl #generics #core::ContextSet for #name #arguments #bounds {
            #[inline]
            fn for_each_context<'__a>(this: &'__a Self, visit: &mut dyn ::core::ops::FnMut(#core::AnyContext<'__a>)) {
                #(#visits)*
            }

            #[inline]
            fn for_each_context_mut<'__a>(this: &'__a mut Self, visit: &mut dyn ::core::ops::FnMut(#core::AnyContextMut<'__a>)) {
                #(#visits_mut)*
            }
        }

        #[automatically_derived]
        impl #generics #core::ContextsApi for #name #arguments #bounds {}
    })
}
