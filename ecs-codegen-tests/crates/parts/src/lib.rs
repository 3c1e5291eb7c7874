//! Components whose contexts are in another crate.
#![deny(warnings, missing_docs, clippy::pedantic)]
#![forbid(unsafe_code, unused, unreachable_pub, unused_qualifications)]

use ecs_core::Component;
use split_world::{Game, Ui};

/// What a unit can take.
#[derive(Component, Debug)]
#[context(extern Game, extern Ui)]
#[component(event(self, any, added, removed))]
pub struct Health(pub i32);

/// What a unit is called.
#[derive(Component, Debug)]
#[context(extern Game)]
pub struct Name(#[primary_index] pub String);

/// How high a unit stands.
#[derive(Component, Debug)]
#[context(extern Game)]
pub struct Rank(#[index(ordered)] pub u8);

/// The points so far.
#[derive(Component, Debug)]
#[context(extern Game)]
#[component(unique)]
pub struct Score(pub u32);

/// Goes at the end of the frame.
#[derive(Component, Debug)]
#[context(extern Game)]
#[component(cleanup = destroy)]
pub struct Doomed;

/// Other crates can read it, and cannot make it.
#[derive(Component, Debug)]
#[context(extern Game)]
pub struct Secret(u8);

impl Secret {
    /// What it holds.
    #[must_use]
    pub fn tell(&self) -> u8 {
        self.0
    }
}

/// Gives an entity its secret.
pub fn initiate(entity: &mut split_world::GameEntityMut<'_>) {
    entity.add_secret(42);
}

/// A place.
#[derive(Component, Clone, Debug)]
#[context(extern Game)]
#[component(aliases(Origin, Target))]
pub struct Point(pub i32, pub i32);

/// Twelve fields, through a trait.
#[derive(Component, Debug)]
#[context(extern Game)]
#[component(unique)]
pub struct Dozen(
    pub u8,
    pub u8,
    pub u8,
    pub u8,
    pub u8,
    pub u8,
    pub u8,
    pub u8,
    pub u8,
    pub u8,
    pub u8,
    pub u8,
);
