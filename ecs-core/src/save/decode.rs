//! Turns the bytes of a JSON or RON file into the text that is parsed.

use super::SaveError;
use super::draft::not_a_save;
use super::parse::cut_off;
use crate::error::save::Position;
use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};
use std::borrow::Cow;

/// The text, without a byte-order mark.
pub(super) fn text(bytes: &[u8]) -> Result<Cow<'_, str>, SaveError> {
    // `decode` obeys a byte-order mark. Release 0.1.0 also read UTF-16 that has none.
    let unmarked = match bytes {
        [1..0x80, 0, 1..0x80, 0, ..] => UTF_16LE,
        [0, 1..0x80, 0, 1..0x80, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (text, encoding, is_malformed) = unmarked.decode(bytes);
    if !is_malformed && !text.starts_with('\0') {
        return Ok(text);
    }
    let (before, after) = text.split_once(char::REPLACEMENT_CHARACTER).unwrap_or((&text, ""));
    if before.len() < 2 || before.contains(|at: char| at.is_control() && !at.is_whitespace()) {
        return Err(not_a_save("it is neither postcard nor text in UTF-8 or UTF-16"));
    }
    let line = before.split('\n').count();
    let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
    let cause = format!("it is not valid {}; save the file as UTF-8", encoding.name());
    let error = if after.is_empty() { cut_off() } else { SaveError::invalid(cause) };
    Err(error.at(Position::Text { line, column }))
}

/// The text without padding, and with `\n` for every line end.
pub(super) fn normalize(text: &str) -> Cow<'_, str> {
    // Some old tools pad a file, or mark its end.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\0', '\u{1a}']);
    if !text.contains('\r') {
        return text.into();
    }
    let text = text.replace("\r\n", "\n");
    // RON writes the `char` of a carriage return unescaped, and that is no line end.
    let are_all_chars = text.matches('\r').count() == text.matches("'\r'").count();
    if are_all_chars { text.into() } else { text.replace('\r', "\n").into() }
}
