//! What each query must give, worked out from every point.

use crate::*;

/// The finite points of the entities that match, by ascending id.
pub struct BruteForce<const D: usize>(pub Vec<(GameEntity, [f32; D])>);

pub fn distance<const D: usize>(a: [f32; D], b: [f32; D]) -> f32 {
    let mut sum = 0.0;
    for (a, b) in a.into_iter().zip(b) {
        sum += (f64::from(a) - f64::from(b)) * (f64::from(a) - f64::from(b));
    }
    sum.sqrt() as f32
}

fn is_finite(point: &[f32]) -> bool {
    point.iter().all(|coordinate| coordinate.is_finite())
}

impl<const D: usize> BruteForce<D> {
    pub fn new(game: &GameContext, matcher: Matcher<Game>) -> Self {
        let ids = game.entities(matcher & GameMatcher::position()).into_iter();
        let points = ids.map(|id| (id, point_of(game.entity(id).position())));
        Self(points.filter(|(_, point)| is_finite(point)).collect())
    }

    fn select(&self, keep: impl Fn([f32; D]) -> bool) -> Vec<GameEntity> {
        self.0.iter().filter(|&&(_, point)| keep(point)).map(|&(id, _)| id).collect()
    }

    pub fn within(&self, centre: [f32; D], radius: f32) -> Vec<GameEntity> {
        self.select(|point| is_finite(&centre) && distance(centre, point) <= radius)
    }

    pub fn in_box(&self, min: [f32; D], max: [f32; D]) -> Vec<GameEntity> {
        self.select(|point| (0..D).all(|axis| (min[axis]..=max[axis]).contains(&point[axis])))
    }

    pub fn nearest(&self, centre: [f32; D]) -> Vec<(GameEntity, f32)> {
        let points = self.0.iter().filter(|_| is_finite(&centre));
        let mut all = Vec::from_iter(points.map(|&(id, point)| (id, distance(centre, point))));
        all.sort_by(|a, b| a.1.total_cmp(&b.1));
        all
    }

    pub fn pairs(&self, radius: f32) -> impl Iterator<Item = (GameEntity, GameEntity)> {
        self.0.iter().enumerate().flat_map(move |(at, &(a, own))| {
            let near = move |&&(_, point): &&_| distance(own, point) <= radius;
            self.0[at + 1..].iter().filter(near).map(move |&(b, _)| (a, b))
        })
    }
}
