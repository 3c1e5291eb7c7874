//! Finding, disabling and removing systems at run time.

use crate::*;
use ecs_core::{Error, SystemInfo, SystemKind};

fn idle(_: &mut GameContext) {}

fn generic<T>(_: &mut GameContext) {}

fn paths(info: &SystemInfo) -> Vec<&str> {
    [info.path()].into_iter().chain(info.children().iter().flat_map(paths)).collect()
}

#[test]
fn systems_are_named_after_their_function_or_type() {
    let systems = Feature::<Contexts>::new("g")
        .add(idle)
        .add(idle)
        .add(generic::<Option<Health>>)
        .add(Phases)
        .add(hurt)
        .add(hurt())
        .add_named("mine", |_: &mut Contexts| panic!("never run"))
        .add(say("inner"));
    let expected = "g g/idle g/idle#2 g/generic<Option<Health>> g/Phases g/hurt g/hurt#2 g/mine \
                    g/inner g/inner/closure";
    assert_eq!(paths(systems.info()).join(" "), expected);
}

#[test]
fn the_description_has_kinds_switches_and_triggers() {
    let inner = Feature::new("a\nb").run_if(|_: &Contexts| true).fixed_step(|_| 1).add(hurt);
    let mut systems = Feature::new("g").add(inner).add(idle);
    systems.disable("idle");
    systems.initialize(&mut Contexts::default());

    let kinds = ["g", "a\nb", "hurt", "idle"].map(|name| systems.system(name).kind());
    use SystemKind as Kind;
    assert_eq!(kinds, [Kind::Feature, Kind::FixedStep, Kind::Reactive, Kind::Plain]);
    let trigger = format!("{:?}", GameMatcher::health().added());
    assert_eq!(systems.system("hurt").trigger(), Some(&*trigger));
    assert_eq!(
        systems.info().to_string(),
        format!(
            "g\n  a\\nb (fixed step) (conditional)\n    hurt on {trigger}\n  idle (disabled)\n"
        )
    );
}

#[test]
fn a_disabled_system_misses_only_execute_and_cleanup() {
    let mut contexts = Contexts::default();
    let mut systems = Feature::new("g").add(Feature::<Contexts>::new("inner").add(Phases));
    for name in ["Phases", "inner", "g"] {
        systems.disable(name);
        systems.initialize(&mut contexts);
        assert_eq!(frame(&mut systems, &mut contexts), "initialize");
        systems.tear_down(&mut contexts);
        systems.enable(name);
        assert_eq!(frame(&mut systems, &mut contexts), "tear_down execute cleanup");
    }
}

#[test]
fn a_disabled_reactive_system_drops_the_batches_that_it_misses() {
    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("g").add(hurt));
    systems.disable("hurt");
    contexts.game.create_entity().add_health(1);
    assert_eq!(frame(&mut systems, &mut contexts), "");
    systems.enable("hurt");
    contexts.game.create_entity().add_health(2);
    assert_eq!(frame(&mut systems, &mut contexts), "2");
}

#[test]
fn a_restore_never_leaves_an_enabled_system_deaf() {
    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("g").add(hurt));
    systems.disable("hurt");
    frame(&mut systems, &mut contexts);
    let while_disabled = contexts.game.snapshot().unwrap();
    systems.enable("hurt");
    frame(&mut systems, &mut contexts);
    contexts.game.restore(&while_disabled);
    contexts.game.create_entity().add_health(7);
    assert_eq!(frame(&mut systems, &mut contexts), "7");
}

#[test]
fn a_name_that_is_unknown_or_shared_is_refused_with_the_choices() {
    let mut systems = Feature::<Contexts>::new("g").add(say("a")).add(say("b"));
    assert_eq!(
        systems.try_disable("closure").unwrap_err().to_string(),
        "cannot tell which system or feature `closure` means: `g/a/closure` or `g/b/closure`; \
         give more of its path"
    );
    let unknown = systems.try_enable("losure").unwrap_err().to_string();
    assert!(unknown.contains("`losure`") && unknown.contains("`g/b/closure`"), "{unknown}");
    systems.disable("a/closure");
    assert_eq!(frame(&mut systems, &mut Contexts::default()), "b");
}

#[test]
fn a_handle_follows_its_system_through_nesting_and_removal() {
    let (a, b) = (say("x"), say("x"));
    let (first, second) = (a.info().handle(), b.system("closure").handle());
    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("g").add(a).add(b));
    systems.remove(&mut contexts, &first);
    assert_eq!(frame(&mut systems, &mut contexts), "x");
    systems.disable(&second);
    assert_eq!(frame(&mut systems, &mut contexts), "");
    assert!(matches!(systems.try_enable(first), Err(Error::UnknownSystem { .. })));
}

#[test]
fn removal_tears_down_what_was_initialized() {
    let inner = Feature::<Contexts>::new("inner").add(Phases).add(Phases).add(say("a"));
    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("g").add(inner));
    systems.remove(&mut contexts, "Phases");
    systems.initialize(&mut contexts);
    assert_eq!(contexts.said(), "initialize");
    systems.remove(&mut contexts, "Phases#2");
    assert_eq!(frame(&mut systems, &mut contexts), "tear_down a");
    assert!(matches!(systems.try_remove(&mut contexts, "g"), Err(Error::Outermost { .. })));
}

#[test]
fn systems_go_on_working_after_a_level_restarts() {
    let (mut contexts, mut systems) =
        (Contexts::default(), Feature::new("g").add(Phases).add(hurt));
    for level in 0..3 {
        systems.initialize(&mut contexts);
        contexts.game.create_entity().add_health(level);
        assert_eq!(
            frame(&mut systems, &mut contexts),
            format!("initialize execute {level} cleanup")
        );
        contexts.game.create_entity().add_health(-1);
        systems.tear_down(&mut contexts);
        contexts.game.destroy_all();
        contexts.said();
    }
}

#[test]
fn a_system_that_is_added_later_is_initialized_alone() {
    let mut contexts = Contexts::default();
    let mut systems = Feature::new("game").add(Feature::<Contexts>::new("old").add(Phases));
    systems.initialize(&mut contexts);
    assert_eq!(contexts.said(), "initialize");

    systems = systems.add(Phases).add(Feature::<Contexts>::new("new").add(Phases));
    systems.initialize_added(&mut contexts);
    assert_eq!(contexts.said(), "initialize initialize");
    systems.initialize_added(&mut contexts);
    assert_eq!(contexts.said(), "");
    systems.initialize(&mut contexts);
    assert_eq!(contexts.said(), "initialize initialize initialize");
}
