//! The command line.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

const USAGE: &str = "\
Runs a battle without graphics, and prints a checksum of how it ends.

Usage: arena [OPTIONS]

  --entities N  How many units there are at the start (default: 100000)
  --frames N    How many frames to run (default: 600, or an hour's with --inspect)
  --seed N      The same seed gives the same battle (default: 1)
  --threads N   How many threads to use; the battle is the same on any (default: one per core)
  --inspect     Run at 60 frames a second, and print the address of the inspector
  --paused      Like --inspect, but wait for its page before the first frame
  -h, --help    Print this text";

pub struct Options {
    pub entities: u32,
    pub frames: u32,
    pub seed: u64,
    /// Zero for one per core.
    pub threads: usize,
    pub inspect: bool,
    pub paused: bool,
}

impl Options {
    /// Ends the program if the arguments are wrong, or ask for help.
    pub fn from_command_line() -> Self {
        Self::parse(lexopt::Parser::from_env()).unwrap_or_else(|error| {
            eprintln!("error: {error}\n\n{USAGE}");
            std::process::exit(2)
        })
    }

    fn parse(mut parser: lexopt::Parser) -> Result<Self, lexopt::Error> {
        use lexopt::Arg::{Long, Short};

        let mut options = Self {
            entities: 100_000,
            frames: 0,
            seed: 1,
            threads: 0,
            inspect: false,
            paused: false,
        };
        let mut frames = None;
        let parser = &mut parser;
        while let Some(argument) = parser.next()? {
            match argument {
                Long("entities") => options.entities = number(parser, "entities", 0..=20_000_000)?,
                Long("frames") => frames = Some(number(parser, "frames", 0..=u32::MAX)?),
                Long("seed") => options.seed = number(parser, "seed", 0..=u64::MAX)?,
                Long("threads") => options.threads = number(parser, "threads", 1..=256)?,
                Long("inspect") => options.inspect = true,
                Long("paused") => (options.inspect, options.paused) = (true, true),
                Short('h') | Long("help") => {
                    println!("{USAGE}");
                    std::process::exit(0)
                }
                _ => return Err(argument.unexpected()),
            }
        }
        options.frames = frames.unwrap_or(if options.inspect { 60 * 60 * 60 } else { 600 });
        Ok(options)
    }
}

fn number<N: FromStr + PartialOrd + Display>(
    parser: &mut lexopt::Parser,
    option: &str,
    range: RangeInclusive<N>,
) -> Result<N, lexopt::Error> {
    let text = parser.value()?;
    let number = text.to_str().and_then(|text| text.parse().ok());
    number.filter(|number| range.contains(number)).ok_or_else(|| {
        let (least, most) = (range.start(), range.end());
        format!("--{option} takes a whole number from {least} to {most}, not {text:?}").into()
    })
}
