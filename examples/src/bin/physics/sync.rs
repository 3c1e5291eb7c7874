//! Keeps rapier and the components in step. The rest of the game sees only components.

use crate::components::*;
use ecs_core::prelude::*;
use rapier2d::prelude::{self as rapier, ColliderBuilder, RigidBody, RigidBodyBuilder, Vector};

pub fn feature(game: &mut GameContext) -> Feature<Contexts> {
    let to_rapier = Feature::<Contexts>::new("to rapier")
        .add(detach_bodies)
        .add(create_bodies)
        .add(FreeBodies(game.collect_removed()))
        .add(push_poses)
        .add(push_velocities);
    Feature::new("physics").add(to_rapier).add(step).add(pull)
}

/// The entity at a point. Each body carries its entity's id.
pub fn entity_at(Contexts { physics, .. }: &Contexts, x: f32, y: f32) -> Option<GameEntity> {
    let queries = physics.query_pipeline();
    let (_, collider) = queries.intersect_point(Vector::new(x, y)).next()?;
    Some(GameEntity::from_bits(physics.bodies[collider.parent()?].user_data as u64))
}

#[reactive(removed(Shape, Motion, Pose))]
fn detach_bodies(game: &mut GameContext, entities: &[GameEntity]) {
    for &id in entities {
        if let Some(mut entity) = game.try_entity_mut(id)
            && entity.has_body()
        {
            entity.remove_body();
        }
    }
}

/// A new `Shape` or `Motion` replaces the body. `Pose` is only the gate, so moving does not.
#[reactive(added(Shape, Motion), with(Pose))]
fn create_bodies(contexts: &mut Contexts, entities: &[GameEntity]) {
    for &id in entities {
        let mut entity = contexts.game.entity_mut(id);
        let body = match entity.motion() {
            Motion::Free => RigidBodyBuilder::dynamic(),
            Motion::Driven => RigidBodyBuilder::kinematic_position_based(),
        };
        let collider = match *entity.shape() {
            Shape::Ball { radius } => ColliderBuilder::ball(radius).restitution(0.6),
            Shape::Block { width, height } => ColliderBuilder::cuboid(width / 2.0, height / 2.0),
        };
        let velocity = entity.try_velocity().map_or(Vector::ZERO, |v| Vector::new(v.x, v.y));
        let body = body.pose(placed(entity.pose())).linvel(velocity).user_data(id.to_bits().into());
        entity.replace_body(contexts.physics.insert(body, collider).0);
    }
}

/// Is handed each `Body` that has been replaced, removed or destroyed, wherever that happened.
struct FreeBodies(RemovedCollector<Game, Body>);

impl System<Contexts> for FreeBodies {
    fn execute(&mut self, contexts: &mut Contexts) {
        for (_, Body(handle)) in self.0.drain(&mut contexts.game) {
            contexts.physics.remove_body(handle);
        }
    }
}

// The writes of `pull` come to the next two systems too. They pass on only what rapier does not
// know already, or no body would ever fall asleep.

#[reactive(changed(Pose), with(Body))]
fn push_poses(contexts: &mut Contexts, moved: &[GameEntity]) {
    for &id in moved {
        let entity = contexts.game.entity(id);
        let body = &mut contexts.physics.bodies[entity.body().0];
        if body.is_kinematic() {
            body.set_next_kinematic_position(placed(entity.pose()));
        } else if pose_of(body) != *entity.pose() {
            body.set_position(placed(entity.pose()), true);
        }
    }
}

#[reactive(added(Velocity), with(Body))]
fn push_velocities(contexts: &mut Contexts, changed: &[GameEntity]) {
    for &id in changed {
        let entity = contexts.game.entity(id);
        let body = &mut contexts.physics.bodies[entity.body().0];
        if velocity_of(body) != *entity.velocity() {
            body.set_linvel(Vector::new(entity.velocity().x, entity.velocity().y), true);
        }
    }
}

fn step(contexts: &mut Contexts) {
    contexts.physics.step();
}

/// With `Mut`, a body at rest does not count as changed, so nothing reacts to it.
fn pull(Contexts { game, physics }: &mut Contexts) {
    let bodies = game.query_mut::<(&Body, Mut<Pose>, Option<Mut<Velocity>>)>();
    for (handle, mut pose, velocity) in bodies {
        let body = &physics.bodies[handle.0];
        if body.is_dynamic() && *pose != pose_of(body) {
            *pose = pose_of(body);
        }
        if let Some(mut velocity) = velocity
            && *velocity != velocity_of(body)
        {
            *velocity = velocity_of(body);
        }
    }
}

fn placed(pose: &Pose) -> rapier::Pose {
    rapier::Pose::new(Vector::new(pose.x, pose.y), pose.angle)
}

fn pose_of(body: &RigidBody) -> Pose {
    Pose { x: body.translation().x, y: body.translation().y, angle: body.rotation().angle() }
}

fn velocity_of(body: &RigidBody) -> Velocity {
    Velocity { x: body.linvel().x, y: body.linvel().y }
}
