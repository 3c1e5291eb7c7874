//! The command line.

use ecs_examples::arguments::{number, parse_or_exit};
use lexopt::ValueExt;
use std::net::{Ipv4Addr, SocketAddr};

const USAGE: &str = "\
Units gather supplies on a server's map, and each client sees only what is near its own.

Usage: outpost [OPTIONS]           Start a server and a bot for each player, each as a process
       outpost server [OPTIONS]    Print a token for each player, and wait for them all
       outpost client [--manual]   Read a token as the first line of input, and play

  --players N       How many clients play (default: 3)
  --ticks N         How long the round lasts, at 50 ticks a second (default: 150)
  --listen ADDRESS  Where the server listens (default: a free port on 127.0.0.1)
  --manual          Draw the map, and steer by typing
  -h, --help        Print this text";

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    All,
    Server,
    Client,
}

pub struct Options {
    pub role: Role,
    pub players: u64,
    pub ticks: u32,
    pub listen: SocketAddr,
    pub is_manual: bool,
}

impl Options {
    /// Ends the program if the arguments are wrong, or ask for help.
    pub fn from_command_line() -> Self {
        parse_or_exit(USAGE, Self::parse)
    }

    fn parse(parser: &mut lexopt::Parser) -> Result<Self, lexopt::Error> {
        use lexopt::Arg::{Long, Short, Value};

        let listen = (Ipv4Addr::LOCALHOST, 0).into();
        let mut options =
            Self { role: Role::All, players: 3, ticks: 150, listen, is_manual: false };
        let mut has_server_option = false;
        while let Some(argument) = parser.next()? {
            has_server_option |= matches!(argument, Long("players" | "ticks" | "listen"));
            match argument {
                Value(role) if role == "server" => options.role = Role::Server,
                Value(role) if role == "client" => options.role = Role::Client,
                Long("players") => options.players = number(parser, "players", 1..=36)?,
                Long("ticks") => options.ticks = number(parser, "ticks", 1..=u32::MAX)?,
                Long("listen") => options.listen = parser.value()?.parse()?,
                Long("manual") => options.is_manual = true,
                Short('h') | Long("help") => {
                    println!("{USAGE}");
                    std::process::exit(0)
                }
                _ => return Err(argument.unexpected()),
            }
        }
        match options.role {
            Role::Client if has_server_option => Err("a client takes only --manual".into()),
            Role::All | Role::Server if options.is_manual => Err("--manual is for a client".into()),
            _ => Ok(options),
        }
    }
}
