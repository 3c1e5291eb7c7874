//! `nearest`: the entities by distance, found in batches that grow.
//!
//! The first batch is a guess, which reads a small box and mostly finds the two nearest. Each later
//! batch is a branch-and-bound search for the next so many.

use super::buffer::Buffer;
use super::geometry::{Bounds, is_finite, root, squared_distance, widen};
use super::grid::Grid;
use super::inside::id_at;
use super::points::{CROWDED, Entry, Points};
use crate::Entity;
use crate::storage::Entities;
use std::fmt;
use std::iter::FusedIterator;
use std::marker::PhantomData;
use std::ops::Range;

/// The size of the guess. The nearest entity is often the one that asks.
const FIRST_BATCH: usize = 2;
const GROWTH: usize = 4;
/// The guess gives up at a longer run.
const LONGEST_GUESSED_RUN: usize = 4 * CROWDED;

/// A distance's bits above an entity's index, so that keys sort as results do.
type Key = u64;

/// Above every key. Its distance is NaN.
const NO_KEY: Key = Key::MAX;

#[inline(always)]
fn key(squared: f64, index: u32) -> Key {
    u64::from(root(squared).to_bits()) << 32 | u64::from(index)
}

#[inline(always)]
fn distance_of(key: Key) -> f32 {
    f32::from_bits((key >> 32) as u32)
}

/// The iterator of [`nearest`](super::SpatialIndex::nearest).
#[must_use = "iterators do nothing unless consumed"]
pub struct Nearest<'a, C, const D: usize> {
    points: &'a Points<D>,
    entities: &'a Entities,
    centre: [f32; D],
    /// Ascending. A search that ran out of entities has left `NO_KEY` at its end.
    batch: Buffer<Key, { FIRST_BATCH * GROWTH }>,
    next: usize,
    context: PhantomData<fn() -> C>,
}

impl<'a, C, const D: usize> Nearest<'a, C, D> {
    #[inline]
    pub(super) fn new(points: &'a Points<D>, entities: &'a Entities, centre: [f32; D]) -> Self {
        let (keys, len) = if is_finite(centre) { guess(points, centre) } else { ([NO_KEY; 2], 1) };
        let mut batch = Buffer::filled(keys[1], len);
        batch.iter_mut().take(1).for_each(|first| *first = keys[0]);
        Self { points, entities, centre, batch, next: 0, context: PhantomData }
    }

    #[inline(never)]
    fn find_next_batch(&mut self) {
        let least = self.batch.last().map_or(0, |last| last + 1);
        let len = (self.batch.len() * GROWTH).min(self.points.entries.len()).max(FIRST_BATCH);
        (self.batch, self.next) = (Buffer::filled(NO_KEY, len), 0);
        let (points, centre) = (self.points, self.centre);
        let mut search =
            Search { points, centre, least, heap: &mut self.batch, limit: f64::INFINITY };
        points.levels().for_each(|grid| search.grid(grid));
        search.entries(&points.entries[points.unsorted()]);
        self.batch.sort_unstable();
    }
}

/// The two least keys near `centre`, and how many of them are certain to be the least of all.
fn guess<const D: usize>(points: &Points<D>, centre: [f32; D]) -> ([Key; FIRST_BATCH], usize) {
    let (mut least, mut is_complete) = ([NO_KEY; FIRST_BATCH], true);
    let radius = points.levels().next().map_or(f32::INFINITY, |level| {
        // The fuller the centre's own cell, the nearer its neighbours.
        let (grid, run) = points.innermost_cell(level, centre);
        match run.len() {
            ..=8 => grid.spacing,
            count => grid.spacing.min(grid.cell_size as f32 * (3.0 / count as f32).sqrt()),
        }
    });
    points.for_each_run(
        &Bounds { min: centre, max: centre }.grown(radius),
        #[inline(always)]
        |run| {
            if run.len() > LONGEST_GUESSED_RUN {
                is_complete = false;
                return;
            }
            least = points.entries[run].iter().fold(least, |[first, second], entry| {
                let key = key(squared_distance(widen(centre), widen(entry.point)), entry.index);
                [first.min(key), second.min(first.max(key))]
            });
        },
    );
    (least, least.iter().filter(|&&key| is_complete && distance_of(key) <= radius).count())
}

/// Visits the cells of one axis from `home` outwards, in each direction until `visit` says false.
#[inline(always)]
fn outwards(home: usize, count: usize, mut visit: impl FnMut(usize) -> bool) {
    let (mut below, mut above) = (0..home, home..count);
    while !(below.is_empty() && above.is_empty()) {
        if above.next().is_some_and(|cell| !visit(cell)) {
            above = 0..0;
        }
        if below.next_back().is_some_and(|cell| !visit(cell)) {
            below = 0..0;
        }
    }
}

/// Fills `heap` with the least keys from `least` on.
struct Search<'a, const D: usize> {
    points: &'a Points<D>,
    centre: [f32; D],
    least: Key,
    /// A max-heap, which starts full of `NO_KEY`.
    heap: &'a mut [Key],
    /// No point at a greater squared distance can enter the heap. It errs upwards by more than the
    /// rounding error of any gap.
    limit: f64,
}

impl<const D: usize> Search<'_, D> {
    fn grid(&mut self, grid: &Grid<D>) {
        let to_bounds = grid.bounds.squared_gap(widen(self.centre));
        if to_bounds > self.limit {
            return;
        }
        if grid.is_single_point() {
            let entries = &self.points.entries[self.points.run(grid, 0..1)];
            let given = entries.partition_point(|entry| key(to_bounds, entry.index) < self.least);
            let live = entries[given..].iter().filter(|entry| entry.is_live());
            return live.take(self.heap.len()).for_each(|entry| self.offer(to_bounds, entry.index));
        }
        let at = grid.coordinates(self.centre);
        let to_rows = grid.squared_gap(at[0], 0..grid.shape[0]);
        let mut plane = |z: usize| {
            let to_plane = if D == 3 { grid.squared_gap(at[D - 1], z..z + 1) } else { 0.0 };
            outwards(grid.clamp(1, at[1]), grid.shape[1], |y| {
                let to_row = to_plane + grid.squared_gap(at[1], y..y + 1);
                let is_near = to_row + to_rows <= self.limit;
                if is_near {
                    let cells = grid.cells_within(at[0], (self.limit - to_row).sqrt());
                    self.cells(grid, grid.row(y, z), cells, at[0], to_row);
                }
                is_near
            });
            to_plane + to_rows <= self.limit
        };
        if D == 3 {
            outwards(grid.clamp(D - 1, at[D - 1]), grid.shape[D - 1], plane);
        } else {
            plane(0);
        }
    }

    /// Searches part of a row by halves. `x` is the centre's coordinate along the row, and `to_row`
    /// its squared distance on the other axes.
    fn cells(&mut self, grid: &Grid<D>, row: usize, cells: Range<usize>, x: f64, to_row: f64) {
        let points = self.points;
        let run = points.run(grid, row + cells.start..row + cells.end);
        if run.is_empty() || to_row + grid.squared_gap(x, cells.clone()) > self.limit {
            return;
        }
        if run.len() > CROWDED / 2 && cells.len() > 1 {
            let middle = cells.start.midpoint(cells.end);
            let (low, high) = (cells.start..middle, middle..cells.end);
            for half in if x < middle as f64 { [low, high] } else { [high, low] } {
                self.cells(grid, row, half, x, to_row);
            }
        } else if let Some(subgrid) = points.subgrid(grid, &run) {
            self.grid(subgrid);
        } else {
            self.entries(&points.entries[run]);
        }
    }

    #[inline]
    fn entries(&mut self, entries: &[Entry<D>]) {
        let centre = widen(self.centre);
        for entry in entries {
            let squared = squared_distance(centre, widen(entry.point));
            if squared <= self.limit {
                self.offer(squared, entry.index);
            }
        }
    }

    #[inline]
    fn offer(&mut self, squared: f64, index: u32) {
        let (key, heap) = (key(squared, index), &mut *self.heap);
        if key < self.least || key >= heap[0] {
            return;
        }
        let mut hole = 0;
        while let Some(&left) = heap.get(2 * hole + 1) {
            let is_right = heap.get(2 * hole + 2).is_some_and(|&right| right > left);
            let child = 2 * hole + 1 + usize::from(is_right);
            if heap[child] < key {
                break;
            }
            heap[hole] = heap[child];
            hole = child;
        }
        heap[hole] = key;
        if heap[0] != NO_KEY {
            let reach = f64::from(distance_of(heap[0]).next_up());
            self.limit = reach * reach;
        }
    }
}

impl<C, const D: usize> Iterator for Nearest<'_, C, D> {
    type Item = (Entity<C>, f32);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.next == self.batch.len() {
            self.find_next_batch();
        }
        let key = Some(self.batch[self.next]).filter(|&key| key != NO_KEY)?;
        self.next += 1;
        Some((id_at(self.entities, key as u32).typed(), distance_of(key)))
    }
}

impl<C, const D: usize> FusedIterator for Nearest<'_, C, D> {}

impl<C, const D: usize> fmt::Debug for Nearest<'_, C, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Nearest").field("point", &self.centre).finish_non_exhaustive()
    }
}
