//! The storage's part of a load: it takes over whole id tables and whole columns.

use super::pool::Order;
use super::sparse::NONE;
use super::{Column, Entities, Storage, align};
use crate::id::RawId;
use std::mem;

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
        self.entities = entities;
        self.demote_sparse_pools();
        self.set_reach(reach);
    }

    /// Uses up a living id that has no components, and of which no watcher has heard.
    pub fn burn(&mut self, id: RawId) {
        assert!(self.quick_destroy(id));
    }

    /// Forgets which queries have run, so that what follows does not depend on it.
    pub fn forget_queries(&mut self) {
        self.shapes = align::Shapes::default();
        for pool in self.pools.iter_mut().filter(|pool| pool.order != Order::Sorted) {
            pool.order = Order::Free;
        }
    }

    /// Gives living entities a component that they lack.
    pub fn append(&mut self, slot: usize, Rows { mut indices, mut values }: Rows) {
        assert!(values.info == self.pools[slot].info() && values.len == indices.len());
        if self.pools[slot].len() > 0 || !self.pools[slot].chains.is_empty() {
            self.reserve(slot, indices.len());
            let mut indices = indices.into_iter();
            return values.drain(|value| {
                let id = indices.next().and_then(|index| self.entities.at(index));
                self.insert(slot, id.expect("the entity lives"), value);
            });
        }
        self.consider_promoting(slot, indices.len());
        let Self { pools, entities, members, .. } = self;
        let (pool, generations) = (&mut pools[slot], entities.generations());
        indices.reserve_exact(values.capacity() - indices.len());
        let mut row = 0;
        for run in indices.chunk_by(|a, b| a.wrapping_add(1) == *b) {
            let span = run[0] as usize..run[0] as usize + run.len();
            let lives = |run: &[u32]| run.iter().fold(true, |all, &at| all & (at != 0));
            let is_new = match pool.sparse.flat.get(span.clone()) {
                Some(rows) => rows.iter().fold(NONE, |all, row| all & row) == NONE,
                None => run.iter().all(|&index| pool.row(index).is_none()),
            };
            if !is_new || !generations.get(span.clone()).is_some_and(lives) {
                // The pool is half filled, and no unwinding code may see it.
                for &done in &indices[..row as usize] {
                    pool.sparse.set(done, NONE);
                    members.remove(done, slot, pool.bit);
                }
                unreachable!("a loaded component has living holders, each once");
            }
            if let Some(rows) = pool.sparse.flat.get_mut(span.clone()) {
                rows.iter_mut().enumerate().for_each(|(at, cell)| *cell = row + at as u32);
                members.bits.set_column(pool.bit, span);
            } else {
                for (&index, row) in run.iter().zip(row..) {
                    pool.sparse.set(index, row);
                    members.add(index, slot, pool.bit);
                }
            }
            row += run.len() as u32;
        }
        (pool.indices, pool.values) = (indices, values);
        pool.refresh();
    }

    /// The ids, and each pool that is not empty, in order of name.
    pub fn dismantle(mut self) -> (Entities, Vec<Rows>) {
        let mut columns = Vec::new();
        for &slot in &self.by_name {
            let pool = &mut self.pools[slot as usize];
            if pool.len() > 0 {
                let empty = Column::new(pool.info());
                let values = mem::replace(&mut pool.values, empty);
                columns.push(Rows { indices: mem::take(&mut pool.indices), values });
            }
        }
        (mem::take(&mut self.entities), columns)
    }
}
