//! What the program prints. It only reads the game.

use crate::components::{GameContext, GameMatcher, Poisoned, Score, Team};
use std::io::{self, Write};
use std::time::Duration;

/// Prints a line after each tenth of the frames.
pub fn progress(game: &GameContext, frame: u32, frames: u32) -> io::Result<()> {
    if frame % frames.div_ceil(10) != 0 && frame != frames {
        return Ok(());
    }
    let standing = |side| game.query::<&Team>().iter().filter(|&&team| team == side).count();
    let (red, blue) = (standing(Team::Red), standing(Team::Blue));
    let poisoned = game.query::<&Poisoned>().iter().count();
    let digits = frames.to_string().len();
    writeln!(
        io::stdout(),
        "frame {frame:digits$}/{frames}: {red} red, {blue} blue, {poisoned} poisoned"
    )
}

pub fn result(game: &GameContext, per_frame: Option<Duration>) -> io::Result<()> {
    let (mut out, Score { red, blue }) = (io::stdout(), game.score());
    writeln!(out, "score: red {red}, blue {blue}")?;
    if let Some(time) = per_frame {
        writeln!(out, "time per frame: {:.3} ms", time.as_secs_f64() * 1000.0)?;
    }
    writeln!(out, "checksum: {:016x}", checksum(game))
}

/// An FNV-1a hash of the score and of every unit. The same seed always gives the same one.
fn checksum(game: &GameContext) -> u64 {
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let mut mix = |bytes: &[u8]| {
        for &byte in bytes {
            hash = (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
        }
    };
    mix(&game.score().red.to_le_bytes());
    mix(&game.score().blue.to_le_bytes());
    for id in game.entities(GameMatcher::team()) {
        let unit = game.entity(id);
        mix(&id.to_bits().to_le_bytes());
        mix(&[*unit.team() as u8]);
        for number in [unit.position().x, unit.position().y, unit.velocity().x, unit.velocity().y] {
            mix(&number.to_le_bytes());
        }
        mix(&unit.health().0.to_le_bytes());
        mix(&unit.try_poisoned().map_or(0, |poisoned| poisoned.steps_left).to_le_bytes());
    }
    hash
}
