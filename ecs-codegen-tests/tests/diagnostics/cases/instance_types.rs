use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
#[component(instances(Stat<u8> = "small_stat", Stat<Misspelt> = "misspelt"))]
struct Stat<T>(T);

trait Spell {}

#[derive(Component)]
#[context(Game)]
#[component(instances(Cooldown<u8> = "cooldown"))]
struct Cooldown<T: Spell>(T);

fn main() {}
