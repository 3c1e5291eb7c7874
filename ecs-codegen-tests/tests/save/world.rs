//! The components and the sample world that the tests share.

use ecs_core::prelude::*;
use ecs_core::{Save, SaveErrorKind};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};

context!(pub Game);
context!(pub Input);

#[derive(Contexts, Default)]
pub struct Contexts {
    pub input: InputContext,
    pub game: GameContext,
    #[contexts(skip)]
    pub frame: u32,
}

macro_rules! saved {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}
pub(crate) use saved;

saved! {
    #[context(Game, Input)]
    pub struct Position { pub x: f32, pub y: f32 }

    #[context(Game)]
    #[component(former_name = "hit_points", event(self))]
    pub struct Health(pub i32);

    #[context(Game)]
    pub struct Name { #[primary_index] pub value: String }

    #[context(Game)]
    pub struct Team(#[index] pub u8);

    #[context(Game)]
    pub struct Frozen;

    #[context(Game)]
    #[component(unique)]
    pub struct Score(pub u64);

    #[context(Game, Input)]
    pub struct Target(pub GameEntity);

    #[context(Game)]
    pub struct Pad(pub InputEntity);

    #[context(Game)]
    pub enum Plan { Rest, Chase(GameEntity), Guard { post: Option<GameEntity>, turns: u16 }, All(Vec<Plan>) }

    #[context(Game)]
    #[component(whole)]
    #[derive(Default)]
    pub struct Bag {
        pub grudges: BTreeMap<GameEntity, i8>,
        pub items: HashMap<String, u32>,
        pub seen: HashSet<u16>,
    }
}

saved! {
    /// Plain postcard cannot hold it.
    #[context(Game)]
    #[serde(tag = "school")]
    pub enum Spell {
        Ward { on: Option<GameEntity>, #[serde(skip_serializing_if = "Option::is_none")] turns: Option<u8> },
        Fire { heat: (f32, f64, i8), rune: char, wild: bool, then: Vec<Plan>, nothing: () },
        Table(HashMap<String, u64>),
    }

    /// Has the kinds of shape that the other components lack.
    #[context(Game)]
    pub struct Relic(pub bool, pub f64, pub char, pub u128, pub std::ffi::CString);

    /// Has the values that `Spell` cannot, in a column that describes itself.
    #[context(Game)]
    pub struct Hoard { #[serde(skip_serializing_if = "Option::is_none")] pub key: Option<u8>, pub relic: Relic, pub debt: i128 }
}

/// Neither `Clone` nor `Serialize`.
#[derive(Component, Debug, PartialEq)]
#[context(Game)]
#[component(transient)]
pub struct View(pub u32);

/// Has every kind of component, a stale id, a later generation and two free ids.
pub fn sample() -> Contexts {
    let mut contexts = Contexts::default();
    let Contexts { game, input, .. } = &mut contexts;
    let ids = Vec::from_iter((0..7).map(|_| game.create_entity().id()));
    let (hero, wolf, rock) = (ids[0], ids[2], ids[5]);
    for at in [4, 1, 3] {
        game.destroy(ids[at]);
    }
    let cub = game.create_entity().add_position(0.1, 1e-7).add_target(ids[3]).add_team(2).id();
    let pad = input.create_entity().add_position(-1.0, 0.0).add_target(hero).id();
    let guard = Plan::Guard { post: Some(rock), turns: 300 };
    game.entity_mut(wolf)
        .add_name("wolf")
        .add_position(4.0, -2.5)
        .add_health(-3)
        .add_team(2)
        .add_plan(Plan::All(vec![Plan::Chase(hero), guard, Plan::Rest]));
    let bag = Bag {
        grudges: [(wolf, 5), (cub, -1)].into(),
        items: [("rope".into(), 1), ("gold".into(), 70_000), ("salt".into(), 3)].into(),
        seen: [9, 1, 400].into(),
    };
    game.entity_mut(hero)
        .add_name("Zoë \"the\" brave\n")
        .add_position(1.5, 2.0)
        .add_health(200)
        .add_team(1)
        .add_target(wolf)
        .add_pad(pad)
        .add_bag(bag);
    game.entity_mut(rock).set_frozen(true).add_score(u64::MAX);
    contexts
}

/// The sample with a parent and two children. The fixtures hold it, so it cannot change.
pub fn sample_with_family() -> Contexts {
    let mut contexts = sample();
    let ids = everyone(&contexts.game);
    [4, 1].into_iter().for_each(|child| contexts.game.set_parent(ids[child], ids[0]));
    contexts
}

pub fn spells() -> [Spell; 3] {
    let first = GameEntity::from_bits(1 << 32);
    let then = vec![Plan::Rest, Plan::Chase(first), Plan::Guard { post: None, turns: 1 }];
    [
        Spell::Ward { on: Some(first), turns: None },
        Spell::Fire { heat: (0.1, 0.1, -1), rune: '\r', wild: true, then, nothing: () },
        Spell::Table([("fire".into(), u64::MAX), ("air".into(), 2), ("ice".into(), 3)].into()),
    ]
}

/// The sample with all that format 2 adds: every kind of shape and of described value, runs of free
/// ids and a floor. The fixtures hold it, so it cannot change.
pub fn sample_of_format_2() -> Contexts {
    let mut contexts = sample_with_family();
    let game = &mut contexts.game;
    let crowd = Vec::from_iter((0..5000).map(|_| game.create_entity().id()));
    let kept = [crowd[20], crowd[21], crowd[60]];
    crowd.iter().filter(|id| !kept.contains(id)).for_each(|&id| game.destroy(id));
    game.shrink_to_fit();
    kept.into_iter().zip(spells()).for_each(|(id, spell)| _ = game.entity_mut(id).add(spell));
    let relic = Relic(true, 0.1, 'ß', u128::MAX, c"bone".into());
    game.entity_mut(kept[0]).add(relic.clone()).add(Hoard { key: None, relic, debt: i128::MIN });
    contexts
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Json,
    Ron,
    Postcard,
}

pub const FORMATS: [Format; 3] = [Format::Json, Format::Ron, Format::Postcard];

impl Format {
    pub fn try_write(self, save: Save<'_>) -> Result<Vec<u8>, SaveError> {
        match self {
            Self::Json => save.to_json().map(String::into_bytes),
            Self::Ron => save.to_ron().map(String::into_bytes),
            Self::Postcard => save.to_postcard(),
        }
    }

    pub fn write(self, save: Save<'_>) -> Vec<u8> {
        self.try_write(save).unwrap()
    }
}

/// Every entity with its saved components, read without the code under test.
pub fn contents(game: &GameContext) -> Vec<String> {
    let show = |id| {
        let it = game.entity(id);
        let bag = it.try_bag().map(|bag| {
            let mut seen = Vec::from_iter(&bag.seen);
            seen.sort();
            (&bag.grudges, BTreeMap::from_iter(&bag.items), seen)
        });
        let plain = (it.try_position(), it.try_health(), it.try_name(), it.try_team());
        let rest = (it.is_frozen(), it.try_score(), it.try_target(), it.try_pad(), it.try_plan());
        format!("{id:?} {plain:?} {rest:?} {bag:?}")
    };
    everyone(game).into_iter().map(show).collect()
}

pub fn everyone(game: &GameContext) -> Vec<GameEntity> {
    game.entities(GameMatcher::frozen() | !GameMatcher::frozen())
}

/// A hand-written level in JSON.
pub fn level(entities: &str) -> String {
    format!("{{\"ecs_save\": 1, \"entities\": [\n{entities}\n]}}")
}

/// What callbacks and systems have seen.
#[derive(Clone, Default)]
pub struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    pub fn add(&self, line: impl ToString) {
        self.0.lock().unwrap().push(line.to_string());
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// Loads into a watched copy of the sample, which must be refused and leave no trace.
#[track_caller]
pub fn refused(options: &LoadOptions, save: impl AsRef<[u8]>, kind: SaveErrorKind) -> SaveError {
    let mut game = sample().game;
    let collector = game.create_collector(GameMatcher::position().added_or_removed());
    let (before, checksum) = (contents(&game), game.checksum().unwrap());
    let error = options.load(&mut game, save).unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert_eq!((contents(&game), game.checksum().unwrap()), (before, checksum));
    assert_eq!(collector.entities(&game), []);
    assert!(game.entity_with_name("wolf").is_some());
    error
}

/// A way to write a context and to read it again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Route {
    Own(Format),
    /// These go through the context's `Serialize` and `Deserialize`.
    SerdeJson,
    SerdeRon,
    Bincode,
    Cbor,
}

pub const ROUTES: [Route; 7] = [
    Route::Own(Format::Json),
    Route::Own(Format::Ron),
    Route::Own(Format::Postcard),
    Route::SerdeJson,
    Route::SerdeRon,
    Route::Bincode,
    Route::Cbor,
];

impl Route {
    pub fn is_binary(self) -> bool {
        matches!(self, Self::Own(Format::Postcard) | Self::Bincode | Self::Cbor)
    }

    pub fn write(self, save: Save<'_>) -> Result<Vec<u8>, String> {
        fn text(error: impl ToString) -> String {
            error.to_string()
        }
        match self {
            Self::Own(format) => format.try_write(save).map_err(text),
            Self::SerdeJson => serde_json::to_vec(&save).map_err(text),
            Self::SerdeRon => ron::to_string(&save).map(String::into_bytes).map_err(text),
            Self::Bincode => bincode::serialize(&save).map_err(text),
            Self::Cbor => {
                let mut bytes = Vec::new();
                ciborium::into_writer(&save, &mut bytes).map(|()| bytes).map_err(text)
            }
        }
    }

    #[track_caller]
    pub fn read<C: ecs_core::Context>(self, bytes: &[u8]) -> ecs_core::Store<C> {
        match self {
            Self::Own(_) => {
                let mut store = ecs_core::Store::default();
                store.load(bytes).unwrap();
                store
            }
            Self::SerdeJson => serde_json::from_slice(bytes).unwrap(),
            Self::SerdeRon => ron::de::from_bytes(bytes).unwrap(),
            Self::Bincode => bincode::deserialize(bytes).unwrap(),
            Self::Cbor => ciborium::from_reader(bytes).unwrap(),
        }
    }
}

/// A number from the environment, for a longer or another run of a seeded test.
pub fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a whole number"))
}
