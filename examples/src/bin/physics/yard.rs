//! The whole simulation, and what the player can do to it.

use crate::components::*;
use crate::{rules, sync};
use ecs_core::prelude::*;

pub struct Yard {
    pub contexts: Contexts,
    systems: Feature<Contexts>,
    dropped: u8,
}

impl Yard {
    pub fn new() -> Self {
        let mut contexts = Contexts::default();
        let physics = sync::feature(&mut contexts.game);
        let systems = Feature::new("yard").add(rules::feature()).add(physics);
        Self { contexts, systems, dropped: 0 }
    }

    pub fn step(&mut self) {
        self.systems.execute(&mut self.contexts);
    }

    /// Clears the yard, and builds a floor, a ramp, a paddle and a pyramid.
    pub fn reset(&mut self) {
        self.contexts.game.destroy_all();
        self.add_beam(14.0, 0.0, -0.2, 0.0);
        self.add_beam(4.5, -5.0, 5.4, -0.3);
        let paddle = self.add_beam(3.0, -2.6, 2.0, 0.0);
        self.contexts.game.entity_mut(paddle).add_motor(1.5);
        for row in 0..6 {
            for column in 0..6 - row {
                let x = 1.6 + 0.8 * (f32::from(column) + f32::from(row) / 2.0);
                let y = 0.35 + 0.7 * f32::from(row);
                self.add_loose(Shape::Block { width: 0.7, height: 0.7 }, x, y, row);
            }
        }
    }

    pub fn add_beam(&mut self, width: f32, x: f32, y: f32, angle: f32) -> GameEntity {
        let mut beam = self.contexts.game.create_entity();
        beam.add_shape(Shape::Block { width, height: 0.4 }).add_motion(Motion::Driven);
        beam.add_pose(x, y, angle).id()
    }

    pub fn add_loose(&mut self, shape: Shape, x: f32, y: f32, colour: u8) -> GameEntity {
        let mut loose = self.contexts.game.create_entity();
        loose.add_shape(shape).add_motion(Motion::Free).add_colour(colour);
        loose.add_pose(x, y, 0.0).add_velocity(0.0, 0.0).id()
    }

    /// Takes hold of what is at a point, or of a new ball if nothing loose is there.
    pub fn grab(&mut self, x: f32, y: f32) {
        self.release();
        let id = self.loose_at(x, y).unwrap_or_else(|| {
            self.dropped = (self.dropped + 1) % 6;
            self.add_loose(Shape::Ball { radius: 0.42 }, x, y, self.dropped)
        });
        self.contexts.game.entity_mut(id).add_held(x, y);
    }

    pub fn drag_to(&mut self, x: f32, y: f32) {
        if self.contexts.game.has_held() {
            self.contexts.game.replace_held(x, y);
        }
    }

    pub fn release(&mut self) {
        // Through the entity, because `remove_held` on the context would destroy the holder.
        if let Some(id) = self.contexts.game.held_entity() {
            self.contexts.game.entity_mut(id).remove_held();
        }
    }

    pub fn destroy_at(&mut self, x: f32, y: f32) {
        if let Some(id) = self.loose_at(x, y) {
            self.contexts.game.destroy(id);
        }
    }

    fn loose_at(&self, x: f32, y: f32) -> Option<GameEntity> {
        // Until the next step, a body may belong to an entity that has been destroyed.
        let entity = self.contexts.game.try_entity(sync::entity_at(&self.contexts, x, y)?)?;
        (*entity.motion() == Motion::Free).then(|| entity.id())
    }
}
