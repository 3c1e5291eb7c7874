//! What a derive's input means, once its attributes have been checked against its shape.

use super::id_fields::{self, IdField};
use super::indices::{self, Index};
use super::instances::{self, ConcreteType, Instance};
use super::names::{self, check_word};
use super::parse::{Attributes, IndexKind};
use super::relations::Relation;
use crate::options::{Errors, generated_at, generated_visibility};
use heck::ToUpperCamelCase;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, LitStr, Member, Type, Visibility};

/// What `add` and `replace` take, and how they make the value from it.
pub struct Constructor {
    pub parameters: Vec<TokenStream>,
    pub value: TokenStream,
    pub visibility: TokenStream,
}

pub struct Component<'a> {
    pub attributes: &'a Attributes,
    pub ty: ConcreteType,
    /// The type that has the fields, which an alias wraps, and the path from `ty` to it.
    pub inner: ConcreteType,
    pub prefix: TokenStream,
    /// What the names of its extension traits begin with.
    pub trait_prefix: String,
    pub visibility: TokenStream,
    pub name: String,
    pub former_names: &'a [LitStr],
    /// The tokens that `name` comes from.
    pub name_source: TokenStream,
    /// The span of the methods' names.
    pub span: Span,
    /// A flag's reader and writer.
    pub flag: Option<(String, String)>,
    pub constructor: Constructor,
    pub indices: Vec<Index>,
    pub relations: Vec<Relation>,
    pub id_fields: Vec<IdField>,
    /// Those that have a flag.
    pub variants: Vec<Ident>,
}

impl Component<'_> {
    pub fn is_editable(&self) -> bool {
        self.accepts_any_value() && self.variants.is_empty()
    }

    /// Whether nothing in a value can make a write refuse it.
    fn accepts_any_value(&self) -> bool {
        self.relations.is_empty()
            && self.indices.iter().all(|index| index.kind != IndexKind::Primary)
    }

    pub fn can_be_required(&self) -> bool {
        let Attributes { unique, transient, cleanup, .. } = self.attributes;
        self.accepts_any_value() && [unique, transient, cleanup].iter().all(|word| word.is_none())
    }

    pub fn index_name(&self, index: &Index) -> String {
        format!("{}{}", self.name, index.suffix)
    }
}

/// What a component is to the type that the derive is on.
#[derive(Clone, Copy)]
enum Source<'a> {
    Itself,
    Alias(&'a Ident),
    Instance(&'a Instance),
}

/// The components that the input declares: itself, or else its aliases or its instances.
pub fn components<'a>(
    input: &'a DeriveInput,
    attributes: &'a Attributes,
    errors: &mut Errors,
) -> Vec<Component<'a>> {
    let indices = indices::of(input, attributes, errors);
    let variants = super::variants::of(input, attributes, errors);
    check_options(attributes, is_flag(input), errors);
    if !check_shape(input, attributes, errors) {
        return Vec::new();
    }
    let sources = match (&attributes.instances, &attributes.aliases) {
        (Some(instances), _) => instances.iter().map(Source::Instance).collect(),
        (None, Some(aliases)) => aliases.iter().map(Source::Alias).collect(),
        (None, None) => vec![Source::Itself],
    };
    let component = |source| component(input, attributes, source, &indices, &variants, errors);
    sources.into_iter().map(component).collect()
}

fn is_flag(input: &DeriveInput) -> bool {
    matches!(&input.data, Data::Struct(data) if matches!(data.fields, Fields::Unit))
}

fn component<'a>(
    input: &'a DeriveInput,
    attributes: &'a Attributes,
    source: Source<'a>,
    (indices, relations): &(Vec<Index>, Vec<Relation>),
    variants: &[Ident],
    errors: &mut Errors,
) -> Component<'a> {
    let (own, given, former_names) = match source {
        Source::Itself => {
            let name = attributes.name.as_ref().filter(|name| check_word(name, errors));
            (&input.ident, name, &attributes.former_names[..])
        }
        Source::Alias(alias) => (alias, None, &[][..]),
        Source::Instance(it) => (&input.ident, Some(&it.name), &it.former_names[..]),
    };
    let name = given.map_or_else(|| names::of_type(own), LitStr::value);
    let (inner, trait_prefix) = match source {
        Source::Instance(instance) => (instance.ty.clone(), name.to_upper_camel_case()),
        _ => (ConcreteType::plain(&input.ident), own.unraw().to_string()),
    };
    let wraps = matches!(source, Source::Alias(_));
    let prefix = attributes.flag_prefix.as_ref().map(LitStr::value);
    let flag = match prefix.as_deref().filter(|prefix| names::is_word(prefix)) {
        _ if !is_flag(input) => None,
        None | Some("is") => Some((format!("is_{name}"), format!("set_{name}"))),
        Some(prefix) => Some((format!("{prefix}_{name}"), format!("set_{prefix}_{name}"))),
    };
    let constructor = match &input.data {
        _ if wraps && flag.is_some() => whole(input, Vec::new(), quote!(#own(#inner))),
        _ if wraps => whole(input, vec![quote!(value: #inner)], quote!(#own(value))),
        Data::Struct(data) if attributes.whole.is_none() || flag.is_some() => {
            from_fields(input, &inner, &data.fields)
        }
        _ => whole(input, vec![quote!(value: #inner)], quote!(value)),
    };
    let prefix = if wraps { quote!(.0) } else { quote!() };
    let within = |index: &Index| Index {
        ty: inner.substitute(&index.ty),
        key: index.key.within(&prefix, |ty| inner.substitute(ty)),
        ..index.clone()
    };
    let indices = indices.iter().map(within).collect();
    Component {
        attributes,
        ty: if wraps { ConcreteType::plain(own) } else { inner.clone() },
        id_fields: id_fields::of(input, &inner),
        inner,
        prefix,
        trait_prefix,
        visibility: generated_visibility(&input.vis),
        name,
        former_names,
        name_source: given.map_or_else(|| own.to_token_stream(), ToTokens::to_token_stream),
        span: generated_at(given.map_or_else(|| own.span(), LitStr::span)),
        flag,
        constructor,
        indices,
        relations: relations.clone(),
        variants: variants.to_vec(),
    }
}

/// Whether components can be made of this kind of type.
fn check_shape(input: &DeriveInput, attributes: &Attributes, errors: &mut Errors) -> bool {
    if let Some(lifetime) = input.generics.lifetimes().next() {
        errors.at(lifetime, "a component cannot borrow; own the data, or hold an entity's id");
    } else if let Data::Union(data) = &input.data {
        errors.at(data.union_token, "a union cannot be a component; wrap it in a struct");
    } else if !input.generics.params.is_empty() && attributes.instances.is_none() {
        let example = instances::example(input);
        errors.at(
            &input.generics,
            format!("each use of a generic component needs a name; list them, as in `#[component(instances({example}))]`"),
        );
    } else {
        return instances::check_fields(input, errors);
    }
    false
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
    if attributes.instances.is_some() {
        if let Some(name) = &attributes.name {
            errors.at(name, "each instance has its own name; remove `name`");
        }
        for name in &attributes.former_names {
            let value = name.token();
            errors.at(name, format!("a former name is one instance's; write that one's name as `(\"name\", former_name = {value})`"));
        }
        if let Some(alias) = attributes.aliases.iter().flatten().next() {
            errors.at(
                alias,
                "a generic type cannot have aliases; remove them, and list an instance for each",
            );
        }
    } else if attributes.aliases.is_some() {
        for name in attributes.name.iter().chain(&attributes.former_names) {
            errors.at(name, "the aliases cannot share one name; rename the aliases themselves, or declare each as a struct");
        }
    }
}

fn whole(input: &DeriveInput, parameters: Vec<TokenStream>, value: TokenStream) -> Constructor {
    Constructor { parameters, value, visibility: generated_visibility(&input.vis) }
}

fn from_fields(input: &DeriveInput, owner: &ConcreteType, fields: &Fields) -> Constructor {
    let (mut parameters, mut values) = (Vec::new(), Vec::new());
    for (field, member) in fields.iter().zip(fields.members()) {
        let mut parameter = match &member {
            Member::Named(name) => name.clone(),
            Member::Unnamed(_) if fields.len() == 1 => format_ident!("value"),
            Member::Unnamed(position) => format_ident!("value_{}", position.index),
        };
        parameter.set_span(Span::mixed_site());
        let ty = owner.substitute(&field.ty);
        if syn::parse2(ty.clone()).is_ok_and(|ty| is_string(&ty)) {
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
