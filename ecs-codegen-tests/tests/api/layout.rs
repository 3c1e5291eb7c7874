//! How components lie in memory: chunks under churn, sorting, and allocators.

use crate::schema::*;
use cap::Cap;
use std::alloc::System;

#[test]
fn a_reading_query_runs_over_long_slices_while_entities_and_a_flag_come_and_go() {
    let (mut game, mut random) = (GameContext::new(), fastrand::Rng::with_seed(1));
    let mut ids = Vec::new();
    for frame in 0..40 {
        while ids.len() < 2000 {
            let mut entity = game.create_entity();
            entity.add_position(0, 0);
            if random.bool() {
                entity.add_health(1);
            }
            ids.push(entity.id());
        }
        game.remove_from_all::<Frozen>();
        ids[frame * 20..][..20].iter().for_each(|&id| _ = game.entity_mut(id).set_frozen(true));
        game.query_mut::<&mut Position>().for_each(|position| position.x += 1);
        (0..20).for_each(|_| game.destroy(ids.swap_remove(random.usize(..ids.len()))));
    }
    let mut lengths = Vec::new();
    game.query::<(&Position, &Health)>().for_each_chunk(|(chunk, _)| lengths.push(chunk.len()));
    assert!(lengths.len() < 10 && lengths.iter().sum::<usize>() > 900, "{lengths:?}");
}

#[test]
fn a_flag_that_comes_and_goes_moves_no_other_component() {
    let mut game = GameContext::new();
    let ids = game.create_batch((0..500).map(|x| (Position { x, y: 0 },)));
    let frame = |game: &mut GameContext, holders: &[GameEntity]| {
        game.remove_from_all::<Frozen>();
        holders.iter().for_each(|&id| _ = game.entity_mut(id).set_frozen(true));
        Vec::from_iter(game.query_mut::<&mut Position>().iter().map(|at| (at.x, &raw const *at)))
    };
    let frames = Vec::from_iter(ids.chunks(50).map(|holders| frame(&mut game, holders)));
    assert!(frames[2..].iter().all(|places| *places == frames[2]));
}

#[test]
fn sorting_what_is_nearly_sorted_compares_little() {
    let mut game = GameContext::new();
    let ids = game.create_batch((0..10_000).map(|health| (Health(health),)));
    for &id in ids.iter().step_by(1000) {
        game.entity_mut(id).update_health(|health| health.0 = 9_999 - health.0);
    }
    let mut comparisons = 0;
    game.sort_by(|a: &Health, b: &Health| {
        comparisons += 1;
        a.0.cmp(&b.0)
    });
    assert!(game.query::<&Health>().iter().map(|health| health.0).is_sorted());
    assert!(comparisons < 25_000, "{comparisons}");
}

#[test]
fn values_and_their_copies_live_in_their_components_allocator() {
    context!(Sky);
    static ARENA: Cap<System> = Cap::new(System, usize::MAX);

    #[derive(Component, Clone)]
    #[context(Sky)]
    #[component(allocator = ARENA)]
    #[repr(align(128))]
    struct Star(u32);

    #[derive(Component, Clone)]
    #[context(Sky)]
    struct Cloud;

    let mut sky = SkyContext::new();
    sky.create_batch((0..1000).map(|_| (Cloud,)));
    assert_eq!(ARENA.allocated(), 0);
    (0..1000).for_each(|number| _ = sky.create_entity().add_star(number));
    sky.query_mut::<&mut Star>().for_each(|star| star.0 += 1);
    let in_use = ARENA.allocated();
    assert!(in_use >= 1000 * size_of::<Star>());

    let snapshot = sky.snapshot().unwrap();
    assert!(ARENA.allocated() >= in_use + 1000 * size_of::<Star>());
    sky.destroy_all();
    sky.restore(&snapshot);
    assert_eq!(sky.query::<&Star>().iter().map(|star| star.0).sum::<u32>(), 500_500);
    drop((sky, snapshot));
    assert_eq!(ARENA.allocated(), 0);
}
