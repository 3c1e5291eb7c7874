//! Match One: click a gem to remove it. Those above fall, new ones fill in, and blockers stay.
//!
//! Read `components`, then `rules`, `views` and `session`. Only this file and `draw` use macroquad.

mod components;
mod draw;
mod rules;
mod session;
#[cfg(test)]
mod tests;
mod views;

use draw::Button;
use macroquad::prelude::*;
use session::Session;
use std::error::Error;
use std::path::Path;
use std::process::ExitCode;

const SAVE_FILE: &str = "match-one.json";
const HINT: &str = "Click a gem to remove it.\nNothing falls past a blocker.";

fn main() -> ExitCode {
    let seed = match std::env::args().nth(1) {
        None => miniquad::date::now().to_bits(),
        Some(text) => match text.parse() {
            Ok(seed) => seed,
            Err(error) => {
                eprintln!("{text:?} is not a seed: {error}\nusage: match-one [SEED]");
                return ExitCode::FAILURE;
            }
        },
    };
    ecs_examples::window::open("Match One", draw::WIDTH, draw::HEIGHT, play(seed));
    ExitCode::SUCCESS
}

async fn play(seed: u64) {
    let mut session = Session::new(seed);
    let mut message = HINT.to_owned();
    while !is_key_pressed(KeyCode::Escape) {
        let pointer = Vec2::from(mouse_position());
        let clicked = is_mouse_button_pressed(MouseButton::Left);
        if clicked && let Some(cell) = draw::cell_under(pointer) {
            session.click(cell);
            message = HINT.to_owned();
        }
        for button in Button::ALL {
            if is_key_pressed(button.key()) || clicked && button.rect().contains(pointer) {
                message = press(&mut session, button);
            }
        }
        session.update(get_frame_time().min(0.05));
        draw::frame(&session, pointer, &message);
        next_frame().await;
    }
}

/// Returns what to tell the player.
fn press(session: &mut Session, button: Button) -> String {
    let path = Path::new(SAVE_FILE);
    match button {
        Button::Undo => session.undo(),
        Button::New => session.restart(),
        Button::Save => return report(session.save(path), "Saved", "Cannot save"),
        Button::Load => return report(session.load(path), "Loaded", "Cannot load"),
    }
    HINT.to_owned()
}

fn report(result: Result<(), Box<dyn Error>>, success: &str, failure: &str) -> String {
    let Err(error) = result else { return format!("{success} {SAVE_FILE}.") };
    let message = format!("{failure} {SAVE_FILE}: {error}");
    // The window has room for only a few lines.
    eprintln!("{message}");
    message
}
