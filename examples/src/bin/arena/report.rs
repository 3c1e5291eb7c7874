//! What the program prints. It changes nothing in the battle.

use crate::components::*;
use ecs_core::prelude::*;
use std::error::Error;
use std::io::{self, Write};
use std::time::Duration;

pub struct Report {
    /// It reads only when a line is due, and still misses no message.
    kills: Reader<Game, Killed>,
    frame: u64,
    last_frame: Option<u64>,
    elapsed: Duration,
}

impl Report {
    pub fn new(game: &mut GameContext, last_frame: Option<u64>) -> Self {
        Self { kills: game.create_reader(), frame: 0, last_frame, elapsed: Duration::ZERO }
    }

    pub fn is_complete(&self) -> bool {
        Some(self.frame) == self.last_frame
    }

    /// Counts a frame, and prints a line after each tenth of the run.
    pub fn frame(&mut self, game: &mut GameContext, time: Duration) -> io::Result<()> {
        self.frame += 1;
        self.elapsed += time;
        let interval = self.last_frame.map_or(600, |last| last.div_ceil(10));
        if !self.frame.is_multiple_of(interval) && !self.is_complete() {
            return Ok(());
        }
        let standing = |side| game.query::<&Team>().iter().filter(|&&team| team == side).count();
        let (frame, red, blue) = (self.frame, standing(Team::Red), standing(Team::Blue));
        let fallen = self.kills.read(game).len();
        writeln!(io::stdout(), "frame {frame:4}: {red} red, {blue} blue, {fallen} newly fallen")
    }

    pub fn result(&self, game: &GameContext) -> Result<(), Box<dyn Error>> {
        let mut out = io::stdout();
        let Score { red, blue } = game.try_score().copied().unwrap_or_default();
        writeln!(out, "score: red {red}, blue {blue}")?;
        let milliseconds = self.elapsed.as_secs_f64() * 1000.0 / self.frame.max(1) as f64;
        writeln!(out, "time per frame: {milliseconds:.3} ms")?;
        Ok(writeln!(out, "checksum: {:016x}", game.checksum()?)?)
    }
}
