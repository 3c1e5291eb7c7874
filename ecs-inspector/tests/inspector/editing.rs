//! Edits take the ordinary write path, and a refused one changes nothing.

use ecs_core::prelude::*;
use serde_json::{Value, json};

use crate::game::{Contexts, GameMatcher, InputMatcher};
use crate::harness::Running;

const ORC: &str = "0v1";
const HERO: &str = "1v1";

fn set(id: &str, component: &str, path: &[&str], json: &str) -> Value {
    json!({ "op": "set", "context": 0, "id": id, "component": component, "path": path, "json": json })
}

fn set_field(id: &str, component: &str, path: &[&str], text: &str) -> Value {
    json!({ "op": "set_field", "context": 0, "id": id, "component": component, "path": path, "text": text })
}

fn stored(game: &Running, id: &str, component: &str) -> Value {
    game.client.component(0, &json!(id), component)["json"].take()
}

fn add(id: &str, component: &str, json: &str) -> Value {
    json!({ "op": "add", "context": 0, "id": id, "component": component, "json": json })
}

fn remove(id: &str, component: &str) -> Value {
    json!({ "op": "remove", "context": 0, "id": id, "component": component })
}

fn everything(game: &Running) -> String {
    game.with(|Contexts { game, .. }| {
        let all = game.entities(GameMatcher::all_of([])).into_iter().map(|id| game.entity(id));
        format!("{:?} {:?}", Vec::from_iter(all), game.describe().collectors)
    })
}

#[test]
fn an_edit_fires_reactive_systems_and_moves_keys() {
    let game = Running::paused(0);
    game.client.ask(set(ORC, "health", &[], "0"));
    game.client.ask(set(ORC, "name", &["value"], "\"Grub\""));
    game.step();
    game.with(|Contexts { game, .. }| {
        assert!(game.entity(game.entity_with_name("Grub").unwrap()).is_dead());
        assert_eq!((game.entity_with_name("orc"), game.score().0), (None, 1));
    });
}

#[test]
fn editing_one_field_keeps_the_others_as_they_are_now() {
    let game = Running::paused(0);
    game.step();
    let x = game.moves();
    game.client.ask(set(ORC, "position", &["y"], "-2"));
    let position = game.client.component(0, &json!(ORC), "position");
    assert_eq!(position["json"], format!(r#"{{"x":{x:?},"y":-2.0}}"#));
}

#[test]
fn entities_and_components_come_and_go() {
    let game = Running::paused(0);
    let client = &game.client;
    let removed =
        game.with(|contexts| contexts.game.create_collector(GameMatcher::team().removed()));
    let id = client.ask(json!({ "op": "create", "context": 0 }));
    let id = id.as_str().unwrap();
    for component in ["team", "target", "position", "dead"] {
        let example = client.ask(json!({ "op": "example", "context": 0, "component": component }));
        client.ask(add(id, component, example.as_str().unwrap_or_default()));
    }
    client.ask(remove(id, "position"));
    let printed = game
        .with(|Contexts { game, .. }| format!("{:?}", game.entity(game.entities_with_team(&0)[0])));
    assert_eq!(printed, "GameEntity(4v1) {Dead, Target(GameEntity(0v1)), Team { value: 0 }}");

    client.ask(json!({ "op": "destroy", "context": 0, "id": id }));
    game.with(move |Contexts { game, .. }| {
        assert_eq!((game.len(), removed.entities(game).len()), (4, 1))
    });
}

#[test]
fn a_refused_edit_says_why_and_changes_nothing() {
    let game = Running::paused(0);
    let before = everything(&game);
    for (request, reason) in [
        (
            set(HERO, "name", &["value"], "\"orc\""),
            "primary key \"orc\" already belongs to GameEntity(0v1)",
        ),
        (
            set(HERO, "health", &[], "1.5"),
            "not a `Health`: invalid type: floating point `1.5`, expected i32",
        ),
        (set(HERO, "health", &[], "1 2"), "not a JSON value"),
        (set(HERO, "health", &[], ""), "not a JSON value"),
        (set(ORC, "position", &["z"], "1"), "no field `z`"),
        (set(ORC, "position", &[], "{\"x\":1}"), "missing field `y`"),
        (set(HERO, "position", &["x"], "1"), "has no `Position`"),
        (set("0v2", "health", &[], "1"), "GameEntity(0v2) is not alive"),
        (add(HERO, "health", "1"), "already has one"),
        (add(HERO, "score", "1"), "it is unique"),
        (add(HERO, "order", "{}"), "derive `Deserialize`"),
        (add(HERO, "mana", "1"), "no component named `mana`"),
        (remove(HERO, "position"), "it has none"),
        (json!({ "op": "destroy", "context": 0, "id": "77v1" }), "not alive"),
        (json!({ "op": "switch", "system": "nap", "enabled": true }), "no system `nap`"),
    ] {
        game.client.refused(request, reason);
    }
    assert_eq!(everything(&game), before);
}

#[test]
fn a_field_that_serde_skips_is_not_lost_unasked() {
    let game = Running::paused(0);
    game.with(|Contexts { game, .. }| _ = game.create_entity().add_path(1, 9));
    game.client.refused(set("4v1", "path", &["goal"], "2"), "would reset others");
    assert!(everything(&game).contains("Path { goal: 1, cached: 9 }"));
    game.client.ask(set("4v1", "path", &[], "{\"goal\":2}"));
    game.client.ask(set("4v1", "path", &["goal"], "3"));
    assert!(everything(&game).contains("Path { goal: 3, cached: 0 }"));
}

#[test]
fn a_skipped_field_is_kept_without_debug_when_transparent_and_beside_a_nan() {
    let game = Running::paused(0);
    let id = game.with(|Contexts { game, .. }| {
        game.create_entity().add_aim(f32::NAN, 9).add_fuel(1, 9).add_speed(1.0, 2.0).id()
    });
    game.client.refused(set_field("4v1", "aim", &["angle"], "2"), "would reset any");
    game.client.refused(set("4v1", "aim", &["angle"], "2"), "would reset any");
    game.client.refused(set_field("4v1", "fuel", &[], "2"), "would reset others");
    game.with(move |Contexts { game, .. }| {
        assert_eq!((game.entity(id).aim().cached, game.entity(id).fuel().cached), (9, 9));
    });
    game.client.ask(set_field("4v1", "speed", &["x"], "3"));
    assert_eq!(stored(&game, "4v1", "speed"), r#"{"x":3.0,"y":2.0}"#);
}

#[test]
fn an_index_stands_for_the_entity_that_lives_there() {
    let game = Running::paused(0);
    game.with(|Contexts { game, input }| {
        let first = game.create_entity().id();
        game.destroy(first);
        game.create_entity();
        let first = input.entities(InputMatcher::order())[0];
        input.destroy(first);
        input.create_entity();
    });
    for request in [set_field(HERO, "target", &[], "4"), set(HERO, "target", &[], "4")] {
        game.client.ask(set_field(HERO, "target", &[], ORC));
        game.client.ask(request);
        assert_eq!(stored(&game, HERO, "target"), r#""4v2""#);
    }
    game.client.refused(set_field(HERO, "target", &[], "77"), "no entity of `Game` lives at 77");
    game.client.ask(add(HERO, "pet", r#"{"leash": 0}"#));
    assert_eq!(stored(&game, HERO, "pet"), r#"{"title":null,"leash":"0v2"}"#);
}

#[test]
fn a_misspelt_key_is_refused_and_null_clears_an_option() {
    let game = Running::paused(0);
    game.client.refused(add(HERO, "pet", r#"{"titel":"Rex"}"#), "reads no field `titel`");
    game.client.ask(add(HERO, "pet", r#"{"nickname":"Rex","leash":null}"#));
    game.client.refused(set(HERO, "pet", &[], r#"{"titel":"Max"}"#), "reads no field `titel`");
    assert_eq!(stored(&game, HERO, "pet"), r#"{"title":"Rex"}"#);
    for (text, json) in [("null", "null"), ("12", "\"12\""), ("null", "null"), ("Max", "\"Max\"")] {
        game.client.ask(set_field(HERO, "pet", &["title"], text));
        assert_eq!(stored(&game, HERO, "pet"), format!(r#"{{"title":{json}}}"#));
    }
    game.client.ask(set_field(HERO, "name", &["value"], "null"));
    assert_eq!(stored(&game, HERO, "name"), r#"{"value":"null"}"#);
}

#[test]
fn numbers_are_read_as_people_type_them_and_refusals_name_the_cause() {
    let game = Running::paused(0);
    for (text, y) in [(".5", 0.5), ("-.25", -0.25), ("+3", 3.0), (" 4. ", 4.0), ("007", 7.0)] {
        game.client.ask(set_field(ORC, "position", &["y"], text));
        assert_eq!(stored(&game, ORC, "position"), format!(r#"{{"x":0.0,"y":{y:?}}}"#));
    }
    game.client.refused(set_field(ORC, "health", &[], "abc"), "\"abc\", expected i32");
    game.client.refused(set_field(ORC, "position", &["y"], "1e39"), "number out of range");

    game.with(|Contexts { game, .. }| {
        game.create_entity().add_position(1.0, f32::NAN).add_speed(f32::INFINITY, f32::NAN);
    });
    game.client.refused(set_field("4v1", "position", &["x"], "2"), "`y` is NaN or infinite");
    game.client.refused(set_field("4v1", "speed", &["x"], "2"), "edit the component as JSON");
    game.client.ask(set_field("4v1", "position", &["y"], "2"));
    assert_eq!(stored(&game, "4v1", "position"), r#"{"x":1.0,"y":2.0}"#);
}

#[test]
fn an_edit_answers_with_its_undoing_only_if_that_is_exact() {
    let game = Running::paused(0);
    game.with(|Contexts { game, .. }| _ = game.create_entity().add_path(1, 9).set_dead(true));
    let values = || {
        ["0v1", "4v1"].map(|id| game.client.ask(json!({ "op": "entity", "context": 0, "id": id })))
    };
    let before = values();
    for request in [
        set_field(ORC, "position", &["y"], "9"),
        set(ORC, "position", &[], "[1,2]"),
        add(ORC, "team", "[1]"),
        remove(ORC, "name"),
        remove("4v1", "dead"),
    ] {
        let undo = game.client.ask(request);
        assert_ne!(values(), before);
        game.client.ask(undo);
        assert_eq!(values(), before);
    }
    assert_eq!(game.client.ask(remove("4v1", "path")), Value::Null);
}

#[test]
fn a_panicking_callback_does_not_end_the_game() {
    let game = Running::paused(0);
    game.with(|Contexts { game, .. }| {
        game.get_group(GameMatcher::dead()).subscribe(game, |_| panic!("no dying"));
    });
    game.client.refused(add(HERO, "dead", ""), "the game's code panicked: no dying");
    game.client.op("resume");
    game.assert_runs_on();
}

#[test]
fn the_hierarchy_checks_edits_to_its_links() {
    let game = Running::paused(0);
    let link = |parent: &str| json!({ "parent": parent, "after": "77v1" }).to_string();
    game.client.ask(add(HERO, "ecs_child_of", &link(ORC)));
    game.client.refused(add(ORC, "ecs_child_of", &link(HERO)), "cycle");
    game.client.refused(set(HERO, "ecs_child_of", &["parent"], "\"77v1\""), "not alive");
    assert_eq!(
        game.client.component(0, &json!(HERO), "ecs_child_of")["fields"][0]["target"]["id"],
        ORC
    );
    game.with(|Contexts { game, .. }| {
        let [orc, hero] = ["orc", "hero"].map(|name| game.entity_with_name(name).unwrap());
        assert_eq!(Vec::from_iter(game.children_of(orc)), [hero]);
    });
}
