use ecs_core::prelude::*;

context!(Game);

#[derive(Contexts)]
#[contexts(skip)]
struct Twins {
    first: GameContext,
    second: GameContext,
    #[contexts(ignore)]
    frame: u64,
    #[contexts(skip, data)]
    time: f32,
}

#[derive(Contexts)]
enum Either {
    Game(GameContext),
}

fn main() {}
