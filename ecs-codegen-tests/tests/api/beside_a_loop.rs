//! Unique components inside a loop, and changes in place that return a value.

use crate::schema::*;
use ecs_codegen_tests::support::{Log, refuses};
use ecs_core::Error;

#[test]
fn a_loop_writes_a_unique_component_and_its_watchers_hear() {
    let mut game = GameContext::new();
    game.set_score(0);
    game.create_batch([(Health(3),), (Health(4),)]);
    let changed = game.create_collector(GameMatcher::score().changed());
    let by_score = game.create_index(GameMatcher::score(), |holder| holder.score().value);
    let (healths, score) = game.query_mut::<&Health>().unique_mut::<Score>();
    healths.for_each(|health| score.value += health.0 as u32);
    let holder = game.score_entity().unwrap();
    assert_eq!((changed.entities(&game), by_score.get(&game, &7)), (&[holder][..], &[holder][..]));

    let (healths, score) = game.query_mut::<&mut Health>().unique::<Score>();
    healths.for_each(|health| health.0 = score.value as i32);
    assert!(game.query::<&Health>().iter().all(|health| health.0 == 7));
}

#[test]
fn no_callback_runs_while_a_unique_component_is_lent_to_write() {
    let (mut game, seen) = (GameContext::new(), Log::new());
    let holder = game.set_unique(Score { value: 0 });
    game.create_batch([(Health(3),), (Health(4),)]);
    let write = seen.writer();
    game.get_group(GameMatcher::health())
        .subscribe(&mut game, move |event| write(event.try_entity(holder).unwrap().score().value));
    let (healths, score) = game.query_mut::<&mut Health>().unique_mut::<Score>();
    healths.for_each(|_| score.value += 1);
    score.value *= 10;
    game.apply(&mut Commands::new());
    assert_eq!(seen.take(), [20, 20]);
}

#[test]
fn a_unique_component_that_is_missing_or_lent_already_is_refused() {
    let mut game = GameContext::new();
    let missing = game.query_mut::<&Health>().try_unique_mut::<Score>();
    assert!(matches!(missing, Err(Error::Missing { .. })));
    game.set_score(0);
    let words = &["`Score`", "twice"];
    let (query, _) = game.query_mut::<&Health>().unique_mut::<Score>();
    refuses(words, || query.lookup::<&Score>());
    let (query, _) = game.query_mut::<&Health>().lookup::<&Score>();
    refuses(words, || query.unique_mut::<Score>());
}

#[test]
fn modify_returns_what_its_closure_does_and_is_a_change() {
    let mut game = GameContext::new();
    game.set_score(4);
    let orc = game.create_entity().add_team(1).id();
    assert_eq!(game.entity_mut(orc).modify(|team: &mut Team| std::mem::replace(&mut team.0, 2)), 1);
    assert_eq!(game.entities_with_team(&2), [orc]);
    assert_eq!(game.modify_unique(|score: &mut Score| std::mem::take(&mut score.value)), 4);
    assert_eq!(game.score().value, 0);
    let missing = game.entity_mut(orc).try_modify(|health: &mut Health| health.0);
    assert!(matches!(missing, Err(Error::Missing { .. })));
}
