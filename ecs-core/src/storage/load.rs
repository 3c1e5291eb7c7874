//! The storage's part of a load: it takes over whole id tables and whole columns.

use super::churn::{Churn, Kind};
use super::filing::Schedule;
use super::place::{MAX_UNFILED, Place};
use super::{Column, Entities, Storage};
use crate::base::id::RawId;
use std::mem;
use std::num::NonZeroU32;

/// The holders of one component, by index, each with its value.
pub(crate) struct Rows {
    pub indices: Vec<u32>,
    pub values: Column,
}

impl Entities {
    /// `generations` has zero for each dead index, and `free` lists ids last first. A dead index
    /// that it lacks is retired.
    ///
    /// # Errors
    /// The first of `free` whose index is out of range, alive or repeated.
    pub fn from_parts(mut generations: Vec<u32>, free: Vec<RawId>) -> Result<Self, RawId> {
        for &id in &free {
            match generations.get_mut(id.index as usize) {
                Some(generation @ 0) => *generation = 1,
                _ => return Err(id),
            }
        }
        let retired = generations.iter().filter(|&&generation| generation == 0).count();
        free.iter().for_each(|id| generations[id.index as usize] = 0);
        Ok(Self { generations, free, retired, ..Self::default() })
    }

    /// The ids to issue next, last first.
    pub fn free(&self) -> &[RawId] {
        &self.free
    }
}

impl Storage {
    /// Takes over a table of ids, in which every entity that lives here must live too.
    pub fn adopt_entities(&mut self, entities: Entities) {
        assert!(self.entities.len() == 0 || self.entities.iter().all(|id| entities.contains(id)));
        assert!(entities.extent() <= super::MAX_ENTITIES);
        let reach = self.reach.max(entities.extent());
        // First, since its size can overflow, and no entity may live without a row.
        self.members.bits.resize(reach);
        self.births
            .note(entities.iter().filter(|&id| !self.entities.contains(id)).map(|id| id.index));
        self.entities = entities;
        self.demote_sparse_pools();
        self.set_reach(reach);
    }

    /// Uses up a living id that has no components, and of which no watcher has heard.
    pub fn use_up(&mut self, id: RawId) {
        assert!(self.quick_destroy(id));
    }

    /// Comes before a load that replaces the entities. It forgets all that decides an order, so that
    /// what follows depends only on what is loaded.
    pub fn forget_orders(&mut self) {
        for slot in 0..self.pools.len() {
            if self.pools[slot].values.filed > 0 {
                self.unfile_pool(slot, Kind::ShortLived);
            }
            self.pools[slot].churn = Churn::new(self.pools[slot].info());
            self.refresh(slot);
        }
        self.drop_empty_families();
        self.schedule = Schedule::default();
        self.births.start_branch();
    }

    /// Gives living entities a component that they lack, in unfiled rows.
    pub fn append(&mut self, slot: usize, Rows { indices, mut values }: Rows) {
        assert!(values.info() == self.pools[slot].info() && values.len == indices.len());
        self.consider_promoting(slot, indices.len());
        let Self { pools, entities, members, .. } = self;
        let (pool, generations) = (&mut pools[slot], entities.generations());
        let start = pool.unfiled.len();
        assert!(indices.len() <= MAX_UNFILED - start, "a pool has room for 2^31 values");
        pool.unfiled.reserve(indices.len());
        if start > 0 {
            pool.values.unfiled.reserve(indices.len());
        }
        for run in indices.chunk_by(|a, b| a.wrapping_add(1) == *b) {
            let span = run[0] as usize..run[0] as usize + run.len();
            let lives = |run: &&[u32]| run.iter().fold(true, |all, &at| all & (at != 0));
            let is_new = match pool.sparse.flat.get(span.clone()) {
                Some(entries) => entries.iter().fold(true, |all, &at| all & (at == Place::NONE)),
                None => run.iter().all(|&index| !pool.contains(index)),
            };
            let Some(generations) = generations.get(span.clone()).filter(lives).filter(|_| is_new)
            else {
                // The pool is half filled, and no unwinding code may see it.
                for done in pool.unfiled.drain(start..) {
                    pool.sparse.set(done.index, Place::NONE);
                    members.remove(done.index, slot, pool.bit);
                }
                unreachable!("a loaded component has living holders, each once");
            };
            let first = Place::unfiled(pool.unfiled.len());
            pool.unfiled.extend(run.iter().zip(generations).map(|(&index, &generation)| RawId {
                index,
                generation: NonZeroU32::new(generation).unwrap_or(NonZeroU32::MIN),
            }));
            if let Some(entries) = pool.sparse.flat.get_mut(span.clone()) {
                entries.iter_mut().enumerate().for_each(|(at, entry)| *entry = first.plus(at));
                members.bits.set_column(pool.bit, span);
            } else {
                for (at, &index) in run.iter().enumerate() {
                    pool.sparse.set(index, first.plus(at));
                    members.add(index, slot, pool.bit);
                }
            }
        }
        match start {
            0 => mem::swap(&mut pool.values.unfiled, &mut values),
            _ => pool.values.unfiled.append(&mut values),
        }
        pool.refresh();
        self.schedule.added += u64::from(pool.churn.is_stable()) * indices.len() as u64;
    }

    /// The ids, and each pool that is not empty, in order of name.
    pub fn dismantle(mut self) -> (Entities, Vec<Rows>) {
        let columns = self.take_columns();
        (mem::take(&mut self.entities), columns)
    }

    /// Leaves the storage fit only to be dropped.
    pub(super) fn take_columns(&mut self) -> Vec<Rows> {
        let mut columns = Vec::new();
        for slot in self.by_name.clone().into_iter().map(|slot| slot as usize) {
            if self.pools[slot].len() > 0 {
                self.unfile_pool(slot, Kind::ShortLived);
                let pool = &mut self.pools[slot];
                let empty = Column::new(pool.info());
                let indices = pool.unfiled.drain(..).map(|id| id.index).collect();
                columns
                    .push(Rows { indices, values: mem::replace(&mut pool.values.unfiled, empty) });
            }
        }
        columns
    }
}
