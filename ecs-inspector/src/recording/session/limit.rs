//! Counts the memory of a recording, and keeps it within its limit.

use std::iter::from_fn;

use super::Session;
use crate::recording::Changes;
use crate::recording::source::compare;

/// What each value of the game takes in a journal and in the checkpoint, apart from its bytes.
const BYTES_PER_VALUE: usize = 88;
/// The same with its bytes, for a small value whose turn is pending.
const BYTES_PER_NEW_VALUE: usize = BYTES_PER_VALUE + 32;
/// Frames that are dropped unread go together, until one part in this many of the memory is free.
const DROPPED_AT_ONCE: usize = 8;
/// A *trial* compares the oldest pending frames that take this many bytes, to see whether they
/// changed much less than they wrote.
const TRIAL_BYTES: usize = 256 * 1024;
/// How many trials in a row must fail before frames are dropped. It is more than one, since a frame
/// that creates much says little about the others.
pub(super) const TRIALS: u8 = 2;

impl Session {
    pub(super) fn too_large(&self, what: &str) -> String {
        let [needed, limit] = [self.bytes(), self.settings.memory].map(|it| it.div_ceil(1024));
        format!(
            "{what} takes {needed} KiB, and the limit is {limit} KiB; \
             raise the limit, or follow one entity"
        )
    }

    pub(super) fn count(&mut self, changes: &[Changes]) {
        for (values, bytes) in changes.iter().map(Changes::growth) {
            self.values = self.values.saturating_add_signed(values);
            self.value_bytes = self.value_bytes.saturating_add_signed(bytes);
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let state = self.values * BYTES_PER_VALUE + 2 * self.value_bytes;
        let growth = self.present_values.saturating_sub(self.values) * BYTES_PER_NEW_VALUE;
        state + growth + self.turn_bytes + self.pending.bytes + self.snapshots.bytes()
    }

    /// Drops the oldest frames until the rest fit. A pending turn counts as if all that it wrote had
    /// changed, so where comparing may make room, that comes first.
    pub(super) fn make_room(&mut self) {
        let (memory, current) = (self.settings.memory, self.recording.last_frame);
        while self.bytes() > memory && self.is_active() {
            let oldest = self.recording.turns.front().map(|turn| turn.frame);
            let pending_until = |bytes| self.pending.frame_that_reaches(bytes, current);
            if self.pending.bytes_in(current) > memory / DROPPED_AT_ONCE {
                // No frame is to be dropped for a mere estimate of the one that must stay.
                self.compare_until(current);
            } else if let Some(frame) = pending_until(TRIAL_BYTES).filter(|_| self.trials > 0) {
                self.try_comparing_until(frame);
            } else if let Some(frame) = oldest.filter(|&oldest| oldest < current) {
                self.compare_until(frame);
                self.drop_until(frame);
            } else if let Some(frame) = pending_until(memory / DROPPED_AT_ONCE) {
                self.drop_unread_until(frame);
            } else if self.pending.bytes > 0 {
                self.compare_until(current);
            } else {
                return self.fail(&self.too_large("one frame"));
            }
        }
    }

    /// A trial, which succeeds if those frames take less than half of what they were counted as.
    fn try_comparing_until(&mut self, frame: u64) {
        let (pending, compared) = (self.pending.bytes, self.turn_bytes);
        self.compare_until(frame);
        let succeeds = 2 * (self.turn_bytes - compared) < pending - self.pending.bytes;
        self.trials = if succeeds { TRIALS } else { self.trials - 1 };
    }

    /// Drops all up to the end of `frame`, none of which may be pending.
    fn drop_until(&mut self, frame: u64) {
        let recording = &mut self.recording;
        let count = recording.end_of(frame) - recording.first_position;
        let dropped = recording.turns.drain(..count as usize);
        self.turn_bytes -= dropped.map(|turn| turn.bytes()).sum::<usize>();
        recording.first_position += count;
        recording.first_frame = frame;
        recording.checkpoint.take_if(|it| it.position < recording.first_position);
        self.snapshots.drop_before(frame);
    }

    /// Drops all up to the end of `frame`, all of which must be pending. The sources need only its
    /// net change, which costs about as much as one frame's.
    fn drop_unread_until(&mut self, frame: u64) {
        let found = from_fn(|| self.pending.pop_until(frame)).flat_map(|turn| turn.found);
        let changes = compare(&self.sources, found);
        self.count(&changes);
        self.recording.checkpoint = None;
        self.trials = TRIALS;
        self.drop_until(frame);
    }
}
