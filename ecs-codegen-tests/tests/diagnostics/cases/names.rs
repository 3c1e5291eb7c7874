use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Id(u32);

#[derive(Component)]
#[context(Game)]
struct Destroy(u32);

#[derive(Component)]
#[context(Game)]
struct Alive;

#[derive(Component)]
#[context(Game)]
struct Crate(u32);

#[derive(Component)]
#[context(Game)]
#[component(unique)]
struct Query(u32);

#[derive(Component)]
#[context(Game)]
struct AnyOf;

#[derive(Component)]
#[context(Game)]
#[component(aliases(Take))]
struct Point(i32);

#[derive(Component)]
#[context(Game)]
#[component(name = "hit points", flag_prefix = "2")]
struct Healthy;

fn main() {}
