//! Sets up the field and the armies.

use crate::components::{Cell, GameContext, Health, Position, Team, Velocity};
use ecs_core::prelude::*;

const CELLS_PER_UNIT: f32 = 2.0;
const TOP_SPEED: f32 = 2.0;

/// A system with settings or state is a struct. This one works in the initialize phase.
pub struct Deploy {
    pub units: u32,
    pub seed: u64,
}

impl System<GameContext> for Deploy {
    fn initialize(&mut self, game: &mut GameContext) {
        let width = (self.units as f32 * CELLS_PER_UNIT).sqrt().max(1.0);
        game.set_field(width);
        game.set_score(0, 0);

        let mut random = fastrand::Rng::with_seed(self.seed);
        game.create_batch((0..self.units).map(|number| {
            let team = if number % 2 == 0 { Team::Red } else { Team::Blue };
            let position = Position { x: random.f32() * width, y: random.f32() * width };
            let [x, y] = [(); 2].map(|()| (random.f32() * 2.0 - 1.0) * TOP_SPEED);
            (team, position, Cell::at(&position), Velocity { x, y }, Health(random.i32(60..=140)))
        }));
    }
}
