//! Works out the JSON that someone means by what they typed, and refuses what serde would accept
//! but store as something else.

use std::collections::HashMap;

use ecs_core::ComponentInfo;
use ecs_core::by_name::{Value, View};

use crate::id::{self, Id};
use crate::request::Refusal;
use crate::{json, value};

/// JSON that hardly any field accepts. If a key takes it and nothing changes, nothing reads the key.
const NONSENSE: &str = r#"[{"?":[]},"?",0.5]"#;
/// How many different keys are tried with it in one edit.
const MAX_TRIED_KEYS: usize = 32;
/// How many ids may be given by their index alone in one edit.
const MAX_SHORT_IDS: usize = 64;
/// Input is looked at down to this depth, which is also as deep as JSON is read.
const MAX_DEPTH: usize = 128;

/// The JSON that `text` may stand for in a field that now holds `old`, the likeliest first.
pub(crate) fn readings(old: &str, text: &str) -> Vec<String> {
    let string = serde_json::Value::from(text).to_string();
    let bare = text.trim();
    let number = || {
        let float = || bare.parse().ok().and_then(serde_json::Number::from_f64);
        bare.parse::<i128>()
            .map(|whole| whole.to_string())
            .ok()
            .or_else(|| Some(float()?.to_string()))
    };
    let other = json::check(bare).is_ok().then(|| bare.to_owned()).or_else(number);
    let old_text = serde_json::from_str::<String>(old).ok();
    // The page shows a string without its quotes, unless it has several lines.
    let is_unquoted = old_text.is_some_and(|text| !text.contains(['\r', '\n']));
    match other {
        Some(other) if is_unquoted && other != "null" => vec![string, other],
        Some(other) => vec![other, string],
        None if bare.starts_with(['[', '{']) && old.starts_with(['[', '{']) => vec![bare.into()],
        None => vec![string],
    }
}

/// `typed`, with the living entity's id wherever it gives only an index. `views` are all the
/// contexts, and `own` is that of the component.
pub(crate) fn checked(
    views: &[View<'_>],
    own: usize,
    info: &'static ComponentInfo,
    typed: &str,
) -> Result<String, Refusal> {
    let read = |json: &str| value::from_json(info, json, |from| Value::read(info, from));
    let value = read(typed)?;
    // Without `Serialize` nothing shows how the input was understood.
    let (false, Ok(stored)) = (info.is_flag(), value::to_json(value.get())) else {
        return Ok(typed.into());
    };
    let mut differences = Vec::new();
    compare(typed, &stored, &mut Vec::new(), &mut differences);

    let names = Vec::from_iter(views.iter().map(|view| view.name()));
    let (mut result, mut tried, mut short_ids) = (typed.to_owned(), Vec::new(), 0);
    for (path, difference) in differences {
        let field = name(&path);
        match difference {
            Difference::Missing
                if tried.len() < MAX_TRIED_KEYS && !tried.contains(&path.last().cloned()) =>
            {
                tried.push(path.last().cloned());
                let with_nonsense = read(&json::splice(typed, &path, NONSENSE)?).ok();
                // Lengths are compared, since two equal hash maps are written in different orders.
                let again = with_nonsense.and_then(|value| value::to_json(value.get()).ok());
                if again.is_some_and(|again| again.len() == stored.len()) {
                    return Err(
                        format!("`{info}` reads no field {field}; check its spelling").into()
                    );
                }
            }
            Difference::Missing => {}
            Difference::ShortId(text) if short_ids < MAX_SHORT_IDS => {
                short_ids += 1;
                // JSON does not say of which context an id is, but `Debug` does of this marker.
                let marker = Id::parse("4294967294v1").expect("it is an id");
                let marked = read(&json::splice(typed, &path, &format!("\"{marker}\""))?).ok();
                let printed = marked.and_then(|value| value::whole_debug(value.get(), 1 << 20));
                let mentions = id::mentions(&printed.unwrap_or_default(), &names);
                let context =
                    mentions.iter().find(|(_, to)| to.id == marker).map(|(_, to)| to.context);
                let Some(context) = context.or((views.len() == 1).then_some(own)) else {
                    return Err(format!("write the id in {field} in full, such as 7v2").into());
                };
                let entity = id::search(views[context], text)
                    .ok_or_else(|| format!("no entity of `{}` lives at {text}", names[context]))?;
                result = json::splice(&result, &path, &format!("\"{}\"", Id::from(entity)))?;
            }
            Difference::ShortId(_) | Difference::ShortIdAsKey => {
                return Err(format!("write the id in {field} in full, such as 7v2").into());
            }
        }
    }
    Ok(result)
}

/// A field, as a message names it.
pub(crate) fn name(path: &[String]) -> String {
    if path.is_empty() { "the value".into() } else { format!("`{}`", path.join(".")) }
}

/// How a part of the input differs from what would be stored.
enum Difference<'a> {
    /// Its key is not written back: it is misspelt, or an alias, or left out when it is empty.
    Missing,
    /// A number has become an id of the first generation.
    ShortId(&'a str),
    ShortIdAsKey,
}

fn compare<'a>(
    typed: &'a str,
    stored: &str,
    path: &mut Vec<String>,
    found: &mut Vec<(Vec<String>, Difference<'a>)>,
) {
    let (typed, parts) = (typed.trim(), json::children(typed));
    if parts.is_empty() {
        let bare = typed.trim_matches('"');
        if bare.parse::<u64>().is_ok() && Id::parse(stored.trim_matches('"')).is_some() {
            found.push((path.clone(), Difference::ShortId(bare)));
        }
        return;
    }
    let is_map = typed.starts_with('{');
    let stored_parts = json::children(stored);
    let by_key = HashMap::<_, _>::from_iter(stored_parts.iter().cloned());
    for (place, (key, part)) in parts.into_iter().enumerate() {
        // A struct may be typed as a list.
        let twin =
            if is_map { by_key.get(&key) } else { stored_parts.get(place).map(|(_, part)| part) };
        let is_short_id = twin.is_none() && by_key.contains_key(&format!("{key}v1"));
        path.push(key);
        match twin {
            Some(twin) if path.len() < MAX_DEPTH => compare(part, twin, path, found),
            None if is_short_id => found.push((path.clone(), Difference::ShortIdAsKey)),
            None if is_map => found.push((path.clone(), Difference::Missing)),
            _ => {}
        }
        path.pop();
    }
}
