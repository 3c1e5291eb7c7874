//! Systems with parameters, which need no Cargo feature.

use crate::*;
use ecs_codegen_tests::support::assert_panics;

#[derive(Component, Clone)]
#[context(Game)]
struct Shielded;

fn wound(units: QueryView<Game, &mut Health>) {
    units.for_each(|health| health.0 -= 1);
}

#[reactive(changed(Health))]
fn bury(hurt: &[GameEntity], units: QueryView<Game, &Health>, commands: &mut Commands<Game>) {
    for &id in hurt.iter().filter(|&&id| units.get(id).is_some_and(|health| health.0 <= 0)) {
        commands.destroy(id);
    }
}

fn army() -> (GameContext, Vec<GameEntity>) {
    let mut game = GameContext::new();
    let ids = game.create_batch([(Health(1),), (Health(2),)]);
    (game, ids)
}

#[test]
fn a_reactive_function_takes_parameters() {
    let (mut game, ids) = army();
    let mut systems = Feature::new("combat").add(wound).add(bury);
    systems.set_statistics(true);
    systems.execute(&mut game);
    assert_eq!(game.entities(GameMatcher::health()), [ids[1]]);
    assert_eq!(systems.system("bury").statistics().unwrap().batch_size(), 2);
    assert_eq!(systems.system("bury").kind(), ecs_core::SystemKind::Reactive);
}

#[test]
fn it_is_not_run_on_an_empty_batch() {
    #[reactive(changed(Health))]
    fn spawn(_: &[GameEntity], commands: &mut Commands<Game>) {
        commands.create();
    }

    let (mut game, _) = army();
    let mut systems = Feature::new("combat").add(wound).add(spawn);
    systems.execute(&mut game);
    systems.disable("wound");
    systems.execute(&mut game);
    assert_eq!(game.len(), 3);
}

#[test]
fn it_keeps_its_batch_under_a_run_condition_and_drops_it_while_disabled() {
    for (disabled, survivors) in [(false, 1), (true, 2)] {
        let mut contexts = Contexts { game: army().0, paused: true, ..Contexts::default() };
        let mut systems =
            Feature::<Contexts>::new("combat").add(wound).add_if(|it| !it.paused, bury);
        if disabled {
            systems.disable("bury");
        }
        systems.execute(&mut contexts);
        assert_eq!(contexts.game.len(), 2);

        contexts.paused = false;
        systems.disable("wound");
        systems.enable("bury");
        systems.execute(&mut contexts);
        assert_eq!(contexts.game.len(), survivors);
    }
}

#[test]
fn its_commands_can_be_deferred() {
    let (mut game, _) = army();
    let count = |game: &GameContext| assert_eq!(game.len(), 2);
    Feature::new("combat").defer_commands().add(wound).add(bury).add(count).execute(&mut game);
    assert_eq!(game.len(), 1);
}

#[cfg(feature = "parallel")]
#[test]
fn in_a_parallel_feature_it_waits_for_the_writes_before_it() {
    let (mut game, _) = army();
    let mut systems = Feature::new("combat").parallel().add(wound).add(bury);
    systems.execute(&mut game);
    assert_eq!(game.len(), 1);
    assert!(systems.schedule(&game).to_string().contains("stage 2\n    bury"));
}

#[test]
fn it_can_be_called_by_hand() {
    let (mut game, _) = army();
    let dying = game.create_batch([(Health(0),), (Health(0),)]);
    bury().execute(&mut game, &dying[..1]);
    assert!(!game.contains(dying[0]) && game.contains(dying[1]));
}

#[test]
fn a_parameter_that_the_feature_lacks_is_refused_in_the_first_phase() {
    #[reactive(changed(Health))]
    fn timed(_: &[GameEntity], _: DataRef<f32>) {}

    let mut systems = Feature::new("combat").add(timed);
    assert_panics("cannot lend `f32`", || systems.initialize(&mut GameContext::new()));
}

#[test]
fn a_narrowed_view_finds_by_id_only_what_it_would_visit() {
    let (mut game, ids) = army();
    let dead = game.create_entity().add_health(1).id();
    game.destroy(dead);
    game.entity_mut(ids[0]).set_shielded(true);
    let changed = game.create_collector(GameMatcher::health().changed());
    let targets = [ids[0], ids[1], dead];
    let hit = move |units: QueryView<Game, &mut Health>| {
        let mut exposed = units.without::<Shielded>();
        assert_eq!(targets.map(|id| exposed.get_mut(id).is_some()), [false, true, false]);
    };
    let look = move |units: QueryView<Game, &Health>| {
        let shielded = units.matching(GameMatcher::shielded());
        assert_eq!(targets.map(|id| shielded.get(id).is_some()), [true, false, false]);
    };
    Feature::new("combat").add(hit).add(look).execute(&mut game);
    assert_eq!(changed.entities(&game), [ids[1]]);
}
