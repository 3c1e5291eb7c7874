//! The names of components and of their methods.

use super::methods::Role;
use heck::ToSnakeCase;
use proc_macro2::{Ident, Span};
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

pub fn can_spell(method: &str) -> bool {
    let starts_well = method.starts_with(|first: char| first == '_' || first.is_alphabetic());
    starts_well && !["crate", "self", "Self", "super", "_"].contains(&method)
}

/// The identifier for a method, raw in case it is a keyword; `None` if Rust cannot spell it.
pub fn spell(method: &str, span: Span) -> Option<Ident> {
    can_spell(method).then(|| Ident::new_raw(method, span))
}
