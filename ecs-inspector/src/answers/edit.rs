//! The page's edits. Each is one ordinary operation on a context, which may refuse it.

use ecs_core::by_name::{Editor, Value, View};
use ecs_core::{AnyComponent, AnyEntity};

use crate::blank::Blank;
use crate::id::{self, Id};
use crate::request::{Answer, Refusal, Reply};
use crate::{json, value};

/// How much of a value's `Debug` text is compared to find out whether serde loses any of it.
const COMPARED_BYTES: usize = 256 * 1024;

pub(crate) fn create(mut editor: Editor<'_>) -> Reply {
    Reply::new(Id::from(editor.create()))
}

pub(crate) fn destroy(mut editor: Editor<'_>, id: &str) -> Answer {
    editor.destroy(living(editor.view(), id)?)?;
    Ok(Reply::done())
}

pub(crate) fn add(mut editor: Editor<'_>, id: &str, component: &str, json: &str) -> Answer {
    let entity = living(editor.view(), id)?;
    let info = editor.view().component_type(component)?.info();
    value::from_json(info, json, |from| editor.add(entity, component, from))?;
    Ok(Reply::done())
}

pub(crate) fn remove(mut editor: Editor<'_>, id: &str, component: &str) -> Answer {
    editor.remove(living(editor.view(), id)?, component)?;
    Ok(Reply::done())
}

/// Writes the part of a component at `path`. The rest keeps the value that it has now, however
/// old the page's picture of it is.
pub(crate) fn set(
    mut editor: Editor<'_>,
    id: &str,
    component: &str,
    path: &[String],
    json: &str,
) -> Answer {
    let entity = living(editor.view(), id)?;
    let component = editor.view().component_type(component)?;
    let info = component.info();
    let old = component.get(entity).ok_or_else(|| format!("{entity:?} has no `{info}` now"))?;
    let new = if path.is_empty() {
        json.to_owned()
    } else {
        let whole = value::to_json(old)?;
        let new = json::splice(&whole, path, json)?;
        check_round_trip(old, &whole)?;
        new
    };
    value::from_json(info, &new, |from| editor.replace(entity, info.name(), from))?;
    Ok(Reply::done())
}

/// Refuses a value that would not come back from `json` as it is, as with `#[serde(skip)]`.
fn check_round_trip(old: AnyComponent<'_>, json: &str) -> Result<(), Refusal> {
    // If it cannot be read back but the edited one can, the edit has mended it: a NaN, say.
    let copy = value::from_json(old.info(), json, |from| Value::read(old.info(), from));
    let Ok(copy) = copy else { return Ok(()) };
    // Counted and not compared, since two equal hash maps print in different orders.
    let census = |value| {
        let mut counts = [0_u32; 256];
        let text = value::debug(value, COMPARED_BYTES).unwrap_or_default();
        text.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
        counts
    };
    if census(old) == census(copy.get()) {
        return Ok(());
    }
    Err(Refusal(format!(
        "serde does not carry all of this `{}`, so writing one field would reset others; \
         to overwrite it all the same, edit it as JSON",
        old.info()
    )))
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
