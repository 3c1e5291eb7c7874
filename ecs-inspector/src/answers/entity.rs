//! One entity's components, and its relations in both directions.

use ecs_core::{AnyComponent, AnyEntity, ComponentInfo};
use serde::Serialize;

use crate::game::Game;
use crate::id::{self, Id, Target};
use crate::request::{Answer, Reply};
use crate::slow::{Form, SlowValues};
use crate::{json, value};

const DEBUG_BYTES: usize = 8 * 1024;
/// How many entities are shown for each relation, and how many are counted in all.
const RELATED_SHOWN: usize = 40;
const RELATED_COUNTED: usize = 50_000;

/// All that must be had from the game's thread.
struct Printed {
    info: &'static ComponentInfo,
    debug: Option<String>,
    json: Result<String, String>,
}

#[derive(Serialize)]
struct Entity {
    components: Vec<Component>,
    relations_from: Vec<Relation>,
    relations_to: Vec<Relation>,
}

/// The entities at the other end of one component's relations.
#[derive(Serialize)]
struct Relation {
    component: &'static str,
    first: Vec<Id>,
    count: usize,
    /// Whether there were too many to count, so that this and later relations may have more.
    partial: bool,
}

fn relations(links: impl Iterator<Item = (&'static ComponentInfo, AnyEntity)>) -> Vec<Relation> {
    let mut found: Vec<Relation> = Vec::new();
    for (counted, (info, other)) in (1..=RELATED_COUNTED).zip(links) {
        if found.last().is_none_or(|last| last.component != info.name()) {
            let component = info.name();
            found.push(Relation { component, first: Vec::new(), count: 0, partial: false });
        }
        let relation = found.last_mut().expect("there is one now");
        relation.first.extend((relation.count < RELATED_SHOWN).then_some(Id::from(other)));
        relation.count += 1;
        relation.partial = counted == RELATED_COUNTED;
    }
    found
}

#[derive(Serialize)]
struct Component {
    name: &'static str,
    flag: bool,
    text: Option<Vec<Piece>>,
    json: Option<String>,
    fields: Vec<Field>,
    /// Why it cannot be edited.
    locked: Option<String>,
}

#[derive(Serialize)]
pub(super) struct Piece {
    text: String,
    target: Option<Target>,
}

#[derive(Serialize)]
struct Field {
    path: Vec<String>,
    json: String,
    target: Option<Target>,
}

pub(crate) fn entity(game: &Game<'_>, slow: &mut SlowValues, context: usize, id: &str) -> Answer {
    let view = game.view(context)?;
    let entity = id::entity(view, id)?;
    if !view.contains(entity) {
        return Ok(Reply::new(None::<Entity>));
    }
    let print = |component: AnyComponent<'_>| Printed {
        info: component.info(),
        debug: slow.text(entity, component, Form::Debug, || value::debug(component, DEBUG_BYTES)),
        json: slow.json(entity, component),
    };
    let printed = Vec::from_iter(view.components(entity).map(print));
    let contexts = Vec::from_iter(game.contexts.views().iter().map(|view| view.name()));
    let relations_from = relations(view.relations_from(entity));
    let relations_to = relations(view.relations_to(entity));
    Ok(Reply::later(move || Entity {
        relations_from,
        relations_to,
        components: printed.into_iter().map(|each| component(each, context, &contexts)).collect(),
    }))
}

fn component(
    Printed { info, debug, json }: Printed,
    context: usize,
    contexts: &[&str],
) -> Component {
    let text = debug.map(|text| pieces(&text, contexts));
    // JSON does not say that a string is an id, nor of which context, but `Debug` does.
    let target = |json: &str| {
        let id = Id::parse(json.strip_prefix('"')?.strip_suffix('"')?)?;
        match &text {
            Some(pieces) => pieces.iter().filter_map(|piece| piece.target).find(|to| to.id == id),
            None => Some(Target { context, id }),
        }
    };
    let field = |(path, json): (_, &str)| Field { path, json: json.into(), target: target(json) };
    let fields = json.iter().flat_map(|json| json::fields(json)).map(field).collect();
    let (json, locked) = match json {
        Ok(json) if info.can_deserialize() => (Some(json), None),
        Ok(json) => (Some(json), Some(value::needs(info, "`Deserialize`"))),
        Err(reason) => (None, Some(reason)),
    };
    Component { name: info.name(), flag: info.is_flag(), text, json, fields, locked }
}

/// Cuts `text` at the ids in it.
pub(super) fn pieces(text: &str, contexts: &[&str]) -> Vec<Piece> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (range, target) in id::mentions(text, contexts) {
        pieces.push(Piece { text: text[done..range.start].into(), target: None });
        done = range.end;
        pieces.push(Piece { text: text[range].into(), target: Some(target) });
    }
    pieces.push(Piece { text: text[done..].into(), target: None });
    pieces
}
