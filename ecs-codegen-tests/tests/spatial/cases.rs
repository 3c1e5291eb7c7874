//! Single promises of the manual.

use crate::brute_force::BruteForce;
use crate::*;
use ecs_codegen_tests::support::{Log, assert_panics, refuses};
use std::cell::Cell;
use std::rc::Rc;

fn lattice(side: u32) -> impl Iterator<Item = [f32; 2]> {
    (0..side * side).map(move |n| [(n % side) as f32, (n / side) as f32])
}

#[test]
fn edges_count_and_ties_go_by_id() {
    let (game, grid, ids) = plane([[3.0, 4.0], [0.0, 0.0], [-5.0, 0.0], [6.0, 0.0]]);
    assert_eq!(Vec::from_iter(grid.within(&game, [0.0, 0.0], 5.0)), ids[..3]);
    assert_eq!(Vec::from_iter(grid.in_box(&game, [0.0, 0.0], [3.0, 4.0])), ids[..2]);
    let nearest = [(ids[1], 0.0), (ids[0], 5.0), (ids[2], 5.0), (ids[3], 6.0)];
    assert_eq!(Vec::from_iter(grid.nearest(&game, [0.0, 0.0])), nearest);
    let pairs = [(ids[0], ids[1]), (ids[0], ids[3]), (ids[1], ids[2])];
    assert_eq!(Vec::from_iter(grid.pairs(&game, 5.0)), pairs);
}

#[test]
fn what_is_not_a_number_finds_nothing_and_is_never_found() {
    let (game, grid, ids) = plane([[0.0, 0.0], [f32::NAN, 0.0], [0.0, f32::INFINITY], [1.0, 0.0]]);
    assert!(grid.within(&game, [0.0, 0.0], f32::INFINITY).eq([ids[0], ids[3]]));
    assert_eq!(grid.nearest(&game, [0.0, 0.0]).count(), 2);
    assert_eq!(grid.nearest(&game, [f32::INFINITY, 0.0]).count(), 0);
    for radius in [-1.0, f32::NAN] {
        assert_eq!(grid.within(&game, [0.0, 0.0], radius).len(), 0);
        assert_eq!(grid.pairs(&game, radius).count(), 0);
    }
}

#[test]
fn a_loop_over_a_result_may_change_the_context() {
    let (mut game, grid, _) = plane(lattice(10));
    for id in grid.within(&game, [0.0, 0.0], 1.0) {
        game.destroy(id);
    }
    assert_eq!(grid.nearest(&game, [0.0, 0.0]).next().unwrap().1, 2.0_f32.sqrt());
}

#[test]
fn the_closure_runs_at_a_read_and_only_for_what_was_written() {
    let (mut game, _, ids) = plane(lattice(30));
    let (log, matcher) = (Log::new(), GameMatcher::health());
    ids.iter().for_each(|&id| _ = game.entity_mut(id).add_health(1));
    let called = log.writer();
    let grid = game.create_spatial_index(matcher, 1.0, move |position: &Position| {
        called(position.0[0]);
        point_of::<2>(position)
    });
    assert_eq!(grid.within(&game, [0.0, 0.0], 1.0).len(), 3);
    assert_eq!(log.take().len(), 900);

    game.entity_mut(ids[0]).replace_position([70.0; 3]).replace_position([80.0; 3]);
    game.query_mut::<&mut Health>().for_each(|health| health.0 += 1);
    assert!(log.take().is_empty());
    assert_eq!(grid.within(&game, [0.0, 0.0], 1.0).len(), 2);
    assert_eq!(log.take(), [80.0]);

    drop(grid);
    game.shrink_to_fit();
    assert_eq!(log.writers(), 0, "the closure ends with the last handle");
}

#[test]
fn a_panic_in_the_closure_reaches_the_reader_and_loses_nothing() {
    let (mut game, _, ids) = plane(lattice(10));
    let grid = game.create_spatial_index(GameMatcher::position(), 1.0, |position: &Position| {
        assert!(position.0[2] == 0.0, "off the ground");
        point_of::<2>(position)
    });
    assert_eq!(grid.within(&game, [50.0, 50.0], 1.0).len(), 0);
    game.entity_mut(ids[0]).replace_position([50.0, 50.0, 0.0]);
    game.entity_mut(ids[1]).replace_position([50.0, 50.0, 1.0]);
    assert_panics("off the ground", || grid.within(&game, [0.0, 0.0], 1.0));
    assert_panics("off the ground", || grid.within(&game, [0.0, 0.0], 1.0));
    game.entity_mut(ids[1]).replace_position([50.0, 50.0, 0.0]);
    assert_eq!(Vec::from_iter(grid.within(&game, [50.0, 50.0], 1.0)), ids[..2]);
}

#[test]
fn another_context_is_refused() {
    let (_game, grid, _) = plane([]);
    let other = GameContext::new();
    refuses(&["spatial index", "another context"], || grid.within(&other, [0.0, 0.0], 1.0));
}

#[test]
fn a_local_context_takes_a_closure_that_is_not_send() {
    context!(Ui, local);

    #[derive(Component)]
    #[context(Ui)]
    struct Anchor(Rc<[f32; 2]>);

    let (mut ui, calls) = (UiContext::new(), Rc::new(Cell::new(0)));
    let counter = Rc::clone(&calls);
    let grid = ui.create_spatial_index(UiMatcher::anchor(), 1.0, move |anchor: &Anchor| {
        counter.set(counter.get() + 1);
        *anchor.0
    });
    let button = ui.create_entity().add_anchor(Rc::new([1.0, 2.0])).id();
    assert!(grid.in_box(&ui, [0.0, 0.0], [2.0, 2.0]).eq([button]));
    assert_eq!(calls.get(), 1);
}

#[test]
fn it_follows_a_component_that_the_hierarchy_propagates() {
    let (mut game, grid, ids) = plane([[0.0, 0.0], [0.0, 0.0]]);
    ids.iter().for_each(|&id| _ = game.entity_mut(id).add_health(5));
    game.set_parent(ids[1], ids[0]);
    assert_eq!(grid.within(&game, [0.0, 0.0], 0.0).len(), 2);
    game.propagate(|parent: Option<&Position>, own: &Health| {
        Position([parent.map_or(0.0, |parent| parent.0[0]) + own.0 as f32, 0.0, 0.0])
    });
    assert!(grid.nearest(&game, [10.0, 0.0]).eq([(ids[1], 0.0), (ids[0], 5.0)]));
}

#[test]
fn a_warm_frame_of_small_queries_allocates_nothing() {
    let (mut game, grid, ids) = plane(lattice(40));
    let mut frame = |step: f32| {
        game.query_mut::<&mut Position>().for_each(|position| position.0[0] += step);
        assert!(grid.within(&game, [9.0, 9.0], 3.0).len() <= 32);
        game.entity_mut(ids[7]).update_position(|position| position.0[1] += step);
        assert_eq!(grid.nearest(&game, [-50.0, 9.0]).take(2).count(), 2);
    };
    _ = [20.0, -20.0].map(&mut frame);
    assert_eq!(allocation_counter::measure(|| _ = [20.0, -20.0].map(&mut frame)).count_total, 0);
}

#[test]
fn many_small_changes_with_a_query_after_each_stay_right() {
    let (mut game, grid, ids) = plane(lattice(90));
    let mut rng = fastrand::Rng::with_seed(1);
    for step in 0..1500 {
        let (id, point) = (ids[rng.usize(..ids.len())], [rng.f32() * 99.0, rng.f32() * 99.0]);
        game.entity_mut(id).replace_position([point[0], point[1], 0.0]);
        assert_eq!(grid.nearest(&game, point).next(), Some((id, 0.0)));
        if step % 250 == 249 {
            let expected = BruteForce::new(&game, GameMatcher::position());
            assert_eq!(Vec::from_iter(grid.nearest(&game, point)), expected.nearest(point));
            let pairs = grid.pairs(&game, 1.0).take(200);
            assert!(pairs.eq(expected.pairs(1.0).take(200)));
        }
    }
}

/// Each of these would take minutes if a query looked at every point.
#[test]
fn hard_inputs_are_answered_without_looking_at_every_point() {
    const COUNT: u32 = 200 * 200;
    let stacked = Vec::from_iter((0..COUNT).map(|_| [1.0, 1.0]));
    let with_outlier = Vec::from_iter(lattice(200).chain([[1e30, -1e30]]));
    let tiny = Vec::from_iter(lattice(200).map(|point| point.map(|x| x * 1e-20)));
    for points in [stacked, with_outlier, tiny] {
        let (game, grid, ids) = plane(points.iter().copied());
        for &point in &points {
            assert_eq!(grid.nearest(&game, point).next().unwrap().1, 0.0);
        }
        let first = grid.pairs(&game, f32::INFINITY).take(2);
        assert!(first.eq([(ids[0], ids[1]), (ids[0], ids[2])]));
    }
}
