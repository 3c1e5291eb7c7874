//! Recording, comparing and files, as library calls and through `ecs-recording`.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use ecs_core::prelude::*;
use ecs_inspector::{Recorder, Recording};
use serde::{Deserialize, Serialize};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_64;

use crate::battle::{self, BattleContext, BattleEntity, BattleMatcher, Health, Position};
use crate::harness::Client;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1.ecsrec");
const HEAD_BYTES: usize = 28;

fn named(game: &BattleContext, name: &str) -> BattleEntity {
    game.entity_with_name(name).unwrap()
}

/// Runs the battle, with a last system `fault` that is told the frame.
fn record_with(
    mut recorder: Recorder,
    frames: u64,
    mut fault: impl FnMut(&mut BattleContext, u64) + Send + 'static,
) -> Result<Recording, String> {
    let ((mut game, systems), mut frame) = (battle::new(), 0);
    let mut systems = systems.add_named("fault", move |game: &mut BattleContext| {
        frame += 1;
        fault(game, frame);
    });
    for _ in 0..frames {
        recorder.frame(&mut game, &mut systems);
        systems.execute(&mut game);
        systems.cleanup(&mut game);
    }
    recorder.recording(&mut game).map_err(|error| error.to_string())
}

fn record(frames: u64) -> Recording {
    record_with(Recorder::new(), frames, |_, _| {}).unwrap()
}

fn faulty(at: u64, fault: fn(&mut BattleContext)) -> Recording {
    let in_one_frame = move |game: &mut BattleContext, frame| {
        if frame == at {
            fault(game);
        }
    };
    record_with(Recorder::new(), 10, in_one_frame).unwrap()
}

fn reloaded(recording: &Recording) -> Recording {
    Recording::from_bytes(&recording.to_bytes().unwrap()).unwrap()
}

/// It must be the same from memory and from files.
fn difference(first: &Recording, second: &Recording) -> Option<String> {
    let found = first.diff(second).unwrap();
    assert_eq!(found, reloaded(first).diff(second).unwrap());
    assert_eq!(found, reloaded(first).diff(&reloaded(second)).unwrap());
    assert_eq!(found.is_some(), second.diff(first).unwrap().is_some());
    found.map(|difference| difference.to_string())
}

fn hurt_hare(game: &mut BattleContext) {
    let hare = named(game, "hare");
    game.entity_mut(hare).replace_health(9);
}

#[test]
fn equal_runs_do_not_differ_whatever_their_lengths() {
    assert_eq!(record(10).frames(), 0..=10);
    assert_eq!(record(10).unrecorded(), ["Battle.sprite"]);
    assert_eq!(difference(&record(10), &record(5)), None);
}

#[test]
fn a_difference_names_the_first_frame_system_entity_and_component() {
    let found = record(10).diff(&faulty(2, hurt_hare)).unwrap().unwrap();
    assert_eq!((found.frame, found.system.as_deref()), (2, Some("battle/fault")));
    assert_eq!((&*found.context, &*found.entity), ("Battle", "0v1"));
    assert_eq!(found.component.as_deref(), Some("health"));

    type Fault = fn(&mut BattleContext);
    let cases: [(Fault, &str); 5] = [
        (hurt_hare, "(0v1) differs in `health`: 7 against 9"),
        (
            |game| _ = game.create_entity(),
            "(4v1) is not alive in the first, and alive in the second",
        ),
        (
            |game| game.destroy(named(game, "runt")),
            "(3v1) is alive in the first, and not alive in the second",
        ),
        (
            |game| _ = game.entity_mut(named(game, "cub")).set_fleeing(true),
            "(2v1) differs in `fleeing`: absent against present",
        ),
        (
            |game| _ = game.entity_mut(named(game, "hare")).remove_poisoned(),
            "(0v1) differs in `poisoned`: dose: 3 against absent",
        ),
    ];
    for (fault, words) in cases {
        let expected = format!("frame 4, `battle/fault`: BattleEntity{words}");
        assert_eq!(difference(&record(10), &faulty(4, fault)), Some(expected));
    }
}

#[test]
fn floats_are_compared_by_their_bits() {
    fn place(game: &mut BattleContext, x: f32) {
        game.entity_mut(named(game, "cub")).replace_position(x);
    }
    let (zero, negative) =
        (faulty(2, |game| place(game, 0.0)), faulty(2, |game| place(game, -0.0)));
    assert!(difference(&zero, &negative).unwrap().ends_with("x: 0.0 against x: -0.0"));
    let not_a_number = || faulty(2, |game| place(game, f32::NAN));
    assert_eq!(difference(&not_a_number(), &not_a_number()), None);
}

#[test]
fn the_oldest_frames_are_dropped_and_the_rest_still_compare() {
    let short = |fault: fn(&mut BattleContext, u64)| {
        record_with(Recorder::new().memory(8 * 1024), 200, fault).unwrap()
    };
    let sound = short(|_, _| {});
    let first = *sound.frames().start();
    assert!((150..199).contains(&first) && *sound.frames().end() == 200, "{sound:?}");
    assert_eq!(difference(&sound, &record(200)), None);

    let early = short(|game, frame| {
        if frame == 20 {
            game.entity_mut(named(game, "cub")).add_health(1);
        }
    });
    let found = difference(&early, &record(200)).unwrap();
    assert!(found.ends_with("both hold: BattleEntity(2v1) differs in `health`: 1 against absent"));
    assert!(sound.diff(&record(10)).unwrap_err().to_string().contains("none in common"));
}

/// Gives the battle a crowd, and has each of it written in each frame.
fn crowd(step: i32) -> impl FnMut(&mut BattleContext, u64) + Send + 'static {
    move |game, frame| {
        if frame == 1 {
            game.create_batch((0..600).map(|_| (Health(1),)));
        }
        game.query_mut::<&mut Health>().for_each(|health| health.0 += step);
        if step != 0 {
            let id = game.entities(BattleMatcher::health())[frame as usize % 500 + 1];
            game.destroy(id);
            game.create_entity().add_health(frame as i32);
        }
    }
}

#[test]
fn frames_that_are_dropped_unread_leave_the_rest_as_they_were() {
    let short = record_with(Recorder::new().memory(1 << 20), 150, crowd(1)).unwrap();
    assert!((60..130).contains(short.frames().start()), "{short:?}");
    assert_eq!(difference(&short, &record_with(Recorder::new(), 150, crowd(1)).unwrap()), None);
}

#[test]
fn writes_that_change_nothing_cost_no_frames() {
    let recording = record_with(Recorder::new().memory(1 << 20), 300, crowd(0)).unwrap();
    assert_eq!(recording.frames(), 0..=300);
}

#[test]
fn nor_do_such_writes_if_they_are_seldom_or_if_one_frame_has_very_many() {
    let mut sweep = crowd(0);
    let seldom = move |game: &mut BattleContext, frame| {
        if frame % 10 == 1 {
            sweep(game, frame);
        }
    };
    let recording = record_with(Recorder::new().memory(1 << 20), 700, seldom).unwrap();
    assert_eq!(recording.frames(), 0..=700);

    let ((mut game, mut systems), mut recorder) = (battle::new(), Recorder::new().memory(1 << 20));
    game.create_batch((0..2000).map(|_| (Health(1),)));
    for _ in 0..25 {
        systems = systems.add(|game: &mut BattleContext| {
            game.query_mut::<&mut Health>().for_each(|_| ());
        });
    }
    for _ in 0..5 {
        recorder.frame(&mut game, &mut systems);
        systems.execute(&mut game);
    }
    assert_eq!(recorder.recording(&mut game).unwrap().frames(), 0..=5);
}

#[test]
fn a_game_that_outgrows_the_memory_stops_the_recording_in_that_frame() {
    let grow = |game: &mut BattleContext, frame| {
        if frame <= 20 {
            game.create_batch((0..1000).map(|_| (Health(1),)));
        }
    };
    let error = record_with(Recorder::new().memory(1 << 20), 100, grow).unwrap_err();
    let frame = error.split(['e', ':']).find_map(|it| it.trim().parse::<u32>().ok());
    assert!(frame.is_some_and(|frame| (8..=12).contains(&frame)), "{error}");
}

#[test]
fn a_recording_is_the_same_however_often_it_was_looked_at() {
    let bytes = |looks: bool| {
        let ((mut game, mut systems), mut recorder) = (battle::new(), Recorder::new());
        for _ in 0..10 {
            recorder.frame(&mut game, &mut systems);
            systems.execute(&mut game);
            looks.then(|| recorder.recording(&mut game).unwrap());
        }
        recorder.recording(&mut game).unwrap().to_bytes().unwrap()
    };
    assert!(bytes(true) == bytes(false));
}

#[test]
fn following_records_one_entity() {
    let follow = |name: &str, fault: fn(&mut BattleContext, u64)| {
        record_with(Recorder::new().follow(named(&battle::new().0, name)), 5, fault).unwrap()
    };
    let hurt: fn(&mut BattleContext, u64) = |game, _| hurt_hare(game);
    assert_eq!(difference(&follow("wolf", |_, _| {}), &follow("wolf", hurt)), None);
    let found = difference(&follow("hare", |_, _| {}), &follow("hare", hurt)).unwrap();
    assert_eq!(
        found,
        "frame 1, `battle/fault`: BattleEntity(0v1) differs in `health`: 10 against 9"
    );
    let error = record(5).diff(&follow("hare", hurt)).unwrap_err().to_string();
    assert!(error.contains("do not follow the same entities"), "{error}");
}

context!(Brittle);

/// Its `Serialize` fails at 1, and panics above.
#[derive(Component, Deserialize)]
#[context(Brittle)]
struct Fuse(u8);

impl Serialize for Fuse {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            0 => to.serialize_newtype_struct("Fuse", &0_u8),
            1 => Err(serde::ser::Error::custom("blown")),
            _ => panic!("burnt"),
        }
    }
}

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Brittle)]
struct Stock(HashMap<u8, u8>);

#[test]
fn the_order_of_a_hash_map_does_not_count() {
    let record = || {
        let (mut game, mut recorder) = (BrittleContext::new(), Recorder::new());
        recorder.frame(&mut game, &mut Feature::<BrittleContext>::new("none"));
        game.create_with((Stock((0..40).zip(0..).collect()),));
        recorder.recording(&mut game).unwrap()
    };
    assert_eq!(difference(&record(), &record()), None);
}

#[test]
fn a_failure_stops_the_recording_and_not_the_game() {
    type Fault = fn(&mut BrittleContext);
    let cases: [(Fault, &str); 3] = [
        (|game| _ = game.create_entity().add_fuse(1), "blown"),
        (|game| _ = game.create_entity().add_fuse(2), "panicked: burnt"),
        (|game| *game = BrittleContext::new(), "replaced"),
    ];
    for (fault, words) in cases {
        let (mut game, mut recorder) = (BrittleContext::new(), Recorder::new());
        game.create_entity().add_fuse(0);
        let mut systems = Feature::new("game").add(fault);
        assert!(recorder.recording(&mut game).unwrap_err().to_string().contains("call `frame`"));
        for _ in 0..3 {
            recorder.frame(&mut game, &mut systems);
            systems.execute(&mut game);
        }
        let error = recorder.recording(&mut game).unwrap_err().to_string();
        assert!(error.contains("stopped in frame 1") && error.contains(words), "{error}");
    }
}

#[test]
fn too_little_memory_is_a_clear_error() {
    let error = record_with(Recorder::new().memory(100), 2, |_, _| {}).unwrap_err();
    assert!(error.contains("the present state alone") && error.contains("raise the limit"));
    let crowd = |game: &mut BattleContext, _| {
        game.create_batch((0..1000).map(|_| (Position { x: 0.0 },)));
    };
    let error = record_with(Recorder::new().memory(8 * 1024), 2, crowd).unwrap_err();
    assert!(error.contains("stopped in frame 1: one frame takes"), "{error}");
}

#[test]
fn the_fixture_loads_and_is_written_as_it_was() {
    let (bytes, recording) =
        (std::fs::read(FIXTURE).unwrap(), Recording::from_file(FIXTURE).unwrap());
    assert_eq!(recording.frames(), 0..=10);
    assert_eq!(recording.to_bytes().unwrap(), bytes);
    assert_eq!(recording.diff(&record(10)).unwrap(), None);
    assert_eq!(recording.diff(&faulty(2, hurt_hare)).unwrap().unwrap().frame, 2);
}

#[test]
fn what_is_not_a_sound_recording_gets_an_error_that_names_the_cause() {
    let sound = std::fs::read(FIXTURE).unwrap();
    let with = |at: usize, bytes: &[u8]| [&sound[..at], bytes, &sound[at + bytes.len()..]].concat();
    let cases = [
        (Vec::new(), "not a recording"),
        (b"{\"format\": 2}".to_vec(), "not a recording"),
        (sound[..20].to_vec(), "cut short"),
        (sound[..sound.len() - 1].to_vec(), "cut short"),
        ([&sound[..], b"\n"].concat(), "after its end"),
        ([&sound[..6], &sound[7..]].concat(), "line endings"),
        (with(8, &[2]), "has format 2, and this release reads only format 1"),
        (with(12, &[0xff; 8]), "at most 1 GiB"),
        (with(100, &[!sound[100]]), "checksum"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bad.ecsrec");
    for (bytes, words) in cases {
        std::fs::write(&path, &bytes).unwrap();
        let error = Recording::from_file(&path).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("bad.ecsrec"), "{error}");
        assert!(Recording::from_bytes(&bytes).unwrap_err().to_string().contains(words));
    }
    let error = record(1).to_file(folder.path().join("no/such")).unwrap_err().to_string();
    assert!(error.contains("cannot write") && error.contains("such"), "{error}");
}

/// The checksum is put right each time, so that the damage reaches the reader.
#[test]
fn damage_is_refused_or_gives_a_recording_that_works() {
    let sound = std::fs::read(FIXTURE).unwrap();
    let original = Recording::from_bytes(&sound).unwrap();
    let (mut random, mut refused) = (fastrand::Rng::with_seed(18), 0);
    for _ in 0..2000 {
        let mut body = sound[HEAD_BYTES..].to_vec();
        for _ in 0..random.u8(1..4) {
            let at = random.usize(..body.len());
            match random.u8(..5) {
                0 => body[at] = random.u8(..),
                1 => body[at] = random.u8(..4),
                2 => _ = body.remove(at),
                3 => body.insert(at, random.u8(..)),
                _ => drop(body.splice(at..=at, [0xff, 0xff, 0xff, 0xff, 0x0f])),
            }
        }
        let [length, hash] = [body.len() as u64, xxh3_64(&body)].map(u64::to_le_bytes);
        match Recording::from_bytes(&[&sound[..12], &length, &hash, &body].concat()) {
            Ok(recording) => {
                _ = (recording.diff(&original), recording.unrecorded());
                assert_eq!(reloaded(&recording).diff(&recording).unwrap(), None);
            }
            Err(error) => {
                assert!(error.to_string().starts_with("the recording is damaged: "), "{error}");
                refused += 1;
            }
        }
    }
    assert!((1000..1950).contains(&refused), "{refused}");
}

fn program() -> Command {
    Command::new(env!("CARGO_BIN_EXE_ecs-recording"))
}

#[test]
fn the_program_compares_two_files() {
    let folder = tempfile::tempdir().unwrap();
    let other = folder.path().join("other.ecsrec");
    record(3).to_file(&other).unwrap();
    faulty(2, hurt_hare).to_file(&other).unwrap();
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    let run = |arguments: &[&str]| {
        let output = program().args(arguments).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
        )
    };
    let same = "no difference in frames 0 to 10\nnot recorded: Battle.sprite\n";
    assert_eq!(run(&["diff", FIXTURE, FIXTURE]), (0, same.into()));
    let line = "frame 2, `battle/fault`: BattleEntity(0v1) differs in `health`: 10 against 9\n";
    assert_eq!(run(&["diff", FIXTURE, other.to_str().unwrap()]), (1, line.into()));
    for (arguments, words) in
        [(&["show", "missing"][..], "cannot read \"missing\""), (&[], "Usage")]
    {
        let (status, text) = run(arguments);
        assert!(status == 2 && text.contains(words), "{text}");
    }
}

struct Viewer(Child);

impl Drop for Viewer {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn the_program_shows_a_file_behind_the_same_guards() {
    let mut viewer =
        Viewer(program().args(["show", FIXTURE]).stderr(Stdio::piped()).spawn().unwrap());
    let mut line = String::new();
    BufReader::new(viewer.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    let client = Client::at(line.trim().strip_prefix("Inspector: ").unwrap());
    assert!(client.host.starts_with("127.0.0.1:"));
    assert_eq!(client.op("status")["contexts"], json!([{ "name": "Battle", "entities": 3 }]));
    crate::time_travel::assert_the_death_can_be_traced(&client);

    client.refused(json!({ "op": "systems" }), "no game is running");
    assert_eq!(client.post(r#"{"op":"go_back","frame":1}"#).status, 403);
    crate::guards::assert_recording_routes_are_guarded(&client);
}
