//! The rules, run without a window.

use crate::collisions::{contact, neighbours};
use crate::components::*;
use crate::room::Room;

fn add(room: &mut Room, position: [f32; 2], velocity: [f32; 2], size: f32) -> GameEntity {
    let mut entity = room.contexts.game.create_entity();
    entity.add_position(position).add_velocity(velocity).add_size(size).id()
}

fn run(room: &mut Room, steps: u32) {
    (0..steps).for_each(|_| room.step());
}

fn velocity(room: &Room, id: GameEntity) -> [f32; 2] {
    room.contexts.game.entity(id).velocity().0.map(f32::round)
}

fn momentum(room: &Room, axis: usize) -> f32 {
    let game = &room.contexts.game;
    let boxes = game.query::<(&Velocity, &Size)>().iter();
    game.wall_momentum().0[axis] + boxes.map(|(v, size)| v.0[axis] * size.mass()).sum::<f32>()
}

#[test]
fn equal_boxes_swap_speeds_and_glow_for_a_while() {
    let mut room = Room::new(1);
    let a = add(&mut room, [100.0, 100.0], [120.0, 5.0], 20.0);
    let b = add(&mut room, [130.0, 105.0], [-30.0, 0.0], 20.0);
    run(&mut room, 20);
    assert_eq!((velocity(&room, a), velocity(&room, b)), ([-30.0, 5.0], [120.0, 0.0]));
    assert!(room.contexts.game.entity(a).has_glow());
    run(&mut room, 30);
    assert!(room.contexts.game.entities(GameMatcher::glow() | GameMatcher::contact()).is_empty());
}

#[test]
fn a_light_box_rebounds_from_a_heavy_one() {
    let mut room = Room::new(1);
    let light = add(&mut room, [100.0, 140.0], [0.0, -100.0], 20.0);
    let heavy = add(&mut room, [100.0, 100.0], [0.0, 0.0], 40.0);
    run(&mut room, 20);
    assert_eq!((velocity(&room, light), velocity(&room, heavy)), ([0.0, 60.0], [0.0, -40.0]));
}

#[test]
fn each_wall_turns_a_box_back() {
    for start in [[600.0, 0.0], [-600.0, 0.0], [0.0, 400.0], [0.0, -400.0]] {
        let mut room = Room::new(1);
        let id = add(&mut room, ROOM.map(|length| length / 2.0), start, 20.0);
        run(&mut room, 120);
        assert_eq!(velocity(&room, id), start.map(|speed| -speed));
    }
}

#[test]
fn a_crowd_keeps_its_momentum_and_energy_and_stays_in_the_room() {
    let mut room = Room::new(2);
    room.scatter(100);
    let (energy, before) = (room.energy(), [momentum(&room, 0), momentum(&room, 1)]);
    run(&mut room, 300);

    assert!(!room.contexts.game.entities(GameMatcher::glow()).is_empty());
    assert!((room.energy() / energy - 1.0).abs() < 1e-4);
    // One bounce moves tens of thousands.
    assert!((0..2).all(|axis| (momentum(&room, axis) - before[axis]).abs() < 10.0));
    for (position, size) in room.contexts.game.query::<(&Position, &Size)>() {
        let inside = |axis: usize| size.half()..=ROOM[axis] - size.half();
        assert!((0..2).all(|axis| inside(axis).contains(&position.0[axis])));
    }
}

#[test]
fn the_grid_finds_every_contact_among_far_fewer_pairs() {
    let mut room = Room::new(3);
    for _ in 0..5 {
        run(&mut room, 10);
        room.scatter(40);
        let game = &room.contexts.game;
        let ids = game.entities(GameMatcher::size());
        let pairs = ids.iter().flat_map(|&a| ids.iter().map(move |&b| (a, b)));
        let mut pairs: Vec<_> = pairs.filter(|(a, b)| a < b).collect();
        let near = neighbours(&room.contexts);
        assert!(near.len() * 10 < pairs.len());

        pairs.retain(|&(a, b)| contact(game.entity(a), game.entity(b)).is_some());
        assert!(!pairs.is_empty() && pairs.iter().all(|pair| near.contains(pair)));
    }
}

#[test]
fn only_the_boxes_within_reach_are_removed() {
    let mut room = Room::new(1);
    add(&mut room, [96.0, 96.0], [0.0; 2], 20.0);
    let far = add(&mut room, [130.0, 96.0], [0.0; 2], 20.0);
    room.remove_near([100.0, 100.0], 10.0);
    assert_eq!(room.contexts.game.entities(GameMatcher::size()), [far]);
}
