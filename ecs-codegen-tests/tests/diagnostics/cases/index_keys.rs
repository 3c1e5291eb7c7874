use ecs_core::prelude::*;

context!(Game);

context!(Input);

#[derive(Component)]
#[context(Game, extern Input)]
struct Speed(#[index(ordered)] f32);

#[derive(Component)]
#[context(Game)]
struct Weight(#[primary_index] f64, #[index] u8);

#[derive(Clone, PartialEq, Eq, Hash)]
struct Unordered;

#[derive(Component)]
#[context(Game)]
struct Rank(#[index(ordered)] Unordered);

#[derive(Component, PartialEq, Eq, Hash)]
#[context(Game)]
#[component(index)]
struct NotClone(u8);

#[derive(Component)]
#[context(Game)]
#[component(instances(Stat<u8> = "level", Stat<f32> = "mass"))]
struct Stat<T>(#[index] T);

fn main() {
    let mut game = GameContext::new();
    game.create_entity().add_speed(1.0);
    game.entities_with_speed_in(0.0..2.0).count();
}
