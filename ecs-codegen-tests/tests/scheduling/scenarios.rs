//! Mistakes that other libraries have made in scheduling.

use crate::*;
use ecs_codegen_tests::support::assert_panics;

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
