//! Drawing, and where things are on the screen. It reads the session and changes nothing.

use crate::components::{COLUMNS, Gem, Position, ROWS};
use crate::session::Session;
use crate::views::{Burst, Sprite};
use ecs_examples::window::*;
use macroquad::prelude::*;
use std::f32::consts::TAU;

const CELL: f32 = 62.0;
const MARGIN: f32 = 36.0;
const BOARD: Rect = Rect::new(MARGIN, MARGIN, COLUMNS as f32 * CELL, ROWS as f32 * CELL);
const SIDE: Rect = Rect::new(BOARD.x + BOARD.w + MARGIN, MARGIN - 10.0, 226.0, BOARD.h + 20.0);
pub const WIDTH: f32 = SIDE.x + SIDE.w + MARGIN - 10.0;
pub const HEIGHT: f32 = BOARD.h + 2.0 * MARGIN;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Button {
    Undo,
    Save,
    Load,
    New,
}

impl Button {
    pub const ALL: [Self; 4] = [Self::Undo, Self::Save, Self::Load, Self::New];

    pub fn key(self) -> KeyCode {
        match self {
            Self::Undo => KeyCode::U,
            Self::Save => KeyCode::S,
            Self::Load => KeyCode::L,
            Self::New => KeyCode::N,
        }
    }

    pub fn rect(self) -> Rect {
        let from_bottom = (Self::ALL.len() - self as usize) as f32;
        Rect::new(SIDE.x, SIDE.bottom() + 8.0 - from_bottom * 50.0, SIDE.w, 42.0)
    }
}

pub fn cell_under(point: Vec2) -> Option<Position> {
    let cells = ((point - BOARD.point()) / CELL).floor();
    let cell = Position { x: cells.x as i32, y: ROWS - 1 - cells.y as i32 };
    cell.is_on_board().then_some(cell)
}

fn centre_of(x: f32, y: f32) -> Vec2 {
    vec2(BOARD.x + (x + 0.5) * CELL, BOARD.bottom() - (y + 0.5) * CELL)
}

fn square(centre: Vec2, side: f32) -> Rect {
    Rect::new(centre.x - side / 2.0, centre.y - side / 2.0, side, side)
}

pub fn frame(session: &Session, pointer: Vec2, message: &str) {
    clear_background(BACKGROUND);
    draw_rounded(square(BOARD.center(), BOARD.w + 20.0), 18.0, PANEL);
    for cell in Position::all() {
        let playable = || session.contexts.piece_at(cell).is_some_and(|piece| piece.has_gem());
        let colour = if cell_under(pointer) == Some(cell) && playable() {
            mix(RAISED, BRIGHT, 0.15)
        } else {
            mix(PANEL, RAISED, if (cell.x + cell.y) % 2 == 0 { 0.4 } else { 0.2 })
        };
        draw_rounded(square(centre_of(cell.x as f32, cell.y as f32), CELL - 4.0), 10.0, colour);
    }
    session.stage.sprites.values().for_each(sprite);
    session.stage.bursts.iter().for_each(burst);
    side(session, pointer, message);
}

fn side(session: &Session, pointer: Vec2, message: &str) {
    let (middle, label) = (SIDE.center().x, session.stage.label);
    draw_centred("Match One", middle, SIDE.y + 38.0, 42, BRIGHT);
    for (at, gem) in Gem::ALL.into_iter().enumerate() {
        facets(gem, vec2(middle + (at as f32 - 2.5) * 30.0, SIDE.y + 66.0), 10.0);
    }

    draw_rounded(Rect::new(SIDE.x, SIDE.y + 98.0, SIDE.w, 122.0), 16.0, PANEL);
    draw_centred("SCORE", middle, SIDE.y + 128.0, 16, MUTED);
    let colour = mix(BRIGHT, COLOURS[2], label.pulse);
    let size = if label.score < 100_000 { 68 } else { 34 };
    draw_centred(&label.score.to_string(), middle, SIDE.y + 196.0, size, colour);

    for (at, line) in wrap_text(message, None, 15, 1.0, SIDE.w).lines().take(5).enumerate() {
        draw_centred(line, middle, SIDE.y + 244.0 + at as f32 * 18.0, 15, MUTED);
    }

    for button in Button::ALL {
        let (rect, enabled) = (button.rect(), button != Button::Undo || session.can_undo());
        let lit = if enabled && rect.contains(pointer) { 0.15 } else { 0.0 };
        draw_rounded(rect, 12.0, if enabled { mix(RAISED, BRIGHT, lit) } else { PANEL });
        let (baseline, ink) = (rect.y + 28.0, if enabled { BRIGHT } else { MUTED });
        draw_text(format!("{button:?}"), rect.x + 18.0, baseline, 20.0, ink);
        draw_rounded(square(vec2(rect.right() - 22.0, rect.center().y), 26.0), 7.0, BACKGROUND);
        let key = format!("{:?}", button.key());
        draw_centred(&key, rect.right() - 22.0, baseline - 2.0, 15, MUTED);
    }
}

fn sprite(sprite: &Sprite) {
    let centre = centre_of(sprite.x, sprite.y);
    match sprite.gem {
        Some(gem) => facets(gem, centre, sprite.size * CELL * 0.39),
        None => blocker(centre, sprite.size),
    }
}

/// Each gem has a shape of its own, so that the game does not depend on telling colours apart.
fn facets(gem: Gem, centre: Vec2, radius: f32) {
    let (sides, turn, stretch, drop) = match gem {
        Gem::Ruby => (4, 0.5, vec2(1.12, 1.12), 0.0),
        Gem::Amber => (6, 0.0, vec2(0.98, 1.02), 0.0),
        Gem::Topaz => (4, 0.0, vec2(0.88, 1.06), 0.0),
        Gem::Emerald => (8, 0.5, vec2(0.98, 0.98), 0.0),
        Gem::Sapphire => (5, 0.0, vec2(1.02, 1.02), 0.08),
        Gem::Amethyst => (3, 0.0, vec2(1.14, 1.14), 0.26),
    };
    let (centre, colour) = (centre + vec2(0.0, drop * radius), COLOURS[gem as usize]);
    let spokes: Vec<Vec2> = (0..sides)
        .map(|at| Vec2::from_angle(((at as f32 + turn) / sides as f32 - 0.25) * TAU))
        .map(|direction| direction * stretch * radius)
        .collect();
    let outline = |offset: Vec2, scale: f32| -> Vec<Vec2> {
        spokes.iter().map(|&spoke| centre + offset + spoke * scale).collect()
    };
    draw_convex(&outline(vec2(0.0, radius * 0.13), 1.03), BACKGROUND.with_alpha(0.7));
    for (&from, &to) in spokes.iter().zip(spokes.iter().cycle().skip(1)) {
        let light = (from + to).normalize_or_zero().dot(vec2(-0.55, -0.83));
        let tint = if light > 0.0 { WHITE } else { BACKGROUND };
        let shade = mix(colour, tint, 0.08 + light.abs() * 0.4);
        draw_triangle(centre, centre + from, centre + to, shade);
    }
    draw_convex(&outline(Vec2::ZERO, 0.58), colour);
}

fn blocker(centre: Vec2, size: f32) {
    let steel = Color::from_hex(0x6b7394);
    let plate = |offset: f32, side: f32, colour| {
        draw_rounded(square(centre + vec2(0.0, offset), side * size), 8.0 * size, colour);
    };
    plate(1.5, CELL - 6.0, mix(steel, BACKGROUND, 0.55));
    plate(-1.5, CELL - 6.0, steel);
    plate(-1.5, CELL - 26.0, mix(steel, BACKGROUND, 0.25));
    for corner in [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(-1.0, 1.0), vec2(1.0, 1.0)] {
        let rivet = centre + vec2(0.0, -1.5) + corner * (CELL / 2.0 - 10.0) * size;
        draw_circle(rivet.x, rivet.y, 2.5 * size, mix(steel, WHITE, 0.45));
    }
}

fn burst(&Burst { ref sprite, progress }: &Burst) {
    let Some(gem) = sprite.gem else { return };
    let (centre, left) = (centre_of(sprite.x, sprite.y), 1.0 - progress);
    let (reach, colour) = (CELL * (1.0 - left * left), mix(COLOURS[gem as usize], WHITE, 0.35));
    facets(gem, centre, CELL * 0.39 * left.powi(4));
    for at in 0..12 {
        let distance = if at % 2 == 0 { reach } else { reach * 0.65 };
        let shard = centre + Vec2::from_angle(at as f32 / 12.0 * TAU + 0.3) * distance;
        draw_poly(shard.x, shard.y, 3, 8.0 * left, at as f32 * 50.0 + progress * 200.0, colour);
    }
}
