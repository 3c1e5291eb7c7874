//! The contexts and components that most tests share.

pub use ecs_core::prelude::*;

context!(pub Game);
context!(pub Input);

#[derive(Contexts, Default)]
pub struct Contexts {
    pub game: GameContext,
    pub input: InputContext,
    #[contexts(skip)]
    pub log: Vec<String>,
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[context(Game, Input)]
pub struct Position {
    pub x: i32,
    pub y: i32,
}

#[derive(Component, Clone, Debug, PartialEq)]
#[context(Game)]
#[component(event(self, any, added, removed))]
pub struct Health(pub i32);

#[derive(Component, Clone, Debug, PartialEq)]
#[context(Game)]
pub struct Name {
    #[primary_index]
    pub value: String,
}

#[derive(Component, Clone, Debug, PartialEq)]
#[context(Game)]
pub struct Team(#[index] pub u8);

#[derive(Component, Clone, Debug)]
#[context(Game)]
pub struct Frozen;

#[derive(Component, Clone, Debug, PartialEq)]
#[context(Game)]
#[component(unique)]
pub struct Score {
    pub value: u32,
}

#[derive(Component, Clone, Debug)]
#[context(Game)]
#[component(unique)]
pub struct Paused;

/// Neither `Clone` nor `Debug`.
#[derive(Component)]
#[context(Game)]
pub struct View(pub u32);

pub type Step = fn(&mut GameEntityMut<'_>);

pub const NOBODY: [GameEntity; 0] = [];
