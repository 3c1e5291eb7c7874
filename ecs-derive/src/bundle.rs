//! `#[derive(Bundle)]`.

use crate::component::contexts_of;
use crate::inherited;
use crate::options::{Errors, arguments, core_path, parse_list};
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Data, DeriveInput};

pub fn expand(input: DeriveInput) -> TokenStream {
    let (mut errors, mut core) = (Errors::default(), None);
    for option in
        parse_list(arguments(&input.attrs, "bundle", "crate = path", &mut errors), &mut errors)
    {
        match option.key().as_str() {
            "crate" => option.set_core(&mut core, &mut errors),
            _ => option.unknown(&["crate"], &mut errors),
        }
    }
    let contexts = contexts_of(&input, "bundle", &mut errors);
    let fields = match &input.data {
        Data::Struct(data) if !data.fields.is_empty() => &data.fields,
        _ => {
            errors.at(&input.ident, "a bundle is a struct whose fields are components and bundles; give it such fields, or derive `Component`");
            return errors.before(TokenStream::new());
        }
    };
    let (core, name, allow) = (core_path(core), &input.ident, inherited::from_type(&input));
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let (private, members) = (quote!(#core::__private), Vec::from_iter(fields.members()));
    let impls = contexts.iter().map(|context| {
        let context = &context.path;
        let parts = Vec::from_iter(fields.iter().map(|syn::Field { ty, .. }| {
            quote_spanned!(ty.span()=> <#ty as #private::Parts<#context>>)
        }));
        quote! {
            #allow
            #[automatically_derived]
            impl #generics #core::Bundle<#context> for #name #arguments #bounds {}

            #allow
            #[automatically_derived]
            impl #generics #private::Parts<#context> for #name #arguments #bounds {
                const ACCESS: #private::Access = #private::Access::All(&[#(#parts::ACCESS),*]);
                const COUNT: ::core::primitive::usize = #(#parts::COUNT)+*;

                #[inline]
                fn for_each_info(__visit: &mut impl ::core::ops::FnMut(&'static #core::ComponentInfo)) {
                    #(#parts::for_each_info(__visit);)*
                }

                #[inline]
                fn for_each_value<'__a>(&'__a self, __visit: &mut impl ::core::ops::FnMut(#private::PartRef<'__a>)) {
                    #(#parts::for_each_value(&self.#members, __visit);)*
                }

                #[inline(always)]
                fn give(self, __to: &mut impl #private::Receiver<#context>) {
                    #(#parts::give(self.#members, __to);)*
                }
            }
        }
    });
    errors.before(quote!(#(#impls)*))
}
