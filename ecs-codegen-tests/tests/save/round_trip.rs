//! What is saved comes back, in every format.

use crate::world::*;
use ecs_core::SaveErrorKind::*;
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

#[test]
fn every_context_comes_back_with_its_ids() {
    let saved = sample();
    for format in FORMATS {
        let (bytes, mut loaded) = (format.write(saved.save()), Contexts::default());
        loaded.frame = 9;
        let report = loaded.load(&bytes).unwrap();
        assert_eq!(contents(&loaded.game), contents(&saved.game), "{format:?}");
        assert_eq!(report.entities::<Game>(), everyone(&saved.game));
        let [pad] = *report.entities::<Input>() else { panic!("{report:?}") };
        let hero = loaded.game.entity(loaded.input.entity(pad).target().0);
        assert_eq!((hero.pad().0, loaded.frame), (pad, 9));
        assert_eq!(format.write(loaded.save()), bytes);
        assert_eq!(format.write(loaded.save().unchecked()), bytes);
    }
}

#[test]
fn the_next_ids_are_the_same_after_a_load() {
    for format in FORMATS {
        let (mut saved, mut loaded) = (sample().game, GameContext::new());
        loaded.create_batch((0..50).map(|n| (Health(n),)));
        loaded.load(format.write(saved.save())).unwrap();
        for _ in 0..5 {
            assert_eq!(loaded.create_entity().id(), saved.create_entity().id());
        }
    }
}

#[test]
fn an_index_that_has_used_up_its_generations_stays_retired() {
    let mut saved = GameContext::new();
    saved.load(level(r#"{"id": 0}, {"id": "1v4294967295"}"#)).unwrap();
    saved.destroy(everyone(&saved)[1]);
    for format in FORMATS {
        let (bytes, mut loaded) = (format.write(saved.save()), GameContext::new());
        loaded.load(&bytes).unwrap();
        assert_eq!(format.write(loaded.save()), bytes);
        assert_eq!(saved.snapshot().unwrap().diff(&loaded.snapshot().unwrap()), Ok(None));
        assert_eq!(format!("{:?}", loaded.create_entity().id()), "GameEntity(2v1)");
    }
}

#[test]
fn an_empty_context_comes_back_empty() {
    for format in FORMATS {
        let mut game = sample().game;
        game.load(format.write(GameContext::new().save())).unwrap();
        assert!(game.is_empty());
        assert_eq!(game.create_entity().id(), GameContext::new().create_entity().id());
    }
}

#[test]
fn a_context_that_the_save_lacks_is_emptied() {
    let mut contexts = sample();
    contexts.load(sample().game.save().to_json().unwrap()).unwrap();
    assert_eq!((contexts.game.len(), contexts.input.len()), (5, 0));
}

#[test]
fn the_same_state_gives_the_same_bytes_whatever_led_to_it() {
    let (plain, mut winding) = (sample(), sample());
    let game = &mut winding.game;
    game.sort_by_key::<Position, _>(|position| -position.y as i32);
    game.pack::<(Health, Team)>();
    for id in game.entities(GameMatcher::name()) {
        let name = game.entity_mut(id).take::<Name>().unwrap();
        game.entity_mut(id).add(name).add_view(7);
    }
    for format in FORMATS {
        assert_eq!(format.write(winding.save()), format.write(plain.save()));
    }
}

#[test]
fn scattered_holders_and_late_generations_come_back() {
    let (mut game, mut random) = (GameContext::new(), fastrand::Rng::with_seed(5));
    let mut ids = game.create_batch((0..2000).map(|n| (Health(n),)));
    for round in 0..3000 {
        let at = if round % 3 == 0 { 7 } else { random.usize(..ids.len()) };
        game.destroy(ids[at]);
        ids[at] = game.create_entity().add_health(round).set_frozen(random.bool()).id();
        if round % 100 == 1 {
            game.entity_mut(ids[at]).add_target(ids[0]);
        }
    }
    for format in FORMATS {
        let mut loaded = GameContext::new();
        loaded.load(format.write(game.save())).unwrap();
        assert_eq!(contents(&loaded), contents(&game));
    }
}

#[test]
fn any_serde_format_can_write_and_read_a_save() {
    let saved = sample();
    let check = |load: &dyn Fn(&mut Contexts) -> Result<_, SaveError>| {
        let mut loaded = Contexts::default();
        load(&mut loaded).unwrap();
        assert_eq!(contents(&loaded.game), contents(&saved.game));
    };
    let json = serde_json::to_vec(&saved.save()).unwrap();
    check(&|to| to.load_from(&mut serde_json::Deserializer::from_reader(&json[..])));
    check(&|to| to.load(&json));
    check(&|to| to.load_from(serde_json::to_value(saved.save()).unwrap()));
    let named = ron::ser::PrettyConfig::new().struct_names(true);
    for ron in [ron::to_string(&saved.save()), ron::ser::to_string_pretty(&saved.save(), named)] {
        let ron = ron.unwrap();
        check(&|to| to.load_from(&mut ron::Deserializer::from_str(&ron).unwrap()));
        check(&|to| to.load(&ron));
    }
    let bytes = postcard::to_stdvec(&saved.save()).unwrap();
    assert_eq!(bytes, saved.save().to_postcard().unwrap());
    check(&|to| to.load_from(&mut postcard::Deserializer::from_bytes(&bytes)));
}

#[test]
fn a_context_can_be_a_field_of_the_users_own_save() {
    #[derive(Serialize, Deserialize)]
    struct Slot {
        game: GameContext,
        selected: GameEntity,
    }

    let game = sample().game;
    let slot = Slot { selected: game.entity_with_name("wolf").unwrap(), game };
    let mut cbor = Vec::new();
    ciborium::into_writer(&slot, &mut cbor).unwrap();
    let copies: [Slot; 5] = [
        bincode::deserialize(&bincode::serialize(&slot).unwrap()).unwrap(),
        ciborium::from_reader(&cbor[..]).unwrap(),
        serde_json::from_str(&serde_json::to_string(&slot).unwrap()).unwrap(),
        ron::from_str(&ron::to_string(&slot).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_stdvec(&slot).unwrap()).unwrap(),
    ];
    for copy in copies {
        assert_eq!(contents(&copy.game), contents(&slot.game));
        assert_eq!(copy.game.entity_with_name("wolf"), Some(copy.selected));
    }
}

context!(Odd);

#[derive(Component, Clone, Debug)]
#[context(Odd)]
struct Socket;

#[derive(Component, Serialize)]
#[context(Odd)]
struct OneWay(u8);

saved! {
    #[context(Odd)]
    struct Speed(f64);

    #[context(Odd)]
    struct Note { #[serde(default, skip_serializing_if = "Option::is_none")] text: Option<String> }

    #[context(Odd)]
    struct Flat { #[serde(flatten)] position: Position }

    #[context(Odd)]
    #[serde(untagged)]
    enum Aim { At(OddEntity), Along { angle: f32 }, Word(String) }

    #[context(Odd)]
    #[serde(tag = "kind")]
    enum Brush { Dry, Wet { with: Paint, other: Option<OddEntity> } }

    #[context(Odd)]
    struct Chain(Option<Box<Chain>>, u8);

    #[context(Odd)]
    struct Maybe(Option<Option<u8>>);

    #[context(Odd)]
    #[component(aliases(Origin, Goal))]
    struct Point(i128, char);

    #[context(Odd)]
    #[component(no_accessors)]
    struct Id(u8);
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Paint {
    Red,
    Mixed(u8, u8),
}

/// Saves one value and loads it.
fn through<T: Component<Odd> + Clone>(format: Format, value: &T) -> Result<T, SaveError> {
    let (mut saved, mut loaded) = (OddContext::new(), OddContext::new());
    let id = saved.create_entity().add(value.clone()).id();
    loaded.load(format.try_write(saved.save())?)?;
    Ok(loaded.entity(id).get::<T>().unwrap().clone())
}

#[test]
fn a_component_that_cannot_be_saved_is_named_and_never_left_out() {
    for format in FORMATS {
        assert_eq!(
            through(format, &Socket).unwrap_err().to_string(),
            "cannot save context `Odd`, component `socket`: `Socket` is in use and lacks `Serialize` \
             and `Deserialize`; derive that, or leave it out with `#[component(transient)]`"
        );
        assert_eq!(through(format, &Id(1)).unwrap_err().component(), Some("id"));
    }
    let mut odd = OddContext::new();
    let id = odd.create_entity().add_one_way(1).id();
    assert!(odd.save().to_json().unwrap_err().to_string().contains("lacks `Deserialize`"));
    assert!(serde_json::to_string(&odd).unwrap_err().to_string().contains("`OneWay`"));
    odd.destroy(id);
    assert!(odd.save().to_json().is_ok());
    assert_eq!(odd.load(level(r#"{"one_way": 1}"#)).unwrap_err().kind(), Unsupported);
}

#[test]
fn a_value_that_its_format_could_not_read_back_is_refused_when_saving() {
    assert_eq!(
        through(Format::Json, &Speed(f64::INFINITY)).unwrap_err().to_string(),
        "cannot save entity `0v1` in `Odd`, component `speed`: JSON has no way to write inf; \
         use RON or postcard"
    );
    for format in [Format::Ron, Format::Postcard] {
        assert_eq!(through(format, &Speed(f64::INFINITY)), Ok(Speed(f64::INFINITY)));
        assert!(through(format, &Speed(f64::NAN)).unwrap().0.is_nan());
        assert_eq!(through(format, &Maybe(Some(None))), Ok(Maybe(Some(None))));
    }
    assert_eq!(through(Format::Json, &Maybe(Some(None))).unwrap_err().kind(), Unsupported);
    let (note, flat) = (Note { text: None }, Flat { position: Position { x: 1.0, y: 2.5 } });
    for format in FORMATS {
        assert_eq!(through(format, &note).as_ref(), Ok(&note));
        assert_eq!(through(format, &flat).as_ref(), Ok(&flat));
    }
}

#[test]
fn whatever_depth_can_be_saved_can_be_loaded() {
    for format in FORMATS {
        let mut chain = Chain(None, 0);
        let error = loop {
            match through(format, &chain) {
                Ok(same) => chain = Chain(Some(Box::new(same)), 0),
                Err(error) => break error.to_string(),
            }
        };
        assert!(error.starts_with("cannot save") && error.ends_with("120 deep"), "{error}");

        let (mut game, mut plan) = (GameContext::new(), Plan::Guard { post: None, turns: 1 });
        let id = game.create_entity().add_plan(plan.clone()).id();
        while let Ok(bytes) = format.try_write(game.save()) {
            game.load(bytes).unwrap();
            plan = Plan::All(vec![plan]);
            game.entity_mut(id).replace_plan(plan.clone());
        }
    }
}

#[test]
fn serde_attributes_aliases_and_exact_floats_come_back() {
    let id = OddContext::new().create_entity().id();
    for format in FORMATS {
        for aim in [Aim::At(id), Aim::Along { angle: 0.5 }, Aim::Word("north".into())] {
            assert_eq!(through(format, &aim), Ok(aim));
        }
        let wet = |with| Brush::Wet { with, other: Some(id) };
        for brush in [Brush::Dry, wet(Paint::Red), wet(Paint::Mixed(1, 2))] {
            assert_eq!(through(format, &brush), Ok(brush));
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    for format in FORMATS {
        let goal = Goal(Point(i128::MIN, '\u{1f980}'));
        assert_eq!(through(format, &goal), Ok(goal));
        for bits in (0..50).map(|_| random.u64(..0x7ff0 << 48)).chain([1, 1 << 63]) {
            assert_eq!(through(format, &Speed(f64::from_bits(bits))).unwrap().0.to_bits(), bits);
        }
    }
}

#[test]
fn contexts_of_one_name_cannot_share_a_save() {
    mod other {
        ecs_core::context!(pub Game);
    }

    #[derive(ecs_core::Contexts, Default)]
    struct Both(GameContext, other::GameContext);

    assert_eq!(Both::default().save().to_json().unwrap_err().kind(), Unsupported);
    assert_eq!(Both::default().load(level("")).unwrap_err().kind(), Unsupported);
}
