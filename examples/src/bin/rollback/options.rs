//! The command line.

use ecs_examples::arguments::number;
use lexopt::ValueExt;
use std::net::{Ipv4Addr, SocketAddr};

const USAGE: &str = "\
Two bots play a small game under ggrs, which rolls it back again and again.

Usage: rollback [OPTIONS]                        Run ggrs's sync test
       rollback --player 0|1 [OPTIONS]           Play against another process over UDP

  --frames N          How many frames to play (default: 10000)
  --seed N            Both processes need the same (default: 1)
  --check-distance N  How far the sync test goes back at each frame (default: 7)
  --listen ADDRESS    Where this process listens (default: a free port on 127.0.0.1)
  --peer ADDRESS      Where the other listens (default: ask for it)
  -h, --help          Print this text";

pub struct Options {
    pub frames: i32,
    pub seed: u64,
    pub check_distance: usize,
    /// `None` for the sync test.
    pub player: Option<usize>,
    pub listen: SocketAddr,
    pub peer: Option<SocketAddr>,
}

impl Options {
    /// Ends the program if the arguments are wrong, or ask for help.
    pub fn from_command_line() -> Self {
        Self::parse(&mut lexopt::Parser::from_env()).unwrap_or_else(|error| {
            eprintln!("error: {error}\n\n{USAGE}");
            std::process::exit(2)
        })
    }

    fn parse(parser: &mut lexopt::Parser) -> Result<Self, lexopt::Error> {
        use lexopt::Arg::{Long, Short};

        let (mut frames, mut seed, mut check_distance) = (10_000, 1, 7);
        let (mut player, mut listen, mut peer) = (None, None, None);
        while let Some(argument) = parser.next()? {
            match argument {
                Long("frames") => frames = number(parser, "frames", 1..=100_000_000)?,
                Long("seed") => seed = number(parser, "seed", 0..=u64::MAX)?,
                Long("check-distance") => {
                    check_distance = number(parser, "check-distance", 0..=60)?
                }
                Long("player") => player = Some(number(parser, "player", 0..=1)?),
                Long("listen") => listen = Some(parser.value()?.parse()?),
                Long("peer") => peer = Some(parser.value()?.parse()?),
                Short('h') | Long("help") => {
                    println!("{USAGE}");
                    std::process::exit(0)
                }
                _ => return Err(argument.unexpected()),
            }
        }
        if player.is_none() && listen.or(peer).is_some() {
            return Err("--listen and --peer need --player".into());
        }
        let listen = listen.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        Ok(Self { frames, seed, check_distance, player, listen, peer })
    }
}
