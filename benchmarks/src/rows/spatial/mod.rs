//! Some of 100,000 points move, and then queries ask what is near.
//!
//! Coordinates are sixteenths, so that every library's squared distances are exact.

mod grid;
mod ours;
#[cfg(feature = "spatial")]
mod peers;

use crate::data::{N, Rng};
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample, Sampler};

type Point = [f32; 2];

/// No two points are exactly this far apart. A ball holds 10 points, or 50 in a cluster.
const WITHIN: f32 = 8.03;
const PAIRS: f32 = 4.03;

#[derive(Clone, Copy, PartialEq)]
enum Ask {
    Within,
    Nearest,
    Pairs,
}

impl Ask {
    fn radius(self) -> f32 {
        if self == Self::Pairs { PAIRS } else { WITHIN }
    }
}

#[derive(Clone, Copy)]
struct Setting {
    ask: Ask,
    is_clustered: bool,
    /// Each point moves in one frame out of this many.
    period: usize,
}

struct Scene {
    points: Vec<Point>,
    velocities: Vec<Point>,
    /// One for every ten points, and spread as those are.
    centres: Vec<Point>,
}

impl Scene {
    fn new(n: u32, is_clustered: bool) -> Self {
        let mut rng = Rng::default();
        let side = (f64::from(n) * 20.0).sqrt() as u32;
        let clusters = Vec::from_iter((0..n / 1000).map(|_| [rng.below(side), rng.below(side)]));
        let mut draw = |_| {
            let cluster = clusters[rng.below(n / 1000) as usize];
            cluster.map(|middle| match is_clustered {
                true => middle * 16 + (0..3).map(|_| rng.below(36 * 16)).sum::<u32>(),
                false => rng.below(side * 16),
            } as f32 / 16.0)
        };
        let (points, centres) = ((0..n).map(&mut draw).collect(), (0..n / 10).map(draw).collect());
        let velocity = |_| [(); 2].map(|()| rng.below(33) as f32 / 16.0 - 1.0);
        Self { points, centres, velocities: (0..n).map(velocity).collect() }
    }
}

/// Which points move in one frame, and by what multiple of their velocity.
#[derive(Clone, Copy)]
struct Moves {
    first: usize,
    period: usize,
    sign: f32,
}

impl Moves {
    fn slots(self, n: usize) -> impl Iterator<Item = usize> {
        (self.first..n).step_by(self.period)
    }

    #[inline(always)]
    fn advance(self, point: &mut Point, velocity: Point) {
        *point = [point[0] + self.sign * velocity[0], point[1] + self.sign * velocity[1]];
    }

    fn apply(self, scene: &mut Scene) {
        let Scene { points, velocities, .. } = scene;
        if self.period == 1 {
            points.iter_mut().zip(velocities).for_each(|(point, step)| self.advance(point, *step));
        } else {
            self.slots(points.len()).for_each(|at| self.advance(&mut points[at], velocities[at]));
        }
    }
}

/// One way to answer the queries. A slot is a point's position in the scene.
trait Space: 'static {
    const HAS_NEAREST: bool = true;

    fn new(scene: &Scene, setting: Setting) -> Self;

    fn step(&mut self, scene: &mut Scene, moves: Moves);

    fn within(&self, centre: Point, radius: f32, visit: impl FnMut(u32));

    /// The distance to the nearest point.
    fn nearest(&self, centre: Point) -> f32;

    fn pairs(&self, scene: &Scene, radius: f32, mut visit: impl FnMut(u32, u32)) {
        for (own, &point) in (0..).zip(&scene.points) {
            self.within(point, radius, |other| _ = (own < other).then(|| visit(own, other)));
        }
    }
}

fn sampler<S: Space>(setting: Setting, scale: u32) -> impl Sampler {
    let Setting { ask, is_clustered, period } = setting;
    let mut scene = Scene::new(N * scale, is_clustered);
    let (mut space, mut frame) = (S::new(&scene, setting), 0);
    let frames = if ask == Ask::Pairs { 2 } else { 6 };
    move || {
        if ask == Ask::Nearest && !S::HAS_NEAREST {
            return Ok(None);
        }
        let (mut watch, mut sum) = (Stopwatch::default(), 0_u64);
        let mut add = |number: u32| sum += u64::from(number);
        for _ in 0..frames {
            // The points turn back now and then, so that the clusters last.
            let sign = if frame / period / 4 % 2 == 0 { 1.0 } else { -1.0 };
            watch.time(|| {
                space.step(&mut scene, Moves { first: frame % period, period, sign });
                let centres = scene.centres.iter().copied();
                match ask {
                    Ask::Within => centres.for_each(|at| space.within(at, WITHIN, &mut add)),
                    Ask::Nearest => centres.for_each(|at| add(space.nearest(at).to_bits())),
                    Ask::Pairs => space.pairs(&scene, PAIRS, |a, b| add(a ^ b)),
                }
            });
            frame += 1;
        }
        Ok(Some(Sample { value: watch.nanos_per(frames) / 1e3, checksum: sum }))
    }
}

fn with<S: Space>(row: Row, name: &'static str, role: Role, setting: Setting) -> Row {
    row.stateful_contender(name, role, move |scale| sampler::<S>(setting, scale))
}

fn row(name: String, setting: Setting) -> Row {
    let row = Row::new(name.leak(), "µs/frame").rounds(5);
    let row = with::<ours::Ours>(row, "ours", Role::Ours, setting);
    let row = with::<grid::Grid>(row, "grid", Role::Reference, setting);
    #[cfg(feature = "spatial")]
    let row = peers::add(row, setting).target("ours", 0.8, Against::BestPeer);
    match setting.period {
        1 => row.target("ours", 1.5, Against::Contender("grid")),
        _ => row,
    }
}

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let mut rows = vec![ours::loop_row()];
    for (query, ask) in [("within", Ask::Within), ("nearest", Ask::Nearest), ("pairs", Ask::Pairs)]
    {
        for (spread, is_clustered) in [("u", false), ("c", true)] {
            for percent in [1, 10, 100] {
                let setting = Setting { ask, is_clustered, period: 100 / percent };
                rows.push(row(format!("spatial_{query}_{spread}{percent}"), setting));
            }
        }
    }
    rows
}
