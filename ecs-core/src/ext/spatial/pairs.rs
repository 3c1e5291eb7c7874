//! `pairs`: the entities that are near each other, by ascending ids.
//!
//! One pass over the grids finds all pairs, which are then sorted. If they prove too many to keep,
//! the iterator instead asks `within` for one entity at a time, which gives the same order.

use super::geometry::{Ball, Bounds, greatest_square, squared_distance, widen};
use super::inside::{Inside, id_at};
use super::order::{bits_below, radix_sort};
use super::points::{CROWDED, Entry, Points};
use crate::Entity;
use crate::storage::Entities;
use std::iter::FusedIterator;
use std::ops::Range;
use std::{fmt, vec};

/// How many pairs are kept for each entry, and in all.
const MOST_PAIRS_EACH: usize = 32;
const MOST_PAIRS: usize = 1 << 25;
/// About how many entries share one search for their neighbours.
const BLOCK: usize = 5;
/// How many candidates are tested together.
const LANES: usize = 4;

/// The iterator of [`pairs`](super::SpatialIndex::pairs).
#[must_use = "iterators do nothing unless consumed"]
pub struct Pairs<'a, C, const D: usize> {
    points: &'a Points<D>,
    entities: &'a Entities,
    radius: f32,
    /// The lower index of each pair, above `bits` bits for the higher.
    kept: vec::IntoIter<u64>,
    bits: u32,
    /// If the pairs were too many: the entries yet to ask for, and the last that was asked for.
    waiting: vec::IntoIter<Entry<D>>,
    current: Option<(Entity<C>, Inside<C>)>,
}

impl<'a, C, const D: usize> Pairs<'a, C, D> {
    pub(super) fn new(points: &'a Points<D>, entities: &'a Entities, radius: f32) -> Self {
        let bits = bits_below(entities.extent());
        let (mut kept, mut waiting) = (Vec::new(), Vec::new());
        match if radius >= 0.0 { Pass::run(points, radius) } else { Some(Vec::new()) } {
            Some(pairs) => {
                kept = pairs;
                for pair in &mut kept {
                    let (a, b) = (*pair >> 32, *pair & u64::from(u32::MAX));
                    *pair = a.min(b) << bits | a.max(b);
                }
                radix_sort(&mut kept, 2 * bits);
            }
            None => {
                waiting.extend(points.entries.iter().filter(|entry| entry.is_live()));
                waiting.sort_unstable_by_key(|entry: &Entry<D>| entry.index);
            }
        }
        let (kept, waiting) = (kept.into_iter(), waiting.into_iter());
        Self { points, entities, radius, kept, bits, waiting, current: None }
    }

    fn next_by_asking(&mut self) -> Option<(Entity<C>, Entity<C>)> {
        loop {
            if let Some((own, others)) = &mut self.current
                && let Some(other) = others.find(|other| other > own)
            {
                return Some((*own, other));
            }
            let Entry { point, index } = self.waiting.next()?;
            let others = Inside::find(self.points, self.entities, &Ball::new(point, self.radius)?);
            self.current = Some((id_at(self.entities, index).typed(), others));
        }
    }
}

/// Pairs each entry with those that lie after it.
struct Pass<'a, const D: usize> {
    points: &'a Points<D>,
    radius: f32,
    greatest_square: f64,
    /// The entries of a block, and then those after it that may be near it, and padding.
    candidates: Vec<([f64; D], u32)>,
    /// Two indices in each of the first `len`.
    pairs: Vec<u64>,
    len: usize,
}

impl<'a, const D: usize> Pass<'a, D> {
    /// `None` if there are too many pairs.
    fn run(points: &'a Points<D>, radius: f32) -> Option<Vec<u64>> {
        let (greatest_square, candidates) = (greatest_square(radius), Vec::new());
        let mut pass = Self { points, radius, greatest_square, candidates, pairs: vec![], len: 0 };
        for grid in &points.grids {
            let (count, width) = (grid.cell_count(), grid.shape[0]);
            let step = (BLOCK * count).div_ceil(points.run(grid, 0..count).len());
            for row in (0..count).step_by(width) {
                for start in (row..row + width).step_by(step) {
                    let cells = start..(start + step).min(row + width);
                    let run = points.run(grid, cells.clone());
                    if run.len() <= CROWDED / 2 {
                        pass.block(run)?;
                        continue;
                    }
                    let runs = cells.map(|cell| points.run(grid, cell..cell + 1));
                    let mut runs = runs.filter(|run| points.subgrid(grid, run).is_none());
                    runs.try_for_each(|run| pass.block(run))?;
                }
            }
        }
        pass.block(points.unsorted())?;
        pass.pairs.truncate(pass.len);
        Some(pass.pairs)
    }

    fn block(&mut self, block: Range<usize>) -> Option<()> {
        let entries = &self.points.entries[..];
        let bounds = Bounds::around(entries[block.clone()].iter().map(|entry| entry.point));
        if bounds.is_empty() {
            return Some(());
        }
        self.candidates.clear();
        let mut add = |run: Range<usize>| {
            let entries = entries[run].iter();
            self.candidates.extend(entries.map(|entry| (widen(entry.point), entry.index)));
        };
        add(block.clone());
        self.points.for_each_run(&bounds.grown(self.radius), |run| {
            if run.end > block.end {
                add(run.start.max(block.end)..run.end);
            }
        });
        self.candidates.extend([([f64::NAN; D], 0); LANES - 1]);
        let greatest_square = self.greatest_square;
        let most = entries.len().saturating_mul(MOST_PAIRS_EACH).min(MOST_PAIRS);
        for (at, &(point, index)) in self.candidates[..block.len()].iter().enumerate() {
            if point[0].is_nan() {
                continue;
            }
            let others = self.candidates[at + 1..].as_chunks::<LANES>().0;
            if self.pairs.len() < self.len + LANES * others.len() {
                self.pairs.resize(self.len + LANES * others.len() + 1024, 0);
            }
            // Each pair is stored, and kept only if it counts, so no test branches.
            let (pairs, mut len) = (&mut self.pairs[..], self.len);
            for &others in others {
                for (other_point, other) in others {
                    pairs[len] = u64::from(index) << 32 | u64::from(other);
                    len += usize::from(squared_distance(point, other_point) <= greatest_square);
                }
            }
            self.len = Some(len).filter(|&len| len <= most)?;
        }
        Some(())
    }
}

impl<C, const D: usize> Iterator for Pairs<'_, C, D> {
    type Item = (Entity<C>, Entity<C>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let Some(pair) = self.kept.next() else { return self.next_by_asking() };
        let id = |index: u64| id_at(self.entities, index as u32).typed();
        Some((id(pair >> self.bits), id(pair & ((1 << self.bits) - 1))))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.kept.len(), None)
    }
}

impl<C, const D: usize> FusedIterator for Pairs<'_, C, D> {}

impl<C, const D: usize> fmt::Debug for Pairs<'_, C, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pairs").field("radius", &self.radius).finish_non_exhaustive()
    }
}
