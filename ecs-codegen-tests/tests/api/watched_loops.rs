//! `for` loops and `lookup_mut` over components that have an index or a group callback.

use crate::schema::*;
use ecs_codegen_tests::support::{Log, assert_panics};

fn army(game: &mut GameContext) -> Vec<GameEntity> {
    game.create_batch((0..4).map(|team| (Team(team % 2), Health(10))))
}

fn wound_all(game: &mut GameContext) {
    for health in game.query_mut::<&mut Health>() {
        health.0 -= 1;
    }
}

/// Logs each change of `Health`, with the new value.
fn watch_health(game: &mut GameContext) -> Log<(GroupChange, GameEntity, Option<i32>)> {
    let log = Log::new();
    let write = log.writer();
    game.get_group(GameMatcher::health()).subscribe(game, move |event| {
        write((event.change(), event.id(), event.new::<Health>().map(|health| health.0)));
    });
    log
}

#[test]
fn indices_follow_items_that_outlive_a_forgotten_iterator() {
    let mut game = GameContext::new();
    let ids = army(&mut game);
    let by_health = game.create_index(GameMatcher::health(), |unit| unit.health().0);
    let mut items = game.query_mut::<(&mut Team, Mut<Health>)>().iter();
    let (team, mut health) = items.next().unwrap();
    #[expect(clippy::forget_non_drop, reason = "nothing may come to rely on a `Drop`")]
    std::mem::forget(items);
    (team.0, health.0) = (7, 3);
    assert_eq!(game.entities_with_team(&7), [ids[0]]);
    assert_eq!(game.entities_with_team(&0), [ids[2]]);
    assert_eq!(by_health.get(&game, &3), [ids[0]]);
}

#[test]
fn an_index_catches_up_once_for_many_threads_and_only_with_what_was_written() {
    let (mut game, keyed) = (GameContext::new(), Log::new());
    let (ids, write) = (army(&mut game), keyed.writer());
    let by_health = game.create_index(GameMatcher::health(), move |unit| {
        write(unit.id());
        unit.health().0
    });
    keyed.take();
    game.lookup_mut::<&mut Health>().get_mut(ids[1]).unwrap().0 = 1;
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(by_health.get(&game, &1), [ids[1]]));
        }
    });
    game.apply(&mut Commands::new());
    assert_eq!(keyed.take(), [ids[1]]);
}

#[test]
fn a_read_of_an_index_decides_no_order() {
    let writes: [Step; 4] = [
        |unit| _ = unit.update(|team: &mut Team| team.0 = 0),
        |unit| _ = unit.replace_team(0),
        |unit| _ = unit.remove_team().add_team(1),
        |unit| unit.destroy(),
    ];
    for write in writes {
        let orders = |reads: bool| {
            let mut game = GameContext::new();
            let ids = army(&mut game);
            game.query_mut::<&mut Team>().iter().for_each(|team| team.0 = 1 - team.0);
            if reads {
                assert_eq!(game.entities_with_team(&1).len(), 2);
            }
            write(&mut game.entity_mut(ids[0]));
            [0, 1].map(|team| game.entities_with_team(&team).to_vec())
        };
        assert_eq!(orders(true), orders(false));
    }
}

#[test]
fn callbacks_hear_of_a_loop_before_the_next_write_that_they_hear() {
    let mut game = GameContext::new();
    let orc = game.create_entity().add_health(10).id();
    let log = watch_health(&mut game);
    for mut health in game.query_mut::<Mut<Health>>() {
        health.0 -= 1;
        health.0 -= 1;
    }
    game.entity_mut(orc).add_position(0, 0).remove_position();
    assert_eq!(log.take(), []);
    game.destroy(orc);
    assert_eq!(
        log.take(),
        [(GroupChange::Changed, orc, Some(8)), (GroupChange::Removed, orc, None)]
    );
}

#[test]
fn a_callback_hears_only_of_the_loops_during_its_subscription() {
    let mut game = GameContext::new();
    let orc = game.create_entity().add_health(10).id();
    let first = watch_health(&mut game);
    wound_all(&mut game);
    let second = watch_health(&mut game);
    game.apply(&mut Commands::new());
    assert_eq!((first.take(), second.take()), (vec![(GroupChange::Changed, orc, Some(9))], vec![]));
}

#[test]
fn a_callback_hears_of_a_loop_before_it_is_unsubscribed() {
    let (mut game, log) = (GameContext::new(), Log::new());
    let (orc, write) = (game.create_entity().add_health(10).id(), log.writer());
    let group = game.get_group(GameMatcher::health());
    let subscription = group.subscribe(&mut game, move |event| write(event.id()));
    wound_all(&mut game);
    game.unsubscribe(subscription);
    assert_eq!(log.take(), [orc]);
}

#[test]
fn the_next_system_sees_what_the_callbacks_of_a_loop_queued() {
    let mut game = GameContext::new();
    game.create_batch([(Health(1),), (Health(2),)]);
    game.get_group(GameMatcher::health()).subscribe(&mut game, |event| {
        if event.new::<Health>().is_some_and(|health| health.0 == 0) {
            event.commands.destroy(event.id());
        }
    });
    let count = |game: &mut GameContext| game.set_score(game.len() as u32);
    Feature::new("combat").add(wound_all).add(count).execute(&mut game);
    assert_eq!(game.score().value, 1);
}

#[test]
fn a_snapshot_holds_the_new_keys_and_the_calls_that_are_due() {
    let mut game = GameContext::new();
    let orc = game.create_entity().add_health(10).id();
    let by_health = game.create_index(GameMatcher::health(), |unit| unit.health().0);
    let log = watch_health(&mut game);
    wound_all(&mut game);
    let snapshot = game.snapshot().unwrap();
    for _ in 0..2 {
        wound_all(&mut game);
        assert_eq!(log.take(), [(GroupChange::Changed, orc, Some(9))]);
        game.restore(&snapshot);
        assert_eq!((by_health.get(&game, &9), log.take()), (&[orc][..], vec![]));
    }
}

#[test]
fn a_restore_brings_no_call_to_a_callback_that_subscribed_after_the_snapshot() {
    let mut game = GameContext::new();
    let orc = game.create_entity().add_health(10).id();
    let early = watch_health(&mut game);
    wound_all(&mut game);
    let mut snapshot = game.snapshot().unwrap();
    let late = watch_health(&mut game);
    for _ in 0..2 {
        assert_eq!(early.take(), [(GroupChange::Changed, orc, Some(9))]);
        game.restore(&snapshot);
        game.shrink_to_fit();
        snapshot = game.snapshot().unwrap();
        game.apply(&mut Commands::new());
        assert_eq!(late.take(), []);
    }
    wound_all(&mut game);
    game.apply(&mut Commands::new());
    assert_eq!(late.take(), [(GroupChange::Changed, orc, Some(8))]);
}

#[test]
fn the_panic_of_a_key_comes_at_the_same_call_whether_or_not_the_index_was_read() {
    for reads in [false, true] {
        let mut game = GameContext::new();
        let ids = game.create_batch([(Health(1),), (Health(2),)]);
        let shares = game.create_index(GameMatcher::health(), |unit| 6 / unit.health().0);
        wound_all(&mut game);
        if reads {
            assert_eq!(shares.get(&game, &6), [ids[1]]);
        }
        assert_panics("divide by zero", || game.apply(&mut Commands::new()));
        game.entity_mut(ids[0]).replace_health(2);
        assert_eq!(shares.get(&game, &3), [ids[0]]);
    }
}
