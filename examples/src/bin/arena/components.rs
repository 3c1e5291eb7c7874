//! All the game's data. Each derive generates methods such as `add_health` and `is_dead`.
//!
//! Serde is there so that the inspector can edit them.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

context!(pub Game);
context!(pub Input);

/// What the systems run over. One that needs a single context takes just that one.
#[derive(Contexts, Default)]
pub struct Contexts {
    pub game: GameContext,
    pub input: InputContext,
}

/// The time that one step of the game stands for.
pub const STEP_SECONDS: f32 = 1.0 / 60.0;

/// The side of a unit, or of an order.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[context(Game, Input)]
pub enum Team {
    Red,
    Blue,
}

/// In cells, from the corner of the field.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

/// In cells per second.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Velocity {
    pub x: f32,
    pub y: f32,
}

/// The square of the grid that a unit stands in. `entities_with_cell` finds all who stand there.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[context(Game)]
#[component(index)]
pub struct Cell {
    pub x: u16,
    pub y: u16,
}

impl Cell {
    pub fn at(position: &Position) -> Self {
        Self { x: position.x as u16, y: position.y as u16 }
    }
}

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Health(pub i32);

/// The unit loses health at each step, until the poison wears off.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Poisoned {
    pub steps_left: u32,
}

/// A flag. The cleanup systems destroy the unit once every other system has had its turn.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(cleanup = destroy)]
pub struct Dead;

/// The square field. It is unique, so the context has `field()`.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Field {
    pub width: f32,
}

/// How many enemies each team has killed.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Score {
    pub red: u32,
    pub blue: u32,
}

/// An order to a team. It lasts for one frame.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Input)]
#[component(cleanup = destroy)]
pub enum Order {
    TurnLeft,
    TurnRight,
    TurnAbout,
}
