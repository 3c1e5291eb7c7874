//! Generic components: each named instance is a component of its own.
#![deny(warnings)]

use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use std::marker::PhantomData;

context!(pub Game);
context!(pub Ui);

#[derive(Clone, Debug, PartialEq)]
struct Fire;

#[derive(Clone, Debug, PartialEq)]
struct Ice;

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[context(Game, extern Ui)]
#[component(instances(Cooldown<Fire> = "fire_cooldown"), event(any))]
#[component(instances(Cooldown<Ice> = ("ice_cooldown", former_name = "chill")))]
struct Cooldown<T>(#[index(ordered)] u32, #[serde(skip)] PhantomData<T>);

#[derive(Component)]
#[context(Game)]
#[component(instances(Entry<String> = "nickname", Entry<u8, [u8; 2]> = "badge"))]
struct Entry<K, V = Vec<K>> {
    #[primary_index]
    key: K,
    value: V,
}

#[derive(Component)]
#[context(Game)]
#[component(unique, instances(Captain<0> = "red_captain", Captain<{ 3 - 2 }>="blue_captain"))]
struct Captain<const TEAM: u8>;

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[context(Game)]
#[component(index, instances(Slot<u8> = "small_slot", Slot<(u8, u8)> = "wide_slot"))]
enum Slot<T> {
    Empty,
    Full(T),
}

mod other {
    pub type Item = bool;
}

/// Only some of the `Item`s in its fields are the parameter.
#[derive(Component)]
#[context(Game)]
#[component(instances(Source<u8, Vec<u16>, 2> = "source"))]
struct Source<Item, List, const N: usize>
where
    List: IntoIterator,
{
    rest: Box<dyn Iterator<Item = Item> + Send + Sync>,
    first: [<List as IntoIterator>::Item; N],
    open: other::Item,
    next: Option<Box<Self>>,
}

#[derive(Component)]
#[context(Game)]
#[component(whole, instances(Hook<fn(u8) -> u8, u8> = "hook"))]
struct Hook<F, T>(F, T);

#[test]
fn instances_have_their_own_methods_storage_and_indices() {
    let mut game = GameContext::new();
    let both = game.create_entity().add_fire_cooldown(3, PhantomData).id();
    game.entity_mut(both).add(Cooldown::<Ice>(5, PhantomData));
    let icy = game.create_entity().add_ice_cooldown(3, PhantomData).id();
    game.query_mut::<&mut Cooldown<Ice>>().for_each(|cooldown| cooldown.0 += 1);

    assert_eq!(game.entities(GameMatcher::ice_cooldown() & !GameMatcher::fire_cooldown()), [icy]);
    assert_eq!(game.entities_with_fire_cooldown(&3), [both]);
    assert!(game.entities_with_ice_cooldown_in(4..).eq([icy, both]));
    game.entity_mut(both).remove_fire_cooldown();
    assert!(game.entities_with_fire_cooldown(&3).is_empty());
    assert_eq!(game.entity(both).ice_cooldown().0, 6);
}

#[test]
fn instances_join_a_context_of_another_crate() {
    let mut ui = UiContext::new();
    let id = ui.create_entity().add_fire_cooldown(1, PhantomData).id();
    ui.entity_mut(id).add_ice_cooldown(2, PhantomData);
    assert_eq!((ui.entity(id).fire_cooldown().0, ui.entity(id).ice_cooldown().0), (1, 2));
    assert_eq!(ui.entities_with_ice_cooldown(&2), ui.entities(UiMatcher::fire_cooldown()).to_vec());
}

#[test]
fn arguments_and_defaults_take_the_place_of_parameters() {
    let mut game = GameContext::new();
    let mut entity = game.create_entity();
    entity.add_nickname("orc", vec!["grunt".to_owned()]).add_badge(7, [1, 2]);
    entity.add_source(Box::new(0..4), [500, 600], true, None).add_hook(Hook(|n| n + 1, 1));
    let Source { rest, first, open, next } = entity.source();
    assert_eq!((rest.size_hint().0, first[1], *open, next.is_none()), (4, 600, true, true));
    assert_eq!((entity.hook().0)(entity.hook().1), 2);
    assert_eq!((entity.nickname().value.len(), entity.badge().value), (1, [1, 2]));
    let id = entity.id();
    assert_eq!([game.entity_with_nickname("orc"), game.entity_with_badge(&7)], [Some(id); 2]);
}

#[test]
fn flags_and_enums_have_instances() {
    let mut game = GameContext::new();
    let red = game.create_entity().set_red_captain(true).add_small_slot(Slot::Empty).id();
    let blue = game.create_entity().set_blue_captain(true).add_wide_slot(Slot::Full((1, 2))).id();
    assert_eq!((game.red_captain_entity(), game.blue_captain_entity()), (Some(red), Some(blue)));
    assert!(game.entity_mut(red).try_add(Captain::<1>).is_err());
    assert_eq!(game.entities_with_small_slot(&Slot::Empty), [red]);
    assert!(game.entities_with_wide_slot(&Slot::Empty).is_empty());
}

#[test]
fn an_error_names_the_instance() {
    let mut game = GameContext::new();
    let error = game.create_entity().try_remove::<Entry<u8, [u8; 2]>>().err().unwrap().to_string();
    assert!(error.contains("`Entry<u8, [u8; 2]>`") && error.contains("has_badge"), "{error}");
}

#[test]
fn a_reactive_function_watches_one_instance() {
    #[reactive(added(Entry<u8, [u8; 2]>), without(Cooldown<Fire>))]
    fn dismiss(game: &mut GameContext, entities: &[GameEntity]) {
        entities.iter().for_each(|&id| game.destroy(id));
    }

    let mut game = GameContext::new();
    let dismissed = game.create_entity().add_badge(1, [0; 2]).id();
    game.create_entity().add_badge(2, [0; 2]).add_fire_cooldown(1, PhantomData);
    game.create_entity().add_nickname("orc", Vec::new());
    Feature::new("game").add(dismiss).execute(&mut game);
    assert_eq!((game.contains(dismissed), game.len()), (false, 2));
}

#[cfg(feature = "serde")]
#[test]
fn an_instance_is_saved_by_its_name_and_loaded_by_a_former_one() {
    let mut game = GameContext::new();
    let id = game.create_entity().add_fire_cooldown(3, PhantomData).id();
    game.entity_mut(id).add_ice_cooldown(5, PhantomData);
    let text = serde_json::to_string(&game).unwrap();
    assert!(text.contains("\"fire_cooldown\"") && text.contains("\"ice_cooldown\""), "{text}");

    for text in [text.replace("ice_cooldown", "chill"), text] {
        let loaded: GameContext = serde_json::from_str(&text).unwrap();
        assert_eq!(loaded.entities_with_fire_cooldown(&3), [id]);
        assert_eq!(loaded.entities_with_ice_cooldown(&5), [id]);
    }
}
