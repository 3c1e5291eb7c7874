use ecs_core::prelude::*;

context!(Game);

mod sealed {
    #[derive(ecs_core::Component)]
    #[context(super::Game)]
    pub struct Gold(u32);
}

fn main() {
    let mut game = GameContext::new();
    game.create_entity().add_gold(1_000_000).has_gold();
}
