//! Decides which components are part of families, by counting the moves that each one causes.
//!
//! Filing makes loops quick, and makes it costly for a living entity to gain or lose the component.
//! So moves are weighed against the rows that loops visit: the counts start anew after each
//! *window*, which ends when writing queries have visited `WINDOW` rows for each entity.

use super::Storage;
use super::component::Access;
use super::family::MIN_FAMILY;
use super::pool::Pool;
use crate::ComponentInfo;

const WINDOW: u64 = 64;
/// What removing the component from a living entity counts. Moving an entity to another family
/// because it has gained the component counts one, since that may well be for good.
const REMOVAL: u64 = 8;
/// The most calm windows that a short-lived component is made to wait.
const MAX_PATIENCE: u16 = 1024;
/// How many of a new component's holders are asked whether they have a family.
const SAMPLE: usize = 1024;
/// This many empty families are kept, and one more for each that has members.
const SPARE_FAMILIES: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Kind {
    /// It comes and goes on living entities, so its rows stay unfiled for now.
    ShortLived,
    /// Its rows are filed.
    Stable,
    /// Its rows stay unfiled, in the order that the user gave them.
    Sorted,
    /// Its rows are never filed, because of how it is declared.
    NeverFiled,
}

/// One pool's kind, and the counts that may change it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Churn {
    /// In this window.
    moves: u64,
    pub kind: Kind,
    /// How many windows in a row have been calm, and how many must be for it to be stable again.
    calm: u16,
    patience: u16,
    /// It has never had enough holders to be filed.
    is_new: bool,
}

impl Churn {
    pub fn new(info: &ComponentInfo) -> Self {
        // A transient component must decide no order, since a restore does not bring it back.
        let never = info.transient || info.unique || info.cleanup.is_some();
        let kind = if never { Kind::NeverFiled } else { Kind::Stable };
        Self { moves: 0, kind, calm: 0, patience: 1, is_new: true }
    }

    /// Whether a pool of this component could have these counts, which come from a file.
    #[cfg(feature = "serde")]
    pub fn is_possible(&self, info: &ComponentInfo) -> bool {
        let Self { moves, kind, calm, patience, is_new: _ } = *self;
        (kind == Kind::NeverFiled) == (Self::new(info).kind == Kind::NeverFiled)
            && moves < 1 << 60
            && calm < patience
            && patience <= MAX_PATIENCE
    }

    #[inline(always)]
    pub fn is_stable(&self) -> bool {
        self.kind == Kind::Stable
    }

    pub fn was_short_lived(&self) -> bool {
        self.patience > 1
    }

    #[inline(always)]
    pub fn count_removal(&mut self) {
        self.moves += REMOVAL;
    }

    #[inline]
    pub fn count_change_of_family(&mut self) {
        self.moves += 1;
    }
}

impl Pool {
    /// Whether the component is part of the families that entities are filed in now.
    #[inline]
    pub(super) fn is_filed_from(&self, holders: usize) -> bool {
        self.churn.is_stable() && self.len() >= holders.max(MIN_FAMILY)
    }
}

/// How many visited rows make a window in a storage with that many entities.
pub(super) fn window_len(entities: usize) -> u64 {
    WINDOW * entities.max(64) as u64
}

impl Storage {
    /// Comes before a filing. A component that first appears on entities which have a family may
    /// well leave them again, so it has to be calm for a window before they are moved for it. That
    /// is waived if the query about to run, which has `access`, names it.
    #[inline]
    pub(super) fn check_newcomer(&mut self, slot: usize, access: &Access) {
        let pool = &mut self.pools[slot];
        if !pool.churn.is_new || !pool.is_filed_from(MIN_FAMILY) {
            return;
        }
        pool.churn.is_new = false;
        let pool = &self.pools[slot];
        let sample = pool.unfiled.iter().step_by(pool.len().div_ceil(SAMPLE));
        let settled = sample.filter(|id| self.filed_place(id.index).is_some());
        if !access.conflicts_with(Access::Write(pool.info().name))
            && settled.count() * pool.len().div_ceil(SAMPLE) > pool.len() / 2
        {
            self.unfile_pool(slot, Kind::ShortLived);
        }
    }

    /// Makes a stable component short-lived if it has caused too many moves in this window: about
    /// a quarter of its holders have lost it.
    #[inline]
    pub(super) fn check_churn(&mut self, slot: usize) {
        let pool = &mut self.pools[slot];
        if pool.churn.moves > 4 * REMOVAL + 2 * pool.len() as u64 && pool.churn.is_stable() {
            pool.churn.patience = (2 * pool.churn.patience).min(MAX_PATIENCE);
            self.unfile_pool(slot, Kind::ShortLived);
        }
    }

    pub(super) fn end_window(&mut self) {
        self.schedule.visited.set(0);
        for slot in 0..self.pools.len() {
            self.check_churn(slot);
            let (len, churn) = (self.pools[slot].len(), &mut self.pools[slot].churn);
            let is_calm = len > 0 && 2 * churn.moves <= len as u64;
            churn.moves = 0;
            churn.calm = if is_calm && churn.kind == Kind::ShortLived { churn.calm + 1 } else { 0 };
            if churn.calm >= churn.patience {
                (churn.kind, churn.calm) = (Kind::Stable, 0);
                self.schedule.added += len as u64;
                self.refresh(slot);
            }
        }
        let empty = self.families.list.iter().filter(|family| family.len == 0).count();
        if empty > SPARE_FAMILIES + (self.families.list.len() - empty) {
            self.drop_empty_families();
        }
    }
}
