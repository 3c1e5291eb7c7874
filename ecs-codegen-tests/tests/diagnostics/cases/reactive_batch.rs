use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Health(i32);

#[reactive(added(Health))]
fn by_number(_: &mut GameContext, _: &[u64]) {}

fn main() {}
