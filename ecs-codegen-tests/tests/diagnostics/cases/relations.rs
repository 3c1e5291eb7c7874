use ecs_core::prelude::*;

context!(Game);
context!(Ui);

#[derive(Component)]
#[context(Game)]
#[relation]
struct OnTheType(GameEntity);

#[derive(Component)]
#[context(Game)]
struct Options(#[relation(on_destroy = keep, cyclic)] GameEntity);

#[derive(Component)]
#[context(Game)]
struct Twice(#[relation] #[relation] #[index] GameEntity);

#[derive(Component)]
#[context(Game, Ui)]
struct Everywhere(#[relation] GameEntity);

#[derive(Component)]
#[context(Game)]
#[component(transient)]
struct View(#[relation] GameEntity);

#[derive(Component)]
#[context(Game)]
struct Foreign(#[relation] UiEntity);

#[derive(Component)]
#[context(Game)]
struct Maybe(#[relation] #[primary_index] Option<GameEntity>);

#[derive(Component)]
#[context(Game)]
#[component(index(a, z), index(a, symmetric), index(a, b, c, symmetric), index(a, b, b))]
struct Keys { a: u8, b: u8, c: u8 }

fn main() {}
