//! The indices of a component, from the attributes on the type and on its fields.

use super::parse::{Attributes, IndexKind, field_index};
use super::relations::{self, Relation};
use crate::options::{Errors, Opt, split};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, Member};

/// Where in a value its key is. A path leads from the value to a field, as `.team` does.
#[derive(Clone)]
pub enum Key {
    At(TokenStream),
    /// A tuple of the fields at these paths.
    Tuple(Vec<TokenStream>),
    /// The two fields at these paths, in either order. The first tokens are their type.
    Symmetric(TokenStream, [TokenStream; 2]),
    /// Each target of a relation.
    Targets,
}

#[derive(Clone)]
pub struct Index {
    pub kind: IndexKind,
    /// What follows the component's name in its lookup's.
    pub suffix: String,
    /// The key's type.
    pub ty: TokenStream,
    pub key: Key,
}

/// `index(a, b)` or `primary_index(a, b)`.
pub struct Composite {
    kind: IndexKind,
    members: Vec<Member>,
    is_symmetric: bool,
    tokens: TokenStream,
}

/// `None` for an option that names no fields, and so is about the whole value.
pub fn composite(option: &Opt, errors: &mut Errors) -> Option<Composite> {
    let parts = split(option.listed()?);
    let (mut members, mut is_symmetric) = (Vec::new(), false);
    let mut kind = if option.key() == "index" { IndexKind::Plain } else { IndexKind::Primary };
    if parts.len() < 2 {
        return None;
    }
    for tokens in parts {
        match syn::parse2(tokens.clone()) {
            Ok(Member::Named(word)) if word == "symmetric" => is_symmetric = true,
            Ok(Member::Named(word)) if word == "ordered" && kind != IndexKind::Primary => {
                kind = IndexKind::Ordered;
            }
            Ok(member) if !members.contains(&member) => members.push(member),
            Ok(_) => errors.at(tokens, "this field is named twice; remove one"),
            Err(_) => errors.at(tokens, "expected the name of a field, as in `index(from, to)`"),
        }
    }
    Some(Composite { kind, members, is_symmetric, tokens: option.to_token_stream() })
}

fn suffix(member: &Member) -> String {
    match member {
        Member::Named(name) => format!("_{}", name.unraw().to_string().trim_start_matches('_')),
        Member::Unnamed(position) => format!("_{}", position.index),
    }
}

impl Composite {
    fn index(&self, input: &DeriveInput, attributes: &Attributes) -> syn::Result<Index> {
        let refuse = |message| Err(syn::Error::new_spanned(&self.tokens, message));
        let Data::Struct(syn::DataStruct { fields, .. }) = &input.data else {
            return refuse("an enum is indexed by its whole value; take the list of fields out");
        };
        let type_of = |member: &Member| {
            let found = fields.iter().zip(fields.members()).find(|(_, other)| other == member);
            let missing = "there is no such field; name the fields that make the key";
            found
                .map(|(field, _)| &field.ty)
                .ok_or_else(|| syn::Error::new_spanned(member, missing))
        };
        let types = self.members.iter().map(type_of).collect::<syn::Result<Vec<_>>>()?;
        let paths = self.members.iter().map(|member| quote!(.#member));
        let (ty, key) = match (&types[..], &self.members[..]) {
            ([] | [_], _) => {
                return refuse(
                    "a key of one field is declared on that field; name two or more here",
                );
            }
            (_, _) if !self.is_symmetric => (quote!((#(#types),*)), Key::Tuple(paths.collect())),
            (_, _) if self.kind == IndexKind::Ordered => {
                return refuse("a `symmetric` key has no order; take `ordered` out");
            }
            ([ty, _], [a, b]) => {
                let core = &attributes.core;
                let key = Key::Symmetric(quote!(#ty), [quote!(.#a), quote!(.#b)]);
                (quote!(#core::relation::Unordered<#ty>), key)
            }
            _ => {
                return refuse(
                    "a `symmetric` key has two fields; name two, or take `symmetric` out",
                );
            }
        };
        let is_sole = attributes.composites.len() == 1 && attributes.index.is_none();
        let suffix = self.members.iter().filter(|_| !is_sole).map(suffix).collect();
        Ok(Index { kind: self.kind, suffix, ty, key })
    }

    pub fn makes_primary(&self, member: &Member) -> bool {
        self.kind == IndexKind::Primary && self.members.contains(member)
    }
}

/// The indices, in the order of their positions, and the relations that some of them serve.
pub fn of(
    input: &DeriveInput,
    attributes: &Attributes,
    errors: &mut Errors,
) -> (Vec<Index>, Vec<Relation>) {
    let (mut indices, mut found) = (Vec::new(), Vec::new());
    let core = &attributes.core;
    let id = attributes.contexts.first().map(|context| {
        let context = &context.path;
        quote!(#core::Entity<#context>)
    });
    match &input.data {
        Data::Struct(data) => {
            for (field, member) in data.fields.iter().zip(data.fields.members()) {
                let (mark, ty, path) = (
                    field_index(&field.attrs, errors),
                    field.ty.to_token_stream(),
                    quote!(.#member),
                );
                let relation =
                    relations::of_field(field, None, &member, indices.len(), attributes, errors);
                let (kind, ty, key) = match (mark, relation.zip(id.clone())) {
                    (None, None) => continue,
                    (Some((kind, _)), None) => (kind, ty, Key::At(path)),
                    (mark, Some((mut relation, id))) => {
                        let is_primary = matches!(mark, Some((IndexKind::Primary, _)));
                        if let Some((_, tokens)) = mark.filter(|_| !is_primary) {
                            errors.at(tokens, "a relation has an index already; remove this");
                        }
                        relation.must_be_one_id |= is_primary;
                        found.push(relation);
                        let kind = if is_primary { IndexKind::Primary } else { IndexKind::Plain };
                        (kind, id, Key::Targets)
                    }
                };
                indices.push(Index { kind, suffix: suffix(&member), ty, key });
            }
        }
        Data::Enum(data) => {
            for variant in &data.variants {
                relations::refuse_outside_field(&variant.attrs, errors);
                for attributes in
                    variant.fields.iter().map(|field| &field.attrs).chain([&variant.attrs])
                {
                    if let Some((_, tokens)) = field_index(attributes, errors) {
                        errors.at(tokens, "an enum is indexed by its whole value; write `#[component(index)]` on it");
                    }
                }
                for (field, member) in variant.fields.iter().zip(variant.fields.members()) {
                    found.extend(relations::of_field(
                        field,
                        Some(&variant.ident),
                        &member,
                        0,
                        attributes,
                        errors,
                    ));
                }
            }
            if let Some(ty) = id.filter(|_| !found.is_empty()) {
                let suffix = "_target".to_owned();
                indices.push(Index { kind: IndexKind::Plain, suffix, ty, key: Key::Targets });
            }
        }
        Data::Union(_) => {}
    }
    let is_flag = matches!(&input.data, Data::Struct(data) if matches!(data.fields, Fields::Unit));
    if let Some(&(kind, _)) = attributes.index.as_ref().filter(|_| !is_flag) {
        indices.push(Index {
            kind,
            suffix: String::new(),
            ty: quote!(Self),
            key: Key::At(quote!()),
        });
    }
    for composite in &attributes.composites {
        indices.extend(errors.keep(composite.index(input, attributes)));
    }
    if let [only] = &mut indices[..] {
        only.suffix.clear();
    }
    (indices, found)
}

impl Key {
    /// The same key, in a value that `prefix` leads into, with `substitute` applied to its types.
    pub fn within(
        &self,
        prefix: &TokenStream,
        substitute: impl Fn(&TokenStream) -> TokenStream,
    ) -> Self {
        let path = |path: &TokenStream| quote!(#prefix #path);
        match self {
            Self::At(at) => Self::At(path(at)),
            Self::Tuple(paths) => Self::Tuple(paths.iter().map(path).collect()),
            Self::Symmetric(ty, paths) => {
                Self::Symmetric(substitute(ty), paths.each_ref().map(path))
            }
            Self::Targets => Self::Targets,
        }
    }
}
