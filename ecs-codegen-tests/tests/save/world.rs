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
