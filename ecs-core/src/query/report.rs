//! How a write through a query reaches the watchers.

use super::beside::Lent;
use super::borrows::Borrows;
use super::cursor::Cursor;
use super::data::Fetch;
use super::driver::Log;
use super::filter::Test;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{Audience, OldValues, Pool, PoolView, Storage};
use crate::watch::Watchers;
use crate::world::World;
use crate::{Context, QueryData};
use std::cell::Cell;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// Where a write is reported.
#[derive(Clone, Copy)]
pub(crate) enum Report {
    /// Nobody watches what the query writes.
    Silent,
    /// To the watchers, at once, so that nothing is left to do if the item outlives the loop. Those
    /// that need the new value get it later, from the backlog.
    Mark { storage: *const Storage, watch: *mut Watchers },
    /// By setting the borrow's bit here. A [`Log`] hears of it once the item is gone.
    Flag(*const Cell<u32>),
}

/// One mutable borrow of a query.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pool: *const Pool,
    /// Its bit among the query's borrows.
    bit: u32,
}

impl Written {
    /// # Safety
    /// The view must be valid, and have a pool.
    #[inline(always)]
    pub unsafe fn new<T>(view: PoolView<T>, bit: u32) -> Self {
        // SAFETY: the caller promises the same.
        Self { pool: unsafe { view.pool().unwrap_unchecked() }, bit }
    }
}

impl Report {
    /// The report for items that may be kept for an unknown time, if `audience` watches what
    /// they write. It is valid for as long as nothing else uses the watchers.
    #[inline(always)]
    pub(super) fn lasting(storage: &Storage, watch: &mut Watchers, audience: Audience) -> Self {
        if audience == Audience::Nobody { Self::Silent } else { Self::Mark { storage, watch } }
    }

    /// # Safety
    /// The pointers of both must be valid, and the report's in use on this thread only.
    #[inline(always)]
    pub(super) unsafe fn write(self, Written { pool, bit }: Written, id: RawId) {
        // SAFETY: the caller vouches for the pointers. Marking runs no user code, so it has the only
        // reference to the watchers, and it touches no component value.
        unsafe {
            match self {
                Self::Silent => {}
                Self::Mark { storage, watch } => (*watch).mark(&*storage, &*pool, id),
                Self::Flag(_) if (*pool).hooks.values == Audience::Nobody => {}
                Self::Flag(flags) => (*flags).set((*flags).get() | bit),
            }
        }
    }
}

impl<C: Context, Q: QueryData<C>, F: Test> Cursor<C, Q, F> {
    /// Whether only touch logs hear of its writes, and these would count everything as touched. Then
    /// telling them so spares the loop all reports, and it runs as if unwatched.
    ///
    /// # Safety
    /// The cursor must be valid.
    #[inline(always)]
    pub(super) unsafe fn touches_all(&self, watch: &Watchers) -> bool {
        #[inline(never)]
        fn rounds_up<C, Q: Fetch<C>>(watch: &Watchers, count: usize) -> bool {
            Borrows::of::<C, Q>().written().all(|slot| watch.rounds_up(slot, count))
        }
        // SAFETY: the caller promises the same.
        let audience = unsafe { self.audience() };
        // Few of the entities that get a `Mut` may be written.
        !Q::HAS_MUT
            && audience == Audience::Collectors
            && watch.has_touch_logs()
            && rounds_up::<C, Q>(watch, self.candidates())
    }

    /// Who must hear of each of its writes, after the touch logs have been told what they can be.
    ///
    /// # Safety
    /// The cursor must be valid.
    #[inline(always)]
    pub(super) unsafe fn remaining_audience(&self, watch: &mut Watchers) -> Audience {
        // SAFETY: the caller promises the same.
        unsafe {
            if !self.touches_all(watch) {
                return self.audience();
            }
        }
        Borrows::of::<C, Q>().written().for_each(|slot| watch.touch_all(slot));
        Audience::Nobody
    }
}

/// The log that tells a world's watchers at once.
pub(super) struct Announcer<'a> {
    storage: &'a Storage,
    watch: &'a mut Watchers,
    borrows: &'a Borrows,
    /// An index or a callback must see each new value.
    needs_values: bool,
    /// They cannot run yet, so the writes go to the backlog.
    defers: bool,
}

impl<'a> Announcer<'a> {
    /// `borrows` are those of the query.
    pub fn new(storage: &'a Storage, watch: &'a mut Watchers, borrows: &'a Borrows) -> Self {
        let mut written = borrows.written().filter_map(|slot| storage.pools().get(slot));
        let needs_values = written.any(|pool| pool.hooks.values == Audience::NewValues);
        Self { storage, watch, borrows, needs_values, defers: false }
    }

    /// The same log, for a query that has lent this much.
    pub fn beside(self, lent: Lent) -> Self {
        Self { defers: self.needs_values && lent == Lent::ToWrite, ..self }
    }

    pub fn of_world(world: &'a mut World, borrows: &'a Borrows) -> Self {
        Self::new(&world.storage, &mut world.watch, borrows)
    }
}

impl Log for Announcer<'_> {
    #[inline]
    fn hears_each(&self) -> bool {
        self.needs_values
    }

    /// Callbacks may read any component, so no item of the query may be alive.
    #[inline]
    fn wrote(&mut self, ids: &[RawId], flags: u32, _: usize, panics: &mut Panics) {
        let (storage, watch, slots) =
            (self.storage, &mut *self.watch, self.borrows.slots_of(flags));
        match *ids {
            _ if self.defers => {
                for &id in ids {
                    slots.clone().for_each(|slot| watch.mark(storage, &storage.pools()[slot], id));
                }
            }
            _ if self.needs_values => {
                for &id in ids {
                    slots.clone().for_each(|slot| watch.edited(storage, slot, id, panics));
                    watch.call_back(storage, id, OldValues::default(), panics);
                }
            }
            [id] => slots.for_each(|slot| watch.mark(storage, &storage.pools()[slot], id)),
            _ => watch.mark_run(storage, slots, ids),
        }
    }
}

/// A query's borrow of a component that counts as a change only if it is written through.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// let mut game = GameContext::new();
/// let hurt = game.create_entity().add_health(3).id();
/// game.create_entity().add_health(10);
///
/// let healed = game.create_collector(GameMatcher::health().changed());
/// for mut health in game.query_mut::<Mut<Health>>() {
///     if health.0 < 10 {
///         health.0 += 1;
///     }
/// }
/// assert_eq!(healed.entities(&game), [hurt]);
/// ```
pub struct Mut<'a, T> {
    value: &'a mut T,
    /// Its raw pointers keep a `Mut` on its thread, which `Report::write` needs.
    report: Report,
    written: Written,
    id: RawId,
}

impl<'a, T> Mut<'a, T> {
    /// # Safety
    /// `report` must be valid throughout `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(
        value: &'a mut T,
        report: Report,
        written: Written,
        id: RawId,
    ) -> Self {
        Self { value, report, written, id }
    }
}

impl<T: PartialEq> Mut<'_, T> {
    /// Writes `value`, unless the component equals it already. Returns whether it wrote.
    #[inline]
    pub fn replace_if_different(&mut self, value: T) -> bool {
        let differs = **self != value;
        if differs {
            **self = value;
        }
        differs
    }
}

impl<T> Deref for Mut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.value
    }
}

impl<T> DerefMut for Mut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the report is valid while `self` lives, and `self` is not `Send`.
        unsafe { self.report.write(self.written, self.id) };
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
