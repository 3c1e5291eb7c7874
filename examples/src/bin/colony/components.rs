//! Every id here is a relation, so the rules have no code that clears stale ones.

use ecs_core::prelude::*;
use serde::Deserialize;

context!(pub Game);

#[derive(Component, Debug)]
#[context(Game)]
pub struct Name(pub String);

/// A faction's units go with it.
#[derive(Component, Debug)]
#[context(Game)]
#[component(requires(Health))]
pub struct Member(#[relation(on_destroy = destroy)] pub GameEntity);

#[derive(Component, Clone, Debug, Deserialize)]
#[context(Game)]
pub struct Health(pub i32);

impl Default for Health {
    fn default() -> Self {
        Self(10)
    }
}

#[derive(Component, Clone, Debug, Deserialize)]
#[context(Game)]
#[component(variants)]
pub enum Brain {
    Idle,
    /// The target becomes `None` when it dies.
    Attack(#[relation] Option<GameEntity>),
    Flee,
}

/// An item goes with whoever carries it.
#[derive(Component, Clone, Debug, Deserialize)]
#[context(Game)]
pub struct CarriedBy(#[relation(on_destroy = destroy)] pub GameEntity);

/// No two units wield the same item.
#[derive(Component, Clone, Debug, Deserialize)]
#[context(Game)]
pub struct Wields(
    #[relation]
    #[primary_index]
    pub GameEntity,
);

#[derive(Component, Clone, Debug, Deserialize)]
#[context(Game)]
pub struct Weapon {
    pub damage: i32,
    /// It breaks after this many blows.
    pub blows: u32,
}

/// An edge between two factions, which holds the `Regard` of one for the other.
#[derive(Component, Debug)]
#[context(Game)]
#[component(primary_index(from, to), requires(Regard))]
pub struct Stance {
    #[relation(on_destroy = destroy)]
    pub from: GameEntity,
    #[relation(on_destroy = destroy)]
    pub to: GameEntity,
}

/// Below zero, it means war.
#[derive(Component, Debug, Default)]
#[context(Game)]
pub struct Regard(pub i32);
