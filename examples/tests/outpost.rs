//! Runs `outpost` as a user does: a server and its clients, as processes on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Output, Stdio};

fn outpost(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_outpost"));
    command.args(arguments.split_whitespace());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn run(arguments: &str, input: &str) -> Output {
    let mut child = outpost(arguments).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

/// The lines that begin with `prefix`, without it, and sorted.
fn lines_after<'a>(prefix: &str, output: &'a str) -> Vec<&'a str> {
    let mut lines = Vec::from_iter(output.lines().filter_map(|line| line.strip_prefix(prefix)));
    lines.sort_unstable();
    lines
}

fn number_after(word: &str, line: &str) -> u32 {
    let rest = line.split_once(word).unwrap_or_else(|| panic!("no {word:?} in: {line}")).1;
    rest.trim_start().split(|it: char| !it.is_ascii_digit()).next().unwrap().parse().unwrap()
}

#[test]
fn each_client_ends_with_just_what_is_near_its_unit_on_the_server() {
    let all = run("--ticks 75", "");
    assert!(all.status.success(), "{all:?}");
    let output = String::from_utf8(all.stdout).unwrap();
    assert!(output.starts_with("listening on 127.0.0.1:") && !output.contains("token"), "{output}");
    let players = lines_after("client: player", &output);
    assert_eq!((players.len(), &players), (3, &lines_after("server: player", &output)));

    let on_the_map = number_after("the map has", &output);
    let gathered: u32 = players.iter().map(|line| number_after("has", line)).sum();
    assert!(gathered > 0 && gathered + on_the_map == 123, "{output}");
    assert!(players.iter().all(|line| number_after("sees", line) < on_the_map / 2), "{output}");
}

#[test]
fn a_player_can_paste_a_token_and_steer_by_typing() {
    let mut server = outpost("server --players 1 --ticks 75").spawn().unwrap();
    let mut output = BufReader::new(server.stdout.take().unwrap());
    let line = (&mut output).lines().nth(1).unwrap().unwrap();
    let token = line.strip_prefix("token of player 0: ").unwrap();

    let client = run("client --manual", &format!("\u{feff}{token} \r\nF\r\n"));
    if !client.status.success() {
        server.kill().unwrap();
    }
    let mut ending = String::new();
    output.read_to_string(&mut ending).unwrap();
    assert!(server.wait().unwrap().success(), "{client:?}");
    let shown = String::from_utf8(client.stdout).unwrap();
    assert!(shown.contains(".*.") && shown.contains("player 0 has 1 supplies"), "{shown}");
    assert_eq!(lines_after("client: player", &shown), lines_after("server: player", &ending));
}

#[test]
fn bad_input_is_named() {
    for (arguments, input, complaint) in [
        ("--players 0", "", "--players takes a whole number from 1 to 36"),
        ("client --ticks 5", "", "a client takes only --manual"),
        ("--listen 0.0.0.0:0", "", "an address that clients can reach"),
        ("client", "", "must be a token"),
        ("client", "héllo\n", "must be a token"),
        ("client", "c0ffee\n", "that is no token"),
    ] {
        let failed = run(arguments, input);
        let error = String::from_utf8(failed.stderr).unwrap();
        assert!(error.contains(complaint) && !failed.status.success(), "{error}");
    }
}
