use ecs_core::prelude::*;

context!(Game);

context!(Input);

fn read(_: &mut InputContext) {}

fn main() {
    let _ = Feature::<GameContext>::new("game").add(read);
    let _ = Feature::<GameContext>::new("game").add(7);
}
