//! No ECS: plain `Vec`s indexed by slot, with no generations and no liveness checks.
//!
//! `FLAT` moves everything with [`advance_flat`].

use crate::data::*;
use crate::workloads::{Peer, Workload};

#[derive(Default)]
pub struct Vecs<const FLAT: bool> {
    positions: Vec<Vec3>,
    velocities: Vec<Vec3>,
    healths: Vec<i32>,
    /// In `iterate_mixed`, the entities that match are stored first.
    unfrozen: usize,
    poisoned: Vec<(u32, Poison)>,
    /// Each slot's index in `poisoned`.
    poison_index: Vec<Option<u32>>,
    changed: Vec<u32>,
    is_changed: Vec<bool>,
}

impl<const FLAT: bool> Vecs<FLAT> {
    fn cure_one(&mut self, slot: u32) {
        let Some(index) = self.poison_index[slot as usize].take() else { return };
        self.poisoned.swap_remove(index as usize);
        if let Some(&(moved, _)) = self.poisoned.get(index as usize) {
            self.poison_index[moved as usize] = Some(index);
        }
    }
}

fn advance_all(positions: &mut [Vec3], velocities: &[Vec3], flat: bool) {
    if flat {
        advance_flat(positions, velocities);
    } else {
        positions.iter_mut().zip(velocities).for_each(|(p, v)| advance(p, v));
    }
}

impl<const FLAT: bool> Peer for Vecs<FLAT> {
    type Id = u32;

    fn runs(workload: Workload) -> bool {
        use Workload::*;
        if FLAT { workload.moves() } else { !matches!(workload, Destroy | DestroyBatch) }
    }

    fn new(_: Workload) -> Self {
        Self::default()
    }

    fn spawn_movers(&mut self, n: u32) {
        self.positions.extend((0..n).map(position));
        self.velocities.extend((0..n).map(velocity));
    }

    fn spawn_mixed(&mut self, plan: &Mixed) {
        let mut movers = plan.movers.clone();
        movers.sort_by_key(|&slot| plan.is_frozen(slot));
        self.unfrozen = movers.partition_point(|&slot| !plan.is_frozen(slot));
        let mut is_still = vec![true; plan.masks.len()];
        for slot in movers {
            is_still[slot as usize] = false;
            self.positions.push(position(slot));
            self.velocities.push(velocity(slot));
        }
        let still = (0..).zip(is_still).filter(|&(_, is_still)| is_still);
        self.positions.extend(still.map(|(slot, _)| position(slot)));
    }

    fn add_extra(&mut self, _: &[u32]) {}

    fn start_tracking(&mut self) {
        self.is_changed = vec![false; self.healths.len()];
    }

    fn spawn(&mut self, slots: impl Iterator<Item = u32>, mut keep: impl FnMut(u32, u32)) {
        for slot in slots {
            if slot as usize == self.positions.len() {
                self.positions.push(position(slot));
                self.velocities.push(velocity(slot));
                self.healths.push(health(slot));
            } else {
                self.positions[slot as usize] = position(slot);
                self.velocities[slot as usize] = velocity(slot);
                self.healths[slot as usize] = health(slot);
            }
            keep(slot, slot);
        }
    }

    fn spawn_batch(&mut self, n: u32) {
        self.spawn_movers(n);
        self.healths.extend((0..n).map(health));
    }

    /// Only for `frame`, where the respawn that follows overwrites the slot.
    fn destroy(&mut self, ids: impl Iterator<Item = u32>) {
        ids.for_each(|slot| self.cure_one(slot));
    }

    fn poison(&mut self, targets: impl Iterator<Item = (u32, Poison)>) {
        self.poison_index.resize(self.positions.len(), None);
        for (slot, poison) in targets {
            match &mut self.poison_index[slot as usize] {
                Some(index) => self.poisoned[*index as usize].1 = poison,
                vacant => {
                    *vacant = Some(self.poisoned.len() as u32);
                    self.poisoned.push((slot, poison));
                }
            }
        }
    }

    fn cure(&mut self, ids: &[u32]) {
        ids.iter().for_each(|&slot| self.cure_one(slot));
    }

    fn movement(&mut self) {
        advance_all(&mut self.positions, &self.velocities, FLAT);
    }

    fn movement_unfrozen(&mut self) {
        advance_all(&mut self.positions, &self.velocities[..self.unfrozen], FLAT);
    }

    fn random_get(&mut self, ids: &[u32]) -> u64 {
        ids.iter().map(|&i| read(&self.positions[i as usize], self.healths[i as usize])).sum()
    }

    fn react(&mut self, writes: &[(u32, i32)]) -> u64 {
        for &(slot, value) in writes {
            self.healths[slot as usize] = value;
            if !std::mem::replace(&mut self.is_changed[slot as usize], true) {
                self.changed.push(slot);
            }
        }
        let visit = |slot: u32| {
            self.is_changed[slot as usize] = false;
            self.healths[slot as usize] as u64
        };
        self.changed.drain(..).map(visit).sum()
    }

    fn tick_poison(&mut self, expired: &mut Vec<u32>) {
        for (slot, poison) in &mut self.poisoned {
            if poison.tick(&mut self.healths[*slot as usize]) {
                expired.push(*slot);
            }
        }
    }

    fn find_dead(&mut self, dead: &mut Vec<(u32, u32)>) {
        for (slot, &health) in self.healths.iter().enumerate() {
            if health <= 0 {
                dead.push((slot as u32, slot_of(&self.positions[slot])));
            }
        }
    }

    fn digest(&mut self, digest: &mut Digest) {
        for (i, p) in self.positions.iter().enumerate() {
            let index = self.poison_index.get(i).copied().flatten();
            let x = index.map(|index| self.poisoned[index as usize].1);
            digest.entity(p, self.velocities.get(i).copied(), self.healths.get(i).copied(), x);
        }
    }
}
