//! Access by id, with the pools resolved once.

use super::borrows::Borrows;
use super::data::{QueryData, ReadOnlyData};
use super::driver::Log;
use super::report::{Announcer, Report};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::error::OrRaise;
use crate::storage::{Audience, ContextState, Known, SendIfShared, Storage};
use crate::world::World;
use crate::{Context, Entity, Error, Store};
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

/// The pools of `Q`, and the generations to check ids against.
pub(super) struct Resolved<C: Context, Q: QueryData<C>> {
    data: Q::State,
    generations: *const [u32],
}

impl<C: Context, Q: QueryData<C>> Clone for Resolved<C, Q> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<C: Context, Q: QueryData<C>> Copy for Resolved<C, Q> {}

/// It points only into a storage.
impl<C: Context, Q: QueryData<C>> ContextState for Resolved<C, Q> {}

/// Each `unsafe fn` here requires that the storage has kept its structure.
impl<C: Context, Q: QueryData<C>> Resolved<C, Q> {
    #[inline(always)]
    pub fn new(storage: &Storage) -> Self {
        Self { data: Q::resolve(storage, &mut 0), generations: storage.entities().generations() }
    }

    #[inline(always)]
    pub unsafe fn audience(&self) -> Audience {
        // SAFETY: the views are still those of the storage.
        unsafe { Q::audience(&self.data) }
    }

    #[inline(always)]
    unsafe fn find(&self, id: Entity<C>) -> Option<Q::Rows> {
        let RawId { index, generation } = id.raw;
        // SAFETY: the generations and the views are still those of the storage.
        unsafe {
            if (&*self.generations).get(index as usize) != Some(&generation.get()) {
                return None;
            }
            Q::find(&self.data, index, Known::NOTHING)
        }
    }

    /// An entity's item, if it is alive and has what `Q` asks for. `report` is asked only then.
    ///
    /// # Safety
    /// As for `QueryData::item`.
    #[inline(always)]
    pub unsafe fn item<'a>(
        &self,
        id: Entity<C>,
        report: impl FnOnce() -> Report,
    ) -> Option<Q::Item<'a>> {
        // SAFETY: the caller promises the same.
        unsafe { Some(Q::item(&self.data, self.find(id)?, 0, id.raw, report())) }
    }
}

/// Reads the components of entities by id. [`Store::lookup`] makes one, and
/// [`QueryMut::lookup`](crate::QueryMut::lookup) one for use inside a loop.
#[must_use]
pub struct Lookup<'a, C: Context, Q: ReadOnlyData<C>> {
    pools: SendIfShared<C, Resolved<C, Q>>,
    borrow: PhantomData<&'a ()>,
}

impl<'a, C: Context, Q: ReadOnlyData<C>> Lookup<'a, C, Q> {
    /// # Safety
    /// During `'a` the storage must keep its structure, and nothing may write what `Q` reads.
    #[inline(always)]
    pub(super) unsafe fn new(storage: &Storage) -> Self {
        Self { pools: SendIfShared::new(Resolved::new(storage)), borrow: PhantomData }
    }

    /// The entity's item, if it is alive and has what `Q` asks for.
    #[inline(always)]
    #[must_use]
    pub fn get(&self, id: Entity<C>) -> Option<Q::Item<'a>> {
        // SAFETY: `new` was promised all this, and `Q` writes nothing.
        unsafe { self.pools.0.item(id, || Report::Silent) }
    }
}

/// Reads and writes the components of entities by id. [`Store::lookup_mut`] makes one.
#[must_use]
pub struct LookupMut<'a, C: Context, Q: QueryData<C>> {
    pools: Resolved<C, Q>,
    report: Report,
    borrow: PhantomData<&'a mut ()>,
}

impl<C: Context, Q: QueryData<C>> LookupMut<'_, C, Q> {
    /// The entity's item, if it is alive and has what `Q` asks for. As in a query, `&mut T` counts
    /// as a change.
    #[inline(always)]
    pub fn get_mut(&mut self, id: Entity<C>) -> Option<Q::Item<'_>> {
        // SAFETY: the world is borrowed mutably by `self`, and `self` by the item.
        unsafe { self.pools.item(id, || self.report) }
    }
}

#[inline(always)]
fn checked_borrows<C: Context, Q: QueryData<C>>() -> Borrows {
    const { assert!(!Q::ACCESS.conflicts(), "this query borrows a component twice, once mutably") };
    Borrows::of::<C, Q>()
}

impl<C: Context> Store<C> {
    /// Resolves the pools of `Q` once, for reading many entities by id.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Health(i32);
    /// let mut game = GameContext::new();
    /// let squad = game.create_batch([(Health(3),), (Health(4),)]);
    ///
    /// let healths = game.lookup::<&Health>();
    /// assert_eq!(squad.iter().filter_map(|&id| healths.get(id)).map(|h| h.0).sum::<i32>(), 7);
    /// ```
    #[inline(always)]
    pub fn lookup<Q: ReadOnlyData<C>>(&self) -> Lookup<'_, C, Q> {
        // SAFETY: the context is borrowed for the lookup's lifetime.
        unsafe { Lookup::new(&self.world().storage) }
    }

    /// Resolves the pools of `Q` once, for writing many entities by id.
    ///
    /// Watchers hear of the writes as they do for [`QueryMut::iter`](crate::QueryMut::iter).
    #[inline(always)]
    pub fn lookup_mut<Q: QueryData<C>>(&mut self) -> LookupMut<'_, C, Q> {
        checked_borrows::<C, Q>();
        self.world_mut().flush();
        let World { storage, watch, .. } = self.world_mut();
        let pools = Resolved::new(storage);
        // SAFETY: the pools have just been resolved.
        let report = Report::lasting(storage, watch, unsafe { pools.audience() });
        LookupMut { pools, report, borrow: PhantomData }
    }

    /// The same as [`lookup_mut`](Self::lookup_mut).
    ///
    /// # Errors
    /// None.
    #[inline(always)]
    pub fn try_lookup_mut<Q: QueryData<C>>(&mut self) -> Result<LookupMut<'_, C, Q>, Error> {
        Ok(self.lookup_mut())
    }

    /// Lends the components of two entities at once. Watchers hear of the writes afterwards,
    /// those to `a` first.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Velocity(f32);
    /// let mut game = GameContext::new();
    /// let balls = game.create_batch([(Velocity(1.0),), (Velocity(-3.0),)]);
    /// game.update_pair::<&mut Velocity>(balls[0], balls[1], |a, b| std::mem::swap(a, b));
    /// assert_eq!(game.entity(balls[0]).velocity().0, -3.0);
    /// ```
    ///
    /// # Panics
    /// If that is refused; see [`try_update_pair`](Self::try_update_pair).
    #[track_caller]
    pub fn update_pair<Q: QueryData<C>>(
        &mut self,
        a: Entity<C>,
        b: Entity<C>,
        change: impl for<'x> FnOnce(Q::Item<'x>, Q::Item<'x>),
    ) {
        self.try_update_pair::<Q>(a, b, change).or_raise();
    }

    /// Like [`update_pair`](Self::update_pair).
    ///
    /// # Errors
    /// [`Error::SameEntity`], [`Error::Dead`] or [`Error::Missing`].
    pub fn try_update_pair<Q: QueryData<C>>(
        &mut self,
        a: Entity<C>,
        b: Entity<C>,
        change: impl for<'x> FnOnce(Q::Item<'x>, Q::Item<'x>),
    ) -> Result<(), Error> {
        let (world, borrows) = (self.world_mut(), checked_borrows::<C, Q>());
        if a == b {
            return Err(Error::SameEntity { entity: a.into() });
        }
        world.flush();
        let pools = Resolved::<C, Q>::new(&world.storage);
        // SAFETY: the storage has not changed since it was resolved.
        let find =
            |id: Entity<C>| unsafe { pools.find(id) }.ok_or_else(|| borrows.refusal(world, id.raw));
        let (rows, flags) = ([find(a)?, find(b)?], [Cell::new(0), Cell::new(0)]);
        let (ids, mut panics) = ([a.raw, b.raw], Panics::default());
        // SAFETY: two living entities with different ids have different rows. `change` takes any
        // lifetime, so the items are gone when it returns.
        let item = |at: usize| unsafe {
            Q::item(&pools.data, rows[at], 0, ids[at], Report::Flag(&flags[at]))
        };
        panics.run(|| change(item(0), item(1)));
        let mut log = Announcer::of_world(world, &borrows);
        for (id, flags) in ids.into_iter().zip(&flags).filter(|(_, flags)| flags.get() != 0) {
            log.wrote(&[id], flags.get(), 0, &mut panics);
        }
        world.finish(panics);
        Ok(())
    }
}

impl<C: Context, Q: ReadOnlyData<C>> fmt::Debug for Lookup<'_, C, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lookup").finish_non_exhaustive()
    }
}

impl<C: Context, Q: QueryData<C>> fmt::Debug for LookupMut<'_, C, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LookupMut").finish_non_exhaustive()
    }
}
