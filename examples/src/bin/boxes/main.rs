//! Boxes that bounce off four walls and each other.
//!
//! Read `components`, then `room`, `movement` and `collisions`. Only this file uses macroquad.

mod collisions;
mod components;
mod movement;
mod room;
#[cfg(test)]
mod tests;

use components::{Colour, Glow, Position, ROOM, STEP_SECONDS, Size};
use ecs_core::FixedStep;
use ecs_examples::window::*;
use macroquad::prelude::*;
use room::Room;
use std::time::Duration;

const FLOOR: Rect = Rect::new(26.0, 62.0, ROOM[0], ROOM[1]);
/// Any more would not fit in the room.
const MOST_BOXES: usize = 400;

fn main() {
    open("Boxes", FLOOR.right() + FLOOR.x, FLOOR.bottom() + FLOOR.x, play());
}

async fn play() {
    let (mut room, mut clock) =
        (Room::new(1), FixedStep::new(Duration::from_secs_f32(STEP_SECONDS)));
    room.scatter(90);
    while !is_key_pressed(KeyCode::Escape) {
        let pointer = Vec2::from(mouse_position());
        let (inside, point) = (FLOOR.contains(pointer), (pointer - FLOOR.point()).to_array());
        if inside && is_held(MouseButton::Left) && room.box_count() < MOST_BOXES {
            room.add_box(point);
        }
        if inside && is_held(MouseButton::Right) {
            room.remove_near(point, 24.0);
        }
        for _ in 0..clock.advance(frame_time()) {
            room.step();
        }
        draw(&room);
        next_frame().await;
    }
}

/// A click that begins and ends within one frame counts too.
fn is_held(button: MouseButton) -> bool {
    is_mouse_button_down(button) || is_mouse_button_pressed(button)
}

fn draw(room: &Room) {
    clear_background(BACKGROUND);
    let figures = format!("{} boxes    energy {:.1}", room.box_count(), room.energy() / 1e6);
    draw_header("Boxes", "The left button adds boxes, and the right removes them.", &figures);
    draw_rounded(
        Rect::new(FLOOR.x - 6.0, FLOOR.y - 6.0, FLOOR.w + 12.0, FLOOR.h + 12.0),
        8.0,
        RAISED,
    );
    draw_rectangle(FLOOR.x, FLOOR.y, FLOOR.w, FLOOR.h, PANEL);

    let boxes = room.contexts.game.query::<(&Position, &Size, &Colour, Option<&Glow>)>();
    for (position, size, colour, glow) in boxes {
        let corner = FLOOR.point() + Vec2::from(position.0) - size.half();
        let glow = glow.map_or(0.0, |glow| 0.7 * glow.0);
        let colour = mix(COLOURS[usize::from(colour.0)], WHITE, glow);
        draw_rounded(Rect::new(corner.x, corner.y, size.0, size.0), 3.0, colour);
    }
}
