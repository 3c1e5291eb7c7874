//! The game's data. Lengths are in pixels, and times in seconds.

use ecs_core::prelude::*;
use ecs_core::spatial::SpatialIndex;

pub const STEP_SECONDS: f32 = 1.0 / 120.0;
/// The width and height of the room.
pub const ROOM: [f32; 2] = [840.0, 500.0];
/// No box has a longer side.
pub const LARGEST: f32 = 52.0;

context!(pub Game);

#[derive(Contexts)]
pub struct Contexts {
    pub game: GameContext,
    /// The boxes by their centres. No system has to keep it up to date.
    #[contexts(skip)]
    pub grid: SpatialIndex<Game>,
}

impl Contexts {
    pub fn new() -> Self {
        let mut game = GameContext::new();
        let grid = game.create_spatial_index(GameMatcher::size(), LARGEST, |at: &Position| at.0);
        game.set_wall_momentum([0.0; 2]);
        Self { game, grid }
    }
}

/// The centre of a box. It is an array so that one piece of code serves both axes.
#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
pub struct Position(pub [f32; 2]);

#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
pub struct Velocity(pub [f32; 2]);

/// The length of a box's side.
#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
pub struct Size(pub f32);

impl Size {
    pub fn half(self) -> f32 {
        self.0 / 2.0
    }

    pub fn mass(self) -> f32 {
        self.0 * self.0
    }
}

/// A place in the palette.
#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
pub struct Colour(pub u8);

/// The box has just been hit. It fades from 1 to 0.
#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
pub struct Glow(pub f32);

/// Two boxes that overlap. A contact is an entity of its own, and lasts for one step.
#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
#[component(whole, cleanup = destroy)]
pub struct Contact {
    pub a: GameEntity,
    pub b: GameEntity,
    /// The axis along which they overlap least.
    pub axis: usize,
    /// 1 if `b` is further along that axis than `a`, and otherwise -1.
    pub direction: f32,
    pub depth: f32,
}

/// All the momentum that the walls have taken. With that of the boxes it makes a constant.
#[derive(Component, Clone, Copy, Debug)]
#[context(Game)]
#[component(unique)]
pub struct WallMomentum(pub [f32; 2]);
