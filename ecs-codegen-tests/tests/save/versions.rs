//! Saves from earlier releases of the library, and from earlier versions of a game.

use crate::world::*;
use ecs_core::SaveErrorKind::*;
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};

/// These files are never written again: every later release must read them.
const FORMAT_1: [(Format, &[u8]); 3] = [
    (Format::Json, include_bytes!("fixtures/format-1.json")),
    (Format::Ron, include_bytes!("fixtures/format-1.ron")),
    (Format::Postcard, include_bytes!("fixtures/format-1.postcard")),
];

const FORMAT_2: [(Format, &[u8]); 3] = [
    (Format::Json, include_bytes!("fixtures/format-2.json")),
    (Format::Ron, include_bytes!("fixtures/format-2.ron")),
    (Format::Postcard, include_bytes!("fixtures/format-2.postcard")),
];

#[track_caller]
fn assert_loads_as(bytes: &[u8], mut expected: Contexts) -> Contexts {
    let mut loaded = Contexts::default();
    let report = LoadOptions::new().version(3).load(&mut loaded, bytes).unwrap();
    assert_eq!((report.version(), contents(&loaded.game)), (3, contents(&expected.game)));
    assert!(loaded.game.parents_first().eq(expected.game.parents_first()));
    assert_eq!(loaded.checksum(), expected.checksum());
    for _ in 0..100 {
        assert_eq!(loaded.game.create_entity().id(), expected.game.create_entity().id());
    }
    loaded
}

#[test]
fn format_1_loads_whole() {
    for (_, bytes) in FORMAT_1 {
        assert_loads_as(bytes, sample_with_family());
    }
}

#[test]
fn format_2_loads_whole() {
    for (_, bytes) in FORMAT_2 {
        let loaded = assert_loads_as(bytes, sample_of_format_2());
        assert!(loaded.game.query::<&Spell>().iter().eq(&spells()));
    }
    assert_eq!(sample_of_format_2().checksum(), Ok(18005056576105577026));
}

#[test]
fn format_2_is_what_is_written() {
    for (format, bytes) in FORMAT_2 {
        let written = format.write(sample_of_format_2().save().version(3));
        assert!(written == bytes, "{format:?}: {}", written.escape_ascii());
    }
}

/// The game as it was in its version 0.
mod old {
    use super::*;

    context!(pub Game);

    saved! {
        #[context(Game)]
        pub struct HitPoints(pub i32);

        #[context(Game)]
        pub struct Position(pub i16, pub i16);

        #[context(Game)]
        pub struct Mana(pub Vec<String>);
    }

    pub fn save(format: Format, change: impl FnOnce(&mut GameEntityMut<'_>)) -> Vec<u8> {
        let mut game = GameContext::new();
        change(game.create_entity().add_hit_points(7));
        game.create_entity().add_hit_points(0);
        format.write(game.save())
    }
}

fn healths(game: &GameContext) -> Vec<i32> {
    everyone(game).into_iter().map(|id| game.entity(id).health().0).collect()
}

#[test]
fn a_former_name_is_read() {
    for format in FORMATS {
        let mut game = GameContext::new();
        game.load(old::save(format, |_| ())).unwrap();
        assert_eq!(healths(&game), [7, 0]);
    }
}

#[test]
fn an_unknown_component_is_refused_or_skipped_and_reported() {
    for format in FORMATS {
        let bytes = old::save(format, |unit| _ = unit.add_mana(vec!["fire".into()]));
        assert_eq!(refused(&LoadOptions::new(), &bytes, UnknownName).component(), Some("mana"));
        let mut game = GameContext::new();
        let report = LoadOptions::new().skip_unknown().load(&mut game, &bytes).unwrap();
        let lines: Vec<_> = report.skipped().iter().map(ToString::to_string).collect();
        assert_eq!(lines, ["skipped `mana` on 1 entity in `Game`"]);
        assert_eq!(healths(&game), [7, 0]);
    }
}

#[test]
fn so_is_an_unknown_context() {
    for format in FORMATS {
        let (bytes, mut game) = (format.write(sample().save()), GameContext::new());
        assert_eq!(refused(&LoadOptions::new(), &bytes, UnknownName).context(), Some("Input"));
        let report = LoadOptions::new().skip_unknown().load(&mut game, &bytes).unwrap();
        assert_eq!(report.skipped()[0].to_string(), "skipped the context `Input`");
        assert_eq!(contents(&game), contents(&sample().game));
    }
}

#[test]
fn a_context_may_have_a_former_name() {
    let save = r#"{"ecs_save": 1, "contexts": {"World": {"entities": [{"health": 4}]}}}"#;
    let mut game = GameContext::new();
    LoadOptions::new().former_context_name::<Game>("World").load(&mut game, save).unwrap();
    assert_eq!(healths(&game), [4]);
}

fn today() -> LoadOptions {
    LoadOptions::new()
        .migrate::<Game>(2, |game| {
            let mut dead = everyone(game);
            dead.retain(|&id| game.entity(id).health().0 == 0);
            game.destroy_batch(dead);
            game.create_entity().add_health(100);
            Ok(())
        })
        .convert::<Game, _, _>(1, "position", |old::Position(x, y)| Position {
            x: x.into(),
            y: y.into(),
        })
}

#[test]
fn an_older_save_is_converted_and_migrated_once() {
    for format in FORMATS {
        let (bytes, mut game) = (old::save(format, |it| _ = it.add_position(3, -4)), sample().game);
        assert_eq!(today().load(&mut game, &bytes).unwrap().version(), 0);
        for _ in 0..2 {
            assert_eq!(healths(&game), [7, 100]);
            assert_eq!(
                game.query::<&Position>().iter().next(),
                Some(&Position { x: 3.0, y: -4.0 })
            );
            let again = format.write(game.save().version(2));
            assert_eq!(today().load(&mut game, again).unwrap().version(), 2);
        }
        today().additive().load(&mut game, &bytes).unwrap();
        assert_eq!(healths(&game), [7, 100, 7, 100]);
    }
}

#[test]
fn a_changed_type_without_a_conversion_is_refused() {
    let bytes = old::save(Format::Postcard, |unit| _ = unit.add_position(3, -4));
    let message = refused(&LoadOptions::new(), bytes, Invalid).to_string();
    assert!(message.contains("`position`") && message.contains("`convert`"), "{message}");
}

#[test]
fn a_newer_version_and_a_failed_migration_change_nothing() {
    for format in FORMATS {
        let newer = refused(&today(), format.write(sample().game.save().version(3)), NewerVersion);
        assert!(newer.to_string().contains("version 3"), "{newer}");
        let failing = LoadOptions::new().migrate::<Game>(1, |game| {
            game.destroy_all();
            Err("no hero".into())
        });
        let error = refused(&failing, old::save(format, |_| ()), Migration);
        assert!(error.to_string().ends_with("to version 1 failed: no hero"), "{error}");
    }
}
