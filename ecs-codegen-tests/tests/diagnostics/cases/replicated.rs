use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
#[component(replicated)]
struct NoSerde(u8);

#[derive(Component, serde::Serialize)]
#[context(extern Game)]
#[component(replicated)]
struct OnlyWritten(u8);

struct Fire;

#[derive(Component, serde::Serialize, serde::Deserialize)]
#[context(Game)]
#[component(replicated, instances(Cooldown<Fire> = "fire_cooldown"))]
struct Cooldown<T>(T);

#[derive(Component)]
#[context(Game)]
#[component(replicated = true, replicated)]
struct Flag;

fn main() {}
