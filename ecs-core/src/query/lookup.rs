//! Access by id, with the pools resolved once.

use super::access::Borrows;
use super::data::{QueryData, ReadOnlyData};
use super::report::{Report, announce};
use crate::error::OrRaise;
use crate::id::RawId;
use crate::panics::Panics;
use crate::storage::{Fenced, Storage};
use crate::{Context, Entity, Error, Store};
use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

/// The pools of `Q`, and the generations to check ids against.
struct Resolved<C: Context, Q: QueryData<C>> {
    data: Q::State,
    generations: *const [u32],
    /// How many generations there are if the pools are common, and else zero.
    common_len: usize,
}

impl<C: Context, Q: QueryData<C>> Resolved<C, Q> {
    #[inline(always)]
    fn new(storage: &Storage) -> Self {
        let (data, generations) = (Q::resolve(storage, &mut 0), storage.entities().generations());
        let common_len = if Q::is_common(&data) { generations.len() } else { 0 };
        Self { data, generations, common_len }
    }

    /// # Safety
    /// The storage must have kept its structure.
    #[inline(always)]
    unsafe fn find(&self, id: Entity<C>) -> Option<Q::Rows> {
        // SAFETY: the generations and the views are still those of the storage.
        unsafe {
            let RawId { index, generation } = id.raw;
            if index as usize >= self.common_len {
                self.find_rare(id.raw)
            } else if *self.generations.cast::<u32>().add(index as usize) == generation.get() {
                Q::find_common(&self.data, index)
            } else {
                None
            }
        }
    }

    /// # Safety
    /// As for `find`.
    #[cold]
    #[inline(never)]
    unsafe fn find_rare(&self, id: RawId) -> Option<Q::Rows> {
        // SAFETY: as in `find`.
        unsafe {
            let generation = (&*self.generations).get(id.index as usize)?;
            (*generation == id.generation.get())
                .then(|| Q::probe(&self.data, id.index, usize::MAX))?
        }
    }
}

/// Reads the components of entities by id. [`Store::lookup`] makes one, and
/// [`QueryMut::lookup`](crate::QueryMut::lookup) one for use inside a loop.
#[must_use]
pub struct Lookup<'a, C: Context, Q: ReadOnlyData<C>> {
    pools: Fenced<C, Resolved<C, Q>>,
    borrow: PhantomData<&'a ()>,
}

impl<'a, C: Context, Q: ReadOnlyData<C>> Lookup<'a, C, Q> {
    /// # Safety
    /// During `'a` the storage must keep its structure, and nothing may write what `Q` reads.
    #[inline(always)]
    pub(super) unsafe fn new(storage: &Storage) -> Self {
        Self { pools: Fenced::new(Resolved::new(storage)), borrow: PhantomData }
    }

    /// The entity's item, if it is alive and has what `Q` asks for.
    #[inline(always)]
    #[must_use]
    pub fn get(&self, id: Entity<C>) -> Option<Q::Item<'a>> {
        let pools = &self.pools.0;
        // SAFETY: `new` was promised all this, and `Q` writes nothing.
        unsafe { Some(Q::item(&pools.data, pools.find(id)?, 0, id.raw.index, Report::Silent)) }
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
        unsafe {
            Some(Q::item(&self.pools.data, self.pools.find(id)?, 0, id.raw.index, self.report))
        }
    }
}

#[inline(always)]
fn checked_borrows<C: Context, Q: QueryData<C>>() -> Borrows {
    const { assert!(!Q::ACCESS.conflicts(), "this query borrows a component twice, once mutably") };
    let mut borrows = Borrows::default();
    Q::borrow(&mut borrows, false);
    borrows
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
    /// # Panics
    /// If `Q` writes a component that has an index or a group callback, as
    /// [`QueryMut::iter`](crate::QueryMut::iter) does; see [`try_lookup_mut`](Self::try_lookup_mut).
    #[inline(always)]
    #[track_caller]
    pub fn lookup_mut<Q: QueryData<C>>(&mut self) -> LookupMut<'_, C, Q> {
        self.try_lookup_mut().or_raise()
    }

    /// Like [`lookup_mut`](Self::lookup_mut).
    ///
    /// # Errors
    /// [`Error::NeedsForEach`].
    #[inline(always)]
    pub fn try_lookup_mut<Q: QueryData<C>>(&mut self) -> Result<LookupMut<'_, C, Q>, Error> {
        let world = self.world_mut();
        world.settle();
        let report = Report::lasting(world, &checked_borrows::<C, Q>())?;
        Ok(LookupMut { pools: Resolved::new(&world.storage), report, borrow: PhantomData })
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
        world.settle();
        let pools = Resolved::<C, Q>::new(&world.storage);
        // SAFETY: the storage has not changed since it was resolved.
        let find =
            |id: Entity<C>| unsafe { pools.find(id) }.ok_or_else(|| borrows.refusal(world, id.raw));
        let (rows, flags) = ([find(a)?, find(b)?], [Cell::new(0), Cell::new(0)]);
        let (indices, mut panics) = ([a.raw.index, b.raw.index], Panics::default());
        // SAFETY: two living entities with different ids have different rows. `change` takes any
        // lifetime, so the items are gone when it returns.
        let item = |at: usize| unsafe {
            Q::item(&pools.data, rows[at], 0, indices[at], Report::Flag(&flags[at]))
        };
        panics.run(|| change(item(0), item(1)));
        for (index, flags) in indices.into_iter().zip(&flags) {
            announce(&world.storage, &mut world.watch, &borrows, index, flags.get(), &mut panics);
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
