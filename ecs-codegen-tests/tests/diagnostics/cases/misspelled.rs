use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Gmae)]
struct Frozen;

#[derive(Component)]
#[context(Game)]
struct Position(f32);

fn main() {
    GameContext::new().create_entity().add_postion(1.0);
}
