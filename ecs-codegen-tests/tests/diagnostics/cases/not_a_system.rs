use ecs_core::prelude::*;

context!(Game);

context!(Input);

fn read(_: &mut InputContext) {}

fn forgot_the_attribute(_: &mut GameContext, _: &[GameEntity]) {}

fn forgot_the_reference(_: Commands<Game>) {}

// The bound is repeated here, so that the output does not quote the library's signature.
fn add<Form>(_: impl ecs_core::IntoSystem<GameContext, Form>) {}

fn main() {
    add(read);
    add(forgot_the_attribute);
    add(forgot_the_reference);
}
