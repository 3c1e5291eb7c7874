//! The page's questions about the past, going back, and breakpoints.

use std::collections::BTreeMap;

use ecs_core::prelude::*;
use ecs_inspector::Recording;
use serde_json::{Value, json};

use crate::battle::{self, BattleContext, BattleMatcher, Health, Position};
use crate::harness::{Client, Running, options, wait_until};

const HARE: &str = "0v1";

fn entity(id: &str) -> Value {
    json!({ "context": 0, "id": id })
}

fn past(client: &Client, question: Value) -> Value {
    client.ask(json!({ "op": "past", "question": question }))
}

fn history(client: &Client, id: &str, component: Option<&str>) -> Value {
    past(
        client,
        json!({ "about": "changes", "entity": entity(id), "component": component, "offset": 0 }),
    )
}

fn text(pieces: &Value) -> String {
    let pieces = pieces.as_array().into_iter().flatten();
    pieces.map(|piece| piece["text"].as_str().unwrap()).collect()
}

/// A change in one line.
fn line(change: &Value) -> String {
    let origin = &change["origin"];
    let who = origin["system"].as_str().or(origin["phase"].as_str()).unwrap();
    let what = [&change["event"], &change["component"]].map(|it| it.as_str().unwrap_or("it"));
    let (old, new) = (text(&change["old"]), text(&change["new"]));
    format!("{} {who} {} [{old}] [{new}]", origin["frame"], what.join(" "))
}

fn lines(changes: &Value) -> Vec<String> {
    changes.as_array().unwrap().iter().map(line).collect()
}

fn recorded(frames: u32) -> Running<BattleContext> {
    let game = Running::of(options().paused(true).record(true), battle::new());
    (0..frames).for_each(|_| game.step());
    game
}

fn checksum(game: &Running<BattleContext>) -> u64 {
    game.with(|game| game.checksum().unwrap())
}

pub fn assert_the_death_can_be_traced(client: &Client) {
    let destruction = history(client, HARE, None)["destruction"].take();
    assert_eq!(text(&crate::harness::named(&destruction["components"], "health")["text"]), "-2");
    let (mut change, mut chain) = (destruction["change"].clone(), Vec::new());
    while !change.is_null() {
        chain.push(line(&change));
        let cause = &change["causes"][0]["origin"]["turn"];
        let question =
            json!({ "about": "turn", "turn": cause, "entity": entity(HARE), "offset": 0 });
        change =
            if cause.is_null() { Value::Null } else { past(client, question)["rows"][0].take() };
    }
    let expected = [
        "7 battle/bury destroyed it [] []",
        "7 battle/die added dead [] []",
        "7 battle/bodies/suffer changed health [1] [-2]",
    ];
    assert_eq!(chain, expected);
}

#[test]
fn a_death_is_traced_back_through_the_systems_that_caused_it() {
    assert_the_death_can_be_traced(&recorded(9).client);

    let followed = Running::of(options().paused(true), battle::new());
    followed.client.ask(json!({ "op": "record", "follow": entity(HARE) }));
    (0..9).for_each(|_| followed.step());
    assert_the_death_can_be_traced(&followed.client);
    assert_eq!(history(&followed.client, "1v1", None)["total"], 0);
    followed.client.refused(json!({ "op": "go_back", "frame": 2 }), "no snapshot");
}

#[test]
fn each_change_names_its_author() {
    let game = recorded(4);
    let client = &game.client;
    client.ask(json!({ "op": "set", "context": 0, "id": HARE, "component": "health", "path": [], "json": "50" }));
    game.with(|game| {
        _ = game.entity_mut(game.entity_with_name("hare").unwrap()).replace_health(60)
    });
    let all = history(client, HARE, None);
    let expected = [
        "4 outside changed health [50] [60]",
        "4 inspector changed health [7] [50]",
        "4 battle/bodies/suffer changed health [10] [7]",
        "3 battle/flee added fleeing [] []",
        "3 battle/hunt/bite added poisoned [] [dose: 3]",
        "3 battle/hunt/bite changed mood [Calm] [Afraid]",
    ];
    assert_eq!(lines(&all["rows"]), expected);
    assert_eq!(lines(&all["rows"][3]["causes"]), expected[5..]);
    assert_eq!(all["rows"][4]["origin"]["phase"], "commands");
    assert_eq!(lines(&history(client, HARE, Some("health"))["rows"]), expected[..3]);

    let turns = past(client, json!({ "about": "frame", "frame": 4 }))["rows"].take();
    assert_eq!(turns[0]["origin"]["system"], "battle/bodies/walk");
    assert_eq!(turns[0]["components"], json!({ "position": 1 }));
    assert_eq!(turns[1]["components"], json!({ "health": 1 }));
}

#[test]
fn going_back_repeats_the_run_with_its_ids_and_checksums() {
    let game = recorded(0);
    let client = &game.client;
    let run = |frames| Vec::from_iter((0..frames).map(|_| (game.step(), checksum(&game)).1));
    let first = run(9);
    let before = Recording::from_bytes(&client.export()).unwrap();
    client.refused(json!({ "op": "go_back", "frame": 99 }), "no snapshot");

    client.ask(json!({ "op": "go_back", "frame": 2 }));
    let status = client.op("status");
    assert_eq!((&status["frame"], &status["recording"]["last"]), (&json!(2), &json!(2)));
    assert_eq!((checksum(&game), &history(client, HARE, None)["total"]), (first[1], &json!(0)));
    assert_eq!(run(7), first[2..]);
    assert_eq!(Recording::from_bytes(&client.export()).unwrap().diff(&before).unwrap(), None);
    assert_the_death_can_be_traced(client);
}

#[test]
fn a_game_that_cannot_be_snapshot_says_why() {
    let game = Running::start(options().paused(true).record(true), 0);
    game.step();
    let recording = game.client.op("status")["recording"].take();
    assert!(recording["unrestorable"].as_str().unwrap().contains("Clone"), "{recording}");
    assert!(recording["unrecorded"].as_array().unwrap().contains(&json!("Input.order")));
    let listing = json!({ "about": "entities", "frame": 1, "listing": { "with": ["order"] } });
    game.client.refused(json!({ "op": "past", "question": listing }), "is not recorded");
}

/// Creates, destroys, writes and removes at random, beside the battle.
fn churn(random: &mut fastrand::Rng, game: &mut BattleContext) {
    for _ in 0..random.u8(..6) {
        let unnamed = game.entities(!BattleMatcher::name());
        match (random.u8(..6), random.choice(unnamed)) {
            (0, Some(id)) => game.destroy(id),
            (1, Some(id)) => _ = game.entity_mut(id).replace_health(random.i32(-1..4)),
            (2, Some(id)) => _ = game.entity_mut(id).set_fleeing(random.bool()),
            (3, Some(id)) => _ = game.entity_mut(id).replace_poisoned(1),
            (4, _) => _ = game.create_with((Position { x: 0.5 },)),
            _ => _ = game.create_with((Health(3),)),
        }
    }
}

/// Each entity's recorded components, with the health if it has one.
type Picture = BTreeMap<String, (Vec<String>, Option<String>)>;

fn picture(game: &mut BattleContext) -> Picture {
    let view = game.by_name();
    let describe = |id: ecs_core::AnyEntity| {
        let kept = view.components(id).filter(|it| !it.info().is_transient());
        let health = view.get(id, "health").ok().map(|it| json!(it).to_string());
        let spelled = format!("{}v{}", id.to_bits() as u32, id.to_bits() >> 32);
        (spelled, (kept.map(|it| it.info().name().to_owned()).collect(), health))
    };
    view.entities().map(describe).collect()
}

fn recorded_picture(client: &Client, frame: u64, mut listing: Value) -> Picture {
    let mut found = Picture::new();
    loop {
        listing["offset"] = json!(found.len());
        let page = past(client, json!({ "about": "entities", "frame": frame, "listing": listing }));
        for row in page["rows"].as_array().unwrap() {
            let names = row["components"].as_array().unwrap().iter();
            let names = names.map(|it| it["name"].as_str().unwrap().to_owned()).collect();
            let health = crate::harness::named(&row["components"], "health")["text"].take();
            found.insert(
                row["id"].as_str().unwrap().into(),
                (names, health.as_str().map(Into::into)),
            );
        }
        if page["total"] == found.len() {
            return found;
        }
    }
}

#[test]
fn every_kept_frame_looks_as_it_did_and_looking_changes_nothing() {
    const MEMORY: usize = 96 * 1024;
    for seed in 0..2 {
        let build = || {
            let ((game, systems), mut random) = (battle::new(), fastrand::Rng::with_seed(seed));
            (game, systems.add(move |game: &mut BattleContext| churn(&mut random, game)))
        };
        let game =
            Running::of(options().paused(true).record(true).recording_memory(MEMORY), build());
        let (mut twin, mut twin_systems) = build();
        let (client, mut pictures) = (&game.client, vec![picture(&mut twin)]);
        for frame in 1..=90 {
            game.step();
            twin_systems.execute(&mut twin);
            twin_systems.cleanup(&mut twin);
            pictures.push(picture(&mut twin));
            let recording = client.op("status")["recording"].take();
            assert!(
                recording["bytes"].as_u64().unwrap() <= MEMORY as u64
                    && recording["active"] == true
            );
            let first = recording["first"].as_u64().unwrap();
            assert!(frame < 90 || first > 0);
            for then in (first..=frame).rev().step_by(3).filter(|_| frame % 18 == 0) {
                let mut expected = pictures[then as usize].clone();
                assert_eq!(recorded_picture(client, then, json!({})), expected);
                expected.retain(|_, (names, health)| {
                    health.is_some() && !names.contains(&"fleeing".into())
                });
                let filter = json!({ "with": ["health"], "without": ["fleeing"] });
                assert_eq!(recorded_picture(client, then, filter), expected);
            }
        }
        let dropped = json!({ "op": "past", "question": { "about": "frame", "frame": 0 } });
        client.refused(dropped, "frame 0 is not recorded");
        assert_eq!(checksum(&game), twin.checksum().unwrap());
    }
}

#[test]
fn a_stopped_recording_stays_until_it_is_discarded() {
    let game = recorded(8);
    let client = &game.client;
    client.op("stop_recording");
    game.step();
    assert_eq!(client.op("status")["recording"]["last"], 8);
    assert_the_death_can_be_traced(client);
    client.op("discard_recording");
    client
        .refused(json!({ "op": "past", "question": { "about": "frame", "frame": 1 } }), "nothing");
}

#[test]
fn a_program_can_take_its_own_recording() {
    let (mut game, mut systems) = battle::new();
    assert!(options().start().unwrap().recording(&mut game).is_err());
    let mut inspector = options().record(true).start().unwrap();
    for _ in 0..3 {
        assert!(inspector.frame(&mut game, &mut systems));
        systems.execute(&mut game);
    }
    assert_eq!(inspector.recording(&mut game).unwrap().frames(), 0..=3);
}

#[test]
fn a_breakpoint_pauses_after_the_frame_that_meets_it() {
    let changed =
        |component| json!({ "when": "changed", "context": 0, "id": HARE, "component": component });
    let cases = [
        (changed("health"), 4, "battle/bodies/suffer"),
        (changed("fleeing"), 3, "battle/flee"),
        (json!({ "when": "destroyed", "context": 0, "id": HARE }), 7, "battle/bury"),
        (json!({ "when": "destroyed", "context": 0 }), 7, "battle/bury"),
        (json!({ "when": "created", "context": 0 }), 8, "battle/litter"),
    ];
    for (breakpoint, frame, system) in cases {
        let (game, systems) = battle::new();
        let systems = systems.add_named("litter", |game: &mut BattleContext| {
            if game.query::<&Position>().iter().any(|position| position.x == 8.0) {
                game.create_entity();
            }
        });
        let game = Running::of(options().paused(true), (game, systems));
        let client = &game.client;
        let set = |on| {
            client.ask(json!({ "op": "set_breakpoint", "breakpoint": breakpoint, "enabled": on }))
        };
        set(true);
        // The page's own edits meet none.
        client.ask(json!({ "op": "create", "context": 0 }));
        client.op("resume");
        wait_until("the game pauses", || client.op("status")["paused"] == true);
        let status = client.op("status");
        assert_eq!((&status["frame"], &status["hit"]["system"]), (&json!(frame), &json!(system)));
        set(false);
        client.op("resume");
        wait_until("the game runs on", || client.op("status")["frame"].as_u64() > Some(10));
        assert_eq!(client.op("status")["hit"], Value::Null);
    }
}

#[test]
fn relations_children_and_messages_are_listed() {
    let game = recorded(0);
    let client = &game.client;
    let related = |id: &str, direction: &str| {
        let all = client.ask(json!({ "op": "entity", "context": 0, "id": id }))[direction].take();
        Value::from_iter(
            all.as_array().unwrap().iter().map(|it| json!([it["component"], it["first"]])),
        )
    };
    assert_eq!(related(HARE, "relations_to"), json!([["hunts", ["1v1"]]]));
    assert_eq!(related("1v1", "relations_from"), json!([["hunts", [HARE]]]));
    assert_eq!(related("1v1", "relations_to"), json!([["ecs_child_of", ["2v1", "3v1"]]]));
    assert_eq!(related("3v1", "relations_from"), json!([["ecs_child_of", ["1v1"]]]));

    let messages = || client.ask(json!({ "op": "context", "context": 0 }))["messages"].take();
    game.with(|game| game.send(battle::Killed));
    let counts = |sent, unread| json!([{ "name": "Killed", "sent": sent, "readers": 1, "unread": unread, "subscribers": 0, "undelivered": 0 }]);
    assert_eq!(messages(), counts(1, 1));
    (0..7).for_each(|_| game.step());
    assert_eq!(messages(), counts(2, 0));
}
