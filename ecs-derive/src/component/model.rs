//! What a derive's input means, once its attributes have been checked against its shape.

use super::names;
use super::parse::{Attributes, IndexKind, field_index};
use crate::options::{Errors, generated_at, generated_visibility};
use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, Member, Type, Visibility};

/// What `add` and `replace` take, and how they make the value from it.
pub struct Constructor {
    pub parameters: Vec<TokenStream>,
    pub value: TokenStream,
    pub visibility: TokenStream,
}

pub struct Index {
    pub kind: IndexKind,
    /// What follows the component's name in its lookup's.
    suffix: String,
    pub key: TokenStream,
    /// From the component to the key, such as `.team`.
    pub path: TokenStream,
}

pub struct Component<'a> {
    pub attributes: &'a Attributes,
    pub ty: Ident,
    pub visibility: TokenStream,
    pub name: String,
    /// The tokens that `name` comes from.
    pub name_source: TokenStream,
    /// The span of the methods' names.
    pub span: Span,
    /// A flag's reader and writer.
    pub flag: Option<(String, String)>,
    pub constructor: Constructor,
    pub indices: Vec<Index>,
}

impl Component<'_> {
    pub fn is_editable(&self) -> bool {
        self.indices.iter().all(|index| index.kind != IndexKind::Primary)
    }

    pub fn index_name(&self, index: &Index) -> String {
        format!("{}{}", self.name, index.suffix)
    }
}

/// The components that the input declares: itself, or else its aliases.
pub fn components<'a>(
    input: &'a DeriveInput,
    attributes: &'a Attributes,
    errors: &mut Errors,
) -> Vec<Component<'a>> {
    let ty = &input.ident;
    let is_flag = matches!(&input.data, Data::Struct(data) if matches!(data.fields, Fields::Unit));
    let indices = indices(input, attributes, errors);
    check_options(attributes, is_flag, errors);
    if let Some(lifetime) = input.generics.lifetimes().next() {
        errors.at(lifetime, "a component cannot borrow; own the data, or hold an entity's id");
        return Vec::new();
    }
    if !input.generics.params.is_empty() {
        let advice = format!("wrap each use in a newtype, as in `struct Health({ty}<i32>);`");
        errors.at(
            &input.generics,
            format!("a component cannot be generic, since its methods need one name; {advice}"),
        );
        return Vec::new();
    }
    if let Data::Union(data) = &input.data {
        errors.at(data.union_token, "a union cannot be a component; wrap it in a struct");
        return Vec::new();
    }

    let component = |own: &Ident, wraps: bool, errors: &mut Errors| {
        let given = attributes.name.as_ref().filter(|name| !wraps && check_word(name, errors));
        let name = given.map_or_else(|| names::of_type(own), syn::LitStr::value);
        let prefix = attributes
            .flag_prefix
            .as_ref()
            .map(syn::LitStr::value)
            .filter(|prefix| names::is_word(prefix));
        let flag = match prefix.as_deref() {
            _ if !is_flag => None,
            None | Some("is") => Some((format!("is_{name}"), format!("set_{name}"))),
            Some(prefix) => Some((format!("{prefix}_{name}"), format!("set_{prefix}_{name}"))),
        };
        let constructor = match &input.data {
            _ if wraps && is_flag => whole(input, Vec::new(), quote!(#own(#ty))),
            _ if wraps => whole(input, vec![quote!(value: #ty)], quote!(#own(value))),
            Data::Struct(data) if attributes.whole.is_none() || is_flag => {
                from_fields(input, &data.fields)
            }
            _ => whole(input, vec![quote!(value: #ty)], quote!(value)),
        };
        let within = |index: &Index| {
            let (wrapper, path) = (wraps.then(|| quote!(.0)), &index.path);
            Index {
                kind: index.kind,
                suffix: index.suffix.clone(),
                key: index.key.clone(),
                path: quote!(#wrapper #path),
            }
        };
        Component {
            attributes,
            ty: own.clone(),
            visibility: generated_visibility(&input.vis),
            name,
            name_source: given.map_or_else(|| own.to_token_stream(), ToTokens::to_token_stream),
            span: generated_at(given.map_or_else(|| own.span(), syn::LitStr::span)),
            flag,
            constructor,
            indices: indices.iter().map(within).collect(),
        }
    };
    match &attributes.aliases {
        Some(aliases) => aliases.iter().map(|alias| component(alias, true, errors)).collect(),
        None => vec![component(ty, false, errors)],
    }
}

fn check_word(text: &syn::LitStr, errors: &mut Errors) -> bool {
    let is_word = names::is_word(&text.value());
    if !is_word {
        errors.at(text, "this cannot be part of a method's name; use letters, digits and underscores, and start with a letter");
    }
    is_word
}

fn check_options(attributes: &Attributes, is_flag: bool, errors: &mut Errors) {
    match &attributes.flag_prefix {
        Some(prefix) if !is_flag => errors.at(
            prefix,
            "only a flag (`struct Jump;`) has a prefix; remove `flag_prefix`, or use `name`",
        ),
        Some(prefix) => _ = check_word(prefix, errors),
        None => {}
    }
    if let Some(whole) = attributes.whole.as_ref().filter(|_| is_flag) {
        errors.at(whole, "a flag has no value to take whole; remove `whole`");
    }
    if let Some((_, index)) = attributes.index.as_ref().filter(|_| is_flag) {
        errors.at(
            index,
            "a flag has no value to be a key; to find its holders, use a group or `unique`",
        );
    }
    if attributes.aliases.is_some() {
        for name in attributes.name.iter().chain(&attributes.former_names) {
            errors.at(name, "the aliases cannot share one name; rename the aliases themselves, or declare each as a struct");
        }
    }
}

fn indices(input: &DeriveInput, attributes: &Attributes, errors: &mut Errors) -> Vec<Index> {
    let mut indices = Vec::new();
    match &input.data {
        Data::Struct(data) => {
            for (field, member) in data.fields.iter().zip(data.fields.members()) {
                let Some((kind, _)) = field_index(&field.attrs, errors) else { continue };
                let suffix = match &member {
                    Member::Named(name) => {
                        format!("_{}", name.unraw().to_string().trim_start_matches('_'))
                    }
                    Member::Unnamed(position) => format!("_{}", position.index),
                };
                indices.push(Index {
                    kind,
                    suffix,
                    key: outside(&field.ty, &input.ident),
                    path: quote!(.#member),
                });
            }
        }
        Data::Enum(data) => {
            let variants = data.variants.iter();
            for attributes in variants
                .flat_map(|at| at.fields.iter().map(|field| &field.attrs).chain([&at.attrs]))
            {
                if let Some((_, tokens)) = field_index(attributes, errors) {
                    errors.at(
                        tokens,
                        "an enum is indexed by its whole value; write `#[component(index)]` on it",
                    );
                }
            }
        }
        Data::Union(_) => {}
    }
    let is_flag = matches!(&input.data, Data::Struct(data) if matches!(data.fields, Fields::Unit));
    if let Some(&(kind, _)) = attributes.index.as_ref().filter(|_| !is_flag) {
        indices.push(Index {
            kind,
            suffix: String::new(),
            key: input.ident.to_token_stream(),
            path: quote!(),
        });
    }
    if let [only] = &mut indices[..] {
        only.suffix.clear();
    }
    indices
}

/// A field's type as it is written outside its struct, where `Self` means something else.
fn outside(ty: &impl ToTokens, owner: &Ident) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(ident) if ident == "Self" => TokenTree::Ident(owner.clone()),
        TokenTree::Group(group) => {
            let mut replaced = Group::new(group.delimiter(), outside(&group.stream(), owner));
            replaced.set_span(group.span());
            TokenTree::Group(replaced)
        }
        other => other,
    };
    ty.to_token_stream().into_iter().map(replace).collect()
}

fn whole(input: &DeriveInput, parameters: Vec<TokenStream>, value: TokenStream) -> Constructor {
    Constructor { parameters, value, visibility: generated_visibility(&input.vis) }
}

fn from_fields(input: &DeriveInput, fields: &Fields) -> Constructor {
    let (owner, mut parameters, mut values) = (&input.ident, Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        let mut parameter = match &member {
            Member::Named(name) => name.clone(),
            Member::Unnamed(_) if fields.len() == 1 => format_ident!("value"),
            Member::Unnamed(position) => format_ident!("value_{}", position.index),
        };
        parameter.set_span(Span::mixed_site());
        let ty = outside(&field.ty, owner);
        if is_string(&field.ty) {
            parameters.push(quote!(#parameter: impl ::core::convert::Into<#ty>));
            values.push(quote!(#member: ::core::convert::Into::into(#parameter)));
        } else {
            parameters.push(quote!(#parameter: #ty));
            values.push(quote!(#member: #parameter));
        }
    }
    let visibilities = [&input.vis].into_iter().chain(fields.iter().map(|field| &field.vis));
    let visibility =
        generated_visibility(visibilities.min_by_key(|at| reach(at)).unwrap_or(&input.vis));
    Constructor { parameters, value: quote!(#owner { #(#values),* }), visibility }
}

fn is_string(ty: &Type) -> bool {
    match ty {
        Type::Group(group) => is_string(&group.elem),
        Type::Path(path) if path.qself.is_none() => {
            let segments: Vec<String> =
                path.path.segments.iter().map(|at| at.to_token_stream().to_string()).collect();
            matches!(
                segments.join("::").as_str(),
                "String" | "std::string::String" | "alloc::string::String"
            )
        }
        _ => false,
    }
}

/// Orders visibilities. A path from the crate root cannot be compared with one of `super`s, and
/// is taken to reach further.
fn reach(visibility: &Visibility) -> isize {
    let Visibility::Restricted(restricted) = visibility else {
        return if matches!(visibility, Visibility::Public(_)) { isize::MAX } else { 0 };
    };
    let count =
        |name: &str| restricted.path.segments.iter().filter(|at| at.ident == name).count() as isize;
    let down = restricted.path.segments.len() as isize - count("super") - count("self");
    if count("crate") > 0 { 1000 - down } else { count("super") - down }
}
