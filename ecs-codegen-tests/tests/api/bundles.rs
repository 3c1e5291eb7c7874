//! Bundles: structs and nested tuples of components.

use ecs_core::prelude::*;
use ecs_core::{Bundle, Error};

context!(Game);

#[derive(Component)]
#[context(Game)]
struct Health(i32);

#[derive(Component)]
#[context(Game)]
struct Label(String);

#[derive(Component)]
#[context(Game)]
struct Name(#[primary_index] u8);

#[derive(Bundle)]
#[context(Game)]
struct Creature<Extra: Bundle<Game>> {
    health: Health,
    extra: Extra,
}

#[test]
fn a_batch_of_nested_bundles_puts_each_value_in_its_place() {
    let mut game = GameContext::new();
    let bundle = |n: i32| (Creature { health: Health(n), extra: ((Label(n.to_string()),),) },);
    let ids = game.create_batch((0..17_000).map(bundle));
    for (n, id) in (0..).zip(ids) {
        assert_eq!((game.entity(id).health().0, &game.entity(id).label().0), (n, &n.to_string()));
    }
}

#[test]
fn a_bundle_that_is_refused_adds_nothing_by_any_route() {
    let mut game = GameContext::new();
    game.create_with((Name(1),));
    let id = game.create_entity().id();
    let bundle = || Creature { health: Health(3), extra: (Name(1),) };
    assert!(matches!(game.entity_mut(id).try_add_all(bundle()), Err(Error::DuplicateKey { .. })));
    assert!(game.try_create_with(bundle()).is_err());
    let mut commands = Commands::new();
    commands.add_all(id, bundle()).create_with(bundle());
    assert!(game.try_apply(&mut commands).is_err() && game.try_apply(&mut commands).is_err());
    assert_eq!((game.len(), game.query::<&Health>().iter().count()), (2, 0));

    game.apply(commands.add_all(id, (Health(3), Name(2))));
    assert_eq!(game.entity_with_name(&2), Some(id));
}
