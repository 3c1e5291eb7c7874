//! `#[relation]` and keys of several fields. The model test has their random combinations.

use ecs_codegen_tests::support::refuses;
use ecs_core::prelude::*;
use ecs_core::{ChildOf, Error};
use serde::{Deserialize, Serialize};

context!(Game);

#[derive(Component, Clone, Serialize, Deserialize)]
#[context(Game)]
struct Target(#[relation] GameEntity);

#[derive(Component, Clone, Serialize, Deserialize)]
#[context(Game)]
struct OwnedBy(#[relation(on_destroy = destroy)] GameEntity);

#[derive(Component, Clone, Serialize, Deserialize)]
#[context(Game)]
struct Follows(#[relation(acyclic)] GameEntity);

#[derive(Component, Clone)]
#[context(Game)]
struct Crew(#[relation] Vec<GameEntity>);

#[derive(Component, Clone)]
#[context(Game)]
struct Quorum(#[relation(on_destroy = remove)] Vec<GameEntity>);

#[derive(Component, Clone)]
#[context(Game)]
#[component(aliases(Mother, Father))]
struct Kin(#[relation] Option<GameEntity>);

#[derive(Component, Clone)]
#[context(Game)]
#[component(primary_index(from, to))]
struct Stance {
    #[relation(on_destroy = destroy)]
    from: GameEntity,
    #[relation(on_destroy = destroy)]
    to: GameEntity,
}

#[derive(Component, Clone)]
#[context(Game)]
#[component(index(0, 1, ordered), index(1, 2))]
struct Shelf(u8, String, bool);

#[derive(Component)]
#[context(Game)]
#[component(cleanup = destroy)]
struct Doomed;

fn entities<const N: usize>(game: &mut GameContext) -> [GameEntity; N] {
    [(); N].map(|()| game.create_entity().id())
}

#[test]
fn a_dead_target_is_refused_by_name() {
    let mut game = GameContext::new();
    let [wolf, hare] = entities(&mut game);
    game.destroy(hare);
    let words = ["`Target`", "is not alive", "contains"];
    refuses(&words, || _ = game.entity_mut(wolf).add_target(hare));
    assert!(matches!(game.try_create_batch([(Target(hare),)]), Err(Error::DeadTarget { .. })));
    assert_eq!((game.len(), game.entity(wolf).has_target()), (1, false));
}

#[test]
fn a_command_that_names_a_dead_entity_is_skipped_and_counted() {
    let (mut game, mut commands) = (GameContext::new(), Commands::new());
    let [wolf, hare] = entities(&mut game);
    commands.destroy(hare).add(wolf, Target(hare)).add(wolf, ChildOf::new(hare));
    let pup = commands.create_with((OwnedBy(hare),));
    assert_eq!(game.apply(&mut commands), 3);
    assert_eq!((game.len(), commands.created(pup)), (1, None));
}

#[test]
fn watchers_hear_of_each_consequence() {
    let mut game = GameContext::new();
    let [ship, ada, bob] = entities(&mut game);
    game.entity_mut(ship).add_crew(vec![ada, bob, ada]).add_quorum(vec![ada, bob]);
    game.entity_mut(bob).add_mother(Kin(Some(ada)));
    let changed = game.create_collector(GameMatcher::crew().changed());
    let removed = game.create_collector(GameMatcher::quorum().removed());
    game.destroy(ada);
    assert_eq!(game.entity(ship).crew().0, [bob]);
    assert_eq!(game.entity(bob).mother().0.0, None);
    assert_eq!([changed.entities(&game), removed.entities(&game)], [[ship]; 2]);
}

#[test]
fn an_edge_is_found_from_either_end_and_goes_with_either() {
    let mut game = GameContext::new();
    let [elves, orcs] = entities(&mut game);
    let edge = game.create_entity().add_stance(elves, orcs).id();
    assert_eq!(game.entity_with_stance(&(elves, orcs)), Some(edge));
    assert_eq!(game.entity_with_stance(&(orcs, elves)), None);
    assert_eq!(
        [game.entities_with_stance_from(&elves), game.entities_with_stance_to(&orcs)],
        [[edge]; 2]
    );
    let twin = game.try_create_with((Stance { from: elves, to: orcs },));
    assert!(matches!(twin, Err(Error::DuplicateKey { .. })));
    game.destroy(orcs);
    assert_eq!(game.len(), 1);
}

#[test]
fn several_keys_of_several_fields_are_named_by_those() {
    let mut game = GameContext::new();
    let [a, b] = [2, 1].map(|row| game.create_entity().add_shelf(row, "jam", true).id());
    assert!(game.entities_with_shelf_0_1_in(..).eq([b, a]));
    game.query_mut::<&mut Shelf>().for_each(|shelf| shelf.2 = shelf.0 == 1);
    assert_eq!(game.entities_with_shelf_1_2(&("jam".into(), false)), [a]);
}

#[test]
fn a_cycle_is_refused_by_name() {
    let mut game = GameContext::new();
    let [a, b] = entities(&mut game);
    game.entity_mut(a).add_follows(b);
    refuses(&["`Follows`", "`acyclic`"], || _ = game.entity_mut(b).add_follows(a));
    refuses(&["`Follows`", "`acyclic`"], || _ = game.entity_mut(b).add_follows(b));
}

#[test]
fn a_cleanup_passes_over_what_its_cascade_has_destroyed() {
    let mut game = GameContext::new();
    let [a, b] = entities(&mut game);
    game.entity_mut(a).add_owned_by(b).set_doomed(true);
    game.entity_mut(b).add_owned_by(a).set_doomed(true);
    Feature::<GameContext>::new("end").add(GameContext::cleanup_systems()).cleanup(&mut game);
    assert!(game.is_empty());
}

#[test]
fn a_cascade_a_million_deep_needs_no_stack() {
    let destroy_chain = || {
        let mut game = GameContext::new();
        let first = game.create_entity().id();
        let last =
            (0..1_000_000).fold(first, |owner, _| game.create_entity().add_owned_by(owner).id());
        game.entity_mut(first).add_owned_by(last);
        game.destroy(first);
        game.len()
    };
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(destroy_chain);
    assert_eq!(thread.unwrap().join().unwrap(), 0);
}

#[cfg(feature = "serde")]
#[test]
fn a_load_refuses_a_dangling_relation_and_a_cycle_with_the_place() {
    let mut game = GameContext::new();
    let [wolf, hare] = entities(&mut game);
    game.destroy(hare);
    let dangling = r#"{ "ecs_save": 1, "entities": [{ "id": "0v1", "target": "7v1" }] }"#;
    let cyclic = r#"{ "ecs_save": 1, "entities": [{ "id": "a", "follows": "b" }, { "id": "b", "follows": "a" }] }"#;
    for (text, words) in [
        (dangling, ["`0v1`", "`target`", "`7v1`, which is not in the save"]),
        (cyclic, ["`a`", "`follows`", "cycle"]),
    ] {
        for options in [LoadOptions::new(), LoadOptions::new().additive()] {
            let message = options.load(&mut game, text).unwrap_err().to_string();
            assert!(words.iter().all(|word| message.contains(word)), "{message}");
            assert_eq!(game.entities(GameMatcher::all_of([])), [wolf]);
        }
    }
}

#[cfg(feature = "serde")]
#[test]
fn a_migration_sees_a_relation_and_a_link_to_a_bound_entity() {
    let mut game = GameContext::new();
    let [gone, hare] = entities(&mut game);
    game.destroy(gone);
    let text = r#"{ "ecs_save": 1, "entities": [{ "target": "hare", "ecs_child_of": { "parent": "hare" } }] }"#;
    let bound = || LoadOptions::new().additive().bind("hare", hare);

    let own_hunters = bound().migrate::<Game>(1, move |old| {
        let wolf = old.entities_with_target(&hare)[0];
        old.entity_mut(wolf).add_owned_by(hare);
        Ok(())
    });
    let wolf = own_hunters.load(&mut game, text).unwrap().entities::<Game>()[0];
    assert_eq!(game.entities_with_target(&hare), [wolf]);
    assert_eq!(game.parent_of(wolf), Some(hare));

    let destroys = bound().migrate::<Game>(1, move |old| Ok(old.try_destroy(hare)?));
    let writes = bound().migrate::<Game>(1, move |old| {
        old.entity_mut(hare).add_target(hare);
        Ok(())
    });
    for options in [destroys, writes] {
        let message = options.load(&mut game, text).unwrap_err().to_string();
        assert!(message.contains("GameEntity(1v1), which is bound"), "{message}");
        assert_eq!(game.len(), 2);
    }
    game.destroy(hare);
    assert!(game.is_empty());
}
