//! Runs `level` as a user does.

use std::process::{Command, Output};

fn level(arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_level")).args(arguments).output().unwrap()
}

#[test]
fn both_samples_are_the_same_level() {
    let [json, ron] = ["levels/cave.json", "levels/cave.ron"].map(|path| level(&[path]));
    assert_eq!(json, ron);
    let text = String::from_utf8(json.stdout).unwrap();
    assert!(json.status.success() && text.ends_with("entities: 6\n"), "{text}");
    assert!(text.contains("Opens(GameEntity(2v1))") && text.contains("Name(\"Zoë\")"), "{text}");
}

#[test]
fn a_bad_file_is_named() {
    for path in ["levels/none.json", "Cargo.toml"] {
        let run = level(&[path]);
        let error = String::from_utf8(run.stderr).unwrap();
        assert!(error.starts_with(&format!("error: cannot load {path}")), "{error}");
        assert_eq!((run.status.code(), run.stdout.len()), (Some(1), 0));
    }
    assert_eq!(level(&[]).status.code(), Some(2));
}
