//! The sparse set of one component type.

use super::bits::Bit;
use super::column::Column;
use super::members::RARE;
use super::prefetch::{AHEAD, prefetch, prefetch_at};
use super::sparse::{NONE, Sparse};
use super::value::{Loose, ValueRef, copy_value};
use crate::ComponentInfo;

/// Who must hear when a component's value changes. Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Audience {
    #[default]
    Nobody,
    /// The one clause of one collector, whatever else the entity has: [`Hooks::inbox`].
    OneCollector,
    /// Collectors, which need only the entity. Up to here, telling runs no user code.
    Collectors,
    /// `collect_removed`, which needs the value that a `replace` pushes out.
    OldValues,
    /// Indices and callbacks, which need the new value.
    NewValues,
}

/// What the watchers want to hear of one pool.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Hooks {
    /// Whether anybody must hear of additions and removals.
    pub structure: bool,
    pub values: Audience,
    pub inbox: Inbox,
    /// All who hear of a new value are collectors and one index that the component declares.
    pub sole_index: bool,
    /// Whether any collector hears of a new value.
    pub collected: bool,
}

/// A collector, and the bit that says which entities it holds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Inbox {
    pub collector: u32,
    pub held: Bit,
}

/// Who decides the order of a pool that no pack owns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Order {
    #[default]
    Free,
    /// The query shape with this number put it in line, for that many rows.
    Claimed { shape: usize, rows: usize },
    /// The user sorted it.
    Sorted,
}

pub(crate) struct Pool {
    pub(super) values: Column,
    /// The entity of each row. As long as `values`, with at least its capacity. Every index is
    /// that of a living entity.
    pub(super) indices: Vec<u32>,
    /// The inverse of `indices`. Its array has `Storage::reach` entries if the pool is common,
    /// and none if it is rare.
    pub(super) sparse: Sparse,
    /// The capacity if the pool is common and adding to it needs no check and runs no user code,
    /// and else zero: one comparison admits a quick insert.
    pub(super) quick_capacity: usize,
    /// The same if the pool is also plain.
    pub(super) plain_capacity: usize,
    /// An entity can leave it with no watcher to tell and nothing to drop.
    pub(super) quiet: bool,
    /// The pool is common, and adding and removing concern no watcher or pack.
    pub(super) plain: bool,
    pub(super) bit: Bit,
    pub(super) word_bit: u64,
    pub(crate) hooks: Hooks,
    /// Grows by one for a swap and by two for a removal, so that `stamp` always grows.
    pub(super) moves: u64,
    /// Its place among the context's components by name: the order for anything observable.
    pub(crate) rank: u32,
    /// The chains of packs that name it.
    pub(super) chains: Vec<usize>,
    /// Whether a pack decides its order.
    pub(super) packed: bool,
    pub(super) order: Order,
    pub(super) rare_inserts: usize,
}

impl Pool {
    pub(super) fn new(info: &'static ComponentInfo) -> Self {
        Self {
            values: Column::new(info),
            indices: Vec::new(),
            sparse: Sparse::default(),
            quick_capacity: 0,
            plain_capacity: 0,
            quiet: info.value.drop.is_none(),
            plain: false,
            bit: RARE,
            word_bit: RARE.mask.into(),
            hooks: Hooks::default(),
            moves: 0,
            rank: 0,
            chains: Vec::new(),
            packed: false,
            order: Order::Free,
            rare_inserts: 0,
        }
    }

    #[inline(always)]
    pub fn info(&self) -> &'static ComponentInfo {
        self.values.info
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.values.len
    }

    /// The entity of each row.
    #[inline]
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    #[inline]
    pub fn values(&self) -> &Column {
        &self.values
    }

    #[inline(always)]
    pub fn row(&self, index: u32) -> Option<usize> {
        let row = self.sparse.get(index);
        if row == NONE { None } else { Some(row as usize) }
    }

    #[inline]
    pub fn value(&self, index: u32) -> Option<ValueRef<'_>> {
        Some(self.values.get(self.row(index)?))
    }

    /// Changes whenever an entity enters, leaves or changes its row.
    #[inline]
    pub(super) fn stamp(&self) -> u64 {
        self.moves + self.len() as u64
    }

    pub fn bytes(&self) -> usize {
        self.values.bytes() + self.indices.capacity() * size_of::<u32>() + self.sparse.bytes()
    }

    /// Recomputes the fields that admit the quick paths.
    pub(super) fn refresh(&mut self) {
        let common = self.bit != RARE;
        self.plain = common && !self.hooks.structure && self.chains.is_empty();
        self.word_bit = self.find_word_bit();
        let quick = common && self.hooks.values <= Audience::Collectors && !self.info().unique;
        let capacity = self.values.capacity().min(self.indices.capacity());
        self.quick_capacity = if quick { capacity } else { 0 };
        self.plain_capacity = if self.plain { self.quick_capacity } else { 0 };
        self.quiet = !self.hooks.structure && self.can_forget();
    }

    /// Whether a value that leaves need not be dropped, nor be shown to anybody.
    #[inline]
    pub fn can_forget(&self) -> bool {
        self.hooks.values <= Audience::Collectors && self.info().value.drop.is_none()
    }

    #[inline]
    pub(super) fn reserve(&mut self, additional: usize) {
        let capacity = self.values.capacity().min(self.indices.capacity());
        if additional > capacity - self.len() {
            // First, since values of no size would accept a capacity that the indices cannot have.
            self.indices.reserve(additional);
            self.values.reserve(additional);
            self.indices.reserve_exact(self.values.capacity() - self.indices.len());
            self.refresh();
        }
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.values.set_capacity(self.len());
        self.indices.shrink_to_fit();
        self.sparse.set_flat_len(self.sparse.flat.len());
        self.refresh();
    }

    /// `index` must not be in the pool.
    #[inline]
    pub(super) fn push(&mut self, index: u32, value: Loose<'_>) {
        self.reserve(1);
        self.values.push_loose(value);
        self.sparse.set(index, self.indices.len() as u32);
        self.indices.push(index);
    }

    #[inline(always)]
    pub(super) fn swap(&mut self, a: usize, b: usize) {
        if a != b {
            let (at_a, at_b) = (self.indices[a], self.indices[b]);
            self.values.swap(a, b);
            self.indices.swap(a, b);
            self.sparse.set(at_b, a as u32);
            self.sparse.set(at_a, b as u32);
            self.moves += 1;
        }
    }

    /// Takes an entity out, moving the last row into its place. The value stays in the pool's
    /// spare room for as long as the result borrows it.
    #[inline]
    pub(super) fn remove(&mut self, index: u32) -> Option<Loose<'_>> {
        let row = Some(self.sparse.take(index)).filter(|&row| row != NONE)? as usize;
        self.values.swap(row, self.len() - 1);
        self.indices.swap_remove(row);
        if let Some(&moved) = self.indices.get(row) {
            self.sparse.set(moved, row as u32);
        }
        self.moves += 2;
        self.values.pop()
    }

    /// Like `remove`, without dropping the value.
    #[inline]
    pub(super) fn forget(&mut self, index: u32) {
        if self.sparse.flat.get(index as usize).is_some_and(|&row| row != NONE) {
            // SAFETY: only a common pool has an array, and that has just shown the entity.
            unsafe { self.forget_row(index, self.values.size) }
        } else {
            self.forget_rare(index);
        }
    }

    #[inline(never)]
    fn forget_rare(&mut self, index: u32) {
        // Neither is needed before the table has answered, and a small pool has just one line.
        prefetch(self.values.start().as_ptr());
        prefetch(self.indices.as_ptr());
        std::mem::forget(self.remove(index));
    }

    /// Closes an entity's gap with the last row, without dropping the value that was there.
    ///
    /// # Safety
    /// The pool must be common and hold `index`, and `size` must be that of its values.
    #[inline(always)]
    pub(super) unsafe fn forget_row(&mut self, index: u32, size: usize) {
        debug_assert!(self.sparse.flat[index as usize] != NONE && size == self.values.size);
        let last = self.values.len - 1;
        let (values, indices) = (self.values.start().as_ptr(), self.indices.as_mut_ptr());
        let rows = self.sparse.flat.as_mut_ptr();
        self.values.len = last;
        self.moves += 2;
        // SAFETY: `row` and `last` are rows, and a common pool's array covers every entity.
        unsafe {
            let row = *rows.add(index as usize) as usize;
            self.indices.set_len(last);
            let moved = *indices.add(last);
            *indices.add(row) = moved;
            *rows.add(moved as usize) = row as u32;
            *rows.add(index as usize) = NONE;
            copy_value(values.add(last * size), values.add(row * size), size);
        }
    }

    /// Gives it the holders `saved`, apart from its values. It rewrites only the rows that differ.
    pub(super) fn restore_rows(&mut self, saved: &[u32]) {
        const BLOCK: usize = 32;
        let Self { indices, sparse, .. } = self;
        let (kept, added) = saved.split_at(saved.len().min(indices.len()));
        indices.drain(kept.len()..).for_each(|index| sparse.set(index, NONE));
        for (block, (now, then)) in indices.chunks_mut(BLOCK).zip(kept.chunks(BLOCK)).enumerate() {
            if now.iter().zip(then).fold(0, |differs, (a, b)| differs | (a ^ b)) == 0 {
                continue;
            }
            for ((now, &then), row) in now.iter_mut().zip(then).zip((block * BLOCK) as u32..) {
                if *now != then {
                    // Otherwise it has been given an earlier row already.
                    if sparse.get(*now) == row {
                        sparse.set(*now, NONE);
                    }
                    sparse.set(then, row);
                    *now = then;
                }
            }
        }
        added.iter().zip(kept.len() as u32..).for_each(|(&index, row)| sparse.set(index, row));
        indices.extend_from_slice(added);
    }

    /// Moves the entities of `order` to the first rows, in that order. It must hold no repeats.
    pub(super) fn arrange(&mut self, order: &[u32]) {
        for (row, &index) in order.iter().enumerate() {
            if let Some(&later) = order.get(row + 2 * AHEAD) {
                self.prefetch_row(later, order[row + AHEAD], self.values.size);
                prefetch_at(&self.sparse.flat, self.indices[row + AHEAD]);
            }
            if self.indices[row] != index {
                self.swap(row, self.sparse.get(index) as usize);
            }
        }
    }
}
