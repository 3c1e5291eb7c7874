//! Each spelling of a query, and what its writes tell the watchers.

use crate::schema::*;

/// Three entities with health 1, 2 and 3. The first two have a position, and the last two are frozen.
fn three() -> (GameContext, [GameEntity; 3]) {
    let mut game = GameContext::new();
    let a = game.create_entity().add_health(1).add_position(10, 0).id();
    let b = game.create_entity().add_health(2).add_position(20, 0).set_frozen(true).id();
    let c = game.create_entity().add_health(3).set_frozen(true).id();
    (game, [a, b, c])
}

#[test]
fn a_query_is_narrowed_and_run_in_every_way() {
    let (game, [a, b, c]) = three();
    assert!(game.query::<GameEntity>().iter().eq([a, b, c]));
    assert!(game.query::<GameEntity>().with::<Frozen>().without::<Position>().iter().eq([c]));
    let either = GameMatcher::position() & GameMatcher::frozen() | !GameMatcher::frozen();
    assert!(game.query::<(GameEntity,)>().matching(either).iter().eq([(a,), (b,)]));

    let (query, mut sum) = (game.query::<(&Health, Option<&Position>)>(), 0);
    for (health, position) in &query {
        sum += health.0 + position.map_or(0, |position| position.x);
    }
    query.for_each(|(health, _)| sum += 100 * health.0);
    assert_eq!(sum, 636);
}

#[test]
fn a_plain_borrow_marks_every_visit_and_mut_only_writes() {
    let (mut game, [a, b, c]) = three();
    let changed = game.create_collector(GameMatcher::health().changed());
    for _ in game.query_mut::<&mut Health>().with::<Frozen>() {}
    assert_eq!(changed.drain(&mut game), [b, c]);
    for mut health in game.query_mut::<Mut<Health>>() {
        if health.0 == 1 {
            health.0 = 5;
        }
    }
    assert_eq!(changed.drain(&mut game), [a]);
    game.query_mut::<(&Position, Option<&mut Health>)>().for_each(|_| {});
    assert_eq!(changed.drain(&mut game), [a, b]);
}

#[test]
fn items_may_outlive_their_loop() {
    let (mut game, [_, b, c]) = three();
    let changed = game.create_collector(GameMatcher::health().changed());
    let mut strongest = game.query_mut::<Mut<Health>>().iter().max_by_key(|it| it.0).unwrap();
    strongest.0 = 0;
    assert_eq!(changed.drain(&mut game), [c]);

    let mut all: Vec<_> = game.query_mut::<Mut<Health>>().iter().collect();
    all[1].0 = 0;
    drop(all);
    assert_eq!(changed.drain(&mut game), [b]);
}

#[test]
fn a_lookup_lends_other_entities_during_a_loop() {
    let (mut game, [a, b, c]) = three();
    let (query, others) = game.query_mut::<&mut Health>().lookup::<&Position>();
    for health in query {
        health.0 += others.get(b).unwrap().x;
        assert!(others.get(c).is_none());
    }
    assert_eq!(game.entity(a).health().0, 21);
}

#[test]
fn a_pack_never_changes_who_is_visited() {
    let (mut game, [a, b, c]) = three();
    game.pack::<(Health, Frozen)>();
    let mut frozen: Vec<_> =
        game.query::<(GameEntity, &Health)>().with::<Frozen>().iter().collect();
    frozen.sort_by_key(|&(id, _)| id);
    assert_eq!(frozen, [(b, &Health(2)), (c, &Health(3))]);
    assert!(game.query::<(GameEntity, &Health)>().without::<Frozen>().iter().eq([(a, &Health(1))]));
}

#[cfg(feature = "parallel")]
#[test]
fn a_parallel_loop_reaches_the_watchers() {
    let (mut game, ids) = three();
    let changed = game.create_collector(GameMatcher::health().changed());
    game.query_mut::<&mut Health>().par_for_each(|health| health.0 *= 2);
    assert_eq!(changed.drain(&mut game), ids);
    assert_eq!(ids.map(|id| game.entity(id).health().0), [2, 4, 6]);
}

#[cfg(feature = "parallel")]
#[test]
fn a_parallel_loop_reports_the_right_entities_around_excluded_ones() {
    for (count, spacing) in [(200, 7), (1000, 5), (1000, 37), (33_000, 11)] {
        let mut game = GameContext::new();
        let ids = game.create_batch((0..count).map(|n| (Health(n),)));
        ids.iter().step_by(spacing).for_each(|&id| _ = game.entity_mut(id).add(Frozen));
        // A loop that does not name `Frozen` leaves its holders among the others.
        game.query_mut::<&mut Health>().for_each(|_| {});
        let changed = game.create_collector(GameMatcher::health().changed());
        let thawed = || (0..count).filter(|&n| !(n as usize).is_multiple_of(spacing));
        let all = Vec::from_iter(thawed().map(|n| ids[n as usize]));
        let some = Vec::from_iter(thawed().filter(|n| n % 3 == 0).map(|n| ids[n as usize]));

        game.query_mut::<&mut Health>().without::<Frozen>().par_for_each(|_| {});
        assert_eq!(changed.drain(&mut game), all);
        game.query_mut::<&mut Health>().without::<Frozen>().par_for_each_chunk(|_| {});
        assert_eq!(changed.drain(&mut game), all);
        game.query_mut::<Mut<Health>>().without::<Frozen>().par_for_each(|mut health| {
            if health.0 % 3 == 0 {
                health.0 += 3;
            }
        });
        assert_eq!(changed.drain(&mut game), some);
    }
}

#[test]
fn an_iterator_can_be_finished_in_another_way_than_it_was_begun() {
    let mut game = GameContext::new();
    let ids = game.create_batch((0..50).map(|n| (Health(n), Position { x: n, y: 0 })));
    for taken in [0, 1, 2, 49, 50] {
        let mut items = game.query::<GameEntity>().with::<Health>().into_iter();
        let mut seen = Vec::from_iter((0..taken).map(|_| items.next().unwrap()));
        assert_eq!(items.size_hint(), (50 - taken, Some(50 - taken)));
        items.for_each(|id| seen.push(id));
        assert_eq!(seen, ids);
    }
}

#[test]
fn odd_sized_values_are_each_written_once_and_in_order_whatever_their_runs() {
    context!(Space);
    #[derive(Component)]
    #[context(Space)]
    struct Place([u32; 3]);
    #[derive(Component)]
    #[context(Space)]
    struct Turn([u16; 3]);
    #[derive(Component)]
    #[context(Space)]
    struct Gap;

    for (len, gap) in (0..40).chain([300]).flat_map(|len| [9, 10, 11, 12, 99].map(|at| (len, at))) {
        let mut space = SpaceContext::new();
        // It puts the two pools' rows one apart.
        space.create_entity().add_turn([0; 3]);
        let ids = space.create_batch((0..len).map(|n| (Place([n; 3]), Turn([0; 3]))));
        ids.iter().skip(gap).step_by(gap).for_each(|&id| _ = space.entity_mut(id).set_gap(true));

        let mut visited = Vec::new();
        let query = space.query_mut::<(SpaceEntity, &mut Place, Mut<Turn>)>().without::<Gap>();
        query.for_each(|(id, place, mut turn)| {
            place.0[2] += 1000;
            turn.0[0] += 1;
            visited.push(id);
        });
        let plain = space.query::<SpaceEntity>().with::<Place>().without::<Gap>();
        assert_eq!(visited, Vec::from_iter(plain.iter()));
        for (n, &id) in (0..).zip(&ids) {
            let (entity, times) = (space.entity(id), u16::from(!space.entity(id).is_gap()));
            assert_eq!(entity.place().0, [n, n, n + 1000 * u32::from(times)]);
            assert_eq!(entity.turn().0, [times, 0, 0]);
        }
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
