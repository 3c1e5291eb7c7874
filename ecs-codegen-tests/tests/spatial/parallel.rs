//! Reading an index from systems with parameters, and from several threads.

use crate::*;
use ecs_codegen_tests::support::{Log, assert_panics};

fn row(count: u32) -> (GameContext, SpatialIndex<Game>, Vec<GameEntity>) {
    plane((0..count).map(|x| [x as f32, 0.0]))
}

fn step_right(positions: QueryView<Game, &mut Position>) {
    positions.for_each(|position| position.0[0] += 1.0);
}

#[test]
fn a_system_sees_the_writes_of_those_before_it_and_not_of_those_after() {
    let ((mut game, grid, ids), log) = (row(100), Log::new());
    let through_view = {
        let (grid, write) = (grid.clone(), log.writer());
        move |view: QueryView<Game, &Position>| write(grid.within(&view, [9.0, 0.0], 0.0).next())
    };
    let write = log.writer();
    let through_context = move |game: &GameContext, _: &mut Commands<Game>| {
        write(grid.within(game, [9.0, 0.0], 0.0).next());
    };
    let mut feature = Feature::new("game")
        .parallel()
        .add(step_right)
        .add(through_view)
        .add(|view: QueryView<Game, &mut Position>| step_right(view))
        .add(through_context);
    feature.execute(&mut game);
    feature.execute(&mut game);
    assert_eq!(log.take(), [8, 7, 6, 5].map(|at| Some(ids[at])));
}

#[test]
fn the_threads_of_a_loop_share_an_index_that_has_yet_to_catch_up() {
    let (mut game, grid, ids) = row(20_000);
    ids.iter().for_each(|&id| _ = game.entity_mut(id).add_health(0));
    let count = move |all: QueryView<Game, &Position>,
                      own: QueryView<Game, (&Position, &mut Health)>| {
        own.par_for_each(|(position, health)| {
            health.0 = grid.within(&all, point_of(position), 1.0).len() as u32;
        });
    };
    Feature::new("game").parallel().add(step_right).add(count).execute(&mut game);
    let total: u32 = game.query::<&Health>().iter().map(|health| health.0).sum();
    assert_eq!(total, 3 * 20_000 - 2);
}

#[test]
fn a_view_must_name_the_component_of_the_points() {
    let (mut game, grid, _) = row(1);
    let system = move |view: QueryView<Game, &Health>| drop(grid.within(&view, [0.0, 0.0], 1.0));
    let mut feature = Feature::new("game").add(system);
    assert_panics("add `&Position` to the view", || feature.execute(&mut game));
}

#[test]
fn the_writes_of_a_system_that_panics_are_not_lost() {
    let (mut game, grid, _) = row(1000);
    assert_eq!(grid.within(&game, [0.0, 0.0], 0.0).len(), 1);
    let system = |view: QueryView<Game, &mut Position>| {
        step_right(view);
        assert!(std::hint::black_box(false), "it stumbled");
    };
    let mut feature = Feature::new("game").parallel().add(system);
    assert_panics("it stumbled", || feature.execute(&mut game));
    assert_eq!(grid.within(&game, [0.0, 0.0], 0.0).len(), 0);
}
