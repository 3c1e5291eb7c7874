//! The games that the browser test inspects. One prints its address, and ends when its input closes.

#[path = "../tests/inspector/battle.rs"]
mod battle;
#[path = "../tests/inspector/game.rs"]
mod game;

use std::sync::mpsc;
use std::time::Duration;
use std::{env, io, thread};

use ecs_core::ContextSet;
use ecs_core::prelude::*;
use ecs_inspector::{Inspector, Options};

/// Long, so that a browser on a loaded machine is not taken for one that has gone.
const PATIENCE: Duration = Duration::from_secs(60);

/// Also gives the page a float that JSON cannot hold.
fn leak(game::Contexts { game, input }: &mut game::Contexts) {
    input.create_entity();
    if let Some(hero) = game.entity_with_name("hero") {
        game.entity_mut(hero).replace_position(f32::NAN, 0.0);
    }
}

fn main() -> Result<(), ecs_inspector::Error> {
    let has = |flag: &str| env::args().any(|argument| argument == flag);
    let options = Inspector::options().read_only(has("--read-only")).record(has("--record"));
    if has("--battle") {
        return run(options.paused(true), battle::new(), |game| game.checksum().ok());
    }
    let crowd = env::args().find_map(|argument| argument.parse().ok()).unwrap_or(0);
    let (mut contexts, systems) = game::new(crowd);
    if has("--terrain") {
        let game = &mut contexts.game;
        game.create_with((game::Terrain(0.into()),));
        let orc = game.entity_with_name("orc").expect("it has been created");
        game.entity_mut(orc).add_fuel(5, 1);
    }
    run(options, (contexts, systems.add(leak)), |_| None)
}

/// Answers each line of its input with the checksum.
fn run<W: ContextSet + 'static>(
    options: Options,
    (mut contexts, mut systems): (W, Feature<W>),
    checksum: fn(&W) -> Option<u64>,
) -> Result<(), ecs_inspector::Error> {
    let mut inspector = options.timeout(PATIENCE).start()?;
    let (sender, lines) = mpsc::channel();
    let input = thread::spawn(move || io::stdin().lines().for_each(|line| _ = sender.send(line)));
    while !input.is_finished() {
        lines.try_iter().for_each(|_| println!("{:?}", checksum(&contexts)));
        if inspector.frame(&mut contexts, &mut systems) {
            systems.execute(&mut contexts);
            systems.cleanup(&mut contexts);
            thread::sleep(Duration::from_millis(16));
        }
    }
    Ok(())
}
