//! Listeners, cleanup, and the report when their systems are missing.

use crate::schema::*;
use ecs_codegen_tests::support::Log;

#[test]
fn own_listeners_hear_the_latest_value_once_a_run() {
    let (mut game, mut events, log) =
        (GameContext::new(), GameContext::event_systems(), Log::new());
    let (added, removed) = (log.writer(), log.writer());
    let mut entity = game.create_entity();
    let listener = entity.add_health_listener(move |_, health| added(Some(health.0)));
    entity.add_health_removed_listener(move |_| removed(None));
    let id = entity.add_health(1).replace_health(2).id();
    game.create_entity().add_health(9);
    assert_eq!(log.take(), []);
    events.execute(&mut game);
    events.execute(&mut game);
    assert_eq!(log.take(), [Some(2)]);

    game.entity_mut(id).remove_health().add_health(3);
    events.execute(&mut game);
    game.entity_mut(id).replace_health(4).remove_health();
    events.execute(&mut game);
    assert_eq!(log.take(), [Some(3), None]);

    assert!(game.entity_mut(id).remove_listener(listener) && !game.remove_listener(listener));
    game.entity_mut(id).add_health(5);
    events.execute(&mut game);
    assert_eq!(log.take(), []);
}

#[test]
fn any_listeners_go_with_their_entity_or_stay_on_the_context() {
    let (mut game, mut events, log) =
        (GameContext::new(), GameContext::event_systems(), Log::new());
    let (first, second, mut calls) = (log.writer(), log.writer(), 0);
    let owner = game.create_entity().id();
    game.entity_mut(owner).add_any_health_listener(move |entity, _| first((entity.id(), 0)));
    let listener = game.add_any_health_removed_listener(move |entity| {
        calls += 1;
        second((entity.id(), calls));
    });
    let orc = game.create_entity().add_health(1).id();
    events.execute(&mut game);
    game.destroy_all();
    game.create_entity().add_health(1);
    events.execute(&mut game);
    assert_eq!((log.take(), log.writers()), (vec![(orc, 0), (orc, 1)], 1));
    assert!(game.remove_listener(listener) && log.writers() == 0);
}

context!(Stage);

#[derive(Component)]
#[context(Stage)]
#[component(event(any, priority = 1), event(self, removed, priority = -1))]
struct Alpha;

#[derive(Component)]
#[context(Stage)]
#[component(event(any))]
struct Gamma;

#[derive(Component)]
#[context(Stage)]
#[component(event(any))]
struct Beta;

#[test]
fn events_run_by_priority_and_then_by_name() {
    let (mut stage, mut events, log) =
        (StageContext::new(), StageContext::event_systems(), Log::new());
    events.initialize(&mut stage);
    let [alpha, gamma, beta, gone] = [(); 4].map(|()| log.writer());
    stage.create_entity().set_alpha(true).set_gamma(true).set_beta(true);
    stage.add_any_alpha_listener(move |_| alpha("alpha"));
    stage.add_any_gamma_listener(move |_| gamma("gamma"));
    stage.add_any_beta_listener(move |_| beta("beta"));
    let mut entity = stage.create_entity();
    entity.set_alpha(true).set_alpha(false).add_alpha_removed_listener(move |_| gone("gone"));
    events.execute(&mut stage);
    assert_eq!(log.take(), ["gone", "beta", "gamma", "alpha"]);
}

#[derive(Component)]
#[context(Stage)]
#[component(cleanup = remove)]
struct Hit(u8);

#[derive(Component)]
#[context(Stage)]
#[component(cleanup = destroy)]
struct Doomed;

#[test]
fn cleanup_removes_or_destroys_in_its_own_phase() {
    let mut stage = StageContext::new();
    let mut systems = Feature::new("frame").add(StageContext::cleanup_systems());
    let hit = stage.create_entity().add_hit(1).set_beta(true).id();
    let doomed = stage.create_entity().add_hit(2).set_doomed(true).id();
    let heard = stage.create_collector(StageMatcher::hit().removed());
    systems.execute(&mut stage);
    assert_eq!(stage.entity(doomed).hit().0, 2);
    systems.cleanup(&mut stage);
    assert_eq!(format!("{:?}", stage.entity(hit)), "StageEntity(0v1) {Beta}");
    assert_eq!((stage.len(), heard.drain(&mut stage)), (1, vec![doomed, hit]));
}

/// Runs frames in a process of its own, to read what they print.
#[test]
fn missing_systems_are_reported_once_in_a_debug_build() {
    if let Ok(attached) = std::env::var("ATTACHED_SYSTEMS") {
        let (mut stage, mut systems) = (StageContext::new(), Feature::new("game"));
        if attached == "both" {
            systems =
                systems.add(StageContext::cleanup_systems()).add(StageContext::event_systems());
        }
        stage.add_any_beta_listener(|_| {});
        for _ in 0..5 {
            stage.create_entity().add_hit(1);
            systems.execute(&mut stage);
            systems.cleanup(&mut stage);
        }
        return;
    }
    for (attached, reports) in [("none", usize::from(cfg!(debug_assertions))), ("both", 0)] {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child
            .args(["missing_systems_are_reported", "--nocapture"])
            .env("ATTACHED_SYSTEMS", attached);
        let printed = String::from_utf8(child.output().unwrap().stderr).unwrap();
        for systems in ["cleanup", "event"] {
            let line = format!(".add(StageContext::{systems}_systems())");
            assert_eq!(printed.matches(&line).count(), reports, "{printed}");
        }
    }
}
