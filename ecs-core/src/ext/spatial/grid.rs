//! One uniform grid over the bounding box of some points: its shape, and which cell a point is in.

use super::geometry::{Bounds, widen};
use std::array::from_fn;
use std::ops::Range;

/// In cells. It is far more than the rounding error of [`Grid::coordinates`].
const MARGIN: f64 = 1e-4;

/// The points for each cell of a grid that chooses its own cell size.
const USUAL_DENSITY: f64 = 2.0;
/// The densities between which the user's cell size is taken as it is.
const LEAST_DENSITY: f64 = 0.5;
const GREATEST_DENSITY: f64 = 8.0;

/// Cells are numbered along the first axis, then the second, then the third. A *row* is the cells
/// that differ only on the first.
#[derive(Clone, Copy)]
pub(super) struct Grid<const D: usize> {
    pub bounds: Bounds<D>,
    pub cell_size: f64,
    /// One over `cell_size`.
    pub scale: f64,
    /// How many cells it has on each axis.
    pub shape: [usize; D],
    /// Where its part of `Points::starts` begins, and its part of `Points::subgrids`.
    pub starts: usize,
    pub subgrids: usize,
    /// The position of its first entry.
    pub first: usize,
    /// The radius within which an average point has a few others.
    pub spacing: f32,
}

/// The cell size that cuts a box into about `count` cells, however flat the box is.
fn cell_size_for<const D: usize>(mut extents: [f64; D], count: f64) -> f64 {
    extents.sort_unstable_by(|a, b| b.total_cmp(a));
    let (length, area) = (extents[0] / count, extents[0] * extents[1] / count);
    let cube = extents.get(2).map_or(0.0, |depth| (area * depth).cbrt());
    length.max(area.sqrt()).max(cube)
}

impl<const D: usize> Grid<D> {
    /// A grid for `count` points, with cells as near to `wanted_size` as is sensible. Its offsets
    /// are zero. Many points that are not all the same never share one cell.
    pub fn new(bounds: Bounds<D>, count: usize, wanted_size: Option<f32>) -> Self {
        let (min, max) = (widen(bounds.min), widen(bounds.max));
        let extents: [f64; D] = from_fn(|axis| max[axis] - min[axis]);
        let size_at = |density: f64| cell_size_for(extents, (count as f64 / density).max(1.0));
        let usual_size = size_at(USUAL_DENSITY);
        let cell_size = match wanted_size {
            _ if bounds.min == bounds.max => 1.0,
            Some(size) => {
                f64::from(size).max(size_at(LEAST_DENSITY)).min(size_at(GREATEST_DENSITY))
            }
            None => usual_size,
        };
        let scale = cell_size.recip();
        let shape = from_fn(|axis| (extents[axis] * scale) as usize + 1);
        let spacing = usual_size as f32;
        Self { bounds, cell_size, scale, shape, starts: 0, subgrids: 0, first: 0, spacing }
    }

    pub fn cell_count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether all its points are the same. It then has one cell.
    #[inline]
    pub fn is_single_point(&self) -> bool {
        self.bounds.min == self.bounds.max
    }

    /// A point's offset from the grid's corner, in cells.
    #[inline(always)]
    pub fn coordinates(&self, point: [f32; D]) -> [f64; D] {
        from_fn(|axis| (f64::from(point[axis]) - f64::from(self.bounds.min[axis])) * self.scale)
    }

    /// The nearest cell on one axis. It never falls as the coordinate rises, so the cells of a box's
    /// corners enclose those of all its points, whatever the rounding.
    #[inline(always)]
    pub fn clamp(&self, axis: usize, coordinate: f64) -> usize {
        (coordinate as u32 as usize).min(self.shape[axis] - 1)
    }

    /// The nearest cell on each axis.
    #[inline(always)]
    pub fn locate(&self, point: [f32; D]) -> [usize; D] {
        let coordinates = self.coordinates(point);
        from_fn(|axis| self.clamp(axis, coordinates[axis]))
    }

    /// The number of the nearest cell.
    #[inline(always)]
    pub fn cell_of(&self, point: [f32; D]) -> usize {
        let cell = self.locate(point);
        self.row(cell[1], if D == 3 { cell[D - 1] } else { 0 }) + cell[0]
    }

    /// The number of a row's first cell. In two dimensions `z` is zero.
    #[inline(always)]
    pub fn row(&self, y: usize, z: usize) -> usize {
        (z * self.shape[1] + y) * self.shape[0]
    }

    /// At most the squared distance, on one axis, from a coordinate to any point in these cells.
    #[inline(always)]
    pub fn squared_gap(&self, coordinate: f64, cells: Range<usize>) -> f64 {
        let outside = (cells.start as f64 - coordinate).max(coordinate - cells.end as f64);
        let gap = (outside - MARGIN).max(0.0) * self.cell_size;
        gap * gap
    }

    /// The cells of a row that may hold a point within `reach` of a coordinate on the first axis.
    #[inline(always)]
    pub fn cells_within(&self, coordinate: f64, reach: f64) -> Range<usize> {
        let reach = reach * self.scale + MARGIN;
        self.clamp(0, coordinate - reach)..self.clamp(0, coordinate + reach) + 1
    }
}
