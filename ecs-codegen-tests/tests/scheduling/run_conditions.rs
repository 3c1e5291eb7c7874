//! Run conditions, fixed steps and failures.

use crate::*;
use ecs_codegen_tests::support::assert_panics;
use ecs_core::Error;
use std::num::ParseIntError;
use std::time::Duration;

fn running(contexts: &Contexts) -> bool {
    !contexts.paused
}

#[test]
fn a_condition_holds_back_execute_and_cleanup_and_loses_no_change() {
    let whole = Feature::new("g").run_if(|_| true).run_if(running).add(Phases).add(hurt);
    let each = Feature::new("g").add_if(running, Phases).add_if(running, hurt);
    for mut systems in [whole, each] {
        let mut contexts = Contexts { paused: true, ..Default::default() };
        systems.initialize(&mut contexts);
        contexts.game.create_entity().add_health(4);
        systems.execute(&mut contexts);
        contexts.paused = false;
        systems.cleanup(&mut contexts);
        assert_eq!(contexts.said(), "initialize");
        assert_eq!(frame(&mut systems, &mut contexts), "execute 4 cleanup");
    }
}

#[test]
fn a_local_feature_takes_conditions_that_are_not_send() {
    let open = std::rc::Rc::new(std::cell::Cell::new(false));
    let seen = open.clone();
    let mut systems = LocalFeature::new("g").run_if(move |_| seen.get()).add(say("a"));
    let mut contexts = Contexts::default();
    systems.execute(&mut contexts);
    open.set(true);
    systems.execute(&mut contexts);
    assert_eq!(contexts.said(), "a");
}

#[test]
fn each_fixed_step_is_a_frame_and_catching_up_is_capped() {
    let mut systems = Feature::new("g")
        .run_if(running)
        .fixed_step(|contexts| contexts.clock.advance(contexts.elapsed))
        .add(Phases);
    let clock = FixedStep::per_second(100).max_steps(3);
    let mut contexts = Contexts { clock, ..Default::default() };
    for (millis, paused, steps, fraction) in
        [(5, false, 0, 0.5), (20, false, 2, 0.5), (92, true, 0, 0.5), (905, false, 3, 0.0)]
    {
        (contexts.elapsed, contexts.paused) = (Duration::from_millis(millis), paused);
        assert_eq!(frame(&mut systems, &mut contexts), vec!["execute cleanup"; steps].join(" "));
        assert_eq!(contexts.clock.fraction(), fraction);
    }
    assert_eq!(contexts.clock.advance(Duration::ZERO), 0);
    assert_eq!(contexts.clock.advance(Duration::MAX), 3);
}

#[test]
#[should_panic = "a fixed step of no length"]
fn a_step_of_no_length_is_refused() {
    _ = FixedStep::new(Duration::ZERO);
}

fn parse(_: &mut GameContext) -> Result<(), ParseIntError> {
    "x".parse::<i32>().map(drop)
}

#[test]
fn a_failure_names_the_system_and_ends_the_phase() {
    let inner = Feature::<GameContext>::new("level").add(parse);
    let mut systems = Feature::new("g").add(say("a")).add(inner).add(say("b"));
    let mut contexts = Contexts::default();
    let error = systems.try_execute(&mut contexts).unwrap_err();
    assert_eq!(
        error.to_string(),
        "system `g/level/parse` failed in `execute`: invalid digit found in string"
    );
    assert!(matches!(error, Error::SystemFailed { cause, .. } if cause.is::<ParseIntError>()));
    systems.disable("parse");
    assert_eq!(frame(&mut systems, &mut contexts), "a a b");
}

#[test]
#[should_panic = "system `g/parse` failed in `execute`"]
fn execute_panics_with_the_same_words() {
    Feature::new("g").add(parse).execute(&mut GameContext::new());
}

#[test]
fn a_failed_tear_down_lets_the_others_run() {
    struct Stuck;

    impl System<Contexts> for Stuck {
        fn try_tear_down(&mut self, _: &mut Contexts) -> Result<(), Failure> {
            Err("disk full".into())
        }
    }

    let mut contexts = Contexts::default();
    let error = Feature::new("g").add(Stuck).add(Phases).try_tear_down(&mut contexts).unwrap_err();
    assert_eq!(error.to_string(), "system `g/Stuck` failed in `tear_down`: disk full");
    assert_eq!(contexts.said(), "tear_down");
}

#[test]
fn a_reactive_function_may_fail() {
    #[reactive(added(Health))]
    fn check(_: &mut GameContext, entities: &[GameEntity]) -> Result<(), Failure> {
        Err(format!("{} too many", entities.len()).into())
    }

    let mut game = GameContext::new();
    game.create_entity().add_health(1);
    let error = Feature::new("g").add(check).try_execute(&mut game).unwrap_err();
    assert_eq!(error.to_string(), "system `g/check` failed in `execute`: 1 too many");
}

#[test]
fn a_reactive_struct_may_fail_in_any_phase() {
    macro_rules! failing_phases {
        () => {
            fn try_initialize(&mut self, _: &mut Contexts) -> Result<(), Failure> {
                Err("early".into())
            }

            fn try_cleanup(&mut self, _: &mut Contexts) -> Result<(), Failure> {
                Err("midway".into())
            }

            fn try_tear_down(&mut self, _: &mut Contexts) -> Result<(), Failure> {
                Err("late".into())
            }
        };
    }

    struct Single;

    impl ReactiveSystem<Contexts> for Single {
        type Context = Game;

        fn trigger(&self) -> Trigger<Game> {
            GameMatcher::health().added()
        }

        fn execute(&mut self, _: &mut Contexts, _: &[GameEntity]) {}

        failing_phases!();
    }

    struct Multi;

    impl MultiReactiveSystem<Contexts> for Multi {
        type Triggers = (Trigger<Game>, Trigger<Input>);

        fn triggers(&self) -> Self::Triggers {
            (GameMatcher::health().added(), InputMatcher::health().added())
        }

        fn execute(&mut self, _: &mut Contexts, _: (&[GameEntity], &[InputEntity])) {}

        failing_phases!();
    }

    let feature = || Feature::<Contexts>::new("g");
    for mut systems in [feature().add_named("s", Single), feature().add_named("s", Multi)] {
        let contexts = &mut Contexts::default();
        let results = [
            systems.try_initialize(contexts),
            systems.try_cleanup(contexts),
            systems.try_tear_down(contexts),
        ];
        assert_eq!(
            results.map(|result| result.unwrap_err().to_string()),
            [
                "system `g/s` failed in `initialize`: early",
                "system `g/s` failed in `cleanup`: midway",
                "system `g/s` failed in `tear_down`: late",
            ]
        );
    }
}

#[reactive(removed(Health))]
fn mourn(contexts: &mut Contexts, entities: &[GameEntity]) {
    contexts.log.extend(entities.iter().map(|id| format!("{id:?}")));
}

#[test]
fn a_reader_of_removals_that_runs_rarely_and_before_the_remover_sees_each_once() {
    let mut frames = 0;
    let every_tenth = move |_: &Contexts| {
        frames += 1;
        frames % 10 == 1
    };
    let mut systems = Feature::new("g").add_if(every_tenth, mourn).add(GameContext::clear_level);
    let (mut contexts, mut made) = (Contexts::default(), Vec::new());
    for _ in 0..30 {
        made.push(format!("{:?}", contexts.game.create_entity().add_health(1).id()));
        systems.execute(&mut contexts);
    }
    assert_eq!(contexts.log, made[..20]);
    systems.execute(&mut contexts);
    assert_eq!(contexts.log, made);
}

impl GameContext {
    fn clear_level(&mut self) {
        self.destroy_all();
    }
}

#[test]
fn a_feature_goes_on_after_a_panic_and_repeats_no_batch() {
    #[reactive(added(Health))]
    fn crash(game: &mut GameContext, entities: &[GameEntity]) {
        assert!(entities.iter().all(|&id| game.entity(id).health().0 > 0));
    }

    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("g").add(crash).add(hurt));
    contexts.game.create_entity().add_health(0);
    assert_panics("assertion failed", || systems.execute(&mut contexts));
    contexts.game.create_entity().add_health(1);
    assert_eq!(frame(&mut systems, &mut contexts), "0 1");
}
