use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Speed(#[index] f32);

fn main() {}
