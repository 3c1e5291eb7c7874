//! A query as a parameter.

use super::claim::Claim;
use super::lend::{Lend, Loan, SharedContext, Step, Steps};
use super::write_log::WriteLog;
use crate::base::panics::Panics;
use crate::query::cursor::Cursor;
use crate::query::filter::narrowing_methods;
use crate::query::iter::{Items, iterator};
use crate::query::lookup::Resolved;
#[cfg(feature = "parallel")]
use crate::query::parallel::{EachChunk, EachItem, Work};
use crate::query::report::Report;
use crate::query::scope::{ReadScope, Readable};
use crate::storage::{Audience, SendIfShared};
use crate::{
    ChunkData, ComponentInfo, Context, Entity, Error, Index, QueryData, QueryFilter, QueryIter,
    ReadOnlyData, Shared, Store,
};
use std::borrow::Borrow;
use std::fmt;
use std::hash::Hash;
use std::iter::FusedIterator;
use std::panic::RefUnwindSafe;

/// A [parameter](crate::SystemParam) that lends the components of the query `Q`, for loops and by id.
///
/// It is narrowed and run as a [`QueryMut`](crate::QueryMut) is. Watchers hear of its writes when
/// the system has returned.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Position(f32);
/// # #[derive(Component)] #[context(Game)] struct Velocity(f32);
/// # #[derive(Component)] #[context(Game)] struct Frozen;
/// fn movement(bodies: QueryView<Game, (&mut Position, &Velocity)>) {
///     for (position, velocity) in bodies.without::<Frozen>() {
///         position.0 += velocity.0;
///     }
/// }
///
/// let mut game = GameContext::new();
/// let ship = game.create_entity().add_position(1.0).add_velocity(2.0).id();
/// Feature::new("physics").add(movement).execute(&mut game);
/// assert_eq!(game.entity(ship).position().0, 3.0);
/// ```
///
/// An item must be gone before the view is used again:
///
/// ```compile_fail,E0499
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// fn twice(mut healths: QueryView<Game, &mut Health>) {
///     let (a, b) = (healths.iter_mut().next(), healths.iter_mut().next());
///     drop((a, b));
/// }
/// ```
#[must_use = "a view does nothing until it is run"]
pub struct QueryView<'a, C: Context, Q: QueryData<C>, F = ()> {
    /// For `'a` it keeps its structure, and nothing else writes what `Q` reads or touches what it
    /// writes. Other values in it may be in use on other threads.
    store: &'a Store<C>,
    pools: SendIfShared<C, Resolved<C, Q>>,
    log: &'a mut WriteLog,
    filter: F,
}

impl<C: SharedContext, Q: QueryData<C> + 'static> Lend for QueryView<'static, C, Q> {
    type Part = C::Owner;
    type State = WriteLog;
    type Item<'a> = QueryView<'a, C, Q>;

    fn declare(claims: &mut Vec<Claim>) -> Result<WriteLog, String> {
        Ok(WriteLog::new::<C, Q>(claims))
    }

    #[inline]
    fn lend<'a>(log: &'a mut WriteLog, loan: Loan<'a, C::Owner>) -> Self::Item<'a> {
        // SAFETY: the log has claimed all that `Q` borrows.
        let store = unsafe { loan.store::<C>() };
        let pools = Resolved::new(&store.world().storage);
        // SAFETY: the pools have just been resolved.
        log.watched = unsafe { pools.audience() } != Audience::Nobody;
        QueryView { store, pools: SendIfShared::new(pools), log, filter: () }
    }

    #[inline(always)]
    fn due(log: &WriteLog) -> Steps {
        log.due()
    }

    fn step(
        step: Step,
        log: &mut WriteLog,
        context: &mut C::Owner,
        panics: &mut Panics,
    ) -> Result<(), Error> {
        log.step(step, context.world_mut(), panics);
        Ok(())
    }
}

/// Loops.
impl<'a, C: Context<Threading = Shared>, Q: QueryData<C>, F: QueryFilter> QueryView<'a, C, Q, F> {
    #[inline(always)]
    fn narrowed<G>(self, narrow: impl FnOnce(F) -> G) -> QueryView<'a, C, Q, G> {
        let Self { store, pools, log, filter } = self;
        QueryView { store, pools, log, filter: narrow(filter) }
    }

    narrowing_methods!(QueryView);

    #[inline(always)]
    fn cursor(&mut self) -> Cursor<C, Q, F> {
        let cursor = Cursor::new(&self.store.world().storage, &self.filter);
        if Q::writes_state() {
            self.log.count_visits(cursor.candidates());
        }
        // SAFETY: the cursor has just been made.
        if Q::WRITES && self.log.watched && unsafe { cursor.touches_all(&self.store.world().watch) }
        {
            (self.log.watched, self.log.touches_all) = (false, true);
        }
        cursor
    }

    /// An iterator over the items of a view that only reads.
    #[inline(always)]
    pub fn iter(&self) -> QueryIter<'a, C, Q, F>
    where
        Q: ReadOnlyData<C>,
    {
        let cursor = Cursor::new(&self.store.world().storage, &self.filter);
        // SAFETY: see `store`; and `Q` writes nothing.
        unsafe { QueryIter::new(cursor, Report::Silent) }
    }

    /// An iterator over its items.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> QueryViewIter<'_, C, Q, F> {
        // SAFETY: see `store`. Both are this view's, which is borrowed for as long as its log.
        unsafe { QueryViewIter::new(self.cursor(), self.log) }
    }

    /// Calls `visit` with each item. This optimises better than a `for` loop.
    #[inline]
    pub fn for_each(mut self, visit: impl FnMut(Q::Item<'_>)) {
        let (cursor, mut panics) = (self.cursor(), Panics::default());
        // SAFETY: see `store`.
        unsafe {
            if !Q::WRITES || !self.log.watched {
                return cursor.for_each(visit);
            }
            cursor.for_each_logged(self.log, visit, &mut panics);
        }
        panics.resume();
    }

    /// Calls `visit` with slices, as [`QueryMut::for_each_chunk`](crate::QueryMut::for_each_chunk) does.
    #[inline]
    pub fn for_each_chunk(mut self, visit: impl FnMut(Q::Chunk<'_>))
    where
        Q: ChunkData<C>,
    {
        let (cursor, mut panics) = (self.cursor(), Panics::default());
        // SAFETY: see `store`.
        unsafe {
            if !Q::WRITES || !self.log.watched {
                return cursor.for_each_chunk(visit);
            }
            cursor.for_each_chunk_logged(self.log, visit, &mut panics);
        }
        panics.resume();
    }

    #[cfg(feature = "parallel")]
    fn run_in_parallel(mut self, work: &impl Work<C, Q>) {
        let (cursor, mut flags) = (self.cursor(), std::mem::take(&mut self.log.spare));
        let log = self.log.watched.then_some(&mut *self.log);
        // SAFETY: see `store`.
        let panics = unsafe { cursor.run_in_parallel(work, &mut flags, log) };
        self.log.spare = flags;
        panics.resume();
    }

    /// Like [`for_each`](Self::for_each), on rayon's threads. Watchers hear the same.
    #[cfg(feature = "parallel")]
    pub fn par_for_each(self, visit: impl Fn(Q::Item<'_>) + Sync) {
        self.run_in_parallel(&EachItem(visit));
    }

    /// Like [`for_each_chunk`](Self::for_each_chunk), on rayon's threads.
    #[cfg(feature = "parallel")]
    pub fn par_for_each_chunk(self, visit: impl Fn(Q::Chunk<'_>) + Sync)
    where
        Q: ChunkData<C>,
    {
        self.run_in_parallel(&EachChunk(visit));
    }
}

/// Access by id.
impl<'a, C: Context<Threading = Shared>, Q: QueryData<C>, F: QueryFilter> QueryView<'a, C, Q, F> {
    /// An entity's item in a view that only reads, if a loop over the view would visit it.
    #[inline(always)]
    #[must_use]
    pub fn get(&self, id: Entity<C>) -> Option<Q::Item<'a>>
    where
        Q: ReadOnlyData<C>,
    {
        // SAFETY: see `store`; and `Q` writes nothing.
        unsafe { self.pools.0.item(id, || Report::Silent) }.filter(|_| self.passes(id))
    }

    /// An entity's item, if a loop over the view would visit it. As in a loop, `&mut T` counts as
    /// a change.
    #[inline(always)]
    pub fn get_mut(&mut self, id: Entity<C>) -> Option<Q::Item<'_>> {
        if !self.passes(id) {
            return None;
        }
        QueryView { store: self.store, pools: self.pools, log: self.log, filter: () }.into_item(id)
    }

    /// False only if the view is narrowed.
    #[inline(always)]
    fn passes(&self, id: Entity<C>) -> bool {
        let storage = &self.store.world().storage;
        // SAFETY: the filter has just been resolved, and the entity lives.
        !F::NARROWS
            || self.store.contains(id)
                && unsafe { F::passes(&self.filter.resolve(storage), id.raw.index) }
    }
}

/// Before it is narrowed.
impl<'a, C: Context<Threading = Shared>, Q: QueryData<C>> QueryView<'a, C, Q> {
    /// The same view for a shorter time, so that a loop need not use this one up.
    #[inline]
    pub fn reborrow(&mut self) -> QueryView<'_, C, Q> {
        QueryView { store: self.store, pools: self.pools, log: self.log, filter: () }
    }

    #[inline(always)]
    pub(super) fn into_item(self, id: Entity<C>) -> Option<Q::Item<'a>> {
        let report = || {
            if !self.log.watched {
                return Report::Silent;
            }
            self.log.trim();
            self.log.enter(id.raw)
        };
        // SAFETY: see `store`. The item takes over the borrow of the log, whose entries
        // therefore stay put.
        unsafe { self.pools.0.item(id, report) }
    }

    /// The entities that have `key` in an index from [`create_index`](Store::create_index).
    ///
    /// # Panics
    /// If the index's matcher names a component that `Q` does not, since a write to that could
    /// leave the answer stale; or if the index is another context's.
    #[track_caller]
    #[must_use]
    pub fn entities_with<K, R>(&self, index: &Index<C, K>, key: &R) -> &'a [Entity<C>]
    where
        Q: ReadOnlyData<C>,
        K: Hash + Eq + Clone + Borrow<R> + 'static,
        R: Hash + Eq + ?Sized,
    {
        let mut undeclared = None;
        index.matcher.expr.for_each_leaf(&mut |leaf| {
            undeclared = undeclared.or((!self.log.borrows(leaf.slot)).then_some(leaf.info));
        });
        if let Some(component) = undeclared {
            panic!(
                "cannot read this index through this view: it follows `{component}`, which the \
                 view does not name; add `Option<&{component}>` to the view"
            );
        }
        index.get(self.store, key)
    }
}

impl<C: Context, Q: ReadOnlyData<C>> Readable<C> for QueryView<'_, C, Q> {
    #[inline]
    fn read_scope(&self, component: &'static ComponentInfo, reader: &str) -> ReadScope<'_, C> {
        assert!(
            self.log.borrows(component.slot()),
            "cannot read this {reader} through this view: it reads `{component}`, which the view \
             does not name; add `&{component}` to the view"
        );
        // SAFETY: see `store`; `Q` reads the component, and writes nothing.
        unsafe { ReadScope::new(self.store, component) }
    }
}

impl<'a, C: Context<Threading = Shared>, Q: QueryData<C>, F: QueryFilter> IntoIterator
    for QueryView<'a, C, Q, F>
{
    type Item = Q::Item<'a>;
    type IntoIter = QueryViewIter<'a, C, Q, F>;

    #[inline(always)]
    fn into_iter(mut self) -> Self::IntoIter {
        // SAFETY: see `store`. Both are this view's, which is borrowed for as long as its log.
        unsafe { QueryViewIter::new(self.cursor(), self.log) }
    }
}

impl<'a, C: Context<Threading = Shared>, Q: QueryData<C>, F: QueryFilter> IntoIterator
    for &'a mut QueryView<'_, C, Q, F>
{
    type Item = Q::Item<'a>;
    type IntoIter = QueryViewIter<'a, C, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl<'a, C: Context<Threading = Shared>, Q: ReadOnlyData<C>, F: QueryFilter> IntoIterator
    for &QueryView<'a, C, Q, F>
{
    type Item = Q::Item<'a>;
    type IntoIter = QueryIter<'a, C, Q, F>;

    #[inline(always)]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

/// The iterator of a [`QueryView`].
#[must_use = "iterators do nothing unless consumed"]
pub struct QueryViewIter<'a, C: Context, Q: QueryData<C>, F: QueryFilter = ()> {
    items: Items<C, Q, F, Option<&'a mut WriteLog>>,
}

impl<'a, C: Context, Q: QueryData<C>, F: QueryFilter> QueryViewIter<'a, C, Q, F> {
    /// # Safety
    /// Both must be of one view, which stays borrowed for `'a`.
    #[inline(always)]
    unsafe fn new(cursor: Cursor<C, Q, F>, log: &'a mut WriteLog) -> Self {
        if log.watched {
            log.reserve(cursor.candidates());
        }
        Self { items: Items::new(cursor, log.watched.then_some(log)) }
    }
}

iterator!(QueryViewIter);

// Nothing can be changed through a shared reference to the iterator.
impl<C: Context, Q: QueryData<C>, F: QueryFilter> RefUnwindSafe for QueryViewIter<'_, C, Q, F> {}

impl<C: Context, Q: QueryData<C>, F> fmt::Debug for QueryView<'_, C, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryView").finish_non_exhaustive()
    }
}
