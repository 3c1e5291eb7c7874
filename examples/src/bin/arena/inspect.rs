//! `--inspect`: the battle in the browser, at a pace that can be watched. `--record`: in a file.

use crate::components::Contexts;
use crate::options::Options;
use ecs_core::prelude::*;
use ecs_inspector::{Inspector, Recorder};
use std::thread;
use std::time::{Duration, Instant};

pub struct Spectator {
    inspector: Inspector,
    frame_time: Duration,
    next_frame: Instant,
}

impl Spectator {
    /// Prints the address to open.
    pub fn start(options: &Options) -> Result<Self, ecs_inspector::Error> {
        let inspector = Inspector::options().paused(options.paused).start()?;
        Ok(Self { inspector, frame_time: options.frame_time(), next_frame: Instant::now() })
    }

    /// Answers the page, and returns when the next frame may run.
    pub fn wait(&mut self, contexts: &mut Contexts, systems: &mut Feature<Contexts>) {
        thread::sleep(self.next_frame.saturating_duration_since(Instant::now()));
        while !self.inspector.frame(contexts, systems) {}
        self.next_frame = Instant::now() + self.frame_time;
    }
}

/// A recorder of all entities, or of the one that `--follow` names.
pub fn recorder(options: &Options, contexts: &Contexts) -> Result<Recorder, String> {
    let Some(index) = options.follow else { return Ok(Recorder::new()) };
    let entity = contexts.game.by_name().entity_at(index);
    Ok(Recorder::new().follow(entity.ok_or_else(|| format!("no entity has the index {index}"))?))
}
