//! Runs `rollback` as a user does.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};

fn rollback(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollback"));
    command.args(arguments.split_whitespace());
    command
}

/// The number of rollbacks, and the points and the checksum.
fn ending(output: &str) -> (u32, String) {
    let (first, rest) = output.split_once('\n').unwrap();
    assert!(rest.contains("checksum: "), "{output}");
    (first.rsplit(' ').next().unwrap().parse().unwrap(), rest.into())
}

fn alone(arguments: &str) -> (u32, String) {
    let run = rollback(arguments).output().unwrap();
    assert!(run.status.success(), "{run:?}");
    ending(&String::from_utf8(run.stdout).unwrap())
}

/// What each of two processes prints, as a result or as an error.
fn together(arguments: [&str; 2]) -> [Result<String, String>; 2] {
    let mut players = [0, 1].map(|player| {
        let mut command = rollback(&format!("--player {player} {}", arguments[player]));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut output, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        output.read_line(&mut line).unwrap();
        (child, output, line.strip_prefix("listening on ").unwrap().to_owned())
    });
    for player in 0..2 {
        let other = players[1 - player].2.clone();
        players[player].0.stdin.take().unwrap().write_all(other.as_bytes()).unwrap();
    }
    players.map(|(child, mut output, _)| {
        let (run, mut text) = (child.wait_with_output().unwrap(), String::new());
        output.read_to_string(&mut text).unwrap();
        if run.status.success() { Ok(text) } else { Err(String::from_utf8(run.stderr).unwrap()) }
    })
}

#[test]
fn the_sync_test_ends_as_a_game_with_no_rollback_does() {
    let (straight, checked) = (alone("--frames 1000 --check-distance 0"), alone("--frames 1000"));
    assert_eq!(checked.1, straight.1);
    assert!(straight.0 == 0 && checked.0 > 990, "{checked:?}");
    assert_ne!(alone("--frames 1000 --check-distance 0 --seed 2").1, straight.1);
}

#[test]
fn so_do_two_processes() {
    let [first, second] = together(["--frames 600"; 2]).map(|output| ending(&output.unwrap()));
    let expected = alone("--frames 600 --check-distance 0").1;
    assert_eq!([first.1, second.1], [&*expected; 2]);
    assert!(first.0 + second.0 > 0);
}

#[test]
fn a_late_joiner_stays_in_step_for_10_000_frames_with_a_saver_that_never_loaded() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments: &str| rollback(arguments).current_dir(&folder).output().unwrap();
    let end = |arguments: &str| ending(&String::from_utf8(run(arguments).stdout).unwrap()).1;
    let saver = end("--frames 10500 --check-distance 0 --save late.bin --save-at 500");
    assert_eq!(end("--frames 10500 --check-distance 0 --join late.bin"), saver);
    // Saving changed nothing, and the joiner can roll back too.
    assert_eq!(end("--frames 10500 --check-distance 0"), saver);
    assert_eq!(end("--frames 700 --join late.bin"), end("--frames 700 --check-distance 0"));

    std::fs::write(folder.path().join("notes.txt"), "hello").unwrap();
    for (arguments, complaint) in [
        ("--frames 500 --join late.bin", "it is from frame 500"),
        ("--join notes.txt", "cannot join notes.txt: it is not a file that --save has written"),
    ] {
        assert!(String::from_utf8(run(arguments).stderr).unwrap().contains(complaint));
    }
}

#[test]
fn a_bad_argument_is_named() {
    for (arguments, complaint) in [
        ("--player 2", "--player takes a whole number from 0 to 1"),
        ("--save-at 5", "--save-at needs --save"),
        ("--player 0 --join late.bin", "--join goes with neither"),
        ("--peer 127.0.0.1:1", "need --player"),
        ("--player 0 --peer there", "there"),
    ] {
        let run = rollback(arguments).output().unwrap();
        let error = String::from_utf8(run.stderr).unwrap();
        assert!(error.contains(complaint) && run.status.code() == Some(2), "{error}");
    }
}
