//! The game's data. All of it is `Serialize`, which is what a checksum reads.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;

/// The width and height of the board.
pub const SIDE: i32 = 17;

context!(pub Game);

/// A place on the board. `entities_with_cell` says what is there.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[context(Game)]
#[component(index)]
pub struct Cell {
    pub x: i32,
    pub y: i32,
}

impl Cell {
    pub fn towards(self, heading: Heading) -> Self {
        let (x, y) = [(0, -1), (1, 0), (0, 1), (-1, 0)][heading as usize];
        Self { x: self.x + x, y: self.y + y }
    }

    pub fn is_on_board(self) -> bool {
        (0..SIDE).contains(&self.x) && (0..SIDE).contains(&self.y)
    }
}

/// The way in which the snake moves.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[context(Game)]
pub enum Heading {
    /// To the row before.
    Up,
    /// To the next column.
    Right,
    /// To the next row.
    Down,
    /// To the column before.
    Left,
}

impl Heading {
    /// Clockwise from the top.
    pub const ALL: [Self; 4] = [Self::Up, Self::Right, Self::Down, Self::Left];
}

/// The front of the snake.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Head {
    /// How many segments may follow it.
    pub length: u32,
}

/// The turns that the player has asked for. The head takes one at each step.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Turns(pub VecDeque<Heading>);

/// A segment never moves. The head leaves one behind at each step, and the oldest goes.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Segment {
    pub age: u32,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Apple;

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Score(pub u32);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Over;

/// The state of the random numbers.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Dice(pub u64);
