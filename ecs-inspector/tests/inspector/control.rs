//! Pausing, stepping, switches and the profile.

use std::thread;
use std::time::Duration;

use ecs_core::prelude::*;
use ecs_inspector::Inspector;
use serde_json::{Value, json};

use crate::game::{self, Contexts, GameContext};
use crate::harness::{Client, Running, named, options, wait_until};

/// Calls `frame` as a game does, until `ask` has finished on another thread.
fn serving<T: Send>(mut frame: impl FnMut(), ask: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let asking = scope.spawn(ask);
        wait_until("the client has finished", || {
            frame();
            asking.is_finished()
        });
        asking.join().unwrap()
    })
}

#[test]
fn a_pause_holds_and_a_step_runs_one_frame() {
    let game = Running::start(options(), 0);
    game.client.op("pause");
    let moves = game.moves();
    for steps in 1..=3 {
        game.step();
        assert_eq!(game.moves(), moves + steps as f32);
    }
    let status = game.client.op("status");
    assert_eq!((&status["paused"], &status["frame"]), (&json!(true), &json!(moves as u32 + 3)));
    game.client.op("resume");
    game.assert_runs_on();

    // A step in a running game pauses it.
    game.step();
    assert_eq!(game.client.op("status")["paused"], true);
}

#[test]
fn a_game_that_starts_paused_waits_for_a_page_and_goes_on_once_it_has_gone() {
    let (mut contexts, mut systems) = game::new(0);
    let mut inspector = options().paused(true).timeout(Duration::ZERO).start().unwrap();
    // Longer than the timeout.
    assert!((0..20).all(|_| !inspector.frame(&mut contexts, &mut systems)));
    let client = Client::of(&inspector);
    // The timeout is so short that a request can miss it.
    wait_until("the game goes on", || {
        let _page = client.begin(r#"{"op":"pause"}"#);
        (0..40).any(|_| inspector.frame(&mut contexts, &mut systems))
    });
    let mut read_only = options().paused(true).read_only(true).start().unwrap();
    assert!(read_only.frame(&mut contexts, &mut systems));
}

#[test]
fn a_switch_stops_a_system_or_a_feature() {
    let game = Running::paused(0);
    let switch = |system: &str, enabled: bool| {
        game.client.ask(json!({ "op": "switch", "system": system, "enabled": enabled }));
    };
    for system in ["game/movement", "game"] {
        switch(system, false);
        game.step();
        assert_eq!(game.moves(), 0.0);
        switch(system, true);
    }
    switch("game/combat", false);
    game.step();
    assert_eq!(game.moves(), 1.0);
    let systems = game.client.op("systems");
    let row = |each: &Value| format!("{} {} {}", each["depth"], each["id"], each["enabled"]);
    let rows = Vec::from_iter(systems.as_array().unwrap().iter().take(4).map(row));
    let expected = [
        r#"0 "game" true"#,
        r#"1 "game/movement" true"#,
        r#"1 "game/combat" false"#,
        r#"2 "game/combat/death" true"#,
    ];
    assert_eq!(rows, expected);
}

#[test]
fn a_reactive_system_shows_why_it_ran() {
    let game = Running::paused(0);
    game.step();
    game.with(|Contexts { game, .. }| {
        game.entity_mut(game.entity_with_name("hero").unwrap()).replace_health(29);
        game.create_entity().add_health(1).replace_health(2).destroy();
    });
    game.step();
    game.step();
    let death = named(&game.client.op("systems"), "death");
    let expected = json!({
        "trigger": "changed(Health)",
        "batch": [{ "context": 0, "id": "1v1" }],
        "batch_size": 1,
        "frame": 2,
        "lost": 1,
    });
    assert_eq!(death["reaction"], expected);
    assert_eq!((&death["runs"], death["history"].as_array().unwrap().len()), (&json!(3), 3));
    assert!(death["worst"].as_u64() >= death["mean"].as_u64());

    game.client.op("reset_statistics");
    let death = named(&game.client.op("systems"), "death");
    assert_eq!((&death["runs"], &death["history"]), (&json!(0), &json!([])));
}

#[test]
fn statistics_are_on_only_while_a_page_is_open_unless_the_game_wants_them() {
    for wanted in [false, true] {
        let (mut contexts, mut systems) = game::new(0);
        systems.set_statistics(wanted);
        let mut inspector = options().timeout(Duration::from_millis(300)).start().unwrap();
        let client = Client::of(&inspector);
        let mut are_on = || {
            assert!(inspector.frame(&mut contexts, &mut systems));
            systems.info().statistics().is_some()
        };
        assert_eq!(are_on(), wanted);
        wait_until("a page has been answered", || {
            let mut were_on = false;
            let status =
                serving(|| were_on |= are_on(), || client.post(r#"{"op":"systems"}"#).status);
            status == 200 && were_on
        });
        thread::sleep(Duration::from_millis(400));
        assert_eq!(are_on(), wanted);
    }
}

#[test]
fn a_local_feature_over_one_context_may_change_while_it_is_shown() {
    fn assert_send<T: Send>(_: &T) {}
    fn nothing(_: &mut GameContext) {}

    let mut inspector: Inspector = options().start().unwrap();
    assert_send(&inspector);
    let (client, mut game) = (Client::of(&inspector), GameContext::new());
    assert!(!format!("{inspector:?}").contains(&client.token));
    let steps = LocalFeature::<GameContext>::new("sim").fixed_step(|_| 2).add(nothing);
    let mut systems = LocalFeature::<GameContext>::new("ui").add_named("first", nothing).add(steps);
    for expected in [&["ui", "first", "sim", "nothing"][..], &["ui", "sim", "nothing"]] {
        let frame = || {
            if inspector.frame(&mut game, &mut systems) {
                systems.execute(&mut game);
            }
        };
        let shown = &serving(frame, || {
            (0..3).for_each(|_| _ = client.op("step"));
            client.op("systems")
        });
        let names = shown.as_array().unwrap().iter().map(|system| system["name"].as_str().unwrap());
        assert_eq!(Vec::from_iter(names), expected);
        assert_eq!(named(shown, "sim")["notes"], json!(["fixed step"]));
        assert_eq!(
            named(shown, "nothing")["history"].as_array().map(Vec::len),
            shown[0]["history"].as_array().map(Vec::len)
        );
        _ = systems.try_remove(&mut game, "first");
    }
}
