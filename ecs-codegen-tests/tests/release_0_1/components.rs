//! The declarations.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// Stands for a crate that re-exports `ecs-core`.
pub mod engine {
    pub use ecs_core as ecs;
}

context!(
    /// The simulation.
    pub Game
);
context!(pub Input, crate = engine::ecs);
context!(pub Ui, local);

#[derive(Contexts, Default)]
#[contexts(crate = engine::ecs)]
pub struct Contexts {
    pub game: GameContext,
    pub input: InputContext,
    #[contexts(data)]
    pub speed: i32,
    #[contexts(skip)]
    pub log: Vec<(&'static str, GameEntity)>,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[context(Game, Input)]
pub struct Position {
    pub x: i32,
    pub y: i32,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[context(Game)]
#[component(name = "hp", former_name = "life", former_name = "vigour")]
pub struct HitPoints(pub i32);

#[derive(Component, Debug, PartialEq)]
#[context(Game)]
pub enum Mood {
    Calm,
    Angry(u8),
}

#[derive(Component, Debug, PartialEq)]
#[context(Game)]
#[component(whole)]
pub struct Bounds {
    pub width: u8,
    pub height: u8,
}

#[derive(Component, Debug, PartialEq)]
#[context(Game)]
#[component(no_accessors)]
pub struct Scratch(pub u8);

#[derive(Component)]
#[context(Game)]
pub struct HTTPClientComponent(pub String);

#[derive(Component)]
#[context(Game)]
pub struct Move(pub u8);

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[context(Game)]
#[component(aliases(Origin, Target))]
pub struct Point(pub i32, pub i32);

#[derive(Component, Clone, Serialize, Deserialize)]
#[context(Game)]
#[component(event(self))]
pub struct Frozen;

#[derive(Component)]
#[context(Game)]
#[component(flag_prefix = "can")]
pub struct Jump;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Score(pub u32);

#[derive(Component)]
#[context(Game)]
#[component(unique)]
pub struct Paused;

#[derive(Component)]
#[context(Game)]
pub struct Name(#[primary_index] pub String);

#[derive(Component)]
#[context(Game)]
pub struct Team(#[index] pub u8);

#[derive(Component)]
#[context(Game)]
pub struct Unit {
    #[primary_index]
    pub serial: u32,
    #[index]
    pub owner: GameEntity,
    #[index(ordered)]
    pub rank: u8,
}

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[context(Game)]
#[component(index)]
pub struct Cell(pub i8, pub i8);

#[derive(Component, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[context(Game)]
#[component(index(ordered))]
pub struct Depth(pub u8);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[context(Game)]
#[component(primary_index)]
pub enum Seat {
    North,
    South,
}

#[derive(Component)]
#[context(Game)]
#[component(event(self, added, removed), event(any, priority = -1))]
#[component(event(any, removed, priority = 1))]
pub struct Shield(pub u8);

#[derive(Component)]
#[context(Game)]
#[component(cleanup = remove)]
pub struct Hit(pub u8);

#[derive(Component)]
#[context(Game)]
#[component(cleanup = destroy)]
pub struct Doomed;

#[derive(Component)]
#[context(Game)]
#[component(transient)]
pub struct Sprite(pub u8);

#[derive(Component)]
#[context(Input)]
#[component(crate = engine::ecs)]
pub struct Key(pub char);

#[derive(Component)]
#[context(Ui)]
#[component(event(any))]
pub struct Label(pub Rc<str>);

/// Declared as in another crate, so that the methods come through traits.
pub mod plugin {
    use super::Game;

    #[derive(ecs_core::Component)]
    #[context(extern Game)]
    #[component(unique, event(self, any))]
    pub struct Weather(#[index(ordered)] pub u8);

    #[derive(ecs_core::Component)]
    #[context(extern Game)]
    pub struct Wet;
}
