//! The recent past of each system, which is kept while a page is open.

use std::collections::VecDeque;
use std::time::Duration;

use ecs_core::{SystemHandle, SystemInfo, SystemKind, SystemStatistics};
use serde::Serialize;

use crate::game::{Game, Systems};
use crate::id::Target;
use crate::request::{Answer, Reply};

const FRAMES: usize = 90;
/// How much of a batch is shown.
const BATCH_IDS: usize = 40;

/// A time for each of the last frames, in nanoseconds.
#[derive(Clone, Default, Serialize)]
pub(crate) struct Times(VecDeque<u64>);

impl Times {
    pub(crate) fn push(&mut self, time: Duration) {
        if self.0.len() == FRAMES {
            self.0.pop_front();
        }
        self.0.push_back(nanoseconds(time));
    }
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos() as u64
}

struct Track {
    system: SystemHandle,
    times: Times,
    /// The system's total time when this last looked.
    total: Duration,
    /// The last frame in which it had a batch.
    reacted: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Profile {
    /// In the order of [`walk`].
    tracks: Vec<Track>,
    /// The features whose statistics were switched on for the page, and not by the game.
    borrowed: Vec<SystemHandle>,
}

#[derive(Serialize)]
struct System {
    id: String,
    name: String,
    depth: usize,
    feature: bool,
    notes: Vec<&'static str>,
    enabled: bool,
    runs: u64,
    last: u64,
    mean: u64,
    worst: u64,
    history: Times,
    reaction: Option<Reaction>,
}

#[derive(Serialize)]
struct Reaction {
    trigger: String,
    batch_size: usize,
    batch: Vec<Target>,
    frame: Option<u64>,
    lost: u64,
}

/// Visits each system with its depth, a feature before what it holds.
fn walk<'a>(info: &'a SystemInfo, depth: usize, visit: &mut impl FnMut(&'a SystemInfo, usize)) {
    visit(info, depth);
    info.children().iter().for_each(|child| walk(child, depth + 1, visit));
}

impl Profile {
    /// Has statistics kept while a page is open, and then leaves them as the game had them.
    pub(crate) fn attend(&mut self, systems: &mut dyn Systems, watched: bool) {
        if watched && systems.tree().statistics().is_none() {
            systems.keep_statistics(true);
            let root = systems.tree().handle();
            self.borrowed.retain(|other| *other != root);
            self.borrowed.push(root);
            self.tracks.clear();
        } else if !watched {
            let root = systems.tree();
            if let Some(place) = self.borrowed.iter().position(|other| *other == root.handle()) {
                self.borrowed.swap_remove(place);
                systems.keep_statistics(false);
            }
            self.tracks.clear();
        }
    }

    /// Notes what each system did in `frame`, which has just ended.
    pub(crate) fn record(&mut self, root: &SystemInfo, frame: u64) {
        let mut place = 0;
        walk(root, 0, &mut |info, _| {
            let Some(stats) = info.statistics() else { return };
            let track = self.track_at(place, info.handle(), stats);
            track.times.push(stats.total().saturating_sub(track.total));
            track.total = stats.total();
            if stats.batch_size() > 0 {
                track.reacted = Some(frame);
            }
            place += 1;
        });
        self.tracks.truncate(place);
    }

    /// Brings a system's track to `place`, where it already is unless the tree has changed.
    fn track_at(
        &mut self,
        place: usize,
        system: SystemHandle,
        stats: &SystemStatistics,
    ) -> &mut Track {
        match self.tracks[place..].iter().position(|track| track.system == system) {
            Some(0) => {}
            Some(distance) => self.tracks[place..].rotate_left(distance),
            None => {
                let (total, times) = (stats.total().saturating_sub(stats.last()), Times::default());
                self.tracks.insert(place, Track { system, times, total, reacted: None });
            }
        }
        &mut self.tracks[place]
    }

    pub(crate) fn reset(&mut self, systems: &mut dyn Systems) {
        if systems.tree().statistics().is_some() {
            systems.keep_statistics(false);
            systems.keep_statistics(true);
        }
        self.tracks.clear();
    }

    pub(crate) fn systems(&self, game: &Game<'_>) -> Reply {
        let contexts = Vec::from_iter(game.contexts.views().iter().map(|view| view.name()));
        let mut systems = Vec::new();
        walk(game.systems.tree(), 0, &mut |info, depth| {
            let track =
                self.tracks.get(systems.len()).filter(|track| track.system == info.handle());
            systems.push(describe(info, depth, track, &contexts));
        });
        Reply::new(systems)
    }
}

fn describe(info: &SystemInfo, depth: usize, track: Option<&Track>, contexts: &[&str]) -> System {
    let (kind, stats) = (info.kind(), info.statistics());
    let time = |of: fn(&SystemStatistics) -> Duration| stats.map(of).map_or(0, nanoseconds);
    let notes = [
        (kind == SystemKind::FixedStep).then_some("fixed step"),
        (kind == SystemKind::Parallel).then_some("parallel"),
        info.is_conditional().then_some("conditional"),
    ];
    let batch = stats.into_iter().flat_map(SystemStatistics::last_batch).take(BATCH_IDS);
    let batch = batch.filter_map(|entity| Target::of(entity, contexts));
    System {
        id: info.path().to_owned(),
        name: info.name().to_owned(),
        depth,
        feature: !matches!(kind, SystemKind::Plain | SystemKind::Reactive),
        notes: notes.into_iter().flatten().collect(),
        enabled: info.is_enabled(),
        runs: stats.map_or(0, SystemStatistics::runs),
        last: time(SystemStatistics::last),
        mean: time(SystemStatistics::mean),
        worst: time(SystemStatistics::worst),
        history: track.map(|track| track.times.clone()).unwrap_or_default(),
        reaction: (kind == SystemKind::Reactive).then(|| Reaction {
            trigger: info.trigger().unwrap_or("not attached yet").to_owned(),
            batch_size: stats.map_or(0, |stats| stats.last_batch().len()),
            batch: batch.collect(),
            frame: track.and_then(|track| track.reacted),
            lost: stats.map_or(0, SystemStatistics::lost),
        }),
    }
}

pub(crate) fn switch(systems: &mut dyn Systems, path: &str, on: bool) -> Answer {
    let mut found = None;
    walk(systems.tree(), 0, &mut |info, _| found = found.or((info.path() == path).then_some(info)));
    let system = found.ok_or_else(|| format!("there is no system `{path}`"))?.handle();
    systems.switch(system, on)?;
    Ok(Reply::done())
}
