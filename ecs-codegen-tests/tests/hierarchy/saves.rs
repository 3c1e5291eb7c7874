//! The hierarchy in saves and in hand-written levels.

use crate::{Game, GameContext, GameEntity};
use ecs_core::{LoadOptions, SaveErrorKind};

/// A level of labelled entities, each with the fields of its link if it has one.
fn level(entities: &[(&str, &str)]) -> String {
    let entity = |&(label, link): &(&str, &str)| match link.split_once(' ').ok_or(link) {
        Err("") => format!(r#"{{"id": "{label}"}}"#),
        Err(parent) => format!(r#"{{"id": "{label}", "ecs_child_of": {{"parent": "{parent}"}}}}"#),
        Ok((parent, after)) => format!(
            r#"{{"id": "{label}", "ecs_child_of": {{"after": "{after}", "parent": "{parent}"}}}}"#
        ),
    };
    let entities: Vec<_> = entities.iter().map(entity).collect();
    format!(r#"{{"ecs_save": 1, "entities": [{}]}}"#, entities.join(","))
}

fn family(order: [usize; 3]) -> (GameContext, [GameEntity; 4]) {
    let mut game = GameContext::new();
    let ids = [(); 4].map(|()| game.create_entity().id());
    order.into_iter().for_each(|child| game.set_parent(ids[child], ids[3]));
    (game, ids)
}

#[test]
fn children_come_in_the_files_order_unless_they_say_otherwise() {
    let mut game = GameContext::new();
    let file = [
        ("gun", "turret"),
        ("flag", "ship sail"),
        ("sail", "ship"),
        ("turret", "ship"),
        ("ship", ""),
    ];
    let report = game.load(level(&file)).unwrap();
    let expected = ["ship", "sail", "flag", "turret", "gun"].map(|it| report.entity(it).unwrap());
    assert!(game.parents_first().eq(expected));

    let snapshot = game.snapshot().unwrap();
    game.destroy(expected[0]);
    assert_eq!(game.parent_of(expected[1]), None);
    game.restore(&snapshot);
    assert!(game.parents_first().eq(expected));
}

#[test]
fn a_prefab_can_hang_on_an_entity_that_exists() {
    let (mut game, [a, b, c, ship]) = family([0, 1, 2]);
    let options = LoadOptions::new().additive().bind("ship", ship);
    let mut expected = vec![a, b, c];
    for _ in 0..2 {
        let report =
            options.load(&mut game, level(&[("gun", "turret"), ("turret", "ship")])).unwrap();
        expected.extend(["turret", "gun"].map(|label| report.entity::<Game>(label).unwrap()));
    }
    let snapshot = game.snapshot().unwrap();
    game.restore(&snapshot);
    assert!(game.descendants_of(ship).eq(expected));
}

#[test]
fn a_migration_sees_the_hierarchy_and_may_change_it() {
    let (old, [a, b, c, ship]) = family([2, 0, 1]);
    let options = LoadOptions::new().version(1).migrate::<Game>(1, |game| {
        let first = game.parents_first().nth(1).unwrap();
        game.destroy(first);
        Ok(())
    });
    let mut game = GameContext::new();
    options.load(&mut game, old.save().to_json().unwrap()).unwrap();
    assert!(game.children_of(ship).eq([a, b]) && !game.contains(c));
}

#[test]
fn the_checksum_follows_the_order_and_not_how_it_came_about() {
    let (mut game, [_, _, c, ship]) = family([0, 1, 2]);
    let other = family([2, 0, 1]).0.checksum().unwrap();
    assert_ne!(game.checksum().unwrap(), other);
    game.insert_child(ship, 0, c);
    assert_eq!(game.checksum().unwrap(), other);
}

#[test]
fn bad_links_are_refused_with_their_place_and_change_nothing() {
    let cases: [(&[(&str, &str)], &str); 9] = [
        (&[("x", "x")], "its own ancestor"),
        (&[("tail", "x"), ("x", "y"), ("y", "x")], "its own ancestor"),
        (&[("x", "77v3")], "parent is not in the save"),
        (&[("p", ""), ("x", "p p")], "names no sibling"),
        (&[("p", ""), ("x", "p 77v3")], "names no sibling"),
        (&[("p", ""), ("a", "p"), ("b", "a"), ("x", "p b")], "names no sibling"),
        (&[("p", ""), ("a", "p"), ("b", "p a"), ("x", "p a")], "the same sibling"),
        (&[("p", ""), ("x", "p x")], "`after` itself"),
        (&[("p", ""), ("a", "p"), ("y", "p x"), ("x", "p y")], "`after` itself"),
    ];
    let (mut game, [a, b, c, ship]) = family([1, 2, 0]);
    let before = game.checksum().unwrap();
    for (file, cause) in cases {
        for options in [LoadOptions::new(), LoadOptions::new().additive()] {
            let error = options.load(&mut game, level(file)).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
            let place = (error.kind(), error.entity(), error.component());
            assert_eq!(place, (SaveErrorKind::Invalid, Some("x"), Some("ecs_child_of")));
        }
    }
    assert!(game.children_of(ship).eq([b, c, a]) && game.checksum().unwrap() == before);
}

#[test]
fn a_damaged_save_is_refused_or_gives_whole_trees() {
    let (mut source, ids) = family([2, 0, 1]);
    (0..6).for_each(|at| _ = source.create_entity().set_parent(ids[at % 2]));
    let (save, mut random) = (source.save().to_postcard().unwrap(), fastrand::Rng::with_seed(3));
    let mut loaded = 0;
    for _ in 0..3000 {
        let (mut game, mut damaged) = (GameContext::new(), save.clone());
        damaged[random.usize(..save.len())] = random.u8(..12);
        if game.load(damaged).is_ok() {
            loaded += 1;
            let children = game.query::<&ecs_core::ChildOf<Game>>().iter().count();
            assert_eq!(game.parents_first().count(), children + game.roots().count());
            game.destroy_all();
        }
    }
    assert!(loaded > 0);
}

#[test]
fn a_deep_chain_is_saved_and_loaded_with_no_stack() {
    let mut game = GameContext::new();
    let bottom = game.create_entity().id();
    (0..100_000).fold(bottom, |child, _| {
        let parent = game.create_entity().id();
        game.set_parent(child, parent);
        parent
    });
    let bytes = game.save().to_postcard().unwrap();
    game.load(bytes).unwrap();
    assert_eq!(game.ancestors_of(bottom).count(), 100_000);
}
