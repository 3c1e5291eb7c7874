//! Shorthands, each of which must reach the watchers like the calls that it stands for.

use crate::schema::*;

#[test]
fn get_or_add_makes_a_value_only_once() {
    let mut game = GameContext::new();
    let mut entity = game.create_entity();
    assert_eq!(entity.get_or_add(|| Team(1)).0, 1);
    assert_eq!(entity.get_or_add::<Team>(|| unreachable!()).0, 1);
    assert_eq!(game.entities_with_team(&1).len(), 1);
}

#[test]
fn replace_if_different_is_silent_on_an_equal_value() {
    let mut game = GameContext::new();
    let id = game.create_entity().id();
    let heard = game.create_collector(GameMatcher::health().added());
    for (health, differs) in [(1, true), (1, false), (2, true)] {
        assert_eq!(game.entity_mut(id).replace_if_different(Health(health)), differs);
        assert_eq!(heard.drain(&mut game).len(), usize::from(differs));
    }
}

#[test]
fn one_type_leaves_all_entities_and_all_types_leave_one() {
    let mut game = GameContext::new();
    let [a, b] = ["a", "b"].map(|name| game.create_entity().add_name(name).add_team(1).id());
    let heard = game.create_collector(GameMatcher::team().removed());
    game.remove_from_all::<Team>();
    assert_eq!((heard.drain(&mut game), game.entities_with_team(&1)), (vec![a, b], &[][..]));

    game.entity_mut(a).add_team(2).remove_all();
    assert_eq!(format!("{:?}", game.entity(a)), "GameEntity(0v1) {}");
    assert_eq!((heard.drain(&mut game), game.entity_with_name("a")), (vec![a], None));
    assert_eq!(game.entity_with_name("b"), Some(b));
}

#[test]
fn a_clone_is_announced_like_any_new_entity() {
    let mut game = GameContext::new();
    let orc = game.create_entity().add_health(3).add_team(1).set_frozen(true).id();
    let heard = game.create_collector(GameMatcher::health().entered());
    let twin = game.clone_entity(orc);
    assert_eq!(format!("{:?}", game.entity(twin)), "GameEntity(1v1) {Frozen, Health(3), Team(1)}");
    assert_eq!(
        (heard.entities(&game), game.entities_with_team(&1)),
        (&[twin][..], &[orc, twin][..])
    );
}

#[test]
fn two_entities_are_borrowed_mutably_at_once() {
    let mut game = GameContext::new();
    let [a, b] = [1, 2].map(|n| game.create_entity().add_team(n).add_health(0).id());
    let heard = game.create_collector(GameMatcher::health().changed());
    game.update_pair::<(&mut Team, Mut<Health>)>(a, b, |(first, _), (second, mut health)| {
        std::mem::swap(first, second);
        health.0 = 9;
    });
    assert_eq!((game.entities_with_team(&1), heard.entities(&game)), (&[b][..], &[b][..]));
}
