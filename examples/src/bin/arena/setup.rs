//! Sets up the field and the armies.

use crate::components::*;
use ecs_core::prelude::*;

const CELLS_PER_UNIT: f32 = 2.0;
const TOP_SPEED: f32 = 2.0 / STEPS_PER_SECOND as f32;

/// A system with settings or state is a struct. This one works in the initialize phase.
pub struct Deploy {
    pub units: u32,
    pub seed: u64,
}

impl System<Contexts> for Deploy {
    fn initialize(&mut self, Contexts { game, field, .. }: &mut Contexts) {
        field.width = (self.units as f32 * CELLS_PER_UNIT).sqrt().max(1.0);
        game.set_score(0, 0);

        let mut random = fastrand::Rng::with_seed(self.seed);
        game.create_batch((0..self.units).map(|number| {
            let team = if number % 2 == 0 { Team::Red } else { Team::Blue };
            let position =
                Position { x: random.f32() * field.width, y: random.f32() * field.width };
            let [x, y] = [(); 2].map(|()| (random.f32() * 2.0 - 1.0) * TOP_SPEED);
            let health = Health(random.i32(60..=140));
            (team, Cell::at(&position), position, Velocity { x, y }, health, Venom(0))
        }));
    }
}
