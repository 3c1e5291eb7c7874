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

/// Runs some steps, and returns what each saw.
fn run_on(episode: &mut Episode, steps: usize) -> Vec<u64> {
    let start = episode.trace.len();
    // A buffer is the user's state, which a restore leaves alone.
    episode.handles.commands = Commands::new();
    episode.perform(&Operation::LOOK);
    (0..steps).for_each(|_| episode.step());
    episode.perform(&Operation::LOOK);
    episode.trace[start..].to_vec()
}

pub fn replay(episode: &mut Episode) {
    // A restore does not bring transient components back, so it would not repeat.
    if episode.plan.kinds >> View::KIND & 1 == 1 {
        return restore(episode);
    }
    let steps = episode.rng.usize(1..20);
    episode.say(format_args!("snapshot, to replay {steps} steps"));
    // A watcher whose handle is gone drops its keys at the next write, and so in the first run
    // only. Making another ends it now.
    drop(episode.game.create_collector(GameMatcher::frozen().entered()));
    save(episode);
    let rng = episode.rng.clone();
    episode.replaying = true;
    ledger::take_drops();
    let first = run_on(episode, steps);
    go_back(episode, episode.snapshots.len() - 1, None);
    episode.rng = rng;
    ledger::take_drops();
    let second = run_on(episode, steps);
    let differing = first.iter().zip(&second).position(|(first, second)| first != second);
    assert_eq!(differing, None, "a step of the replay saw other ids or another order");
    episode.replaying = false;
    episode.tally.replays += 1;
}
