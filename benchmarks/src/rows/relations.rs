//! Many-to-one relations, against bevy's relationships: make them, walk from each target to its
//! holders, and destroy the targets with their holders.

use crate::data::{N, Rng};
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample};

const HOLDERS_PER_TARGET: u32 = 10;

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let row = Row::new("relate", "ns/relation")
        .contender("ours", Role::Ours, |scale| ours::sample(N * scale))
        .contender("bevy", Role::Peer, |scale| bevy::sample(N * scale));
    vec![row.target("ours", 0.8, Against::BestPeer)]
}

/// For each holder, the position of its target.
fn choices(holders: u32) -> Vec<usize> {
    let mut rng = Rng::default();
    (0..holders).map(|_| rng.below(holders / HOLDERS_PER_TARGET) as usize).collect()
}

mod ours {
    use super::{HOLDERS_PER_TARGET, Sample, Stopwatch, choices};
    use ecs_core::prelude::*;

    context!(Depot);

    #[derive(Component)]
    #[context(Depot)]
    struct Weight(u32);

    #[derive(Component)]
    #[context(Depot)]
    struct OwnedBy(#[relation(on_destroy = destroy)] DepotEntity);

    pub fn sample(n: u32) -> Sample {
        let (mut depot, choices, mut watch) =
            (DepotContext::new(), choices(n), Stopwatch::default());
        let targets = depot.create_batch((0..n / HOLDERS_PER_TARGET).map(|at| (Weight(at),)));
        let holders = depot.create_batch((0..n).map(|at| (Weight(at),)));
        let mut checksum = 0;
        watch.time(|| {
            for (&holder, &choice) in holders.iter().zip(&choices) {
                depot.entity_mut(holder).add_owned_by(targets[choice]);
            }
            for (target, factor) in targets.iter().zip(1..) {
                for &holder in depot.entities_with_owned_by(target) {
                    checksum += u64::from(depot.entity(holder).weight().0) * factor;
                }
            }
            targets.iter().for_each(|&target| depot.destroy(target));
        });
        Sample { value: watch.nanos_per(n), checksum: checksum + depot.len() as u64 }
    }
}

mod bevy {
    use super::{HOLDERS_PER_TARGET, Sample, Stopwatch, choices};
    use bevy_ecs::prelude::*;

    #[derive(Component)]
    struct Weight(u32);

    #[derive(Component)]
    #[relationship(relationship_target = Owns)]
    struct OwnedBy(Entity);

    #[derive(Component)]
    #[relationship_target(relationship = OwnedBy, linked_spawn)]
    struct Owns(Vec<Entity>);

    pub fn sample(n: u32) -> Sample {
        let (mut world, choices, mut watch) = (World::new(), choices(n), Stopwatch::default());
        let targets = Vec::from_iter(world.spawn_batch((0..n / HOLDERS_PER_TARGET).map(Weight)));
        let holders = Vec::from_iter(world.spawn_batch((0..n).map(Weight)));
        let (mut weights, mut checksum) = (world.query::<&Weight>(), 0);
        watch.time(|| {
            for (&holder, &choice) in holders.iter().zip(&choices) {
                world.entity_mut(holder).insert(OwnedBy(targets[choice]));
            }
            let weights = weights.query(&world);
            for (&target, factor) in targets.iter().zip(1..) {
                for &holder in world.get::<Owns>(target).map_or(&[][..], |owns| &owns.0) {
                    checksum += u64::from(weights.get(holder).expect("it has one").0) * factor;
                }
            }
            targets.iter().for_each(|&target| _ = world.despawn(target));
        });
        Sample {
            value: watch.nanos_per(n),
            checksum: checksum + weights.iter(&world).count() as u64,
        }
    }
}
