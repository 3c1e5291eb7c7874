use ecs_core::{Bundle, prelude::*};

context!(Game);

#[derive(Component, Default)]
#[context(Game)]
#[component(unique)]
struct Score(u32);

#[derive(Component)]
#[context(Game)]
#[component(requires(Score))]
struct NeedsAUnique;

#[derive(Component)]
#[context(Game)]
#[component(requires(NeedsAUnique))]
struct NeedsADefault;

#[derive(Component)]
#[context(Game)]
#[component(transient, requires(Brain, Brain))]
struct View;

#[derive(Component)]
#[context(Game)]
#[component(variants)]
struct NoEnum(u8);

#[derive(Component, Default)]
#[context(Game)]
enum Brain {
    #[default]
    Idle,
}

#[reactive(entered(Brain::Idle))]
fn rest(_: &mut GameContext, _: &[GameEntity]) {}

#[derive(Bundle)]
#[context(Game)]
enum NoStruct {}

#[derive(Bundle)]
struct Nowhere(Score);

#[derive(Bundle)]
#[context(Game)]
struct Stranger(Score, u32);

fn main() {
    let _ = rest();
}
