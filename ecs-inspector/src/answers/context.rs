//! A context's component types, groups, collectors, indices, packs and messages.

use ecs_core::by_name::{MessageType, View};
use ecs_core::{AnyEntity, ContextDescription, IndexKind};
use serde_json::{Value, json};

use crate::id::Id;
use crate::request::Reply;

/// How many members of a group or a collector are shown.
const FIRST: usize = 5;

/// What the page shows beyond the description.
struct Extras {
    groups: Vec<Vec<Id>>,
    collectors: Vec<Vec<Id>>,
    searchable: Vec<&'static str>,
    messages: Vec<MessageType>,
}

fn first(members: impl Iterator<Item = AnyEntity>) -> Vec<Id> {
    members.take(FIRST).map(Id::from).collect()
}

pub(crate) fn context(view: View<'_>) -> Reply {
    let description = view.describe();
    let extras = Extras {
        groups: (0..description.groups.len()).map(|at| first(view.group_members(at))).collect(),
        collectors: (0..description.collectors.len()).map(|at| first(view.collected(at))).collect(),
        searchable: view.searchable_indices().collect(),
        messages: view.message_types(),
    };
    Reply::later(move || to_json(&description, &extras))
}

fn to_json(description: &ContextDescription, extras: &Extras) -> Value {
    let components = description.components.iter().map(|component| {
        json!({
            "name": component.info.name(),
            "type_name": component.info.type_name(),
            "count": component.entities,
            "size": component.size,
            "bytes": component.bytes,
            "flag": component.info.is_flag(),
            "unique": component.info.is_unique(),
            "addable": component.info.can_deserialize(),
        })
    });
    let groups = description.groups.iter().zip(&extras.groups).map(|(group, first)| {
        json!({
            "matcher": group.matcher,
            "entities": group.entities,
            "bytes": group.bytes,
            "first": first,
        })
    });
    let collectors = description.collectors.iter().zip(&extras.collectors).map(|(each, first)| {
        json!({
            "trigger": each.trigger,
            "active": each.active,
            "entities": each.entities,
            "bytes": each.bytes,
            "first": first,
        })
    });
    let indices = description.indices.iter().map(|index| {
        json!({
            "name": index.name,
            "kind": index.kind.to_string(),
            "keys": index.keys,
            "entities": index.entities,
            "bytes": index.bytes,
            "searchable":
                index.kind != IndexKind::Computed && extras.searchable.contains(&&*index.name),
        })
    });
    let packs = (description.packs.iter())
        .map(|pack| json!({ "components": pack.components, "entities": pack.entities }));
    let messages = extras.messages.iter().map(|message| {
        json!({
            "name": message.name,
            "sent": message.sent,
            "readers": message.readers,
            "unread": message.unread,
            "subscribers": message.subscribers,
            "undelivered": message.undelivered,
        })
    });
    json!({
        "entities": description.entities,
        "entity_bytes": description.entity_bytes,
        "components": Value::from_iter(components),
        "groups": Value::from_iter(groups),
        "collectors": Value::from_iter(collectors),
        "indices": Value::from_iter(indices),
        "packs": Value::from_iter(packs),
        "messages": Value::from_iter(messages),
    })
}
