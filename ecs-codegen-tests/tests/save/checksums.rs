//! Checksums, and the difference between two snapshots.

use crate::world::*;
use ecs_core::prelude::*;

fn wolf(game: &mut GameContext) -> GameEntityMut<'_> {
    game.entity_mut(game.entity_with_name("wolf").unwrap())
}

/// The number is part of the save format: it is the same on every platform, in every release.
#[test]
fn the_checksum_is_the_hash_of_the_postcard_save_in_format_1() {
    let mut bytes = include_bytes!("fixtures/format-1.postcard").to_vec();
    // The version follows the mark and the format.
    assert_eq!(std::mem::replace(&mut bytes[9], 0), 3);
    let (contexts, hash) = (sample_with_family(), xxhash_rust::xxh3::xxh3_64(&bytes));
    assert_eq!(contexts.checksum(), Ok(hash));
    assert_eq!(contexts.snapshot().unwrap().checksum(), Ok(hash));
}

#[test]
fn each_change_alters_it_and_is_found_by_a_diff() {
    type Change = fn(&mut GameContext);
    let cases: [(Change, &str); 6] = [
        (
            |game| _ = wolf(game).replace_health(4),
            "2v1) differs in `health`: Health(-3) against Health(4)",
        ),
        (|game| _ = wolf(game).set_frozen(true), "2v1) differs in `frozen`: none against Frozen"),
        (|game| _ = wolf(game).remove_team().remove_plan(), "2v1) differs in `plan`"),
        (|game| wolf(game).destroy(), "2v1) differs: alive as 2v1 against not alive"),
        (|game| game.create_entity().destroy(), "is to be issued"),
        (
            |game| {
                game.replace_score(1);
                wolf(game).replace_team(9);
            },
            "2v1) differs in `team`",
        ),
    ];
    let before = sample().game.snapshot().unwrap();
    for (change, expected) in cases {
        let mut game = sample().game;
        change(&mut game);
        assert_ne!(game.checksum(), before.checksum());
        let difference = before.diff(&game.snapshot().unwrap()).unwrap().unwrap().to_string();
        assert!(difference.contains(expected), "{difference}");
    }
}

#[test]
fn layout_transients_and_the_bits_of_a_nan_do_not() {
    let (mut plain, mut other) = (sample().game, sample().game);
    wolf(&mut plain).replace_position(f32::NAN, 0.0);
    wolf(&mut other).replace_position(-f32::NAN, 0.0).add_view(1);
    other.sort_by_key::<Health, _>(|health| -health.0);
    assert_eq!(plain.checksum(), other.checksum());
    assert_eq!(plain.snapshot().unwrap().diff(&other.snapshot().unwrap()), Ok(None));
}
