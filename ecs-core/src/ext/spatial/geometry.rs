//! Points, boxes and balls.
//!
//! Distances are worked out in `f64`, where no square of an `f32` overflows or vanishes, and are
//! then rounded to `f32`. Every query compares that rounded distance, so all of them agree.

use std::array::from_fn;

#[inline(always)]
pub(super) fn is_finite<const D: usize>(point: [f32; D]) -> bool {
    point.iter().fold(true, |all, coordinate| all & coordinate.is_finite())
}

#[inline(always)]
pub(super) fn widen<const D: usize>(point: [f32; D]) -> [f64; D] {
    from_fn(|axis| f64::from(point[axis]))
}

#[inline(always)]
pub(super) fn squared_distance<const D: usize>(a: [f64; D], b: [f64; D]) -> f64 {
    let square = |axis: usize| (a[axis] - b[axis]) * (a[axis] - b[axis]);
    (1..D).fold(square(0), |sum, axis| sum + square(axis))
}

/// The distance that has this square.
#[inline(always)]
pub(super) fn root(squared: f64) -> f32 {
    squared.sqrt() as f32
}

/// The greatest square whose [`root`] is at most `radius`, which must be zero or more.
#[inline]
pub(super) fn greatest_square(radius: f32) -> f64 {
    if radius == f32::INFINITY {
        return f64::INFINITY;
    }
    // Rounding turns halfway to the next `f32`, so each loop takes two steps at most.
    let next = f64::from(radius.next_up()).min(u128::MAX as f64);
    let halfway = (f64::from(radius) + next) / 2.0;
    let mut square = halfway * halfway;
    while root(square) > radius {
        square = square.next_down();
    }
    while root(square.next_up()) <= radius {
        square = square.next_up();
    }
    square
}

/// The part of space that a query asks about.
pub(super) trait Region<const D: usize> {
    /// A box around it.
    fn bounds(&self) -> &Bounds<D>;

    /// False only if no point of `other` is in it.
    fn meets(&self, other: &Bounds<D>) -> bool;

    /// False for a point with a NaN.
    fn contains(&self, point: [f32; D]) -> bool;
}

/// An axis-aligned box, edges included.
#[derive(Clone, Copy)]
pub(super) struct Bounds<const D: usize> {
    pub min: [f32; D],
    pub max: [f32; D],
}

impl<const D: usize> Bounds<D> {
    /// The smallest box that holds the points. It ignores a NaN.
    #[inline]
    pub fn around(points: impl Iterator<Item = [f32; D]>) -> Self {
        let empty = Self { min: [f32::INFINITY; D], max: [f32::NEG_INFINITY; D] };
        points.fold(empty, |Self { min, max }, point| Self {
            min: from_fn(|axis| if point[axis] < min[axis] { point[axis] } else { min[axis] }),
            max: from_fn(|axis| if point[axis] > max[axis] { point[axis] } else { max[axis] }),
        })
    }

    /// A box that holds every point whose rounded distance from this box is at most `radius`.
    #[inline]
    pub fn grown(&self, radius: f32) -> Self {
        let reach = radius.next_up();
        Self {
            min: from_fn(|axis| self.min[axis] - reach),
            max: from_fn(|axis| self.max[axis] + reach),
        }
    }

    /// True also if a corner has a NaN.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !(0..D).all(|axis| self.min[axis] <= self.max[axis])
    }

    /// The squared distance from `point` to the nearest point of the box.
    #[inline]
    pub fn squared_gap(&self, point: [f64; D]) -> f64 {
        let (min, max) = (widen(self.min), widen(self.max));
        squared_distance(point, from_fn(|axis| point[axis].max(min[axis]).min(max[axis])))
    }
}

impl<const D: usize> Region<D> for Bounds<D> {
    #[inline(always)]
    fn bounds(&self) -> &Self {
        self
    }

    #[inline(always)]
    fn meets(&self, other: &Self) -> bool {
        (0..D).all(|axis| self.min[axis] <= other.max[axis] && other.min[axis] <= self.max[axis])
    }

    #[inline(always)]
    fn contains(&self, point: [f32; D]) -> bool {
        let is_between =
            |axis: usize| (self.min[axis] <= point[axis]) & (point[axis] <= self.max[axis]);
        (0..D).fold(true, |all, axis| all & is_between(axis))
    }
}

/// The points at some distance or less from a centre.
pub(super) struct Ball<const D: usize> {
    centre: [f64; D],
    greatest_square: f64,
    bounds: Bounds<D>,
}

impl<const D: usize> Ball<D> {
    /// `None` if the centre is not finite, or the radius is negative or NaN.
    #[inline]
    pub fn new(centre: [f32; D], radius: f32) -> Option<Self> {
        (is_finite(centre) && radius >= 0.0).then(|| Self {
            centre: widen(centre),
            greatest_square: greatest_square(radius),
            bounds: Bounds { min: centre, max: centre }.grown(radius),
        })
    }
}

impl<const D: usize> Region<D> for Ball<D> {
    #[inline(always)]
    fn bounds(&self) -> &Bounds<D> {
        &self.bounds
    }

    #[inline(always)]
    fn meets(&self, other: &Bounds<D>) -> bool {
        other.squared_gap(self.centre) <= self.greatest_square
    }

    #[inline(always)]
    fn contains(&self, point: [f32; D]) -> bool {
        squared_distance(self.centre, widen(point)) <= self.greatest_square
    }
}
