//! Why a save could not be written or read, and where.

use std::fmt::{self, Display, Write as _};
use std::io;
use std::path::{Path, PathBuf};

/// The cause of a [`SaveError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SaveErrorKind {
    /// The file could not be read or written.
    Io(io::ErrorKind),
    /// A component lacks `Serialize` or `Deserialize`, or the format cannot hold its value.
    Unsupported,
    /// The input is something other than a save.
    NotASave,
    /// The input ends too soon.
    CutOff,
    /// The input breaks the rules of its format, or a value has the wrong type.
    Invalid,
    /// The save is from a later release, of this library or of the program.
    NewerVersion,
    /// The save names a component or a context that the program does not load.
    UnknownName,
    /// An id or a label is given to two entities.
    RepeatedEntity,
    /// Two entities would have the same primary key.
    DuplicateKey,
    /// Two entities would have a unique component.
    UniqueTaken,
    /// The save is past one of the limits.
    TooLarge,
    /// A migration step failed.
    Migration,
}

/// Why a save could not be written or loaded, and where. A refused load has changed nothing.
///
/// It prints as one line:
///
/// ```text
/// cannot load cave.json, line 7, column 22, entity `orc` in `Game`, component `health`: invalid type: string "ten", expected i32
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct SaveError(Box<Details>);

#[derive(Clone, PartialEq, Eq)]
struct Details {
    kind: SaveErrorKind,
    action: &'static str,
    cause: String,
    path: Option<PathBuf>,
    position: Option<Position>,
    context: Option<String>,
    entity: Option<String>,
    component: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    Text { line: usize, column: usize },
    Byte(usize),
}

/// Text from a file, made safe for a log: on one line, and not much longer than `limit`.
pub(crate) fn tame(text: impl Display, limit: usize) -> String {
    let (text, mut tamed) = (text.to_string(), String::new());
    let count = text.chars().count();
    let hidden = if count > limit { limit / 2..count - limit / 2 } else { 0..0 };
    for (at, letter) in text.chars().enumerate() {
        match letter {
            _ if hidden.contains(&at) => tamed.extend((at == hidden.start).then_some('…')),
            '"' | '\'' | '\\' => tamed.push(letter),
            _ if letter.is_alphanumeric() => tamed.push(letter),
            _ => _ = write!(tamed, "{}", letter.escape_debug()),
        }
    }
    tamed
}

impl SaveError {
    /// The cause.
    #[must_use]
    pub fn kind(&self) -> SaveErrorKind {
        self.0.kind
    }

    /// The file, if the call was given a path.
    #[must_use]
    pub fn path(&self) -> Option<&Path> {
        self.0.path.as_deref()
    }

    /// The line and the column in JSON or RON, counted from 1.
    #[must_use]
    pub fn line_and_column(&self) -> Option<(usize, usize)> {
        match self.0.position? {
            Position::Text { line, column } => Some((line, column)),
            Position::Byte(_) => None,
        }
    }

    /// The name of the context.
    #[must_use]
    pub fn context(&self) -> Option<&str> {
        self.0.context.as_deref()
    }

    /// The entity as the save has it: `7v2`, a label, or `#3` for a third entity that has no id.
    #[must_use]
    pub fn entity(&self) -> Option<&str> {
        self.0.entity.as_deref()
    }

    /// The name of the component.
    #[must_use]
    pub fn component(&self) -> Option<&str> {
        self.0.component.as_deref()
    }

    #[cold]
    pub(crate) fn new(kind: SaveErrorKind, cause: impl Display) -> Self {
        Self(Box::new(Details {
            kind,
            action: "load",
            cause: tame(cause, 600),
            path: None,
            position: None,
            context: None,
            entity: None,
            component: None,
        }))
    }

    pub(crate) fn invalid(cause: impl Display) -> Self {
        Self::new(SaveErrorKind::Invalid, cause)
    }

    pub(crate) fn io(error: &io::Error) -> Self {
        Self::new(SaveErrorKind::Io(error.kind()), error)
    }

    pub(crate) fn cause(&self) -> &str {
        &self.0.cause
    }

    /// Another error about the same entity and component, with no place in a text.
    pub(crate) fn with_cause(mut self, kind: SaveErrorKind, cause: impl Display) -> Self {
        (self.0.kind, self.0.cause, self.0.position) = (kind, tame(cause, 600), None);
        self
    }

    pub(crate) fn during(mut self, action: &'static str) -> Self {
        self.0.action = action;
        self
    }

    pub(crate) fn in_file(mut self, path: &Path) -> Self {
        self.0.path = Some(path.into());
        self
    }

    pub(crate) fn at(mut self, position: Position) -> Self {
        self.0.position.get_or_insert(position);
        self
    }

    pub(crate) fn in_context(mut self, name: &str) -> Self {
        self.0.context.get_or_insert_with(|| tame(name, 80));
        self
    }

    pub(crate) fn on_entity(mut self, name: impl Display) -> Self {
        self.0.entity.get_or_insert_with(|| tame(name, 80));
        self
    }

    pub(crate) fn in_component(mut self, name: &str) -> Self {
        self.0.component.get_or_insert_with(|| tame(name, 80));
        self
    }
}

impl Display for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { action, cause, path, position, context, entity, component, .. } = &*self.0;
        let place = [
            path.as_ref().map(|path| tame(path.display(), 400)),
            position.map(|position| match position {
                Position::Text { line, column } => format!("line {line}, column {column}"),
                Position::Byte(offset) => format!("byte {offset}"),
            }),
            context.as_ref().map(|context| match entity {
                Some(entity) => format!("entity `{entity}` in `{context}`"),
                None => format!("context `{context}`"),
            }),
            component.as_ref().map(|component| format!("component `{component}`")),
        ];
        write!(f, "cannot {action}")?;
        for (at, part) in place.iter().flatten().enumerate() {
            write!(f, "{}{part}", if at == 0 { " " } else { ", " })?;
        }
        write!(f, ": {cause}")
    }
}

impl fmt::Debug for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SaveError({:?}, {self})", self.0.kind)
    }
}

impl std::error::Error for SaveError {}

impl From<SaveError> for crate::Error {
    fn from(error: SaveError) -> Self {
        Self::Save(error)
    }
}
