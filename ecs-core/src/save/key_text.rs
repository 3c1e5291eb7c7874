//! Reads an index's key from text, through serde.

/// Reads an index's key from what someone typed: JSON, a string without its quotes, or a list
/// without its brackets, which also stands for a struct.
pub(super) fn parse_key<K: serde::de::DeserializeOwned>(text: &str) -> Option<K> {
    let mut key = None;
    let whole = try_spellings(text, &mut |from| {
        key = erased_serde::deserialize(from).ok();
        key.is_some()
    });
    key.filter(|_| whole)
}

/// Not generic, so that each key's type adds little code.
fn try_spellings(
    text: &str,
    read: &mut dyn FnMut(&mut dyn erased_serde::Deserializer<'_>) -> bool,
) -> bool {
    let quoted = serde_json::Value::from(text).to_string();
    [text, &quoted, &format!("[{text}]")].into_iter().any(|json| {
        let mut from = serde_json::Deserializer::from_str(json);
        read(&mut <dyn erased_serde::Deserializer>::erase(&mut from)) && from.end().is_ok()
    })
}
