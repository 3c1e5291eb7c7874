//! Parents and children: links, their order, destruction and propagation.
#![allow(missing_docs, missing_debug_implementations)]

mod random_operations;
#[cfg(feature = "serde")]
mod saves;

use ecs_codegen_tests::support::{Log, panic_of};
use ecs_core::prelude::*;
use ecs_core::{ChildOf, Error};

context!(pub Game);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[context(Game)]
pub struct Offset(pub u64);

#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[context(Game)]
pub struct Place(pub u64);

#[derive(Component, Clone)]
#[context(Game)]
#[component(cleanup = destroy)]
pub struct Doomed;

#[derive(Component, Clone)]
#[context(Game)]
#[component(unique)]
pub struct Leader;

/// It does not commute, so the order of the ancestors shows.
pub fn place(parent: Option<&Place>, offset: &Offset) -> Place {
    Place(parent.map_or(0, |parent| parent.0.wrapping_mul(10)).wrapping_add(offset.0))
}

fn entities<const N: usize>(game: &mut GameContext) -> [GameEntity; N] {
    [(); N].map(|()| game.create_entity().id())
}

fn children(game: &GameContext, parent: GameEntity) -> Vec<GameEntity> {
    game.children_of(parent).collect()
}

fn has_parent() -> Matcher<Game> {
    GameMatcher::of::<ChildOf<Game>>()
}

#[test]
fn children_keep_the_order_that_they_are_given() {
    let mut game = GameContext::new();
    let [ship, a, b, c, d] = entities(&mut game);
    [c, a, b].into_iter().for_each(|child| game.set_parent(child, ship));
    game.set_parent(c, ship);
    assert_eq!(children(&game, ship), [c, a, b]);

    game.insert_child(ship, 1, d);
    game.insert_child(ship, 0, b);
    game.insert_child(ship, usize::MAX, c);
    assert_eq!(children(&game, ship), [b, d, a, c]);
    assert_eq!([game.clear_parent(d), game.clear_parent(d)], [Some(ship), None]);

    let mut rest = game.children_of(ship);
    let from_both_ends = [rest.next_back(), rest.next(), rest.next_back(), rest.next()];
    assert_eq!(from_both_ends, [Some(c), Some(b), Some(a), None]);
}

#[test]
fn walks_go_up_and_depth_first() {
    let mut game = GameContext::new();
    let [gun, turret, sail, ship, _rock, cart, wheel] = entities(&mut game);
    for (child, parent) in [(wheel, cart), (turret, ship), (sail, ship), (gun, turret)] {
        game.set_parent(child, parent);
    }
    assert_eq!([game.parent_of(gun), game.entity(ship).parent()], [Some(turret), None]);
    assert!(game.ancestors_of(gun).eq([turret, ship]));
    assert!(game.descendants_of(turret).eq([gun]));
    assert!(game.roots().eq([ship, cart]));
    assert!(game.parents_first().eq([ship, turret, gun, sail, cart, wheel]));
}

#[test]
fn a_cycle_and_a_dead_parent_are_refused_by_every_way_in() {
    let mut game = GameContext::new();
    let [top, middle, bottom, dead] = entities(&mut game);
    game.set_parent(middle, top);
    game.set_parent(bottom, middle);
    game.destroy(dead);
    let written = game.create_collector(has_parent().added_or_removed());

    for parent in [middle, bottom, dead] {
        let mut commands = Commands::new();
        commands.replace(middle, ChildOf::new(parent));
        assert_eq!(game.try_apply(&mut commands).ok(), (parent == dead).then_some(1));
        assert!(game.try_set_parent(middle, parent).is_err());
        assert!(game.try_insert_child(parent, 0, middle).is_err());
        assert!(game.entity_mut(middle).try_replace(ChildOf::new(parent)).is_err());
        assert!(game.entity_mut(top).try_add(ChildOf::new(parent)).is_err());
    }
    let batch = [top, dead].map(|parent| (ChildOf::new(parent),));
    assert!(matches!(game.try_create_batch(batch), Err(Error::Dead { .. })));
    assert!(matches!(game.try_set_parent(dead, top), Err(Error::Dead { .. })));
    assert!(game.parents_first().eq([top, middle, bottom]));
    assert_eq!((game.len(), written.entities(&game).len()), (3, 0));

    let cycle = panic_of(|| game.set_parent(top, bottom));
    assert!(cycle.contains("GameEntity(0v1) a child of its own descendant GameEntity(2v1)"));
    assert!(panic_of(|| game.set_parent(top, top)).contains("its own parent"));
    assert!(panic_of(|| game.set_parent(top, dead)).contains("give a child to GameEntity(3v1)"));
}

#[test]
fn no_way_of_destroying_an_entity_leaves_a_link() {
    let ways: [fn(&mut GameContext, GameEntity); 6] = [
        |game, id| game.destroy(id),
        |game, id| game.entity_mut(id).destroy(),
        |game, id| _ = game.destroy_batch([id]),
        |game, id| _ = game.apply(Commands::new().destroy(id)),
        |game, id| {
            game.entity_mut(id).set_leader(true);
            game.set_leader(false);
        },
        |game, id| {
            game.entity_mut(id).set_doomed(true);
            GameContext::cleanup_systems().cleanup(game);
        },
    ];
    for destroy in ways {
        let mut game = GameContext::new();
        let [root, left, middle, right, leaf] = entities(&mut game);
        [left, middle, right].into_iter().for_each(|child| game.set_parent(child, root));
        game.set_parent(leaf, middle);

        destroy(&mut game, middle);
        let [heir] = entities(&mut game);
        assert!(game.parents_first().eq([root, left, right]));
        assert_eq!([game.parent_of(leaf), game.parent_of(heir)], [None; 2]);

        destroy(&mut game, root);
        assert_eq!((game.roots().count(), game.entities(has_parent()), game.len()), (0, vec![], 4));
    }
}

#[test]
fn a_stale_id_does_not_reach_the_links_of_its_successor() {
    let mut game = GameContext::new();
    let [stale, top, bottom] = entities(&mut game);
    game.destroy(stale);
    let heir = game.create_entity().set_parent(top).add_offset(1).id();
    game.set_parent(bottom, heir);

    assert_eq!(game.ancestors_of(stale).chain(game.descendants_of(stale)).count(), 0);
    assert_eq!((game.clear_parent(stale), game.destroy_subtree(stale)), (None, 0));
    game.propagate_from(&[stale], place);
    assert!(!game.entity(heir).has_place() && game.parents_first().eq([top, heir, bottom]));
}

#[test]
fn a_subtree_goes_children_first_and_each_once() {
    let mut game = GameContext::new();
    let [fleet, ship, turret, gun, sail] = entities(&mut game);
    for (child, parent) in [(ship, fleet), (turret, ship), (gun, turret), (sail, ship)] {
        game.set_parent(child, parent);
    }
    let log = Log::new();
    let write = log.writer();
    // The gun refers back to its owner, and would take that along too.
    game.on_entity_destroying(move |entity, commands| {
        write((entity.id(), entity.parent().unwrap()));
        commands.destroy(ship);
    });
    assert_eq!(game.destroy_subtree(ship), 4);
    assert_eq!(log.take(), [(sail, ship), (gun, turret), (turret, ship), (ship, fleet)]);
    assert_eq!((game.len(), children(&game, fleet)), (1, vec![]));
}

#[test]
fn watchers_hear_of_the_entity_that_moves_and_of_no_sibling() {
    let mut game = GameContext::new();
    let [ship, boat, a, b, c] = entities(&mut game);
    [a, b, c].into_iter().for_each(|child| game.set_parent(child, ship));
    let moved = game.create_collector(has_parent().changed());
    let freed = game.create_collector(has_parent().removed());
    let former = game.collect_removed::<ChildOf<Game>>();

    game.set_parent(a, boat);
    game.insert_child(ship, 0, c);
    assert_eq!(moved.entities(&game), [a, c]);

    game.destroy(ship);
    assert_eq!(freed.entities(&game), [c, b]);
    let former = former.drain(&mut game).into_iter().map(|(id, link)| (id, link.parent()));
    assert!(former.eq([(a, ship), (c, ship), (c, ship), (b, ship)]));
}

#[test]
fn a_callback_that_panics_leaves_no_link_behind() {
    let mut game = GameContext::new();
    let [ship, a, b] = entities(&mut game);
    [a, b].into_iter().for_each(|child| game.set_parent(child, ship));
    game.get_group(has_parent()).subscribe(&mut game, |_| panic!("in a callback"));

    assert_eq!(panic_of(|| game.insert_child(ship, 0, b)), "in a callback");
    assert_eq!(children(&game, ship), [b, a]);
    assert_eq!(panic_of(|| game.destroy(ship)), "in a callback");
    assert_eq!((game.len(), game.parent_of(a), game.parent_of(b)), (2, None, None));
}

#[test]
fn a_clone_is_a_last_sibling_without_children() {
    let mut game = GameContext::new();
    let [ship, a, b, gun] = entities(&mut game);
    for (child, parent) in [(a, ship), (b, ship), (gun, a)] {
        game.set_parent(child, parent);
    }
    let clone = game.clone_entity(a);
    assert!(game.descendants_of(ship).eq([a, gun, b, clone]));
}

#[test]
fn a_snapshot_brings_its_links_to_a_context_that_had_none() {
    let mut game = GameContext::new();
    let [ship, a, b] = entities(&mut game);
    [b, a].into_iter().for_each(|child| game.set_parent(child, ship));

    let mut other = GameContext::new();
    other.restore(&game.snapshot().unwrap());
    assert_eq!(children(&other, ship), [b, a]);
    other.destroy(ship);
    assert_eq!(other.parent_of(a), None);
}

#[test]
fn a_reactive_system_propagates_only_below_what_changed() {
    #[reactive(added(Offset), added(ChildOf<Game>), removed(ChildOf<Game>))]
    fn follow(game: &mut GameContext, moved: &[GameEntity]) {
        game.propagate_from(moved, place);
    }

    let (mut game, mut systems) = (GameContext::new(), Feature::new("scene").add(follow));
    let [gun, turret, ship, sail] = [3, 2, 1, 4].map(|n| game.create_entity().add_offset(n).id());
    for (child, parent) in [(gun, turret), (turret, ship), (sail, ship)] {
        game.set_parent(child, parent);
    }
    systems.execute(&mut game);
    assert_eq!([gun, sail].map(|id| game.entity(id).place().0), [123, 14]);

    let placed = game.create_collector(GameMatcher::place().added());
    game.entity_mut(gun).replace_offset(7);
    game.entity_mut(turret).replace_offset(5);
    systems.execute(&mut game);
    assert_eq!((placed.entities(&game), game.entity(gun).place().0), (&[turret, gun][..], 157));

    game.destroy(ship);
    systems.execute(&mut game);
    assert_eq!([gun, sail].map(|id| game.entity(id).place().0), [57, 4]);
}

#[test]
fn propagation_works_again_after_a_panic() {
    let mut game = GameContext::new();
    let [gun, ship] = [2, 1].map(|n| game.create_entity().add_offset(n).id());
    game.set_parent(gun, ship);
    panic_of(|| game.propagate(|_, _: &Offset| -> Place { panic!("in the closure") }));
    game.propagate_from(&[ship], place);
    assert_eq!(game.entity(gun).place().0, 12);
}

#[test]
fn a_scattered_tree_is_propagated_parents_first_and_each_once() {
    let (mut game, mut random) = (GameContext::new(), fastrand::Rng::with_seed(2));
    let mut ids = game.create_batch((0..5000).map(|_| (Offset(1),)));
    random.shuffle(&mut ids);
    (1..ids.len()).for_each(|at| game.set_parent(ids[at], ids[random.usize(..at)]));
    for step in [1, 2] {
        let mut visits = 0;
        game.propagate(|above: Option<&Place>, _: &Offset| {
            visits += 1;
            Place(above.map_or(0, |above| above.0 + step))
        });
        assert_eq!(visits, ids.len());
        let depth = |id| game.ancestors_of(id).count() as u64;
        assert!(ids.iter().all(|&id| game.entity(id).place().0 == step * depth(id)));
    }
}

#[test]
fn a_chain_a_million_deep_needs_no_stack() {
    const DEPTH: usize = 1_000_000;
    let mut game = GameContext::new();
    let chain = game.create_batch((0..DEPTH).map(|_| (Offset(1),)));
    // The deepest comes first in every pool, and each link hangs a tree on a new root.
    chain.windows(2).for_each(|pair| game.set_parent(pair[0], pair[1]));
    let (bottom, top) = (chain[0], chain[DEPTH - 1]);

    assert_eq!(game.ancestors_of(bottom).count(), DEPTH - 1);
    assert!(game.try_set_parent(top, bottom).is_err());
    game.propagate(|above: Option<&Place>, _: &Offset| Place(above.map_or(1, |it| it.0 + 1)));
    assert_eq!(game.entity(bottom).place().0, DEPTH as u64);
    assert_eq!(game.destroy_subtree(top), DEPTH);
}

/// If a step took time in proportion to the depth or the width, this would run for many minutes.
#[test]
fn deep_and_wide_trees_are_built_and_torn_down_in_any_order() {
    const SIZE: usize = 100_000;
    let (mut game, mut random) = (GameContext::new(), fastrand::Rng::with_seed(1));
    let mut ids = game.create_batch((0..SIZE).map(|_| (Offset(1),)));
    let mut links: Vec<_> = ids.windows(2).map(|pair| (pair[1], pair[0])).collect();
    for _ in 0..2 {
        game.remove_from_all::<ChildOf<Game>>();
        links.iter().for_each(|&(child, parent)| game.set_parent(child, parent));
        assert!(game.parents_first().eq(ids.iter().copied()));
        random.shuffle(&mut links);
    }
    let mut visits = 0;
    game.propagate_from(&ids, |above, offset| {
        visits += 1;
        place(above, offset)
    });
    assert_eq!(visits, SIZE);

    let [root] = entities(&mut game);
    ids.iter().for_each(|&child| game.set_parent(child, root));
    random.shuffle(&mut ids);
    game.destroy_batch(ids.split_off(SIZE / 2));
    assert_eq!(game.children_of(root).count(), SIZE / 2);
    game.destroy_all();
    assert_eq!(game.roots().count(), 0);
}

mod with_names_like_ours {
    use ecs_core::prelude::*;

    context!(Family, local);

    #[derive(Component)]
    #[context(Family)]
    struct Parent(&'static str);

    #[derive(Component)]
    #[context(Family)]
    #[component(unique)]
    struct Children(u32);

    #[derive(Component)]
    #[context(Family)]
    struct ChildOf(u32);

    #[test]
    fn the_users_components_win_and_the_hierarchy_still_works() {
        let mut family = FamilyContext::new();
        family.set_children(2);
        let mother = family.create_entity().id();
        let son =
            family.create_entity().add_parent("mother").set_parent(mother).add_child_of(7).id();

        assert_eq!(family.entity(son).parent().0, "mother");
        assert_eq!(family.entity_mut(son).parent().0, "mother");
        assert_eq!((family.children().0, family.entity(son).child_of().0), (2, 7));
        assert_eq!(family.parent_of(son), Some(mother));
    }
}
