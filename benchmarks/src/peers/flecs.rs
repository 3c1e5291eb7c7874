//! flecs through its Rust binding: cached queries, bulk creation, an `OnSet` observer.
//!
//! `SPARSE` marks Poisoned `DontFragment`, which stores it in a sparse set. `SLICES` moves entities
//! with [`advance_flat`] over each table's columns. The bytes row is skipped because the C core
//! does not use Rust's allocator.

use crate::data::*;
use crate::workloads::{Peer, Workload};
use bytemuck::{Pod, Zeroable};
use flecs_ecs::prelude::*;
use std::cell::Cell;
use std::rc::Rc;

#[derive(Component, Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Position(Vec3);
#[derive(Component, Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Velocity(Vec3);
#[derive(Component, Clone)]
struct Health(i32);
#[derive(Component)]
struct Poisoned(Poison);
#[derive(Component)]
struct Frozen;
#[derive(Component)]
struct Extra<const I: u32>(#[expect(dead_code)] u32);

pub struct Flecs<const SPARSE: bool, const SLICES: bool> {
    moving: Query<(&'static mut Position, &'static Velocity)>,
    poisoned: Query<(&'static mut Poisoned, &'static mut Health)>,
    living: Query<(&'static Health, &'static Position)>,
    observed: Rc<Cell<u64>>,
    /// Last, so that the queries are dropped before it.
    world: World,
}

fn column<T>(n: u32, value: impl Fn(u32) -> T) -> Vec<T> {
    (0..n).map(value).collect()
}

impl<const SPARSE: bool, const SLICES: bool> Peer for Flecs<SPARSE, SLICES> {
    type Id = Entity;

    fn runs(workload: Workload) -> bool {
        match (SPARSE, SLICES) {
            (true, _) => matches!(workload, Workload::AddRemove | Workload::Frame),
            (false, true) => workload.moves(),
            (false, false) => workload != Workload::Bytes,
        }
    }

    fn new(workload: Workload) -> Self {
        let world = World::new();
        if SPARSE {
            world.component::<Poisoned>().add_trait::<flecs::DontFragment>();
        }
        let moving = {
            let mut moving = world.query();
            if workload == Workload::IterateMixed {
                moving.without(Frozen);
            }
            moving.set_cached().build()
        };
        let poisoned = world.query().set_cached().build();
        let living = world.query().set_cached().build();
        Self { moving, poisoned, living, observed: Rc::default(), world }
    }

    fn spawn_movers(&mut self, n: u32) {
        let p = column(n, |s| Position(position(s)));
        let v = column(n, |s| Velocity(velocity(s)));
        self.world.entity_bulk(n).set(&p).set(&v).build();
    }

    fn spawn_mixed(&mut self, plan: &Mixed) {
        let mut entities = Vec::new();
        for (slot, &mask) in (0..).zip(&plan.masks) {
            let entity = self.world.entity().set(Position(position(slot)));
            for_each_extra!(mask, I => entity.set(Extra::<I>(slot)));
            if mask & FROZEN != 0 {
                entity.add(Frozen);
            }
            entities.push(entity);
        }
        for &slot in &plan.movers {
            entities[slot as usize].set(Velocity(velocity(slot)));
        }
    }

    fn add_extra(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| _ = self.world.entity_from_id(id).set(Extra::<0>(0)));
    }

    fn start_tracking(&mut self) {
        let sum = Rc::clone(&self.observed);
        let mut observer = self.world.observer::<flecs::OnSet, &Health>();
        observer.each(move |h| sum.set(sum.get() + h.0 as u64));
    }

    fn spawn(&mut self, slots: impl Iterator<Item = u32>, mut keep: impl FnMut(u32, Entity)) {
        for s in slots {
            let entity = self.world.entity();
            entity.set(Position(position(s))).set(Velocity(velocity(s))).set(Health(health(s)));
            keep(s, entity.id());
        }
    }

    /// The call takes slices, so filling them is part of its time.
    fn spawn_batch(&mut self, n: u32) {
        let p = column(n, |s| Position(position(s)));
        let v = column(n, |s| Velocity(velocity(s)));
        let h = column(n, |s| Health(health(s)));
        self.world.entity_bulk(n).set(&p).set(&v).set(&h).build();
    }

    fn destroy(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| self.world.entity_from_id(id).destruct());
    }

    fn poison(&mut self, targets: impl Iterator<Item = (Entity, Poison)>) {
        targets.for_each(|(id, x)| _ = self.world.entity_from_id(id).set(Poisoned(x)));
    }

    fn cure(&mut self, ids: &[Entity]) {
        let poisoned = self.world.component_id::<Poisoned>();
        ids.iter().for_each(|&id| _ = self.world.entity_from_id(id).remove(poisoned));
    }

    fn movement(&mut self) {
        if !SLICES {
            return self.moving.each(|(p, v)| advance(&mut p.0, &v.0));
        }
        self.moving.run(|mut tables| {
            while tables.next() {
                let mut positions = tables.field_mut::<Position>(0);
                advance_flat(positions.as_mut_slice(), tables.field::<Velocity>(1).as_slice());
            }
        });
    }

    /// `new` built the query without Frozen.
    fn movement_unfrozen(&mut self) {
        self.movement();
    }

    fn random_get(&mut self, ids: &[Entity]) -> u64 {
        let entities = ids.iter().map(|&id| self.world.entity_from_id(id));
        entities.map(|e| e.get::<(&Position, &Health)>(|(p, h)| read(&p.0, h.0))).sum()
    }

    fn react(&mut self, writes: &[(Entity, i32)]) -> u64 {
        for &(id, value) in writes {
            self.world.entity_from_id(id).assign(Health(value));
        }
        self.observed.take()
    }

    fn tick_poison(&mut self, expired: &mut Vec<Entity>) {
        self.poisoned.each_entity(|entity, (poisoned, h)| {
            if poisoned.0.tick(&mut h.0) {
                expired.push(entity.id());
            }
        });
    }

    fn find_dead(&mut self, dead: &mut Vec<(Entity, u32)>) {
        self.living.each_entity(|entity, (h, p)| {
            if h.0 <= 0 {
                dead.push((entity.id(), slot_of(&p.0)));
            }
        });
    }

    fn digest(&mut self, digest: &mut Digest) {
        type Row<'a> = (&'a Position, Option<&'a Velocity>, Option<&'a Health>);
        self.world.each_entity::<Row>(|entity, (p, v, h)| {
            let x = entity.try_get::<&Poisoned>(|x| x.0);
            digest.entity(&p.0, v.map(|v| v.0), h.map(|h| h.0), x);
        });
    }
}
