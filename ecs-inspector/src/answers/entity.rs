//! One entity's components.

use ecs_core::{AnyComponent, ComponentInfo};
use serde::Serialize;

use crate::game::Game;
use crate::id::{self, Id, Target};
use crate::request::{Answer, Reply};
use crate::slow::{Form, SlowValues};
use crate::{json, value};

const DEBUG_BYTES: usize = 8 * 1024;

/// All that must be had from the game's thread.
struct Printed {
    info: &'static ComponentInfo,
    debug: Option<String>,
    json: Result<String, String>,
}

#[derive(Serialize)]
struct Entity {
    components: Vec<Component>,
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
struct Piece {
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
    Ok(Reply::later(move || Entity {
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
fn pieces(text: &str, contexts: &[&str]) -> Vec<Piece> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for (range, target) in id::mentions(text, contexts) {
        pieces.push(Piece { text: text[done..range.start].into(), target: None });
        done = range.end;
        pieces.push(Piece { text: text[range].into(), target: Some(target) });
    }
    pieces.push(Piece { text: text[done..].into(), target: None });
    pieces
}
