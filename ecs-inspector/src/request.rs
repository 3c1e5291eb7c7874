//! What the page may ask of the game, and how an answer travels back.
//!
//! `page/protocol.js` describes the same messages for the type checker.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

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
pub(crate) struct Reply(Box<dyn FnOnce() -> serde_json::Result<Vec<u8>> + Send>);

impl Reply {
    pub(crate) fn new(value: impl Serialize + Send + 'static) -> Self {
        Self::later(|| value)
    }

    /// Leaves `make` to the server's thread too.
    pub(crate) fn later<T: Serialize>(make: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Box::new(move || serde_json::to_vec(&make())))
    }

    pub(crate) fn done() -> Self {
        Self::new(())
    }

    pub(crate) fn into_json(self) -> serde_json::Result<Vec<u8>> {
        self.0()
    }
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
