//! Queries that only read.

use super::chunk::ChunkData;
use super::cursor::Cursor;
use super::data::ReadOnlyData;
use super::filter::{QueryFilter, narrowing_methods};
use super::iter::QueryIter;
use super::report::Report;
use crate::storage::{SendIfShared, Storage};
use crate::{Context, Store};
use std::fmt;
use std::marker::PhantomData;

/// A loop that reads components. [`Store::query`] makes one.
///
/// It never changes the order of anything, so rendering and debugging code can use it freely.
#[must_use = "a query does nothing until it is run"]
pub struct Query<'a, C, Q, F = ()> {
    storage: SendIfShared<C, &'a Storage>,
    filter: F,
    data: PhantomData<fn() -> Q>,
}

impl<C: Context> Store<C> {
    /// A loop over the entities that have what `Q` reads.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Health(i32);
    /// # #[derive(Component)] #[context(Game)] struct Shield(i32);
    /// # #[derive(Component)] #[context(Game)] struct Frozen;
    /// let mut game = GameContext::new();
    /// game.create_entity().add_health(3).add_shield(2);
    /// game.create_entity().add_health(4);
    /// game.create_entity().add_health(9).set_frozen(true);
    ///
    /// let mut total = 0;
    /// for (health, shield) in game.query::<(&Health, Option<&Shield>)>().without::<Frozen>() {
    ///     total += health.0 + shield.map_or(0, |shield| shield.0);
    /// }
    /// assert_eq!(total, 9);
    /// ```
    #[inline]
    pub fn query<Q: ReadOnlyData<C>>(&self) -> Query<'_, C, Q> {
        Query { storage: SendIfShared::new(&self.world().storage), filter: (), data: PhantomData }
    }
}

impl<'a, C: Context, Q: ReadOnlyData<C>, F: QueryFilter> Query<'a, C, Q, F> {
    #[inline(always)]
    fn narrowed<G>(self, narrow: impl FnOnce(F) -> G) -> Query<'a, C, Q, G> {
        Query { storage: self.storage, filter: narrow(self.filter), data: PhantomData }
    }

    narrowing_methods!(Query);

    #[inline(always)]
    pub(super) fn cursor(&self) -> Cursor<C, Q, F> {
        Cursor::new(self.storage.0, &self.filter)
    }

    /// An iterator over its items.
    #[inline(always)]
    pub fn iter(&self) -> QueryIter<'a, C, Q, F> {
        // SAFETY: the storage is borrowed for `'a`, and `Q` writes nothing.
        unsafe { QueryIter::new(self.cursor(), Report::Silent) }
    }

    /// How many entities it visits.
    #[must_use]
    pub fn count(&self) -> usize {
        let items = self.iter();
        match items.size_hint() {
            (least, Some(most)) if least == most => least,
            _ => items.count(),
        }
    }

    /// Whether it visits no entity.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    /// Calls `visit` with each item. This optimises better than a `for` loop.
    #[inline]
    pub fn for_each(&self, visit: impl FnMut(Q::Item<'a>)) {
        // SAFETY: as in `iter`.
        unsafe { self.cursor().for_each(visit) }
    }

    /// Calls `visit` with slices: one call for each run of entities that lie side by side in every
    /// pool. See [`QueryMut::for_each_chunk`](crate::QueryMut::for_each_chunk).
    #[inline]
    pub fn for_each_chunk(&self, visit: impl FnMut(Q::Chunk<'_>))
    where
        Q: ChunkData<C>,
    {
        // SAFETY: as in `iter`.
        unsafe { self.cursor().for_each_chunk(visit) }
    }
}

impl<'a, C: Context, Q: ReadOnlyData<C>, F: QueryFilter> IntoIterator for Query<'a, C, Q, F> {
    type Item = Q::Item<'a>;
    type IntoIter = QueryIter<'a, C, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a, C: Context, Q: ReadOnlyData<C>, F: QueryFilter> IntoIterator for &Query<'a, C, Q, F> {
    type Item = Q::Item<'a>;
    type IntoIter = QueryIter<'a, C, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<C, Q, F> fmt::Debug for Query<'_, C, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Query").finish_non_exhaustive()
    }
}
