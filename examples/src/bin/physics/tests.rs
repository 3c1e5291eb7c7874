//! Components against bodies, without a window.

use crate::components::*;
use crate::yard::Yard;
use ecs_core::prelude::*;

fn run(yard: &mut Yard, steps: u32) {
    (0..steps).for_each(|_| yard.step());
}

/// A floor at height 0, and a block of side 1 that has been dropped on it and fallen asleep.
fn block_at_rest() -> (Yard, GameEntity) {
    let mut yard = Yard::new();
    yard.add_beam(14.0, 0.0, -0.2, 0.0);
    let block = yard.add_loose(Shape::Block { width: 1.0, height: 1.0 }, 0.0, 2.0, 0);
    run(&mut yard, 240);
    (yard, block)
}

#[track_caller]
fn assert_at(yard: &Yard, id: GameEntity, x: f32, y: f32) {
    let pose = yard.contexts.game.entity(id).pose();
    assert!((pose.x - x).hypot(pose.y - y) < 0.05, "{pose:?}");
}

fn bodies(yard: &Yard) -> usize {
    let physics = &yard.contexts.physics;
    assert_eq!(physics.bodies.len(), physics.colliders.len());
    physics.bodies.len()
}

#[test]
fn components_follow_a_falling_body() {
    let mut yard = Yard::new();
    let ball = yard.add_loose(Shape::Ball { radius: 0.5 }, 1.0, 10.0, 0);
    run(&mut yard, 60);
    assert_at(&yard, ball, 1.0, 10.0 - 9.81 / 2.0);
    assert!((yard.contexts.game.entity(ball).velocity().y + 9.81).abs() < 0.01);
}

#[test]
fn a_body_at_rest_sleeps_and_nothing_hears_of_it() {
    let (mut yard, block) = block_at_rest();
    assert_at(&yard, block, 0.0, 0.5);
    let Contexts { game, physics } = &mut yard.contexts;
    assert!(physics.bodies[game.entity(block).body().0].is_sleeping());
    let changes = GameMatcher::pose().changed() | GameMatcher::velocity().changed();
    let changed = game.create_collector(changes);
    run(&mut yard, 10);
    assert!(changed.entities(&yard.contexts.game).is_empty());
}

#[test]
fn writing_a_pose_moves_the_body() {
    let (mut yard, block) = block_at_rest();
    yard.contexts.game.entity_mut(block).replace_pose(3.0, 2.0, 0.0);
    run(&mut yard, 90);
    assert_at(&yard, block, 3.0, 0.5);
}

#[test]
fn writing_a_velocity_throws_the_body() {
    let (mut yard, block) = block_at_rest();
    yard.contexts.game.entity_mut(block).update_velocity(|velocity| velocity.y = 9.81);
    run(&mut yard, 60);
    assert_at(&yard, block, 0.0, 0.5 + 9.81 / 2.0);
}

#[test]
fn a_motor_turns_its_body() {
    let mut yard = Yard::new();
    let paddle = yard.add_beam(3.0, 0.0, 0.0, 0.0);
    yard.contexts.game.entity_mut(paddle).add_motor(1.5);
    run(&mut yard, 60);
    let body = &yard.contexts.physics.bodies[yard.contexts.game.entity(paddle).body().0];
    assert!((body.rotation().angle() - 1.5).abs() < 0.001);
}

#[test]
fn a_new_shape_replaces_the_body_and_no_shape_frees_it() {
    let (mut yard, block) = block_at_rest();
    yard.contexts.game.entity_mut(block).replace_shape(Shape::Block { width: 1.0, height: 0.4 });
    run(&mut yard, 60);
    assert_at(&yard, block, 0.0, 0.2);
    assert_eq!(bodies(&yard), 2);

    yard.contexts.game.entity_mut(block).remove_shape();
    yard.step();
    assert_eq!(bodies(&yard), 1);
}

#[test]
fn a_body_is_freed_however_its_entity_goes() {
    let (mut yard, _) = block_at_rest();
    yard.destroy_at(0.0, 0.5);
    yard.destroy_at(0.0, 0.5);
    yard.destroy_at(0.0, -0.2);
    yard.step();
    assert_eq!(bodies(&yard), 1, "the block is destroyed, and the floor cannot be");

    let ball = yard.add_loose(Shape::Ball { radius: 0.5 }, 9.0, 0.0, 0);
    run(&mut yard, 90);
    assert!(!yard.contexts.game.contains(ball));
    assert_eq!(bodies(&yard), 1);

    for _ in 0..3 {
        yard.reset();
        yard.step();
        assert_eq!(bodies(&yard), yard.contexts.game.len());
    }
}

#[test]
fn a_held_block_follows_the_pointer_and_falls_when_let_go() {
    let (mut yard, block) = block_at_rest();
    yard.grab(0.1, 0.6);
    yard.drag_to(-2.0, 3.0);
    run(&mut yard, 60);
    assert_at(&yard, block, -2.0, 3.0);
    yard.release();
    run(&mut yard, 120);
    assert!(yard.contexts.game.entity(block).pose().y < 0.6);
    assert_eq!(bodies(&yard), 2);
}
