//! An authoritative server and its clients, over UDP. `server.rs` and `client.rs` are the parts to copy.
//!
//! ```sh
//! cargo run -p ecs-examples --bin outpost
//! cargo run -p ecs-examples --bin outpost -- server --players 1 --ticks 3000
//! cargo run -p ecs-examples --bin outpost -- client --manual
//! ```

mod client;
mod game;
mod options;
mod server;

use options::{Options, Role};
use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, ExitCode, Stdio};
use std::{env, io};

/// A process that ends with this one's `main`, however that returns.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Process {
    fn finish(&mut self, name: &str) -> Result<(), Box<dyn Error>> {
        if self.0.wait()?.success() { Ok(()) } else { Err(format!("{name} has failed").into()) }
    }
}

/// Starts a server, and a client for each token that it prints.
fn run_all(options: &Options) -> Result<(), Box<dyn Error>> {
    let program = env::current_exe()?;
    let mut server = Command::new(&program);
    server.args(env::args_os().skip(1)).arg("server").stdout(Stdio::piped());
    let mut server = Process(server.spawn()?);
    let mut output = BufReader::new(server.0.stdout.take().expect("it is piped"));
    let mut clients = Vec::new();
    for line in (&mut output).lines().take(1 + options.players as usize) {
        let line = line?;
        if line.starts_with("token") {
            let mut client =
                Command::new(&program).arg("client").stdin(Stdio::piped()).spawn().map(Process)?;
            writeln!(client.0.stdin.take().expect("it is piped"), "{line}")?;
            clients.push(client);
        } else {
            println!("{line}");
        }
    }
    clients.iter_mut().try_for_each(|client| client.finish("a client"))?;
    io::copy(&mut output, &mut io::stdout())?;
    server.finish("the server")
}

fn main() -> ExitCode {
    let options = Options::from_command_line();
    let played = match options.role {
        Role::All => run_all(&options),
        Role::Server => server::run(&options),
        Role::Client => client::run(&options),
    };
    match played {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
