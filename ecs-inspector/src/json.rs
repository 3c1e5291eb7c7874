//! Takes a value's JSON apart into fields, and puts one field back.
//!
//! It works on the text, so the order of keys and every digit of the other fields stay as they are.

use std::fmt;

use serde::de::{Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::request::Refusal;

/// A list or a map that is longer or deeper than this is one field.
const MAX_CHILDREN: usize = 24;
const MAX_DEPTH: usize = 3;

/// The path and the JSON of each part of `json` that is edited on its own.
pub(crate) fn fields(json: &str) -> Vec<(Vec<String>, &str)> {
    let mut found = Vec::new();
    collect(json, Vec::new(), &mut found);
    found
}

fn collect<'a>(json: &'a str, path: Vec<String>, found: &mut Vec<(Vec<String>, &'a str)>) {
    let children = if path.len() < MAX_DEPTH { children(json) } else { Vec::new() };
    if children.is_empty() || children.len() > MAX_CHILDREN {
        return found.push((path, json));
    }
    for (key, child) in children {
        collect(child, [path.as_slice(), &[key]].concat(), found);
    }
}

/// `json`, with `new` in place of the part at `path`.
pub(crate) fn splice(json: &str, path: &[String], new: &str) -> Result<String, Refusal> {
    // Unchecked, `1, "y": 2` would reach beyond its own field.
    check(new)?;
    let old = part(json, path)?;
    let start = old.as_ptr().addr() - json.as_ptr().addr();
    Ok([&json[..start], new, &json[start + old.len()..]].concat())
}

/// The slice of `json` at `path`.
pub(crate) fn part<'a>(json: &'a str, path: &[String]) -> Result<&'a str, String> {
    path.iter().try_fold(json, |parent, step| {
        let child = children(parent).into_iter().find(|(key, _)| key == step);
        child.map(|(_, child)| child).ok_or_else(|| {
            format!("the value has no field `{}`; it may have just changed", path.join("."))
        })
    })
}

/// The path of the `null` whose last byte is the one before `end`.
pub(crate) fn null_ending_at(json: &str, end: usize) -> Option<Vec<String>> {
    let (mut path, mut inner) = (Vec::new(), json);
    while inner != "null" {
        let (key, child) = children(inner)
            .into_iter()
            .find(|(_, child)| child.as_ptr().addr() - json.as_ptr().addr() + child.len() >= end)?;
        path.push(key);
        inner = child;
    }
    Some(path)
}

/// Refuses `text` unless it is exactly one JSON value.
pub(crate) fn check(text: &str) -> Result<(), Refusal> {
    match serde_json::from_str::<&RawValue>(text) {
        Ok(_) => Ok(()),
        Err(cause) => Err(Refusal(format!("that is not a JSON value: {cause}"))),
    }
}

/// The entries of a map or a list, as slices of `json`. Anything else has none.
pub(crate) fn children(json: &str) -> Vec<(String, &str)> {
    serde_json::Deserializer::from_str(json).deserialize_any(Children).unwrap_or_default()
}

struct Children;

impl<'a> Visitor<'a> for Children {
    type Value = Vec<(String, &'a str)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map or a list")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut children = Vec::new();
        while let Some((key, child)) = map.next_entry::<String, &RawValue>()? {
            children.push((key, child.get()));
        }
        Ok(children)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut children = Vec::new();
        while let Some(child) = list.next_element::<&RawValue>()? {
            children.push((children.len().to_string(), child.get()));
        }
        Ok(children)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const VALUE: &str = r#"{"z":0.1,"a":{"é":[1,18446744073709551615]},"none":[]}"#;

    fn path(text: &str) -> Vec<String> {
        text.split('.').map(str::to_owned).collect()
    }

    #[test]
    fn fields_keep_their_order_and_digits() {
        let expected =
            [("z", "0.1"), ("a.é.0", "1"), ("a.é.1", "18446744073709551615"), ("none", "[]")];
        assert_eq!(fields(VALUE), expected.map(|(steps, json)| (path(steps), json)));
        assert_eq!(fields("7"), [(vec![], "7")]);
    }

    #[test]
    fn long_list_is_one_field() {
        let list = serde_json::to_string(&vec![0; MAX_CHILDREN + 1]).unwrap();
        assert_eq!(fields(&list), [(vec![], list.as_str())]);
    }

    #[test]
    fn splice_changes_only_its_field() {
        assert_eq!(splice(VALUE, &path("a.é.0"), "22").unwrap(), VALUE.replace("[1,", "[22,"));
        assert!(
            splice(VALUE, &path("z"), r#"1,"y":2"#).unwrap_err().0.contains("not a JSON value")
        );
        assert!(splice(VALUE, &path("z.x"), "1").unwrap_err().0.contains("no field `z.x`"));
    }
}
