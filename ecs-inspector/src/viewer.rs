//! The program `ecs-recording`, which shows and compares recordings without their game.

use std::env;
use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::process::ExitCode;

use crate::inspector::{ContextStatus, Status};
use crate::recording::{Part, Summary};
use crate::request::{self, Answer, Job, Reply, Request};
use crate::server::Server;
use crate::{Options, Recording, RecordingError, time_travel};

const USAGE: &str = "\
Opens recordings of ecs-inspector, without the game.

Usage: ecs-recording show FILE [--address HOST:PORT]
       ecs-recording diff FILE OTHER

  show  Print an address at which a browser shows the recording, until Ctrl-C
  diff  Name the first frame, system, entity and component that differ.
        The exit status is 0 if none does, 1 if one does, and 2 after an error";

/// The whole of `ecs-recording`.
#[must_use]
pub fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    run(&arguments).unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "error: {error}");
        ExitCode::from(2)
    })
}

fn run(arguments: &[OsString]) -> Result<ExitCode, Box<dyn Error>> {
    match arguments {
        _ if arguments.iter().any(|it| it == "--help" || it == "-h") => {
            writeln!(io::stdout(), "{USAGE}")?;
            Ok(ExitCode::SUCCESS)
        }
        [verb, file] if verb == "show" => show(file, Options::default()),
        [verb, file, option, address] | [verb, option, address, file]
            if verb == "show" && option == "--address" =>
        {
            show(file, Options::default().address(address.to_string_lossy()))
        }
        [verb, first, second] if verb == "diff" => diff(first, second),
        _ => Err(format!("these arguments are not understood\n\n{USAGE}").into()),
    }
}

fn diff(first: &OsStr, second: &OsStr) -> Result<ExitCode, Box<dyn Error>> {
    let (first, second) = (Recording::from_file(first)?, Recording::from_file(second)?);
    if let Some(difference) = first.diff(&second)? {
        writeln!(io::stdout(), "{difference}")?;
        return Ok(ExitCode::FAILURE);
    }
    let (from, to) =
        (first.first_frame.max(second.first_frame), first.last_frame.min(second.last_frame));
    writeln!(io::stdout(), "no difference in frames {from} to {to}")?;
    let unrecorded = first.unrecorded();
    if !unrecorded.is_empty() {
        writeln!(
            io::stdout(),
            "not recorded: {}",
            crate::value::printable(&unrecorded.join(", "))
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

fn show(file: &OsStr, options: Options) -> Result<ExitCode, Box<dyn Error>> {
    let recording = Recording::from_file(file)?;
    let count = |(place, name): (usize, &String)| {
        let state = recording.state(place, recording.positions().end, Part::Entities(&[]))?;
        Ok(ContextStatus { name: name.clone(), entities: state.living.len() })
    };
    let contexts = recording.about.contexts.iter().enumerate().map(count);
    let contexts: Vec<_> = contexts.collect::<Result<_, RecordingError>>()?;
    let server = Server::start(&options.read_only(true))?;
    writeln!(io::stderr(), "Inspector: {}", server.url)?;
    for Job { request, answer } in &server.jobs {
        _ = answer.send(reply(&recording, &contexts, request));
    }
    Ok(ExitCode::SUCCESS)
}

fn reply(recording: &Recording, contexts: &[ContextStatus], request: Request) -> Answer {
    match request {
        Request::Status => Ok(Reply::new(Status {
            program: recording.about.program.clone(),
            frame: recording.last_frame,
            frame_times: Default::default(),
            paused: true,
            read_only: true,
            is_file: true,
            contexts: contexts.to_vec(),
            time_travel: time_travel::Status {
                recording: Some(Summary::of(recording)),
                ..Default::default()
            },
        })),
        Request::Past { question } => Ok(question.answer(recording.clone())),
        Request::Export => Ok(request::export(recording.clone())),
        _ => Err("this is a recording, and no game is running".into()),
    }
}
