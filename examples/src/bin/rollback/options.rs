//! The command line.

use ecs_examples::arguments::{number, parse_or_exit};
use lexopt::ValueExt;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

const USAGE: &str = "\
Two bots play a small game under ggrs, which rolls it back again and again.

Usage: rollback [OPTIONS]                        Run ggrs's sync test
       rollback --player 0|1 [OPTIONS]           Play against another process over UDP

  --frames N          How many frames to play (default: 10000)
  --seed N            Both processes need the same (default: 1)
  --check-distance N  How far the sync test goes back at each frame (default: 7)
  --listen ADDRESS    Where this process listens (default: a free port on 127.0.0.1)
  --peer ADDRESS      Where the other listens (default: ask for it)
  --save FILE         Write an exact save in mid-game, and play on
  --save-at N         The frame of that save (default: half of --frames)
  --join FILE         Start the sync test from such a save, and end as its saver does
  -h, --help          Print this text";

pub struct Options {
    pub frames: i32,
    pub seed: u64,
    pub check_distance: usize,
    /// `None` for the sync test.
    pub player: Option<usize>,
    pub listen: SocketAddr,
    pub peer: Option<SocketAddr>,
    /// A frame, and the file to write at it.
    pub save: Option<(i32, PathBuf)>,
    pub join: Option<PathBuf>,
}

impl Options {
    /// Ends the program if the arguments are wrong, or ask for help.
    pub fn from_command_line() -> Self {
        parse_or_exit(USAGE, Self::parse)
    }

    fn parse(parser: &mut lexopt::Parser) -> Result<Self, lexopt::Error> {
        use lexopt::Arg::{Long, Short};

        let (mut frames, mut seed, mut check_distance) = (10_000, 1, 7);
        let (mut player, mut listen, mut peer) = (None, None, None);
        let (mut save, mut save_at, mut join) = (None, None, None);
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
                Long("save") => save = Some(PathBuf::from(parser.value()?)),
                Long("save-at") => save_at = Some(number(parser, "save-at", 1..=100_000_000)?),
                Long("join") => join = Some(PathBuf::from(parser.value()?)),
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
        if join.is_some() && (player.is_some() || save.is_some()) {
            return Err("--join goes with neither --player nor --save".into());
        }
        if save_at.is_some_and(|frame| save.is_none() || frame > frames) {
            return Err("--save-at needs --save, and a frame within --frames".into());
        }
        let save = save.map(|path| (save_at.unwrap_or((frames + 1) / 2), path));
        let listen = listen.unwrap_or((Ipv4Addr::LOCALHOST, 0).into());
        Ok(Self { frames, seed, check_distance, player, listen, peer, save, join })
    }
}
