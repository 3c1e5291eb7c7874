//! Contexts, ids, entity handles and matchers.

use crate::schema::*;
use std::collections::{BTreeSet, HashSet};
use std::fmt::Debug;
use std::hash::Hash;

#[test]
fn a_context_creates_counts_and_destroys() {
    let mut game = GameContext::new();
    assert!(game.is_empty() && GameContext::default().is_empty());
    let [a, b, c] = [(); 3].map(|()| game.create_entity().id());
    game.destroy(a);
    game.entity_mut(b).destroy();
    assert_eq!((game.len(), game.contains(a), game.contains(c)), (1, false, true));
    assert!(game.try_entity(a).is_none() && game.try_entity_mut(b).is_none());
    assert!(game.try_entity(c).is_some_and(|entity| entity.is_alive() && entity.id() == c));
    assert!(game.try_destroy(a).is_err() && game.try_destroy(c).is_ok());
    assert!(game.is_empty());
}

#[test]
fn contexts_of_one_type_share_nothing() {
    let (mut first, mut second) = (GameContext::new(), GameContext::new());
    let a = first.create_entity().add_name("orc").add_score(1).id();
    let b = second.create_entity().add_name("orc").add_score(2).id();
    assert_eq!((a, first.score().value, second.score().value), (b, 1, 2));
}

#[test]
fn ids_are_small_plain_values_and_are_never_reused() {
    fn plain<T: Copy + Eq + Ord + Hash + Debug + Send + Sync>(_: T) {}
    assert_eq!((size_of::<GameEntity>(), size_of::<Option<GameEntity>>()), (8, 8));
    let (mut game, mut seen) = (GameContext::new(), BTreeSet::new());
    for _ in 0..100 {
        let id = game.create_entity().id();
        plain(id);
        assert_eq!(GameEntity::from_bits(id.to_bits()), id);
        assert!(seen.iter().all(|&old| !game.contains(old)) && seen.insert(id));
        game.destroy(id);
    }
    assert_eq!(GameEntity::try_from_bits(0), None);
    assert!(game.try_entity(GameEntity::from_bits(u64::MAX)).is_none());
}

#[test]
fn an_argument_may_read_the_context_that_is_being_changed() {
    let mut game = GameContext::new();
    for name in ["a", "b", "c"] {
        game.create_entity().add_name(name).add_health(1);
    }
    game.destroy(game.entity_with_name("a").unwrap());
    game.try_destroy(game.entity_with_name("b").unwrap()).unwrap();
    game.try_entity_mut(game.entity_with_name("c").unwrap()).unwrap().set_frozen(true);
    let mut entity = game.entity_mut(game.entity_with_name("c").unwrap());
    entity.replace(Health(entity.health().0 + 1));
    entity.set_frozen(!entity.is_frozen());
    entity.add(Team(entity.health().0 as u8));
    assert_eq!((entity.team().0, entity.is_frozen(), game.len()), (2, false, 1));
}

#[test]
fn generic_calls_chain_with_generated_ones() -> Result<(), ecs_core::Error> {
    fn spawn(game: &mut GameContext) -> GameEntity {
        game.create_entity().add(Health(1)).add_team(2).replace(Frozen).id()
    }
    let mut game = GameContext::new();
    let id = spawn(&mut game);
    let mut entity = game.entity_mut(id);
    entity.update::<Health>(|health| health.0 += 1).remove::<Frozen>();
    entity.update(|team: &mut Team| team.0 += 1);
    assert!(entity.is_alive() && entity.has::<Team>() && !entity.has::<Frozen>());
    entity.try_add(View(1))?.try_replace(View(2))?.try_update::<View>(|view| view.0 *= 5)?;
    assert_eq!(entity.take::<View>().map(|view| view.0), Some(10));
    assert!(entity.take::<View>().is_none());
    assert_eq!(entity.try_remove::<Team>()?.get::<Team>(), None);

    // What a reader lends outlives the reader.
    let (generic, generated) = (game.entity(id).get::<Health>(), game.entity(id).health());
    assert_eq!((generic, generated), (Some(&Health(2)), &Health(2)));
    Ok(())
}

#[test]
fn debug_lists_the_components_with_the_values_that_it_can_print() {
    let mut game = GameContext::new();
    let mut entity = game.create_entity();
    entity.add_view(1).add_health(3).set_frozen(true);
    let (id, text) = (entity.id(), format!("{entity:?}"));
    assert_eq!(text, "GameEntity(0v1) {Frozen, Health(3), View}");
    assert_eq!(format!("{:?}", game.entity(id)), text);
    assert_eq!(format!("{game:?}"), "GameContext { entities: 1 }");
}

#[test]
fn a_views_iterator_can_be_looked_at_across_catch_unwind() {
    fn is_unwind_safe<T: std::panic::UnwindSafe>() {}
    is_unwind_safe::<&ecs_core::QueryViewIter<'_, Game, &Health>>();
}

#[test]
fn a_context_and_its_handles_cross_threads() {
    fn shared<T: Send + Sync>() {}
    shared::<(GameContext, Contexts, Matcher<Game>, Trigger<Game>, GameEntityRef<'_>)>();
    shared::<(Group<Game>, Collector<Game>, Index<Game, u8>, ListenerId<Game>, ecs_core::Error)>();
    let (mut game, mut commands) = (GameContext::new(), Commands::new());
    let id = game.create_entity().id();
    commands.add(id, Health(4));
    let mut systems = Feature::new("apply").add(move |game: &mut GameContext| {
        game.apply(&mut commands);
    });
    std::thread::scope(|scope| _ = scope.spawn(|| systems.execute(&mut game)));
    assert_eq!(game.entity(id).health().0, 4);
}

#[test]
fn matchers_combine_freely() {
    let mut game = GameContext::new();
    let ids: Vec<_> = (0..8).map(|_| game.create_entity().id()).collect();
    for (bits, &id) in ids.iter().enumerate() {
        let mut entity = game.entity_mut(id);
        (bits & 1 != 0).then(|| entity.add_health(0));
        (bits & 2 != 0).then(|| entity.add_team(0));
        entity.set_frozen(bits & 4 != 0);
    }
    let (a, b, c) = (GameMatcher::health, GameMatcher::team, GameMatcher::of::<Frozen>);
    let cases: [(Matcher<Game>, &[usize]); 9] = [
        (a() & b(), &[3, 7]),
        (a() | b() & c(), &[1, 3, 5, 6, 7]),
        (!(a() | b()), &[0, 4]),
        (!!a() & !(b() & c()), &[1, 3, 5]),
        (GameMatcher::all_of([a(), b(), c()]), &[7]),
        (GameMatcher::any_of(vec![a(), c()]) & GameMatcher::none_of([b()]), &[1, 4, 5]),
        (GameMatcher::all_of([]), &[0, 1, 2, 3, 4, 5, 6, 7]),
        (GameMatcher::any_of([]), &[]),
        (a() & !a(), &[]),
    ];
    for (matcher, expected) in cases {
        let expected: Vec<_> = expected.iter().map(|&at| ids[at]).collect();
        assert_eq!(game.entities(&matcher), expected, "{matcher}");
        assert_eq!(game.get_group(matcher.clone()).entities(&game), expected, "{matcher}");
        assert!(ids.iter().all(|id| game.entity(*id).matches(&matcher) == expected.contains(id)));
    }
    assert_eq!(HashSet::from([a() & b() & a(), GameMatcher::all_of([b(), a()])]).len(), 1);
    assert_eq!(format!("{:?}", (a() | b()) & !c()), "!Frozen & (Health | Team)");
}

#[test]
fn the_order_of_entities_does_not_depend_on_groups() {
    let order = |grouped: bool| {
        let mut game = GameContext::new();
        grouped.then(|| game.get_group(GameMatcher::health()));
        let ids: Vec<_> = (0..40).map(|_| game.create_entity().id()).collect();
        [9, 2, 30, 4].iter().for_each(|&at| _ = game.entity_mut(ids[at]).add_health(0));
        game.destroy(ids[2]);
        (game.entities(GameMatcher::health()), vec![ids[4], ids[9], ids[30]])
    };
    assert_eq!(order(true), order(false));
    assert_eq!(order(true).0, order(true).1);
}

#[test]
fn ids_and_triggers_print_for_people() {
    let id = GameEntity::from_bits(2 << 32 | 7);
    let any = ecs_core::AnyEntity::from(id);
    assert_eq!(format!("{id} {any} [{id:>5}] {id:?}"), "7v2 7v2 [  7v2] GameEntity(7v2)");
    assert_eq!(GameMatcher::health().added().to_string(), "added(Health)");
}
