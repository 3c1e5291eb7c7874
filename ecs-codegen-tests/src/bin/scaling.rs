//! Checks that ten times as many watchers, receivers or systems cost about ten times as much,
//! that a journal costs no more among ten times as many entities, and that a hierarchy costs other
//! entities nothing.
//!
//! It runs itself under Valgrind, which counts instructions, so the load of the machine does not
//! matter. `.ci/scaling` installs Valgrind and runs it.
#![allow(missing_docs, missing_debug_implementations)]

use ecs_core::prelude::*;
use std::error::Error;
use std::process::Command;

const SIZES: [usize; 2] = [100, 1000];
/// Leaves room for a logarithmic factor. A quadratic operation approaches 100.
const LARGEST_RATIO: f64 = 16.0;

context!(Game);

#[derive(Component, Clone)]
#[context(Game)]
#[component(event(self, any))]
struct Score(usize);

#[derive(Component, Clone)]
#[context(Game)]
#[component(event(any))]
struct Frozen;

#[derive(Clone)]
struct Tick;

#[reactive(added(Score))]
fn react(_: &mut GameContext, _: &[GameEntity]) {}

/// Valgrind counts the instructions of each call of this function.
#[inline(never)]
fn measured(work: &mut dyn FnMut()) {
    work();
}

fn many<T>(count: usize, make: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(make).take(count).collect()
}

fn reactive_systems(count: usize) -> Feature<GameContext> {
    (0..count).fold(Feature::new("game"), |all, _| all.add(react))
}

/// Measures the second frame, since the first works out the schedule.
fn second_frame(game: &mut GameContext, mut systems: Feature<GameContext>) {
    game.create_entity().add_score(0);
    systems.execute(game);
    measured(&mut || systems.execute(game));
}

/// Takes a size, and calls `measured` once.
type Case = fn(&mut GameContext, usize);

const CASES: &[(&str, Case)] = &[
    ("one message to many subscribers", |game, count| {
        many(count, || game.on_message(|_, _: &Tick| {}));
        measured(&mut || game.send_now(Tick));
    }),
    ("subscribers to messages come and go", |game, count| {
        measured(&mut || {
            let ids = many(count, || game.on_message(|_, _: &Tick| {}));
            ids.into_iter().rev().for_each(|id| assert!(game.unsubscribe(id)));
        });
    }),
    ("one message to many readers", |game, count| {
        let mut readers = many(count, || game.create_reader::<Tick>());
        game.send(Tick);
        measured(&mut || readers.iter_mut().for_each(|it| assert_eq!(it.read(game).len(), 1)));
    }),
    ("readers leave one by one as messages come", |game, count| {
        let _slowest = game.create_reader::<Tick>();
        measured(&mut || {
            for reader in many(count, || game.create_reader::<Tick>()) {
                game.send(Tick);
                reader.clear(game);
            }
        });
    }),
    ("restoring many readers and indices", |game, count| {
        let _readers = many(count, || game.create_reader::<Tick>());
        let _indices = many(count, || game.create_index(GameMatcher::score(), |it| it.score().0));
        let snapshot = game.snapshot().expect("every component is `Clone`");
        measured(&mut || game.restore(&snapshot));
    }),
    ("destroying the owners of `any` listeners", |game, count| {
        many(count, || game.create_entity().add_any_score_listener(|_, _| {}));
        measured(&mut || game.destroy_all());
    }),
    ("removing the listeners of one entity", |game, count| {
        let mut entity = game.create_entity();
        let mut ids = many(count, || entity.add_score_listener(|_, _| {}));
        ids.extend(many(count, || entity.add_any_score_listener(|_, _| {})));
        measured(&mut || ids.drain(..).rev().for_each(|id| assert!(game.remove_listener(id))));
    }),
    ("events beside the listeners of another component", |game, count| {
        let mut events = GameContext::event_systems();
        many(count, || game.add_any_frozen_listener(|_| {}));
        game.create_batch((0..count).map(|score| (Score(score),)));
        measured(&mut || events.execute(game));
    }),
    ("group callbacks come and go", |game, count| {
        let group = game.get_group(GameMatcher::score());
        measured(&mut || {
            let ids = many(count, || group.subscribe(game, |_| {}));
            ids.into_iter().rev().for_each(|id| assert!(game.unsubscribe(id)));
            game.create_entity().add_score(0);
        });
    }),
    ("making indices", |game, count| {
        measured(&mut || {
            many(count, || game.create_index(GameMatcher::score(), |it| it.score().0));
        });
    }),
    ("many keys for one entity", |game, count| {
        let _index = game.create_multi_key_index(GameMatcher::score(), |it| 0..it.score().0);
        measured(&mut || {
            let ids = many(2, || game.create_entity().add_score(count).id());
            game.destroy_batch(ids);
        });
    }),
    ("adding systems", |_, count| measured(&mut || drop(reactive_systems(count)))),
    ("attaching reactive systems", |game, count| {
        let mut systems = reactive_systems(count);
        measured(&mut || systems.initialize(game));
    }),
    ("switching reactive systems off and on", |game, count| {
        let mut systems = reactive_systems(count);
        systems.initialize(game);
        measured(&mut || {
            systems.deactivate_reactive_systems(game);
            game.create_entity().add_score(0);
            systems.activate_reactive_systems(game);
        });
    }),
    ("a frame of one parallel stage of readers", |game, count| {
        let add = |all: Feature<_>, _| all.add(|_: QueryView<Game, &Score>| {});
        second_frame(game, (0..count).fold(Feature::new("game").parallel(), add));
    }),
    ("a frame of one parallel stage of writers", |game, count| {
        let add = |all: Feature<_>, _| all.add(|_: QueryView<Game, &mut Score>| {});
        second_frame(game, (0..count).fold(Feature::new("game").parallel(), add));
    }),
    ("a frame of many small parallel stages", |game, count| {
        let read = |_: QueryView<Game, &Score>| {};
        let add_stage = |all: Feature<_>, _| all.add(read).add(read).add(|_: &mut GameContext| {});
        second_frame(game, (0..count).fold(Feature::new("game").parallel(), add_stage));
    }),
];

/// Those whose cost must not depend on their size.
const FLAT_CASES: &[(&str, Case)] =
    &[("a few writes and a drain, among many entities", |game, count| {
        let ids = game.create_batch((0..10 * count).map(|_| (Frozen,)));
        let journal = game.create_journal();
        journal.drain(game).expect("a flag needs no serde");
        measured(&mut || {
            ids[..10].iter().for_each(|&id| _ = game.entity_mut(id).set_frozen(false));
            game.destroy(ids[10]);
            assert!(journal.drain(game).is_ok_and(|delta| delta.changes().count() == 11));
        });
    })];

/// Destroys entities that are in no hierarchy, among some that have or had a parent.
fn destroy_beside_links(game: &mut GameContext, links: usize, are_kept: bool) {
    let ids = game.create_batch((0..1000).map(|score| (Score(score),)));
    let others = game.create_batch((0..=links).map(|_| (Frozen,)));
    for &child in &others[1..] {
        game.entity_mut(child).set_parent(others[0]);
        if !are_kept {
            game.clear_parent(child);
        }
    }
    measured(&mut || ids.iter().for_each(|&id| game.destroy(id)));
}

/// Those that must cost the same with none of something and with many.
const UNRELATED_CASES: &[(&str, Case)] = &[
    ("destroying beside a hierarchy", |game, links| destroy_beside_links(game, links, true)),
    ("destroying after a hierarchy", |game, links| destroy_beside_links(game, links, false)),
];

/// Each case, with its two sizes and the largest ratio that passes.
fn cases() -> impl Iterator<Item = (&'static str, Case, [usize; 2], f64)> {
    let kinds = [
        (CASES, SIZES, LARGEST_RATIO),
        (FLAT_CASES, SIZES, 1.5),
        (UNRELATED_CASES, [0, 100], 1.05),
    ];
    kinds.into_iter().flat_map(|(cases, sizes, largest)| {
        cases.iter().map(move |&(name, case)| (name, case, sizes, largest))
    })
}

/// The number of instructions of each case at each size.
fn count_instructions() -> Result<Vec<f64>, Box<dyn Error>> {
    let program = std::env::current_exe()?;
    let counts = program.with_extension("callgrind");
    let status = Command::new("valgrind")
        .args(["--quiet", "--tool=callgrind", "--combine-dumps=yes"])
        .args(["--dump-before=scaling::measured", "--dump-after=scaling::measured"])
        .arg(format!("--callgrind-out-file={}", counts.display()))
        .arg(&program)
        .arg("--run-cases")
        .env("RAYON_NUM_THREADS", "1")
        .status()
        .map_err(|error| format!("cannot run valgrind: {error}"))?;
    if !status.success() {
        return Err(format!("the cases ended with {status}").into());
    }
    let text = std::fs::read_to_string(counts)?;
    let totals = text.lines().filter_map(|line| line.strip_prefix("totals: "));
    // Every other dump is of the set-up before a call. Zeroing the counts there would leave some.
    let totals = totals.skip(1).step_by(2).map(str::parse).collect::<Result<Vec<_>, _>>()?;
    assert_eq!(totals.len(), cases().count() * SIZES.len(), "Valgrind did not see each call");
    Ok(totals)
}

fn main() -> Result<(), Box<dyn Error>> {
    if std::env::args().any(|argument| argument == "--run-cases") {
        for (_, case, sizes, _) in cases() {
            sizes.into_iter().for_each(|size| case(&mut GameContext::new(), size));
        }
        return Ok(());
    }
    let mut failures = 0;
    for ((name, _, _, largest), counts) in cases().zip(count_instructions()?.chunks(SIZES.len())) {
        let ratio = counts[1] / counts[0];
        let failed = ratio > largest;
        println!("{ratio:5.2} times  {name}{}", if failed { "  FAILED" } else { "" });
        failures += usize::from(failed);
    }
    match failures {
        0 => Ok(()),
        _ => Err(format!("{failures} operations grow too fast").into()),
    }
}
