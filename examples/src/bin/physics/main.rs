//! A yard of rapier2d bodies, kept in step with components both ways.
//!
//! Read `components`, then `sync`, `rules` and `yard`. Only this file uses macroquad.

mod components;
mod rules;
mod sync;
#[cfg(test)]
mod tests;
mod yard;

use components::{Colour, Held, Motor, Pose, STEP_SECONDS, Shape};
use ecs_core::FixedStep;
use ecs_examples::window::*;
use macroquad::prelude::*;
use std::time::Duration;
use yard::Yard;

const SIZE: Vec2 = vec2(892.0, 588.0);
const ORIGIN: Vec2 = vec2(SIZE.x / 2.0, SIZE.y - 70.0);
/// Pixels to the metre. On the screen y points down.
const SCALE: Vec2 = vec2(54.0, -54.0);
const HELP: &str = "Click for a ball, drag to throw, right-click to destroy. R resets.";

fn main() {
    open("Physics", SIZE.x, SIZE.y, play());
}

async fn play() {
    let (mut yard, mut clock) =
        (Yard::new(), FixedStep::new(Duration::from_secs_f32(STEP_SECONDS)));
    yard.reset();
    while !is_key_pressed(KeyCode::Escape) {
        let Vec2 { x, y } = (Vec2::from(mouse_position()) - ORIGIN) / SCALE;
        if is_key_pressed(KeyCode::R) {
            yard.reset();
        }
        if is_mouse_button_pressed(MouseButton::Right) {
            yard.destroy_at(x, y);
        }
        if is_mouse_button_pressed(MouseButton::Left) {
            yard.grab(x, y);
        }
        if is_mouse_button_down(MouseButton::Left) {
            yard.drag_to(x, y);
        } else {
            yard.release();
        }
        for _ in 0..clock.advance(frame_time()) {
            yard.step();
        }
        draw(&yard);
        next_frame().await;
    }
}

fn on_screen(point: Vec2) -> Vec2 {
    ORIGIN + point * SCALE
}

fn draw(yard: &Yard) {
    let (game, physics) = (&yard.contexts.game, &yard.contexts.physics);
    clear_background(BACKGROUND);
    for (pose, shape, colour) in game.query::<(&Pose, &Shape, Option<&Colour>)>() {
        draw_shape(pose, *shape, colour.map_or(RAISED, |colour| COLOURS[usize::from(colour.0)]));
    }
    for pose in game.query::<&Pose>().with::<Motor>() {
        draw_shape(pose, Shape::Ball { radius: 0.1 }, MUTED);
    }
    for (pose, held) in game.query::<(&Pose, &Held)>() {
        let (from, to) = (on_screen(vec2(pose.x, pose.y)), on_screen(vec2(held.x, held.y)));
        draw_line(from.x, from.y, to.x, to.y, 2.0, BRIGHT);
        draw_circle(to.x, to.y, 4.0, BRIGHT);
    }
    let figures = format!("{} entities    {} bodies", game.len(), physics.bodies.len());
    draw_header("Physics", HELP, &figures);
}

fn draw_shape(pose: &Pose, shape: Shape, colour: Color) {
    let turn = Vec2::from_angle(pose.angle);
    let place = |offset: Vec2| on_screen(vec2(pose.x, pose.y) + turn.rotate(offset));
    let shade = mix(colour, BACKGROUND, 0.3);
    match shape {
        Shape::Ball { radius } => {
            // The spot shows it rolling.
            let (centre, spot) = (place(Vec2::ZERO), place(vec2(radius * 0.55, 0.0)));
            draw_poly(centre.x, centre.y, 40, radius * SCALE.x, 0.0, colour);
            draw_circle(spot.x, spot.y, radius * SCALE.x * 0.2, shade);
        }
        Shape::Block { width, height } => {
            let corners = [vec2(1.0, 1.0), vec2(-1.0, 1.0), vec2(-1.0, -1.0), vec2(1.0, -1.0)];
            let half = vec2(width, height) / 2.0;
            draw_convex(&corners.map(|corner| place(corner * half)), shade);
            draw_convex(&corners.map(|corner| place(corner * (half - 0.05))), colour);
        }
    }
}
