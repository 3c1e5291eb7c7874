//! Queries that may write.

use super::beside::Lent;
use super::borrows::Borrows;
use super::chunk::ChunkData;
use super::cursor::Cursor;
use super::data::QueryData;
use super::filter::{QueryFilter, narrowing_methods};
use super::iter::QueryIter;
use super::report::{Announcer, Report};
use crate::base::panics::Panics;
use crate::storage::{Audience, SendIfShared, Storage};
use crate::world::World;
use crate::{Context, Error, Store};
use std::fmt;
use std::marker::PhantomData;

/// A loop that may write components. [`Store::query_mut`] makes one.
///
/// `&mut T` counts every visited entity as changed, and [`Mut<T>`](crate::Mut) only those that are
/// written through it.
#[must_use = "a query does nothing until it is run"]
pub struct QueryMut<'a, C, Q, F = ()> {
    pub(super) world: SendIfShared<C, &'a mut World>,
    pub(super) filter: F,
    pub(super) lent: Lent,
    data: PhantomData<fn() -> Q>,
}

impl<C: Context> Store<C> {
    /// A loop over the entities that have what `Q` reads and writes.
    ///
    /// A query that writes may first move new entities to lie beside others of their kind. That
    /// changes the order of later loops, in the same way in every run of the program.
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
    #[inline(always)]
    pub fn query_mut<Q: QueryData<C>>(&mut self) -> QueryMut<'_, C, Q> {
        const { assert!(!Q::ACCESS.conflicts(), "this query borrows a component twice, once mutably") };
        self.world_mut().flush();
        if Q::writes_state() {
            self.world_mut().storage.file_if_due(&Q::ACCESS);
        }
        QueryMut {
            world: SendIfShared::new(self.world_mut()),
            filter: (),
            lent: Lent::Nothing,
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
            lent: self.lent,
            data: PhantomData,
        }
    }

    narrowing_methods!(QueryMut);

    /// The cursor for its one run, which is counted.
    #[inline(always)]
    pub(super) fn start(storage: &Storage, filter: &F) -> Cursor<C, Q, F> {
        let cursor = Cursor::new(storage, filter);
        if Q::writes_state() {
            storage.count_visits(cursor.candidates());
        }
        cursor
    }

    /// Runs a loop whose writes somebody watches.
    #[inline(never)]
    fn watched(self, run: impl FnOnce(Cursor<C, Q, F>, &mut Announcer<'_>, &mut Panics)) {
        let (World { storage, watch, .. }, mut panics) = (&mut *self.world.0, Panics::default());
        let (cursor, borrows) = (Cursor::new(storage, &self.filter), Borrows::of::<C, Q>());
        run(cursor, &mut Announcer::new(storage, watch, &borrows).beside(self.lent), &mut panics);
        self.finish(panics);
    }

    pub(super) fn finish(self, panics: Panics) {
        if self.lent == Lent::Nothing { self.world.0.finish(panics) } else { panics.resume() }
    }

    /// An iterator over its items, which may be kept after the loop.
    ///
    /// Since an item can be written at any time, group callbacks hear of the loop's writes later:
    /// at the end of the system, or before the next `query_mut`, `lookup_mut`, `apply`, or write to
    /// a component that has an index or a callback. Indices are right whenever they are read.
    #[inline(always)]
    pub fn iter(self) -> QueryIter<'a, C, Q, F> {
        let World { storage, watch, .. } = self.world.0;
        let cursor = Self::start(storage, &self.filter);
        // SAFETY: the iterator takes over the world's borrow for `'a`, and the cursor has checked
        // that no two of its own borrows clash.
        unsafe {
            let audience = cursor.remaining_audience(watch);
            QueryIter::new(cursor, Report::lasting(storage, watch, audience))
        }
    }

    /// The same as [`iter`](Self::iter).
    ///
    /// # Errors
    /// None.
    #[inline(always)]
    pub fn try_iter(self) -> Result<QueryIter<'a, C, Q, F>, Error> {
        Ok(self.iter())
    }

    /// Calls `visit` with each item. This optimises better than a `for` loop. Indices and
    /// callbacks hear of each entity before the next is visited.
    #[inline]
    pub fn for_each(self, visit: impl FnMut(Q::Item<'_>)) {
        let cursor = Self::start(&self.world.0.storage, &self.filter);
        // SAFETY: the world is borrowed and otherwise unused, and a cursor checks the borrows.
        unsafe {
            match cursor.remaining_audience(&mut self.world.0.watch) {
                Audience::Nobody => cursor.for_each(visit),
                _ => self.watched(|cursor, log, panics| cursor.for_each_logged(log, visit, panics)),
            }
        }
    }

    /// Calls `visit` with slices, so that its loop can be vectorised: one call for each run of
    /// entities that lie side by side in every pool.
    ///
    /// Entities with the same components come in chunks of up to 16,384. A component that comes and
    /// goes, or that is sorted, cuts a chunk short, and it may then be a single entity.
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
    pub fn for_each_chunk(self, visit: impl FnMut(Q::Chunk<'_>))
    where
        Q: ChunkData<C>,
    {
        let cursor = Self::start(&self.world.0.storage, &self.filter);
        // SAFETY: as in `for_each`.
        unsafe {
            match cursor.remaining_audience(&mut self.world.0.watch) {
                Audience::Nobody => cursor.for_each_chunk(visit),
                _ => self.watched(|cursor, log, panics| {
                    cursor.for_each_chunk_logged(log, visit, panics)
                }),
            }
        }
    }
}

impl<'a, C: Context, Q: QueryData<C>, F: QueryFilter> IntoIterator for QueryMut<'a, C, Q, F> {
    type Item = Q::Item<'a>;
    type IntoIter = QueryIter<'a, C, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<C, Q, F> fmt::Debug for QueryMut<'_, C, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryMut").finish_non_exhaustive()
    }
}
