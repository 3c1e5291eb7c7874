//! bevy_ecs, on a bare `World` with cached `QueryState`s and no scheduler.
//!
//! The plain variant uses table storage, `for_each` and `Changed<T>`. `ALT` opts in to
//! flattened contiguous iteration that bypasses change ticks, sparse-set storage for Poisoned,
//! `despawn_all`, and an observer in place of `Changed<T>`. `SUMMARY` gives Health a summary tick,
//! and finds its changes by contiguous iteration, which skips unchanged tables.

use crate::data::*;
use crate::workloads::{Peer, Workload};
use bevy_ecs::change_detection::ContiguousRef;
use bevy_ecs::component::{Mutable, StorageType};
use bevy_ecs::prelude::*;
use bevy_ecs::query::ArchetypeFilter;
use bytemuck::{Pod, Zeroable};

#[derive(Component, Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Position(Vec3);
#[derive(Component, Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Velocity(Vec3);
#[derive(Component)]
struct Frozen;
#[derive(Component)]
struct Extra<const I: u32>(#[expect(dead_code)] u32);
#[derive(Resource)]
struct Observed(u64);

struct Health<const SUMMARY: bool>(i32);

impl<const SUMMARY: bool> Component for Health<SUMMARY> {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    const HAS_SUMMARY_TICK: bool = SUMMARY;
    type Mutability = Mutable;
}

struct Poisoned<const ALT: bool>(Poison);

impl<const ALT: bool> Component for Poisoned<ALT> {
    const STORAGE_TYPE: StorageType = if ALT { StorageType::SparseSet } else { StorageType::Table };
    type Mutability = Mutable;
}

type Moving = (&'static mut Position, &'static Velocity);

pub struct Bevy<const ALT: bool, const SUMMARY: bool = false> {
    moving: QueryState<Moving>,
    unfrozen: QueryState<Moving, Without<Frozen>>,
    poisoned: QueryState<(Entity, &'static mut Health<SUMMARY>, &'static mut Poisoned<ALT>)>,
    living: QueryState<(Entity, &'static Health<SUMMARY>, &'static Position)>,
    readable: QueryState<(&'static Position, &'static Health<SUMMARY>)>,
    writable: QueryState<&'static mut Health<SUMMARY>>,
    changed: QueryState<&'static Health<SUMMARY>, Changed<Health<SUMMARY>>>,
    with_ticks: QueryState<Ref<'static, Health<SUMMARY>>>,
    world: World,
}

fn bundle<const SUMMARY: bool>(slot: u32) -> (Position, Velocity, Health<SUMMARY>) {
    (Position(position(slot)), Velocity(velocity(slot)), Health(health(slot)))
}

fn advance_all<F: ArchetypeFilter>(mut query: Query<Moving, F>, contiguous: bool) {
    if contiguous {
        for (mut positions, velocities) in query.contiguous_iter_mut().unwrap() {
            advance_flat(positions.bypass_change_detection(), velocities);
        }
    } else {
        query.iter_mut().for_each(|(mut p, v)| advance(&mut p.0, &v.0));
    }
}

/// The sum of the changed Healths in one table.
fn sum_changed<const SUMMARY: bool>(table: ContiguousRef<Health<SUMMARY>>) -> u64 {
    let (healths, ticks) = ContiguousRef::split(table);
    if ticks.summary_tick_is_changed() == Some(false) {
        return 0;
    }
    let rows = healths.iter().zip(ticks.is_changed_iter());
    rows.map(|(health, is_changed)| if is_changed { health.0 as u64 } else { 0 }).sum()
}

impl<const ALT: bool, const SUMMARY: bool> Peer for Bevy<ALT, SUMMARY> {
    type Id = Entity;

    fn runs(workload: Workload) -> bool {
        use Workload::*;
        if SUMMARY {
            return workload.reacts();
        }
        !(ALT && matches!(workload, Spawn | SpawnBatch | Destroy | RandomGet | Bytes))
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
            with_ticks: world.query(),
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
                |on: On<Insert<Health<SUMMARY>>>,
                 healths: Query<&Health<SUMMARY>>,
                 mut sum: ResMut<Observed>| {
                    sum.0 += healths.get(on.entity).unwrap().0 as u64;
                },
            );
        }
        self.world.clear_trackers();
    }

    fn spawn(&mut self, slots: impl Iterator<Item = u32>, mut keep: impl FnMut(u32, Entity)) {
        slots.for_each(|slot| keep(slot, self.world.spawn(bundle::<SUMMARY>(slot)).id()));
    }

    fn spawn_batch(&mut self, n: u32) {
        self.world.spawn_batch((0..n).map(bundle::<SUMMARY>));
    }

    fn destroy(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.world.despawn(id));
    }

    /// `despawn_all` takes a filter and no ids. It does the same here, since `ids` is every entity.
    fn destroy_batch(&mut self, ids: &[Entity]) {
        if ALT {
            self.world.despawn_all::<With<Position>>();
        } else {
            self.destroy(ids.iter().copied());
        }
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
            self.world
                .insert_batch(writes.iter().map(|&(id, value)| (id, Health::<SUMMARY>(value))));
            return std::mem::take(&mut self.world.resource_mut::<Observed>().0);
        }
        let mut query = self.writable.query_mut(&mut self.world);
        writes.iter().for_each(|&(id, value)| query.get_mut(id).unwrap().0 = value);
        let sum = if SUMMARY {
            self.with_ticks.contiguous_iter(&self.world).unwrap().map(sum_changed).sum()
        } else {
            self.changed.iter(&self.world).map(|h| h.0 as u64).sum()
        };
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
        let mut rows = (self.world).query::<(
            &Position,
            Option<&Velocity>,
            Option<&Health<SUMMARY>>,
            Option<&Poisoned<ALT>>,
        )>();
        for (p, v, h, x) in rows.iter(&self.world) {
            digest.entity(&p.0, v.map(|v| v.0), h.map(|h| h.0), x.map(|x| x.0));
        }
    }
}
