//! The page's edits. Each is one ordinary operation on a context, which may refuse it.
//!
//! An edit to a component answers with the request that undoes it, or `null` if none would.

use ecs_core::by_name::{Editor, Value, View};
use ecs_core::{AnyComponent, AnyEntity};
use serde_json::json;

use crate::blank::Blank;
use crate::game::Game;
use crate::id::{self, Id};
use crate::request::{Answer, Refusal, Reply};
use crate::{input, json, round_trip, value};

/// What is to be written.
#[derive(Clone, Copy)]
pub(crate) enum Entry<'a> {
    /// With an empty path, it overwrites the whole component.
    Json(&'a str),
    /// What was typed in a field.
    Text(&'a str),
}

pub(crate) fn create(mut editor: Editor<'_>) -> Reply {
    Reply::new(Id::from(editor.create()))
}

pub(crate) fn destroy(mut editor: Editor<'_>, id: &str) -> Answer {
    editor.destroy(living(editor.view(), id)?)?;
    Ok(Reply::done())
}

pub(crate) fn add(
    game: &mut Game<'_>,
    context: usize,
    id: &str,
    component: &str,
    json: &str,
) -> Answer {
    let view = game.view(context)?;
    let (entity, info) = (living(view, id)?, view.component_type(component)?.info());
    let json = input::checked(&game.contexts.views(), context, info, json)?;
    let mut editor = game.editor(context)?;
    value::from_json(info, &json, |from| editor.add(entity, component, from))?;
    Ok(Reply::new(json!({ "op": "remove", "context": context, "id": id, "component": component })))
}

pub(crate) fn remove(game: &mut Game<'_>, context: usize, id: &str, component: &str) -> Answer {
    let view = game.view(context)?;
    let entity = living(view, id)?;
    let old = view.component_type(component)?.get(entity).and_then(|old| exact_json(view, old));
    game.editor(context)?.remove(entity, component)?;
    Ok(Reply::new(old.map(|json| {
        json!({ "op": "add", "context": context, "id": id, "component": component, "json": json })
    })))
}

/// Writes the part of a component at `path`. The rest keeps the value that it has now, however
/// old the page's picture of it is.
pub(crate) fn set(
    game: &mut Game<'_>,
    context: usize,
    id: &str,
    component: &str,
    path: &[String],
    entry: Entry<'_>,
) -> Answer {
    let view = game.view(context)?;
    let (entity, component) = (living(view, id)?, view.component_type(component)?);
    let info = component.info();
    let old = component.get(entity).ok_or_else(|| format!("{entity:?} has no `{info}` now"))?;
    let checked = |json: &str| input::checked(&game.contexts.views(), context, info, json);
    let (new, old_part) = match entry {
        Entry::Json(json) if path.is_empty() => (checked(json)?, exact_json(view, old)),
        _ => {
            let whole = value::to_json(old)?;
            let old_part = json::part(&whole, path)?;
            let not_finite = round_trip::check(view, old, &whole)?;
            refuse_beside_not_finite(path, &not_finite)?;
            let readings = match entry {
                Entry::Json(json) => vec![json.to_owned()],
                Entry::Text(text) => input::readings(old_part, text),
            };
            let mut outcomes =
                readings.iter().map(|part| checked(&json::splice(&whole, path, part)?));
            let likeliest = outcomes.next().expect("any text has a reading");
            let new = likeliest.or_else(|refusal| outcomes.find_map(Result::ok).ok_or(refusal))?;
            (new, not_finite.is_empty().then(|| old_part.to_owned()))
        }
    };
    let mut editor = game.editor(context)?;
    value::from_json(info, &new, |from| editor.replace(entity, info.name(), from))?;
    Ok(Reply::new(old_part.map(|json| {
        json!({ "op": "set", "context": context, "id": id, "component": info.name(), "path": path, "json": json })
    })))
}

/// Refuses to write at `path` while a float elsewhere in the value is NaN or infinite.
fn refuse_beside_not_finite(path: &[String], not_finite: &[Vec<String>]) -> Result<(), Refusal> {
    let Some(other) = not_finite.iter().find(|other| !other.starts_with(path)) else {
        return Ok(());
    };
    let remedy = match not_finite {
        [_] => "give it a number first",
        _ => "edit the component as JSON, with a number for each such `null`",
    };
    let other = input::name(other);
    Err(format!("{other} is NaN or infinite, which an edit cannot keep; {remedy}").into())
}

/// The JSON from which the value can be made again just as it is.
fn exact_json(view: View<'_>, old: AnyComponent<'_>) -> Option<String> {
    let exact = || {
        let json = value::to_json(old).ok()?;
        round_trip::check(view, old, &json).ok()?.is_empty().then_some(json)
    };
    value::shielded(exact).ok().flatten()
}

/// JSON to start from in adding a component: a blank value, or else one that an entity has.
pub(crate) fn example(view: View<'_>, component: &str) -> Answer {
    let component = view.component_type(component)?;
    let blank =
        || value::to_json(Value::read(component.info(), &mut Blank::new()).ok()?.get()).ok();
    let held = || value::to_json(component.get(component.holders().next()?)?).ok();
    Ok(Reply::new(value::shielded(blank).ok().flatten().or_else(held)))
}

fn living(view: View<'_>, id: &str) -> Result<AnyEntity, Refusal> {
    let entity = id::entity(view, id)?;
    view.contains(entity).then_some(entity).ok_or_else(|| format!("{entity:?} is not alive").into())
}
