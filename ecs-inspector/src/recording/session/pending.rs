//! The latest turns, whose captures have yet to be compared.
//!
//! Comparing costs several times what capturing does, and most turns are dropped unread. So it
//! waits until somebody looks at the recording, or its memory runs out.

use std::collections::VecDeque;

use crate::recording::Author;
use crate::recording::reaction::{Moment, Reaction};
use crate::recording::source::Found;

/// A turn, unless it turns out to have changed nothing.
pub(super) struct PendingTurn {
    pub moment: Moment,
    pub author: Author,
    pub reaction: Option<Reaction<Moment>>,
    pub found: Vec<Found>,
}

/// A turn with its parts of [`Pending`]'s sums.
struct Counted {
    turn: PendingTurn,
    bytes: usize,
    heap_bytes: usize,
}

#[derive(Default)]
pub(super) struct Pending {
    /// The oldest first.
    turns: VecDeque<Counted>,
    /// About the memory that they will take as turns, if all that they wrote has changed.
    pub bytes: usize,
    /// The most by which they can have raised what the game's values own on the heap.
    pub heap_bytes: usize,
}

impl Pending {
    pub(super) fn push(&mut self, mut turn: PendingTurn) {
        turn.found.shrink_to_fit();
        let bytes = 2 * size_of::<Counted>()
            + turn.author.system.as_ref().map_or(0, String::capacity)
            + turn.reaction.as_ref().map_or(0, |reaction| reaction.batch.bytes())
            + turn.found.iter().map(Found::bytes).sum::<usize>();
        let heap_bytes = turn.found.iter().map(Found::heap_bytes).sum();
        self.bytes += bytes;
        self.heap_bytes += heap_bytes;
        self.turns.push_back(Counted { turn, bytes, heap_bytes });
    }

    /// The oldest, if it is of `frame` or an earlier one.
    pub(super) fn pop_until(&mut self, frame: u64) -> Option<PendingTurn> {
        self.turns.front().filter(|it| it.turn.moment.frame <= frame)?;
        let Counted { turn, bytes, heap_bytes } = self.turns.pop_front()?;
        self.bytes -= bytes;
        self.heap_bytes -= heap_bytes;
        Some(turn)
    }

    /// The first frame by whose end they take `bytes`, or else their last. Only frames before
    /// `current` count.
    pub(super) fn frame_that_reaches(&self, bytes: usize, current: u64) -> Option<u64> {
        let (mut sum, mut frame) = (0, None);
        for it in self.turns.iter().take_while(|it| it.turn.moment.frame < current) {
            (sum, frame) = (sum + it.bytes, Some(it.turn.moment.frame));
            if sum >= bytes {
                break;
            }
        }
        frame
    }

    /// The part of `bytes` that is of the last frame, which is `current`.
    pub(super) fn bytes_in(&self, current: u64) -> usize {
        let own = self.turns.iter().rev().take_while(|it| it.turn.moment.frame == current);
        own.map(|it| it.bytes).sum()
    }
}
