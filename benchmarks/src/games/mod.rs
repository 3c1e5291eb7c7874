//! Whole games: many overlapping systems on a world where entities die in every frame.
//!
//! `aged.rs` writes the game once against its `World` trait, and each library's file implements
//! that. A contender keeps one world through all the rounds of a row, since ageing it takes longer
//! than measuring it.

pub mod aged;
#[cfg(feature = "bevy")]
pub mod bevy;
mod components;
pub mod hecs;
pub mod ours;
pub mod reactive;
pub mod rollback;
mod rules;

use crate::meter::Stopwatch;
use crate::row::{Sample, Sampler};

/// The name of the detail that holds the 99th-percentile frame.
pub const P99: &str = "p99";

/// Untimed frames at the start of each round, which bring the world back into the caches after
/// the other contenders' turns. Without them the 99th percentile would be those cold frames.
const WARM_FRAMES: u32 = 2;

/// A system's name, and the call that runs it.
pub type System<G> = (&'static str, fn(&mut G));

pub trait Game: Sized {
    /// One frame's systems, in order.
    fn systems(&self) -> Vec<System<Self>>;
    /// Of all that the systems have read so far, and of the world as it is now.
    fn checksum(&mut self) -> u64;
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub entities: u32,
    /// Frames played before the first round.
    pub age: u32,
    /// Timed frames in each round.
    pub frames: u32,
    /// Whether to time each system. Reading the clock so often slows a small world's frame.
    pub times_systems: bool,
}

/// A game that has been aged. Each sample is the mean frame of one round, in ns for each entity.
pub struct Playthrough<G> {
    game: G,
    plan: Plan,
    systems: Vec<System<G>>,
    system_watches: Vec<Stopwatch>,
    frame_times: Vec<f64>,
}

impl<G: Game> Playthrough<G> {
    pub fn new(game: G, plan: Plan) -> Self {
        let systems = game.systems();
        let system_watches = systems.iter().map(|_| Stopwatch::default()).collect();
        let mut this = Self { game, plan, systems, system_watches, frame_times: Vec::new() };
        (0..plan.age).for_each(|_| this.play_frame());
        this
    }

    fn play_frame(&mut self) {
        self.systems.iter().for_each(|(_, run)| run(&mut self.game));
    }

    fn time_frame(&mut self) -> f64 {
        let mut watch = Stopwatch::default();
        watch.time(|| {
            if !self.plan.times_systems {
                return self.play_frame();
            }
            for ((_, run), watch) in self.systems.iter().zip(&mut self.system_watches) {
                watch.time(|| run(&mut self.game));
            }
        });
        watch.nanos_per(self.plan.entities)
    }
}

impl<G: Game> Sampler for Playthrough<G> {
    fn sample(&mut self) -> Result<Option<Sample>, String> {
        (0..WARM_FRAMES).for_each(|_| self.play_frame());
        let times = Vec::from_iter((0..self.plan.frames).map(|_| self.time_frame()));
        self.frame_times.extend(&times);
        let value = times.iter().sum::<f64>() / f64::from(self.plan.frames);
        Ok(Some(Sample { value, checksum: self.game.checksum() }))
    }

    /// Each system's mean time if that was asked for, and the 99th-percentile frame.
    fn details(&mut self) -> Vec<(&'static str, f64)> {
        let frames = self.frame_times.len();
        let mut details = Vec::new();
        if self.plan.times_systems {
            for (&(name, _), watch) in self.systems.iter().zip(&self.system_watches) {
                details.push((name, watch.nanos_per(self.plan.entities) / frames as f64));
            }
        }
        self.frame_times.sort_by(f64::total_cmp);
        details.push((P99, self.frame_times[frames * 99 / 100]));
        details
    }
}
