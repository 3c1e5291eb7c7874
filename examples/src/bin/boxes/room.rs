//! The whole simulation, and what the player can do to it.

use crate::components::*;
use crate::{collisions, movement};
use ecs_core::prelude::*;

pub struct Room {
    pub contexts: Contexts,
    systems: Feature<Contexts>,
    random: fastrand::Rng,
}

impl Room {
    pub fn new(seed: u64) -> Self {
        let systems = Feature::new("boxes")
            .add(movement::fly)
            .add(collisions::feature())
            .add(movement::bounce_off_walls)
            .add(GameContext::cleanup_systems());
        Self { contexts: Contexts::new(), systems, random: fastrand::Rng::with_seed(seed) }
    }

    pub fn step(&mut self) {
        self.systems.execute(&mut self.contexts);
        self.systems.cleanup(&mut self.contexts);
    }

    pub fn add_box(&mut self, position: [f32; 2]) {
        let random = &mut self.random;
        self.contexts
            .game
            .create_entity()
            .add_position(position)
            .add_velocity([(); 2].map(|()| 240.0 * (random.f32() - 0.5)))
            .add_size(12.0 + (LARGEST - 12.0) * random.f32().powi(3))
            .add_colour(random.u8(..6));
    }

    pub fn scatter(&mut self, count: u32) {
        for _ in 0..count {
            let position = ROOM.map(|length| length * self.random.f32());
            self.add_box(position);
        }
    }

    /// Removes the boxes within `reach` of a point. The grid says which to look at.
    pub fn remove_near(&mut self, point: [f32; 2], reach: f32) {
        let Contexts { game, grid } = &mut self.contexts;
        let margin = reach + LARGEST / 2.0;
        for id in grid.in_box(game, point.map(|at| at - margin), point.map(|at| at + margin)) {
            let found = game.entity(id);
            let distance = |axis: usize| (found.position().0[axis] - point[axis]).abs();
            if distance(0).max(distance(1)) <= found.size().half() + reach {
                game.destroy(id);
            }
        }
    }

    pub fn box_count(&self) -> usize {
        self.contexts.game.query::<&Size>().iter().count()
    }

    /// The kinetic energy of all the boxes.
    pub fn energy(&self) -> f32 {
        let boxes = self.contexts.game.query::<(&Velocity, &Size)>().iter();
        boxes.fold(0.0, |sum, (Velocity([x, y]), size)| sum + size.mass() * (x * x + y * y) / 2.0)
    }
}
