//! shipyard: views borrowed once per loop. Health is tracked only in the react workloads.

use crate::data::*;
use crate::workloads::{Peer, Workload};
use shipyard::{
    Component, Delete, EntitiesView, EntitiesViewMut, EntityId, Get, IntoIter, View, ViewMut,
    World, track,
};

#[derive(Component)]
struct Position(Vec3);
#[derive(Component)]
struct Velocity(Vec3);
#[derive(Component)]
struct Health(i32);
#[derive(Component)]
struct Poisoned(Poison);
#[derive(Component)]
struct Frozen;
#[derive(Component)]
struct Extra<const I: u32>(#[expect(dead_code)] u32);

pub struct Shipyard(World);

fn bundle(slot: u32) -> (Position, Velocity, Health) {
    (Position(position(slot)), Velocity(velocity(slot)), Health(health(slot)))
}

impl Shipyard {
    fn view<T: Component>(&self) -> View<'_, T> {
        self.0.borrow::<View<T>>().unwrap()
    }

    fn view_mut<T: Component>(&self) -> ViewMut<'_, T> {
        self.0.borrow::<ViewMut<T>>().unwrap()
    }
}

impl Peer for Shipyard {
    type Id = EntityId;

    fn new(_: Workload) -> Self {
        Self(World::new())
    }

    fn spawn_movers(&mut self, n: u32) {
        self.0.bulk_add_entity((0..n).map(|s| (Position(position(s)), Velocity(velocity(s)))));
    }

    fn spawn_mixed(&mut self, plan: &Mixed) {
        let mut ids = Vec::new();
        for (slot, &mask) in (0..).zip(&plan.masks) {
            let id = self.0.add_entity(Position(position(slot)));
            for_each_extra!(mask, I => self.0.add_component(id, Extra::<I>(slot)));
            if mask & FROZEN != 0 {
                self.0.add_component(id, Frozen);
            }
            ids.push(id);
        }
        for &slot in &plan.movers {
            self.0.add_component(ids[slot as usize], Velocity(velocity(slot)));
        }
    }

    fn add_extra(&mut self, ids: &[EntityId]) {
        ids.iter().for_each(|&id| self.0.add_component(id, Extra::<0>(0)));
    }

    fn start_tracking(&mut self) {
        self.0.track_modification::<Health>();
    }

    fn spawn(&mut self, slots: impl Iterator<Item = u32>, mut keep: impl FnMut(u32, EntityId)) {
        let mut entities = self.0.borrow::<EntitiesViewMut>().unwrap();
        let mut p = self.view_mut::<Position>();
        let mut v = self.view_mut::<Velocity>();
        let mut h = self.view_mut::<Health>();
        slots.for_each(|s| keep(s, entities.add_entity((&mut p, &mut v, &mut h), bundle(s))));
    }

    fn spawn_batch(&mut self, n: u32) {
        self.0.bulk_add_entity((0..n).map(bundle));
    }

    fn destroy(&mut self, ids: impl Iterator<Item = EntityId>) {
        let mut storages = self.0.all_storages_mut().unwrap();
        ids.for_each(|id| _ = storages.delete_entity(id));
    }

    fn poison(&mut self, targets: impl Iterator<Item = (EntityId, Poison)>) {
        let entities = self.0.borrow::<EntitiesView>().unwrap();
        let mut poisoned = self.view_mut::<Poisoned>();
        targets.for_each(|(id, x)| entities.add_component(id, &mut poisoned, Poisoned(x)));
    }

    fn cure(&mut self, ids: &[EntityId]) {
        let mut poisoned = self.view_mut::<Poisoned>();
        ids.iter().for_each(|&id| _ = poisoned.delete(id));
    }

    fn movement(&mut self) {
        let (mut p, v) = (self.view_mut::<Position>(), self.view::<Velocity>());
        (&mut p, &v).iter().for_each(|(p, v)| advance(&mut p.0, &v.0));
    }

    fn movement_unfrozen(&mut self) {
        let (mut p, v) = (self.view_mut::<Position>(), self.view::<Velocity>());
        let frozen = self.view::<Frozen>();
        (&mut p, &v, !&frozen).iter().for_each(|(p, v, _)| advance(&mut p.0, &v.0));
    }

    fn random_get(&mut self, ids: &[EntityId]) -> u64 {
        let (p, h) = (self.view::<Position>(), self.view::<Health>());
        ids.iter().map(|&id| read(&p[id].0, h[id].0)).sum()
    }

    fn react(&mut self, writes: &[(EntityId, i32)]) -> u64 {
        let mut healths = self.0.borrow::<ViewMut<Health, track::Modification>>().unwrap();
        writes.iter().for_each(|&(id, value)| (&mut healths).get(id).unwrap().0 = value);
        let sum = healths.modified().iter().map(|h| h.0 as u64).sum();
        healths.clear_all_modified();
        sum
    }

    fn tick_poison(&mut self, expired: &mut Vec<EntityId>) {
        let (mut h, mut poisoned) = (self.view_mut::<Health>(), self.view_mut::<Poisoned>());
        (&mut h, &mut poisoned).iter().with_id().for_each(|(id, (h, poisoned))| {
            if poisoned.0.tick(&mut h.0) {
                expired.push(id);
            }
        });
    }

    fn find_dead(&mut self, dead: &mut Vec<(EntityId, u32)>) {
        let (p, h) = (self.view::<Position>(), self.view::<Health>());
        h.iter().with_id().for_each(|(id, h)| {
            if h.0 <= 0 {
                dead.push((id, slot_of(&p[id].0)));
            }
        });
    }

    /// Reads only storages that exist: borrowing one creates it, and each slows `destroy`.
    fn digest(&mut self, digest: &mut Digest) {
        use shipyard::all_storages::CustomStorageAccess;
        use shipyard::sparse_set::SparseSet;
        let all = self.0.all_storages().unwrap();
        let v = all.custom_storage::<SparseSet<Velocity>>().ok();
        let h = all.custom_storage::<SparseSet<Health>>().ok();
        let x = all.custom_storage::<SparseSet<Poisoned>>().ok();
        for (id, p) in self.view::<Position>().iter().with_id() {
            let v = v.as_deref().and_then(|set| Some(set.get(id).ok()?.0));
            let h = h.as_deref().and_then(|set| Some(set.get(id).ok()?.0));
            let x = x.as_deref().and_then(|set| Some(set.get(id).ok()?.0));
            digest.entity(&p.0, v, h, x);
        }
    }
}
