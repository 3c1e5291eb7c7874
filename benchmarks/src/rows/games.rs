//! The whole-game rows, with our target in each. The games are in `src/games/`.

use crate::games::aged::{Battle, Mix, World};
#[cfg(feature = "bevy")]
use crate::games::bevy::{Bevy, Variant};
use crate::games::hecs::Hecs;
use crate::games::ours::Ours;
#[cfg(feature = "bevy")]
use crate::games::reactive::bevy::Observers;
use crate::games::reactive::ours::Entitas;
use crate::games::reactive::{Reactions, Reactive};
use crate::games::rollback::{Memcpy, Rollback, Snapshots};
use crate::games::{P99, Plan, Playthrough};
use crate::options::Options;
use crate::row::Against::{BestPeer, Contender};
use crate::row::{Role, Row, Sampler};

/// The name, the entities and the rounds of each size of `aged`.
const SIZES: [(&str, u32, usize); 4] = [
    ("aged_2k", 2_000, 31),
    ("aged_20k", 20_000, 15),
    ("aged_100k", 100_000, 21),
    ("aged_1m", 1_000_000, 3),
];
const USUAL_SIZE: u32 = 100_000;

super::rows!(Games, rows);

fn rows(options: &Options) -> Vec<Row> {
    let plan = |entities| Plan {
        entities,
        // Either is longer than the longest Life, so every short-lived entity has been replaced.
        age: if options.short { 130 } else { 300 },
        frames: 64,
        times_systems: options.systems,
    };
    let mut rows = match options.entities {
        Some(entities) => vec![aged("aged", plan(entities))],
        None => SIZES.map(|(name, size, rounds)| aged(name, plan(size)).rounds(rounds)).into(),
    };
    let plan = plan(options.entities.unwrap_or(USUAL_SIZE));
    rows.extend([motley(plan), aged_reactive(plan), aged_rollback(plan)]);
    rows
}

fn row(name: &'static str) -> Row {
    Row { scales: false, ..Row::new(name, "ns/entity") }
}

fn battle<W: World>(
    world: fn() -> W,
    mix: Mix,
    plan: Plan,
) -> impl Fn(u32) -> Playthrough<Battle<W>> {
    move |_| Playthrough::new(Battle::new(world(), mix, plan.entities), plan)
}

/// A row with the contenders that `aged` and `motley` share.
fn battles(name: &'static str, mix: Mix, plan: Plan) -> Row {
    let row = row(name)
        .stateful_contender("ours", Role::Ours, battle(Ours::<false>::default, mix, plan))
        .stateful_contender("ours_for", Role::Ours, battle(Ours::<true>::default, mix, plan))
        .stateful_contender("hecs", Role::Peer, battle(Hecs::<false>::default, mix, plan))
        .stateful_contender("hecs_slices", Role::Peer, battle(Hecs::<true>::default, mix, plan));
    #[cfg(feature = "bevy")]
    let row = {
        let bevy = |world| battle(world, mix, plan);
        row.stateful_contender("bevy", Role::Peer, bevy(|| Bevy::new(Variant::Plain)))
            .stateful_contender("bevy_slices", Role::Peer, bevy(|| Bevy::new(Variant::Slices)))
    };
    row
}

fn aged(name: &'static str, plan: Plan) -> Row {
    battles(name, Mix::Aged, plan)
        .target("ours", 1.0, BestPeer)
        .target("ours_for", 1.2, Contender("ours"))
        .detail_target(P99, 1.25)
}

fn motley(plan: Plan) -> Row {
    let row = battles("motley", Mix::Motley, plan).target("ours", 0.7, BestPeer).rounds(5);
    #[cfg(feature = "bevy")]
    let row = {
        let sparse = battle(|| Bevy::new(Variant::SparseHit), Mix::Motley, plan);
        row.stateful_contender("bevy_sparse", Role::Peer, sparse)
    };
    row
}

fn reactive<R: Reactions>(world: R::World, plan: Plan) -> impl Sampler {
    Playthrough::new(Reactive::<R>::new(world, plan.entities), plan)
}

fn aged_reactive(plan: Plan) -> Row {
    let row = row("aged_reactive")
        .stateful_contender("ours", Role::Ours, move |_| {
            reactive::<Entitas<false>>(Ours::default(), plan)
        })
        .stateful_contender("ours_groups", Role::Ours, move |_| {
            reactive::<Entitas<true>>(Ours::default(), plan)
        })
        .target("ours", 0.8, BestPeer)
        .rounds(5);
    #[cfg(feature = "bevy")]
    let row = {
        let bevy = |variant| move |_| reactive::<Observers>(Bevy::new(variant), plan);
        row.stateful_contender("bevy", Role::Peer, bevy(Variant::Plain)).stateful_contender(
            "bevy_slices",
            Role::Peer,
            bevy(Variant::TrackedSlices),
        )
    };
    row
}

fn aged_rollback(plan: Plan) -> Row {
    let plan = Plan { frames: 16, ..plan };
    row("aged_rollback")
        .stateful_contender("ours", Role::Ours, move |_| Rollback::<Snapshots>::new(plan))
        .stateful_contender("memcpy", Role::Plain, move |_| Rollback::<Memcpy>::new(plan))
        .target("ours", 3.0, Contender("memcpy"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::measure::{Rounds, measure};

    #[test]
    fn every_contender_plays_the_same_games() {
        let arguments = ["--entities=3000", "--short", "--systems"].map(String::from);
        for row in rows(&Options::parse(arguments.into_iter()).unwrap()) {
            let measurement = measure(&row, 1, Rounds { timed: 1, warm_up: false }).unwrap();
            assert_eq!(measurement.figures.len(), row.contenders.len(), "{}", row.name);
        }
    }
}
