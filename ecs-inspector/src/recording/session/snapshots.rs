//! The frames that the game can really go back to. Recorded values are not enough for that, since
//! they hold no orders, no pending batches, and nothing about the ids to come.

use std::ops::RangeInclusive;

use ecs_core::AnySnapshot;

use crate::game::Contexts;

/// Snapshots are spaced so as to copy this much for each frame. So a small game has one for each.
const BYTES_PER_FRAME: usize = 256 * 1024;
const MAX_SNAPSHOTS: usize = 256;

struct Kept {
    /// It was taken at the end of this one.
    frame: u64,
    bytes: usize,
    snapshot: AnySnapshot,
}

#[derive(Default)]
pub(super) struct Snapshots {
    /// The oldest first.
    kept: Vec<Kept>,
    due: u64,
    /// Why the last could not be taken.
    pub problem: Option<String>,
}

impl Snapshots {
    /// However large the game is, one is due before the later half of the recorded frames has none.
    pub(super) fn is_due(&self, frames: RangeInclusive<u64>) -> bool {
        let middle = frames.start().midpoint(*frames.end());
        let is_stale = self.kept.last().is_none_or(|last| last.frame < middle);
        *frames.end() >= self.due || (is_stale && self.problem.is_none())
    }

    /// Takes one, and thins out the others to fit `room`. `heap` is what the values may own.
    pub(super) fn take(&mut self, frame: u64, contexts: &dyn Contexts, heap: usize, room: usize) {
        let views = contexts.views();
        let bytes = heap + views.iter().map(|view| view.describe().bytes()).sum::<usize>();
        self.due = frame + bytes.div_ceil(BYTES_PER_FRAME) as u64;
        self.kept.retain(|kept| kept.frame < frame);
        let taken = if bytes > room {
            Err("a snapshot needs more than a quarter of the recording's memory".to_owned())
        } else {
            let taken = crate::value::shielded(|| contexts.snapshot());
            let taken = taken.map_err(|message| format!("a `Clone` panicked: {message}"));
            taken.and_then(|taken| taken.map_err(|error| error.to_string()))
        };
        self.problem = taken.map(|snapshot| self.kept.push(Kept { frame, bytes, snapshot })).err();
        while self.bytes() > room || self.kept.len() > MAX_SNAPSHOTS {
            self.kept.remove(self.least_needed(frame));
        }
    }

    /// The one that leaves the smallest gap for its age, so that recent frames keep the most.
    fn least_needed(&self, now: u64) -> usize {
        let gap = |place: usize| {
            let [before, own, after] = [place - 1, place, place + 1].map(|at| self.kept[at].frame);
            (after - before) as f64 / (now - own) as f64
        };
        let inner = 1..self.kept.len().saturating_sub(1);
        inner.min_by(|&a, &b| gap(a).total_cmp(&gap(b))).unwrap_or(0)
    }

    pub(super) fn bytes(&self) -> usize {
        self.kept.iter().map(|kept| kept.bytes).sum()
    }

    pub(super) fn frames(&self) -> Vec<u64> {
        self.kept.iter().map(|kept| kept.frame).collect()
    }

    pub(super) fn get(&self, frame: u64) -> Option<&AnySnapshot> {
        self.kept.iter().find(|kept| kept.frame == frame).map(|kept| &kept.snapshot)
    }

    pub(super) fn drop_before(&mut self, frame: u64) {
        self.kept.drain(..self.kept.partition_point(|kept| kept.frame < frame));
    }

    pub(super) fn drop_after(&mut self, frame: u64) {
        self.kept.retain(|kept| kept.frame <= frame);
        self.due = frame;
    }
}

#[cfg(test)]
mod tests {
    use ecs_core::prelude::*;

    use super::*;

    context!(Empty);

    #[test]
    fn a_large_game_has_one_among_the_recorded_frames() {
        let mut snapshots = Snapshots::default();
        snapshots.take(80, &EmptyContext::new(), 100 * BYTES_PER_FRAME, usize::MAX);
        assert!(!snapshots.is_due(60..=90) && !snapshots.is_due(0..=150));
        assert!(snapshots.is_due(70..=100));
    }

    #[test]
    fn thinning_keeps_the_oldest_and_the_latest_few() {
        let (mut snapshots, game) = (Snapshots::default(), EmptyContext::new());
        (0..1000).for_each(|frame| snapshots.take(frame, &game, 1 << 20, 41 << 20));
        let frames = snapshots.frames();
        assert!(snapshots.bytes() <= 41 << 20 && frames.len() >= 40, "{frames:?}");
        assert!(frames[0] == 0 && frames.ends_with(&[997, 998, 999]), "{frames:?}");
    }
}
