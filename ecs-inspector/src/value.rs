//! Turns component values into text and back. That runs the user's code, which may panic, and
//! may have far more to say than a page can show.

use std::fmt::{self, Write as _};
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use ecs_core::by_name::Error;
use ecs_core::{AnyComponent, ComponentInfo};
use serde_json::de::StrRead;

use crate::json;
use crate::request::Refusal;

/// A value with more JSON than this cannot be edited.
const MAX_JSON_BYTES: usize = 64 * 1024;

/// Ends a text that was cut short.
pub(crate) const CUT: &str = "…";
/// Comes before the column in an error about one line of JSON.
pub(crate) const PLACE: &str = " at line 1 column ";

/// Runs `work`, and gives the message of its panic if it has one.
pub(crate) fn shielded<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").to_owned()
    })
}

/// Takes text up to a limit, and then fails, which stops whoever writes it.
struct Limited {
    bytes: Vec<u8>,
    limit: usize,
    overflowed: bool,
}

impl Limited {
    fn new(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit, overflowed: false }
    }

    fn push(&mut self, bytes: &[u8]) -> bool {
        let room = self.limit - self.bytes.len();
        self.bytes.extend(&bytes[..bytes.len().min(room)]);
        self.overflowed |= bytes.len() > room;
        !self.overflowed
    }

    fn into_text(self) -> String {
        let whole_characters = self.bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        [whole_characters, if self.overflowed { CUT } else { "" }].concat()
    }
}

impl fmt::Write for Limited {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes()).then_some(()).ok_or(fmt::Error)
    }
}

impl io::Write for Limited {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.push(bytes).then_some(bytes.len()).ok_or_else(|| io::ErrorKind::StorageFull.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The first `limit` bytes of what `Debug` prints; `None` if the type has no `Debug`.
pub(crate) fn debug(value: AnyComponent<'_>, limit: usize) -> Option<String> {
    let mut text = Limited::new(limit);
    value.info().is_debug().then(|| match shielded(|| write!(text, "{value:?}")) {
        Ok(_) => text.into_text(),
        Err(message) => format!("its `Debug` panicked: {message}"),
    })
}

/// What `Debug` prints, if the type has one and it ends within `limit` bytes.
pub(crate) fn whole_debug(value: AnyComponent<'_>, limit: usize) -> Option<String> {
    let mut text = Limited::new(limit);
    let is_whole = value.info().is_debug() && shielded(|| write!(text, "{value:?}")) == Ok(Ok(()));
    is_whole.then(|| text.into_text())
}

/// A short text for a list, from `Debug` or else from `Serialize`.
pub(crate) fn glimpse(value: AnyComponent<'_>, limit: usize) -> Option<String> {
    debug(value, limit).or_else(|| {
        let mut text = Limited::new(limit);
        let written = shielded(|| serde_json::to_writer(&mut text, &value)).ok()?;
        (written.is_ok() || text.overflowed).then(|| text.into_text())
    })
}

/// The first `limit` bytes of a text.
pub(crate) fn shortened(text: &str, limit: usize) -> String {
    let mut start = Limited::new(limit);
    start.push(text.as_bytes());
    start.into_text()
}

/// Spells out control characters, so that a game's text stays on its line in a terminal.
pub(crate) fn printable(text: &str) -> String {
    let spelled = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
    text.chars().map(spelled).collect()
}

/// The value as JSON, or why it has none.
pub(crate) fn to_json(value: AnyComponent<'_>) -> Result<String, String> {
    if !value.info().can_serialize() {
        return Err(needs(value.info(), "`Serialize` and `Deserialize`"));
    }
    let mut text = Limited::new(MAX_JSON_BYTES);
    let problem = match shielded(|| serde_json::to_writer(&mut text, &value)) {
        Ok(Ok(())) => return Ok(text.into_text()),
        Ok(Err(_)) if text.overflowed => {
            format!("it is larger than {} KiB", MAX_JSON_BYTES / 1024)
        }
        Ok(Err(cause)) => cause.to_string(),
        Err(message) => format!("its `Serialize` panicked: {message}"),
    };
    Err(format!("`{}` cannot be edited as JSON: {problem}", value.info()))
}

/// Lets `read` take a value of `component` from JSON. A flag takes no notice of `text`.
pub(crate) fn from_json<T>(
    component: &ComponentInfo,
    text: &str,
    read: impl FnOnce(&mut serde_json::Deserializer<StrRead<'_>>) -> Result<T, Error>,
) -> Result<T, Refusal> {
    let text = if component.is_flag() { "true" } else { text };
    json::check(text)?;
    read(&mut serde_json::Deserializer::from_str(text)).map_err(|error| refusal(component, error))
}

/// An error in reading or writing a value of `component`, in words for the page.
pub(crate) fn refusal(component: &ComponentInfo, error: Error) -> Refusal {
    match error {
        Error::NotDeserialize { .. } => needs(component, "`Deserialize`").into(),
        Error::InvalidValue { .. } => {
            // The place is one in the whole value, of which the user may have typed a single field.
            let text = error.to_string();
            text.split_once(PLACE).map_or(&*text, |(cause, _)| cause).into()
        }
        _ => error.into(),
    }
}

pub(crate) fn needs(component: &ComponentInfo, traits: &str) -> String {
    format!("to edit `{component}`, derive {traits} for it")
}
