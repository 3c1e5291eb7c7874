//! The game that is recorded, here and in the browser test. All its state is in its context.
//!
//! The wolf reaches the hare in frame 3 and bites it. The poison kills it in frame 7.
#![allow(missing_docs, missing_debug_implementations)]

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

context!(pub Battle);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Battle)]
pub struct Name(#[primary_index] pub String);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Battle)]
pub struct Health(pub i32);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Battle)]
pub struct Position {
    pub x: f32,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Battle)]
pub struct Poisoned {
    pub dose: i32,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Battle)]
pub struct Hunts(#[relation] pub BattleEntity);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Battle)]
#[component(variants)]
pub enum Mood {
    Calm,
    Afraid,
}

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Battle)]
pub struct Fleeing;

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Battle)]
pub struct Dead;

/// It is not recorded.
#[derive(Component, Debug)]
#[context(Battle)]
#[component(transient)]
pub struct Sprite;

#[derive(Clone)]
pub struct Killed;

fn walk(units: QueryView<Battle, &mut Position>) {
    units.for_each(|position| position.x += 1.0);
}

fn suffer(units: QueryView<Battle, (&mut Health, &Poisoned)>) {
    units.for_each(|(health, poisoned)| health.0 -= poisoned.dose);
}

/// Its feature defers the commands.
fn bite(hunters: QueryView<Battle, (&Position, &Hunts)>, commands: &mut Commands<Battle>) {
    hunters.for_each(|(position, prey)| {
        if position.x == 3.0 {
            commands.replace(prey.0, Poisoned { dose: 3 });
            commands.replace(prey.0, Mood::Afraid);
        }
    });
}

#[reactive(entered(Mood::Afraid))]
fn flee(afraid: &[BattleEntity], commands: &mut Commands<Battle>) {
    afraid.iter().for_each(|&id| _ = commands.replace(id, Fleeing));
}

#[reactive(changed(Health))]
fn die(game: &mut BattleContext, hurt: &[BattleEntity]) {
    for &id in hurt {
        if game.entity(id).health().0 <= 0 {
            game.entity_mut(id).set_dead(true);
            game.send(Killed);
        }
    }
}

#[reactive(entered(Dead))]
fn bury(game: &mut BattleContext, dead: &[BattleEntity]) {
    game.destroy_batch(dead);
}

fn mourn(_: Inbox<Battle, Killed>) {}

/// The hare is `0v1`, the wolf `1v1`, and its cubs `2v1` and `3v1`.
pub fn new() -> (BattleContext, Feature<BattleContext>) {
    let mut game = BattleContext::new();
    let hare = game.create_with((Name("hare".into()), Health(10), Mood::Calm, Sprite)).id();
    let wolf = game.create_with((Name("wolf".into()), Position { x: 0.0 }, Hunts(hare))).id();
    for name in ["cub", "runt"] {
        game.create_entity().add_name(name).set_parent(wolf);
    }
    let bodies = Feature::<BattleContext>::new("bodies").parallel().add(walk).add(suffer);
    let hunt = Feature::<BattleContext>::new("hunt").defer_commands().add(bite);
    let mut systems =
        Feature::new("battle").add(bodies).add(hunt).add(flee).add(die).add(bury).add(mourn);
    systems.initialize(&mut game);
    (game, systems)
}
