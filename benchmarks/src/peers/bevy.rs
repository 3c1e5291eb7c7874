//! bevy_ecs, on a bare `World` with cached `QueryState`s and no scheduler.
//!
//! The plain variant uses table storage, `for_each` and `Changed<T>`. `ALT` opts in to
//! contiguous iteration that bypasses change ticks, sparse-set storage for Poisoned, and an
//! observer in place of `Changed<T>`.

use crate::data::*;
use crate::workloads::{Peer, Workload};
use bevy_ecs::component::{Mutable, StorageType};
use bevy_ecs::prelude::*;
use bevy_ecs::query::ArchetypeFilter;

#[derive(Component)]
struct Position(Vec3);
#[derive(Component)]
struct Velocity(Vec3);
#[derive(Component)]
struct Health(i32);
#[derive(Component)]
struct Frozen;
#[derive(Component)]
struct Extra<const I: u32>(#[expect(dead_code)] u32);
#[derive(Resource)]
struct Observed(u64);

struct Poisoned<const ALT: bool>(Poison);

impl<const ALT: bool> Component for Poisoned<ALT> {
    const STORAGE_TYPE: StorageType = if ALT { StorageType::SparseSet } else { StorageType::Table };
    type Mutability = Mutable;
}

type Moving = (&'static mut Position, &'static Velocity);

pub struct Bevy<const ALT: bool> {
    moving: QueryState<Moving>,
    unfrozen: QueryState<Moving, Without<Frozen>>,
    poisoned: QueryState<(Entity, &'static mut Health, &'static mut Poisoned<ALT>)>,
    living: QueryState<(Entity, &'static Health, &'static Position)>,
    readable: QueryState<(&'static Position, &'static Health)>,
    writable: QueryState<&'static mut Health>,
    changed: QueryState<&'static Health, Changed<Health>>,
    world: World,
}

fn bundle(slot: u32) -> (Position, Velocity, Health) {
    (Position(position(slot)), Velocity(velocity(slot)), Health(health(slot)))
}

fn advance_all<F: ArchetypeFilter>(mut query: Query<Moving, F>, contiguous: bool) {
    if contiguous {
        for (mut positions, velocities) in query.contiguous_iter_mut().unwrap() {
            let positions = positions.bypass_change_detection();
            positions.iter_mut().zip(velocities).for_each(|(p, v)| advance(&mut p.0, &v.0));
        }
    } else {
        query.iter_mut().for_each(|(mut p, v)| advance(&mut p.0, &v.0));
    }
}

impl<const ALT: bool> Peer for Bevy<ALT> {
    type Id = Entity;

    fn runs(workload: Workload) -> bool {
        use Workload::*;
        !(ALT
            && matches!(workload, Spawn | SpawnBatch | Destroy | DestroyBatch | RandomGet | Bytes))
    }

    fn new(_: Workload) -> Self {
        let mut world = World::new();
        Self {
            moving: world.query(),
            unfrozen: world.query_filtered(),
            poisoned: world.query(),
            living: world.query(),
            readable: world.query(),
            writable: world.query(),
            changed: world.query_filtered(),
            world,
        }
    }

    fn spawn_movers(&mut self, n: u32) {
        self.world.spawn_batch((0..n).map(|s| (Position(position(s)), Velocity(velocity(s)))));
    }

    fn spawn_mixed(&mut self, plan: &Mixed) {
        let mut ids = Vec::new();
        for (slot, &mask) in (0..).zip(&plan.masks) {
            let mut entity = self.world.spawn(Position(position(slot)));
            for_each_extra!(mask, I => entity.insert(Extra::<I>(slot)));
            if mask & FROZEN != 0 {
                entity.insert(Frozen);
            }
            ids.push(entity.id());
        }
        for &slot in &plan.movers {
            self.world.entity_mut(ids[slot as usize]).insert(Velocity(velocity(slot)));
        }
    }

    fn add_extra(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.entity_mut(id).insert(Extra::<0>(0)));
    }

    fn start_tracking(&mut self) {
        if ALT {
            self.world.insert_resource(Observed(0));
            self.world.add_observer(
                |on: On<Insert<Health>>, healths: Query<&Health>, mut sum: ResMut<Observed>| {
                    sum.0 += healths.get(on.entity).unwrap().0 as u64;
                },
            );
        }
        self.world.clear_trackers();
    }

    fn spawn(&mut self, slots: impl Iterator<Item = u32>, mut keep: impl FnMut(u32, Entity)) {
        slots.for_each(|slot| keep(slot, self.world.spawn(bundle(slot)).id()));
    }

    fn spawn_batch(&mut self, n: u32) {
        self.world.spawn_batch((0..n).map(bundle));
    }

    fn destroy(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.world.despawn(id));
    }

    fn poison(&mut self, targets: impl Iterator<Item = (Entity, Poison)>) {
        self.world.insert_batch(targets.map(|(id, poison)| (id, Poisoned::<ALT>(poison))));
    }

    fn cure(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.entity_mut(id).remove::<Poisoned<ALT>>());
    }

    fn movement(&mut self) {
        advance_all(self.moving.query_mut(&mut self.world), ALT);
    }

    fn movement_unfrozen(&mut self) {
        advance_all(self.unfrozen.query_mut(&mut self.world), ALT);
    }

    fn random_get(&mut self, ids: &[Entity]) -> u64 {
        let query = self.readable.query(&self.world);
        ids.iter().map(|&id| query.get(id).unwrap()).map(|(p, h)| read(&p.0, h.0)).sum()
    }

    fn react(&mut self, writes: &[(Entity, i32)]) -> u64 {
        if ALT {
            self.world.insert_batch(writes.iter().map(|&(id, value)| (id, Health(value))));
            return std::mem::take(&mut self.world.resource_mut::<Observed>().0);
        }
        let mut query = self.writable.query_mut(&mut self.world);
        writes.iter().for_each(|&(id, value)| query.get_mut(id).unwrap().0 = value);
        let sum = self.changed.iter(&self.world).map(|h| h.0 as u64).sum();
        self.world.clear_trackers();
        sum
    }

    fn tick_poison(&mut self, expired: &mut Vec<Entity>) {
        self.poisoned.iter_mut(&mut self.world).for_each(|(id, mut h, mut poisoned)| {
            if poisoned.0.tick(&mut h.0) {
                expired.push(id);
            }
        });
    }

    fn find_dead(&mut self, dead: &mut Vec<(Entity, u32)>) {
        self.living.iter(&self.world).for_each(|(id, h, p)| {
            if h.0 <= 0 {
                dead.push((id, slot_of(&p.0)));
            }
        });
    }

    fn digest(&mut self, digest: &mut Digest) {
        let mut rows =
            (self.world)
                .query::<(&Position, Option<&Velocity>, Option<&Health>, Option<&Poisoned<ALT>>)>();
        for (p, v, h, x) in rows.iter(&self.world) {
            digest.entity(&p.0, v.map(|v| v.0), h.map(|h| h.0), x.map(|x| x.0));
        }
    }
}
