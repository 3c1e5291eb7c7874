use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Name(#[primary_index] String);

fn query<Q: ecs_core::QueryData<Game>>() {}

fn main() {
    GameContext::new().create_entity().update::<Name>(|name| name.0.clear());
    query::<&mut Name>();
    query::<Mut<Name>>();
}
