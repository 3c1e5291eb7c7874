//! The game that the browser test inspects. It prints its address, and ends when its input closes.

#[path = "../tests/inspector/game.rs"]
mod game;

use std::time::Duration;
use std::{env, io, thread};

use ecs_core::prelude::*;
use ecs_inspector::Inspector;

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
    let read_only = env::args().any(|argument| argument == "--read-only");
    let crowd = env::args().find_map(|argument| argument.parse().ok()).unwrap_or(0);
    let (mut contexts, systems) = game::new(crowd);
    let mut systems = systems.add(leak);
    let mut inspector = Inspector::options().read_only(read_only).timeout(PATIENCE).start()?;
    let input = thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink()));
    while !input.is_finished() {
        if inspector.frame(&mut contexts, &mut systems) {
            systems.execute(&mut contexts);
            systems.cleanup(&mut contexts);
            thread::sleep(Duration::from_millis(16));
        }
    }
    Ok(())
}
