//! Movement: units walk, and the grid follows them.

use crate::components::*;
use ecs_core::prelude::*;

pub fn feature() -> Feature<Contexts> {
    Feature::new("movement").add(walk).add(update_cells)
}

/// A system can be a plain function. This one spreads its loop over the threads.
fn walk(Contexts { game, field, .. }: &mut Contexts) {
    game.query_mut::<(&mut Position, &Velocity)>().par_for_each(|(position, velocity)| {
        position.x = wrapped(position.x + velocity.x, field.width);
        position.y = wrapped(position.y + velocity.y, field.width);
    });
}

/// Whoever leaves the field on one side comes back on the other.
fn wrapped(coordinate: f32, width: f32) -> f32 {
    if (0.0..width).contains(&coordinate) { coordinate } else { coordinate.rem_euclid(width) }
}

/// `Mut` counts as a change only if it is written through, so the index and the reactive systems
/// hear of just those units that have crossed a line.
fn update_cells(game: &mut GameContext) {
    game.query_mut::<(Mut<Cell>, &Position)>().for_each(|(mut cell, position)| {
        if *cell != Cell::at(position) {
            *cell = Cell::at(position);
        }
    });
}
