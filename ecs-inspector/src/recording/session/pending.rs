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

impl PendingTurn {
    fn bytes(&self) -> usize {
        2 * size_of::<Self>()
            + self.author.system.as_ref().map_or(0, String::capacity)
            + self.reaction.as_ref().map_or(0, |reaction| reaction.batch.bytes())
            + self.found.iter().map(Found::bytes).sum::<usize>()
    }
}

#[derive(Default)]
pub(super) struct Pending {
    /// The oldest first, each with its part of `bytes` and of `heap_bytes`.
    turns: VecDeque<(PendingTurn, [usize; 2])>,
    /// About the memory that they will take at most, once they are compared.
    pub bytes: usize,
    /// The most by which they can have raised what the game's values own on the heap.
    pub heap_bytes: usize,
}

impl Pending {
    pub(super) fn push(&mut self, mut turn: PendingTurn) {
        turn.found.shrink_to_fit();
        let sizes = [turn.bytes(), turn.found.iter().map(Found::heap_bytes).sum()];
        self.bytes += sizes[0];
        self.heap_bytes += sizes[1];
        self.turns.push_back((turn, sizes));
    }

    /// The oldest, if it is of `frame` or an earlier one.
    pub(super) fn pop_until(&mut self, frame: u64) -> Option<PendingTurn> {
        self.turns.front().filter(|(turn, _)| turn.moment.frame <= frame)?;
        let (turn, sizes) = self.turns.pop_front()?;
        self.bytes -= sizes[0];
        self.heap_bytes -= sizes[1];
        Some(turn)
    }

    /// The first frame by whose end they take `bytes`, or else their last. Only frames before
    /// `current` count.
    pub(super) fn frame_that_frees(&self, bytes: usize, current: u64) -> Option<u64> {
        let (mut sum, mut frame) = (0, None);
        for (turn, sizes) in self.turns.iter().take_while(|it| it.0.moment.frame < current) {
            (sum, frame) = (sum + sizes[0], Some(turn.moment.frame));
            if sum >= bytes {
                break;
            }
        }
        frame
    }
}
