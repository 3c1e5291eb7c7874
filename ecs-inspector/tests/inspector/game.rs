//! The game that is inspected, here and in the browser test.
#![allow(missing_docs, missing_debug_implementations)]

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{fmt, iter};

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

pub const SCRIPT: &str = "<script>window.injected = true</script><img src=x>";

context!(pub Game);
context!(pub Input);

#[derive(Contexts, Default)]
pub struct Contexts {
    pub game: GameContext,
    pub input: InputContext,
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Name {
    #[primary_index]
    pub value: String,
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Health(pub i32);

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Position {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Team {
    #[index]
    pub value: u32,
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Target(#[index] pub GameEntity);

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[context(Game)]
#[component(index)]
pub struct Cell {
    pub x: u8,
    pub y: u8,
}

/// Serde carries only part of it.
#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Path {
    pub goal: u8,
    #[serde(skip)]
    pub cached: u8,
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(unique)]
pub struct Score(pub u32);

/// A flag, without serde.
#[derive(Component)]
#[context(Game)]
pub struct Dead;

/// Has `Debug` but not serde.
#[derive(Component, Debug)]
#[context(Game, Input)]
pub struct Order {
    pub unit: GameEntity,
}

/// Panics when it is printed.
#[derive(Component)]
#[context(Game)]
pub struct Cursed(pub u8);

impl fmt::Debug for Cursed {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        panic!("curse {}", self.0)
    }
}

/// Prints as a list of 30 million items, and counts how often.
#[derive(Component)]
#[context(Game)]
pub struct Terrain(pub AtomicU32);

impl fmt::Debug for Terrain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fetch_add(1, Relaxed);
        f.debug_list().entries(iter::repeat_n(7, 30_000_000).map(std::hint::black_box)).finish()
    }
}

/// Serde carries only part of it, and it has no `Debug` to show that.
#[derive(Component, Serialize, Deserialize)]
#[context(Game)]
pub struct Aim {
    pub angle: f32,
    #[serde(skip)]
    pub cached: u8,
}

/// Serde carries only part of it, as a bare number.
#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
#[serde(transparent)]
pub struct Fuel {
    pub litres: u8,
    #[serde(skip)]
    pub cached: u8,
}

/// Serde carries all of it, and it has no `Debug`.
#[derive(Component, Serialize, Deserialize)]
#[context(Game)]
pub struct Speed {
    pub x: f32,
    pub y: f32,
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Pet {
    #[serde(alias = "nickname")]
    pub title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub leash: Option<InputEntity>,
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
pub enum State {
    Stunned(u8),
    Burning(u8),
}

/// Moves everything one step a frame, so that `x` counts the frames that ran.
fn movement(game: &mut GameContext) {
    for position in game.query_mut::<&mut Position>() {
        position.x += 1.0;
    }
}

#[reactive(changed(Health))]
fn death(game: &mut GameContext, entities: &[GameEntity]) {
    for &id in entities {
        if game.entity(id).health().0 <= 0 {
            game.entity_mut(id).set_dead(true);
            game.replace_score(game.score().0 + 1);
        }
    }
}

/// An orc, a hero who targets it, one with a hostile name, a score, and `crowd` others.
pub fn new(crowd: u32) -> (Contexts, Feature<Contexts>) {
    let mut contexts = Contexts::default();
    let game = &mut contexts.game;
    let orc = game.create_entity().add_name("orc").add_health(10).add_position(0.0, 0.5).id();
    game.create_entity().add_name("hero").add_health(30).add_target(orc);
    game.create_entity().add_name(SCRIPT);
    game.set_score(0);
    for number in 0..crowd {
        let mut entity = game.create_entity();
        entity.add_team(number % 3);
        if number % 2 == 0 {
            entity.add_health(1);
        }
    }
    contexts.input.create_entity().add_order(orc);

    let combat = Feature::<GameContext>::new("combat").add(death);
    let hostile = Feature::<GameContext>::new(SCRIPT);
    let mut systems = Feature::new("game").add(movement).add(combat).add(hostile);
    systems.initialize(&mut contexts);
    (contexts, systems)
}
