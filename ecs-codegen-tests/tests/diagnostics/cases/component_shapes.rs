use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Stat<T>(T);

#[derive(Component)]
#[context(Game)]
struct Borrowed<'a>(&'a str);

#[derive(Component)]
#[context(Game)]
union Bits {
    number: u8,
}

#[derive(Component)]
#[context(Game)]
#[component(flag_prefix = "can")]
struct Jump(f32);

#[derive(Component)]
#[context(Game)]
#[component(whole, index)]
struct Frozen;

#[derive(Component)]
#[context(Game)]
#[component(aliases(Origin, Origin, "Target"), name = "spot")]
struct Point(i32);

fn main() {}
