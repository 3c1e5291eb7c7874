//! A server that runs for a long time ends with the memory that it had when warm.
//!
//! `ECS_SOAK_FRAMES` sets the number of frames after the warm-up.

use ecs_codegen_tests::support::setting;
use ecs_core::prelude::*;
use fastrand::Rng;
use std::any::Any;
use std::collections::VecDeque;

/// The spikes and the switches repeat after this many frames.
const PERIOD: u64 = 500;
/// Over how many periods the memory is read, when warm and at the end.
const SAMPLES: usize = 4;
const DEFAULT_FRAMES: u64 = 10_000;
/// A random game can still take a list to a new peak. This does not grow with the run.
const TOLERATED_BYTES: i64 = 16_000;

context!(Game);

/// The frames that are left to live.
#[derive(Component, Clone)]
#[context(Game)]
#[component(event(self, any, added, removed))]
struct Life(u32);

#[derive(Component, Clone)]
#[context(Game)]
struct Name(#[primary_index] String);

/// Its keys move on, and never come back.
#[derive(Component, Clone)]
#[context(Game)]
struct Wave(#[index(ordered)] u64);

#[derive(Component, Clone)]
#[context(Game)]
#[component(cleanup = remove)]
struct Hit;

#[derive(Clone)]
struct Died;

#[derive(Contexts, Default)]
struct Server {
    game: GameContext,
    #[contexts(skip)]
    frame: u64,
    #[contexts(skip)]
    reactions: usize,
}

fn spawn() -> impl FnMut(&mut Server) {
    let mut rng = Rng::with_seed(1);
    move |Server { game, frame, .. }| {
        let count = if *frame % PERIOD == 100 { 600 } else { rng.u32(..5) };
        let mut previous = None;
        for number in 0..count {
            let mut entity = game.create_entity();
            entity.add_life(rng.u32(1..20)).add_wave(*frame / 4).set_hit(rng.bool());
            entity.add_name(format!("unit {number} of frame {frame}"));
            if number % 4 == 0 {
                entity.add_life_listener(|_, _| {});
                entity.add_any_life_removed_listener(|_| {});
            }
            if let Some(parent) = previous.replace(entity.id()).filter(|_| number % 3 != 0) {
                entity.set_parent(parent);
            }
        }
    }
}

fn age(lives: QueryView<Game, &mut Life>) {
    lives.for_each(|life| life.0 -= 1);
}

fn reap(lives: QueryView<Game, (GameEntity, &Life)>, commands: &mut Commands<Game>) {
    lives.for_each(|(id, life)| {
        if life.0 == 0 {
            commands.destroy(id);
        }
    });
}

#[reactive(removed(Life))]
fn announce(game: &mut GameContext, entities: &[GameEntity]) {
    game.send_batch(entities.iter().map(|_| Died));
}

#[reactive(added(Life), entered(Hit))]
fn react(server: &mut Server, entities: &[GameEntity]) {
    server.reactions += entities.len();
}

/// Makes a handle in each frame, and drops it a few frames later.
fn replace_handles() -> impl FnMut(&mut Server) {
    let mut handles: VecDeque<Box<dyn Any + Send>> = VecDeque::new();
    let mut subscriptions = VecDeque::new();
    move |Server { game, frame, .. }| {
        handles.push_back(match *frame % 4 {
            0 => Box::new(game.create_reader::<Died>()),
            1 => Box::new(game.create_collector(GameMatcher::life().added_or_removed())),
            2 => Box::new(game.create_index(GameMatcher::wave(), |entity| entity.wave().0)),
            _ => Box::new(game.create_multi_key_index(GameMatcher::hit(), |_| 0..3)),
        });
        subscriptions.push_back(match *frame % 2 {
            0 => game.on_message(|_, _: &Died| {}),
            _ => game.get_group(GameMatcher::hit()).subscribe(game, |_| {}),
        });
        if handles.len() > 5 {
            handles.pop_front();
            assert!(game.unsubscribe(subscriptions.pop_front().unwrap()));
        }
    }
}

fn systems() -> Feature<Server> {
    Feature::new("server")
        .add(spawn())
        .add(Feature::<GameContext>::new("lives").parallel().add(age).add(reap))
        .add(announce)
        .add(Feature::new("never").run_if(|_: &Server| false).add(react))
        .add(Feature::new("seldom").run_if(|it: &Server| it.frame % PERIOD == 250).add(react))
        .add_named("disabled", react)
        .add_named("switched", react)
        .add(replace_handles())
        .add(|game: &mut GameContext| game.deliver_all())
        .add(GameContext::event_systems())
        .add(GameContext::cleanup_systems())
}

fn run(server: &mut Server, systems: &mut Feature<Server>, frames: u64) {
    for _ in 0..frames {
        server.frame += 1;
        match server.frame % PERIOD {
            50 => systems.disable("switched"),
            150 => systems.enable("switched"),
            200 => systems.try_add(Feature::<Server>::new("visitor").add(react)).unwrap(),
            300 => systems.remove(server, "visitor"),
            350 => systems.deactivate_reactive_systems(server),
            360 => systems.activate_reactive_systems(server),
            400 => {
                let snapshot = server.snapshot().unwrap();
                server.game.destroy_all();
                server.restore(&snapshot);
            }
            _ => {}
        }
        systems.execute(server);
        systems.cleanup(server);
    }
}

#[test]
fn memory_stays_as_it_was_when_warm() {
    let frames = setting("ECS_SOAK_FRAMES", DEFAULT_FRAMES).next_multiple_of(PERIOD);
    // Allocations are counted for one thread, so everything must happen on that one.
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let (mut server, mut systems) = (Server::default(), systems());
        let mut feature_that_never_runs = Feature::new("menu").add(react);
        feature_that_never_runs.initialize(&mut server);
        systems.disable("disabled");
        let mut held = 0;
        let mut bytes_after_a_period = || {
            let period = || run(&mut server, &mut systems, PERIOD);
            held += allocation_counter::measure(period).bytes_current;
            held
        };
        // Indices grow and shrink their tables, so each figure is taken over several periods.
        let warm_up: Vec<_> = (0..2 * SAMPLES).map(|_| bytes_after_a_period()).collect();
        let soak: Vec<_> = (0..frames / PERIOD).map(|_| bytes_after_a_period()).collect();
        let warm = warm_up.iter().rev().take(SAMPLES).max().unwrap();
        let end = soak.iter().rev().take(SAMPLES).min().expect("there is at least one frame");
        println!("{warm} bytes when warm, and {end} after {frames} more frames");
        assert!(end - warm < TOLERATED_BYTES, "{warm} bytes when warm, and then {soak:?}");
        assert!(server.reactions as u64 > frames && server.game.len() < 100);
    });
}
