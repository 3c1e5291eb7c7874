//! Boxes on their own.

use crate::components::*;
use ecs_core::prelude::*;

pub fn fly(game: &mut GameContext) {
    game.query_mut::<(&mut Position, &Velocity)>().for_each(|(position, velocity)| {
        for axis in 0..2 {
            position.0[axis] += velocity.0[axis] * STEP_SECONDS;
        }
    });
}

/// With `Mut`, only the few boxes that touch a wall count as changed, and are indexed again.
pub fn bounce_off_walls(game: &mut GameContext) {
    let mut taken = game.wall_momentum().0;
    let boxes = game.query_mut::<(Mut<Position>, &mut Velocity, &Size)>();
    boxes.for_each(|(mut position, velocity, size)| {
        for axis in 0..2 {
            let inside = position.0[axis].clamp(size.half(), ROOM[axis] - size.half());
            let beyond = position.0[axis] - inside;
            if beyond != 0.0 {
                position.0[axis] = inside;
            }
            if beyond * velocity.0[axis] > 0.0 {
                taken[axis] += 2.0 * size.mass() * velocity.0[axis];
                velocity.0[axis] *= -1.0;
            }
        }
    });
    game.replace_wall_momentum(taken);
}
