//! Runs `arena` as a user does.

use std::process::{Command, Output};

fn arena(arguments: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_arena")).args(arguments.split_whitespace()).output().unwrap()
}

fn output(arguments: &str) -> String {
    let run = arena(arguments);
    let complaints = String::from_utf8(run.stderr).unwrap();
    assert!(run.status.success() && complaints.is_empty(), "{complaints}");
    String::from_utf8(run.stdout).unwrap()
}

fn checksum(arguments: &str) -> u64 {
    let output = output(arguments);
    let hex = output.lines().last().and_then(|line| line.strip_prefix("checksum: "));
    u64::from_str_radix(hex.expect("the last line is the checksum"), 16).unwrap()
}

#[test]
fn the_seed_decides_the_battle() {
    let with_seed = |seed| checksum(&format!("--entities 500 --frames 200 --seed {seed}"));
    assert_eq!(with_seed(7), with_seed(7));
    assert_ne!(with_seed(7), with_seed(8));
}

#[test]
fn the_number_of_threads_does_not() {
    let on = |threads| checksum(&format!("--entities 20000 --frames 70 --threads {threads}"));
    assert_eq!([on(2), on(5)], [on(1); 2]);
}

#[test]
fn nor_does_the_frame_rate() {
    let at = |fps| checksum(&format!("--entities 300 --fps {fps} --frames {}", 3 * fps));
    assert_eq!([at(10), at(45), at(144)], [at(60); 3]);
}

#[test]
fn every_death_is_scored() {
    let output = output("--entities=1000 --frames=300");
    let numbers = |start: &str| -> Vec<u32> {
        let line = output.lines().find_map(|line| line.strip_prefix(start)).unwrap();
        line.split([' ', ',']).filter_map(|word| word.parse().ok()).collect()
    };
    let (standing, score) = (numbers("frame  300:"), numbers("score:"));
    assert!(score[0] > 0 && score[1] > 0, "{output}");
    assert_eq!([standing[0] + score[1], standing[1] + score[0]], [500, 500]);
    let fallen = output.lines().filter_map(|line| line.strip_suffix(" newly fallen"));
    let fallen = fallen.map(|line| line.rsplit(' ').next().unwrap().parse::<u32>().unwrap());
    assert_eq!(fallen.sum::<u32>(), score[0] + score[1]);
    assert!(output.contains("time per frame: "));
}

#[test]
fn a_battle_may_be_empty() {
    assert_eq!(checksum("--entities 0 --frames 0"), checksum("--entities 0 --frames 3"));
}

#[test]
fn a_bad_argument_is_named() {
    for (arguments, complaint) in [
        ("--entities lots", "--entities takes a whole number from 0 to 20000000, not \"lots\""),
        ("--frames -1", "--frames takes a whole number"),
        ("--threads 0", "--threads takes a whole number from 1"),
        ("--fps 5", "--fps takes a whole number from 10 to 1000"),
        ("--inspect=yes", "unexpected argument for option '--inspect'"),
        ("--seed", "missing argument for option '--seed'"),
        ("--sed 1", "invalid option '--sed'"),
        ("12", "unexpected argument \"12\""),
    ] {
        let run = arena(arguments);
        let error = String::from_utf8(run.stderr).unwrap();
        assert!(error.contains(complaint) && error.contains("Usage:"), "{error}");
        assert_eq!((run.status.code(), run.stdout.len()), (Some(2), 0));
    }
    assert!(output("--help").contains("--entities N"));
}
