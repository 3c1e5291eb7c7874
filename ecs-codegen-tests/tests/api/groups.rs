//! Groups, their callbacks, the callbacks on a context, and `collect_removed`.

use crate::schema::*;
use GroupChange::{Changed, Entered, Removed};
use ecs_codegen_tests::support::Log;

#[test]
fn a_group_follows_its_matcher_and_equal_matchers_share_one() {
    let mut game = GameContext::new();
    let early = game.create_entity().add_health(1).id();
    let group = game.get_group(GameMatcher::health() & !GameMatcher::frozen());
    assert_eq!(group, game.get_group(!GameMatcher::frozen() & GameMatcher::health()));
    assert_ne!(group, game.get_group(GameMatcher::health()));
    assert_eq!(group.single(&game), Ok(Some(early)));

    let late = game.create_entity().add_health(2).id();
    assert_eq!(group.entities(&game), [early, late]);
    assert!(matches!(group.single(&game), Err(ecs_core::Error::NotSingle { count: 2, .. })));

    game.entity_mut(early).set_frozen(true);
    assert!(!group.contains(&game, early) && group.contains(&game, late));
    game.destroy(late);
    assert_eq!(group.single(&game), Ok(None));
    game.create_entity().add_health(3);
    assert!(!group.contains(&game, late));
}

#[test]
fn an_event_has_its_cause_and_the_values_that_exist() {
    let (mut game, log) = (GameContext::new(), Log::new());
    let (id, write) = (game.create_entity().id(), log.writer());
    let group = game.get_group(GameMatcher::health() & !GameMatcher::frozen());
    let subscription = group.subscribe(&mut game, move |event| {
        assert_eq!((event.id(), event.entity().id()), (id, id));
        let [old, new] = [event.old::<Health>(), event.new::<Health>()].map(|it| it.map(|it| it.0));
        write((event.change(), event.component().unwrap().name(), old, new));
    });
    let mut entity = game.entity_mut(id);
    entity.add_health(1).replace_health(2).update_health(|health| health.0 = 3).add_team(1);
    entity.set_frozen(true).replace_health(4).set_frozen(false).remove_health().add_health(5);
    game.query_mut::<&mut Health>().for_each(|health| health.0 = 6);
    game.destroy(id);
    let expected = [
        (Entered, "health", None, Some(1)),
        (Changed, "health", Some(1), Some(2)),
        (Changed, "health", None, Some(3)),
        (Removed, "frozen", None, None),
        (Entered, "frozen", None, None),
        (Removed, "health", Some(4), None),
        (Entered, "health", None, Some(5)),
        (Changed, "health", None, Some(6)),
        (Removed, "health", Some(6), None),
    ];
    assert_eq!(log.take(), expected);

    assert!(game.unsubscribe(subscription) && !game.unsubscribe(subscription));
    assert_eq!(log.writers(), 0);
}

#[test]
fn callbacks_run_in_order_of_registration_across_groups() {
    let (mut game, log) = (GameContext::new(), Log::new());
    let groups = [GameMatcher::health(), GameMatcher::health() | GameMatcher::team()];
    let groups = groups.map(|matcher| game.get_group(matcher));
    for (number, at) in [1, 0, 1].into_iter().enumerate() {
        let write = log.writer();
        groups[at].subscribe(&mut game, move |_| write(number));
    }
    game.create_entity().add_health(1).destroy();
    assert_eq!(log.take(), [0, 1, 2, 0, 1, 2]);
}

#[test]
fn the_context_tells_of_entities_that_are_new_or_about_to_go() {
    let (mut game, log) = (GameContext::new(), Log::new());
    let (born, dying) = (log.writer(), log.writer());
    game.on_entity_created(move |entity, commands| {
        born(format!("+{entity:?}"));
        commands.add(entity.id(), Team(1));
    });
    game.on_entity_destroying(move |entity, _| dying(format!("-{entity:?}")));
    game.create_entity().add_health(2);
    game.destroy_all();
    assert_eq!(log.take(), ["+GameEntity(0v1) {}", "-GameEntity(0v1) {Health(2), Team(1)}"]);
}

#[test]
fn removed_values_are_kept_unless_they_were_taken() {
    let mut game = GameContext::new();
    let gone = game.collect_removed::<View>();
    let mut entity = game.create_entity();
    entity.add_view(1).replace_view(2).update_view(|view| view.0 = 3).remove_view().add_view(4);
    assert!(entity.take::<View>().is_some());
    let id = entity.add_view(5).id();
    game.destroy(id);
    let values: Vec<_> = gone.drain(&mut game).into_iter().map(|(id, View(n))| (id, n)).collect();
    assert_eq!(values, [(id, 1), (id, 3), (id, 5)]);
    assert!(gone.drain(&mut game).is_empty());

    drop(gone);
    game.create_entity().add_view(6).destroy();
    assert!(game.collect_removed::<View>().drain(&mut game).is_empty());
}

#[test]
fn an_entity_enters_no_group_on_its_way_out() {
    let (health, team) = (GameMatcher::health, GameMatcher::team);
    for (wanted, excluded) in [(health(), team()), (team(), health())] {
        let (mut game, log) = (GameContext::new(), Log::new());
        let first = game.create_entity().add_health(1).add_team(1).id();
        game.create_entity().add_team(1).add_health(1);
        let (group, write) = (game.get_group(wanted & !excluded), log.writer());
        group.subscribe(&mut game, move |event| write(event.change()));
        let collector = game.create_collector(group.matcher().added_or_removed());
        game.destroy(first);
        game.destroy_all();
        assert_eq!((log.take(), collector.drain(&mut game)), (vec![], vec![]));
    }
}

#[test]
fn losing_an_excluded_component_is_one_entry() {
    let (mut game, log) = (GameContext::new(), Log::new());
    let id = game.create_entity().add_health(1).set_frozen(true).id();
    let (group, write) =
        (game.get_group(GameMatcher::health() & !GameMatcher::frozen()), log.writer());
    group.subscribe(&mut game, move |event| write(event.change()));
    let entered = game.create_collector(group.matcher().entered());
    game.entity_mut(id).set_frozen(false);
    assert_eq!((log.take(), entered.drain(&mut game)), (vec![GroupChange::Entered], vec![id]));
}

#[test]
fn a_removal_callback_creates_an_entity_while_its_subject_is_destroyed() {
    let mut game = GameContext::new();
    let old = game.create_entity().add_health(4).id();
    game.get_group(GameMatcher::health()).subscribe(&mut game, |event| {
        let (health, loot) = (event.old::<Health>().unwrap().0, event.commands.create());
        event.commands.add(loot, Position { x: health, y: 0 });
    });
    game.destroy(old);
    let [new] = game.entities(GameMatcher::all_of([]))[..] else { panic!("one entity is left") };
    assert!(!game.contains(old) && game.entity(new).position().x == 4);
}

#[test]
fn two_entities_that_refer_to_each_other_each_go_once() {
    context!(Pair);

    /// Its holder goes with the owner.
    #[derive(Component)]
    #[context(Pair)]
    struct OwnedBy(#[index] PairEntity);

    /// It is removed when its target goes.
    #[derive(Component)]
    #[context(Pair)]
    struct Wields(#[index] PairEntity);

    let (mut pair, log) = (PairContext::new(), Log::new());
    let write = log.writer();
    pair.on_entity_destroying(move |entity, commands| {
        let gone = entity.id();
        write(gone);
        commands.run(move |pair| {
            let owned = pair.entities_with_owned_by(&gone).to_vec();
            pair.destroy_batch(owned);
            for id in pair.entities_with_wields(&gone).to_vec() {
                pair.entity_mut(id).remove_wields();
            }
        });
    });
    let [knight, sword] = [(); 2].map(|()| pair.create_entity().id());
    pair.entity_mut(knight).add_wields(sword);
    pair.entity_mut(sword).add_owned_by(knight);
    pair.destroy(knight);
    assert_eq!((log.take(), pair.len()), (vec![knight, sword], 0));
    assert!(pair.entities_with_owned_by(&knight).is_empty());
    assert!(pair.entities_with_wields(&sword).is_empty());
}
