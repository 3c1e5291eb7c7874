#![deny(dead_code, warnings)]

use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Hit;

#[reactive(added(Hit))]
fn forgotten(_: &mut GameContext, _: &[GameEntity]) {}

#[reactive(added(Hit))]
pub(crate) fn visible_and_forgotten(_: &mut GameContext, _: &[GameEntity]) {}

#[expect(dead_code)]
#[reactive(added(Hit))]
fn set_aside(_: &mut GameContext, _: &[GameEntity]) {}

#[reactive(added(Hit))]
#[expect(unused_variables)]
fn added(game: &mut GameContext, _: &[GameEntity]) {}

fn main() {
    Feature::new("game").add(added).execute(&mut GameContext::new());
}
