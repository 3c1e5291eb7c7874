use ecs_core::prelude::*;

context!(Game);

#[derive(Component)]
#[context(Game)]
#[component(event, event(removed), event(own), event(self, self))]
struct Health(i32);

#[derive(Component)]
#[context(Game)]
#[component(event(any, priority = high), event(any, added, removed))]
struct Frozen;

fn main() {}
