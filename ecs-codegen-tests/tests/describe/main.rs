//! The read-only description of a context and of an entity.

use ecs_core::prelude::*;
use ecs_core::{ContextSet, IndexKind};

context!(Game);
context!(Input);

#[derive(Contexts, Default)]
struct Contexts {
    game: GameContext,
    input: InputContext,
}

#[derive(Component, Debug, PartialEq)]
#[context(Game)]
struct Health(i32);

#[derive(Component)]
#[context(Game)]
struct Name(#[primary_index] String);

#[derive(Component)]
#[context(Game)]
struct Rank {
    #[index]
    team: u32,
    #[index(ordered)]
    level: u32,
}

#[derive(Component)]
#[context(Game, Input)]
struct Frozen;

fn game() -> GameContext {
    let mut game = GameContext::new();
    game.create_entity().add_name("orc").add_health(3).set_frozen(true);
    game.create_batch((0..6).map(|level| (Health(1), Rank { team: level % 2, level })));
    game
}

#[test]
fn components_are_counted_and_measured_in_the_order_of_their_names() {
    let mut game = game();
    let description = game.describe();
    let listed = description.components.iter().map(|c| (c.info.name(), c.entities, c.size));
    let expected = [
        ("ecs_child_of", 0, 16),
        ("frozen", 1, 0),
        ("health", 7, 4),
        ("name", 1, size_of::<String>()),
        ("rank", 6, 8),
    ];
    assert_eq!(Vec::from_iter(listed), expected);
    assert_eq!((description.name, description.entities), ("Game", 7));

    game.reserve::<Health>(10_000);
    let reserved = game.describe();
    assert!(reserved.components[2].bytes >= 40_000 && description.components[2].bytes < 1000);
    assert!(reserved.bytes() > reserved.components[2].bytes);
}

#[test]
fn watchers_and_packs_are_listed() {
    let mut game = game();
    game.get_group(GameMatcher::health() & !GameMatcher::frozen());
    let hurt = game.create_collector(GameMatcher::health().changed());
    let idle = game.create_collector(GameMatcher::frozen().removed());
    idle.deactivate(&mut game);
    let by_health = game.create_index(GameMatcher::health(), |entity| entity.health().0);
    game.pack::<(Health, Rank)>();
    game.entity_mut(game.entity_with_name("orc").unwrap()).replace_health(2);

    let all = game.describe();
    assert_eq!((&*all.groups[0].matcher, all.groups[0].entities), ("Health & !Frozen", 6));
    let collectors = all.collectors.iter().map(|c| (&*c.trigger, c.active, c.entities));
    let expected = [("changed(Health)", true, 1), ("removed(Frozen)", false, 0)];
    assert_eq!(Vec::from_iter(collectors), expected);
    let indices = all.indices.iter().map(|index| (&*index.name, index.kind, index.keys));
    let expected = [
        ("name", IndexKind::Primary, 1),
        ("rank_team", IndexKind::Plain, 2),
        ("rank_level", IndexKind::Ordered, 6),
        ("Health", IndexKind::Computed, 2),
    ];
    assert_eq!(Vec::from_iter(indices), expected);
    assert_eq!((&*all.packs[0].components, all.packs[0].entities), ("(Health, Rank)", 6));

    let report = all.to_string();
    let line = |start: &str| report.lines().find_map(|line| line.strip_prefix(start)).unwrap();
    assert_eq!(line("component Health").split_whitespace().next(), Some("7"));
    assert_eq!(line("pack (Health, Rank)").trim(), "6");
    assert!(line("total").ends_with(&all.bytes().to_string()));

    drop((hurt, by_health));
    let rest = game.describe();
    assert_eq!((rest.collectors.len(), rest.indices.len()), (1, 3));
}

#[test]
fn a_large_index_has_an_estimate() {
    let mut game = GameContext::new();
    game.create_batch((0..10_000).map(|level| (Rank { team: level / 2, level },)));
    let team = &game.describe().indices[1];
    assert_eq!((team.keys, team.entities), (5000, 10_000));
    assert!((200_000..2_000_000).contains(&team.bytes), "{}", team.bytes);
}

#[test]
fn every_context_of_a_struct_can_be_described() {
    let contexts = Contexts { game: game(), ..Contexts::default() };
    let mut seen = Vec::new();
    Contexts::for_each_context(&contexts, &mut |context| seen.push(context.describe()));
    let seen = Vec::from_iter(seen.iter().map(|each| (each.name, each.entities)));
    assert_eq!(seen, [("Game", 7), ("Input", 0)]);
}

#[test]
fn an_entity_lists_its_components() {
    let game = game();
    let orc = Vec::from_iter(game.entity(game.entity_with_name("orc").unwrap()).components());
    assert_eq!(format!("{orc:?}"), "[Frozen, Health(3), Name]");
    assert_eq!(orc[1].downcast_ref(), Some(&Health(3)));
    assert!(orc[0].info().is_flag() && orc[0].downcast_ref::<Health>().is_none());
}

#[test]
#[should_panic = "the index would not hear when it changes"]
fn a_key_cannot_list_what_its_index_does_not_watch() {
    let _ = game().create_index(GameMatcher::health(), |entity| entity.components().len());
}
