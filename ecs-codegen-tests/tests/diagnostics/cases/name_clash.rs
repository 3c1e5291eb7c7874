use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Frozen;

#[derive(Component)]
#[context(Game)]
#[component(no_accessors)]
struct FrozenComponent;

fn main() {}
