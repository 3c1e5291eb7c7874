//! What the page may ask of the game, and how an answer travels back.
//!
//! `page/protocol.js` describes the same messages for the type checker.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use crate::Recording;
use crate::answers::Question;
use crate::breakpoints::Breakpoint;
use crate::id::Target;

/// The body of a `POST` to `api`.
#[derive(Debug, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Request {
    Status,
    History {
        range: Range,
    },
    Context {
        context: usize,
    },
    Entities(Listing),
    Entity {
        context: usize,
        id: String,
    },
    Example {
        context: usize,
        component: String,
    },
    Systems,
    Create {
        context: usize,
    },
    Destroy {
        context: usize,
        id: String,
    },
    Add {
        context: usize,
        id: String,
        component: String,
        json: String,
    },
    Set {
        context: usize,
        id: String,
        component: String,
        path: Vec<String>,
        json: String,
    },
    /// Writes one field from text as a person types it, and never resets another.
    SetField {
        context: usize,
        id: String,
        component: String,
        path: Vec<String>,
        text: String,
    },
    Remove {
        context: usize,
        id: String,
        component: String,
    },
    Switch {
        system: String,
        enabled: bool,
    },
    ResetStatistics,
    Pause,
    Step,
    Resume,
    /// Begins a new recording, of one entity or of all.
    Record {
        follow: Option<Target>,
    },
    StopRecording,
    DiscardRecording,
    Past {
        question: Question,
    },
    /// The recording's file, which has a route of its own.
    #[serde(skip)]
    Export,
    GoBack {
        frame: u64,
    },
    SetBreakpoint {
        breakpoint: Breakpoint,
        enabled: bool,
    },
}

impl Request {
    /// Whether the game could tell that it was asked. Anything not listed here counts as a write.
    pub(crate) fn is_read(&self) -> bool {
        matches!(
            self,
            Self::Status
                | Self::History { .. }
                | Self::Context { .. }
                | Self::Entities(_)
                | Self::Entity { .. }
                | Self::Systems
                | Self::Past { .. }
                | Self::Export
        )
    }
}

/// How far back a graph reaches.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Range {
    Minute,
    Run,
}

/// One page of the entities that pass a filter.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Listing {
    pub context: usize,
    pub with: Vec<String>,
    pub without: Vec<String>,
    /// An id or an indexed key. Empty for no search.
    pub search: String,
    /// `id`, the name of an index, or empty for all of them.
    pub by: String,
    pub offset: usize,
}

/// An answer that is yet to be written as JSON, which the server's thread does to spare the game's.
pub(crate) struct Reply {
    write: Box<dyn FnOnce() -> Result<Vec<u8>, Refusal> + Send>,
    /// Whether writing it would hold up the server's other connections.
    pub is_slow: bool,
}

impl Reply {
    pub(crate) fn new(value: impl Serialize + Send + 'static) -> Self {
        Self::later(|| value)
    }

    /// Leaves `make` to the server's thread too.
    pub(crate) fn later<T: Serialize>(make: impl FnOnce() -> T + Send + 'static) -> Self {
        Self { write: Box::new(move || Ok(serde_json::to_vec(&make())?)), is_slow: false }
    }

    /// Leaves `write` to yet another thread.
    pub(crate) fn slow(write: impl FnOnce() -> Result<Vec<u8>, Refusal> + Send + 'static) -> Self {
        Self { write: Box::new(write), is_slow: true }
    }

    pub(crate) fn done() -> Self {
        Self::new(())
    }

    pub(crate) fn into_bytes(self) -> Result<Vec<u8>, Refusal> {
        (self.write)()
    }
}

/// The answer to [`Request::Export`].
pub(crate) fn export(recording: Recording) -> Reply {
    Reply::slow(move || Ok(recording.to_bytes()?))
}

/// Why the game did not do as asked, in words for the page to show.
#[derive(Debug)]
pub(crate) struct Refusal(pub String);

impl<E: Display> From<E> for Refusal {
    fn from(cause: E) -> Self {
        Self(cause.to_string())
    }
}

pub(crate) type Answer = Result<Reply, Refusal>;

/// A request on its way to the game's thread.
pub(crate) struct Job {
    pub request: Request,
    /// Closed once the client has left or timed out.
    pub answer: oneshot::Sender<Answer>,
}
