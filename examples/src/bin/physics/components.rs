//! The game's data. Lengths are in metres, angles in radians, and y points up.

use ecs_core::prelude::*;
use rapier2d::prelude::{PhysicsWorld, RigidBodyHandle};

/// The step that rapier takes unless told otherwise.
pub const STEP_SECONDS: f32 = 1.0 / 60.0;

context!(pub Game);

#[derive(Contexts, Default)]
pub struct Contexts {
    pub game: GameContext,
    /// A field of its own, so that a system can borrow it together with the context.
    #[contexts(skip)]
    pub physics: PhysicsWorld,
}

/// An entity with a `Shape`, a `Motion` and a `Pose` gets a body.
#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
pub enum Shape {
    Ball { radius: f32 },
    Block { width: f32, height: f32 },
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[context(Game)]
pub enum Motion {
    /// Falls, and is pushed about.
    Free,
    /// Moves only when its `Pose` is written, and pushes what is in its way.
    Driven,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[context(Game)]
pub struct Pose {
    pub x: f32,
    pub y: f32,
    pub angle: f32,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[context(Game)]
pub struct Velocity {
    pub x: f32,
    pub y: f32,
}

/// The entity's counterpart in rapier. Only `sync` writes it.
#[derive(Component, Debug)]
#[context(Game)]
#[component(transient)]
pub struct Body(pub RigidBodyHandle);

/// A place in the palette.
#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
pub struct Colour(pub u8);

/// Turns the entity by so many radians a second.
#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
pub struct Motor(pub f32);

/// The player is pulling the entity towards this point.
#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
#[component(unique)]
pub struct Held {
    pub x: f32,
    pub y: f32,
}
