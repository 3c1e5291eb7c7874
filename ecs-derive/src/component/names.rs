//! The names of components and of their methods.

use super::methods::Role;
use crate::options::Errors;
use heck::ToSnakeCase;
use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use syn::ext::IdentExt;

/// The built-in methods that a generated one may not hide. These lists never grow: any other
/// built-in is reached through `Deref`, and so gives way to a generated method.
const ON_ENTITY: &[&str] = &[
    "id",
    "is_alive",
    "has",
    "get",
    "add",
    "replace",
    "remove",
    "update",
    "try_add",
    "try_replace",
    "try_remove",
    "try_update",
    "take",
    "destroy",
    "remove_listener",
];
const ON_CONTEXT: &[&str] = &[
    "new",
    "default",
    "create_entity",
    "entity",
    "entity_mut",
    "try_entity",
    "try_entity_mut",
    "contains",
    "destroy",
    "try_destroy",
    "destroy_all",
    "len",
    "is_empty",
    "entities",
    "get_group",
    "create_collector",
    "create_index",
    "collect_removed",
    "query",
    "query_mut",
    "pack",
    "cleanup_systems",
    "event_systems",
    "remove_listener",
];
const ON_MATCHER: &[&str] = &["of", "all_of", "any_of", "none_of"];

pub fn is_built_in(role: Role, method: &str) -> bool {
    match role {
        Role::Ref | Role::Mut => ON_ENTITY.contains(&method),
        Role::Context => ON_CONTEXT.contains(&method),
        Role::Matcher => ON_MATCHER.contains(&method),
    }
}

/// A type's name in snake case, less a trailing `Component`.
pub fn of_type(ty: &Ident) -> String {
    let name = ty.unraw().to_string();
    name.strip_suffix("Component").filter(|rest| !rest.is_empty()).unwrap_or(&name).to_snake_case()
}

/// Whether `text` can be part of a method's name, and can begin it.
pub fn is_word(text: &str) -> bool {
    syn::parse::Parser::parse_str(Ident::parse_any, text).is_ok_and(|ident| ident.unraw() == text)
}

/// Reports a name that is not a word.
pub fn check_word(text: &syn::LitStr, errors: &mut Errors) -> bool {
    let is_word = is_word(&text.value());
    if !is_word {
        errors.at(text, "this cannot be part of a method's name; use letters, digits and underscores, and start with a letter");
    }
    is_word
}

/// A type as people write it: `Pair<u8, [u8; 2]>`. The spaces of `to_string` vary by compiler.
pub fn label(ty: &TokenStream) -> String {
    let mut text = String::new();
    for token in ty.clone() {
        let piece = match token {
            TokenTree::Ident(ident) => ident.unraw().to_string(),
            TokenTree::Group(group) => match (group.delimiter(), label(&group.stream())) {
                (Delimiter::Parenthesis, inner) => format!("({inner})"),
                (Delimiter::Bracket, inner) => format!("[{inner}]"),
                (Delimiter::Brace, inner) => format!("{{{inner}}}"),
                (Delimiter::None, inner) => inner,
            },
            other => other.to_string(),
        };
        let in_word = |sign: char| sign.is_alphanumeric() || sign == '_';
        if text.ends_with([',', ';']) || (text.ends_with(in_word) && piece.starts_with(in_word)) {
            text.push(' ');
        }
        text.push_str(&piece);
    }
    text
}

pub fn can_spell(method: &str) -> bool {
    let starts_well = method.starts_with(|first: char| first == '_' || first.is_alphabetic());
    starts_well && !["crate", "self", "Self", "super", "_"].contains(&method)
}

/// The identifier for a method, raw in case it is a keyword; `None` if Rust cannot spell it.
pub fn spell(method: &str, span: Span) -> Option<Ident> {
    can_spell(method).then(|| Ident::new_raw(method, span))
}

/// The alias, inside the generated block, of the key type of a component's index.
pub fn key_alias(number: usize) -> Ident {
    quote::format_ident!("__Key{number}")
}
