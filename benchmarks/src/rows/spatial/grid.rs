//! What a game would write for itself: a uniform grid, rebuilt by counting sort in each frame. Its
//! cells are as wide as the radius. Its results are in no defined order.

use super::{Moves, Point, Scene, Setting, Space};
use std::ops::Range;

#[derive(Default)]
pub struct Grid {
    cell_size: f32,
    origin: Point,
    shape: [usize; 2],
    starts: Vec<u32>,
    entries: Vec<(Point, u32)>,
    cells: Vec<u32>,
}

fn squared_distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1])
}

impl Grid {
    fn locate(&self, point: Point) -> [usize; 2] {
        let cell = |axis: usize| ((point[axis] - self.origin[axis]) / self.cell_size) as u32;
        [(cell(0) as usize).min(self.shape[0] - 1), (cell(1) as usize).min(self.shape[1] - 1)]
    }

    /// The entries of row `y`, within `reach` cells of column `x`.
    fn run(&self, x: usize, y: usize, reach: usize) -> Range<usize> {
        let start = |x: usize| self.starts[y * self.shape[0] + x] as usize;
        start(x.saturating_sub(reach))..start((x + reach + 1).min(self.shape[0]))
    }

    fn around(&self, centre: Point, reach: usize, mut visit: impl FnMut(&(Point, u32))) {
        let [x, y] = self.locate(centre);
        for row in y.saturating_sub(reach)..(y + reach + 1).min(self.shape[1]) {
            self.entries[self.run(x, row, reach)].iter().for_each(&mut visit);
        }
    }
}

impl Space for Grid {
    /// It knows the bounds of the world.
    fn new(scene: &Scene, setting: Setting) -> Self {
        let cell_size = setting.ask.radius();
        let side = scene.points.as_flattened().iter().copied().fold(0.0, f32::max);
        let (origin, shape) = ([-8.0; 2], [((side + 16.0) / cell_size) as usize + 1; 2]);
        let entries = vec![([0.0; 2], 0); scene.points.len()];
        Self { cell_size, origin, shape, entries, ..Self::default() }
    }

    fn step(&mut self, scene: &mut Scene, moves: Moves) {
        moves.apply(scene);
        let mut cells = std::mem::take(&mut self.cells);
        cells.clear();
        let located = scene.points.iter().map(|&point| self.locate(point));
        cells.extend(located.map(|[x, y]| (y * self.shape[0] + x) as u32));
        self.starts.clear();
        self.starts.resize(self.shape[0] * self.shape[1] + 1, 0);
        let (starts, entries) = (&mut self.starts[..], &mut self.entries[..]);
        cells.iter().for_each(|&cell| starts[cell as usize] += 1);
        let mut end = 0;
        for count in starts.iter_mut() {
            end += *count;
            *count = end;
        }
        for ((slot, &point), &cell) in (0..).zip(&scene.points).zip(&cells) {
            starts[cell as usize] -= 1;
            entries[starts[cell as usize] as usize] = (point, slot);
        }
        self.cells = cells;
    }

    fn within(&self, centre: Point, radius: f32, mut visit: impl FnMut(u32)) {
        self.around(centre, 1, |&(point, slot)| {
            if squared_distance(centre, point) <= radius * radius {
                visit(slot);
            }
        });
    }

    fn nearest(&self, centre: Point) -> f32 {
        let (mut least, mut reach) = (f32::INFINITY, 1);
        loop {
            self.around(centre, reach, |entry| {
                least = least.min(squared_distance(centre, entry.0))
            });
            if least.sqrt() < (reach as f32 - 0.001) * self.cell_size {
                return least.sqrt();
            }
            reach *= 2;
        }
    }

    fn pairs(&self, _: &Scene, radius: f32, mut visit: impl FnMut(u32, u32)) {
        for (at, &(point, own)) in self.entries.iter().enumerate() {
            let [x, y] = self.locate(point);
            let above = if y + 1 < self.shape[1] { self.run(x, y + 1, 1) } else { 0..0 };
            for run in [at + 1..self.run(x, y, 1).end, above] {
                for &(other_point, other) in &self.entries[run] {
                    if squared_distance(point, other_point) <= radius * radius {
                        visit(own, other);
                    }
                }
            }
        }
    }
}
