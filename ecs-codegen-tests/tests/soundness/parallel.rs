//! Loops and systems on several threads.

use crate::*;

/// Runs on four threads, however many cores there are.
fn on_threads(test: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap().install(test);
}

#[test]
fn a_parallel_loop_with_a_matcher_and_a_lookup_writes_each_entity_once() {
    on_threads(|| {
        let mut game = GameContext::new();
        let ids = populate(&mut game, 3000);
        let changed = game.create_collector(GameMatcher::text().changed());
        let query = game.query_mut::<(GameEntity, Mut<Text>)>();
        let (query, counts) =
            query.matching(GameMatcher::count() | !GameMatcher::text()).lookup::<&Count>();
        query.par_for_each(|(id, mut text)| text.0 += &counts.get(id).unwrap().0.to_string());
        assert!(game.query::<(&Text, &Count)>().iter().all(|(t, c)| t.0 == format!("{0}{0}", c.0)));
        assert_eq!(changed.entities(&game), ids);
    });
}

#[test]
fn a_panic_on_one_thread_leaves_the_index_true() {
    on_threads(|| {
        let mut game = GameContext::new();
        let ids = populate(&mut game, 3000);
        let index = game.create_index(GameMatcher::text(), |entity| entity.text().0.clone());
        assert_panics("halfway", || {
            game.query_mut::<(&mut Text, &Count)>().par_for_each_chunk(|(texts, counts)| {
                texts.iter_mut().for_each(|text| text.0.push('!'));
                assert!(!counts.contains(&Count(1500)), "halfway");
            });
        });
        assert!(ids.iter().all(|&id| index.get(&game, &game.entity(id).text().0) == [id]));
        assert_eq!(index.get(&game, "1500!"), [ids[1500]]);
    });
}

#[test]
fn a_views_items_outlive_its_iterator_and_still_report() {
    fn write_backwards(mut counts: QueryView<Game, Mut<Count>>) {
        for _ in 0..2 {
            let mut items: Vec<_> = counts.iter_mut().collect();
            items.iter_mut().rev().for_each(|count| count.0 += 1000);
        }
    }

    let mut game = GameContext::new();
    let ids = populate(&mut game, 500);
    let index = game.create_index(GameMatcher::count(), |entity| entity.count().0);
    Feature::new("test").parallel().add(write_backwards).execute(&mut game);
    assert!((2000..).zip(ids).all(|(key, id)| index.get(&game, &key) == [id]));
}

#[test]
fn two_parameters_never_lend_one_component_mutably() {
    fn twice(_: QueryView<Game, &mut Text>, _: QueryView<Game, Option<&Text>>) {}
    fn beside_all(_: QueryView<Game, &mut Text>, _: &GameContext) {}
    fn beside_owner(_: QueryView<Game, GameEntity>, _: DataMut<GameContext>) {}

    let feature = || Feature::<GameContext>::new("test").parallel();
    assert_panics("one parameter only", || feature().add(twice));
    assert_panics("one parameter only", || feature().add(beside_all));
    assert_panics("one parameter only", || feature().add(beside_owner));
}

#[test]
fn a_system_may_replace_the_context_between_two_that_look_into_it() {
    fn grow(texts: QueryView<Game, &mut Text>) {
        texts.par_for_each(|text| text.0.insert(0, '0'));
    }

    fn replace(mut game: DataMut<GameContext>) {
        *game = GameContext::new();
        populate(&mut game, 3);
    }

    on_threads(|| {
        let mut game = GameContext::new();
        populate(&mut game, 3000);
        Feature::new("test").parallel().add(grow).add(replace).add(grow).execute(&mut game);
        assert!(game.query::<&Text>().iter().map(|text| &text.0).eq(["00", "01", "02"]));
    });
}

#[test]
fn after_a_panic_the_same_entities_were_written_on_any_number_of_threads() {
    let written_on = |threads| {
        let mut game = GameContext::new();
        populate(&mut game, 10_000);
        let changed = game.create_collector(GameMatcher::text().changed());
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            assert_panics("early", || {
                game.query_mut::<(&mut Text, &Count)>().par_for_each(|(text, count)| {
                    assert!(count.0 != 10, "early");
                    text.0.clear();
                });
            });
        });
        let texts = Vec::from_iter(game.query::<&Text>().iter().map(|text| text.0.clone()));
        (texts, changed.drain(&mut game))
    };
    assert!([2, 8].into_iter().all(|threads| written_on(threads) == written_on(1)));
}
