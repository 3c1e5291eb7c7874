//! What an observer is told, and which writes a system says that it reacts to.

use ecs_codegen_tests::support::panic_of;
use ecs_core::prelude::*;
use std::ops::ControlFlow;
use std::sync::mpsc;

context!(Game);
context!(Ui);

#[derive(Contexts, Default)]
struct Both {
    game: GameContext,
    ui: UiContext,
}

#[derive(Component)]
#[context(Game)]
struct Health(i32);

#[derive(Component)]
#[context(Game)]
struct Frozen;

fn hurt(units: QueryView<Game, &mut Health>) {
    units.for_each(|health| health.0 -= 1);
}

#[reactive(changed(Health))]
fn cry(_: &mut GameContext, _: &[GameEntity]) {}

/// Each call as a line: the system, the phase, the contexts and the batch.
fn observe(systems: &mut Feature<Both>) -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::channel();
    systems.observe(move |turn| {
        let mut contexts = Vec::new();
        turn.for_each_context_mut(&mut |context| contexts.push(context.as_readonly().name()));
        let (name, batch) =
            (turn.system().map_or("-", |it| it.name()), Vec::from_iter(turn.batch()));
        let line = format!("{name} {} {} {batch:?}", turn.phase(), contexts.join("+"));
        sender.send(line).map_or(ControlFlow::Break(()), ControlFlow::Continue)
    });
    lines
}

#[test]
fn each_observer_hears_of_each_turn_until_it_leaves() {
    let mut both = Both::default();
    both.game.create_entity().add_health(3);
    let combat = Feature::<GameContext>::new("combat").defer_commands().add(hurt).add(cry);
    let mut systems = Feature::new("game").add(combat.fixed_step(|_| 1));
    let (first, second) = (observe(&mut systems), observe(&mut systems));
    let mut systems = systems.add_named("late", |_: &mut UiContext| {});
    let expected = [
        "- execute Game+Ui []",
        "combat execute Game []",
        "hurt execute Game []",
        "cry execute Game [GameEntity(0v1)]",
        "combat execute Game+Ui []",
        "late execute Game+Ui []",
        "game execute Game+Ui []",
    ];
    systems.execute(&mut both);
    assert_eq!(Vec::from_iter(first.try_iter()), expected);
    assert_eq!(Vec::from_iter(second.try_iter()), expected);

    drop(first);
    systems.disable("hurt");
    systems.execute(&mut both);
    assert_eq!(Vec::from_iter(second.try_iter())[2], "cry execute Game []");
}

struct On(ecs_core::Trigger<Game>);

impl ReactiveSystem<GameContext> for On {
    type Context = Game;

    fn trigger(&self) -> ecs_core::Trigger<Game> {
        self.0.clone()
    }

    fn execute(&mut self, _: &mut GameContext, _: &[GameEntity]) {}
}

#[test]
fn a_system_says_which_writes_can_trigger_it() {
    let (health, frozen) = (GameMatcher::health, GameMatcher::frozen);
    let cases = [
        (health().changed(), "=health"),
        (health().added().with(frozen()), "+frozen +health =health"),
        ((health() & !frozen()).entered(), "-frozen +health"),
        ((health() & !frozen()).removed(), "+frozen -health"),
        (health().removed().with(frozen()) | frozen().changed(), "=frozen -health"),
    ];
    for (trigger, expected) in cases {
        let (mut game, mut systems) = (GameContext::new(), Feature::new("game").add(On(trigger)));
        systems.initialize(&mut game);
        let mut found = Vec::new();
        for info in game.describe().components.iter().map(|component| component.info) {
            for (sign, had, has) in [('+', false, true), ('=', true, true), ('-', true, false)] {
                let reacts = systems.system("On").reacts_to(info, had, has);
                found.extend(reacts.then(|| format!("{sign}{}", info.name())));
            }
        }
        assert_eq!(found.join(" "), expected);
    }
}

#[test]
fn the_batch_of_a_turn_that_panicked_is_not_told_with_the_next() {
    #[reactive(added(Health))]
    fn check(game: &mut GameContext, batch: &[GameEntity]) {
        assert!(game.entity(batch[0]).health().0 > 0, "planted");
    }

    let mut both = Both::default();
    let mut systems = Feature::<Both>::new("game").add(check);
    systems.initialize(&mut both);
    let lines = observe(&mut systems);
    both.game.create_entity().add_health(0);
    assert_eq!(panic_of(|| systems.execute(&mut both)), "planted");
    both.game.create_entity().add_health(1);
    systems.execute(&mut both);
    let own = Vec::from_iter(lines.try_iter().filter(|line| line.starts_with("check")));
    assert_eq!(own, ["check execute Game+Ui [GameEntity(1v1)]"]);
}
