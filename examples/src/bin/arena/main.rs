//! A battle without graphics: two armies roam a field and poison each other.
//!
//! Read `components.rs` first, then `systems` below. Each feature has a file of its own.
//!
//! ```sh
//! cargo run --release -p ecs-examples -- --entities 100000 --frames 600 --seed 1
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

use components::Contexts;
use ecs_core::prelude::*;
use inspect::Spectator;
use options::Options;
use std::error::Error;
use std::io;
use std::process::ExitCode;
use std::time::{Duration, Instant};

/// The whole game. Systems run in the order in which they are added.
fn systems(options: &Options) -> Feature<Contexts> {
    Feature::new("arena")
        .add(setup::Deploy { units: options.entities, seed: options.seed })
        .add(input::feature(options.seed))
        .add(movement::feature())
        .add(combat::feature())
        .add(cleanup::feature())
}

fn play(options: &Options) -> Result<(), Box<dyn Error>> {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(options.threads).build_global();
    threads.map_err(|error| format!("cannot start {} threads: {error}", options.threads))?;

    let mut contexts = Contexts::default();
    let mut systems = systems(options);
    systems.initialize(&mut contexts);

    let mut spectator = options.inspect.then(|| Spectator::start(options.paused)).transpose()?;
    let mut elapsed = Duration::ZERO;
    for frame in 1..=options.frames {
        if let Some(spectator) = &mut spectator {
            spectator.wait(&mut contexts, &mut systems);
        }
        let start = Instant::now();
        systems.execute(&mut contexts);
        systems.cleanup(&mut contexts);
        elapsed += start.elapsed();
        report::progress(&contexts.game, frame, options.frames)?;
    }

    report::result(&contexts.game, elapsed.checked_div(options.frames))?;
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
