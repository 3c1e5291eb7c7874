//! `#[component(requires(..))]`.

use ecs_codegen_tests::support::{assert_panics, refuses};
use ecs_core::Error;
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

context!(Game);

#[derive(Component, Clone, Serialize, Deserialize)]
#[context(Game)]
#[component(requires(Speed, Solid))]
struct Legs(u8);

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[context(Game)]
#[component(requires(Position))]
struct Speed(u8);

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[context(Game)]
struct Position(i32);

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[context(Game)]
struct Solid;

#[test]
fn an_add_overwrites_a_default_once_and_only_on_the_same_handle() {
    let mut game = GameContext::new();
    let a = game.create_entity().add_legs(2).add_speed(5).id();
    let b = game.create_entity().add_speed(5).add_legs(2).id();
    let c = game.create_with((Legs(2),)).add_speed(5).id();
    assert_eq!([a, b, c].map(|id| game.entity(id).speed().0), [5; 3]);
    assert!(game.entity_mut(c).try_add(Position(1)).is_err());
    assert!(game.create_entity().add_legs(2).add_speed(5).try_add(Speed(6)).is_err());
}

#[test]
fn an_add_overwrites_a_default_in_the_same_buffer() {
    let (mut game, mut commands) = (GameContext::new(), Commands::new());
    let new = [(); 3].map(|()| commands.create());
    new.iter().for_each(|&entity| _ = commands.add(entity, Legs(2)));
    commands.run(|game: &mut GameContext| _ = game.create_entity().add_legs(1));
    new.iter().for_each(|&entity| _ = commands.add(entity, Speed(5)));
    game.apply(&mut commands);
    let ids = new.map(|entity| commands.created(entity).unwrap());
    assert_eq!(ids.map(|id| game.entity(id).speed().0), [5; 3]);
    assert!(game.try_apply(commands.add(ids[0], Position(1))).is_err());
}

#[test]
fn the_commands_of_a_callback_do_not_end_a_chain_of_writers() {
    let mut game = GameContext::new();
    game.get_group(GameMatcher::legs()).subscribe(&mut game, |event| {
        event.commands.run(|game: &mut GameContext| _ = game.create_entity().add_speed(1));
    });
    assert_eq!(game.create_entity().add_legs(2).add_speed(5).speed().0, 5);
}

#[test]
fn a_large_batch_gets_its_defaults_and_keeps_its_own_values() {
    let mut game = GameContext::new();
    game.create_batch((0..200).map(|_| (Legs(2), Speed(5))));
    let rows = game.query::<(&Speed, &Position, &Solid)>();
    assert_eq!(rows.iter().filter(|row| row.0.0 == 5).count(), 200);
}

#[test]
fn no_route_removes_what_is_required() {
    let mut game = GameContext::new();
    let loose = game.create_entity().add_speed(1).id();
    let id = game.create_entity().add_legs(2).id();
    let words = ["`Legs` requires it", "remove `Legs` first"];
    refuses(&words, || _ = game.entity_mut(id).remove_speed());
    refuses(&words, || _ = game.entity_mut(id).set_solid(false));
    refuses(&words, || game.entity_mut(id).take::<Speed>());
    refuses(&words, || game.remove_from_all::<Speed>());
    assert!(matches!(
        game.try_apply(Commands::new().remove::<Speed>(id)),
        Err(Error::Command { .. })
    ));
    assert!(game.entity(id).has_speed() && game.entity(loose).has_speed());
}

#[test]
fn components_that_require_each_other_are_refused_when_the_context_is_made() {
    context!(Ring);

    #[derive(Component, Default)]
    #[context(Ring)]
    #[component(requires(Egg))]
    struct Hen;

    #[derive(Component, Default)]
    #[context(Ring)]
    #[component(requires(Hen))]
    struct Egg;

    assert_panics("`Hen` requires `Egg`", RingContext::new);
}

#[cfg(feature = "serde")]
#[test]
fn a_load_adds_what_its_file_lacks() {
    let mut game = GameContext::new();
    let text = r#"{ "ecs_save": 1, "entities": [{ "legs": 2 }, { "legs": 4, "speed": 9 }] }"#;
    game.load(text).unwrap();
    let rows = game.query::<(&Legs, &Speed, &Position, &Solid)>();
    let mut found = Vec::from_iter(rows.iter().map(|row| (row.0.0, row.1.0)));
    found.sort();
    assert_eq!(found, [(2, 0), (4, 9)]);
}
