//! All the game's data. Each `Component` derive generates methods such as `add_health` and
//! `is_dead`. The serde derives are for the checksum, and let the inspector edit and record a
//! value. `Clone` lets it take the game back to an earlier frame.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

context!(pub Game);
context!(pub Input);

/// What the systems run over. Each one takes just the parts that it needs.
#[derive(Contexts, Default)]
pub struct Contexts {
    pub game: GameContext,
    pub input: InputContext,
    #[contexts(skip)]
    pub field: Field,
}

/// The square that the battle is fought on.
#[derive(Default)]
pub struct Field {
    pub width: f32,
}

pub const STEPS_PER_SECOND: u32 = 60;

/// The side of a unit, or of an order.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[context(Game, Input)]
pub enum Team {
    Red,
    Blue,
}

/// In cells, from the corner of the field.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

/// In cells per step.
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

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Health(pub i32);

/// The poison that a unit has ready for its next attack.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Venom(pub u8);

/// The unit loses health at each step, until the poison wears off.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Poisoned {
    pub steps_left: u8,
}

/// A flag. The cleanup systems destroy the unit once every other system has had its turn.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(cleanup = destroy)]
pub struct Dead;

/// How many enemies each team has killed. It is unique, so the context has `score()`.
#[derive(Component, Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Score {
    pub red: u32,
    pub blue: u32,
}

/// An order to a team to turn. It lasts for one step.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Input)]
#[component(cleanup = destroy)]
pub enum Turn {
    Left,
    Right,
    About,
}

/// A message, which any `Clone` type can be. The score and the report each get every one.
#[derive(Clone)]
pub struct Killed(pub Team);
