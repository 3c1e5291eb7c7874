//! Runs `arena --inspect`, and browses it as its page does.

use ecs_inspector::Recording;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

const FRAMES: u32 = 90;

/// Ends the program if the test fails while it is paused.
struct Arena(Child);

impl Arena {
    fn start(arguments: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arena"));
        command.args(["--entities", "600", "--frames", &FRAMES.to_string()]).args(arguments);
        Self(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    fn checksum(mut self) -> String {
        let mut output = String::new();
        self.0.stdout.take().unwrap().read_to_string(&mut output).unwrap();
        assert!(self.0.wait().unwrap().success());
        output.lines().last().unwrap().strip_prefix("checksum: ").unwrap().to_owned()
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// The body of the answer; `None` once the program has ended.
fn ask(url: &str, body: &str) -> Option<String> {
    let (host, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let head =
        format!("POST /{path}api HTTP/1.1\r\nHost: {host}\r\nContent-Length: {}", body.len());
    let (mut stream, mut response) = (TcpStream::connect(host).ok()?, String::new());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).ok()?;
    stream.read_to_string(&mut response).ok()?;
    response.strip_prefix("HTTP/1.1 200")?.split_once("\r\n\r\n").map(|(_, body)| body.to_owned())
}

#[test]
fn browsing_does_not_change_the_checksum() {
    let (plain, unvisited) = (Arena::start(&[]), Arena::start(&["--inspect"]));
    let mut browsed = Arena::start(&["--paused"]);
    let mut line = String::new();
    BufReader::new(browsed.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let url = line.trim().strip_prefix("Inspector: ").unwrap();

    let questions = [
        (
            r#"{"op":"entities","with":["health","cell"],"without":["poisoned"],"offset":100}"#,
            "Health(",
        ),
        (r#"{"op":"entities","search":"3,4"}"#, "rows"),
        (r#"{"op":"entity","context":0,"id":"9v1"}"#, "velocity"),
        (r#"{"op":"context","context":0}"#, "changed(Health)"),
        (r#"{"op":"history","range":"run"}"#, "poisoned"),
        (r#"{"op":"systems"}"#, "arena/combat/attack"),
    ];
    // Frame by frame at first, so that there is browsing however slow the machine is.
    for _ in 0..10 {
        for (question, expected) in questions {
            assert!(ask(url, question).unwrap().contains(expected), "{question}");
        }
        ask(url, r#"{"op":"step"}"#).unwrap();
    }
    ask(url, r#"{"op":"resume"}"#).unwrap();
    while questions.iter().all(|(question, _)| ask(url, question).is_some()) {}

    let expected = plain.checksum();
    assert_eq!([unvisited.checksum(), browsed.checksum()], [&*expected; 2]);
}

#[test]
fn recording_does_not_change_the_checksum_and_finds_where_two_battles_part() {
    let folder = tempfile::tempdir().unwrap();
    let record = |name: &str, arguments: &[&str]| {
        let file = folder.path().join(name);
        let arguments =
            [&["--frames", "20", "--record", file.to_str().unwrap()], arguments].concat();
        (Arena::start(&arguments).checksum(), Recording::from_file(file).unwrap())
    };
    let expected = Arena::start(&["--frames", "20"]).checksum();
    let (checksum, first) = record("first", &["--threads", "1"]);
    assert_eq!([checksum, record("one", &["--follow", "7"]).0], [&*expected; 2]);
    assert_eq!(first.diff(&record("second", &["--threads", "2"]).1).unwrap(), None);
    let difference = first.diff(&record("slow", &["--fps", "30"]).1).unwrap().unwrap();
    assert_eq!(difference.frame, 1);
}
