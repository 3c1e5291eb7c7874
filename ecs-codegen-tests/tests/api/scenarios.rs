//! Situations that other libraries have got wrong.

use crate::schema::*;
use ecs_codegen_tests::support::Log;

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

#[reactive(added(Health))]
fn hurt(contexts: &mut Contexts, entities: &[GameEntity]) {
    contexts.log.extend(entities.iter().map(|id| format!("{id:?}")));
}

#[test]
fn a_newcomer_in_a_reused_slot_inherits_no_reaction_and_no_listener() {
    for (triggers, expected) in [(false, &[][..]), (true, &["GameEntity(0v2)"])] {
        let mut contexts = Contexts::default();
        let mut systems = Feature::new("game").add(hurt).add(GameContext::event_systems());
        systems.initialize(&mut contexts);
        let mut old = contexts.game.create_entity();
        old.add_health(1).add_health_listener(|_, _| panic!("its entity is gone"));
        old.destroy();
        let mut newcomer = contexts.game.create_entity();
        triggers.then(|| newcomer.add_health(2).replace_health(3));
        systems.execute(&mut contexts);
        assert_eq!(contexts.log, expected);
    }
}

#[test]
fn a_second_alternative_is_no_second_entry() {
    let (mut game, either) = (GameContext::new(), GameMatcher::health() | GameMatcher::team());
    let [entered, changed] =
        [either.entered(), either.changed()].map(|it| game.create_collector(it));
    let id = game.create_entity().add_health(1).id();
    assert_eq!(entered.drain(&mut game), [id]);
    game.entity_mut(id).add_team(1).remove_team().add_team(2);
    assert_eq!(changed.entities(&game), NOBODY);
    game.entity_mut(id).replace_team(3);
    assert_eq!((entered.entities(&game), changed.entities(&game)), (&[][..], &[id][..]));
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
fn several_triggers_of_one_collector_collect_once() {
    let mut game = GameContext::new();
    let collector = game
        .create_collector(GameMatcher::health().added() | GameMatcher::team().added_or_removed());
    let id = game.create_entity().add_health(1).replace_health(2).add_team(1).id();
    game.destroy(id);
    assert_eq!(collector.entities(&game), [id]);
}

#[test]
fn the_memory_of_an_index_follows_its_live_keys() {
    let mut game = GameContext::new();
    let by_health = game.create_index(GameMatcher::health(), |entity| entity.health().0);
    let ids: Vec<_> = (0..8).map(|_| game.create_entity().id()).collect();
    let mut cycle = |keys: std::ops::Range<i32>| {
        for (key, &id) in keys.zip(ids.iter().cycle()) {
            game.entity_mut(id).replace_health(key).replace_name(key.to_string());
            assert!(by_health.get(&game, &-key).is_empty() && game.entity_with_name("?").is_none());
        }
        let indices = game.describe().indices.into_iter();
        indices.fold((0, 0), |(keys, bytes), index| (keys + index.keys, bytes + index.bytes))
    };
    let (early, late) = (cycle(1..200), cycle(200..10_000));
    assert!((early.0, late.0) == (16, 16) && late.1 <= 2 * early.1, "{early:?} {late:?}");
}

#[reactive(removed(View))]
fn vanished(contexts: &mut Contexts, entities: &[GameEntity]) {
    contexts.log.extend(entities.iter().map(|id| format!("{id:?}")));
}

#[test]
fn a_reader_that_runs_rarely_or_first_sees_every_removal_once() {
    let (mut contexts, mut reader) = (Contexts::default(), Feature::new("reader").add(vanished));
    let (gone, mut values, mut ids) = (contexts.game.collect_removed::<View>(), vec![], vec![]);
    for frame in 0..=30 {
        if frame % 10 == 0 {
            reader.execute(&mut contexts);
            values.extend(gone.drain(&mut contexts.game).into_iter().map(|(_, view)| view.0));
        }
        let mut entity = contexts.game.create_entity();
        ids.push(format!("{:?}", entity.add_view(frame).id()));
        if frame % 3 == 0 { _ = entity.remove_view() } else { entity.destroy() }
    }
    assert_eq!((&contexts.log[..], values), (&ids[..30], (0..30).collect()));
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
fn a_level_restarts_under_live_watchers() {
    let (mut contexts, log) = (Contexts::default(), Log::new());
    let mut systems = Feature::new("game").add(hurt).add(GameContext::event_systems());
    let (game, write) = (&mut contexts.game, log.writer());
    let group = game.get_group(GameMatcher::health());
    let removed = game.create_collector(GameMatcher::health().removed());
    let index = game.create_index(GameMatcher::health(), |entity| entity.health().0);
    game.add_any_health_listener(move |entity, _| write(entity.id()));
    for _ in 0..3 {
        let orc = contexts.game.create_entity().add_name("orc").add_health(1).add_team(1).id();
        contexts.game.set_score(0);
        systems.execute(&mut contexts);
        assert_eq!(std::mem::take(&mut contexts.log), [format!("{orc:?}")]);
        let game = &mut contexts.game;
        assert_eq!(
            [group.entities(game), index.get(game, &1), game.entities_with_team(&1)],
            [[orc]; 3]
        );

        game.entity_mut(orc).replace_health(1);
        game.destroy_all();
        assert_eq!((removed.drain(game), log.take()), (vec![orc], vec![orc]));
        assert!(game.is_empty() && !game.has_score() && game.entity_with_name("orc").is_none());
        assert!(group.entities(game).is_empty() && index.get(game, &1).is_empty());
    }
}

context!(Wide);

#[derive(Component, Clone)]
#[context(Wide)]
#[repr(align(32))]
struct Empty;

#[derive(Component, Clone)]
#[context(Wide)]
#[repr(align(128))]
struct Large([u8; 300]);

#[test]
fn over_aligned_components_are_lent_aligned() {
    let mut wide = WideContext::new();
    let ids: Vec<_> =
        (0..50).map(|n| wide.create_entity().add_large([n; 300]).set_empty(true).id()).collect();
    wide.destroy(ids[3]);
    wide.clone_entity(ids[4]);
    wide.shrink_to_fit();
    let mut visits = 0;
    for (empty, large) in wide.query_mut::<(&Empty, &mut Large)>() {
        assert!(std::ptr::from_ref(empty).is_aligned() && std::ptr::from_ref(large).is_aligned());
        visits += usize::from(large.0 == [large.0[0]; 300]);
    }
    assert_eq!(visits, 50);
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
