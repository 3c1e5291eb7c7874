//! Listing, reading and writing components by their names.

use ecs_core::by_name::{Editor, Error, Value, View};
use ecs_core::prelude::*;
use ecs_core::{AnyEntity, ContextSet};
use serde::{Deserialize, Serialize};
use serde_json::json;

context!(Game);
context!(Menu);

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
#[context(Game, Menu)]
#[component(former_name = "hit_points")]
struct Health(i32);

#[derive(Component, Serialize, Deserialize)]
#[context(Game)]
struct Name {
    #[primary_index]
    text: String,
}

#[derive(Component, Debug, PartialEq, Serialize, Deserialize)]
#[context(Game)]
#[serde(tag = "kind")]
enum Order {
    Follow { leader: GameEntity, pace: Pace },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Pace {
    Slow,
}

#[derive(Component)]
#[context(Game)]
#[component(unique)]
struct Player;

#[derive(Component)]
#[context(Game)]
struct Sprite(#[expect(dead_code)] u8);

fn game() -> (GameContext, GameEntity, GameEntity) {
    let mut game = GameContext::new();
    let hero = game.create_entity().add_name("Ada").add_health(9).set_player(true).id();
    let orc = game.create_entity().add_sprite(1).id();
    (game, hero, orc)
}

#[test]
fn types_entities_and_components_are_listed_in_a_fixed_order() {
    let (game, hero, orc) = game();
    let view = game.by_name();
    let types = view.component_types().map(|each| (each.info().name(), each.holder_count()));
    assert_eq!(
        Vec::from_iter(types),
        [
            ("ecs_child_of", 0),
            ("health", 1),
            ("name", 1),
            ("order", 0),
            ("player", 1),
            ("sprite", 1)
        ]
    );
    assert_eq!(Vec::from_iter(view.entities()), [hero.into(), orc.into()]);
    let values = view.components(hero).map(|each| json!([each.info().name(), each]));
    assert_eq!(
        json!(Vec::from_iter(values)),
        json!([["health", 9], ["name", { "text": "Ada" }], ["player", true]])
    );

    let health = view.component_type("hit_points").unwrap();
    assert_eq!(Vec::from_iter(health.holders()), [hero.into()]);
    assert_eq!((health.is_on(hero), health.is_on(orc)), (true, false));
    assert_eq!(health.get(hero).unwrap().downcast_ref(), Some(&Health(9)));
}

#[test]
fn entities_are_found_by_id_index_key_and_watcher() {
    let (mut game, hero, orc) = game();
    game.get_group(GameMatcher::sprite());
    let _hurt = game.create_collector(GameMatcher::health().added());
    game.entity_mut(hero).replace_health(2);
    let (view, hero, orc) = (game.by_name(), AnyEntity::from(hero), AnyEntity::from(orc));
    assert_eq!((view.parse_entity("1v1"), view.entity_at(1)), (Some(orc), Some(orc)));
    assert_eq!((view.entity_count(), view.index_bound(), view.entity_at(2)), (2, 2, None));
    assert!(["", "1", "1v0", "-1v1", "orc"].iter().all(|text| view.parse_entity(text).is_none()));
    let index = view.searchable_indices().next().unwrap();
    assert_eq!(Vec::from_iter(view.search(index, "Ada")), [hero]);
    assert_eq!(Vec::from_iter(view.group_members(0)), [orc]);
    assert_eq!(Vec::from_iter(view.collected(0)), [hero]);
}

#[test]
fn watchers_hear_of_each_write() {
    let (mut game, hero, orc) = game();
    let living = game.get_group(GameMatcher::health());
    let heard = game.create_collector(GameMatcher::health().added_or_removed());

    game.by_name_mut().add(orc, "health", json!(3)).unwrap();
    assert_eq!((heard.drain(&mut game), living.entities(&game).len()), (vec![orc], 2));
    game.by_name_mut().replace(orc, "health", json!(4)).unwrap();
    assert_eq!((heard.drain(&mut game), game.entity(orc).health().0), (vec![orc], 4));
    game.by_name_mut().remove(hero, "health").unwrap();
    assert_eq!((heard.drain(&mut game), living.entities(&game)), (vec![hero], &[orc][..]));

    let mut editor = game.by_name_mut();
    let pet = editor.create();
    editor.replace(pet, "name", json!({ "text": "Rex" })).unwrap();
    editor.add(pet, "ecs_child_of", json!({ "parent": orc })).unwrap();
    assert_eq!(game.entity_with_name("Rex").map(AnyEntity::from), Some(pet));
    assert_eq!(game.parent_of(GameEntity::from_bits(pet.to_bits())), Some(orc));
    game.by_name_mut().destroy(orc).unwrap();
    assert_eq!((heard.drain(&mut game), game.by_name().contains(orc)), (vec![orc], false));
}

#[test]
fn a_value_passes_through_any_format() {
    let (mut game, hero, orc) = game();
    let order = Order::Follow { leader: hero, pace: Pace::Slow };
    game.entity_mut(orc).add(order);
    let read = game.by_name().get(orc, "order").unwrap();
    let (json, ron) = (json!(read), ron::to_string(&read).unwrap());
    assert_eq!(json, json!({ "kind": "Follow", "leader": "0v1", "pace": "Slow" }));
    let from_ron = &mut ron::Deserializer::from_str(&ron).unwrap();
    assert_eq!(
        Value::read(read.info(), json).unwrap().get().downcast_ref(),
        read.downcast_ref::<Order>()
    );
    game.by_name_mut().add(hero, "order", from_ron).unwrap();
    assert_eq!(game.entity(hero).order(), game.entity(orc).order());

    for name in ["health", "player"] {
        let bytes = postcard::to_stdvec(&game.by_name().get(hero, name).unwrap()).unwrap();
        let mut editor = game.by_name_mut();
        editor.remove(hero, name).unwrap();
        editor.add(orc, name, &mut postcard::Deserializer::from_bytes(&bytes)).unwrap();
    }
    assert_eq!((game.entity(orc).health().0, game.entity(orc).is_player()), (9, true));
}

#[test]
fn a_refusal_names_its_cause_and_changes_nothing() {
    let (mut game, hero, orc) = game();
    let dead = game.create_entity().id();
    game.destroy(dead);
    let button = MenuContext::new().create_entity().id();
    let before = format!("{:?}", (game.entity(hero), game.entity(orc)));
    let mut editor = game.by_name_mut();
    for (result, expected) in [
        (editor.add(orc, "ma\nna", json!(1)), "`Game` has no component named `ma\\nna`"),
        (editor.add(orc, "health", json!("ten")), "not a `Health`: invalid type: string"),
        (editor.add(hero, "health", json!(1)), "it already has one"),
        (editor.add(hero, "sprite", json!(1)), "derive `Deserialize`"),
        (editor.add(orc, "player", json!(true)), "it is unique"),
        (editor.replace(hero, "player", json!(false)), "to clear it, remove it"),
        (editor.replace(orc, "name", json!({ "text": "Ada" })), "its primary key"),
        (editor.replace(orc, "order", json!({ "kind": "Follow", "leader": "Ada" })), "the label"),
        (editor.replace(dead, "health", json!(1)), "GameEntity(2v1): it is not alive"),
        (editor.replace(button, "health", json!(1)), "MenuEntity(0v1): it is not alive"),
        (editor.remove(button, "health"), "it is not alive"),
        (editor.destroy(button), "it is not alive"),
        (editor.remove(orc, "health"), "it has none"),
        (editor.view().get(orc, "health").map(drop), "it has none"),
        (editor.view().get(button, "health").map(drop), "it is not alive"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert!(matches!(editor.remove(orc, "mana"), Err(Error::UnknownName { .. })));
    assert_eq!(editor.view().components(button).count(), 0);
    assert_eq!(format!("{:?}", (game.entity(hero), game.entity(orc))), before);
}

#[test]
fn a_component_without_serde_can_still_be_listed_and_removed() {
    let (mut game, _, orc) = game();
    let sprite = game.by_name().get(orc, "sprite").unwrap();
    let info = sprite.info();
    assert_eq!(
        (info.can_serialize(), info.can_deserialize(), info.is_debug()),
        (false, false, false)
    );
    assert!(serde_json::to_string(&sprite).unwrap_err().to_string().contains("derive `Serialize`"));
    game.by_name_mut().remove(orc, "sprite").unwrap();
    assert!(!game.entity(orc).has_sprite());
}

#[test]
fn every_context_of_a_struct_is_reached_without_its_type() {
    #[derive(Contexts, Default)]
    struct All {
        game: GameContext,
        menu: MenuContext,
    }

    let (mut all, mut found) = (All::default(), Vec::new());
    All::for_each_context_mut(&mut all, &mut |context| {
        let mut editor = Editor::from(context);
        let entity = editor.create();
        editor.add(entity, "health", json!(editor.view().name().len())).unwrap();
    });
    All::for_each_context(&all, &mut |context| {
        let view = View::from(context);
        found.extend(view.entities().map(|id| format!("{id:?} {:?}", view.get(id, "health"))));
    });
    assert_eq!(found, ["GameEntity(0v1) Ok(Health(4))", "MenuEntity(0v1) Ok(Health(4))"]);
}
