//! Boxes against boxes. One system finds the contacts, and others react to them.

use crate::components::*;
use ecs_core::prelude::*;
use std::f32::consts::SQRT_2;

const GLOW_SECONDS: f32 = 0.25;

pub fn feature() -> Feature<Contexts> {
    Feature::new("collisions").add(find_contacts).add(bounce).add(fade).add(light_up)
}

/// The broad phase: the pairs of boxes that are no further apart than two of the largest, corner to
/// corner.
pub fn neighbours(Contexts { game, grid }: &Contexts) -> Vec<(GameEntity, GameEntity)> {
    grid.pairs(game, LARGEST * SQRT_2).collect()
}

/// The narrow phase.
pub fn contact(a: GameEntityRef, b: GameEntityRef) -> Option<Contact> {
    let offset = [0, 1].map(|axis| b.position().0[axis] - a.position().0[axis]);
    let depths = offset.map(|offset| a.size().half() + b.size().half() - offset.abs());
    let axis = usize::from(depths[1] < depths[0]);
    let (direction, depth) = (offset[axis].signum(), depths[axis]);
    (depth > 0.0).then_some(Contact { a: a.id(), b: b.id(), axis, direction, depth })
}

fn find_contacts(contexts: &mut Contexts) {
    for (a, b) in neighbours(contexts) {
        let game = &mut contexts.game;
        if let Some(contact) = contact(game.entity(a), game.entity(b)) {
            game.create_entity().add_contact(contact);
        }
    }
}

/// An elastic bounce, which keeps both momentum and energy.
#[reactive(added(Contact))]
fn bounce(game: &mut GameContext, contacts: &[GameEntity]) {
    for &id in contacts {
        let Contact { a, b, axis, direction, depth } = *game.entity(id).contact();
        game.update_pair::<(&mut Position, &mut Velocity, &Size)>(a, b, |a, b| {
            // The lighter box gives way more.
            let total = a.2.mass() + b.2.mass();
            let shares = [-direction * b.2.mass() / total, direction * a.2.mass() / total];
            let closing = ((a.1.0[axis] - b.1.0[axis]) * direction).max(0.0);
            for ((position, velocity, _), share) in [a, b].into_iter().zip(shares) {
                position.0[axis] += share * depth;
                velocity.0[axis] += share * 2.0 * closing;
            }
        });
    }
}

#[reactive(added(Contact))]
fn light_up(game: &mut GameContext, contacts: &[GameEntity]) {
    for &id in contacts {
        let Contact { a, b, .. } = *game.entity(id).contact();
        game.entity_mut(a).replace_glow(1.0);
        game.entity_mut(b).replace_glow(1.0);
    }
}

fn fade(game: &mut GameContext) {
    let mut commands = Commands::new();
    for (id, glow) in game.query_mut::<(GameEntity, &mut Glow)>() {
        glow.0 -= STEP_SECONDS / GLOW_SECONDS;
        if glow.0 <= 0.0 {
            commands.remove::<Glow>(id);
        }
    }
    game.apply(&mut commands);
}
