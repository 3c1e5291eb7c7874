//! `#[relation]`: reads it, and writes the impl through which the core finds such fields.

use super::model::Component;
use super::parse::{Attributes, IndexKind};
use crate::options::{Errors, generated_at, parse_list};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, Field, Member, Meta, Type};

#[derive(Clone)]
pub struct Relation {
    variant: Option<Ident>,
    member: Member,
    ty: Type,
    /// The position of its index.
    index: usize,
    /// The variant of `OnDestroy`.
    on_destroy: Option<Ident>,
    is_acyclic: bool,
    /// It is in a primary key, which taking a target out could make equal to another.
    pub must_be_one_id: bool,
}

fn marks(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("relation"))
}

pub fn refuse_outside_field(attributes: &[Attribute], errors: &mut Errors) {
    for mark in marks(attributes) {
        errors.at(mark, "`#[relation]` goes on the field that holds the id");
    }
}

pub fn of_field(
    field: &Field,
    variant: Option<&Ident>,
    member: &Member,
    index: usize,
    attributes: &Attributes,
    errors: &mut Errors,
) -> Option<Relation> {
    let mut marks = marks(&field.attrs);
    let mark = marks.next()?;
    marks.for_each(|second| errors.at(second, "this field is a relation already; remove one"));
    if attributes.transient.is_some() {
        errors.at(mark, "a restore keeps a transient component, and may take its target away; take `transient` or `#[relation]` out");
    }
    if attributes.contexts.len() > 1 {
        errors.at(mark, "a relation stays within one context; declare a component for each");
        return None;
    }
    let (mut on_destroy, mut acyclic) = (None, None);
    let options = match &mark.meta {
        Meta::Path(_) => TokenStream::new(),
        Meta::List(list) => list.tokens.clone(),
        Meta::NameValue(_) => {
            errors.at(mark, "write this as `#[relation]` or `#[relation(on_destroy = destroy)]`");
            TokenStream::new()
        }
    };
    for option in parse_list(options, errors) {
        match option.key().as_str() {
            "on_destroy" => {
                option.set(&mut on_destroy, super::parse::fate(&option, errors), errors)
            }
            "acyclic" => option.set(&mut acyclic, Some(option.word(errors)), errors),
            _ => option.unknown(&["on_destroy", "acyclic"], errors),
        }
    }
    let is_primary = matches!(attributes.index, Some((IndexKind::Primary, _)))
        || attributes.composites.iter().any(|composite| composite.makes_primary(member));
    Some(Relation {
        variant: variant.cloned(),
        member: member.clone(),
        ty: field.ty.clone(),
        index,
        must_be_one_id: is_primary && on_destroy.is_none(),
        on_destroy,
        is_acyclic: acyclic.is_some(),
    })
}

/// Nothing, for a component without relations.
pub fn related_impl(component: &Component<'_>, context: &syn::Path) -> Option<TokenStream> {
    let Component { attributes, ty, relations, inner, prefix, .. } = component;
    relations.first()?;
    let (core, owner) = (&attributes.core, &inner.path);
    let private = quote!(#core::__private);
    let (mut aliases, mut indices, mut visits, mut removals) = (vec![], vec![], vec![], vec![]);
    for (number, relation) in relations.iter().enumerate() {
        let Relation { variant, member, index, is_acyclic, must_be_one_id, .. } = relation;
        let (field, alias) = (inner.substitute(&relation.ty), format_ident!("__Relation{number}"));
        // As with a key, a type that is refused in the array's length causes no further errors.
        let check = quote_spanned! {generated_at(relation.ty.span())=>
            ::core::assert!(
                #private::is_one_id::<#context, #field>() | !#must_be_one_id,
                "a relation in a primary key must be one id; use a plain id here, or take it out of the key"
            )
        };
        aliases.push(
            quote!(type #alias = <[#field; { #check; 1 }] as ::core::iter::IntoIterator>::Item;),
        );
        match variant {
            None => indices.push(quote!((#index, #private::is_one_id::<#context, #alias>()))),
            Some(_) => indices = vec![quote!((#index, false))],
        }
        let on_destroy =
            relation.on_destroy.as_ref().map_or(quote!(TakeOut), ToTokens::to_token_stream);
        let rule = quote!(#private::Rule { index: #index, on_destroy: #private::OnDestroy::#on_destroy, is_acyclic: #is_acyclic });
        let variant = variant.iter();
        let pattern = quote!(#owner #(::#variant)* { #member: __field, .. });
        visits.push(quote!(if let #pattern = &(*self) #prefix { __visitor.field::<#alias>(#rule, __field); }));
        removals.push(quote!(if let #pattern = &mut (*self) #prefix { #private::take_out::<#context, #alias>(__field, __target); }));
    }
    Some(quote! {
        #(#aliases)*

        #[automatically_derived]
        impl #private::Related<#context> for #ty {
            const INDICES: &[(::core::primitive::usize, ::core::primitive::bool)] = &[#(#indices),*];

            #[inline]
            fn visit(&self, __visitor: &mut impl #private::Visitor<#context>) {
                #(#visits)*
            }

            fn take_out(&mut self, __target: #core::Entity<#context>) {
                #(#removals)*
            }
        }
    })
}
