//! Maps from entity indices: an array where entities are dense, a hash table where they are rare.

use super::bits::resize_exact;
use hashbrown::HashTable;

/// No row.
pub(crate) const NONE: u32 = u32::MAX;

/// From entity index to row.
#[derive(Default)]
pub(crate) struct Sparse {
    /// The rows of the indices below its length.
    pub(super) flat: Vec<u32>,
    /// The other indices, each with its row.
    table: HashTable<(u32, u32)>,
}

#[inline]
pub(crate) fn spread(number: u32) -> u64 {
    let product = u64::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 32)
}

impl Sparse {
    /// The row of `index`, or `NONE`.
    #[inline(always)]
    pub fn get(&self, index: u32) -> u32 {
        match self.flat.get(index as usize) {
            Some(&row) => row,
            None => self.get_rare(index),
        }
    }

    #[inline]
    pub fn get_rare(&self, index: u32) -> u32 {
        if self.table.is_empty() { NONE } else { self.search(index) }
    }

    fn search(&self, index: u32) -> u32 {
        self.table.find(spread(index), |entry| entry.0 == index).map_or(NONE, |entry| entry.1)
    }

    #[inline(always)]
    pub fn set(&mut self, index: u32, row: u32) {
        match self.flat.get_mut(index as usize) {
            Some(cell) => *cell = row,
            None => self.set_rare(index, row),
        }
    }

    fn set_rare(&mut self, index: u32, row: u32) {
        let (hash, same) = (spread(index), |entry: &(u32, u32)| entry.0 == index);
        if row != NONE {
            self.table.entry(hash, same, |entry| spread(entry.0)).insert((index, row));
        } else if let Ok(entry) = self.table.find_entry(hash, same) {
            entry.remove();
        }
    }

    /// Gives the array room for `len` indices, moving entries between it and the table.
    pub fn set_flat_len(&mut self, len: usize) {
        let Self { flat, table } = self;
        for (index, &row) in flat.iter().enumerate().skip(len).filter(|&(_, &row)| row != NONE) {
            let index = index as u32;
            table.insert_unique(spread(index), (index, row), |entry| spread(entry.0));
        }
        resize_exact(flat, len, NONE);
        table
            .retain(|&mut (index, row)| flat.get_mut(index as usize).map(|at| *at = row).is_none());
        table.shrink_to_fit(|entry| spread(entry.0));
    }

    pub fn bytes(&self) -> usize {
        self.flat.capacity() * size_of::<u32>() + self.table.allocation_size()
    }

    pub fn clone_from(&mut self, source: &Self) {
        self.flat.clone_from(&source.flat);
        self.table.clear();
        for &entry in &source.table {
            self.table.insert_unique(spread(entry.0), entry, |entry| spread(entry.0));
        }
    }
}

/// A sparse set of values. Removal moves the last one into the gap.
pub(crate) struct SparseMap<V> {
    rows: Sparse,
    indices: Vec<u32>,
    values: Vec<V>,
}

impl<V> Default for SparseMap<V> {
    fn default() -> Self {
        Self { rows: Sparse::default(), indices: Vec::new(), values: Vec::new() }
    }
}

impl<V: Clone> Clone for SparseMap<V> {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        self.rows.clone_from(&source.rows);
        self.indices.clone_from(&source.indices);
        self.values.clone_from(&source.values);
    }
}

impl<V> SparseMap<V> {
    #[inline]
    pub fn values(&self) -> &[V] {
        &self.values
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&V> {
        self.values.get(self.rows.get(index) as usize)
    }

    #[inline]
    pub fn get_mut(&mut self, index: u32) -> Option<&mut V> {
        self.values.get_mut(self.rows.get(index) as usize)
    }

    /// `index` must not be in the map.
    #[inline]
    pub fn insert(&mut self, index: u32, value: V) {
        debug_assert!(self.rows.get(index) == NONE);
        let wanted = index as usize + 1;
        if wanted > self.rows.flat.len() && wanted / 64 <= self.values.len() {
            self.rows.set_flat_len(wanted.next_power_of_two());
        }
        self.rows.set(index, self.values.len() as u32);
        self.indices.push(index);
        self.values.push(value);
    }

    #[inline]
    pub fn remove(&mut self, index: u32) -> Option<V> {
        let row = self.rows.get(index);
        if row == NONE {
            return None;
        }
        self.rows.set(*self.indices.last()?, row);
        self.rows.set(index, NONE);
        self.indices.swap_remove(row as usize);
        Some(self.values.swap_remove(row as usize))
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes()
            + self.indices.capacity() * size_of::<u32>()
            + self.values.capacity() * size_of::<V>()
    }
}
