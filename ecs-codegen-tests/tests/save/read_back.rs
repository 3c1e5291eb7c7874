//! A save that reports success loads, with the values that were saved.

use crate::values::{Empty, Marker, State, data};
use crate::world::*;
use ecs_core::SaveErrorKind::*;
use ecs_core::prelude::*;
use serde::{Deserialize, Deserializer, Serialize};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt::Debug;

context!(Lab);

data! {
    #[serde(tag = "kind")]
    enum Effect { Burn { damage: u8, then: State } }
}

saved! {
    #[context(Lab)]
    struct Mood(State);

    #[context(Lab)]
    struct Effects(Vec<Effect>);

    #[context(Lab)]
    struct Charges(Vec<Marker>);

    #[context(Lab)]
    #[serde(untagged)]
    enum Slot { Holding(State), Count(Option<u8>) }

    #[context(Lab)]
    #[serde(untagged)]
    enum Aim { At(LabEntity), Word(String) }

    #[context(Lab)]
    struct Key(char);

    #[context(Lab)]
    #[serde(tag = "kind")]
    enum Chest { Full { slots: BTreeMap<u32, u32> }, Owned { uuid: u128 } }

    #[context(Lab)]
    struct Range(f32);

    #[context(Lab)]
    #[serde(tag = "kind")]
    enum Brain { Simple { settings: Empty } }

    #[context(Lab)]
    struct Partial { #[serde(skip_serializing)] cache: u8, goal: u8 }

    #[context(Lab)]
    #[serde(untagged)]
    enum Limit { Fixed(u8), Optional(Option<u8>) }

    #[context(Lab)]
    struct Totals { #[serde(skip_deserializing)] total: u8, base: u8 }

    #[context(Lab)]
    #[serde(from = "u8", into = "u8")]
    struct Clamped(u8);

    #[context(Lab)]
    struct Stamped { #[serde(skip_deserializing, default = "next_stamp")] stamp: u32 }

    #[context(Lab)]
    struct Forgetful { #[primary_index] #[serde(skip)] key: u8, rest: u8 }

    #[context(Lab)]
    struct Widened(#[serde(deserialize_with = "from_a_byte")] bool);

    #[context(Lab)]
    #[serde(tag = "kind")]
    enum Script { End, Then { next: Box<Script> } }

    #[context(Lab)]
    struct Nest { inner: Option<Box<Nest>> }
}

impl From<u8> for Clamped {
    fn from(number: u8) -> Self {
        Self(number.min(100))
    }
}

impl From<Clamped> for u8 {
    fn from(clamped: Clamped) -> Self {
        clamped.0
    }
}

thread_local!(static STAMPS: Cell<u32> = const { Cell::new(0) });

fn next_stamp() -> u32 {
    STAMPS.replace(STAMPS.get() + 1)
}

fn from_a_byte<'de, D: Deserializer<'de>>(from: D) -> Result<bool, D::Error> {
    u8::deserialize(from).map(|byte| byte != 0)
}

fn lab<T: Component<Lab> + Clone>(values: &[T]) -> LabContext {
    let mut lab = LabContext::new();
    values.iter().for_each(|value| _ = lab.create_entity().add(value.clone()));
    lab
}

fn through<T: Component<Lab> + Clone>(route: Route, values: &[T]) -> Result<Vec<T>, String> {
    let loaded = route.read::<Lab>(&route.write(lab(values).save())?);
    let mut found = Vec::from_iter(loaded.query::<(LabEntity, &T)>());
    found.sort_by_key(|found| found.0);
    Ok(found.into_iter().map(|found| found.1.clone()).collect())
}

#[track_caller]
fn assert_held_everywhere<T: Component<Lab> + Clone + Debug + PartialEq>(values: &[T]) {
    for route in ROUTES {
        assert_eq!(through(route, values).as_deref(), Ok(values), "{route:?}");
    }
}

#[test]
fn shapes_that_plain_postcard_or_ron_would_misread_are_held() {
    assert_held_everywhere(&[State::Idle, State::Walking, State::Running].map(Mood));
    assert_held_everywhere(&[Slot::Holding(State::Walking), Slot::Count(None)]);
    assert_held_everywhere(&['\r', '\n', '\''].map(Key));
    assert_held_everywhere(&[Aim::Word("north".into()), Aim::At(LabEntity::from_bits(1 << 32))]);
    let mut late = vec![Effects(Vec::new()); 600];
    late.push(Effects(vec![Effect::Burn { damage: 1, then: State::Running }]));
    assert_held_everywhere(&late);
    let charges = vec![Charges(vec![Marker; 1000]); 100];
    assert_eq!(through(Route::Own(Format::Postcard), &charges), Ok(charges));
}

#[test]
fn a_char_survives_a_change_of_line_ends() {
    let keys = ['\r', '\n'].map(Key);
    let text = lab(&keys).save().to_ron().unwrap();
    let by_serde = ron::to_string(&lab(&keys)).unwrap();
    for text in [text.replace('\n', "\r"), text.replace('\n', "\r\n"), by_serde] {
        let loaded = Route::Own(Format::Ron).read::<Lab>(text.as_bytes());
        assert_eq!(loaded.checksum(), lab(&keys).checksum());
    }
}

#[test]
fn a_refusal_names_the_entity_the_component_and_a_format_that_holds_it() {
    fn check<T: Component<Lab> + Clone + Debug + PartialEq>(values: &[T], name: &str) {
        for route in [Route::Own(Format::Json), Route::SerdeJson] {
            let error = through(route, values).unwrap_err();
            let place = format!("cannot save entity `1v1` in `Lab`, component `{name}`: ");
            assert!(error.starts_with(&place) && error.ends_with("postcard"), "{error}");
        }
        assert_eq!(through(Route::Own(Format::Postcard), values).as_deref(), Ok(values));
    }
    check(&[[].into(), [(1, 2)].into()].map(|slots| Chest::Full { slots }), "chest");
    let error = through(Route::Own(Format::Ron), &[Brain::Simple { settings: Empty {} }]);
    assert!(error.unwrap_err().ends_with("use postcard"));
    check(&[Range(1.0), Range(f32::INFINITY)], "range");
    check(&[Limit::Fixed(1), Limit::Optional(Some(1))], "limit");
}

#[test]
fn what_no_format_could_load_is_refused_by_all() {
    let twins = [1, 2].map(|key| Forgetful { key, rest: 0 });
    for route in ROUTES {
        let errors = [
            through(route, &[Chest::Owned { uuid: 5 }]).map(drop),
            through(route, &twins).map(drop),
            through(route, &[Partial { cache: 0, goal: 1 }]).map(drop),
        ];
        for error in errors.map(Result::unwrap_err) {
            assert!(error.contains("entity `") && error.contains("no format"), "{error}");
        }
    }
}

#[test]
fn the_old_file_stays() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["slot", "slot.json", "slot.ron"] {
        let path = folder.path().join(name);
        std::fs::write(&path, "the old save").unwrap();
        let error = lab(&[Chest::Owned { uuid: 5 }]).save().to_file(&path).unwrap_err();
        assert_eq!(error.kind(), Unsupported);
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "the old save");
    }
}

#[test]
fn a_type_may_change_its_own_values() {
    for route in ROUTES {
        let totals = through(route, &[Totals { total: 9, base: 4 }]);
        assert_eq!(totals, Ok(vec![Totals { total: 0, base: 4 }]));
        assert_eq!(through(route, &[Clamped(200)]), Ok(vec![Clamped(100)]));
        assert_eq!(through(route, &[Stamped { stamp: 1 << 30 }]).map(|all| all.len()), Ok(1));
    }
    assert_eq!(through(Route::Bincode, &[Widened(true)]), Ok(vec![Widened(true)]));
}

#[test]
fn an_unchecked_save_reads_nothing_back() {
    for route in ROUTES {
        let before = STAMPS.get();
        route.write(lab(&[Stamped { stamp: 0 }]).save().unchecked()).unwrap();
        route.write(lab(&[Chest::Owned { uuid: 5 }]).save().unchecked()).unwrap();
        assert_eq!(STAMPS.get(), before);
    }
    let bytes = lab(&[Slot::Count(None)]).save().unchecked().to_postcard().unwrap();
    assert!(LabContext::new().load(bytes).unwrap_err().to_string().contains("`unchecked`"));
}

#[test]
fn a_save_beyond_the_limits_of_a_load_says_so() {
    let game = sample().game;
    for route in ROUTES {
        let error = route.write(game.save().max_entities(6)).unwrap_err();
        assert!(error.contains("`max_entities`"), "{error}");
        assert!(route.write(game.save().max_bytes(99)).unwrap_err().contains("`max_bytes`"));
        route.write(game.save().max_entities(6).max_bytes(99).unchecked()).unwrap();
    }
    for format in FORMATS {
        let size = format.write(game.save()).len() as u64;
        format.write(game.save().max_entities(7).max_bytes(size));
        assert_eq!(format.try_write(game.save().max_bytes(size - 1)).unwrap_err().kind(), TooLarge);
    }
}

/// That is the stack of the main thread on Windows.
#[test]
fn the_deepest_values_fit_a_stack_of_1_mib() {
    let work = || {
        let script = (0..118).fold(Script::End, |next, _| Script::Then { next: next.into() });
        let nest =
            (0..59).fold(Nest { inner: None }, |inner, _| Nest { inner: Some(inner.into()) });
        let mut lab = LabContext::new();
        lab.create_entity().add(script).add(nest);
        for format in FORMATS {
            let (bytes, checksum) = (format.write(lab.save()), lab.checksum());
            lab.load(bytes).unwrap();
            assert_eq!(lab.checksum(), checksum);
        }
        for (open, close) in [("(", ")"), ("[", "]"), ("Some(", ")"), ("{1:", "}")] {
            let value = open.repeat(500) + "1" + &close.repeat(500);
            lab.load(format!("(ecs_save: 1, entities: [(script: {value})])")).unwrap_err();
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn ron_may_name_its_structs_or_write_them_as_maps() {
    let mut lab = LabContext::new();
    let text = r#"(ecs_save: 1, entities: [
        (totals: {"base": 4}, chest: Chest(kind: "Full", slots: {1: 2}), mood: "Idle"),
    ])"#;
    let id = lab.load(text).unwrap().entities()[0];
    let found = lab.entity(id);
    assert_eq!((found.totals().base, &found.mood().0), (4, &State::Idle));
    assert_eq!(found.chest(), &Chest::Full { slots: [(1, 2)].into() });
}
