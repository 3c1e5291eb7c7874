//! What the page is told, and that the game cannot tell that it was asked.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use ecs_core::prelude::*;
use serde_json::{Value, json};

use crate::game::{self, Contexts, Game, GameContext, GameEntity, GameMatcher, Health, Team};
use crate::harness::{Client, Running, named, options, spelled, wait_until};

fn ids(page: &Value) -> Vec<&str> {
    page["rows"].as_array().unwrap().iter().map(|row| row["id"].as_str().unwrap()).collect()
}

#[test]
fn status_and_history_count_each_context() {
    let game = Running::start(options(), 10);
    let contexts = json!([{ "name": "Game", "entities": 14 }, { "name": "Input", "entities": 1 }]);
    assert_eq!(game.client.op("status")["contexts"], contexts);

    game.with(|contexts| {
        _ = contexts.game.create_batch((0..100).map(|team| (Team { value: team },)))
    });
    for range in ["minute", "run"] {
        let graph = &game.client.ask(json!({ "op": "history", "range": range }))[0];
        let ends =
            |list: &Value| [list[0].clone(), list[list.as_array().unwrap().len() - 1].clone()];
        assert_eq!(ends(&graph["entities"]), [14, 114]);
        assert_eq!(ends(&named(&graph["components"], "team")["counts"]), [10, 110]);
    }
}

#[test]
fn pages_agree_with_the_contexts_own_search() {
    let game = Running::paused(40_000);
    game.with(|Contexts { game, .. }| {
        let all = game.entities(GameMatcher::team());
        for (number, id) in all.into_iter().enumerate() {
            match number {
                5001..14_000 => game.destroy(id),
                _ if number % 7 == 0 => game.destroy(id),
                _ => _ = game.entity_mut(id).set_dead(number % 333 == 0),
            }
        }
    });
    let (health, team, dead) = (GameMatcher::health, GameMatcher::team, GameMatcher::dead);
    let filters: [(&[&str], &[&str], Matcher<Game>); 6] = [
        (&[], &[], GameMatcher::all_of([])),
        (&["team"], &[], team()),
        (&[], &["health"], !health()),
        (&["team", "health", "team"], &["dead"], team() & health() & !dead()),
        (&["dead"], &["health"], dead() & !health()),
        (&["dead"], &["dead"], dead() & !dead()),
    ];
    for (with, without, matcher) in filters {
        let expected = game.with(|contexts| contexts.game.entities(matcher));
        let last = expected.len().saturating_sub(1) / 50 * 50;
        for offset in [0, 75, 3500, last, usize::MAX] {
            let request =
                json!({ "op": "entities", "with": with, "without": without, "offset": offset });
            let (page, start) = (game.client.ask(request), last.min(offset / 50 * 50));
            assert_eq!([&page["total"], &page["offset"]], [expected.len(), start], "{with:?}");
            let rows = expected.iter().skip(start).take(50).map(|&id| spelled(id));
            assert_eq!(ids(&page), Vec::from_iter(rows), "{with:?} {without:?} {offset}");
        }
    }
}

#[test]
fn a_million_entities_are_searched_while_the_game_runs() {
    let game = Running::start(options(), 0);
    let last = game.with(|Contexts { game, .. }| {
        game.create_batch((0..1_000_000).map(|_| (Health(1),)));
        game.create_entity().add_name("needle").add_health(1).id()
    });
    let first = game.client.ask(json!({ "op": "entities", "with": ["health"] }));
    assert_eq!((&first["total"], ids(&first).len()), (&json!(1_000_003), 50));
    let found = game.client.ask(json!({ "op": "entities", "search": "needle" }));
    assert_eq!(ids(&found), [spelled(last)]);
    let deep = game.client.ask(json!({ "op": "entities", "without": ["team"], "offset": 20_000 }));
    assert_eq!((&deep["total"], ids(&deep)[0]), (&json!(1_000_005), "20000v1"));
}

#[test]
fn search_takes_ids_and_keys() {
    let game = Running::paused(9);
    let search = |text: &str, by: &str| {
        ids(&game.client.ask(json!({ "op": "entities", "search": text, "by": by }))).join(" ")
    };
    for hero in ["1v1", " 1v1 ", "GameEntity(1v1)", "4294967297", "hero", "hero "] {
        assert_eq!(search(hero, ""), "1v1", "{hero}");
    }
    assert_eq!(search("1", "id"), "1v1");
    assert_eq!(search("1", "team"), "5v1 8v1 11v1");
    assert_eq!(search("1", ""), "1v1 5v1 8v1 11v1");
    for nothing in ["1v2", "1v0", "999", "her", "InputEntity(1v1)", "\"", "99999999999999999999"] {
        assert_eq!(search(nothing, ""), "", "{nothing}");
    }

    // Keys that have serde and no `FromStr`.
    game.with(|Contexts { game, .. }| _ = game.create_entity().add_cell(3, 4));
    for cell in ["3,4", "[3, 4]", r#"{"x":3,"y":4}"#] {
        assert_eq!(search(cell, "cell"), "13v1", "{cell}");
    }
    assert_eq!([search("3,4,5", "cell"), search("[3,4]x", "cell")], ["", ""]);
    assert_eq!(search("0v1", "target"), "1v1");

    let both = game
        .client
        .ask(json!({ "op": "entities", "search": "1", "by": "team", "with": ["health"] }));
    assert_eq!(ids(&both), ["8v1"]);
    game.client.refused(json!({ "op": "entities", "search": "1", "by": "age" }), "no index `age`");
    game.client.refused(json!({ "op": "entities", "context": 2 }), "no context 2");
}

#[test]
fn ids_inside_values_are_links() {
    let game = Running::paused(0);
    let (client, orc) = (&game.client, json!({ "context": 0, "id": "0v1" }));
    assert_eq!(client.component(0, &client.id("hero"), "target")["fields"][0]["target"], orc);
    let order = client.component(1, &json!("0v1"), "order");
    assert_eq!(order["text"][1], json!({ "text": "GameEntity(0v1)", "target": orc }));
    assert!(order["locked"].as_str().unwrap().contains("derive `Serialize` and `Deserialize`"));

    game.with(|Contexts { game, .. }| _ = game.create_entity().add_name("0v1"));
    assert_eq!(client.component(0, &client.id("0v1"), "name")["fields"][0]["target"], Value::Null);
    assert_eq!(client.ask(json!({ "op": "entity", "context": 0, "id": "0v2" })), Value::Null);
    client.refused(json!({ "op": "entity", "context": 0, "id": "orc" }), "not an entity id");
}

#[test]
fn a_huge_value_is_cut_and_a_panicking_one_is_reported() {
    let game = Running::paused(0);
    let id = game.with(|Contexts { game, .. }| {
        json!(spelled(game.create_entity().add_name("é".repeat(100_000)).add_cursed(7).id()))
    });
    let name = game.client.component(0, &id, "name");
    let text = name["text"][0]["text"].as_str().unwrap();
    assert!(text.ends_with("é…") && text.len() < 10_000);
    assert!(name["locked"].as_str().unwrap().contains("larger than 64 KiB"));
    let row = &game.client.ask(json!({ "op": "entities", "with": ["cursed"] }))["rows"][0];
    assert_eq!(row["components"][0]["text"], "its `Debug` panicked: curse 7");
    assert!(row.to_string().len() < 300);
}

#[test]
fn a_value_that_is_slow_to_print_is_not_printed_at_each_refresh() {
    let game = Running::paused(0);
    let id =
        game.with(|Contexts { game, .. }| game.create_entity().add_terrain(AtomicU32::new(0)).id());
    for _ in 0..3 {
        let row = &game.client.ask(json!({ "op": "entities", "with": ["terrain"] }))["rows"][0];
        assert!(row["components"][0]["text"].as_str().unwrap().contains("[7, 7"));
        game.client.component(0, &json!(spelled(id)), "terrain");
    }
    let text = game.client.component(0, &json!(spelled(id)), "terrain")["text"][0]["text"].take();
    assert!(text.as_str().unwrap().contains(" s ago) [7, 7"));
    // Once for the row, and once for the entity.
    assert_eq!(
        game.with(move |Contexts { game, .. }| game.entity(id).terrain().0.load(Relaxed)),
        2
    );
}

#[test]
fn groups_collectors_indices_and_packs_are_described() {
    let game = Running::paused(6);
    game.with(|Contexts { game, .. }| {
        game.get_group(GameMatcher::health() & GameMatcher::name());
        game.pack::<(Health, Team)>();
        game.entity_mut(game.entity_with_name("hero").unwrap()).replace_health(29);
    });
    let context = game.client.ask(json!({ "op": "context", "context": 0 }));
    assert_eq!(context["groups"][0]["matcher"], "Health & Name");
    assert_eq!(context["groups"][0]["first"], json!(["0v1", "1v1"]));
    assert_eq!(context["collectors"][0]["trigger"], "changed(Health)");
    assert_eq!(context["collectors"][0]["first"], json!(["1v1"]));
    let team = named(&context["indices"], "team");
    assert_eq!([&team["keys"], &team["entities"]], [3, 6]);
    assert_eq!(context["packs"], json!([{ "components": "(Health, Team)", "entities": 3 }]));
    let addable = |name| named(&context["components"], name)["addable"].clone();
    assert_eq!(["health", "dead", "order"].map(addable), [true, true, false]);
}

/// Makes, hurts and destroys entities, so that any disturbed order or id changes what follows.
fn churn(game: &mut GameContext) {
    let order =
        Vec::from_iter(game.query::<(GameEntity, &Health, &Team)>().iter().map(|row| row.0));
    game.destroy(order[order.len() / 2]);
    game.entity_mut(game.entities_with_team(&1)[0]).replace_health(0).replace_team(2);
    game.create_entity().add_health(1).add_team(1);
}

#[test]
fn browsing_changes_no_id_and_no_order() {
    let play = |each_frame: &mut dyn FnMut(&mut Contexts, &mut Feature<Contexts>) -> bool| {
        let (mut contexts, systems) = game::new(300);
        let (mut systems, mut log) = (systems.add(churn), Vec::new());
        while log.len() < 20 {
            if each_frame(&mut contexts, &mut systems) {
                systems.execute(&mut contexts);
                let game = &contexts.game;
                let order = game.query::<(GameEntity, &Health)>();
                let order = Vec::from_iter(order.iter().map(|(id, _)| game.entity(id)));
                log.push(format!(
                    "{order:?} {:?} {}",
                    game.entities_with_team(&1),
                    game.describe()
                ));
            }
        }
        log
    };
    let mut inspector = options().paused(true).start().unwrap();
    let client = Client::of(&inspector);
    let browser = thread::spawn(move || {
        for frame in 0..20 {
            for request in [
                json!({ "op": "entities", "with": ["health", "team"], "without": ["dead"] }),
                json!({ "op": "entities", "search": "1" }),
                json!({ "op": "entity", "context": 0, "id": "1v1" }),
                json!({ "op": "example", "context": 0, "component": "team" }),
                json!({ "op": "context", "context": 0 }),
                json!({ "op": "history", "range": "run" }),
                json!({ "op": "systems" }),
            ] {
                client.ask(request);
            }
            assert_eq!(client.op("status")["frame"], frame);
            client.op("step");
        }
    });
    let browsed =
        play(&mut |contexts, systems| inspector.frame(contexts, systems) || browser.is_finished());
    wait_until("the last step is answered", || browser.is_finished());
    browser.join().unwrap();
    assert_eq!(browsed, play(&mut |_, _| true));
}
