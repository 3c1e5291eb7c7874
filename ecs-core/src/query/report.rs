//! How a write through a query reaches the watchers.

use super::access::Borrows;
use crate::Error;
use crate::panics::Panics;
use crate::storage::{Audience, Inbox, OldValues, Storage};
use crate::watch::Watchers;
use crate::world::World;
use std::cell::Cell;
use std::fmt;
use std::ops::{Deref, DerefMut};

/// Where a write is reported.
#[derive(Clone, Copy)]
pub(crate) enum Report {
    /// Nobody watches what the query writes.
    Silent,
    /// To the collectors, at once, so that nothing is left to do if the item outlives the loop.
    Mark { storage: *const Storage, watch: *mut Watchers },
    /// By setting the borrow's bit here. `announce` follows once the item is gone.
    Flag(*const Cell<u32>),
}

/// One mutable borrow of a query.
#[derive(Clone, Copy, Debug)]
pub struct Written {
    pub(super) slot: u32,
    /// Its bit among the query's borrows, or zero if nobody watches it.
    pub(super) bit: u32,
    /// Who watches it, if that is just one collector.
    pub(super) inbox: Option<Inbox>,
}

impl Report {
    /// The report for items that may be kept for an unknown time. It is valid for as long as
    /// nothing else uses the world's watchers.
    #[inline]
    pub fn lasting(world: &mut World, borrows: &Borrows) -> Result<Self, Error> {
        match borrows.audience(&world.storage) {
            (Audience::Nobody, _) => Ok(Self::Silent),
            (Audience::NewValues, Some(component)) => Err(Error::NeedsForEach { component }),
            _ => Ok(Self::Mark { storage: &raw const world.storage, watch: &raw mut world.watch }),
        }
    }

    /// # Safety
    /// The report's pointers must be valid, and in use on this thread only.
    #[inline(always)]
    pub unsafe fn write(self, written: Written, index: u32) {
        match self {
            Self::Silent => {}
            _ if written.bit == 0 => {}
            // SAFETY: the caller vouches for the pointers. Marking runs no user code, so this is
            // the only reference to the watchers, and it touches no component value.
            Self::Mark { storage, watch } => unsafe {
                mark(&*storage, &mut *watch, written, index)
            },
            // SAFETY: the caller vouches for the pointer.
            Self::Flag(flags) => unsafe { (*flags).set((*flags).get() | written.bit) },
        }
    }

    /// Tells the collectors that the borrows in `flags` were written for each of `indices`.
    ///
    /// # Safety
    /// As for `write`.
    pub(super) unsafe fn write_run(self, borrows: &Borrows, flags: u32, indices: &[u32]) {
        if let Self::Mark { storage, watch } = self {
            // SAFETY: as in `write`.
            unsafe { (*watch).mark_run(&*storage, borrows.slots_of(flags), indices) }
        }
    }
}

#[inline(always)]
fn mark(storage: &Storage, watch: &mut Watchers, written: Written, index: u32) {
    match (storage.entities().at(index), written.inbox) {
        (Some(id), Some(inbox)) => watch.collectors.post(inbox, id),
        (Some(id), None) => watch.mark_changed(storage, written.slot as usize, id),
        (None, _) => {}
    }
}

/// Tells all watchers of the writes that were flagged for one entity, and then calls the
/// callbacks. They may read any component, so no item of the query may be alive.
#[inline]
pub(super) fn announce(
    storage: &Storage,
    watch: &mut Watchers,
    borrows: &Borrows,
    index: u32,
    flags: u32,
    panics: &mut Panics,
) {
    let Some(id) = storage.entities().at(index).filter(|_| flags != 0) else { return };
    borrows.slots_of(flags).for_each(|slot| watch.edited(storage, slot, id, panics));
    watch.callbacks.call(storage, id, OldValues::default(), panics);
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
    index: u32,
}

impl<'a, T> Mut<'a, T> {
    /// # Safety
    /// `report` must be valid throughout `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(
        value: &'a mut T,
        report: Report,
        written: Written,
        index: u32,
    ) -> Self {
        Self { value, report, written, index }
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
        unsafe { self.report.write(self.written, self.index) };
        self.value
    }
}

impl<T: fmt::Debug> fmt::Debug for Mut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}
