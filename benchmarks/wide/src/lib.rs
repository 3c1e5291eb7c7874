//! Two contexts with the same five common components. `Wide` has 995 rare ones besides.

use ecs_core::prelude::*;

context!(pub Narrow);
context!(pub Wide);

#[derive(Component)]
#[context(Narrow, Wide)]
pub struct Position(pub [f32; 3]);

#[derive(Component)]
#[context(Narrow, Wide)]
pub struct Velocity(pub [f32; 3]);

#[derive(Component)]
#[context(Narrow, Wide)]
pub struct Health(pub i32);

#[derive(Component)]
#[context(Narrow, Wide)]
pub struct Poisoned {
    pub damage: i32,
    pub frames: i32,
}

#[derive(Component)]
#[context(Narrow, Wide)]
pub struct Extra(pub u32);

/// Adds one rare component to an entity. [`ADDERS`] has one for each.
pub type Adder = fn(&mut WideContext, WideEntity);

include!(concat!(env!("OUT_DIR"), "/rare.rs"));
