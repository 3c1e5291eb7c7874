use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Label(std::rc::Rc<str>);

fn main() {}
