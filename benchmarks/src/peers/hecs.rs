//! hecs: prepared queries, views for access by id, column batches, `ChangeTracker`.
//!
//! `SLICES` moves entities with [`advance_flat`] over each archetype's columns.

use crate::data::*;
use crate::workloads::{Peer, Workload};
use bytemuck::{Pod, Zeroable};
use hecs::{Archetype, ChangeTracker, ColumnBatchType, Entity, PreparedQuery, Without, World};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Position(Vec3);
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Velocity(Vec3);
#[derive(Clone, PartialEq)]
struct Health(i32);
struct Poisoned(Poison);
struct Frozen;
struct Extra<const I: u32>(#[expect(dead_code)] u32);

type Moving = (&'static mut Position, &'static Velocity);

#[derive(Default)]
pub struct Hecs<const SLICES: bool> {
    world: World,
    moving: PreparedQuery<Moving>,
    unfrozen: PreparedQuery<Without<Moving, &'static Frozen>>,
    poisoned: PreparedQuery<(Entity, &'static mut Health, &'static mut Poisoned)>,
    living: PreparedQuery<(Entity, &'static Health, &'static Position)>,
    tracker: ChangeTracker<Health>,
}

fn advance_columns(archetype: &Archetype) {
    if let Some((mut p, v)) = archetype.get::<&mut Position>().zip(archetype.get::<&Velocity>()) {
        advance_flat(&mut p, &v);
    }
}

impl<const SLICES: bool> Peer for Hecs<SLICES> {
    type Id = Entity;

    fn runs(workload: Workload) -> bool {
        !SLICES || workload.moves()
    }

    fn new(_: Workload) -> Self {
        Self::default()
    }

    fn spawn_movers(&mut self, n: u32) {
        self.world.spawn_batch((0..n).map(|s| (Position(position(s)), Velocity(velocity(s)))));
    }

    fn spawn_mixed(&mut self, plan: &Mixed) {
        let mut ids = Vec::new();
        for (slot, &mask) in (0..).zip(&plan.masks) {
            let id = self.world.spawn((Position(position(slot)),));
            for_each_extra!(mask, I => self.world.insert_one(id, Extra::<I>(slot)).unwrap());
            if mask & FROZEN != 0 {
                self.world.insert_one(id, Frozen).unwrap();
            }
            ids.push(id);
        }
        for &slot in &plan.movers {
            self.world.insert_one(ids[slot as usize], Velocity(velocity(slot))).unwrap();
        }
    }

    fn add_extra(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.world.insert_one(id, Extra::<0>(0)).unwrap());
    }

    fn start_tracking(&mut self) {
        drop(self.tracker.track(&mut self.world));
    }

    fn spawn(&mut self, slots: impl Iterator<Item = u32>, mut keep: impl FnMut(u32, Entity)) {
        for s in slots {
            let bundle = (Position(position(s)), Velocity(velocity(s)), Health(health(s)));
            keep(s, self.world.spawn(bundle));
        }
    }

    fn spawn_batch(&mut self, n: u32) {
        let mut columns = ColumnBatchType::new();
        columns.add::<Position>().add::<Velocity>().add::<Health>();
        let batch = columns.into_batch(n);
        {
            let mut positions = batch.writer().unwrap();
            (0..n).for_each(|s| _ = positions.push(Position(position(s))));
            let mut velocities = batch.writer().unwrap();
            (0..n).for_each(|s| _ = velocities.push(Velocity(velocity(s))));
            let mut healths = batch.writer().unwrap();
            (0..n).for_each(|s| _ = healths.push(Health(health(s))));
        }
        self.world.spawn_column_batch(batch.build().unwrap());
    }

    fn destroy(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| self.world.despawn(id).unwrap());
    }

    fn poison(&mut self, targets: impl Iterator<Item = (Entity, Poison)>) {
        targets.for_each(|(id, poison)| self.world.insert_one(id, Poisoned(poison)).unwrap());
    }

    fn cure(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.remove_one::<Poisoned>(id));
    }

    fn movement(&mut self) {
        if SLICES {
            return self.world.archetypes().for_each(advance_columns);
        }
        self.moving.query_mut(&mut self.world).for_each(|(p, v)| advance(&mut p.0, &v.0));
    }

    fn movement_unfrozen(&mut self) {
        if SLICES {
            let unfrozen = self.world.archetypes().filter(|archetype| !archetype.has::<Frozen>());
            return unfrozen.for_each(advance_columns);
        }
        self.unfrozen.query_mut(&mut self.world).for_each(|(p, v)| advance(&mut p.0, &v.0));
    }

    fn random_get(&mut self, ids: &[Entity]) -> u64 {
        let view = self.world.view_mut::<(&Position, &Health)>();
        ids.iter().map(|&id| view.get(id).unwrap()).map(|(p, h)| read(&p.0, h.0)).sum()
    }

    fn react(&mut self, writes: &[(Entity, i32)]) -> u64 {
        {
            let mut view = self.world.view_mut::<&mut Health>();
            writes.iter().for_each(|&(id, value)| view.get_mut(id).unwrap().0 = value);
        }
        self.tracker.track(&mut self.world).changed().map(|(_, _, new)| new.0 as u64).sum()
    }

    fn tick_poison(&mut self, expired: &mut Vec<Entity>) {
        self.poisoned.query_mut(&mut self.world).for_each(|(id, h, poisoned)| {
            if poisoned.0.tick(&mut h.0) {
                expired.push(id);
            }
        });
    }

    fn find_dead(&mut self, dead: &mut Vec<(Entity, u32)>) {
        self.living.query_mut(&mut self.world).for_each(|(id, h, p)| {
            if h.0 <= 0 {
                dead.push((id, slot_of(&p.0)));
            }
        });
    }

    fn digest(&mut self, digest: &mut Digest) {
        type Row<'a> =
            (&'a Position, Option<&'a Velocity>, Option<&'a Health>, Option<&'a Poisoned>);
        for (p, v, h, x) in self.world.query_mut::<Row>() {
            digest.entity(&p.0, v.map(|v| v.0), h.map(|h| h.0), x.map(|x| x.0));
        }
    }
}
