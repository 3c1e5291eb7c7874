use ecs_core::prelude::*;

context!(Game);

context!(Input);

#[derive(Component)]
#[context(Input)]
struct Click;

fn main() {
    let (mut game, mut input) = (GameContext::new(), InputContext::new());
    game.create_entity().add(Click);
    game.destroy(input.create_entity().id());
}
