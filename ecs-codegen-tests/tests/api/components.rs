//! What each kind of declaration generates.

use crate::schema::*;
use ecs_codegen_tests::support::{Log, refuses};
use std::cell::Cell;
use std::rc::Rc;

#[test]
fn a_struct_gets_accessors_in_each_of_its_contexts() {
    let mut contexts = Contexts::default();
    let mut entity = contexts.game.create_entity();
    assert!(!entity.has_position() && entity.try_position().is_none());
    entity.add_position(1, 2).update_position(|position| position.x += 10);
    assert_eq!(entity.position(), &Position { x: 11, y: 2 });
    assert!(!entity.remove_position().has_position());
    let id = entity.replace_position(3, 4).replace_position(5, 6).id();
    let reader: GameEntityRef = contexts.game.entity(id);
    assert!(reader.has_position() && reader.try_position() == Some(&Position { x: 5, y: 6 }));

    let click: InputEntity = contexts.input.create_entity().add_position(7, 8).id();
    assert_eq!(contexts.input.entities(InputMatcher::position()), [click]);
    assert_eq!(contexts.game.entities(GameMatcher::position()), [id]);
}

context!(Kinds);

#[derive(Component, Debug, PartialEq)]
#[context(Kinds)]
enum State {
    Idle,
    Chasing(u8),
}

#[derive(Component, Debug, PartialEq)]
#[context(Kinds)]
#[component(whole)]
struct Size {
    width: u8,
    height: u8,
}

#[derive(Component, Debug, PartialEq)]
#[context(Kinds)]
struct Caption(String, Option<String>, u8);

#[test]
fn enums_and_whole_structs_take_the_value_and_strings_take_anything() {
    let mut kinds = KindsContext::new();
    let mut entity = kinds.create_entity();
    entity.add_state(State::Idle).add_size(Size { width: 1, height: 2 }).add_caption("a", None, 1);
    entity.replace_state(State::Chasing(3)).replace_caption(String::from("b"), Some("c".into()), 2);
    assert_eq!((entity.state(), entity.size().height), (&State::Chasing(3), 2));
    assert_eq!(entity.caption(), &Caption("b".into(), Some("c".into()), 2));
}

#[derive(Component)]
#[context(Kinds)]
#[component(flag_prefix = "can")]
struct Jump;

#[test]
fn a_flag_is_silent_when_nothing_changes() {
    let mut kinds = KindsContext::new();
    let id = kinds.create_entity().id();
    let heard = kinds.create_collector(KindsMatcher::jump().added_or_removed());
    for (on, fires) in [(false, false), (true, true), (true, false), (false, true)] {
        assert_eq!(kinds.entity_mut(id).set_can_jump(on).can_jump(), on);
        assert_eq!((kinds.entity(id).can_jump(), !heard.drain(&mut kinds).is_empty()), (on, fires));
    }
}

#[test]
fn a_unique_is_reached_through_the_context() {
    let mut game = GameContext::new();
    assert!(!game.has_score() && game.try_score().is_none() && game.score_entity().is_none());
    game.set_score(1);
    game.replace_score(game.score().value + 1);
    game.update_score(|score| score.value *= 10);
    let holder = game.score_entity().unwrap();
    assert_eq!((game.try_score(), game.len()), (Some(&Score { value: 20 }), 1));

    game.entity_mut(holder).add_health(1);
    game.remove_score();
    assert!(!game.contains(holder) && !game.has_score());

    game.replace_score(3);
    let holder = game.score_entity().unwrap();
    game.entity_mut(holder).remove_score();
    let heir = game.create_entity().add_score(4).id();
    assert_eq!((game.score_entity(), game.contains(holder)), (Some(heir), true));
}

#[test]
fn unsetting_a_unique_flag_destroys_its_holder() {
    let mut game = GameContext::new();
    game.set_paused(false);
    game.set_paused(true);
    game.set_paused(true);
    assert!(game.is_paused() && game.len() == 1);
    assert!(game.entity(game.paused_entity().unwrap()).is_paused());
    game.set_paused(false);
    assert!(!game.is_paused() && game.is_empty());
}

#[derive(Component)]
#[context(Kinds)]
#[component(name = "hp")]
struct HitPoints(u8);

#[derive(Component)]
#[context(Kinds)]
struct HTTPClientComponent(u8);

#[derive(Component)]
#[context(Kinds)]
#[component(no_accessors)]
struct Id(u8);

#[test]
fn names_come_from_the_type_unless_given_or_declined() {
    let mut kinds = KindsContext::new();
    let id = kinds.create_entity().add_hp(1).add_http_client(2).add(Id(3)).id();
    let entity = kinds.entity(id);
    assert_eq!((entity.hp().0, entity.http_client().0, entity.get::<Id>().unwrap().0), (1, 2, 3));
    assert_eq!(kinds.entities(KindsMatcher::hp() & KindsMatcher::of::<Id>()), [id]);
}

#[derive(Component, Clone, Debug, PartialEq)]
#[context(Kinds)]
#[component(aliases(Origin, Target))]
struct Point {
    #[index]
    x: i32,
}

#[test]
fn aliases_are_separate_components_that_print_and_clone_alike() {
    let mut kinds = KindsContext::new();
    let id = kinds.create_entity().add_origin(Point { x: 1 }).add(Target(Point { x: 2 })).id();
    kinds.entity_mut(id).update_target(|target| target.x += 1);
    let twin = kinds.clone_entity(id);
    let entity = kinds.entity(twin);
    assert_eq!((entity.origin().x, &entity.target().0), (1, &Point { x: 3 }));
    assert_eq!(format!("{:?}", entity.origin()), "Point { x: 1 }");
    assert_eq!(kinds.entities_with_origin(&1), [id, twin]);
    assert!(kinds.entities_with_target(&1).is_empty());
}

#[derive(Component)]
#[context(Kinds)]
#[component(transient)]
struct Sprite(u8);

#[test]
fn a_transient_component_is_left_out_of_snapshots() {
    let mut kinds = KindsContext::new();
    let id = kinds.create_entity().add_sprite(1).id();
    let snapshot = kinds.snapshot().unwrap();
    kinds.destroy(id);
    kinds.restore(&snapshot);
    assert_eq!(kinds.entity(id).try_sprite().map(|sprite| sprite.0), None);
}

/// Each is named like a built-in that generated methods are free to hide.
mod hiding {
    use ecs_core::prelude::*;

    macro_rules! case {
        ($test:ident, $($extern:ident)?) => {
            #[test]
            fn $test() {
                context!(Own);

                #[derive(Component)]
                #[context($($extern)? Own)]
                #[component(unique)]
                struct Snapshot(u8);

                #[derive(Component)]
                #[context($($extern)? Own)]
                #[component(unique)]
                struct Parent(u8);

                #[derive(Component)]
                #[context($($extern)? Own)]
                struct Children(u8);

                #[derive(Component)]
                #[context($($extern)? Own)]
                struct All(u8);

                let mut own = OwnContext::new();
                own.set_snapshot(1);
                own.set_parent(2);
                let mut entity = own.entity_mut(own.parent_entity().unwrap());
                assert_eq!(entity.add_children(3).parent().0 + entity.children().0, 5);
                assert_eq!(entity.add_all(4).all().0, 4);
                assert!(entity.remove_all().remove_parent().has_children());
                assert_eq!(own.snapshot().0, 1);
            }
        };
    }

    case!(a_generated_method_wins_over_a_later_built_in,);
    case!(so_does_one_that_comes_through_a_trait, extern);
}

#[test]
fn two_components_of_one_name_that_only_traits_declare_stop_the_context() {
    context!(Split);

    #[derive(Component)]
    #[context(extern Split)]
    struct Mass;

    #[derive(Component)]
    #[context(extern Split)]
    struct MassComponent;

    refuses(&["`Mass`", "`MassComponent`", "`mass`", "name = "], || SplitContext::new());
}

context!(Ui, local);

#[derive(Component)]
#[context(Ui)]
#[component(event(any))]
struct Label(#[index] Rc<str>);

#[reactive(added(Label))]
fn close(ui: &mut UiContext, entities: &[UiEntity]) {
    ui.destroy_batch(entities);
}

#[test]
fn a_local_context_holds_what_cannot_cross_threads() {
    let (mut ui, calls) = (UiContext::new(), Rc::new(Cell::new(0)));
    let counter = || {
        let calls = Rc::clone(&calls);
        move || calls.set(calls.get() + 1)
    };
    let [listener, callback, command, system] = [(); 4].map(|()| counter());
    ui.add_any_label_listener(move |_, _| listener());
    ui.get_group(UiMatcher::label()).subscribe(&mut ui, move |_| callback());
    let by_text = ui.create_index(UiMatcher::label(), |entity| Rc::clone(&entity.label().0));
    let id = ui.create_entity().add_label("ok".into()).id();
    assert_eq!((ui.entities_with_label("ok"), by_text.get(&ui, "ok")), (&[id][..], &[id][..]));
    ui.apply(Commands::new().run(move |_| command()));

    let inner = Feature::<UiContext>::new("sendable").add(UiContext::event_systems()).add(close);
    LocalFeature::new("ui").add(move |_: &mut UiContext| system()).add(inner).execute(&mut ui);
    assert_eq!((calls.get(), ui.len()), (5, 0));
}

#[test]
fn components_are_dropped_in_the_order_of_their_names() {
    context!(Drops);

    struct Noisy(&'static str, Box<dyn Fn(&'static str) + Send + Sync>);

    impl Drop for Noisy {
        fn drop(&mut self) {
            self.1(self.0);
        }
    }

    #[derive(Component)]
    #[context(Drops)]
    #[component(aliases(Zebra, Ant, Mole))]
    struct Animal {
        _noise: Noisy,
    }

    let (mut drops, log) = (DropsContext::new(), Log::new());
    let animal = |name| Animal { _noise: Noisy(name, Box::new(log.writer())) };
    let mut entity = drops.create_entity();
    entity.add_mole(animal("m")).add_zebra(animal("z")).add_ant(animal("a")).destroy();
    assert_eq!(log.take(), ["a", "m", "z"]);
}
