//! Recordings: what each system changed in each frame.
//!
//! A recording is a list of **turns**, one for each time that a system changed something, and each
//! holds the values before and after. A **position** is a place between two turns, counted from the
//! start of recording, so it stays the same when the oldest frames are dropped. The whole state is
//! kept at only one position, the **checkpoint**. Any other is worked out from there, forwards by
//! the new values or backwards by the old ones.
//!
//! ```text
//! frame              7                  8
//! turns       | walk | hurt |  | walk | hurt | die |
//! position    20     21     22        23     24    25
//!                           ^ checkpoint
//! ```

mod changes;
mod diff;
mod error;
mod file;
mod reaction;
mod recorder;
mod session;
mod source;
mod state;

use std::collections::VecDeque;
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use ecs_core::SystemInfo;
use serde::{Deserialize, Serialize};

pub(crate) use changes::{Change, Changes, Value};
pub use diff::Desync;
pub use error::RecordingError;
use reaction::Moment;
pub(crate) use reaction::{Reaction, Trigger};
pub use recorder::Recorder;
pub(crate) use session::{DEFAULT_MEMORY, Session, Settings, Summary};
pub(crate) use source::Source;
pub(crate) use state::Part;

use crate::id::Target;

/// What each system changed in each frame. It comes from a [`Recorder`], an
/// [`Inspector`](crate::Inspector) or a file.
///
/// Frames count from 1. Whatever is changed between two frames belongs to the earlier one, so what
/// comes before the first is frame 0. A clone shares the frames.
#[derive(Clone)]
pub struct Recording {
    pub(crate) about: Arc<About>,
    pub(crate) first_frame: u64,
    pub(crate) last_frame: u64,
    /// The position before the first of `turns`.
    first_position: u64,
    turns: VecDeque<Arc<Turn>>,
    /// While recording goes on it may have been dropped, and is then taken again when needed.
    checkpoint: Option<Checkpoint>,
}

/// What was recorded.
#[derive(Clone)]
pub(crate) struct About {
    pub program: String,
    pub contexts: Vec<String>,
    /// The only entity that is recorded, if it is not all.
    pub follows: Option<Target>,
    /// The components that are left out, each with the place of its context.
    pub unrecorded: Vec<(usize, String)>,
}

#[derive(Clone)]
struct Checkpoint {
    position: u64,
    /// The changes that make the state from nothing.
    state: Arc<Vec<Changes>>,
}

/// All that one system changed in one go.
pub(crate) struct Turn {
    pub frame: u64,
    /// How many systems had had a turn in this frame, counting those that changed nothing.
    ordinal: u32,
    pub author: Author,
    pub reaction: Option<Reaction>,
    /// By the place of the context. None is empty.
    pub changes: Vec<Changes>,
}

/// Who made a change.
#[derive(Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Author {
    /// Its path.
    pub system: Option<String>,
    pub phase: Phase,
}

// The order is part of the file's format.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    /// The game's own code, outside the feature.
    Outside,
    /// An edit on the page.
    Inspector,
    Initialize,
    Execute,
    /// Commands that a feature had deferred.
    Commands,
    Cleanup,
    TearDown,
}

impl Author {
    pub(crate) const OUTSIDE: Self = Self { system: None, phase: Phase::Outside };
    pub(crate) const INSPECTOR: Self = Self { system: None, phase: Phase::Inspector };

    /// Takes both as a [`SystemTurn`](ecs_core::SystemTurn) gives them.
    pub(crate) fn new(system: Option<&SystemInfo>, phase: &str) -> Self {
        let phase = match phase {
            "initialize" => Phase::Initialize,
            "commands" => Phase::Commands,
            "cleanup" => Phase::Cleanup,
            "tear_down" => Phase::TearDown,
            _ => Phase::Execute,
        };
        let path = system.map(SystemInfo::path);
        path.map_or(Self::OUTSIDE, |path| Self { system: Some(path.to_owned()), phase })
    }
}

impl Turn {
    pub(crate) fn in_context(&self, context: usize) -> Option<&Changes> {
        self.changes.iter().find(|changes| changes.context == context)
    }

    /// The memory that it takes, with its place in the list.
    fn bytes(&self) -> usize {
        let batch = self.reaction.as_ref().map_or(0, |reaction| reaction.batch.bytes());
        4 * size_of::<usize>()
            + size_of::<Self>()
            + self.author.system.as_ref().map_or(0, String::capacity)
            + batch
            + self.changes.capacity() * size_of::<Changes>()
            + self.changes.iter().map(Changes::heap_bytes).sum::<usize>()
    }
}

impl Recording {
    /// The frames at whose end the state is known. The changes are known for all but the first.
    #[must_use]
    pub fn frames(&self) -> RangeInclusive<u64> {
        self.first_frame..=self.last_frame
    }

    /// The components that it leaves out, as `Game.sprite`: those that are `transient` or lack
    /// `Serialize` or `Deserialize`. A test that compares recordings can assert on this.
    #[must_use]
    pub fn unrecorded(&self) -> Vec<String> {
        let About { contexts, unrecorded, .. } = &*self.about;
        unrecorded.iter().map(|(context, name)| format!("{}.{name}", contexts[*context])).collect()
    }

    pub(crate) fn positions(&self) -> Range<u64> {
        self.first_position..self.first_position + self.turns.len() as u64
    }

    /// The position at the end of a frame.
    pub(crate) fn end_of(&self, frame: u64) -> u64 {
        self.first_position + self.turns.partition_point(|turn| turn.frame <= frame) as u64
    }

    /// The position before the first turn that is kept and comes no earlier than `moment`.
    fn position_of(&self, moment: Moment) -> u64 {
        let is_earlier = |it: &Arc<Turn>| Moment { frame: it.frame, ordinal: it.ordinal } < moment;
        self.first_position + self.turns.partition_point(is_earlier) as u64
    }

    pub(crate) fn positions_in(&self, frame: u64) -> Range<u64> {
        let start = frame.checked_sub(1).map_or(self.first_position, |before| self.end_of(before));
        start..self.end_of(frame)
    }

    /// Those of these turns that are still kept, each with the position before it.
    pub(crate) fn turns(&self, range: Range<u64>) -> impl DoubleEndedIterator<Item = (u64, &Turn)> {
        let kept = self.positions();
        (range.start.max(kept.start)..range.end.min(kept.end))
            .map(move |position| (position, &*self.turns[(position - kept.start) as usize]))
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Recording");
        out.field("program", &self.about.program).field("frames", &self.frames());
        out.finish_non_exhaustive()
    }
}
