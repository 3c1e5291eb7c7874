use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Name(#[primary_index] String);

fn main() {
    let mut game = GameContext::new();
    game.create_entity().update::<Name>(|name| name.0.clear());
    game.query_mut::<&mut Name>();
    game.query_mut::<Mut<Name>>();
    game.unique::<Name>();
}
