//! The game itself. It writes components and destroys entities, and knows nothing of rapier.

use crate::components::*;
use ecs_core::prelude::*;

/// Whatever falls below this is gone.
const ABYSS: f32 = -4.0;
/// The speed of a held entity, for each metre that it has to go.
const PULL: f32 = 12.0;

pub fn feature() -> Feature<GameContext> {
    Feature::new("rules").add(turn_motors).add(drag).add(destroy_fallen)
}

fn turn_motors(game: &mut GameContext) {
    for (pose, motor) in game.query_mut::<(&mut Pose, &Motor)>() {
        pose.angle = (pose.angle + motor.0 * STEP_SECONDS) % std::f32::consts::TAU;
    }
}

fn drag(game: &mut GameContext) {
    for (velocity, pose, held) in game.query_mut::<(&mut Velocity, &Pose, &Held)>() {
        *velocity = Velocity { x: (held.x - pose.x) * PULL, y: (held.y - pose.y) * PULL };
    }
}

#[reactive(added(Pose))]
fn destroy_fallen(game: &mut GameContext, moved: &[GameEntity]) {
    for &id in moved {
        if game.entity(id).pose().y < ABYSS {
            game.destroy(id);
        }
    }
}
