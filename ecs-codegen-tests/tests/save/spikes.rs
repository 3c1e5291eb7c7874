//! What is left of a crowd of entities that has gone.

use crate::world::*;
use ecs_core::SaveErrorKind::*;
use ecs_core::prelude::*;
use std::collections::HashSet;

const PEAK: usize = 50_000;

/// A context of which only some indices are left, and the ids that were destroyed.
fn after_a_spike(survives: fn(usize) -> bool) -> (GameContext, Vec<GameEntity>) {
    let (mut game, mut random) = (GameContext::new(), fastrand::Rng::with_seed(1));
    let ids = game.create_batch((0..PEAK as i32).map(|n| (Health(n),)));
    let mut dead = Vec::from_iter((0..PEAK).filter(|&at| !survives(at)).map(|at| ids[at]));
    random.shuffle(&mut dead);
    game.destroy_batch(&dead);
    for count in [900, 30, 2] {
        let again = game.create_batch((0..count).map(|n| (Health(n),)));
        game.destroy_batch(&again);
        dead.extend(again);
    }
    (game, dead)
}

#[track_caller]
fn assert_never_back(game: &mut GameContext, dead: &[GameEntity]) {
    let mut issued = HashSet::new();
    for _ in 0..2 {
        let mut ids = Vec::from_iter((0..PEAK / 2).map(|_| game.create_entity().id()));
        ids.extend(game.create_batch((0..PEAK as i32).map(|n| (Health(n),))));
        assert!(dead.iter().all(|&id| !game.contains(id)));
        assert!(ids.iter().all(|&id| issued.insert(id)));
        game.destroy_batch(ids);
        game.shrink_to_fit();
    }
}

#[test]
fn a_save_follows_the_living_wherever_they_lie() {
    for survives in [|at| at < 100, |at| at % 500 == 499] {
        let (mut saved, dead) = after_a_spike(survives);
        saved.shrink_to_fit();
        for format in FORMATS {
            let (bytes, mut loaded) = (format.write(saved.save()), GameContext::new());
            assert!(bytes.len() < 15_000, "{format:?} has {} bytes", bytes.len());
            loaded.load(&bytes).unwrap();
            assert_eq!(format.write(loaded.save()), bytes);
            assert_eq!(
                (contents(&loaded), loaded.checksum()),
                (contents(&saved), saved.checksum())
            );
            assert_eq!(saved.snapshot().unwrap().diff(&loaded.snapshot().unwrap()), Ok(None));
            if format == Format::Ron {
                assert_never_back(&mut loaded, &dead);
            }
        }
        assert_never_back(&mut saved, &dead);
    }
}

#[test]
fn so_do_the_context_and_its_snapshots() {
    let mut kept = None;
    let memory = allocation_counter::measure(|| {
        let (mut game, _) = after_a_spike(|at| at < 100);
        game.shrink_to_fit();
        kept = Some((game.snapshot().unwrap(), game));
    });
    assert!(memory.bytes_current < 50_000, "{} bytes", memory.bytes_current);
}

#[test]
fn the_floor_counts_in_a_checksum_and_goes_back_with_a_restore() {
    let (mut game, dead) = after_a_spike(|_| false);
    let (before, checksum) = (game.snapshot().unwrap(), game.checksum());
    game.shrink_to_fit();
    assert_ne!(game.checksum(), GameContext::new().checksum());
    let after = game.snapshot().unwrap();
    assert!(after.diff(&GameContext::new().snapshot().unwrap()).unwrap().is_some());
    game.restore(&before);
    assert_eq!(game.checksum(), checksum);
    let mut other = GameContext::new();
    other.restore(&after);
    assert_never_back(&mut other, &dead);
}

#[test]
fn an_additive_load_brings_no_stale_id_back() {
    let migrating = LoadOptions::new().migrate::<Game>(1, |game| {
        game.create_entity();
        Ok(())
    });
    for options in [LoadOptions::new(), migrating] {
        let (mut game, dead) = after_a_spike(|at| at < 100);
        game.shrink_to_fit();
        options.additive().load(&mut game, level(r#"{"target": "9v1"}, {}"#)).unwrap();
        assert_never_back(&mut game, &dead);
    }
}

#[test]
fn watchers_outlive_the_indices_that_they_have_seen() {
    let (mut game, _) = after_a_spike(|_| true);
    let group = game.get_group(GameMatcher::health());
    let gone = game.create_collector(GameMatcher::health().removed());
    let ids = everyone(&game);
    game.set_parent(ids[PEAK - 1], ids[PEAK - 2]);
    game.destroy_batch(&ids[100..]);
    game.shrink_to_fit();
    let again = game.create_batch((0..10).map(|n| (Health(n),)));
    game.destroy(again[0]);
    assert_eq!(group.entities(&game).len(), 109);
    let gone: HashSet<_> = gone.drain(&mut game).into_iter().collect();
    assert_eq!(gone, ids[100..].iter().chain(&again[..1]).copied().collect());
}

#[test]
fn a_few_dead_indices_keep_the_ids_to_come() {
    let mut game = sample().game;
    game.shrink_to_fit();
    assert_eq!(game.checksum(), sample().game.checksum());
}

#[test]
fn a_run_of_free_ids_stays_within_the_limit() {
    let save = |run| format!(r#"{{"ecs_save": 2, "contexts": {{"Game": {{"free": ["{run}"]}}}}}}"#);
    refused(&LoadOptions::new(), save("0-4000000000v2"), TooLarge);
    refused(&LoadOptions::new(), save("0-x"), Invalid);
    let mut game = GameContext::new();
    game.load(save("2-0v7")).unwrap();
    assert_eq!(
        [(); 4].map(|()| game.create_entity().id().to_string()),
        ["2v7", "1v7", "0v7", "3v1"]
    );
}
