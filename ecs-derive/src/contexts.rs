//! `#[derive(Contexts)]`.

use crate::inherited;
use crate::options::{Errors, arguments, core_path, parse_list};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Field};

#[derive(PartialEq)]
enum Role {
    Context,
    /// Systems can run over it and borrow it, but it holds no entities.
    Data,
    Skipped,
}

fn role(field: &Field, errors: &mut Errors) -> Role {
    let (mut skip, mut data) = (None, None);
    for option in parse_list(arguments(&field.attrs, "contexts", "skip", errors), errors) {
        match option.key().as_str() {
            "skip" => option.set(&mut skip, Some(option.word(errors)), errors),
            "data" => option.set(&mut data, Some(option.word(errors)), errors),
            _ => {
                option.unknown(&["skip", "data"], errors);
                // It was probably meant to be skipped; taking it for a context would add an error.
                return Role::Skipped;
            }
        }
    }
    if skip.is_some() && data.is_some() {
        errors.at(&field.ty, "a field cannot be both `skip` and `data`; `data` alone is enough");
    }
    match (skip, data) {
        (Some(_), _) => Role::Skipped,
        (None, Some(_)) => Role::Data,
        (None, None) => Role::Context,
    }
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
    let mut members = Vec::new();
    let allow = inherited::from_type(&input);
    for (field, member) in data.fields.iter().zip(data.fields.members()) {
        let (ty, spelling) = (&field.ty, field.ty.to_token_stream().to_string());
        let role = role(field, &mut errors);
        if role == Role::Skipped {
            continue;
        }
        if seen.contains(&spelling) {
            errors.at(ty, "another field has this type, so a system over it could mean either; mark one `#[contexts(skip)]`");
            continue;
        }
        seen.push(spelling);
        let set = quote_spanned!(ty.span()=> <#ty as #core::ContextSet>);
        if role == Role::Context {
            visits.push(quote!(#set::for_each_context(&this.#member, visit);));
            visits_mut.push(quote!(#set::for_each_context_mut(&mut this.#member, visit);));
        }
        members.push(member.clone());
        parts.push(quote! {
            #[automatically_derived]
            #allow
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
        #allow
        impl #generics #core::ContextSet for #name #arguments #bounds {
            #[inline]
            fn for_each_context<'__a>(this: &'__a Self, visit: &mut dyn ::core::ops::FnMut(#core::AnyContext<'__a>)) {
                #(#visits)*
            }

            #[inline]
            fn for_each_context_mut<'__a>(this: &'__a mut Self, visit: &mut dyn ::core::ops::FnMut(#core::AnyContextMut<'__a>)) {
                #(#visits_mut)*
            }

            #[inline]
            fn __for_each_part<'__a>(this: &'__a mut Self, visit: &mut dyn ::core::ops::FnMut(&'__a mut dyn ::core::any::Any))
            where
                Self: 'static,
            {
                #(visit(&mut this.#members);)*
            }
        }

        #[automatically_derived]
        #allow
        impl #generics #core::ContextsApi for #name #arguments #bounds {}
    })
}
