//! Snake. This library is the whole game, and knows nothing of browsers.
//!
//! Read `components`, then `rules`. `exports.rs` offers it to the JavaScript in `page`.

mod components;
mod rules;
#[cfg(test)]
mod tests;

use components::*;
pub use components::{Heading, SIDE};
use ecs_core::prelude::*;

/// One game.
#[derive(Debug)]
pub struct Snake {
    game: GameContext,
    systems: Feature<GameContext>,
}

impl Snake {
    /// The seed decides where the apples fall.
    #[must_use]
    pub fn new(seed: u64) -> Self {
        let mut game = GameContext::new();
        rules::start(&mut game, seed);
        Self { game, systems: rules::feature() }
    }

    /// Asks for a turn to the left or right. Two can wait, so a quick U-turn is not lost.
    pub fn turn(&mut self, to: Heading) {
        for (&heading, Turns(turns)) in self.game.query_mut::<(&Heading, &mut Turns)>() {
            let from = turns.back().copied().unwrap_or(heading);
            if turns.len() < 2 && (from as u8 + to as u8) % 2 == 1 {
                turns.push_back(to);
            }
        }
    }

    /// Moves the snake by one cell, unless the game is over.
    pub fn step(&mut self) {
        if !self.is_over() {
            self.systems.execute(&mut self.game);
        }
    }

    /// How many apples have been eaten.
    #[must_use]
    pub fn score(&self) -> u32 {
        self.game.score().0
    }

    /// Whether the snake has crashed, or filled the board.
    #[must_use]
    pub fn is_over(&self) -> bool {
        self.game.is_over()
    }

    /// The column and row of each part of the snake, from head to tail.
    #[must_use]
    pub fn body(&self) -> Vec<(i32, i32)> {
        let parts = self.game.query::<(&Cell, Option<&Segment>)>().without::<Apple>();
        let mut parts: Vec<_> = parts.iter().collect();
        parts.sort_by_key(|(_, segment)| segment.map(|segment| segment.age));
        parts.iter().map(|(cell, _)| (cell.x, cell.y)).collect()
    }

    /// The column and row of the apple.
    #[must_use]
    pub fn apple(&self) -> Option<(i32, i32)> {
        let cell = self.game.entity(self.game.apple_entity()?).cell();
        Some((cell.x, cell.y))
    }

    /// Turns to the safe cell that is nearest to the apple.
    fn autopilot(&mut self) {
        let ((x, y), Some((to_x, to_y))) = (self.body()[0], self.apple()) else { return };
        let choices = Heading::ALL.map(|heading| (heading, Cell { x, y }.towards(heading)));
        let safe = choices.into_iter().filter(|&(_, cell)| rules::is_safe(&self.game, cell));
        let distance = |cell: Cell| (cell.x - to_x).abs() + (cell.y - to_y).abs();
        if let Some((heading, _)) = safe.min_by_key(|&(_, cell)| distance(cell)) {
            self.turn(heading);
        }
    }
}

/// Lets an autopilot play, starting again after each crash, and sums up every state on the way.
#[must_use]
pub fn checksum(seed: u64, steps: u32) -> u64 {
    let (mut snake, mut sum) = (Snake::new(seed), 0_u64);
    for _ in 0..steps {
        if snake.is_over() {
            let seed = snake.game.dice().0;
            rules::start(&mut snake.game, seed);
        }
        snake.autopilot();
        snake.step();
        sum = sum.rotate_left(1) ^ snake.game.checksum().expect("each component is Serialize");
    }
    sum
}
