//! Decides whether a value comes back from its JSON as it is, which `#[serde(skip)]` prevents.

use ecs_core::by_name::{Value, View};
use ecs_core::{AnyComponent, ComponentInfo};

use crate::request::Refusal;
use crate::{json, plain_size, value};

/// How much of a value's `Debug` text is compared.
const COMPARED_BYTES: usize = 256 * 1024;
/// How many floats that are not finite are looked for in one value.
const MAX_NOT_FINITE: usize = 16;

/// Refuses a value that `json` may not carry whole. Otherwise it gives the paths of the floats that
/// are not finite, which JSON has as `null`.
pub(crate) fn check(
    view: View<'_>,
    old: AnyComponent<'_>,
    json: &str,
) -> Result<Vec<Vec<String>>, Refusal> {
    let info = old.info();
    let refuse =
        |cause: String| Err(Refusal(format!("{cause}; to overwrite it all, edit it as JSON")));
    let (copy, not_finite) = match read_back(info, json) {
        Ok(read) => read,
        Err(Refusal(cause)) if !info.can_deserialize() => return Err(Refusal(cause)),
        Err(Refusal(cause)) => {
            return refuse(format!(
                "this `{info}` cannot be read back from its own JSON ({cause})"
            ));
        }
    };
    // Counted and not compared, since two equal hash maps print in different orders.
    let census = |value| {
        let mut text = value::whole_debug(value, COMPARED_BYTES)?;
        if !not_finite.is_empty() {
            text = ["NaN", "-inf", "inf"].iter().fold(text, |text, word| text.replace(word, "0.0"));
        }
        let mut counts = [0_u32; 256];
        text.bytes().for_each(|byte| counts[usize::from(byte)] += 1);
        Some(counts)
    };
    let is_all_numbers = || {
        let size =
            view.describe().components.iter().find(|each| each.info == info).map(|each| each.size);
        info.is_flag() || plain_size::of(&old) == size
    };
    match (census(old), census(copy.get())) {
        (Some(old), Some(copy)) if old == copy => Ok(not_finite),
        (_, Some(_)) => refuse(format!(
            "JSON does not carry all of this `{info}`, so writing one field would reset others"
        )),
        _ if is_all_numbers() => Ok(not_finite),
        _ => refuse(format!(
            "writing one field of `{info}` would reset any that serde skips, \
             and only a `Debug` that prints all of it can rule that out"
        )),
    }
}

/// Reads `json` with zero for each float that is not finite, and gives the paths of those too.
fn read_back(
    info: &'static ComponentInfo,
    json: &str,
) -> Result<(Value, Vec<Vec<String>>), Refusal> {
    let (mut json, mut not_finite) = (json.to_owned(), Vec::new());
    loop {
        let read = Value::read(info, &mut serde_json::Deserializer::from_str(&json));
        let error = match read {
            Ok(copy) => return Ok((copy, not_finite)),
            Err(error) => error,
        };
        // An `Option` is `null` too, so only the place of the error tells which one is the float.
        let place = error.to_string().split_once("null, expected f").and_then(|(_, rest)| {
            rest.split_once(value::PLACE)?.1.split(' ').next()?.parse::<usize>().ok()
        });
        match place.and_then(|end| json::null_ending_at(&json, end)) {
            Some(path) if not_finite.len() < MAX_NOT_FINITE => {
                json = json::splice(&json, &path, "0.0")?;
                not_finite.push(path);
            }
            _ => return Err(value::refusal(info, error)),
        }
    }
}
