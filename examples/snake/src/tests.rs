//! The rules, on the host.

use crate::Heading::{Down, Left, Right, Up};
use crate::{Heading, SIDE, Snake, checksum};
use ecs_core::prelude::*;

/// The snake is on (3, 8), (2, 8) and (1, 8), and heads right.
fn with_apple(x: i32, y: i32) -> Snake {
    let mut snake = Snake::new(1);
    snake.game.entity_mut(snake.game.apple_entity().unwrap()).replace_cell(x, y);
    snake
}

fn play(snake: &mut Snake, headings: &[Heading]) {
    for &heading in headings {
        snake.turn(heading);
        snake.step();
    }
}

#[test]
fn the_body_follows_the_head_which_cannot_reverse() {
    let mut snake = with_apple(0, 0);
    play(&mut snake, &[Left, Up]);
    assert_eq!(snake.body(), [(4, 7), (4, 8), (3, 8)]);
}

#[test]
fn two_quick_turns_are_taken_one_after_the_other() {
    let mut snake = with_apple(0, 0);
    [Up, Left, Down].into_iter().for_each(|heading| snake.turn(heading));
    (0..3).for_each(|_| snake.step());
    assert_eq!(snake.body(), [(1, 7), (2, 7), (3, 7)]);
}

#[test]
fn an_apple_scores_lengthens_the_snake_and_is_replaced() {
    let mut snake = with_apple(4, 8);
    snake.step();
    assert_eq!((snake.score(), snake.body().len()), (1, 4));
    assert!(!snake.body().contains(&snake.apple().unwrap()));
}

#[test]
fn a_wall_ends_the_game() {
    let mut snake = with_apple(0, 0);
    play(&mut snake, &[Right; 13]);
    assert!(!snake.is_over());
    play(&mut snake, &[Right; 3]);
    assert!(snake.is_over());
    assert_eq!(snake.body()[0], (SIDE, 8));
}

#[test]
fn the_head_may_chase_the_tail_but_not_bite_it() {
    for (length, bites) in [(3, false), (4, true)] {
        let mut snake = with_apple(0, 0);
        snake.game.replace_head(length);
        play(&mut snake, &[Right, Right, Up, Left, Down]);
        assert_eq!(snake.is_over(), bites);
    }
}

#[test]
fn a_full_board_ends_the_game() {
    let mut snake = with_apple(4, 8);
    for (x, y) in (0..SIDE * SIDE).map(|at| (at % SIDE, at / SIDE)).filter(|&at| at != (4, 8)) {
        snake.game.create_entity().add_cell(x, y).add_segment(0);
    }
    snake.step();
    assert_eq!((snake.is_over(), snake.score(), snake.apple()), (true, 1, None));
}

#[test]
fn the_autopilot_scores_and_its_checksum_follows_the_seed() {
    let mut snake = Snake::new(1);
    for _ in 0..200 {
        snake.autopilot();
        snake.step();
    }
    assert!(snake.score() >= 10);
    assert_eq!(checksum(1, 200), checksum(1, 200));
    assert_ne!(checksum(1, 200), checksum(2, 200));
}
