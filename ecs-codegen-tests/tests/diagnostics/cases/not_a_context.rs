use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(GameContext)]
struct Health(i32);

#[derive(Component)]
#[context(Gmae)]
struct Frozen;

fn main() {
    let _ = Commands::<String>::default;
}
