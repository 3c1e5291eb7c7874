//! The points of an index, sorted into grids, and how they are kept up to date.
//!
//! All entries lie in one array. It is cut into *levels*, each far smaller than the one before, and
//! ends in a few *unsorted* entries. A level is counting-sorted by the cells of a [`Grid`], so any
//! part of a row is one slice. A crowded cell is sorted again by a *subgrid* over its own points,
//! which is what copes with clusters and outliers.
//!
//! ```text
//! entries   | level 0                                   | level 1    | unsorted |
//! cells     | 0  | 1 | 2, crowded            | 3 | 4    | 0 | 1 | 2  |
//! subgrid            | 0   | 1 | 2   | 3     |
//! ```
//!
//! A point that stays in its cell is overwritten. One that leaves it becomes a *tombstone*, and
//! gets a new unsorted entry. When those are too many they become a level, together with the levels
//! that are not much larger. So a write costs a logarithmic number of moves, amortised.
//!
//! The layout depends on the past. No result does, because each query sorts what it finds.

use super::geometry::{Bounds, Region, is_finite};
use super::grid::Grid;
use super::order::scatter;
use crate::storage::prefetch_at;
use std::ops::Range;

/// A cell with more entries than this has a subgrid.
pub(super) const CROWDED: usize = 48;
/// Every query reads the unsorted entries.
const MOST_UNSORTED: usize = 16;
/// A level is at least this many times the size of the next.
const LEVEL_RATIO: usize = 16;
/// Everything is sorted anew once one entry in this many is a tombstone.
const TOMBSTONE_RATIO: usize = 8;
/// Reading this many entries is quicker than looking for subgrids among their cells.
const SHORT_RUN: usize = 192;

#[derive(Clone, Copy)]
pub(super) struct Entry<const D: usize> {
    /// Finite, or NaN in a tombstone, which so fails every comparison.
    pub point: [f32; D],
    /// The entity's.
    pub index: u32,
}

impl<const D: usize> Entry<D> {
    #[inline(always)]
    pub fn is_live(&self) -> bool {
        !self.point[0].is_nan()
    }
}

#[derive(Default)]
pub(super) struct Points<const D: usize> {
    pub entries: Vec<Entry<D>>,
    /// Each level's grid, followed by its subgrids.
    pub grids: Vec<Grid<D>>,
    /// The position in `grids` of each level's.
    levels: Vec<usize>,
    /// For each grid, the position of each cell's first entry, and then the end of the last cell.
    starts: Vec<u32>,
    /// For each grid, the position in `grids` of each crowded cell's subgrid. It is found by the
    /// cell's first entry over `CROWDED`, which no two crowded cells share.
    subgrids: Vec<u32>,
    /// Where the unsorted entries begin.
    sorted: usize,
    tombstones: usize,
    /// By entity index, the position of its entry, if that entry agrees. It is empty until the first
    /// `set` after a full sort, so a game in which everything moves never pays for it.
    positions: Vec<u32>,
    /// The user's choice.
    cell_size: f32,
    /// The entries that are being sorted, and the cell of each.
    pending: Vec<Entry<D>>,
    pending_cells: Vec<u32>,
}

/// Writing.
impl<const D: usize> Points<D> {
    pub fn new(cell_size: f32) -> Self {
        Self { cell_size, ..Self::default() }
    }

    /// Replaces all entries by those that `fill` pushes, which must be finite.
    pub fn replace_all(&mut self, fill: impl FnOnce(&mut Vec<Entry<D>>)) {
        self.pending.clear();
        fill(&mut self.pending);
        self.tombstones = 0;
        self.replace_levels(0);
    }

    /// Gives an entity a point, or none. `rebalance` must follow the last such call.
    pub fn set(&mut self, index: u32, point: Option<[f32; D]>) {
        if self.positions.is_empty() {
            self.note_positions(0);
        }
        let point = point.filter(|&point| is_finite(point));
        if let Some(position) = self.position_of(index) {
            if let Some(point) = point.filter(|&point| self.may_hold(position, point)) {
                self.entries[position].point = point;
                return;
            }
            self.entries[position].point = [f32::NAN; D];
            self.tombstones += 1;
        }
        if let Some(point) = point {
            self.entries.push(Entry { point, index });
            self.note_positions(self.entries.len() - 1);
        }
    }

    /// Sorts the unsorted entries and drops the tombstones, if there are too many of either.
    pub fn rebalance(&mut self) {
        let mut kept = self.levels.len();
        if self.tombstones > self.entries.len() / TOMBSTONE_RATIO + MOST_UNSORTED {
            kept = 0;
        } else if self.unsorted().len() <= MOST_UNSORTED {
            return;
        }
        while kept > 0 {
            let (start, end) = (self.start_of_level(kept - 1), self.start_of_level(kept));
            if (end - start) / LEVEL_RATIO >= self.entries.len() - end {
                break;
            }
            kept -= 1;
        }
        let merged = &self.entries[self.start_of_level(kept)..];
        self.pending.clear();
        self.pending.extend(merged.iter().filter(|entry| entry.is_live()));
        self.tombstones -= merged.len() - self.pending.len();
        self.replace_levels(kept);
    }

    pub fn shrink_to_fit(&mut self) {
        (self.positions, self.pending, self.pending_cells) = Default::default();
        self.entries.shrink_to_fit();
        self.grids.shrink_to_fit();
        self.starts.shrink_to_fit();
        self.subgrids.shrink_to_fit();
    }

    /// The position of a level's first entry. The unsorted entries count as the last level.
    fn start_of_level(&self, level: usize) -> usize {
        self.levels.get(level).map_or(self.sorted, |&grid| self.grids[grid].first)
    }

    fn position_of(&self, index: u32) -> Option<usize> {
        let position = *self.positions.get(index as usize)? as usize;
        let entry = self.entries.get(position)?;
        (entry.index == index && entry.is_live()).then_some(position)
    }

    fn note_positions(&mut self, from: usize) {
        let entries = self.entries[from..].iter().zip(from as u32..);
        for (entry, position) in entries.filter(|(entry, _)| entry.is_live()) {
            if entry.index as usize >= self.positions.len() {
                self.positions.resize(entry.index as usize + 1, 0);
            }
            self.positions[entry.index as usize] = position;
        }
    }

    /// Whether queries would find `point` at that position.
    fn may_hold(&self, position: usize, point: [f32; D]) -> bool {
        let level = self.levels().take_while(|grid| grid.first <= position).last();
        let Some(level) = level.filter(|_| position < self.sorted) else { return true };
        let (grid, run) = self.innermost_cell(level, point);
        run.contains(&position) && grid.bounds.contains(point)
    }

    /// Keeps the first `kept` levels, and makes `pending` the only one after them.
    fn replace_levels(&mut self, kept: usize) {
        let first = self.start_of_level(kept);
        if let Some(&grid) = self.levels.get(kept) {
            self.starts.truncate(self.grids[grid].starts);
            self.subgrids.truncate(self.grids[grid].subgrids);
            self.grids.truncate(grid);
            self.levels.truncate(kept);
        }
        self.sorted = first + self.pending.len();
        self.entries.resize(self.sorted, Entry { point: [f32::NAN; D], index: 0 });
        if !self.pending.is_empty() {
            self.levels.push(self.grids.len());
            self.sort_pending(first, Some(self.cell_size));
        }
        if kept == 0 {
            self.positions.clear();
        } else {
            self.note_positions(first);
        }
    }

    /// Adds a grid over `pending`, and sorts those into the entries from `first` on.
    fn sort_pending(&mut self, first: usize, cell_size: Option<f32>) {
        let count = self.pending.len();
        let bounds = Bounds::around(self.pending.iter().map(|entry| entry.point));
        let (starts, subgrids) = (self.starts.len(), self.subgrids.len());
        let grid = Grid { starts, subgrids, first, ..Grid::new(bounds, count, cell_size) };
        self.grids.push(grid);
        self.starts.resize(starts + grid.cell_count() + 1, 0);

        self.pending_cells.clear();
        let cells = self.pending.iter().map(|entry| grid.cell_of(entry.point) as u32);
        self.pending_cells.extend(cells);
        let (starts, entries) = (&mut self.starts[starts..], &mut self.entries[..]);
        self.pending_cells.iter().for_each(|&cell| starts[cell as usize] += 1);
        // Each cell's count becomes its end, which the scatter lowers to its start.
        let (mut end, mut fullest) = (first as u32, 0);
        for count in starts.iter_mut() {
            fullest = fullest.max(*count);
            end += *count;
            *count = end;
        }
        let cells = &self.pending_cells[..count];
        scatter(&self.pending, entries, |at| {
            let end = &mut starts[cells[at] as usize];
            *end -= 1;
            *end
        });

        if grid.is_single_point() {
            entries[first..first + count].sort_unstable_by_key(|entry| entry.index);
        } else if fullest as usize > CROWDED {
            self.add_subgrids(&grid, count);
        }
    }

    /// `grid` has `count` entries.
    fn add_subgrids(&mut self, grid: &Grid<D>, count: usize) {
        self.subgrids.resize(grid.subgrids + count / CROWDED + 1, 0);
        for cell in 0..grid.cell_count() {
            let run = self.run(grid, cell..cell + 1);
            if run.len() > CROWDED {
                self.subgrids[Self::subgrid_key(grid, run.start)] = self.grids.len() as u32;
                self.pending.clear();
                self.pending.extend_from_slice(&self.entries[run.clone()]);
                self.sort_pending(run.start, None);
            }
        }
    }
}

/// Reading. A *run* is a range of positions in `entries`.
impl<const D: usize> Points<D> {
    /// The outermost grid of each level, largest first.
    #[inline(always)]
    pub fn levels(&self) -> impl Iterator<Item = &Grid<D>> {
        self.levels.iter().map(|&grid| &self.grids[grid])
    }

    #[inline(always)]
    pub fn unsorted(&self) -> Range<usize> {
        self.sorted..self.entries.len()
    }

    /// The entries of consecutive cells. Those of a single-point grid ascend by entity index.
    #[inline(always)]
    pub fn run(&self, grid: &Grid<D>, cells: Range<usize>) -> Range<usize> {
        let start = |cell: usize| self.starts[grid.starts + cell] as usize;
        start(cells.start)..start(cells.end)
    }

    #[inline(always)]
    fn subgrid_key(grid: &Grid<D>, start: usize) -> usize {
        grid.subgrids + (start - grid.first) / CROWDED
    }

    /// The subgrid of the cell that has this run, if it has one.
    #[inline(always)]
    pub fn subgrid(&self, grid: &Grid<D>, run: &Range<usize>) -> Option<&Grid<D>> {
        (run.len() > CROWDED && !grid.is_single_point())
            .then(|| &self.grids[self.subgrids[Self::subgrid_key(grid, run.start)] as usize])
    }

    /// The grid and the run of the cell with no subgrid that is nearest to `point`.
    #[inline(always)]
    pub fn innermost_cell<'a>(
        &'a self,
        mut grid: &'a Grid<D>,
        point: [f32; D],
    ) -> (&'a Grid<D>, Range<usize>) {
        loop {
            let cell = grid.cell_of(point);
            let run = self.run(grid, cell..cell + 1);
            match self.subgrid(grid, &run) {
                Some(subgrid) => grid = subgrid,
                None => return (grid, run),
            }
        }
    }

    /// Visits disjoint runs that hold every point of the region, whose bounds must not be empty.
    #[inline(always)]
    pub fn for_each_run(&self, region: &impl Region<D>, mut visit: impl FnMut(Range<usize>)) {
        for grid in self.levels().filter(|grid| region.bounds().meets(&grid.bounds)) {
            self.visit_rows(grid, region, &mut visit);
        }
        if !self.unsorted().is_empty() {
            visit(self.unsorted());
        }
    }

    #[inline(always)]
    fn visit_rows(
        &self,
        grid: &Grid<D>,
        region: &impl Region<D>,
        visit: &mut impl FnMut(Range<usize>),
    ) {
        let (low, high) = (grid.locate(region.bounds().min), grid.locate(region.bounds().max));
        for z in if D == 3 { low[D - 1]..high[D - 1] + 1 } else { 0..1 } {
            // Asking for the first rows together overlaps their cache misses.
            for y in [0, 1, 2].map(|nth| (low[1] + nth).min(high[1])) {
                let start = self.starts[grid.starts + grid.row(y, z) + low[0]];
                prefetch_at(&self.entries, start);
                prefetch_at(&self.entries, start.wrapping_add(5));
            }
            for y in low[1]..high[1] + 1 {
                let cells = grid.row(y, z) + low[0]..grid.row(y, z) + high[0] + 1;
                let run = self.run(grid, cells.clone());
                if run.len() <= SHORT_RUN {
                    visit(run);
                } else {
                    self.visit_cells(grid, cells, region, visit);
                }
            }
        }
    }

    #[inline(never)]
    fn visit_cells(
        &self,
        grid: &Grid<D>,
        cells: Range<usize>,
        region: &impl Region<D>,
        visit: &mut impl FnMut(Range<usize>),
    ) {
        if !region.meets(&grid.bounds) {
            return;
        }
        let Range { mut start, end } = self.run(grid, cells.clone());
        for run in cells.map(|cell| self.run(grid, cell..cell + 1)) {
            if let Some(subgrid) = self.subgrid(grid, &run) {
                visit(start..run.start);
                start = run.end;
                if region.meets(&subgrid.bounds) {
                    self.visit_rows(subgrid, region, visit);
                }
            }
        }
        visit(start..end);
    }
}
