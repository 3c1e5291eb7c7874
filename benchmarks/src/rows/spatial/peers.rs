//! Spatial crates over a plain `Vec` of points, with results in no defined order. None has a query
//! for pairs, so each asks around every point.

use super::{Moves, Point, Scene, Setting, Space, with};
use crate::row::{Role, Row};
use kiddo::{ImmutableKdTree, MutableKdTree, SquaredEuclidean};
use rstar::RTree;
use rstar::primitives::GeomWithData;

pub fn add(row: Row, setting: Setting) -> Row {
    let row = with::<FlatSpatial>(row, "flat_spatial", Role::Peer, setting);
    let row = match setting.period {
        100 if !setting.is_clustered => with::<KiddoMutable>(row, "kiddo", Role::Peer, setting),
        _ => with::<Kiddo>(row, "kiddo", Role::Peer, setting),
    };
    with::<Rstar>(row, "rstar", Role::Peer, setting)
}

/// Updated point by point, with cells twice as wide as the radius.
struct FlatSpatial {
    grid: flat_spatial::Grid<u32, Point>,
    handles: Vec<flat_spatial::grid::GridHandle>,
}

impl Space for FlatSpatial {
    const HAS_NEAREST: bool = false;

    fn new(scene: &Scene, setting: Setting) -> Self {
        let mut grid = flat_spatial::Grid::new(2 * setting.ask.radius() as i32);
        let handles = (0..).zip(&scene.points).map(|(slot, &at)| grid.insert(at, slot)).collect();
        Self { grid, handles }
    }

    fn step(&mut self, scene: &mut Scene, moves: Moves) {
        moves.apply(scene);
        for slot in moves.slots(scene.points.len()) {
            self.grid.set_position(self.handles[slot], scene.points[slot]);
        }
        self.grid.maintain();
    }

    fn within(&self, centre: Point, radius: f32, mut visit: impl FnMut(u32)) {
        let found = self.grid.query_around(centre, radius);
        found.for_each(|(handle, _)| visit(*self.grid.get(handle).expect("none is removed").1));
    }

    fn nearest(&self, _: Point) -> f32 {
        unreachable!("it has no such query")
    }
}

/// The queries of either kind of kiddo's trees.
macro_rules! kiddo_queries {
    () => {
        fn within(&self, centre: Point, radius: f32, mut visit: impl FnMut(u32)) {
            let query = self.0.query(&centre).within::<SquaredEuclidean<f32>>(radius * radius);
            query.unsorted().visit(|found| visit(found.item));
        }

        fn nearest(&self, centre: Point) -> f32 {
            self.0.query(&centre).nearest_one::<SquaredEuclidean<f32>>().execute().distance.sqrt()
        }
    };
}

/// Rebuilt in each frame.
struct Kiddo(ImmutableKdTree<f32, 2>);

impl Space for Kiddo {
    fn new(scene: &Scene, _: Setting) -> Self {
        Self(ImmutableKdTree::new_from_slice(&scene.points).expect("the points are finite"))
    }

    fn step(&mut self, scene: &mut Scene, moves: Moves) {
        moves.apply(scene);
        self.0 = ImmutableKdTree::new_from_slice(&scene.points).expect("the points are finite");
    }

    kiddo_queries!();
}

/// Updated point by point, which is quicker only if 1% of uniform points move.
struct KiddoMutable(MutableKdTree<f32, 2>);

impl Space for KiddoMutable {
    fn new(scene: &Scene, _: Setting) -> Self {
        Self(MutableKdTree::new_from_slice(&scene.points).expect("the points are finite"))
    }

    fn step(&mut self, scene: &mut Scene, moves: Moves) {
        for slot in moves.slots(scene.points.len()) {
            let point = &mut scene.points[slot];
            self.0.remove(point, slot as u32);
            moves.advance(point, scene.velocities[slot]);
            self.0.add(point, slot as u32).expect("few points share a coordinate");
        }
    }

    kiddo_queries!();
}

/// Updated point by point if 1% move, and else loaded in bulk.
struct Rstar(RTree<GeomWithData<Point, u32>>);

impl Rstar {
    fn load(scene: &Scene) -> Self {
        let points = (0..).zip(&scene.points).map(|(slot, &at)| GeomWithData::new(at, slot));
        Self(RTree::bulk_load(points.collect()))
    }
}

impl Space for Rstar {
    fn new(scene: &Scene, _: Setting) -> Self {
        Self::load(scene)
    }

    fn step(&mut self, scene: &mut Scene, moves: Moves) {
        if moves.period < 100 {
            moves.apply(scene);
            return *self = Self::load(scene);
        }
        for slot in moves.slots(scene.points.len()) {
            let point = &mut scene.points[slot];
            self.0.remove(&GeomWithData::new(*point, slot as u32));
            moves.advance(point, scene.velocities[slot]);
            self.0.insert(GeomWithData::new(*point, slot as u32));
        }
    }

    fn within(&self, centre: Point, radius: f32, mut visit: impl FnMut(u32)) {
        self.0.locate_within_distance(centre, radius * radius).for_each(|found| visit(found.data));
    }

    fn nearest(&self, centre: Point) -> f32 {
        self.0.nearest_neighbor_with_distance_2(centre).expect("there are points").1.sqrt()
    }
}
