//! The methods of values, flags and uniques.

use crate::components::plugin::*;
use crate::components::*;
use crate::sorted;
use ecs_core::prelude::*;

#[test]
fn a_struct_has_writers_and_readers() {
    let mut game = GameContext::new();
    let mut entity: GameEntityMut<'_> = game.create_entity();
    entity.add_position(1, 2).replace_position(3, 4).update_position(|position| position.y += 1);
    assert!(entity.has_position());
    assert_eq!((entity.position().x, entity.try_position()), (3, Some(&Position { x: 3, y: 5 })));

    let id: GameEntity = entity.id();
    // What is read outlives the handle that it was read through.
    let (position, maybe): (&Position, Option<&Position>) = {
        let entity: GameEntityRef<'_> = game.entity(id);
        assert!(entity.has_position());
        (entity.position(), entity.try_position())
    };
    assert_eq!(Some(position), maybe);
    let matcher: Matcher<Game> = GameMatcher::position();
    assert_eq!(game.entities(matcher), [id]);
    assert!(!game.entity_mut(id).remove_position().has_position());
    assert_eq!(InputContext::default().create_entity().add_position(6, 7).position().y, 7);
}

#[test]
fn enums_and_whole_structs_take_their_value() {
    let mut game = GameContext::new();
    let mut entity = game.create_entity();
    entity.add_mood(Mood::Calm).replace_mood(Mood::Angry(2));
    entity
        .add_bounds(Bounds { width: 1, height: 1 })
        .replace_bounds(Bounds { width: 2, height: 3 });
    entity.add(Scratch(1)).replace(Scratch(2)).update(|scratch: &mut Scratch| scratch.0 += 1);
    assert_eq!((entity.mood(), entity.bounds().height), (&Mood::Angry(2), 3));
    assert_eq!(entity.get(), Some(&Scratch(3)));
    assert!(!entity.remove::<Scratch>().has::<Scratch>());
}

#[test]
fn names_follow_the_type_or_the_option() {
    let mut game = GameContext::new();
    let mut entity = game.create_entity();
    entity
        .add_hp(1)
        .add_move(2)
        .add_http_client("by a str")
        .replace_http_client(String::from("own"));
    assert_eq!((entity.hp().0, entity.r#move().0, &*entity.http_client().0), (1, 2, "own"));
    assert_eq!(game.entities(GameMatcher::hp() & GameMatcher::r#move()).len(), 1);
}

#[test]
fn aliases_are_components_with_the_traits_of_their_type() {
    fn has_the_traits<T: Copy + Default + Eq + std::hash::Hash + std::fmt::Debug>(value: T) -> T {
        value
    }

    let mut game = GameContext::new();
    let mut entity = game.create_entity();
    entity.add_origin(Point(1, 2)).add_target(Point(3, 4)).update_target(|target| target.1 = 5);
    assert_eq!(has_the_traits(*entity.origin()), Origin(Point(1, 2)));
    assert_eq!(**entity.target(), Point(3, 5));
}

#[test]
fn a_flag_has_a_reader_and_a_writer() {
    let mut game = GameContext::new();
    let [a, b] = [(); 2].map(|()| game.create_entity().set_frozen(true).set_can_jump(true).id());
    assert!(game.entity(a).is_frozen() && game.entity(a).can_jump());
    assert!(!game.entity_mut(b).set_frozen(false).is_frozen() && game.entity_mut(b).can_jump());
    assert_eq!(game.entities(GameMatcher::jump() & !GameMatcher::frozen()), [b]);
    let either = GameMatcher::any_of([GameMatcher::jump(), GameMatcher::of::<Frozen>()]);
    assert_eq!(sorted(game.entities(either)), sorted([a, b]));
}

#[test]
fn a_unique_has_methods_on_the_context() {
    let mut game = GameContext::new();
    let () = game.set_score(1);
    let () = game.replace_score(2);
    let () = game.update_score(|score| score.0 += 1);
    assert_eq!(
        (game.has_score(), game.score(), game.try_score()),
        (true, &Score(3), Some(&Score(3)))
    );
    let holder: Option<GameEntity> = game.score_entity();
    assert_eq!(game.entity(holder.unwrap()).score().0, 3);
    let () = game.remove_score();

    let () = game.set_paused(true);
    assert!(game.is_paused() && game.entity(game.paused_entity().unwrap()).is_paused());
    game.set_paused(false);
    assert!(game.is_empty());
}

#[test]
fn an_extern_component_has_the_same_methods() {
    let mut game = GameContext::new();
    game.set_weather(1);
    let id = game.weather_entity().unwrap();
    game.entity_mut(id).replace_weather(2).update_weather(|weather| weather.0 += 1).set_wet(true);
    assert_eq!((game.weather().0, game.entity(id).weather().0), (3, 3));
    assert!(game.entity(id).is_wet());
    assert_eq!(game.entities(GameMatcher::weather() & GameMatcher::wet()), [id]);
    assert_eq!(game.entities_with_weather(&3), [id]);
    assert!(game.entities_with_weather_in(1..).eq([id]));
}

#[test]
fn contexts_keep_their_bounds_and_their_hierarchy() {
    fn is_shared<T: Send + Sync + Default + std::fmt::Debug>() -> T {
        T::default()
    }

    let mut game: GameContext = is_shared();
    let ship = game.create_entity().id();
    let gun = game.create_entity().set_parent(ship).id();
    assert_eq!(game.entities(GameMatcher::of::<ecs_core::ChildOf<Game>>()), [gun]);
    assert_eq!(game.entity(gun).parent(), Some(ship));
}
