use ecs_core::prelude::*;

context!(Game);

#[derive(Contexts)]
struct Contexts {
    game: GameContext,
    dt: f32,
}

fn main() {}
