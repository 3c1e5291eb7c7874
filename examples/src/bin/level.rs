//! Loads a hand-written level in JSON or RON, and prints its entities.
//!
//! ```sh
//! cargo run -p ecs-examples --bin level -- examples/levels/cave.json
//! ```
#![expect(dead_code, reason = "the fields are only printed")]

use ecs_core::prelude::*;
use serde::Deserialize;
use std::io::{self, Write};
use std::process::ExitCode;

context!(Game);

/// No two entities may have the same name.
#[derive(Component, Debug, Deserialize)]
#[context(Game)]
struct Name(#[primary_index] String);

/// Without `deny_unknown_fields`, serde would pass over a misspelt field.
#[derive(Component, Debug, Deserialize)]
#[context(Game)]
#[serde(deny_unknown_fields)]
struct Position {
    x: f32,
    y: f32,
}

#[derive(Component, Debug, Deserialize)]
#[context(Game)]
#[component(former_name = "hp")]
struct Health(u32);

#[derive(Component, Debug, Deserialize)]
#[context(Game)]
#[component(unique)]
struct Player;

#[derive(Component, Debug, Deserialize)]
#[context(Game)]
struct Locked;

/// In a file, an entity is named by its label.
#[derive(Component, Debug, Deserialize)]
#[context(Game)]
struct Opens(GameEntity);

#[derive(Component, Debug, Deserialize)]
#[context(Game)]
#[serde(deny_unknown_fields)]
enum Behaviour {
    Sleep,
    Guard(GameEntity),
    Patrol { radius: f32 },
}

fn print(game: &GameContext, ids: &[GameEntity]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    ids.iter().try_for_each(|&id| writeln!(out, "{:?}", game.entity(id)))?;
    writeln!(out, "entities: {}", game.len())
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [path] = &arguments[..] else {
        eprintln!("Usage: level FILE\n\nLoads a level in JSON or RON, and prints its entities.");
        return ExitCode::from(2);
    };
    let mut game = GameContext::new();
    match game.load_file(path) {
        Ok(report) if print(&game, report.entities()).is_ok() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
