//! Prefabs and levels, which are loaded beside what is there.

use crate::world::*;
use ecs_core::SaveErrorKind::*;
use ecs_core::prelude::*;

/// The sample, less what only one entity may have.
fn prefab() -> (GameContext, [GameEntity; 3]) {
    let mut game = sample().game;
    let wolf = game.entity_with_name("wolf").unwrap();
    let ids = [game.entities(GameMatcher::bag())[0], wolf, game.score_entity().unwrap()];
    game.remove_from_all::<Name>();
    game.remove_from_all::<Score>();
    (game, ids)
}

#[test]
fn ids_are_fresh_and_follow_into_components() {
    for format in FORMATS {
        let ((prefab, saved), mut game) = (prefab(), sample().game);
        let before = contents(&game);
        for copies in 1..=2 {
            let bytes = format.write(prefab.save());
            let report = LoadOptions::new().additive().load(&mut game, bytes).unwrap();
            let [hero, wolf, rock] = saved.map(|id| report.remapped(id).unwrap());
            assert_eq!(game.len(), 5 + 5 * copies);
            assert_eq!(game.entity(hero).target().0, wolf);
            assert_eq!(game.entity(hero).bag().grudges[&wolf], 5);
            let guard = Plan::Guard { post: Some(rock), turns: 300 };
            let plan = Plan::All(vec![Plan::Chase(hero), guard, Plan::Rest]);
            assert_eq!(game.entity(wolf).plan(), &plan);
            assert_eq!(game.entities_with_team(&2).len(), 2 + 2 * copies);
        }
        let after = contents(&game);
        assert!(before.iter().all(|line| after.contains(line)));
    }
}

#[test]
fn an_id_that_leads_out_of_the_save_never_names_an_entity() {
    for format in FORMATS {
        let mut game = GameContext::new();
        game.create_batch((0..20).map(|n| (Health(n),)));
        let bytes = format.write(prefab().0.save());
        let report = LoadOptions::new().additive().load(&mut game, bytes).unwrap();
        assert_eq!(report.dangling(), 1);
        let cub = game.entities(GameMatcher::target() & !GameMatcher::bag())[0];
        game.create_batch((0..20).map(|n| (Health(n),)));
        assert!(!game.contains(game.entity(cub).target().0));
    }
}

#[test]
fn ids_are_remapped_across_contexts() {
    let mut saved = sample();
    saved.game = prefab().0;
    for format in FORMATS {
        let mut contexts = sample();
        let report =
            LoadOptions::new().additive().load(&mut contexts, format.write(saved.save())).unwrap();
        let pad = report.entities::<Input>()[0];
        let hero = contexts.input.entity(pad).target().0;
        assert!(report.entities::<Game>().contains(&hero));
        assert_eq!(contexts.game.entity(hero).pad().0, pad);
    }
}

#[test]
fn a_clash_with_what_is_there_is_refused() {
    let options = LoadOptions::new().additive();
    let error = refused(&options, level(r#"{}, {"name": {"value": "wolf"}}"#), DuplicateKey);
    assert!(error.to_string().contains("in the context already"), "{error}");
    refused(&options, level(r#"{"score": 1}"#), UniqueTaken);
}

#[test]
fn a_label_can_be_bound_to_an_entity_that_exists() {
    let mut game = sample().game;
    let wolf = game.entity_with_name("wolf").unwrap();
    let options = LoadOptions::new().additive().bind("boss", wolf);
    let report = options.load(&mut game, level(r#"{"id": "cub", "target": "boss"}"#)).unwrap();
    assert_eq!(game.entity(report.entity("cub").unwrap()).target().0, wolf);
    refused(&options, level(r#"{"id": "boss"}"#), RepeatedEntity);
}

#[test]
fn so_can_an_id() {
    let mut saved = GameContext::new();
    let outsider = saved.create_entity().id();
    saved.create_entity().add_target(outsider);
    for (format, label) in FORMATS.into_iter().zip(["0v1", "0", "0v1"]) {
        let mut game = sample().game;
        let wolf = game.entity_with_name("wolf").unwrap();
        let options = LoadOptions::new().additive().bind(label, wolf);
        let snapshot = saved.snapshot().unwrap();
        refused(&options, format.write(saved.save()), RepeatedEntity);
        saved.destroy(outsider);
        let report = options.load(&mut game, format.write(saved.save())).unwrap();
        assert_eq!(game.entity(report.entities()[0]).target().0, wolf);
        saved.restore(&snapshot);
    }
}

#[test]
fn only_the_newcomers_enter() {
    let mut game = sample().game;
    let seen = game.create_collector(GameMatcher::health().added_or_removed());
    let save = level(r#"{"health": 1}, {"health": 2}"#);
    let report = LoadOptions::new().additive().load(&mut game, save).unwrap();
    assert_eq!(seen.entities(&game), report.entities::<Game>());
}

#[test]
fn a_migration_cannot_bring_stale_ids_back() {
    for created in [0, 1, 3] {
        let mut game = GameContext::new();
        let stale = [(); 2].map(|()| game.create_entity().id());
        game.destroy_all();
        let options = LoadOptions::new().additive().migrate::<Game>(1, move |game| {
            *game = GameContext::new();
            (0..created).for_each(|_| _ = game.create_entity());
            Ok(())
        });
        assert_eq!(options.load(&mut game, level("{}")).unwrap_err().kind(), Migration);
        assert!(!stale.contains(&game.create_entity().id()));
    }
}

#[test]
fn a_deserialize_that_makes_up_ids_is_refused() {
    use serde::de::{Deserialize, Deserializer, value::U64Deserializer};
    context!(Crowd);

    #[derive(Component)]
    #[context(Crowd)]
    struct Everyone;

    #[derive(Component)]
    #[context(Crowd)]
    struct Range(Vec<CrowdEntity>);

    impl<'de> Deserialize<'de> for Range {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            let id = |number| CrowdEntity::deserialize(U64Deserializer::new(number));
            (0..u64::deserialize(from)?).map(id).collect::<Result<_, _>>().map(Self)
        }
    }

    let mut crowd = CrowdContext::new();
    crowd.create_batch((0..1000).map(|_| (Everyone,)));
    crowd.destroy_all();
    let error = LoadOptions::new().additive().load(&mut crowd, level(r#"{"range": 500}"#));
    assert!(error.unwrap_err().to_string().contains("more ids than it has bytes"));
    assert!(crowd.is_empty());
}

/// A context of `count` entities, of which every third has been destroyed.
fn crowd_with_gaps(count: i32) -> GameContext {
    let mut game = GameContext::new();
    let ids = game.create_batch((0..count).map(|n| (Health(n),)));
    game.destroy_batch(Vec::from_iter(ids.into_iter().step_by(3)));
    game
}

#[test]
fn a_migrated_prefab_allocates_the_same_in_a_context_of_any_size() {
    let options = LoadOptions::new().additive().migrate::<Game>(1, |game| {
        game.create_entity().add_team(2);
        Ok(())
    });
    let prefab = level(r#"{"health": 1, "target": "9v1"}"#);
    let [small, large] = [2_000, 200_000].map(|count| {
        let mut game = crowd_with_gaps(count);
        let mut load = || drop(options.load(&mut game, &prefab).unwrap());
        (0..3).for_each(|_| load());
        allocation_counter::measure(load).bytes_total
    });
    assert!(large < 2 * small, "{small} bytes, and {large} in a large context");
}

#[test]
fn ids_that_a_migration_has_used_are_never_issued_again() {
    use std::sync::{Arc, Mutex};
    for (present, created) in [(0, 5), (30, 5), (30, 600), (3000, 5), (3000, 600)] {
        let mut game = crowd_with_gaps(present);
        let issued = Arc::new(Mutex::new(everyone(&game)));
        let noted = Arc::clone(&issued);
        let options = LoadOptions::new().additive().migrate::<Game>(1, move |game| {
            assert_eq!((game.len(), game.query::<&Health>().iter().count()), (1, 1));
            let mut noted = noted.lock().unwrap();
            noted.extend(everyone(game));
            for n in 0..created {
                let id = game.create_entity().add_health(-n).id();
                noted.push(id);
                if n % 5 == 4 {
                    game.destroy(id);
                }
            }
            Ok(())
        });
        for _ in 0..3 {
            let before = game.len();
            let report = options.load(&mut game, level(r#"{"health": 1}"#)).unwrap();
            let added = 1 + created as usize * 4 / 5;
            assert_eq!((report.entities::<Game>().len(), game.len()), (added, before + added));
            assert_eq!(game.query::<&Health>().iter().count(), game.len());
        }
        let mut issued = issued.lock().unwrap();
        issued.extend((0..1500).map(|_| game.create_entity().id()));
        let count = issued.len();
        issued.sort();
        issued.dedup();
        assert_eq!(issued.len(), count);
    }
}
