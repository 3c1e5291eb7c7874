use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Health(i32);

#[reactive(with(Health))]
fn without_trigger(_: &mut GameContext, _: &[GameEntity]) {}

#[reactive(updated(Health), added, removed(1))]
fn unclear(_: &mut GameContext, _: &[GameEntity]) {}

#[reactive(added(Health))]
struct NotAFunction;

#[reactive(added(Health))]
fn one_argument(_: &mut GameContext) {}

#[reactive(added(Health))]
fn wrong_arguments(_: &GameContext, _: Vec<GameEntity>) {}

#[reactive(added(Health))]
async unsafe fn exotic<T>(_: &mut GameContext, _: &[GameEntity]) {}

fn main() {}
