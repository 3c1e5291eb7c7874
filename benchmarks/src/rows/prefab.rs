//! Spawns of a prefab of one entity, and of a parent with four children. Each entity has a position,
//! a velocity and a health.
//!
//! A contender whose name ends in `_each` spawns the copies one by one, and any other all at once.

use crate::data::N;
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample};

const SPAWNS: u32 = N / 10;
/// A sample is the mean of this many fresh worlds. A batch takes some tens of microseconds, so one
/// alone would mostly show what the contender before it left in the caches.
const WORLDS: u32 = 8;

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    [("prefab", 0), ("prefab_five", 4)].map(|(name, children)| row(name, children)).into()
}

fn mean(sample: impl Fn() -> Sample) -> Sample {
    let sum = (1..WORLDS).map(|_| sample().value).sum::<f64>();
    let last = sample();
    Sample { value: (sum + last.value) / f64::from(WORLDS), ..last }
}

fn row(name: &'static str, children: u32) -> Row {
    let ours = |route| move |scale| mean(|| ours::sample(SPAWNS * scale, children, route));
    #[cfg(feature = "flecs")]
    let flecs = |is_bulk| move |scale| mean(|| flecs::sample(SPAWNS * scale, children, is_bulk));
    let row = Row::new(name, "ns/spawn")
        .contender("ours", Role::Ours, ours(ours::Route::Batch))
        .contender("ours_each", Role::Reference, ours(ours::Route::Each))
        .contender("create_batch", Role::Reference, ours(ours::Route::CreateBatch))
        .target("ours", 1.5, Against::Contender("create_batch"))
        .compare("ours_each", Against::Contender("create_batch"));
    #[cfg(feature = "flecs")]
    let row = row
        .contender("flecs", Role::Peer, flecs(true))
        .contender("flecs_each", Role::Peer, flecs(false))
        .target("ours", 1.0, Against::BestPeer)
        .target("ours_each", 1.0, Against::Contender("flecs_each"));
    row
}

mod ours {
    use super::{Sample, Stopwatch};
    use ecs_core::prelude::*;
    use ecs_core::{ChildOf, prefab::Prefab};

    context!(Yard);

    #[derive(Component, Clone)]
    #[context(Yard)]
    struct Position([f32; 3]);

    #[derive(Component, Clone)]
    #[context(Yard)]
    struct Velocity([f32; 3]);

    #[derive(Component, Clone)]
    #[context(Yard)]
    struct Health(u32);

    #[derive(Clone, Copy)]
    pub enum Route {
        Batch,
        Each,
        /// The same entities, with no prefab.
        CreateBatch,
    }

    fn body(health: u32) -> (Position, Velocity, Health) {
        (Position([1.0; 3]), Velocity([2.0; 3]), Health(health))
    }

    fn create(yard: &mut YardContext, count: u32, children: u32) -> Vec<YardEntity> {
        let parents = yard.create_batch((0..count).map(|_| body(100)));
        for nth in 0..children {
            yard.create_batch(parents.iter().map(|&parent| (body(nth), ChildOf::new(parent))));
        }
        parents
    }

    pub fn sample(count: u32, children: u32, route: Route) -> Sample {
        let (mut yard, mut watch) = (YardContext::new(), Stopwatch::default());
        let original = create(&mut yard, 1, children);
        let prefab = Prefab::extract(&yard, &original).expect("its components are `Clone`");
        yard.destroy_all();
        watch.time(|| match route {
            Route::Batch => _ = prefab.spawn_batch(&mut yard, count as usize),
            Route::Each => (0..count).for_each(|_| _ = prefab.spawn(&mut yard)),
            Route::CreateBatch => _ = create(&mut yard, count, children),
        });
        let bodies = yard.query::<(YardEntity, &Position, &Velocity, &Health)>();
        let checksum = bodies.iter().map(|(id, position, velocity, health)| {
            let links = u64::from(yard.parent_of(id).is_some());
            (position.0[0] + velocity.0[0]) as u64 + u64::from(health.0) + links
        });
        Sample { value: watch.nanos_per(count), checksum: checksum.sum() }
    }
}

#[cfg(feature = "flecs")]
mod flecs {
    use super::{Sample, Stopwatch};
    use flecs_ecs::prelude::*;

    #[derive(Component, Clone)]
    struct Position([f32; 3]);

    #[derive(Component, Clone)]
    struct Velocity([f32; 3]);

    #[derive(Component, Clone)]
    struct Health(u32);

    pub fn sample(count: u32, children: u32, is_bulk: bool) -> Sample {
        let (world, mut watch) = (World::new(), Stopwatch::default());
        let body = |health| {
            world.prefab().set(Position([1.0; 3])).set(Velocity([2.0; 3])).set(Health(health))
        };
        let prefab = body(100);
        (0..children).for_each(|nth| _ = body(nth).child_of(prefab));
        watch.time(|| match is_bulk {
            true => _ = world.entity_bulk(count).add_id((flecs::IsA::ID, prefab)).build(),
            false => (0..count).for_each(|_| _ = world.entity().is_a(prefab)),
        });
        let mut checksum = 0;
        world.each_entity::<(&Position, &Velocity, &Health)>(
            |entity, (position, velocity, health)| {
                let links = u64::from(entity.parent().is_some());
                checksum += (position.0[0] + velocity.0[0]) as u64 + u64::from(health.0) + links;
            },
        );
        Sample { value: watch.nanos_per(count), checksum }
    }
}
