//! A battle without graphics: two armies roam a field and poison each other.
//!
//! Read `components.rs` first, then `systems` below. Each feature has a file of its own.
//!
//! ```sh
//! cargo run --release -p ecs-examples -- --entities 100000 --frames 600 --seed 1
//! cargo run --release -p ecs-examples -- --inspect
//! ```

mod cleanup;
mod combat;
mod components;
mod input;
mod inspect;
mod movement;
mod options;
mod report;
mod setup;

use components::{Contexts, STEPS_PER_SECOND};
use ecs_core::prelude::*;
use inspect::Spectator;
use options::Options;
use report::Report;
use std::error::Error;
use std::io;
use std::process::ExitCode;
use std::time::Instant;

/// The whole game. Systems run in the order in which they are added, once for each step that is
/// due. So the battle is the same at any frame rate.
fn systems(options: &Options) -> Feature<Contexts> {
    let (mut clock, frame_time) = (FixedStep::per_second(STEPS_PER_SECOND), options.frame_time());
    Feature::new("arena")
        .fixed_step(move |_| clock.advance(frame_time))
        .add(setup::Deploy { units: options.entities, seed: options.seed })
        .add(input::feature(options.seed))
        .add(movement::feature())
        .add(combat::feature())
        .add(cleanup::feature())
}

fn play(options: &Options) -> Result<(), Box<dyn Error>> {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(options.threads).build_global();
    threads.map_err(|error| format!("cannot start the threads: {error}"))?;

    let mut contexts = Contexts::default();
    let mut systems = systems(options);
    systems.initialize(&mut contexts);

    let mut report = Report::new(&mut contexts.game, options.frames);
    let mut spectator = options.inspect.then(|| Spectator::start(options)).transpose()?;
    let recorder = options.record.as_ref().map(|_| inspect::recorder(options, &contexts));
    let mut recorder = recorder.transpose()?;
    while !report.is_complete() {
        if let Some(spectator) = &mut spectator {
            spectator.wait(&mut contexts, &mut systems);
        }
        let start = Instant::now();
        if let Some(recorder) = &mut recorder {
            recorder.frame(&mut contexts, &mut systems);
        }
        systems.execute(&mut contexts);
        systems.cleanup(&mut contexts);
        report.frame(&mut contexts.game, start.elapsed())?;
    }

    report.result(&contexts.game)?;
    if let Some((mut recorder, file)) = recorder.zip(options.record.as_ref()) {
        recorder.recording(&mut contexts)?.to_file(file)?;
    }
    systems.tear_down(&mut contexts);
    Ok(())
}

fn main() -> ExitCode {
    match play(&Options::from_command_line()) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading the output, such as `head`, has seen enough.
        Err(error) if is_broken_pipe(&*error) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn is_broken_pipe(error: &(dyn Error + 'static)) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
