//! Listeners and cleanup.

use crate::components::plugin::*;
use crate::components::*;
use crate::sorted;
use ecs_core::prelude::*;
use std::rc::Rc;
use std::sync::mpsc::channel;

#[test]
fn each_event_has_its_listener() {
    let (mut game, (sender, heard)) = (GameContext::new(), channel());
    let mut systems = Feature::new("events").add(GameContext::event_systems());
    let tell = |what: &'static str| {
        let sender = sender.clone();
        move |id: GameEntity, n: u8| sender.send((what, id, n)).unwrap()
    };
    let [any, any_lost, own, own_lost, other, other_lost, flag, weather] =
        ["any", "any lost", "own", "own lost", "other", "other lost", "flag", "weather"].map(tell);

    let first: ListenerId<Game> =
        game.add_any_shield_listener(move |entity: GameEntityRef<'_>, shield: &Shield| {
            any(entity.id(), shield.0)
        });
    game.add_any_shield_removed_listener(move |entity| any_lost(entity.id(), 0));
    game.add_any_weather_listener(move |entity, value| weather(entity.id(), value.0));
    let mut watcher = game.create_entity();
    watcher.add_any_shield_listener(move |entity, shield| other(entity.id(), shield.0));
    watcher.add_any_shield_removed_listener(move |entity| other_lost(entity.id(), 0));
    let mut orc = game.create_entity();
    orc.add_shield_listener(move |entity, shield| own(entity.id(), shield.0));
    orc.add_shield_removed_listener(move |entity| own_lost(entity.id(), 0));
    orc.add_frozen_listener(move |entity| flag(entity.id(), 0));
    let orc = orc.id();
    systems.initialize(&mut game);

    game.entity_mut(orc).add_shield(7).set_frozen(true).add_weather(2);
    systems.execute(&mut game);
    let expected = [("any", 7), ("flag", 0), ("other", 7), ("own", 7), ("weather", 2)];
    assert_eq!(sorted(heard.try_iter()), expected.map(|(what, n)| (what, orc, n)));

    game.remove_listener(first);
    game.entity_mut(orc).remove_shield();
    systems.execute(&mut game);
    let lost: Vec<_> = heard.try_iter().map(|(what, ..)| what).collect();
    assert_eq!(lost[0], "own lost", "it has the lower priority");
    assert_eq!(sorted(lost), ["any lost", "other lost", "own lost"]);
}

#[test]
fn a_local_context_holds_what_is_not_send() {
    let (mut ui, shown) = (UiContext::new(), Rc::new(std::cell::Cell::new(0)));
    let mut systems = LocalFeature::new("ui").add(UiContext::event_systems());
    let length = Rc::clone(&shown);
    ui.add_any_label_listener(move |_, label| length.set(label.0.len()));
    ui.create_entity().add_label("Arena".into());
    systems.execute(&mut ui);
    assert_eq!(shown.get(), 5);
}

#[test]
fn cleanup_removes_or_destroys() {
    let mut game = GameContext::new();
    let mut systems = Feature::new("cleanup").add(GameContext::cleanup_systems());
    let (hit, doomed) =
        (game.create_entity().add_hit(1).id(), game.create_entity().set_doomed(true).id());
    systems.execute(&mut game);
    assert_eq!(game.entity(hit).hit().0, 1);
    systems.cleanup(&mut game);
    assert!(!game.entity(hit).has_hit() && !game.contains(doomed));
}
