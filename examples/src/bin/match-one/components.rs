//! The game's data, in three contexts: the board, the player's input, and what is left over.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

pub const COLUMNS: i32 = 8;
pub const ROWS: i32 = 8;

context!(pub Game);
context!(pub State);
context!(pub Input);

#[derive(Contexts)]
pub struct Contexts {
    pub game: GameContext,
    pub state: StateContext,
    pub input: InputContext,
    /// The pieces by cell. One that is `Destroyed` has left its cell, though it lives until cleanup.
    #[contexts(skip)]
    board: Index<Game, Position>,
}

impl Contexts {
    pub fn new() -> Self {
        let mut game = GameContext::new();
        let in_play = GameMatcher::position() & !GameMatcher::destroyed();
        let board = game.create_index(in_play, |piece| *piece.position());
        Self { game, state: StateContext::new(), input: InputContext::new(), board }
    }

    /// The pieces in a cell. The rules keep that to one at most.
    pub fn pieces_at(&self, cell: Position) -> &[GameEntity] {
        self.board.get(&self.game, &cell)
    }

    pub fn piece_at(&self, cell: Position) -> Option<GameEntityRef<'_>> {
        self.pieces_at(cell).first().map(|&id| self.game.entity(id))
    }
}

/// A cell of the board. Row 0 is at the bottom.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[context(Game)]
pub struct Position {
    pub x: i32,
    pub y: i32,
}

impl Position {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..ROWS).flat_map(|y| (0..COLUMNS).map(move |x| Self { x, y }))
    }

    pub fn is_on_board(self) -> bool {
        (0..COLUMNS).contains(&self.x) && (0..ROWS).contains(&self.y)
    }
}

/// A piece that can be clicked, and falls.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[context(Game)]
pub enum Gem {
    Ruby,
    Amber,
    Topaz,
    Emerald,
    Sapphire,
    Amethyst,
}

impl Gem {
    pub const ALL: [Self; 6] =
        [Self::Ruby, Self::Amber, Self::Topaz, Self::Emerald, Self::Sapphire, Self::Amethyst];
}

/// A piece that stays where it is. Nothing falls past it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Blocker;

/// Gives every system one frame in which to react to a piece that is going.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(cleanup = destroy)]
pub struct Destroyed;

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(State)]
#[component(unique)]
pub struct Score(pub u32);

/// The state of the random numbers. It is a component so that undo and saves include it.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(State)]
#[component(unique)]
pub struct Dice(pub u64);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Input)]
#[component(cleanup = destroy)]
pub struct Click(pub Position);

/// Asks for a fresh board.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Input)]
#[component(unique, cleanup = destroy)]
pub struct Restarting;
