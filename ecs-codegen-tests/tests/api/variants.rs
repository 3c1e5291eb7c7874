//! `#[component(variants)]`.

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

context!(Game);

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
#[component(variants)]
enum Brain {
    Idle,
    Flee(u8),
    WalkTo { goal: i32 },
}

#[derive(Component, Clone)]
#[context(Game)]
struct Alarms(#[allow(dead_code)] u32);

#[test]
fn a_write_within_a_variant_is_a_change_and_no_entry() {
    let mut game = GameContext::new();
    let flee = GameMatcher::brain_flee;
    let triggers = [flee().entered(), flee().changed(), flee().removed()];
    let collectors = triggers.map(|trigger| game.create_collector(trigger));
    let id = game.create_entity().id();
    let mut hear = |brain| {
        game.entity_mut(id).replace_brain(brain);
        collectors.each_ref().map(|collector| {
            let heard = collector.entities(&game).len();
            collector.clear(&mut game);
            heard
        })
    };
    assert_eq!(hear(Brain::Idle), [0, 0, 0]);
    assert_eq!(hear(Brain::Flee(1))[0], 1);
    assert_eq!(hear(Brain::Flee(2)), [0, 1, 0]);
    assert_eq!(hear(Brain::WalkTo { goal: 3 }), [0, 0, 1]);
    assert!(game.entity(id).is_brain_walk_to() && !game.entity(id).is_brain_flee());
}

#[reactive(changed(Alarms), with(Brain::Flee), without(Brain::Idle))]
fn calm_down(game: &mut GameContext, entities: &[GameEntity]) {
    entities.iter().for_each(|&id| _ = game.entity_mut(id).replace_brain(Brain::Idle));
}

#[test]
fn a_variant_gates_a_reactive_function() {
    let mut game = GameContext::new();
    let mut systems = Feature::new("minds").add(calm_down());
    systems.initialize(&mut game);
    let brains = [Brain::Flee(1), Brain::WalkTo { goal: 1 }];
    let ids = brains.map(|brain| game.create_with((brain, Alarms(0))).replace_alarms(1).id());
    systems.execute(&mut game);
    assert_eq!(game.entities(GameMatcher::brain_idle()), ids[..1]);
}

#[cfg(feature = "serde")]
#[test]
fn the_flags_are_in_no_save_and_no_listing() {
    let mut game = GameContext::new();
    let id = game.create_entity().add_brain(Brain::Flee(1)).id();
    let text = game.save().to_json().unwrap();
    assert!(!text.contains("brain_flee"), "{text}");
    assert_eq!(game.entity(id).components().count(), 1);
    assert!(game.describe().components.iter().all(|each| each.info.name() != "brain_flee"));
    assert!(game.load(r#"{ "ecs_save": 1, "entities": [{ "brain_flee": null }] }"#).is_err());

    let mut other = GameContext::new();
    other.load(text).unwrap();
    assert_eq!(other.entities(GameMatcher::brain_flee()), [id]);
}
