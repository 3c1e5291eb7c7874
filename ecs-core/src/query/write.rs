//! Queries that may write.

use super::chunk::ChunkData;
use super::cursor::{Cursor, Request};
use super::data::{QueryData, ReadOnlyData};
use super::filter::{QueryFilter, narrowing_methods};
use super::iter::QueryIter;
use super::lookup::Lookup;
use super::report::{Report, announce};
use crate::error::OrRaise;
use crate::panics::Panics;
use crate::storage::{Audience, Fenced};
use crate::world::World;
use crate::{Context, Error, Store};
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

/// A loop that may write components. [`Store::query_mut`] makes one.
///
/// `&mut T` counts every visited entity as changed, and [`Mut<T>`](crate::Mut) only those that are
/// written through it.
#[must_use = "a query does nothing until it is run"]
pub struct QueryMut<'a, C, Q, F = ()> {
    pub(super) world: Fenced<C, &'a mut World>,
    pub(super) filter: F,
    /// A `Lookup` points into the storage, which therefore must not be changed, nor borrowed
    /// mutably, by anything that this query does.
    lending: bool,
    data: PhantomData<fn() -> Q>,
}

impl<C: Context> Store<C> {
    /// A loop over the entities that have what `Q` reads and writes.
    ///
    /// A query that is run again and again brings its pools into line, unless that would harm
    /// another. That changes the order of later loops, in the same way in every run of the program.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Position(f32);
    /// # #[derive(Component)] #[context(Game)] struct Velocity(f32);
    /// let mut game = GameContext::new();
    /// let ship = game.create_entity().add_position(1.0).add_velocity(2.0).id();
    /// game.query_mut::<(&mut Position, &Velocity)>().for_each(|(position, velocity)| {
    ///     position.0 += velocity.0;
    /// });
    /// assert_eq!(game.entity(ship).position().0, 3.0);
    /// ```
    ///
    /// Borrowing a component twice, once mutably, does not build:
    ///
    /// ```compile_fail,E0080
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Position(f32);
    /// for _ in GameContext::new().query_mut::<(&mut Position, Option<&Position>)>() {}
    /// ```
    #[inline]
    pub fn query_mut<Q: QueryData<C>>(&mut self) -> QueryMut<'_, C, Q> {
        const { assert!(!Q::ACCESS.conflicts(), "this query borrows a component twice, once mutably") };
        self.world_mut().settle();
        QueryMut {
            world: Fenced::new(self.world_mut()),
            filter: (),
            lending: false,
            data: PhantomData,
        }
    }
}

impl<'a, C: Context, Q: QueryData<C>, F: QueryFilter> QueryMut<'a, C, Q, F> {
    #[inline(always)]
    fn narrowed<G>(self, narrow: impl FnOnce(F) -> G) -> QueryMut<'a, C, Q, G> {
        QueryMut {
            world: self.world,
            filter: narrow(self.filter),
            lending: self.lending,
            data: PhantomData,
        }
    }

    narrowing_methods!(QueryMut);

    /// Checks the borrows, and counts a run.
    #[inline(always)]
    pub(super) fn prepare(&mut self) -> Request {
        let request = Request::new::<C, Q>(&self.filter);
        if !self.lending {
            self.world.0.storage.tune(&request.terms);
        }
        request
    }

    #[inline(always)]
    pub(super) fn cursor(&self, request: &Request) -> Cursor<C, Q, F> {
        Cursor::new(&self.world.0.storage, &request.terms, &self.filter)
    }

    pub(super) fn finish(self, panics: Panics) {
        if self.lending { panics.resume() } else { self.world.0.finish(panics) }
    }

    /// Lends other components, of any entity, for the time of the loop.
    ///
    /// Narrow the query first, so that it can bring its pools into line. While the lookup may be
    /// in use nothing can be added or removed, so commands that group callbacks queue during the
    /// loop wait for the next `query_mut`, `apply` or watched write, or for the end of the phase.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Position(f32);
    /// # #[derive(Component)] #[context(Game)] struct Velocity(f32);
    /// # #[derive(Component)] #[context(Game)] struct Target(GameEntity);
    /// let mut game = GameContext::new();
    /// let prey = game.create_entity().add_position(9.0).id();
    /// let wolf = game.create_entity().add_position(4.0).add_velocity(0.0).add_target(prey).id();
    ///
    /// let (query, others) =
    ///     game.query_mut::<(&mut Velocity, &Position, &Target)>().lookup::<&Position>();
    /// for (velocity, position, target) in query {
    ///     velocity.0 = others.get(target.0).map_or(0.0, |goal| goal.0 - position.0);
    /// }
    /// assert_eq!(game.entity(wolf).velocity().0, 5.0);
    /// ```
    ///
    /// Looking up what the query writes does not build:
    ///
    /// ```compile_fail,E0080
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Position(f32);
    /// let _ = GameContext::new().query_mut::<Mut<Position>>().lookup::<&Position>();
    /// ```
    #[inline]
    pub fn lookup<L: ReadOnlyData<C>>(mut self) -> (Self, Lookup<'a, C, L>) {
        const {
            assert!(
                !Q::ACCESS.conflicts_with(L::ACCESS),
                "this lookup reads a component that the query writes"
            )
        };
        L::borrow(&mut self.prepare().borrows, false);
        self.lending = true;
        // SAFETY: the world is borrowed for `'a` by this query alone, which is now lending, and
        // `borrow` has just checked that it writes nothing that `L` reads.
        let lookup = unsafe { Lookup::new(&self.world.0.storage) };
        (self, lookup)
    }

    /// An iterator over its items, which may be kept after the loop.
    ///
    /// # Panics
    /// If it writes a component that has an index or a group callback. Those must see each new
    /// value, which only [`for_each`](Self::for_each) can show them. See also
    /// [`try_iter`](Self::try_iter).
    #[inline(always)]
    #[track_caller]
    pub fn iter(self) -> QueryIter<'a, C, Q, F> {
        self.try_iter().or_raise()
    }

    /// Like [`iter`](Self::iter).
    ///
    /// # Errors
    /// [`Error::NeedsForEach`].
    #[inline(always)]
    pub fn try_iter(self) -> Result<QueryIter<'a, C, Q, F>, Error> {
        let (request, world) = (Request::new::<C, Q>(&self.filter), self.world.0);
        Report::lasting(world, &request.borrows)?;
        if !self.lending {
            world.storage.tune(&request.terms);
        }
        let report = Report::lasting(world, &request.borrows)?;
        // SAFETY: the iterator takes over the world's borrow for `'a`, and the request has checked
        // that no two of its own borrows clash.
        Ok(unsafe {
            QueryIter::new(Cursor::new(&world.storage, &request.terms, &self.filter), report)
        })
    }

    /// Calls `visit` with each item. This optimises better than a `for` loop, and works whoever
    /// watches: indices and callbacks hear of each entity before the next is visited.
    #[inline]
    pub fn for_each(mut self, mut visit: impl FnMut(Q::Item<'_>)) {
        let request = self.prepare();
        if request.borrows.audience(&self.world.0.storage).0 == Audience::Nobody {
            // SAFETY: the world is borrowed, and the request has checked the borrows.
            unsafe { self.cursor(&request).for_each_silently(&mut visit) }
        } else {
            self.for_each_watched(&request, visit);
        }
    }

    #[inline(never)]
    fn for_each_watched(self, request: &Request, mut visit: impl FnMut(Q::Item<'_>)) {
        if let Ok(report) = Report::lasting(self.world.0, &request.borrows) {
            let cursor =
                Cursor::<C, Q, F>::new(&self.world.0.storage, &request.terms, &self.filter);
            if !Q::HAS_MUT {
                // SAFETY: the world is borrowed and otherwise unused, and the borrows are checked.
                return unsafe { cursor.for_each_marking(&request.borrows, report, visit) };
            }
            // SAFETY: the world is borrowed and otherwise unused, and the borrows are checked.
            return unsafe {
                cursor.fold((), |(), data, at| {
                    visit(Q::item(data, at.rows, at.offset, at.index, report))
                });
            };
        }
        let (mut cursor, mut panics) = (self.cursor(request), Panics::default());
        // SAFETY: `announce` changes only the watchers, so the cursor stays valid.
        while let Some(at) = unsafe { cursor.next() } {
            let flags = Cell::new(0);
            let report = Report::Flag(&flags);
            // SAFETY: `visit` takes any lifetime, so the item is gone when it returns: before
            // `flags` is, and before any callback reads.
            let item = unsafe { Q::item(&cursor.data, at.rows, at.offset, at.index, report) };
            panics.run(|| visit(item));
            announce(
                &self.world.0.storage,
                &mut self.world.0.watch,
                &request.borrows,
                at.index,
                flags.get(),
                &mut panics,
            );
            if panics.any() {
                break;
            }
        }
        self.finish(panics);
    }

    /// Calls `visit` with slices, so that its loop can be vectorised: one call for each run of
    /// entities that lie side by side in every pool.
    ///
    /// Under a [`pack`](Store::pack) that is one call in all. Where the pools do not line up, a
    /// chunk may be a single entity.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Position(f32);
    /// # #[derive(Component)] #[context(Game)] struct Velocity(f32);
    /// let mut game = GameContext::new();
    /// game.create_batch((0..100).map(|_| (Position(0.0), Velocity(2.0))));
    /// game.query_mut::<(&mut Position, &Velocity)>().for_each_chunk(|(positions, velocities)| {
    ///     for (position, velocity) in positions.iter_mut().zip(velocities) {
    ///         position.0 += velocity.0;
    ///     }
    /// });
    /// assert!(game.query::<&Position>().iter().all(|position| position.0 == 2.0));
    /// ```
    #[inline]
    pub fn for_each_chunk(mut self, mut visit: impl FnMut(Q::Chunk<'_>))
    where
        Q: ChunkData<C>,
    {
        let request = self.prepare();
        let (cursor, mut panics) = (self.cursor(&request), Panics::default());
        let watched = request.borrows.audience(&self.world.0.storage).0 != Audience::Nobody;
        // SAFETY: the world is borrowed, and the borrows are checked. `visit` takes any lifetime,
        // so a chunk is gone before `announce`, which changes only the watchers.
        unsafe {
            cursor.for_each_run(|data, rows, _, indices| {
                if !watched {
                    return visit(Q::chunk(data, rows, indices));
                }
                if !panics.any() {
                    let flags = written_by::<C, Q>(data, rows, indices[0]);
                    panics.run(|| visit(Q::chunk(data, rows, indices)));
                    for &index in indices {
                        announce(
                            &self.world.0.storage,
                            &mut self.world.0.watch,
                            &request.borrows,
                            index,
                            flags,
                            &mut panics,
                        );
                    }
                }
            });
        }
        self.finish(panics);
    }
}

/// The watched borrows that a run lends mutably. They are the same for all its entities.
///
/// # Safety
/// As for `QueryData::item`, for the run's first entity.
#[inline]
pub(super) unsafe fn written_by<C: Context, Q: QueryData<C>>(
    data: &Q::State,
    rows: Q::Rows,
    index: u32,
) -> u32 {
    let flags = Cell::new(0);
    // SAFETY: the caller vouches for the item, which is dropped at once.
    unsafe { Q::item(data, rows, 0, index, Report::Flag(&flags)) };
    flags.get()
}

impl<'a, C: Context, Q: QueryData<C>, F: QueryFilter> IntoIterator for QueryMut<'a, C, Q, F> {
    type Item = Q::Item<'a>;
    type IntoIter = QueryIter<'a, C, Q, F>;

    #[inline(always)]
    #[track_caller]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<C, Q, F> fmt::Debug for QueryMut<'_, C, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryMut").finish_non_exhaustive()
    }
}
