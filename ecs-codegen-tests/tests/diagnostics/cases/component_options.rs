use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
#[component(uniqe, unique = true, name = hp, transient, transient, cleanup = delete)]
struct Health(i32);

#[derive(Component)]
#[context(Game)]
#[component(cleanup, aliases, flag_prefix, former_name, crate = "ecs_core", unique whole)]
#[component]
struct Frozen;

// The methods are there in spite of the mistakes.
fn main() {
    GameContext::new().create_entity().add_health(1);
}
