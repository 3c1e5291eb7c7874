//! Snapshots, restores, and replays that must repeat the first run exactly.

use super::Operation;
use crate::components::*;
use crate::episode::Episode;
use crate::kinds::MAIN;
use crate::ledger::{self, Site};
use crate::reference::Model;
use ecs_core::prelude::*;

pub struct Saved {
    snapshot: Snapshot<GameContext>,
    model: Model,
    /// How many counted values it holds.
    pub counted: isize,
}

/// Takes a snapshot, into the memory of the oldest if there are many.
fn save(episode: &mut Episode) {
    let snapshot = if episode.snapshots.len() < 3 {
        episode.game.snapshot().unwrap()
    } else {
        let mut old = episode.snapshots.remove(0).snapshot;
        episode.game.snapshot_into(&mut old).unwrap();
        old
    };
    let (model, counted) = (episode.model.clone(), episode.model.counted(!(1 << View::KIND)));
    episode.snapshots.push(Saved { snapshot, model, counted });
}

pub fn take(episode: &mut Episode) {
    episode.say(format_args!("snapshot"));
    match episode.rng.u32(..6) {
        0 => _ = episode.with_fuse(Site::Clone, save),
        _ => save(episode),
    }
}

fn go_back(episode: &mut Episode, at: usize, site: Option<Site>) {
    episode.say(format_args!("restore snapshot {at}"));
    let views = (MAIN[View::KIND].pool)(&episode.game);
    let restore = |episode: &mut Episode| episode.game.restore(&episode.snapshots[at].snapshot);
    match site {
        // A panic in `Clone` leaves the context as it was, and one in `Drop` comes too late to.
        Some(site) => {
            if episode.with_fuse(site, restore) && site == Site::Clone {
                // The clones that were made may lie in spare memory.
                return episode.game.shrink_to_fit();
            }
        }
        None => restore(episode),
    }
    for group in episode.model.restore(&episode.snapshots[at].model, &views) {
        episode.adopt_group(group);
    }
    episode.model.skipped_commands = episode.game.skipped_commands();
}

pub fn restore(episode: &mut Episode) {
    let Some(at) = episode.rng.choice(0..episode.snapshots.len()) else { return take(episode) };
    let site = [Site::Clone, Site::Drop].get(episode.rng.usize(..8)).copied();
    go_back(episode, at, site);
}

/// Makes a watcher or a pack, as a system does that first runs after the snapshot.
fn late_setup(episode: &mut Episode) {
    match episode.rng.u32(..5) {
        0 | 1 => super::watchers::group(episode),
        2 => super::watchers::new_collector(episode),
        3 => super::watchers::new_index(episode),
        _ => super::layout::pack(episode),
    }
}

/// Runs some steps, and returns what each saw. Then drops the handles that they made, since those
/// are the user's state, which a restore or a load leaves alone.
fn run_on(episode: &mut Episode, steps: usize) -> Vec<u64> {
    let (start, groups) = (episode.trace.len(), episode.model.groups.len());
    let last_number = episode.handles.last_number;
    episode.handles.commands = Commands::new();
    ledger::take_drops();
    episode.forget_observations();
    episode.perform(&Operation::LOOK);
    for _ in 0..steps {
        match episode.rng.u32(..6) {
            0 => episode.perform(&super::setup(0, late_setup)),
            _ => episode.step(),
        }
    }
    episode.perform(&Operation::LOOK);

    episode.check_indices();
    let Episode { handles, model, .. } = episode;
    handles.groups.truncate(groups);
    model.groups.truncate(groups);
    model.unclaimed.retain(|&group| group < groups);
    handles.collectors.retain(|&number, _| number <= last_number);
    model.collectors.retain(|&number, _| number <= last_number);
    handles.indices.retain(|&number, _| number <= last_number);
    model.indices.retain(|&number, _| number <= last_number);
    handles.last_number = last_number;
    episode.trace[start..].to_vec()
}

/// Runs some steps after `start`, and the same ones after `start_again`. They must see the same.
pub(super) fn run_twice(
    episode: &mut Episode,
    start: impl FnOnce(&mut Episode),
    start_again: impl FnOnce(&mut Episode),
) {
    // A watcher whose handle is gone drops its keys at the next write. Making another ends it now.
    let sweep =
        |game: &mut GameContext| drop(game.create_collector(GameMatcher::frozen().entered()));
    let steps = episode.rng.usize(1..20);
    episode.say(format_args!("run {steps} steps twice"));
    sweep(&mut episode.game);
    start(episode);
    let rng = episode.rng.clone();
    episode.replaying = true;
    let first = run_on(episode, steps);
    sweep(&mut episode.game);
    start_again(episode);
    episode.rng = rng;
    let second = run_on(episode, steps);
    let differing = first.iter().zip(&second).position(|(first, second)| first != second);
    assert_eq!(differing, None, "a step of the second run saw other ids or another order");
    episode.replaying = false;
    episode.tally.replays += 1;
}

pub fn replay(episode: &mut Episode) {
    // A restore does not bring transient components back, so it would not repeat.
    if episode.plan.kinds >> View::KIND & 1 == 1 {
        return restore(episode);
    }
    run_twice(episode, save, |episode| go_back(episode, episode.snapshots.len() - 1, None));
}
