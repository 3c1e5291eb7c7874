use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
struct Homeless;

#[derive(Component)]
#[context]
struct Unnamed;

#[derive(Component)]
#[context(Game, Game, "Game", Game<u8>)]
struct Repeated;

#[derive(Component)]
#[context(Game)]
struct Misplaced {
    #[component(unique)]
    value: u8,
}

fn main() {}
