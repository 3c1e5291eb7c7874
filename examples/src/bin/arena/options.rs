//! The command line.

use ecs_examples::arguments::{number, parse_or_exit};
use std::path::PathBuf;
use std::time::Duration;

const USAGE: &str = "\
Runs a battle without graphics, and prints a checksum of how it ends.

Usage: arena [OPTIONS]

  --entities N  How many units there are at the start (default: 100000)
  --frames N    How many frames to run (default: 600)
  --fps N       How many frames stand for a second, which is 60 steps of the battle (default: 60)
  --seed N      The same seed gives the same battle (default: 1)
  --threads N   How many threads to use; the battle is the same on any (default: one per core)
  --inspect     Print an address at which a browser shows the battle. It then runs in real time,
                and until Ctrl-C unless --frames is given
  --paused      Like --inspect, but wait for the page before the first frame
  --record FILE Record what each system changes, and write that to FILE at the end
  --follow N    With --record, record only the entity at index N
  -h, --help    Print this text";

#[derive(Default)]
pub struct Options {
    pub entities: u32,
    /// `None` for no end.
    pub frames: Option<u64>,
    pub fps: u64,
    pub seed: u64,
    /// Zero for one per core.
    pub threads: usize,
    pub inspect: bool,
    pub paused: bool,
    pub record: Option<PathBuf>,
    pub follow: Option<u32>,
}

impl Options {
    /// Ends the program if the arguments are wrong, or ask for help.
    pub fn from_command_line() -> Self {
        parse_or_exit(USAGE, Self::parse)
    }

    fn parse(parser: &mut lexopt::Parser) -> Result<Self, lexopt::Error> {
        use lexopt::Arg::{Long, Short};

        let mut options = Self { entities: 100_000, fps: 60, seed: 1, ..Self::default() };
        while let Some(argument) = parser.next()? {
            match argument {
                Long("entities") => options.entities = number(parser, "entities", 0..=20_000_000)?,
                Long("frames") => options.frames = Some(number(parser, "frames", 0..=u64::MAX)?),
                Long("fps") => options.fps = number(parser, "fps", 10..=1000)?,
                Long("seed") => options.seed = number(parser, "seed", 0..=u64::MAX)?,
                Long("threads") => options.threads = number(parser, "threads", 1..=256)?,
                Long("inspect") => options.inspect = true,
                Long("paused") => (options.inspect, options.paused) = (true, true),
                Long("record") => options.record = Some(parser.value()?.into()),
                Long("follow") => options.follow = Some(number(parser, "follow", 0..=u32::MAX)?),
                Short('h') | Long("help") => {
                    println!("{USAGE}");
                    std::process::exit(0)
                }
                _ => return Err(argument.unexpected()),
            }
        }
        if options.follow.is_some() && options.record.is_none() {
            return Err("--follow needs --record".into());
        }
        options.frames = options.frames.or((!options.inspect).then_some(600));
        if options.record.is_some() && options.frames.is_none() {
            return Err("--record needs an end; give --frames, or record from the page".into());
        }
        Ok(options)
    }

    /// The time that one frame stands for. A game with a window would measure it.
    pub fn frame_time(&self) -> Duration {
        Duration::from_nanos(1_000_000_000_u64.div_ceil(self.fps))
    }
}
