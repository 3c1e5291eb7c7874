//! The spatial index: against brute force, at its edges, and in parallel systems.
#![allow(missing_docs, missing_debug_implementations)]

mod brute_force;
mod cases;
#[cfg(feature = "parallel")]
mod parallel;
mod property;

use ecs_core::prelude::*;
use ecs_core::spatial::SpatialIndex;
use serde::{Deserialize, Serialize};

context!(pub Game);

/// An index in two dimensions leaves out the last coordinate.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Position(pub [f32; 3]);

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Health(pub u32);

#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Hidden;

fn point_of<const D: usize>(position: &Position) -> [f32; D] {
    std::array::from_fn(|axis| position.0[axis])
}

/// A context with an entity at each point, and an index of them.
fn plane(
    points: impl IntoIterator<Item = [f32; 2]>,
) -> (GameContext, SpatialIndex<Game>, Vec<GameEntity>) {
    let mut game = GameContext::new();
    let grid = game.create_spatial_index(GameMatcher::position(), 8.0, point_of);
    let ids = game.create_batch(points.into_iter().map(|[x, y]| (Position([x, y, 0.0]),)));
    (game, grid, ids)
}
