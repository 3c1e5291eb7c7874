//! Each form of system, and what a feature does with it.

use crate::schema::*;
use ecs_codegen_tests::support::panic_of;
use std::mem::take;

struct Phases(&'static str);

impl System<Contexts> for Phases {
    fn initialize(&mut self, contexts: &mut Contexts) {
        contexts.log.push(format!("i{}", self.0));
    }

    fn execute(&mut self, contexts: &mut Contexts) {
        contexts.log.push(format!("e{}", self.0));
    }

    fn cleanup(&mut self, contexts: &mut Contexts) {
        contexts.log.push(format!("c{}", self.0));
    }

    fn tear_down(&mut self, contexts: &mut Contexts) {
        contexts.log.push(format!("t{}", self.0));
    }
}

/// Runs the execute phase, and returns what was logged.
fn frame(systems: &mut Feature<Contexts>, contexts: &mut Contexts) -> String {
    systems.execute(contexts);
    take(&mut contexts.log).join(" ")
}

#[test]
fn every_phase_runs_depth_first_in_order() {
    let inner = Feature::<Contexts>::new("inner").add(Phases("2"));
    let mut systems = Feature::new("outer").add(Phases("1")).add(inner).add(Phases("3"));
    let mut contexts = Contexts::default();
    systems.initialize(&mut contexts);
    systems.execute(&mut contexts);
    systems.cleanup(&mut contexts);
    systems.tear_down(&mut contexts);
    assert_eq!(contexts.log.join(" "), "i1 i2 i3 e1 e2 e3 c1 c2 c3 t1 t2 t3");
}

#[test]
fn a_system_over_one_context_runs_over_any_struct_that_has_it() {
    fn spawn(game: &mut GameContext) {
        game.create_entity();
    }

    fn reusable<W: Has<GameContext> + ecs_core::ContextSet + 'static>() -> Feature<W> {
        Feature::new("reusable").add(spawn).add(GameContext::cleanup_systems())
    }

    let (mut contexts, mut game) = (Contexts::default(), GameContext::new());
    let click = |input: &mut InputContext| _ = input.create_entity();
    Feature::new("all").add(reusable::<Contexts>()).add(click).add(spawn).execute(&mut contexts);
    reusable().execute(&mut game);
    assert_eq!((contexts.game.len(), contexts.input.len(), game.len()), (2, 1, 1));
}

#[reactive(added(Health, Team), removed(View), removed(Name), with(Position), without(Frozen))]
fn several(contexts: &mut Contexts, entities: &[GameEntity]) {
    contexts.log.push(format!("several:{}", entities.len()));
}

#[reactive(entered(Health))]
fn entered(contexts: &mut Contexts, entities: &[GameEntity]) {
    contexts.log.push(format!("entered:{}", entities.len()));
}

#[reactive(changed(Health))]
fn changed(contexts: &mut Contexts, entities: &[GameEntity]) {
    contexts.log.push(format!("changed:{}", entities.len()));
}

#[reactive(added(Position))]
fn clicks(contexts: &mut Contexts, _: &[InputEntity]) {
    contexts.log.push("click".into());
}

#[test]
fn a_reactive_function_has_several_triggers_and_one_gate() {
    let (mut contexts, mut systems) =
        (Contexts::default(), Feature::new("game").add(several).add(clicks));
    let id = contexts.game.create_entity().id();
    let steps: [(Step, &str); 7] = [
        (|it| _ = it.add_health(1).add_team(1).add_view(1).add_name("a"), ""),
        (|it| _ = it.add_position(0, 0), "several:1"),
        (|it| _ = it.replace_position(1, 1), ""),
        (|it| _ = it.replace_team(2), "several:1"),
        (|it| _ = it.remove_team().replace_health(2), ""),
        (|it| _ = it.remove_view(), "several:1"),
        (|it| _ = it.set_frozen(true).remove_name(), ""),
    ];
    for (step, expected) in steps {
        step(&mut contexts.game.entity_mut(id));
        assert_eq!(frame(&mut systems, &mut contexts), expected);
    }
    contexts.input.create_entity().add_position(0, 0);
    assert_eq!(frame(&mut systems, &mut contexts), "click");
}

#[test]
fn the_order_of_set_up_loses_no_entity() {
    let mut contexts = Contexts::default();
    contexts.game.create_entity().add_health(1).replace_health(2);
    let hurt = |game: &mut GameContext| _ = game.create_entity().add_health(1).replace_health(0);
    let mut systems = Feature::new("game").add(hurt).add(entered).add(changed);
    assert_eq!(frame(&mut systems, &mut contexts), "entered:2 changed:1");

    let mut as_in_entitas = Feature::new("late").add(entered);
    as_in_entitas.clear_reactive_systems(&mut contexts);
    assert_eq!(frame(&mut as_in_entitas, &mut contexts), "");
}

#[test]
fn a_feature_switches_and_clears_the_reactive_systems_under_it() {
    let mut contexts = Contexts::default();
    let mut systems = Feature::new("outer").add(Feature::<Contexts>::new("inner").add(entered));
    let spawn = |contexts: &mut Contexts| _ = contexts.game.create_entity().add_health(1);
    spawn(&mut contexts);
    systems.deactivate_reactive_systems(&mut contexts);
    spawn(&mut contexts);
    systems.activate_reactive_systems(&mut contexts);
    spawn(&mut contexts);
    assert_eq!(frame(&mut systems, &mut contexts), "entered:1");
    spawn(&mut contexts);
    systems.clear_reactive_systems(&mut contexts);
    assert_eq!(frame(&mut systems, &mut contexts), "");
}

#[test]
fn a_feature_belongs_to_its_first_contexts() {
    let mut systems = Feature::new("game").add(entered);
    systems.initialize(&mut Contexts::default());
    let message = panic_of(|| systems.execute(&mut Contexts::default()));
    assert!(message.contains("another context"), "{message}");
}

/// Counts health down by one a frame.
struct Countdown;

impl ReactiveSystem<Contexts> for Countdown {
    type Context = Game;

    fn trigger(&self) -> Trigger<Game> {
        GameMatcher::health().added()
    }

    fn filter(&self, entity: GameEntityRef<'_>) -> bool {
        entity.health().0 > 0
    }

    fn execute(&mut self, contexts: &mut Contexts, entities: &[GameEntity]) {
        for &id in entities {
            let mut entity = contexts.game.entity_mut(id);
            contexts.log.push(entity.update_health(|health| health.0 -= 1).health().0.to_string());
        }
    }

    fn initialize(&mut self, contexts: &mut Contexts) {
        contexts.game.create_entity().add_health(2);
    }

    fn cleanup(&mut self, contexts: &mut Contexts) {
        contexts.log.push("|".into());
    }

    fn tear_down(&mut self, contexts: &mut Contexts) {
        contexts.game.destroy_all();
    }
}

#[test]
fn a_systems_own_changes_come_back_in_its_next_run() {
    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("game").add(Countdown));
    systems.initialize(&mut contexts);
    for _ in 0..3 {
        systems.execute(&mut contexts);
        systems.cleanup(&mut contexts);
    }
    systems.tear_down(&mut contexts);
    assert_eq!((contexts.log.concat().as_str(), contexts.game.len()), ("1|0||", 0));
}

struct Moves;

impl MultiReactiveSystem<Contexts> for Moves {
    type Triggers = (Trigger<Game>, Trigger<Input>);

    fn triggers(&self) -> Self::Triggers {
        (GameMatcher::position().added(), InputMatcher::position().added())
    }

    fn execute(&mut self, contexts: &mut Contexts, (game, input): (&[GameEntity], &[InputEntity])) {
        contexts.log.push(format!("{}+{}", game.len(), input.len()));
    }
}

#[test]
fn one_system_watches_several_contexts() {
    let (mut contexts, mut systems) = (Contexts::default(), Feature::new("game").add(Moves));
    contexts.input.create_entity().add_position(0, 0);
    assert_eq!(frame(&mut systems, &mut contexts), "0+1");
    contexts.game.create_entity().add_position(0, 0);
    contexts.input.create_entity().add_position(0, 0);
    assert_eq!(frame(&mut systems, &mut contexts), "1+1");
    assert_eq!(frame(&mut systems, &mut contexts), "");
}

#[test]
fn a_reactive_function_may_have_patterns_qualifiers_and_parts_from_a_macro() {
    #[reactive(added(Health))]
    #[inline]
    pub(crate) extern "Rust" fn patterns(
        crate::schema::Contexts { log, .. }: &mut Contexts,
        #[allow(unused_mut)] mut ids: &[::ecs_core::Entity<Game>],
    ) where
        Health: Clone,
    {
        #![allow(clippy::useless_format)]
        log.push(format!("patterns:{}", ids.len()));
    }

    macro_rules! in_parts {
        ($vis:vis $name:ident($argument:pat, $world:ty) $body:block) => {
            #[reactive(added(Health))]
            $vis fn $name($argument: $world, _: &[GameEntity]) $body
        };
    }
    in_parts!(parts(contexts, &mut Contexts) { contexts.log.push("parts".into()) });

    macro_rules! as_a_whole {
        ($function:item) => {
            #[reactive(added(Health))]
            $function
        };
    }
    as_a_whole! {
        fn whole(contexts: &mut Contexts, _: &[GameEntity]) {
            contexts.log.push("whole".into());
        }
    }

    let mut contexts = Contexts::default();
    let mut systems = Feature::new("game").add(patterns).add(parts).add(whole);
    systems.initialize(&mut contexts);
    contexts.game.create_entity().add_health(1);
    systems.execute(&mut contexts);
    assert_eq!(contexts.log, ["patterns:1", "parts", "whole"]);
}
