//! `frame` with a few systems and the inspector: with no client, and with one that asks for the
//! costliest views without a pause, which is far more than the page does.
//!
//! `inspector_frame` times whole frames, so it includes the statistics that a client switches on.
//! A difference of 1% is within its noise, so `inspector_share` times the inspector's call alone.

use crate::data::N;
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::peers::ours::*;
use crate::row::{Against, Role, Row, Sample};
use crate::workloads::{Peer, Trial, Workload};
use ecs_core::prelude::*;
use ecs_inspector::Inspector;
use std::hint::black_box;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

const FRAMES: u32 = 300;
const TRIES: u32 = 5;
const QUESTIONS: [&str; 6] = [
    r#"{"op":"status"}"#,
    r#"{"op":"entities","with":["health","position"],"without":["poisoned"],"offset":50000}"#,
    r#"{"op":"entity","context":0,"id":"7v1"}"#,
    r#"{"op":"context","context":0}"#,
    r#"{"op":"systems"}"#,
    r#"{"op":"history","range":"run"}"#,
];

#[derive(Clone, Copy, PartialEq)]
enum Setup {
    NoInspector,
    NoClient,
    Client,
}

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let time = Row::new("inspector_frame", "ns/entity")
        .try_contender("ours_idle", Role::Ours, |scale| Ok(Some(run(Setup::NoClient, scale)?.0)))
        .try_contender("ours_browsed", Role::Ours, |scale| Ok(Some(run(Setup::Client, scale)?.0)))
        .try_contender("uninspected", Role::Reference, |scale| {
            Ok(Some(run(Setup::NoInspector, scale)?.0))
        })
        .compare("ours_idle", Against::Contender("uninspected"))
        .target("ours_browsed", 1.05, Against::Contender("uninspected"));
    let share = Row::new("inspector_share", "% of frame")
        .try_contender("ours_idle", Role::Ours, |scale| Ok(Some(run(Setup::NoClient, scale)?.1)))
        .try_contender("ours_browsed", Role::Ours, |scale| Ok(Some(run(Setup::Client, scale)?.1)))
        .target("ours_idle", 1.0, Against::Nothing)
        .target("ours_browsed", 5.0, Against::Nothing)
        .rounds(3);
    vec![time, share]
}

#[reactive(changed(Health))]
fn hurt(_: &mut GameContext, entities: &[GameEntity]) {
    black_box(entities);
}

#[reactive(entered(Poisoned), removed(Poisoned))]
fn poison(_: &mut GameContext, entities: &[GameEntity]) {
    black_box(entities);
}

/// The time for each entity in a frame, and the inspector's call as a percentage of the rest.
fn run(setup: Setup, scale: u32) -> Result<(Sample, Sample), String> {
    // If the machine stalls during an answer, the inspector rests for longer than a sample lasts.
    let served = (0..TRIES).find_map(|_| try_once(setup, scale));
    served.ok_or_else(|| format!("the client was not served in {TRIES} tries"))
}

/// `None` if there was a client, and one of its questions was never answered.
fn try_once(setup: Setup, scale: u32) -> Option<(Sample, Sample)> {
    let mut world: Ours = Peer::new(Workload::Frame);
    let mut systems = Feature::<GameContext>::new("game").add(hurt).add(poison);
    for _ in 0..18 {
        systems = systems.add(|game: &mut GameContext| _ = black_box(game));
    }
    systems.initialize(&mut world.game);
    let start = || Inspector::options().quiet(true).start().expect("loopback has a free port");
    let mut inspector = (setup != Setup::NoInspector).then(start);

    let (mut trial, mut call) = (Trial::new(world, N * scale), Stopwatch::default());
    let over = AtomicBool::new(false);
    let units = thread::scope(|scope| {
        let url = inspector.as_ref().filter(|_| setup == Setup::Client).map(Inspector::url);
        let client = url.map(str::to_owned).map(|url| scope.spawn(|| browse(url, &over)));
        let units = trial.frames(0, FRAMES, |Ours { game, .. }| {
            // Timed in every setup, so that the stopwatch costs them all the same.
            call.time(|| assert!(inspector.as_mut().is_none_or(|it| it.frame(game, &mut systems))));
            systems.execute(game);
        });
        over.store(true, Relaxed);
        drop(inspector);
        let answers = client.map(|client| client.join().expect("the client does not panic"));
        answers.is_none_or(|count| count >= QUESTIONS.len()).then_some(units)
    })?;
    let (whole, call) = (trial.watch.nanos_per(units), call.nanos_per(units));
    let time = trial.finish(whole);
    let share = Sample { value: 100.0 * call / (whole - call), checksum: time.checksum };
    Some((time, share))
}

/// Returns how many answers it got.
fn browse(url: String, over: &AtomicBool) -> usize {
    let address = url.strip_prefix("http://").and_then(|rest| rest.split_once('/'));
    let (host, path) = address.expect("the inspector's address has a host and a path");
    let is_answered = |body: &&&str| {
        let head =
            format!("POST /{path}api HTTP/1.1\r\nHost: {host}\r\nContent-Length: {}", body.len());
        let mut response = String::new();
        let outcome = TcpStream::connect(host).and_then(|mut stream| {
            stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
            stream.read_to_string(&mut response)
        });
        outcome.is_ok() && response.starts_with("HTTP/1.1 200")
    };
    QUESTIONS.iter().cycle().take_while(|_| !over.load(Relaxed)).take_while(is_answered).count()
}
