//! Prefabs from files and to files: `extends`, overrides, `pick`, and what is refused.

use ecs_core::delta::IdMap;
use ecs_core::prefab::Prefab;
use ecs_core::prelude::*;
use ecs_core::{Error, SaveErrorKind};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

context!(Game);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Armour {
    head: u8,
    body: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Grudge {
    against: GameEntity,
}

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[context(Game)]
        $item
    )*};
}

components! {
    struct Stats { health: i32, #[serde(default)] speed: f32, armour: Option<Armour> }
    #[component(variants)]
    enum Brain { Idle, Patrol { radius: u8, #[serde(default)] pause: u8 }, Hunt { #[serde(default)] pause: u8 } }
    struct Loot(BTreeMap<u8, Vec<u8>>);
    struct Name(#[primary_index] String);
    struct Hostile;
    struct Seed(u128);
    struct CarriedBy(#[relation(on_destroy = destroy)] GameEntity);
    struct Wields(#[relation] #[primary_index] GameEntity);
    struct Follows(#[relation(acyclic)] GameEntity);
    struct Grudges(Vec<Grudge>);
    struct Cached { value: u8, #[serde(skip_deserializing)] doubled: u8 }
    struct Flat { level: u8, #[serde(flatten)] armour: Armour }
}

/// It is neither `Clone` nor `Serialize`.
#[derive(Component, Debug, PartialEq, Deserialize)]
#[context(Game)]
struct Weapon {
    damage: u8,
    sworn: Option<Grudge>,
}

fn json(entities: &str) -> String {
    format!("{{ \"ecs_save\": 2, \"entities\": [\n{entities}\n] }}")
}

const JSON: &str = r#"
    { "id": "chief", "extends": "orc", "hostile": false, "loot": false, "brain": { "Hunt": {} },
      "stats": { "armour": { "head": 9 } }, "wields": "knife", "flat": { "body": 7 } },
    { "id": "creature", "stats": { "health": 10, "speed": 1.5, "armour": { "head": 1, "body": 2 } },
      "brain": { "Patrol": { "radius": 3, "pause": 4 } }, "loot": { "1": [1], "2": [2] } },
    { "stats": { "health": 30 }, "brain": { "Patrol": { "radius": 8 } }, "extends": "creature", "id": "orc",
      "loot": { "3": [3] }, "hostile": true, "wields": "axe", "flat": { "level": 1, "head": 2, "body": 3 } },
    { "id": "axe", "carried_by": "orc", "weapon": { "damage": 5, "sworn": { "against": "orc" } } },
    { "id": "knife", "extends": "axe", "weapon": { "damage": 2 } }"#;

const RON: &str = r#"(ecs_save: 2, entities: [
    (id: "chief", extends: "orc", hostile: false, loot: false, brain: Hunt(),
     stats: (armour: Some((head: 9))), wields: Wields("knife"), flat: {"body": 7}),
    (id: "creature", stats: Stats(health: 10, speed: 1.5, armour: Some(Armour(head: 1, body: 2))),
     brain: Patrol(radius: 3, pause: 4), loot: ({1: [1], 2: [2]})),
    (stats: (health: 30), brain: Patrol(radius: 8), extends: "creature", id: "orc",
     loot: Loot({3: [3]}), hostile: true, wields: ("axe"), flat: {"level": 1, "head": 2, "body": 3}),
    (id: "axe", carried_by: ("orc"), weapon: (damage: 5, sworn: Some((against: "orc")))),
    (id: "knife", extends: "axe", weapon: (damage: 2)),
])"#;

fn libraries() -> [Prefab<Game>; 3] {
    let from_windows = format!("\u{feff}{}", json(JSON).replace('\n', "\r\n"));
    [json(JSON), RON.into(), from_windows].map(|text| Prefab::load(text).unwrap())
}

#[test]
fn an_entity_overrides_fields_of_structs_and_of_the_same_variant_and_else_whole_values() {
    for units in libraries() {
        let mut game = GameContext::new();
        let stats = |head| Stats { health: 30, speed: 1.5, armour: Some(Armour { head, body: 2 }) };
        let orc = units.pick("orc").unwrap().spawn(&mut game);
        assert_eq!((orc.stats(), orc.brain()), (&stats(1), &Brain::Patrol { radius: 8, pause: 4 }));
        assert_eq!(orc.loot().0, BTreeMap::from([(3, vec![3])]));
        assert!(orc.is_hostile() && orc.is_brain_patrol());

        let chief = units.pick("chief").unwrap().spawn(&mut game);
        assert_eq!((chief.stats(), chief.brain()), (&stats(9), &Brain::Hunt { pause: 0 }));
        assert_eq!(*chief.flat(), Flat { level: 1, armour: Armour { head: 2, body: 7 } });
        assert!(!chief.is_hostile() && !chief.has_loot());
    }
}

#[test]
fn a_picked_entity_brings_its_parts_and_an_heir_has_its_own() {
    for units in libraries() {
        assert!(units.labels().eq(["chief", "creature", "orc", "axe", "knife"]));
        assert_eq!((units.len(), units.pick("creature").unwrap().len()), (7, 1));
        let mut game = GameContext::new();
        for (label, damage) in [("orc", 5), ("chief", 2)] {
            for unit in units.pick(label).unwrap().spawn_batch(&mut game, 10) {
                let (weapon, sworn) =
                    (game.entity(unit).wields().0, Some(Grudge { against: unit }));
                assert_eq!(*game.entity(weapon).weapon(), Weapon { damage, sworn });
                let carried = game.entities_with_carried_by(&unit);
                assert!(carried.len() == 2 && carried.contains(&weapon));
            }
        }
        assert!(units.spawn(&mut game).is_brain_hunt());
        assert_eq!(game.len(), 67);
    }
}

#[test]
fn children_keep_their_order_and_a_parent_does_not_come_along() {
    let units = Prefab::load(json(
        r#"{ "id": "yard" }, { "id": "cart", "ecs_child_of": { "parent": "yard" } },
        { "id": "rear", "cached": { "value": 2 }, "ecs_child_of": { "parent": "cart", "after": "front" } },
        { "id": "front", "cached": { "value": 1 }, "ecs_child_of": { "parent": "cart" } },
        { "id": "wagon", "extends": "cart" }"#,
    ));
    let (units, mut game) = (units.unwrap(), GameContext::new());
    for label in ["cart", "wagon"] {
        let cart = units.pick(label).unwrap().spawn(&mut game).id();
        assert!(game.children_of(cart).map(|id| game.entity(id).cached().value).eq([1, 2]));
        assert_eq!(game.parent_of(cart), None);
    }
    assert_eq!(units.pick("yard").unwrap().len(), 7);
}

#[test]
fn a_fault_is_named_with_its_file_and_place() {
    let path = tempfile::tempdir().unwrap();
    let path = path.path().join("units.json");
    let base = r#"{ "id": "a", "stats": { "health": 1 } }"#;
    let heir = |rest: &str| format!("{base},\n{{ \"id\": \"b\", \"extends\": \"a\", {rest} }}");
    let chain = (0..40).map(|at| format!(r#"{{ "id": "e{at}", "extends": "e{}" }},"#, at + 1));
    let doubling = (1..20).map(|at| {
        let part = format!(r#"{{ "extends": "e{}", "carried_by": "e{at}" }}"#, at - 1);
        format!(r#", {{ "id": "e{at}" }}, {part}, {part}"#)
    });
    let cases: [(String, &[&str]); _] = [
        (heir(r#""stats": { "helth": 2 }"#), &["line 3", "`b`", "`stats`", "`helth`", "`health`"]),
        (heir(r#""stats": { "armour": { "head": 1, "body": 1, "leg": 1 } }"#), &["line 3", "`leg`"]),
        (heir(r#""brain": { "Hunt": { "paws": 1 } }"#), &["line 3", "`brain`", "`paws`"]),
        (heir(r#""stats": { "health": "two" }"#), &["line 3", "`stats`", "expected i32"]),
        (heir(r#""stats": null"#), &["line 3", "`stats`", "expected struct Stats"]),
        (heir(r#""stat": {}"#), &["line 3", "`stat`", "is it `stats`?"]),
        (heir(r#""stats": {}, "stats": {}"#), &["line 3", "`stats` twice"]),
        (heir(r#""wields": "c""#), &["line 3", "`wields`", "label `c`"]),
        (heir(r#""wields": "7v2""#), &["`b`", "`wields`", "`7v2`, which is not in"]),
        (heir(r#""follows": "b""#), &["`b`", "`follows`", "cycle"]),
        (heir(r#""ecs_child_of": { "parent": "b" }"#), &["`b`", "own ancestor"]),
        (r#"{ "id": "b", "stats": {}, "extends": "ork" }"#.into(), &["line 2", "`b`", "`ork`"]),
        (
            "{ \"extends\": \"a\", \"stats\": {} },\n{ \"id\": \"a\", \"stats\": { \"health\": [] } }".into(),
            &["line 3", "entity `a`", "expected i32"],
        ),
        (
            "{ \"extends\": \"a\" },\n{ \"id\": \"a\", \"extends\": \"b\" },\n{ \"id\": \"b\", \"extends\": \"a\" }".into(),
            &["line 3", "`a` extends `b` extends `a`", "cycle"],
        ),
        (
            r#"{ "id": "a" }, { "id": "b" }, { "id": "x", "extends": "b", "carried_by": "a" },
            { "extends": "a", "carried_by": "b" }"#.into(),
            &["`x`", "part of itself"],
        ),
        (String::from_iter(chain) + r#"{ "id": "e40" }"#, &["`e0`", "limit of 32"]),
        (format!(r#"{{ "id": "e0" }}{}"#, String::from_iter(doubling)), &["limit of 65536"]),
        (String::new(), &["no entities"]),
    ];
    for (entities, words) in cases {
        std::fs::write(&path, json(&entities)).unwrap();
        let error = Prefab::<Game>::load_file(&path).unwrap_err();
        let message = error.to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{words:?}: {message}");
        assert_eq!(error.path(), Some(&*path));
    }

    std::fs::write(&path, json(base)).unwrap();
    let message = Prefab::<Game>::load_file(&path).unwrap().pick("b").unwrap_err().to_string();
    assert!(
        message.ends_with("units.json: no entity has the label `b`; there are `a`"),
        "{message}"
    );
    let misspelt = Prefab::<Game>::load(RON.replace("damage: 2", "dmage: 2")).unwrap_err();
    assert_eq!((misspelt.line_and_column().unwrap().0, misspelt.entity()), (9, Some("knife")));
}

#[test]
fn a_chosen_few_are_saved_and_come_back_in_any_format() {
    let mut game = GameContext::new();
    let [stranger, child, knight] = [(); 3].map(|()| game.create_entity().id());
    let grudges = [stranger, child].map(|against| Grudge { against }).to_vec();
    game.entity_mut(knight).add_grudges(grudges).add_wields(child).add_cached(1, 2);
    game.entity_mut(child).add_name("squire").set_parent(knight);
    let few = Prefab::extract(&game, [knight]).unwrap();

    let save = few.save();
    let texts = [save.to_json().unwrap(), save.to_ron().unwrap()].map(String::into_bytes);
    let loaded = texts.into_iter().chain([save.to_postcard().unwrap()]).map(Prefab::load);
    for prefab in loaded.map(Result::unwrap).chain([few.clone()]) {
        let mut other = GameContext::new();
        other.create_batch(vec![(Hostile,); 5]);
        let [knight, child] = prefab.spawn_all(&mut other).try_into().unwrap();
        let grudges = &other.entity(knight).grudges().0;
        assert!(!other.contains(grudges[0].against) && grudges[1].against == child);
        assert_eq!(
            (other.entity(knight).wields().0, other.parent_of(child)),
            (child, Some(knight))
        );
        assert!(matches!(prefab.try_spawn(&mut other), Err(Error::DuplicateKey { .. })));
    }

    game.entity_mut(child).add_follows(stranger);
    let error = Prefab::extract(&game, [knight]).unwrap().save().to_json().unwrap_err();
    assert_eq!((error.entity(), error.component()), (Some("#2"), Some("follows")));
}

#[test]
fn a_file_that_would_not_load_as_a_prefab_is_not_written() {
    let (folder, prefab) = (tempfile::tempdir().unwrap(), Prefab::new((Seed(u128::MAX),)));
    let [json, ron] = ["seed.json", "seed.ron"].map(|name| folder.path().join(name));
    let error = prefab.save().to_file(&ron).unwrap_err();
    assert_eq!((error.kind(), ron.exists()), (SaveErrorKind::Unsupported, false));
    prefab.save().to_file(&json).unwrap();
    let mut game = GameContext::new();
    assert_eq!(Prefab::load_file(json).unwrap().spawn(&mut game).seed().0, u128::MAX);
}

#[test]
fn a_journal_hears_of_every_kind_of_spawn() {
    let (mut game, mut replica) = (GameContext::new(), GameContext::new());
    let (journal, mut ids) = (game.create_journal(), IdMap::new());
    let rat = Prefab::new((Hostile, Seed(1)));
    for _ in 0..2 {
        rat.spawn_batch(&mut game, 100);
        rat.spawn(&mut game);
        journal.drain(&mut game).unwrap().apply(&mut replica, &mut ids).unwrap();
    }
    assert_eq!(replica.entities(GameMatcher::hostile() & GameMatcher::seed()).len(), 202);
}

#[test]
fn options_bind_convert_and_limit() {
    let mut game = GameContext::new();
    let king = game.create_entity().id();
    let text = json(
        r#"{ "follows": "king", "weapon": 4, "unheard_of": 1 }, { "follows": 0, "id": 1 }, { "id": 0 }"#,
    );
    let options = LoadOptions::new().bind("king", king).skip_unknown();
    let options =
        options.convert::<Game, u8, _>(1, "weapon", |damage| Weapon { damage, sworn: None });
    let guards = Prefab::load_with(&options, &text).unwrap();
    let [guard, second, third] = guards.spawn_all(&mut game).try_into().unwrap();
    assert_eq!((game.entity(guard).follows().0, game.entity(guard).weapon().damage), (king, 4));
    assert_eq!(game.entity(second).follows().0, third);
    game.destroy(king);
    assert!(matches!(guards.try_spawn(&mut game), Err(Error::DeadTarget { .. })));

    let kind = |options| Prefab::<Game>::load_with(&options, &text).unwrap_err().kind();
    assert_eq!(kind(options.clone().max_entities(2)), SaveErrorKind::TooLarge);
    assert_eq!(kind(options.migrate::<Game>(1, |_| Ok(()))), SaveErrorKind::Migration);
}

#[test]
fn a_damaged_file_is_refused_or_spawns_and_never_panics() {
    let (mut random, mut spawned) = (fastrand::Rng::with_seed(1), 0);
    let text = json(JSON);
    let words = Vec::from_iter(text.split('"'));
    for _ in 0..600 {
        let mut damaged = words.clone();
        for _ in 0..random.usize(1..3) {
            let [to, from] = [(); 2].map(|()| random.usize(..words.len() / 2) * 2 + 1);
            damaged[to] = words[from];
        }
        let Ok(units) = Prefab::<Game>::load(damaged.join("\"")) else { continue };
        for prefab in units.labels().map(|label| units.pick(label).unwrap()).chain([units.clone()])
        {
            let mut game = GameContext::new();
            let is_spawned = prefab.try_spawn(&mut game).is_ok();
            assert_eq!(game.len(), if is_spawned { prefab.len() } else { 0 });
            spawned += 1;
        }
    }
    assert!(spawned > 0);
}
