//! sparsey, with only the components a workload uses registered. It has no change tracking.
//!
//! `GROUPED` groups (Position, Velocity) always, and (Position, Velocity, Frozen) or
//! (Health, Poisoned) where the workload has those components.

use crate::data::*;
use crate::workloads::{Peer, Workload};
use sparsey::{Entity, World};

struct Position(Vec3);
struct Velocity(Vec3);
struct Health(i32);
struct Poisoned(Poison);
struct Frozen;
struct Extra<const I: u32>(#[expect(dead_code)] u32);

pub struct Sparsey<const GROUPED: bool>(World);

fn bundle(slot: u32) -> (Position, Velocity, Health) {
    (Position(position(slot)), Velocity(velocity(slot)), Health(health(slot)))
}

impl<const GROUPED: bool> Peer for Sparsey<GROUPED> {
    type Id = Entity;

    fn runs(workload: Workload) -> bool {
        !workload.reacts()
    }

    fn new(workload: Workload) -> Self {
        let mut builder = World::builder();
        builder.register::<Position>().register::<Velocity>().register::<Health>();
        if GROUPED {
            builder.add_group::<(Position, Velocity)>();
        }
        match workload {
            Workload::IterateMixed => {
                builder.register::<Frozen>();
                for_each_extra!(0xff, I => builder.register::<Extra<I>>());
                if GROUPED {
                    builder.add_group::<(Position, Velocity, Frozen)>();
                }
            }
            Workload::AddRemove | Workload::Frame => {
                builder.register::<Poisoned>();
                if GROUPED {
                    builder.add_group::<(Health, Poisoned)>();
                }
            }
            _ => {}
        }
        Self(builder.build())
    }

    fn spawn_movers(&mut self, n: u32) {
        self.0.extend((0..n).map(|s| (Position(position(s)), Velocity(velocity(s)))));
    }

    fn spawn_mixed(&mut self, plan: &Mixed) {
        let mut ids = Vec::new();
        for (slot, &mask) in (0..).zip(&plan.masks) {
            let id = self.0.create((Position(position(slot)),));
            for_each_extra!(mask, I => self.0.insert(id, (Extra::<I>(slot),)));
            if mask & FROZEN != 0 {
                self.0.insert(id, (Frozen,));
            }
            ids.push(id);
        }
        for &slot in &plan.movers {
            self.0.insert(ids[slot as usize], (Velocity(velocity(slot)),));
        }
    }

    fn add_extra(&mut self, ids: &[Entity]) {
        self.0.register::<Extra<0>>();
        ids.iter().for_each(|&id| _ = self.0.insert(id, (Extra::<0>(0),)));
    }

    fn start_tracking(&mut self) {
        unreachable!("skipped in `runs`")
    }

    fn spawn(&mut self, slots: impl Iterator<Item = u32>, mut keep: impl FnMut(u32, Entity)) {
        slots.for_each(|slot| keep(slot, self.0.create(bundle(slot))));
    }

    fn spawn_batch(&mut self, n: u32) {
        self.0.extend((0..n).map(bundle));
    }

    fn destroy(&mut self, ids: impl Iterator<Item = Entity>) {
        ids.for_each(|id| _ = self.0.destroy(id));
    }

    fn poison(&mut self, targets: impl Iterator<Item = (Entity, Poison)>) {
        targets.for_each(|(id, poison)| _ = self.0.insert(id, (Poisoned(poison),)));
    }

    fn cure(&mut self, ids: &[Entity]) {
        ids.iter().for_each(|&id| self.0.delete::<(Poisoned,)>(id));
    }

    fn movement(&mut self) {
        let mut query = self.0.query_all::<(&mut Position, &Velocity)>();
        if GROUPED {
            let (positions, velocities) = query.slice().unwrap();
            positions.iter_mut().zip(velocities).for_each(|(p, v)| advance(&mut p.0, &v.0));
        } else {
            query.for_each(|(p, v)| advance(&mut p.0, &v.0));
        }
    }

    /// Not `slice()`: with `exclude`, 0.13.4 returns the wrong rows (it drops the range's start).
    fn movement_unfrozen(&mut self) {
        let mut query = self.0.query_all::<(&mut Position, &Velocity)>().exclude::<&Frozen>();
        query.for_each(|(p, v)| advance(&mut p.0, &v.0));
    }

    fn random_get(&mut self, ids: &[Entity]) -> u64 {
        let (p, h) = (self.0.borrow::<Position>(), self.0.borrow::<Health>());
        ids.iter().map(|&id| read(&p[id].0, h[id].0)).sum()
    }

    fn react(&mut self, _: &[(Entity, i32)]) -> u64 {
        unreachable!("skipped in `runs`")
    }

    fn tick_poison(&mut self, expired: &mut Vec<Entity>) {
        self.0.for_each::<(Entity, &mut Health, &mut Poisoned)>(|(id, h, poisoned)| {
            if poisoned.0.tick(&mut h.0) {
                expired.push(id);
            }
        });
    }

    fn find_dead(&mut self, dead: &mut Vec<(Entity, u32)>) {
        let (p, healths) = (self.0.borrow::<Position>(), self.0.borrow::<Health>());
        for (&id, h) in healths.entities().iter().zip(healths.as_slice()) {
            if h.0 <= 0 {
                dead.push((id, slot_of(&p[id].0)));
            }
        }
    }

    fn digest(&mut self, digest: &mut Digest) {
        let poisoned = self.0.is_registered::<Poisoned>().then(|| self.0.borrow::<Poisoned>());
        type Row<'a> = (Entity, &'a Position, Option<&'a Velocity>, Option<&'a Health>);
        self.0.for_each::<Row>(|(id, p, v, h)| {
            let x = poisoned.as_ref().and_then(|view| view.get(id));
            digest.entity(&p.0, v.map(|v| v.0), h.map(|h| h.0), x.map(|x| x.0));
        });
    }
}
