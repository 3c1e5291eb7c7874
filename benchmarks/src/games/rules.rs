//! What each system does to one entity. Every library's loops call these.

use super::components::*;
use bytemuck::{cast_slice, cast_slice_mut};

const TIME_STEP: f32 = 0.0625;

#[inline]
pub fn accelerate(velocity: &mut Velocity, acceleration: &Acceleration) {
    for axis in 0..3 {
        velocity.0[axis] += acceleration.0[axis];
    }
}

/// [`accelerate`] over columns taken as flat `f32`s, which fills the SIMD lanes.
#[inline]
pub fn accelerate_flat(velocities: &mut [Velocity], accelerations: &[Acceleration]) {
    let pairs =
        cast_slice_mut::<_, f32>(velocities).iter_mut().zip(cast_slice::<_, f32>(accelerations));
    pairs.for_each(|(velocity, acceleration)| *velocity += acceleration);
}

#[inline]
pub fn advance(position: &mut Position, velocity: &Velocity) {
    for axis in 0..3 {
        position.0[axis] += velocity.0[axis] * TIME_STEP;
    }
}

/// [`advance`] over columns taken as flat `f32`s.
#[inline]
pub fn advance_flat(positions: &mut [Position], velocities: &[Velocity]) {
    let pairs =
        cast_slice_mut::<_, f32>(positions).iter_mut().zip(cast_slice::<_, f32>(velocities));
    pairs.for_each(|(position, velocity)| *position += velocity * TIME_STEP);
}

#[inline]
pub fn spin(rotation: &mut Rotation, spin: &Spin) {
    let [cos, sin] = rotation.0;
    rotation.0 = [cos - sin * spin.0, sin + cos * spin.0];
}

#[inline]
pub fn transform(transform: &mut Transform, position: &Position, rotation: &Rotation) {
    let [x, y, z] = position.0;
    let [cos, sin] = rotation.0;
    transform.0 = [cos, -sin, x, sin, cos, y, z, 1.0];
}

#[inline]
pub fn regenerate(health: &mut Health, regeneration: &Regeneration) {
    health.0 = (health.0 + regeneration.0).min(health.1);
}

#[inline]
pub fn burn(health: &mut Health, burning: &Burning) {
    health.0 -= burning.0;
}

#[inline]
pub fn wound(health: &mut Health, hit: &Hit) {
    health.0 -= hit.0;
}

#[inline]
pub fn think(brain: &mut Brain, position: &Position, team: &Team, health: &Health) {
    let input = position.0[0].to_bits() ^ u32::from(team.0) ^ health.0 as u32;
    brain.0[0] = brain.0[0].wrapping_add(input);
}

#[inline]
pub fn collide(sum: &mut u32, position: &Position, collider: &Collider) {
    *sum = sum.wrapping_add((position.0[0] + collider.0).to_bits());
}

#[inline]
pub fn aim(sum: &mut u32, position: &Position, damage: &Damage, team: &Team) {
    *sum = sum.wrapping_add(position.0[1].to_bits() ^ damage.0 as u32 ^ u32::from(team.0));
}

#[inline]
pub fn draw(sum: &mut u32, position: &Position, sprite: &Sprite) {
    *sum = sum.wrapping_add(position.0[2].to_bits() ^ sprite.0);
}

/// Counts one frame off, and says whether it was the last.
#[inline]
pub fn expire(life: &mut Life) -> bool {
    life.0 -= 1;
    life.0 == 0
}
