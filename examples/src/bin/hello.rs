//! The smallest reactive program: one system writes a message, and another reacts to it.

use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Log {
    message: String,
}

struct SayHello;

impl System<GameContext> for SayHello {
    fn initialize(&mut self, game: &mut GameContext) {
        game.create_entity().add_log("Hello, world!");
    }
}

#[reactive(added(Log))]
fn print_logs(game: &mut GameContext, entities: &[GameEntity]) {
    for &id in entities {
        println!("{}", game.entity(id).log().message);
    }
}

fn main() {
    let mut game = GameContext::new();
    let mut systems = Feature::new("hello").add(SayHello).add(print_logs);
    systems.initialize(&mut game);
    // The message is printed once: in the later frames nothing has changed.
    for _ in 0..3 {
        systems.execute(&mut game);
        systems.cleanup(&mut game);
    }
    systems.tear_down(&mut game);
}
