//! Attempts to cause undefined behaviour from safe code. Each must fail to build, panic, or work.
//!
//! They check what they can see, and are also run under the sanitizers, which see the rest.
#![allow(missing_docs, missing_debug_implementations)]

mod aliasing;
mod forgeries;
mod layouts;
mod panics;
#[cfg(feature = "parallel")]
mod parallel;
mod swapping;
mod threads;

use ecs_codegen_tests::support::assert_panics;
use ecs_core::prelude::*;

context!(pub Game);

/// Owns heap memory, so that a sanitizer notices a stale or doubled value.
#[derive(Component, Clone, Debug, PartialEq)]
#[context(Game)]
pub struct Text(pub String);

#[derive(Component, Clone, Debug, PartialEq)]
#[context(Game)]
pub struct Count(pub u32);

/// Entities with both components, each holding its number.
fn populate(game: &mut GameContext, count: u32) -> Vec<GameEntity> {
    game.create_batch((0..count).map(|n| (Text(n.to_string()), Count(n))))
}

/// Checks that each entity's two components still belong together, and counts them.
fn consistent(game: &GameContext) -> usize {
    let pairs = game.query::<(&Text, &Count)>().iter();
    pairs.inspect(|(text, count)| assert_eq!(text.0, count.0.to_string())).count()
}

#[rustversion::attr(not(stable(1.95)), ignore = "the cases record the wording of Rust 1.95")]
#[test]
fn escapes_do_not_build() {
    trybuild::TestCases::new().compile_fail("tests/soundness/refused/*.rs");
}
