//! Random operations on a context and on a naive model of it, which must agree after every step.
//!
//! A run is a series of episodes, each decided by one seed. Every other episode is run again with
//! nobody reading the context between steps, and must give the same ids and orders.
//!
//! | Variable | Meaning |
//! |---|---|
//! | `ECS_MODEL_SEED` | The seed of the first episode; the next has the next number |
//! | `ECS_MODEL_OPS` | How many operations the tests make between them, at least |
//! | `ECS_MODEL_TRACE` | If set, each operation is printed before it is made |
#![allow(missing_docs, missing_debug_implementations)]

mod calls;
mod check;
mod components;
mod composition;
mod episode;
mod items;
mod kinds;
mod ledger;
mod logic;
mod ops;
mod queries;
mod recover;
mod reference;

use ecs_codegen_tests::support::setting;
use episode::{Episode, Size, Tally};
use std::hash::{DefaultHasher, Hash, Hasher};

const DEFAULT_OPS: u64 = 20_000;

/// Runs episodes of one size until they have made their share of the operations, and have
/// taken the paths that only some episodes take. `share` is in thousandths.
fn run(size: Size, share: u64) {
    let wanted = (setting("ECS_MODEL_OPS", DEFAULT_OPS) * share).div_ceil(1000);
    let (first, mut tally) = (setting("ECS_MODEL_SEED", 1), Tally::default());
    let mut seed = first;
    let mut digest = DefaultHasher::new();
    let missed_paths = |tally: &Tally| {
        let unaligned = size == Size::Looping && tally.realignments == 0;
        let deltas = if cfg!(feature = "serde") { tally.deltas } else { 1 };
        let counts = [tally.panics, tally.replays, tally.links, tally.messages, deltas];
        let inexact = cfg!(feature = "serde") && tally.exact_loads == 0;
        let unreached = |(state, &steps): (&&str, &u64)| steps == 0 && size_for(state) == size;
        let missed = match size {
            // A step takes so long in these worlds that only a long run can be asked for more.
            Size::Paged => wanted >= 500 && (counts[..2].contains(&0) || inexact),
            _ => counts.contains(&0) || unaligned || inexact,
        };
        wanted >= 20 * share && (missed || tally.states.iter().any(unreached))
    };
    while tally.operations < wanted || (missed_paths(&tally) && tally.operations < 20 * wanted) {
        let watched = Episode::play(size, seed, true, &mut tally);
        watched.hash(&mut digest);
        if seed.is_multiple_of(2) {
            let unread = Episode::play(size, seed, false, &mut Tally::default());
            let step = watched.iter().zip(&unread).position(|(a, b)| a != b);
            assert_eq!(step, None, "reading changed an order: ECS_MODEL_SEED={seed}");
        }
        seed += 1;
    }
    println!("{size:?} worlds, seeds {first}..{seed}: {tally:?}");
    // `.ci/aarch64` compares this line between platforms.
    println!("digest of the orders in {size:?} worlds: {:016x}", digest.finish());
    assert!(!missed_paths(&tally), "the run missed whole paths: {tally:?}");
}

/// The worlds that must reach a state of the storage.
fn size_for(state: &str) -> Size {
    match state {
        "a family of several pages" => Size::Paged,
        "a filed pool beyond the first word" | "a rare pool that is filed" => Size::Wide,
        "a component that is filed again" => Size::Looping,
        _ => Size::Large,
    }
}

#[test]
fn small_worlds_agree_with_the_model() {
    run(Size::Small, 869);
}

#[test]
fn large_worlds_agree_with_the_model() {
    run(Size::Large, 60);
}

#[test]
fn worlds_that_are_looped_over_agree_with_the_model() {
    run(Size::Looping, 40);
}

#[test]
fn wide_worlds_agree_with_the_model() {
    run(Size::Wide, 30);
}

#[test]
fn worlds_of_several_pages_agree_with_the_model() {
    run(Size::Paged, 1);
}
