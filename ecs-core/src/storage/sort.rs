//! Orders that the user asks for.

use super::Storage;
use super::pool::Order;
use crate::Error;
use std::cmp::Ordering;
use std::mem;

impl Storage {
    /// Sorts a pool of `T`s. Equal values keep their order.
    pub fn sort_by<T: 'static>(
        &mut self,
        slot: usize,
        mut compare: impl FnMut(&T, &T) -> Ordering,
    ) -> Result<(), Error> {
        self.sort_with(slot, |storage, order| {
            let pool = &storage.pools[slot];
            let values = pool.values.as_slice::<T>();
            order.clear();
            order.extend(0..values.len() as u32);
            order.sort_unstable_by(|&a, &b| {
                compare(&values[a as usize], &values[b as usize]).then(a.cmp(&b))
            });
            order.iter_mut().for_each(|row| *row = pool.indices[*row as usize]);
        })
    }

    /// Puts the entities that a pool shares with `leader` first, in the leader's order.
    pub fn sort_like(&mut self, slot: usize, leader: usize) -> Result<(), Error> {
        self.sort_with(slot, |storage, order| storage.shared_order(slot, leader, order))
    }

    pub(super) fn shared_order(&self, slot: usize, leader: usize, order: &mut Vec<u32>) {
        order.clear();
        order.extend(self.pools[leader].indices.iter().filter(|&&index| self.has(slot, index)));
    }

    /// The pool changes only once `decide` has returned, so a panic in it changes nothing.
    fn sort_with(
        &mut self,
        slot: usize,
        decide: impl FnOnce(&Self, &mut Vec<u32>),
    ) -> Result<(), Error> {
        if self.pools[slot].packed {
            return Err(Error::Packed { component: self.pools[slot].info() });
        }
        let mut order = mem::take(&mut self.order);
        decide(self, &mut order);
        self.pools[slot].arrange(&order);
        self.pools[slot].order = Order::Sorted;
        self.order = order;
        Ok(())
    }
}
