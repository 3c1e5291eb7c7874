//! A query as a parameter.

use super::claim::Claim;
use super::journal::Journal;
use super::param::{Lend, SharedContext, Step, store_of};
use crate::panics::Panics;
use crate::query::cursor::{Cursor, Request};
use crate::query::filter::narrowing_methods;
use crate::query::parallel::split;
use crate::query::report::Report;
use crate::query::run::Run;
use crate::query::write::written_by;
use crate::storage::Fenced;
use crate::{
    ChunkData, Context, Entity, Error, Index, QueryData, QueryFilter, QueryIter, ReadOnlyData,
    Shared, Store,
};
use std::borrow::Borrow;
use std::cell::Cell;
use std::fmt;
use std::hash::Hash;
use std::iter::FusedIterator;

/// A [parameter](crate::SystemParam) that lends the components of the query `Q`, for loops and by id.
///
/// It is narrowed and run as a [`QueryMut`](crate::QueryMut) is. Watchers hear of its writes when
/// the system has returned, so a `for` loop may also write a component that has an index.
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
/// Feature::new("physics").parallel().add(movement).execute(&mut game);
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
    pools: Fenced<C, Q::State>,
    journal: &'a mut Journal,
    filter: F,
}

impl<C: SharedContext, Q: QueryData<C> + 'static> Lend for QueryView<'static, C, Q> {
    type Part = C::Owner;
    type State = Journal;
    type Item<'a> = QueryView<'a, C, Q>;

    fn declare(claims: &mut Vec<Claim>) -> Result<Journal, String> {
        Ok(Journal::new::<C, Q>(claims))
    }

    #[inline]
    unsafe fn lend<'a>(journal: &'a mut Journal, part: *mut C::Owner) -> Self::Item<'a> {
        // SAFETY: the caller vouches for the part, and the journal claimed all that `Q` borrows.
        let store = unsafe { store_of::<C>(part) };
        let storage = &store.world().storage;
        journal.open(storage);
        QueryView { store, pools: Fenced::new(Q::resolve(storage, &mut 0)), journal, filter: () }
    }

    fn step(
        step: Step,
        journal: &mut Journal,
        context: &mut C::Owner,
        panics: &mut Panics,
    ) -> Result<(), Error> {
        journal.step(step, context.world_mut(), panics);
        Ok(())
    }
}

/// Loops.
impl<'a, C: Context<Threading = Shared>, Q: QueryData<C>, F: QueryFilter> QueryView<'a, C, Q, F> {
    #[inline(always)]
    fn narrowed<G>(self, narrow: impl FnOnce(F) -> G) -> QueryView<'a, C, Q, G> {
        let Self { store, pools, journal, filter } = self;
        QueryView { store, pools, journal, filter: narrow(filter) }
    }

    narrowing_methods!(QueryView);

    #[inline(always)]
    fn cursor(&mut self) -> Cursor<C, Q, F> {
        let terms = Request::new::<C, Q>(&self.filter).terms;
        self.journal.count_loop(&terms);
        Cursor::new(&self.store.world().storage, &terms, &self.filter)
    }

    /// An iterator over the items of a view that only reads.
    #[inline(always)]
    pub fn iter(&self) -> QueryIter<'a, C, Q, F>
    where
        Q: ReadOnlyData<C>,
    {
        let terms = Request::new::<C, Q>(&self.filter).terms;
        let cursor = Cursor::new(&self.store.world().storage, &terms, &self.filter);
        // SAFETY: see `store`; and `Q` writes nothing.
        unsafe { QueryIter::new(cursor, Report::Silent) }
    }

    /// An iterator over its items.
    #[inline(always)]
    pub fn iter_mut(&mut self) -> QueryViewIter<'_, C, Q, F> {
        QueryViewIter::new(self.cursor(), self.journal)
    }

    /// Calls `visit` with each item. This optimises better than a `for` loop.
    #[inline]
    pub fn for_each(mut self, mut visit: impl FnMut(Q::Item<'_>)) {
        let (cursor, journal) = (self.cursor(), self.journal);
        // SAFETY: see `store`. `visit` takes any lifetime, so an item is gone before `trim`, and
        // before the next entry.
        unsafe {
            if !journal.watched {
                return cursor.for_each_silently(&mut visit);
            }
            cursor.fold((), |(), data, at| {
                visit(Q::item(data, at.rows, at.offset, at.index, journal.enter(at.index)));
                journal.trim();
            });
        }
    }

    /// Calls `visit` with slices, as [`QueryMut::for_each_chunk`](crate::QueryMut::for_each_chunk) does.
    #[inline]
    pub fn for_each_chunk(mut self, mut visit: impl FnMut(Q::Chunk<'_>))
    where
        Q: ChunkData<C>,
    {
        let (cursor, journal) = (self.cursor(), self.journal);
        // SAFETY: see `store`.
        unsafe {
            cursor.for_each_run(|data, rows, _, indices| {
                if journal.watched {
                    let written = written_by::<C, Q>(data, rows, indices[0]);
                    journal.enter_all(indices.iter().copied()).fill(written);
                }
                visit(Q::chunk(data, rows, indices));
            });
        }
    }

    fn run_in_parallel(mut self, work: impl Fn(Cursor<C, Q, F>, usize, &[Cell<u32>]) + Sync) {
        let (cursor, journal) = (self.cursor(), self.journal);
        let rows = if journal.watched { cursor.size_hint().1.unwrap_or_default() } else { 0 };
        // SAFETY: these are the plan's rows.
        split(
            &cursor,
            journal.enter_all((0..rows).map(|row| unsafe { cursor.index_at(row) })),
            work,
        );
    }

    /// Like [`for_each`](Self::for_each), on rayon's threads. Watchers hear the same.
    pub fn par_for_each(self, visit: impl Fn(Q::Item<'_>) + Sync) {
        // SAFETY: see `store`; and the parts share no entity.
        self.run_in_parallel(|part, first, flags| unsafe { part.flag_each(first, flags, &visit) });
    }

    /// Like [`for_each_chunk`](Self::for_each_chunk), on rayon's threads.
    pub fn par_for_each_chunk(self, visit: impl Fn(Q::Chunk<'_>) + Sync)
    where
        Q: ChunkData<C>,
    {
        // SAFETY: see `store`; and the parts share no entity.
        self.run_in_parallel(|part, first, flags| unsafe {
            part.flag_chunks(first, flags, &visit)
        });
    }
}

/// Before it is narrowed.
impl<'a, C: Context<Threading = Shared>, Q: QueryData<C>> QueryView<'a, C, Q> {
    /// The same view for a shorter time, so that a loop need not use this one up.
    #[inline]
    pub fn reborrow(&mut self) -> QueryView<'_, C, Q> {
        QueryView { store: self.store, pools: self.pools, journal: self.journal, filter: () }
    }

    #[inline(always)]
    fn find(&self, id: Entity<C>) -> Option<Q::Rows> {
        // SAFETY: the pools were resolved from `store`.
        let probe = || unsafe { Q::probe(&self.pools.0, id.raw.index, usize::MAX) };
        self.store.contains(id).then(probe)?
    }

    /// An entity's item in a view that only reads, if it is alive and has what `Q` asks for.
    #[inline(always)]
    #[must_use]
    pub fn get(&self, id: Entity<C>) -> Option<Q::Item<'a>>
    where
        Q: ReadOnlyData<C>,
    {
        // SAFETY: see `store`; and `Q` writes nothing.
        Some(unsafe { Q::item(&self.pools.0, self.find(id)?, 0, id.raw.index, Report::Silent) })
    }

    /// An entity's item, if it is alive and has what `Q` asks for. As in a loop, `&mut T` counts
    /// as a change.
    #[inline(always)]
    pub fn get_mut(&mut self, id: Entity<C>) -> Option<Q::Item<'_>> {
        self.reborrow().into_item(id)
    }

    #[inline(always)]
    pub(super) fn into_item(self, id: Entity<C>) -> Option<Q::Item<'a>> {
        let (rows, mut report) = (self.find(id)?, Report::Silent);
        if self.journal.watched {
            self.journal.trim();
            report = self.journal.enter(id.raw.index);
        }
        // SAFETY: see `store`. The item takes over the borrow of the journal, whose entries
        // therefore stay put.
        Some(unsafe { Q::item(&self.pools.0, rows, 0, id.raw.index, report) })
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
            undeclared = undeclared.or((!self.journal.borrows(leaf.slot)).then_some(leaf.info));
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

impl<'a, C: Context<Threading = Shared>, Q: QueryData<C>, F: QueryFilter> IntoIterator
    for QueryView<'a, C, Q, F>
{
    type Item = Q::Item<'a>;
    type IntoIter = QueryViewIter<'a, C, Q, F>;

    #[inline(always)]
    fn into_iter(mut self) -> Self::IntoIter {
        QueryViewIter::new(self.cursor(), self.journal)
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
    cursor: Cursor<C, Q, F>,
    run: Run<Q::Rows>,
    /// If the writes are watched. It has room for an entry for each candidate.
    journal: Option<&'a mut Journal>,
}

impl<'a, C: Context, Q: QueryData<C>, F: QueryFilter> QueryViewIter<'a, C, Q, F> {
    /// Both must be of one view, which stays borrowed for as long as its journal.
    #[inline(always)]
    fn new(cursor: Cursor<C, Q, F>, journal: &'a mut Journal) -> Self {
        if journal.watched {
            journal.reserve(cursor.size_hint().1.unwrap_or_default());
        }
        Self { cursor, run: Run::EMPTY, journal: journal.watched.then_some(journal) }
    }
}

impl<'a, C: Context, Q: QueryData<C>, F: QueryFilter> Iterator for QueryViewIter<'a, C, Q, F> {
    type Item = Q::Item<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: the view is borrowed for `'a`, the cursor finds each entity once, and no entry
        // moves, since there is room for all.
        unsafe {
            if self.run.has_next() {
                return Some(self.run.next::<C, Q>(&self.cursor.data));
            }
            let at = self.cursor.next()?;
            if self.journal.is_none() {
                self.cursor.hand_over(&mut self.run);
            }
            let report = self.journal.as_mut().map_or(Report::Silent, |it| it.enter(at.index));
            Some(Q::item(&self.cursor.data, at.rows, at.offset, at.index, report))
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.run.size_hint(self.cursor.size_hint())
    }
}

impl<C: Context, Q: QueryData<C>, F: QueryFilter> FusedIterator for QueryViewIter<'_, C, Q, F> {}

impl<C: Context, Q: QueryData<C>, F> fmt::Debug for QueryView<'_, C, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryView").finish_non_exhaustive()
    }
}

impl<C: Context, Q: QueryData<C>, F: QueryFilter> fmt::Debug for QueryViewIter<'_, C, Q, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryViewIter").finish_non_exhaustive()
    }
}
