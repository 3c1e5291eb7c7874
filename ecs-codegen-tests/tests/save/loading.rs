//! What a load does to a running context, and what it refuses.

use crate::world::*;
use ecs_core::SaveErrorKind::*;
use ecs_core::prelude::*;

#[test]
fn groups_and_indices_are_rebuilt() {
    for format in FORMATS {
        let (saved, mut game) = (sample().game, GameContext::new());
        let placed = game.get_group(GameMatcher::position() & !GameMatcher::health());
        let by_health = game.create_index(GameMatcher::health(), |unit| unit.health().0);
        game.pack::<(Position, Team)>();
        game.create_entity().add_name("old").add_team(2).add_health(-3).add_score(1);
        game.load(format.write(saved.save())).unwrap();

        let wolf = saved.entity_with_name("wolf").unwrap();
        assert_eq!(
            [game.entity_with_name("wolf"), game.entity_with_name("old")],
            [Some(wolf), None]
        );
        assert_eq!(by_health.get(&game, &-3), [wolf]);
        assert_eq!(placed.entities(&game), saved.entities(placed.matcher()));
        assert_eq!(game.entities_with_team(&2).len(), 2);
        assert_eq!(game.query::<(&Position, &Team)>().iter().count(), 3);
        assert_eq!((game.score().0, game.score_entity()), (u64::MAX, saved.score_entity()));
    }
}

#[test]
fn entered_fires_so_that_views_are_made_again() {
    #[reactive(entered(Position))]
    fn make_views(game: &mut GameContext, entities: &[GameEntity]) {
        entities.iter().for_each(|&id| _ = game.entity_mut(id).add_view(1));
    }

    for format in FORMATS {
        let (mut game, mut systems) = (sample().game, Feature::new("views").add(make_views));
        let freed = game.collect_removed::<View>();
        // The second time, the same ids are waiting in the collector already.
        for run_first in [true, false] {
            if run_first {
                systems.execute(&mut game);
            }
            let bytes = format.write(game.save());
            game.load(bytes).unwrap();
            assert_eq!(game.query::<&View>().iter().count(), 0);
        }
        assert_eq!(freed.drain(&mut game).len(), 3);
        systems.execute(&mut game);
        assert_eq!(game.entities(GameMatcher::view()), game.entities(GameMatcher::position()));
    }
}

#[test]
fn an_entity_arrives_whole() {
    let (mut game, log) = (GameContext::new(), Log::default());
    for matcher in [GameMatcher::health() & !GameMatcher::team(), GameMatcher::health()] {
        let log = log.clone();
        game.get_group(matcher).subscribe(&mut game, move |event| {
            log.add(format!("{:?} {}", event.change(), event.entity().has_team()));
        });
    }
    game.load(level(r#"{"health": 1, "team": 1}"#)).unwrap();
    assert_eq!(log.take(), ["Entered true"]);
}

#[test]
fn listeners_of_the_old_entities_go() {
    let (mut game, log) = (sample().game, Log::default());
    let (wolf, heard) = (game.entity_with_name("wolf").unwrap(), log.clone());
    let mut events = GameContext::event_systems();
    game.entity_mut(wolf).add_health_listener(move |_, health| heard.add(health.0));
    events.execute(&mut game);
    assert_eq!(log.take(), ["-3"]);

    let bytes = game.save().to_postcard().unwrap();
    game.load(bytes).unwrap();
    game.entity_mut(wolf).replace_health(5);
    events.execute(&mut game);
    assert_eq!(log.take(), [""; 0]);
}

#[test]
fn each_refusal_names_its_cause_and_its_place() {
    let cases = [
        (r#"{"id": "a"}, {"id": "a"}"#, RepeatedEntity, "entity `a` in `Game`", "twice"),
        (r#"{"id": 3}, {"id": "3v2"}"#, RepeatedEntity, "entity `3v2`", "twice"),
        (
            r#"{"id": "a", "name": {"value": "x"}}, {"id": "b", "name": {"value": "x"}}"#,
            DuplicateKey,
            "entity `b` in `Game`, component `name`",
            "belongs to entity `a`",
        ),
        (r#"{"score": 1}, {}, {"score": 2}"#, UniqueTaken, "entity `#3`", "entity `#1`"),
        (r#"{"id": "orc", "health": "ten"}"#, Invalid, "line 2, column", "expected i32"),
        (r#"{"team": 256}"#, Invalid, "component `team`", "256"),
        (r#"{"position": {"x": 1}}"#, Invalid, "component `position`", "missing field `y`"),
        (r#"{"health": 1, "health": 2}"#, Invalid, "entity `#1`", "twice"),
        (r#"{"health": 1, "hit_points": 2}"#, Invalid, "entity `#1`", "twice"),
        (r#"{"frozen": 1}"#, Invalid, "component `frozen`", "`true` or `false`"),
        (r#"{"target": "nobody"}"#, Invalid, "component `target`", "label `nobody`"),
        (r#"{"helth": 1}"#, UnknownName, "component `helth`", "is it `health`?"),
        (r#"{"view": 1}"#, UnknownName, "component `view`", "transient"),
        (r#"{"id": 4000000000}"#, TooLarge, "entity `4000000000v1`", "limit"),
        (r#"{"id": 1000000}"#, TooLarge, "entity `1000000v1`", "unused"),
    ];
    for (entities, kind, place, cause) in cases {
        let message = refused(&LoadOptions::new(), level(entities), kind).to_string();
        assert!(message.contains(place) && message.contains(cause), "{message}");
    }
}

#[test]
fn what_is_no_save_is_called_so() {
    let options = LoadOptions::new();
    refused(&options, r#"{"entities": []}"#, NotASave);
    refused(&options, b"\x00\x01\x02\xff\xfe", NotASave);
    refused(&options, r#"{"ecs_save": 3, "what": "a later layout"}"#, NewerVersion);
    refused(&options, "", CutOff);
}

#[test]
fn a_save_that_is_cut_off_anywhere_is_refused() {
    for format in FORMATS {
        let (bytes, mut game) = (format.write(sample().game.save()), sample().game);
        let before = contents(&game);
        for end in 0..bytes.trim_ascii_end().len() {
            let error = game.load(&bytes[..end]).unwrap_err();
            assert_eq!(error.kind(), CutOff, "{format:?} cut at {end}: {error}");
        }
        assert_eq!(contents(&game), before);
    }
}

#[test]
fn a_fault_in_one_context_changes_neither() {
    let (mut contexts, before) = (sample(), sample().checksum().unwrap());
    let save = r#"{"ecs_save": 1, "contexts": {
        "Input": {"entities": []},
        "Game": {"entities": [{"score": 1}, {"score": 2}]}
    }}"#;
    assert_eq!(contexts.load(save).unwrap_err().kind(), UniqueTaken);
    assert_eq!(contexts.checksum().unwrap(), before);
}

#[test]
fn the_limits_can_be_set() {
    for format in FORMATS {
        let bytes = format.write(sample().game.save());
        refused(&LoadOptions::new().max_entities(4), &bytes, TooLarge);
        refused(&LoadOptions::new().max_bytes(bytes.len() as u64 - 1), &bytes, TooLarge);
        let enough = LoadOptions::new().max_entities(7).max_bytes(bytes.len() as u64);
        enough.load(&mut GameContext::new(), &bytes).unwrap();
    }
}

#[test]
fn text_from_a_file_cannot_forge_a_line_of_a_log() {
    let save = level(r#"{"id": "a\nb", "x\u001b[2J\nerror: forged": 1}"#);
    let message = refused(&LoadOptions::new(), save, UnknownName).to_string();
    assert!(!message.contains(char::is_control), "{message:?}");
}

/// Runs `change`, and gives the batch that a system with this trigger gets afterwards.
fn batch_after(
    game: &mut GameContext,
    trigger: Trigger<Game>,
    change: impl FnOnce(&mut GameContext),
) -> Vec<String> {
    struct Recorder(Trigger<Game>, Log);

    impl ReactiveSystem<GameContext> for Recorder {
        type Context = Game;

        fn trigger(&self) -> Trigger<Game> {
            self.0.clone()
        }

        fn execute(&mut self, _: &mut GameContext, entities: &[GameEntity]) {
            entities.iter().for_each(|id| self.1.add(format_args!("{id:?}")));
        }
    }

    let log = Log::default();
    let mut systems = Feature::new("game").add(Recorder(trigger, log.clone()));
    systems.initialize(game);
    change(game);
    systems.execute(game);
    log.take()
}

#[test]
fn an_entity_that_comes_back_has_not_lost_what_it_never_had() {
    let mut game = GameContext::new();
    game.create_entity().add_health(1);
    let save = game.save().to_json().unwrap();
    let lost = GameMatcher::health().removed() | GameMatcher::team().removed();
    assert_eq!(batch_after(&mut game, lost, |game| _ = game.load(save).unwrap()), [""; 0]);
}

#[test]
fn an_id_that_is_issued_again_is_in_a_batch_once() {
    let mut game = GameContext::new();
    let save = game.save().to_json().unwrap();
    let batch = batch_after(&mut game, GameMatcher::health().removed(), |game| {
        let first = game.create_entity().add_health(1).id();
        game.load(save).unwrap();
        assert_eq!(game.create_entity().add_health(2).id(), first);
        game.destroy(first);
    });
    assert_eq!(batch, ["GameEntity(0v1)"]);
}

#[test]
fn an_unknown_component_names_the_remedy_for_a_crate_that_the_linker_dropped() {
    let mut game = GameContext::new();
    game.create_entity().add_health(1);
    let save = game.save().to_json().unwrap().replace("\"health\"", "\"mana\"");
    let error = game.load(save).unwrap_err().to_string();
    assert!(error.contains("linker") && error.contains("`use that_crate as _;`"), "{error}");
}
