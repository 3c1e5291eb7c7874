//! Finds out which format a save has, and runs its deserializer.

use super::binary::{Envelope, MAGIC};
use super::canonical::Target;
use super::draft::Reading;
use super::ron_adapter::RonMode;
use super::stack::with_large_stack;
use super::text_read::{Pass, Reader};
use super::wire::Wire;
use super::{SaveError, SaveErrorKind, decode};
use crate::error::save::Position;
use ron::extensions::Extensions;
use serde::Deserializer;
use std::collections::HashMap;

/// `named` is the format that the file's name suggests.
pub(super) fn bytes(
    reading: &mut Reading<'_>,
    bytes: &[u8],
    named: Option<Target>,
) -> Result<(), SaveError> {
    if bytes.starts_with(&MAGIC[..bytes.len().clamp(1, 4)]) {
        return postcard(reading, bytes);
    }
    let text = decode::text(bytes)?;
    let text = decode::normalize(&text);
    // Changing stacks takes longer than reading a small prefab, which cannot nest deeply.
    match text.matches(['(', '[', '{']).nth(24) {
        Some(_) => with_large_stack(|| readable(reading, &text, named)),
        None => readable(reading, &text, named),
    }
}

fn readable(reading: &mut Reading<'_>, text: &str, named: Option<Target>) -> Result<(), SaveError> {
    let is_json = match text.trim_start().chars().next() {
        None => return Err(SaveError::new(SaveErrorKind::CutOff, "it is empty")),
        Some('(' | '#') => false,
        Some('{' | '[') => named != Some(Target::Ron),
        Some(_) => named == Some(Target::Json),
    };
    let pass = if is_json { json } else { ron };
    if let Err(error) = pass(reading, text, Pass::Ids) {
        // Bad syntax, a missing mark or a later version explains more than what it led to.
        return Err(match pass(reading, text, Pass::Header) {
            Err(better) if better.line_and_column() != error.line_and_column() => better,
            Err(better) if better.kind() != error.kind() => better,
            _ => error,
        });
    }
    reading.settle()?;
    if is_json { json(reading, text, Pass::Values) } else { ron_values(reading, text) }
}

/// A component that fails gets a try in each other mode. If all fail, the error of the try that
/// reached the latest entity stands, and among those the first.
fn ron_values(reading: &mut Reading<'_>, text: &str) -> Result<(), SaveError> {
    let mut best = HashMap::<String, SaveError>::new();
    while let Err(error) = ron(reading, text, Pass::Values) {
        let Some(name) = error.component().filter(|_| error.kind() == SaveErrorKind::Invalid)
        else {
            return Err(error);
        };
        let best = best.entry(name.into()).or_insert_with(|| error.clone());
        if best.entity() != error.entity() && best.line_and_column() < error.line_and_column() {
            *best = error.clone();
        }
        let mode = reading.ron_modes.entry(name.into()).or_insert(RonMode::Adapted);
        *mode = mode.next().ok_or_else(|| best.clone())?;
        reading.forget_values();
    }
    Ok(())
}

pub(super) fn any<'de>(
    reading: &mut Reading<'_>,
    from: impl Deserializer<'de>,
) -> Result<(), SaveError> {
    if from.is_human_readable() {
        let mut reader = Reader::new(reading, Pass::Both);
        with_large_stack(|| reader.read(from))
            .map_err(|error| reader.explain(SaveError::invalid(error)))
    } else {
        match Envelope(reading).read(from) {
            Ok(document) => document.decode(reading),
            Err(error) => Err(reading.failure.take().unwrap_or_else(|| SaveError::invalid(error))),
        }
    }
}

fn postcard(reading: &mut Reading<'_>, bytes: &[u8]) -> Result<(), SaveError> {
    let mut wire = Wire::new(bytes);
    let document = Envelope(reading).read(&mut wire);
    let position = Position::Byte(bytes.len() - wire.rest().len());
    let document =
        document.map_err(|error| reading.failure.take().unwrap_or(error).at(position))?;
    if !wire.rest().is_empty() {
        return Err(SaveError::invalid("more bytes follow the end of the save").at(position));
    }
    document.decode(reading)
}

pub(super) fn cut_off() -> SaveError {
    SaveError::new(
        SaveErrorKind::CutOff,
        "the text ends too soon: it is cut off, or lacks a bracket",
    )
}

fn json(reading: &mut Reading<'_>, text: &str, pass: Pass) -> Result<(), SaveError> {
    let (mut from, mut reader) =
        (serde_json::Deserializer::from_str(text), Reader::new(reading, pass));
    reader.read(&mut from).and_then(|()| from.end()).map_err(|error| {
        let (line, bytes, message) = (error.line(), error.column(), error.to_string());
        let cause = message.split(" at line ").next().unwrap_or_default();
        // serde_json counts bytes, and editors count characters.
        let row = text.split('\n').nth(line.saturating_sub(1)).unwrap_or_default();
        let column = row.char_indices().take_while(|&(at, _)| at < bytes).count().max(1);
        let is_at_end = bytes >= row.len() && line == text.split('\n').count();
        let error = match row.chars().nth(column - 1) {
            _ if error.is_eof() => cut_off(),
            _ if error.is_syntax() && names_non_finite(row, column) => SaveError::invalid(
                "JSON has no NaN or Infinity; write a finite number, or use RON or postcard",
            ),
            Some('-' | '+' | '.' | 'e' | 'E') if is_at_end => cut_off(),
            Some(found) if error.is_syntax() => {
                SaveError::invalid(format!("{cause}{}", hint(found)))
            }
            _ => SaveError::invalid(cause),
        };
        reader.explain(error).at(Position::Text { line: line.max(1), column })
    })
}

/// Whether the word at a column is a float that JavaScript, Python or Rust prints and JSON lacks.
fn names_non_finite(row: &str, column: usize) -> bool {
    let at = row.char_indices().nth(column - 1).map_or(row.len(), |(at, _)| at);
    let start = row[..at].trim_end_matches(char::is_alphabetic).len();
    let mut words = row[start..].trim_start_matches('+').split(|at: char| !at.is_alphabetic());
    words.next().is_some_and(|word| word.parse::<f64>().is_ok())
}

/// Names a character that is hard to see, or that other dialects of JSON allow.
fn hint(found: char) -> String {
    match found {
        '/' => "; JSON has no comments, but RON does".into(),
        '\'' | '‘' | '’' | '“' | '”' => {
            format!("; found {found} in place of a straight \"")
        }
        _ if found.is_ascii_graphic() || found == ' ' => String::new(),
        _ => format!("; found the character U+{:04X}", u32::from(found)),
    }
}

fn ron(reading: &mut Reading<'_>, text: &str, pass: Pass) -> Result<(), SaveError> {
    let place = |error: &ron::error::SpannedError| {
        let ron::error::Position { line, col } = error.span.end;
        Position::Text { line, column: col }
    };
    let mut from = ron::Deserializer::from_str_with_options(text, &super::write::ron_options())
        .map_err(|error| {
            let is_cut = text.starts_with('#') && !text.contains(']');
            if is_cut { cut_off() } else { SaveError::invalid(&error.code) }.at(place(&error))
        })?;
    if let Some(outline) = &mut reading.outline {
        outline.dialect.is_ron = true;
        outline.dialect.wraps_newtypes = !from.extensions().contains(Extensions::UNWRAP_NEWTYPES);
    }
    let mut reader = Reader::new(reading, pass);
    reader.read(&mut from).and_then(|()| from.end()).map_err(|error| {
        use ron::Error::{Eof, ExpectedStringEnd, UnclosedBlockComment};
        let is_cut = matches!(error, Eof | ExpectedStringEnd | UnclosedBlockComment)
            || (!from.remainder().contains(')')
                && text.matches('(').count() > text.matches(')').count());
        let error = from.span_error(error);
        reader
            .explain(if is_cut { cut_off() } else { SaveError::invalid(&error.code) })
            .at(place(&error))
    })
}
