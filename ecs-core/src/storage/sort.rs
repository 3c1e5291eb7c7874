//! Orders that the user asks for. A sorted pool is unfiled, so that it can have an order of its own.

use super::Storage;
use super::churn::Kind;
use super::place::Place;
use super::pool::Pool;
use super::prefetch::{AHEAD, prefetch_at};
use std::cmp::Ordering;
use std::mem;

/// Sorts `0..len` into `order`, with about two comparisons for each row that is in order already.
/// `compare` must find no two rows equal.
///
/// Each pair that is out of order is set aside. Those are sorted, and merged with the rest.
fn sort_rows(len: usize, order: &mut Vec<u32>, mut compare: impl FnMut(u32, u32) -> Ordering) {
    order.clear();
    order.resize(2 * len, 0);
    let (kept, aside) = order.split_at_mut(len);
    let (mut kept_len, mut aside_len) = (0, 0);
    for row in 0..len as u32 {
        if kept_len > 0 && compare(kept[kept_len - 1], row).is_gt() {
            kept_len -= 1;
            aside[aside_len..aside_len + 2].copy_from_slice(&[kept[kept_len], row]);
            aside_len += 2;
        } else {
            kept[kept_len] = row;
            kept_len += 1;
        }
    }
    aside[..aside_len].sort_unstable_by(|&a, &b| compare(a, b));
    while aside_len > 0 {
        let end = kept_len + aside_len - 1;
        if kept_len > 0 && compare(kept[kept_len - 1], aside[aside_len - 1]).is_gt() {
            kept_len -= 1;
            kept[end] = kept[kept_len];
        } else {
            aside_len -= 1;
            kept[end] = aside[aside_len];
        }
    }
    order.truncate(len);
}

impl Pool {
    /// Moves the entities at the indices of `order` to the first unfiled rows, in that order. Each
    /// must have an unfiled row, and come once.
    pub(super) fn arrange(&mut self, order: &[u32]) {
        for (row, &index) in order.iter().enumerate() {
            if let Some(&later) = order.get(row + 2 * AHEAD) {
                prefetch_at(&self.sparse.flat, later);
                prefetch_at(&self.sparse.flat, self.unfiled[row + AHEAD].index);
                self.prefetch_value(order[row + AHEAD]);
            }
            let displaced = self.unfiled[row].index;
            if displaced != index {
                let from = self.sparse.get(index).unfiled_row();
                self.values.unfiled.swap(row, from);
                self.unfiled.swap(row, from);
                self.sparse.set(index, Place::unfiled(row));
                self.sparse.set(displaced, Place::unfiled(from));
            }
        }
    }
}

impl Storage {
    /// Sorts a pool of `T`s. Equal values keep their order.
    pub fn sort_by<T: 'static>(
        &mut self,
        slot: usize,
        mut compare: impl FnMut(&T, &T) -> Ordering,
    ) {
        self.sort_with(slot, |storage, order| {
            let pool = &storage.pools[slot];
            let values = pool.values.unfiled.as_slice::<T>();
            sort_rows(values.len(), order, |a, b| {
                compare(&values[a as usize], &values[b as usize]).then(a.cmp(&b))
            });
            order.iter_mut().for_each(|row| *row = pool.unfiled[*row as usize].index);
        })
    }

    /// Puts the entities that a pool shares with `leader` first, in the leader's order.
    pub fn sort_like(&mut self, slot: usize, leader: usize) {
        self.sort_with(slot, |storage, order| {
            let leaders = storage.holders_of(&storage.pools[leader]).ids().map(|id| id.index);
            order.clear();
            order.extend(leaders.filter(|&index| storage.has(slot, index)));
        })
    }

    /// The pool's order changes only once `decide` has returned, so a panic in it changes none.
    fn sort_with(&mut self, slot: usize, decide: impl FnOnce(&Self, &mut Vec<u32>)) {
        if matches!(self.pools[slot].churn.kind, Kind::Stable | Kind::ShortLived) {
            self.unfile_pool(slot, Kind::Sorted);
        }
        let mut order = mem::take(&mut self.order);
        decide(self, &mut order);
        self.pools[slot].arrange(&order);
        self.order = order;
    }
}
