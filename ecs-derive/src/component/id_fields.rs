//! Writes the impl through which a prefab finds the fields that hold ids, without serde.

use super::instances::ConcreteType;
use super::model::Component;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Fields, Member};

pub struct IdField {
    variant: Option<Ident>,
    member: Member,
}

fn has_word(tokens: TokenStream, test: fn(&str) -> bool) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => test(&word.to_string()),
        TokenTree::Group(group) => has_word(group.stream(), test),
        _ => false,
    })
}

/// The relations, and the fields whose type has a name that ends in `Entity`. The core tests the
/// real types. Going by names spares all other components the code.
pub fn of(input: &DeriveInput, owner: &ConcreteType) -> Vec<IdField> {
    let mut layouts = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    // The fields of a packed struct cannot be borrowed.
    if layouts.any(|layout| has_word(layout.to_token_stream(), |word| word == "packed")) {
        return Vec::new();
    }
    let shapes: Vec<(Option<&Ident>, &Fields)> = match &input.data {
        Data::Struct(data) => vec![(None, &data.fields)],
        Data::Enum(data) => data.variants.iter().map(|it| (Some(&it.ident), &it.fields)).collect(),
        Data::Union(_) => Vec::new(),
    };
    let mut found = Vec::new();
    for (variant, fields) in shapes {
        for (field, member) in fields.iter().zip(fields.members()) {
            if field.attrs.iter().any(|attribute| attribute.path().is_ident("relation"))
                || has_word(owner.substitute(&field.ty), |word| word.ends_with("Entity"))
            {
                found.push(IdField { variant: variant.cloned(), member });
            }
        }
    }
    found
}

/// Nothing, for a component without such fields.
pub fn implementation(component: &Component<'_>, context: &syn::Path) -> Option<TokenStream> {
    let Component { attributes, ty, id_fields, inner, prefix, .. } = component;
    id_fields.first()?;
    let (core, owner) = (&attributes.core, &inner.path);
    let visits = id_fields.iter().map(|IdField { variant, member }| {
        let variant = variant.iter();
        quote! {
            if let #owner #(::#variant)* { #member: __field, .. } = &mut (*self) #prefix {
                #core::__private::visit_ids(__field, __visit);
            }
        }
    });
    Some(quote! {
        #[automatically_derived]
        impl #core::__private::IdFields<#context> for #ty {
            fn visit_ids(&mut self, __visit: &mut dyn ::core::ops::FnMut(&mut #core::Entity<#context>)) {
                #(#visits)*
            }
        }
    })
}
