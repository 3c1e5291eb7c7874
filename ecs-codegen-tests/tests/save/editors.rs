//! A level as editors and people leave it.

use crate::world::*;
use ecs_core::SaveErrorKind::*;
use ecs_core::prelude::*;

const JSON: &str = r#"{
  "ecs_save": 1,
  "entities": [
    { "id": "zoë", "position": { "x": 1, "y": 2.5 }, "target": "ice" },
    { "id": "ice", "frozen": true, "health": 3 }
  ]
}
"#;

const RON: &str = r#"// A comment.
(
    ecs_save: 1,
    entities: [
        (id: "zoë", position: (x: 1, y: 2.5), target: ("ice")),
        (id: "ice", frozen: true, health: (3)),
    ],
)
"#;

#[track_caller]
fn assert_same_level(bytes: impl AsRef<[u8]>) {
    let mut game = GameContext::new();
    let report = game.load(bytes).unwrap();
    let [zoe, ice] = ["zoë", "ice"].map(|label| game.entity(report.entity(label).unwrap()));
    assert_eq!((zoe.position(), zoe.target().0), (&Position { x: 1.0, y: 2.5 }, ice.id()));
    assert_eq!((game.len(), ice.is_frozen(), ice.health().0), (2, true, 3));
}

#[test]
fn encodings_and_line_ends_do_not_matter() {
    for text in [JSON, RON] {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let variants = [text.into(), text.replace('\n', "\r"), text.replace("  ", "\t"), marked];
        for text in variants {
            assert_same_level(&text);
            assert_same_level(text.trim_end());
            assert_same_level(Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)));
            assert_same_level(Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes)));
        }
    }
}

#[test]
fn nor_does_the_order_of_keys() {
    assert_same_level(
        r#"{"$schema": "level.schema.json", "entities": [
            {"target": "ice", "position": {"y": 2.5, "x": 1.0}, "frozen": false, "id": "zo\u00eb"},
            {"health": 3, "id": "ice", "frozen": true}
        ], "ecs_save": 1}"#,
    );
}

#[test]
fn what_cannot_be_read_is_named_with_its_line() {
    let latin1 = JSON.chars().map(|letter| letter as u8).collect();
    let cases: [(Vec<u8>, _, _); 5] = [
        (latin1, 4, "save the file as UTF-8"),
        (JSON.replace("  ]", "  // The end.\n  ]").into(), 6, "JSON has no comments"),
        (JSON.replace("3 }", "3 },").into(), 6, "trailing comma"),
        (JSON.replace("\"frozen\"", "“frozen”").into(), 5, "straight"),
        (JSON.replace(": 3", ":\u{a0}3").into(), 5, "U+00A0"),
    ];
    for (bytes, line, cause) in cases {
        let error = refused(&LoadOptions::new(), bytes, Invalid);
        assert_eq!(error.line_and_column().map(|place| place.0), Some(line), "{error}");
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn a_float_that_json_lacks_is_named() {
    for word in ["NaN", "nan", "Infinity", "-Infinity", "+inf", "inf"] {
        let error = refused(&LoadOptions::new(), JSON.replace("2.5", word), Invalid);
        assert!(error.to_string().contains("no NaN or Infinity"), "{error}");
        assert_eq!(error.line_and_column().map(|place| place.0), Some(4), "{error}");
    }
}

#[test]
fn text_in_another_encoding_is_refused_by_name() {
    let utf32 = format!("\u{feff}{JSON}");
    let utf32 = Vec::from_iter(utf32.chars().flat_map(|at| u32::from(at).to_le_bytes()));
    let error = refused(&LoadOptions::new(), utf32, NotASave);
    assert!(error.to_string().contains("UTF-8 or UTF-16"), "{error}");
}
