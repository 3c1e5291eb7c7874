//! The game's data. `Clone` is for snapshots, and serde for checksums and saves.
//!
//! Everything that one frame hands to the next is a component, the dice too. So a snapshot of the
//! context is the whole game.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

context!(pub Game);

/// The board is this many cells each way, and wraps around.
pub const SIZE: u8 = 9;

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[context(Game)]
#[component(index)]
pub struct Cell(pub u8, pub u8);

impl Cell {
    pub fn step(self, direction: u8) -> Self {
        let (x, y) = [(1, 0), (0, 1), (SIZE - 1, 0), (0, SIZE - 1)][usize::from(direction % 4)];
        Self((self.0 + x) % SIZE, (self.1 + y) % SIZE)
    }
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Player(#[primary_index] pub u8);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Points(pub i32);

/// What a player does in one frame. This is all that goes over the network.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[context(Game)]
#[component(cleanup = remove)]
pub enum Action {
    #[default]
    Wait,
    Walk(u8),
    DropBomb,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Coin;

/// How many frames a bomb has left.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Fuse(pub u8);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Exploding;

/// The state of the random numbers.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Dice(pub u64);
