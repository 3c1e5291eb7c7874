//! Reads the attributes of a component, each by itself.

use super::indices::{self, Composite};
use super::instances::{self, Instance};
use super::{relations, requires};
use crate::inherited;
use crate::options::{Core, Errors, Opt, arguments, core_path, parse_list, split};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, DeriveInput, LitInt, LitStr, Meta, Path, Token};

const OPTIONS: [&str; 18] = [
    "unique",
    "name",
    "former_name",
    "flag_prefix",
    "whole",
    "no_accessors",
    "index",
    "primary_index",
    "requires",
    "variants",
    "cleanup",
    "event",
    "aliases",
    "instances",
    "transient",
    "replicated",
    "allocator",
    "crate",
];

pub struct ContextRef {
    /// It is declared in another crate.
    pub is_extern: bool,
    pub path: Path,
}

impl Parse for ContextRef {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let is_extern = input.parse::<Option<Token![extern]>>()?.is_some();
        let path: Path = input.parse()?;
        if path.segments.iter().any(|segment| !segment.arguments.is_none()) {
            return Err(input.error("a context has no arguments"));
        }
        Ok(Self { is_extern, path })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IndexKind {
    Primary,
    Plain,
    Ordered,
}

/// An index option or attribute, with its tokens.
pub type IndexMark = (IndexKind, TokenStream);

#[derive(Clone, Copy)]
pub struct Event {
    pub any: bool,
    pub removed: bool,
    pub priority: i32,
}

#[derive(Default)]
pub struct Attributes {
    pub core: Core,
    pub contexts: Vec<ContextRef>,
    pub unique: Option<Ident>,
    pub name: Option<LitStr>,
    pub former_names: Vec<LitStr>,
    pub flag_prefix: Option<LitStr>,
    pub whole: Option<Ident>,
    pub no_accessors: Option<Ident>,
    pub index: Option<IndexMark>,
    pub variants: Option<Ident>,
    pub composites: Vec<Composite>,
    pub requires: Vec<syn::Type>,
    /// The variant of `Cleanup`.
    pub cleanup: Option<Ident>,
    pub events: Vec<Event>,
    pub aliases: Option<Vec<Ident>>,
    /// Empty if every entry was refused.
    pub instances: Option<Vec<Instance>>,
    pub transient: Option<Ident>,
    pub replicated: Option<Ident>,
    /// The `static` that gives its values their memory.
    pub allocator: Option<Path>,
    /// The `allow`s of each generated item.
    pub allow: TokenStream,
}

pub fn attributes(input: &DeriveInput, errors: &mut Errors) -> Attributes {
    let (mut all, mut core) = (
        Attributes { contexts: contexts(input, "component", errors), ..Attributes::default() },
        None,
    );
    for option in parse_list(arguments(&input.attrs, "component", "unique", errors), errors) {
        match option.key().as_str() {
            "unique" => option.set(&mut all.unique, Some(option.word(errors)), errors),
            "variants" => option.set(&mut all.variants, Some(option.word(errors)), errors),
            "whole" => option.set(&mut all.whole, Some(option.word(errors)), errors),
            "no_accessors" => option.set(&mut all.no_accessors, Some(option.word(errors)), errors),
            "transient" => option.set(&mut all.transient, Some(option.word(errors)), errors),
            "replicated" => option.set(&mut all.replicated, Some(option.word(errors)), errors),
            "name" => option.set(&mut all.name, option.assigned("\"hit_points\"", errors), errors),
            "former_name" => all.former_names.extend(option.assigned("\"life\"", errors)),
            "flag_prefix" => {
                option.set(&mut all.flag_prefix, option.assigned("\"can\"", errors), errors)
            }
            "allocator" => option.set(&mut all.allocator, option.assigned("ARENA", errors), errors),
            "cleanup" => option.set(&mut all.cleanup, fate(&option, errors), errors),
            "requires" => requires::parse(&option, &mut all.requires, errors),
            "aliases" => option.set(&mut all.aliases, Some(aliases(&option, errors)), errors),
            "instances" if input.generics.params.is_empty() => errors.at(
                &option.name,
                "only a generic type has instances; remove this, or use `aliases` for several components of one type",
            ),
            "instances" => {
                instances::parse(&option, input, all.instances.get_or_insert_default(), errors)
            }
            "event" => event(&option, &mut all.events, errors),
            "index" | "primary_index" => match indices::composite(&option, errors) {
                Some(composite) => all.composites.push(composite),
                None => add_index(&mut all.index, &option, option.to_token_stream(), errors),
            },
            "crate" => option.set_core(&mut core, errors),
            _ => option.unknown(&OPTIONS, errors),
        }
    }
    for attribute in index_attributes(&input.attrs) {
        let name = attribute.path().to_token_stream();
        errors.at(attribute, format!("`#[{name}]` goes on a field; to make the whole value the key, write `#[component({name})]`"));
    }
    relations::refuse_outside_field(&input.attrs, errors);
    if let (Some(transient), [_, ..]) = (&all.transient, &all.requires[..]) {
        errors.at(transient, "a restore keeps a transient component, and may take away what it requires; take `transient` or `requires` out");
    }
    all.allow = inherited::from_type(input);
    if matches!(&input.data, syn::Data::Struct(data) if data.fields.len() >= 7) {
        all.allow.extend(quote!(#[allow(clippy::too_many_arguments)]));
    }
    all.core = core_path(core);
    all
}

/// `what` is the thing that is derived.
pub fn contexts(input: &DeriveInput, what: &str, errors: &mut Errors) -> Vec<ContextRef> {
    if !input.attrs.iter().any(|attribute| attribute.path().is_ident("context")) {
        errors.at(
            &input.ident,
            format!(
                "this {what} is in no context; name one below the derive, as in `#[context(Game)]`"
            ),
        );
    }
    let mut contexts: Vec<ContextRef> = Vec::new();
    let spelling = |context: &ContextRef| context.path.to_token_stream().to_string();
    for tokens in split(arguments(&input.attrs, "context", "Game", errors)) {
        match syn::parse2(tokens.clone()) {
            Ok(context) if contexts.iter().any(|other| spelling(other) == spelling(&context)) => {
                errors.at(tokens, "this context is named twice; remove one");
            }
            Ok(context) => contexts.push(context),
            Err(_) => {
                errors.at(tokens, "expected the name of a context, as in `Game` or `extern Game`")
            }
        }
    }
    contexts
}

/// Reads `name = remove` or `name = destroy`.
pub fn fate(option: &Opt, errors: &mut Errors) -> Option<Ident> {
    let action: Ident =
        option.assigned(&format!("remove` or `{} = destroy", option.name), errors)?;
    match action.to_string().as_str() {
        "remove" => Some(Ident::new("Remove", action.span())),
        "destroy" => Some(Ident::new("Destroy", action.span())),
        _ => {
            errors.at(action, "expected `remove` (the component) or `destroy` (its entity)");
            None
        }
    }
}

fn aliases(option: &Opt, errors: &mut Errors) -> Vec<Ident> {
    let mut names = Vec::new();
    for tokens in split(option.list("Origin, Target", errors)) {
        match syn::parse2(tokens.clone()) {
            Ok(name) if names.contains(&name) => {
                errors.at(tokens, "this alias is named twice; remove one")
            }
            Ok(name) => names.push(name),
            Err(_) => errors.at(tokens, "expected the name of a new type, as in `Origin`"),
        }
    }
    names
}

struct Priority(i32);

impl Parse for Priority {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        input.parse::<LitInt>()?.base10_parse().map(Self)
    }
}

/// `event(self, any, added, removed)` declares each of the four combinations.
fn event(option: &Opt, events: &mut Vec<Event>, errors: &mut Errors) {
    const PARTS: [&str; 5] = ["self", "any", "added", "removed", "priority"];
    let list = option.list("self", errors);
    let (mut words, mut priority, mut unclear) = ([const { None }; 4], None, list.is_empty());
    for part in parse_list(list, errors) {
        match PARTS.iter().position(|name| part.name == name).map(|at| words.get_mut(at)) {
            Some(Some(word)) => part.set(word, Some(part.word(errors)), errors),
            Some(None) => part.set(&mut priority, part.assigned("1", errors), errors),
            None => {
                unclear = true;
                part.unknown(&PARTS, errors);
            }
        }
    }
    let [own, any, added, removed] = words.map(|word| word.is_some());
    if !own && !any && !unclear {
        errors.at(option, "say whom a listener hears of: `self` for its own entity, or `any`");
    }
    let (Priority(priority), mut repeated) = (priority.unwrap_or(Priority(0)), false);
    for any in [own.then_some(false), any.then_some(true)].into_iter().flatten() {
        for removed in
            [(added || !removed).then_some(false), removed.then_some(true)].into_iter().flatten()
        {
            if events.iter().any(|other| (other.any, other.removed) == (any, removed)) {
                repeated = true;
            } else {
                events.push(Event { any, removed, priority });
            }
        }
    }
    if repeated {
        errors.at(option, "this event is declared twice; remove one");
    }
}

pub fn index_attributes(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes
        .iter()
        .filter(|at| at.path().is_ident("index") || at.path().is_ident("primary_index"))
}

fn add_index(mark: &mut Option<IndexMark>, option: &Opt, tokens: TokenStream, errors: &mut Errors) {
    let mut kind = IndexKind::Plain;
    if option.key() == "primary_index" {
        option.word(errors);
        kind = IndexKind::Primary;
    } else if !option.is_word() {
        for part in parse_list(option.list("ordered", errors), errors) {
            match part.key().as_str() {
                "ordered" => (_, kind) = (part.word(errors), IndexKind::Ordered),
                _ => part.unknown(&["ordered"], errors),
            }
        }
    }
    match mark {
        Some(_) => errors.at(tokens, "this key has an index already; remove one"),
        None => *mark = Some((kind, tokens)),
    }
}

/// The index of a field. Also refuses the attributes that belong on the type.
pub fn field_index(attributes: &[Attribute], errors: &mut Errors) -> Option<IndexMark> {
    for attribute in attributes
        .iter()
        .filter(|at| at.path().is_ident("component") || at.path().is_ident("context"))
    {
        errors.at(attribute, "this attribute goes on the type, below the derive");
    }
    let mut mark = None;
    for attribute in index_attributes(attributes) {
        let meta: &Meta = &attribute.meta;
        for option in parse_list(meta.to_token_stream(), errors) {
            add_index(&mut mark, &option, attribute.to_token_stream(), errors);
        }
    }
    mark
}
