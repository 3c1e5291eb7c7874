//! What a context keeps of a spatial index, and how it catches up with the components.

use super::geometry::is_finite;
use super::points::{Entry, Points};
use crate::query::ReadScope;
use crate::storage::{Confined, Permit};
use crate::watch::{Derived, Touched};
use crate::{ClosureIn, Component, Context, Matcher};

/// Reads the user's component. It returns how many entities a full pass looks at, if it made one.
type CatchUp<C, const D: usize> =
    dyn FnMut(&mut Points<D>, ReadScope<'_, C>, Touched<'_>) -> Option<usize>;

pub(super) struct State<C, const D: usize> {
    pub points: Points<D>,
    /// How many entities the last full pass looked at.
    candidates: usize,
    catch_up: Confined<Box<CatchUp<C, D>>>,
}

impl<C: Context, const D: usize> State<C, D> {
    pub fn new<T: Component<C>>(
        matcher: Matcher<C>,
        cell_size: f32,
        point: impl Fn(&T) -> [f32; D] + ClosureIn<C::Threading>,
    ) -> Self {
        let permit = Permit::for_closure::<C>(&point);
        let catch_up: Box<CatchUp<C, D>> = Box::new(move |points, scope, touched| {
            let Touched::Indices(indices) = touched else {
                return Some(read_all(points, scope, &matcher, &point));
            };
            let values = scope.lookup::<T>();
            for &index in indices {
                let id = scope.entities().at(index).filter(|_| scope.matches(&matcher, index));
                points.set(index, id.and_then(|id| values.get(id.typed())).map(&point));
            }
            points.rebalance();
            None
        });
        let catch_up = Confined::new(permit, catch_up);
        Self { points: Points::new(cell_size), candidates: 0, catch_up }
    }

    pub fn catch_up(&mut self, scope: ReadScope<'_, C>, touched: Touched<'_>) {
        let candidates = (self.catch_up)(&mut self.points, scope, touched);
        self.candidates = candidates.unwrap_or(self.candidates);
    }
}

/// Returns how many entities it looked at.
fn read_all<C: Context, T: Component<C>, const D: usize>(
    points: &mut Points<D>,
    scope: ReadScope<'_, C>,
    matcher: &Matcher<C>,
    point: &impl Fn(&T) -> [f32; D],
) -> usize {
    let query = scope.query::<T>().matching(matcher.clone());
    points.replace_all(|entries| {
        query.for_each_chunk(|(ids, values)| {
            let (start, mut are_finite) = (entries.len(), true);
            entries.extend(ids.iter().zip(values).map(|(id, value)| {
                let point = point(value);
                are_finite &= is_finite(point);
                Entry { point, index: id.raw.index }
            }));
            if !are_finite {
                entries.extract_if(start.., |entry| !is_finite(entry.point)).for_each(drop);
            }
        });
    });
    query.iter().size_hint().1.unwrap_or(0)
}

impl<C: Context, const D: usize> Derived for State<C, D> {
    /// Moving one point costs about four times as much as sorting it with the rest.
    fn most_touches(&self) -> usize {
        self.points.entries.len() / 4 + self.candidates / 32 + 8
    }

    fn shrink_to_fit(&mut self) {
        self.points.shrink_to_fit();
    }
}
