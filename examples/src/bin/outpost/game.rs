//! What the server and the clients share: components, and the messages that go beside replication.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::Duration;

context!(pub Game);

pub const WIDTH: i16 = 60;
pub const HEIGHT: i16 = 30;

/// How far a unit sees.
pub const SIGHT: i16 = 8;

pub const FRAME: Duration = Duration::from_millis(20);

#[derive(Component, Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[context(Game)]
#[component(replicated)]
pub struct Position {
    pub x: i16,
    pub y: i16,
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(replicated)]
pub struct Unit {
    #[primary_index]
    pub player: u64,
}

/// How many supplies a unit has picked up.
#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(replicated)]
pub struct Score(pub u32);

#[derive(Component, Debug)]
#[context(Game)]
#[component(replicated)]
pub struct Supply;

/// The supply that a unit is walking to. A client has it only while it sees that supply.
#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(replicated)]
pub struct Fetching(#[relation] pub GameEntity);

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(replicated, unique)]
pub struct Round {
    pub ticks_left: u32,
}

/// From the server to a client that has joined.
#[derive(Serialize, Deserialize)]
pub struct Welcome {
    /// By the server's id.
    pub unit: GameEntity,
}

/// From a client to the server.
#[derive(Serialize, Deserialize)]
pub enum Order {
    WalkTo(Position),
    /// By the server's id.
    Fetch(GameEntity),
}

/// What a unit has and sees. The server and the client each print it, and they agree.
pub fn report(
    context: &GameContext,
    unit: GameEntity,
    seen: impl IntoIterator<Item = GameEntity>,
) -> String {
    let place = |id| context.entity(id).try_position().map(|at| (at.x, at.y));
    let mut places = Vec::from_iter(seen.into_iter().filter_map(place));
    places.sort_unstable();
    let unit = context.entity(unit);
    let (player, score) = (unit.unit().player, unit.score().0);
    format!("player {player} has {score} supplies, and sees {}: {places:?}", places.len())
}
