//! Maps from entity indices: an array where entities are dense, a hash table where they are rare.

use super::bits::resize_exact;
use crate::base::id::RawId;
use hashbrown::HashTable;

/// No row.
pub(crate) const NONE: u32 = u32::MAX;

/// What a [`Sparse`] holds.
pub(crate) trait Entry: Copy + Eq {
    const NONE: Self;
}

impl Entry for u32 {
    const NONE: Self = NONE;
}

impl Entry for u64 {
    const NONE: Self = u64::MAX;
}

/// From entity index to a number, most often a row.
#[derive(Clone, Default)]
pub(crate) struct Sparse<T = u32> {
    /// The entries of the indices below its length.
    pub(super) flat: Vec<T>,
    /// The other indices, each with its entry.
    table: HashTable<(u32, T)>,
}

#[inline]
pub(crate) fn spread(number: u32) -> u64 {
    let product = u64::from(number).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    product ^ (product >> 32)
}

impl<T: Entry> Sparse<T> {
    /// The entry of `index`, or `NONE`.
    #[inline(always)]
    pub fn get(&self, index: u32) -> T {
        let (flat, at) = (self.flat.as_slice(), index as usize);
        if at < flat.len() { flat[at] } else { self.get_rare(index) }
    }

    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        super::prefetch_at(&self.flat, index);
    }

    #[inline]
    pub fn get_rare(&self, index: u32) -> T {
        if self.table.is_empty() { T::NONE } else { self.search(index) }
    }

    #[cold]
    #[inline(never)]
    fn search(&self, index: u32) -> T {
        self.table.find(spread(index), |entry| entry.0 == index).map_or(T::NONE, |entry| entry.1)
    }

    #[inline(always)]
    pub fn set(&mut self, index: u32, entry: T) {
        self.replace(index, entry);
    }

    #[inline(always)]
    pub fn take(&mut self, index: u32) -> T {
        self.replace(index, T::NONE)
    }

    #[inline(always)]
    pub fn replace(&mut self, index: u32, entry: T) -> T {
        match self.flat.get_mut(index as usize) {
            Some(cell) => std::mem::replace(cell, entry),
            None => self.replace_rare(index, entry),
        }
    }

    #[cold]
    #[inline(never)]
    fn replace_rare(&mut self, index: u32, new: T) -> T {
        let hash = spread(index);
        match self.table.find_entry(hash, |entry| entry.0 == index) {
            Ok(entry) if new == T::NONE => return entry.remove().0.1,
            Ok(mut entry) => return std::mem::replace(&mut entry.get_mut().1, new),
            Err(_) if new == T::NONE => {}
            Err(_) => _ = self.table.insert_unique(hash, (index, new), |entry| spread(entry.0)),
        }
        T::NONE
    }

    /// `set` for a new index. The array grows to cover it if `count` entries are worth that.
    #[inline]
    pub fn insert(&mut self, index: u32, entry: T, count: usize) {
        let wanted = index as usize + 1;
        if wanted > self.flat.len() && Self::is_worth_an_array(wanted, count) {
            self.set_flat_len(wanted.next_power_of_two());
        }
        self.set(index, entry);
    }

    fn is_worth_an_array(len: usize, entries: usize) -> bool {
        len / (256 / size_of::<T>()) <= entries
    }

    /// Cuts the array after its last entry, or gives it up if `count` entries are not worth it.
    pub fn shrink_to_fit(&mut self, count: usize) {
        let len = self.flat.iter().rposition(|&entry| entry != T::NONE).map_or(0, |last| last + 1);
        self.set_flat_len(if Self::is_worth_an_array(len, count) { len } else { 0 });
    }

    /// Gives the array room for `len` indices, moving entries between it and the table.
    pub fn set_flat_len(&mut self, len: usize) {
        let Self { flat, table } = self;
        for (index, &row) in flat.iter().enumerate().skip(len).filter(|&(_, &row)| row != T::NONE) {
            let index = index as u32;
            table.insert_unique(spread(index), (index, row), |entry| spread(entry.0));
        }
        resize_exact(flat, len, T::NONE);
        table
            .retain(|&mut (index, row)| flat.get_mut(index as usize).map(|at| *at = row).is_none());
        table.shrink_to_fit(|entry| spread(entry.0));
    }

    /// How many entries lie beyond the array.
    pub(super) fn table_len(&self) -> usize {
        self.table.len()
    }

    pub fn bytes(&self) -> usize {
        self.flat.capacity() * size_of::<T>() + self.table.allocation_size()
    }

    /// Like `Clone::clone_from`, but always in its own memory.
    pub fn clone_from(&mut self, source: &Self) {
        self.flat.clone_from(&source.flat);
        self.table.clear();
        for &entry in &source.table {
            self.table.insert_unique(spread(entry.0), entry, |entry| spread(entry.0));
        }
    }
}

/// A sparse set of living entities. Removal moves the last one into the gap.
#[derive(Default)]
pub(crate) struct IdSet {
    rows: Sparse,
    ids: Vec<RawId>,
}

impl IdSet {
    #[inline]
    pub fn values(&self) -> &[RawId] {
        &self.ids
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<&RawId> {
        self.ids.get(self.rows.get(index) as usize)
    }

    /// The id's index must not be in the set.
    #[inline]
    pub fn insert(&mut self, id: RawId) {
        debug_assert!(self.rows.get(id.index) == NONE);
        self.rows.insert(id.index, self.ids.len() as u32, self.ids.len());
        self.ids.push(id);
    }

    #[inline]
    pub fn remove(&mut self, index: u32) {
        let row = self.rows.take(index);
        if (row as usize) < self.ids.len() {
            self.ids.swap_remove(row as usize);
            if let Some(moved) = self.ids.get(row as usize) {
                self.rows.set(moved.index, row);
            }
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit(self.ids.len());
        self.ids.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes() + self.ids.capacity() * size_of::<RawId>()
    }

    pub fn clone_from(&mut self, source: &Self) {
        self.rows.clone_from(&source.rows);
        self.ids.clone_from(&source.ids);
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

    /// The index of each of its values.
    #[cfg(feature = "serde")]
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// The row of each index, and the values by row.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn rows_and_values(&mut self) -> (&Sparse, &mut [V]) {
        (&self.rows, &mut self.values)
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
        self.rows.insert(index, self.values.len() as u32, self.values.len());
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

    pub fn shrink_to_fit(&mut self) {
        self.rows.shrink_to_fit(self.values.len());
        self.indices.shrink_to_fit();
        self.values.shrink_to_fit();
    }

    #[cfg(feature = "serde")]
    pub fn shrink_if_mostly_empty(&mut self) {
        if self.values.len() < self.values.capacity() / 8 {
            self.shrink_to_fit();
        }
    }

    pub fn bytes(&self) -> usize {
        self.rows.bytes()
            + self.indices.capacity() * size_of::<u32>()
            + self.values.capacity() * size_of::<V>()
    }
}
