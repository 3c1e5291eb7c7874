//! The traces recorded from Entitas, and the replayer itself.

use ecs_codegen_tests::replay::{Failure, Problem, replay};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn traces() -> Vec<PathBuf> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("traces")).unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "trace")).collect()
}

/// The exit code and the output of the `replay` program.
fn run(paths: &[PathBuf]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_replay")).args(paths).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn every_trace_matches() {
    assert_eq!(run(&traces()), (Some(0), "44 of 44 traces match\n".into()));
}

#[test]
fn a_difference_is_reported_with_file_line_and_both_outputs() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differs.trace");
    fs::write(&path, "# a comment\ncreate -> e0\n\ncount -> 2\n").unwrap();
    let report =
        format!("{}:4: count\n  expected: 2\n  actual:   1\n1 of 2 traces match\n", path.display());
    assert_eq!(run(&[path, traces().remove(0)]), (Some(1), report));
}

#[test]
fn a_missing_file_or_no_file_is_an_error() {
    let (code, output) = run(&["absent.trace".into()]);
    assert!(code == Some(2) && output.starts_with("absent.trace: cannot read it"), "{output}");
    let (code, output) = run(&[]);
    assert!(code == Some(2) && output.starts_with("usage: replay FILE..."), "{output}");
}

#[test]
fn no_arrow_demands_an_empty_output() {
    let failure = replay("create").unwrap_err();
    assert_eq!(failure.to_string(), "1: create\n  expected: (nothing)\n  actual:   e0");
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_are_fine() {
    assert_eq!(replay("\u{feff}# note\r\ncreate -> e0\r\n\r\n\tcount  ->  1\r\n"), Ok(2));
}

#[test]
fn the_corners_of_the_format_replay() {
    let trace = "
        create -> e0
        group g0 Name,?Name
        group g1 Movable
        watch g0
        watch g1
        add e0 Name=é:=, -> g0+e0:Name=é:=,
        lookup Name=é:=, -> e0
        remove e0 Name -> g0-e0:Name=é:=,
        add e0 Movable -> g1+e0:Movable
        add e0 Movable -> error already_has
        replace e0 Movable -> g1+e0:Movable g1-e0:Movable g1~e0:Movable:Movable
        add e0 Position=-2147483648,2147483647
        set e0 Paused
        unique_get Paused -> e0 Paused
        dump e0 -> Position=-2147483648,2147483647 Movable Paused
        listen l0 e0 movable_added
        unique_remove Paused -> g1-e0:Movable
        unlisten l0 -> error dead
        listen l1 e0 movable_added -> error dead
        dump e0 -> none";
    assert_eq!(replay(trace), Ok(20));
}

#[test]
fn a_malformed_line_is_explained() {
    for (line, reason) in [
        ("jump", "expected an operation, found `jump`"),
        ("-> e0", "expected an operation before `->`"),
        ("add e0", "expected `add E VALUE`, found `add e0`"),
        ("destroy e7", "expected an entity from an earlier line, found `e7`"),
        ("add e0 Health=2147483648", "expected `Health=N`"),
        ("add e0 Position=1", "expected `Position=X,Y`"),
        ("add e0 Frozen=1", "expected `Frozen`"),
        ("has e0 Mana", "found `Mana`"),
        ("set e0 Health", "expected a flag"),
        ("group g0 !Health", "only a filter"),
        ("group g0 Health,", "found ``"),
        ("members g0", "expected a group from an earlier line"),
        ("collector c0", "at least one trigger"),
        ("collector c0 changed:Health", "expected `added:`"),
        ("clear x", "expected a collector or an outermost feature"),
        ("lookup Health=1", "expected `Name=WORD` or `Team=N`"),
        ("unique_get Health", "expected `Score` or `Paused`"),
        ("unique_replace Paused", "expected `Score=N`"),
        ("listen l0 e0 boom", "expected `health_added`"),
        ("end", "outside a feature block"),
        ("feature f0", "`f0` has no `end`"),
        ("feature f0\ncreate", "inside a feature block"),
        ("feature f0\nsystem s0 update", "expected `initialize`"),
        ("feature f0\nreactive r0 * explode added:Hit", "expected `none`"),
        ("feature f0\nevent_systems\nevent_systems", "only once"),
        ("feature f0\nend\nfeature f0\nend", "expected a new name"),
        ("\u{1b}[2J", "found `\\u{1b}[2J`"),
    ] {
        let trace = format!("create -> e0\n{line}");
        match replay(&trace) {
            Err(Failure { line, problem: Problem::Malformed(why) }) => {
                assert!(line == trace.lines().count() && why.contains(reason), "{line}: {why}");
            }
            other => panic!("{line}: {other:?}"),
        }
    }
}
