//! What is near a point, in two or three dimensions.
//!
//! [`Store::create_spatial_index`] makes a [`SpatialIndex`], which has the queries.

mod buffer;
mod geometry;
mod grid;
mod inside;
mod nearest;
mod order;
mod pairs;
mod points;
mod state;

pub use inside::Inside;
pub use nearest::Nearest;
pub use pairs::Pairs;

use crate::query::Readable;
use crate::storage::Entities;
use crate::storage::component::info_of;
use crate::watch::{Handle, TouchScope, Touched};
use crate::{ClosureIn, Component, ComponentInfo, Context, Matcher, MatcherApi, Store};
use geometry::{Ball, Bounds};
use points::Points;
use state::State;
use std::fmt;

/// The entities that match, by where they are. It is never stale, and nothing has to update it.
///
/// A result and its order depend only on the present ids and points. A point that is not finite is
/// in no result. A distance is worked out in `f64` and rounded to `f32`, alike in every query.
///
/// This is a handle. The index ends when the last clone is dropped.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Position { x: f32, y: f32 }
/// let mut game = GameContext::new();
/// let grid = game.create_spatial_index(GameMatcher::position(), 8.0, |p: &Position| [p.x, p.y]);
/// let wolf = game.create_entity().add_position(0.0, 0.0).id();
/// let hare = game.create_entity().add_position(30.0, 40.0).id();
/// assert!(grid.within(&game, [0.0, 0.0], 10.0).eq([wolf]));
///
/// game.entity_mut(hare).replace_position(3.0, 4.0);
/// let prey = grid.nearest(&game, [0.0, 0.0]).find(|&(id, _)| id != wolf);
/// assert_eq!(prey, Some((hare, 5.0)));
/// ```
///
/// # Panics
/// Each query panics if it is given another context, or a view that does not name the component
/// which the points come from.
#[must_use = "an index ends when its last handle is dropped"]
pub struct SpatialIndex<C, const D: usize = 2> {
    handle: Handle,
    matcher: Matcher<C>,
    /// The one that the points come from.
    component: &'static ComponentInfo,
}

/// What a [`SpatialIndex`] is read through: a context or, in a system with parameters, a
/// `QueryView` that only reads and is not narrowed.
#[diagnostic::on_unimplemented(
    message = "a spatial index of `{C}` cannot be read through `{Self}`",
    note = "pass the context, or a `QueryView` that only reads and is not narrowed"
)]
pub trait Source<C>: Readable<C> {}

impl<C, S: Readable<C>> Source<C> for S {}

impl<C: Context> Store<C> {
    /// An index of the entities that match and have a `T`, by the `point` of that `T`.
    ///
    /// `point` must depend on nothing but its argument. It is called when the index is next read
    /// after a write, and not at the write.
    ///
    /// `cell_size` affects only speed, and any number works. The radius of a usual query is a good one.
    ///
    /// A point has two or three coordinates. Any other number does not build:
    ///
    /// ```compile_fail,E0080
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Height(f32);
    /// let mut game = GameContext::new();
    /// let _ = game.create_spatial_index(GameMatcher::height(), 8.0, |it: &Height| [it.0]);
    /// ```
    pub fn create_spatial_index<T: Component<C>, const D: usize>(
        &mut self,
        matcher: Matcher<C>,
        cell_size: f32,
        point: impl Fn(&T) -> [f32; D] + ClosureIn<C::Threading>,
    ) -> SpatialIndex<C, D> {
        const { assert!(D == 2 || D == 3, "a spatial index has two or three dimensions") };
        let (matcher, component) = (matcher & Matcher::of::<T>(), info_of::<C, T>());
        let world = self.world_mut();
        world.prepare_to_watch(&matcher.expr);
        let mut structure = Vec::new();
        matcher.expr.for_each_leaf(&mut |leaf| structure.push(leaf.slot));
        let scope = TouchScope { structure, values: vec![component.slot()], lifecycle: false };
        let state = Box::new(State::new(matcher.clone(), cell_size, point));
        let handle = world.watch.add_touch_log(&mut world.storage, scope, state);
        SpatialIndex { handle, matcher, component }
    }
}

impl<C: Context, const D: usize> SpatialIndex<C, D> {
    #[inline]
    #[track_caller]
    fn caught_up<'a>(&self, source: &'a impl Source<C>) -> (&'a Points<D>, &'a Entities) {
        let scope = source.read_scope(self.component, "spatial index");
        let key = scope.watch().key_of(&self.handle, "spatial index");
        let catch_up =
            |state: &mut State<C, D>, touched: Touched<'_>| state.catch_up(scope, touched);
        (&scope.watch().caught_up(key, catch_up).points, scope.entities())
    }

    /// The entities at `radius` or less from `centre`, by ascending id. There are none if the centre
    /// is not finite, or the radius is negative or NaN.
    #[inline]
    #[track_caller]
    pub fn within(&self, context: &impl Source<C>, centre: [f32; D], radius: f32) -> Inside<C> {
        let (points, entities) = self.caught_up(context);
        match Ball::new(centre, radius) {
            Some(ball) => Inside::find(points, entities, &ball),
            None => Inside::with_len(0),
        }
    }

    /// The entities in a box, edges included, by ascending id. A corner may be infinite. There are
    /// none if `min` is above `max` on some axis, or either has a NaN.
    #[inline]
    #[track_caller]
    pub fn in_box(&self, context: &impl Source<C>, min: [f32; D], max: [f32; D]) -> Inside<C> {
        let ((points, entities), bounds) = (self.caught_up(context), Bounds { min, max });
        if bounds.is_empty() {
            Inside::with_len(0)
        } else {
            Inside::find(points, entities, &bounds)
        }
    }

    /// Every entity with its distance from `point`: nearest first, and ties by ascending id. It is
    /// worked out as far as it is read. There are none if the point is not finite.
    #[inline]
    #[track_caller]
    pub fn nearest<'a>(&self, context: &'a impl Source<C>, point: [f32; D]) -> Nearest<'a, C, D> {
        let (points, entities) = self.caught_up(context);
        Nearest::new(points, entities, point)
    }

    /// Each two entities at `radius` or less from each other, once: the lower id first, and the
    /// pairs ascending. There are none if the radius is negative or NaN.
    #[track_caller]
    pub fn pairs<'a>(&self, context: &'a impl Source<C>, radius: f32) -> Pairs<'a, C, D> {
        let (points, entities) = self.caught_up(context);
        Pairs::new(points, entities, radius)
    }
}

impl<C, const D: usize> Clone for SpatialIndex<C, D> {
    fn clone(&self) -> Self {
        Self { handle: self.handle.clone(), matcher: self.matcher.clone(), ..*self }
    }
}

impl<C, const D: usize> fmt::Debug for SpatialIndex<C, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SpatialIndex").field(&self.matcher).finish()
    }
}
