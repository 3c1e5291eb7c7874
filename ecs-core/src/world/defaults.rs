//! Default values that an `add` may still overwrite.
//!
//! A component that was added on the user's behalf does not make the user's own `add` of it fail,
//! if that follows in the same series of writes: on one entity handle, or in one command buffer.

use super::World;
use crate::base::id::RawId;
use foldhash::HashSet;
use std::mem;

#[derive(Default)]
pub(crate) struct Defaults {
    /// By entity and slot.
    added: HashSet<(RawId, usize)>,
    /// If not, `added` is left over from a series that has ended.
    is_current: bool,
}

impl Defaults {
    /// Ends the series.
    #[inline(always)]
    pub fn settle(&mut self) {
        self.is_current = false;
    }

    pub fn note(&mut self, id: RawId, slot: usize) {
        if !mem::replace(&mut self.is_current, true) {
            // Clearing takes time for the whole capacity.
            self.added.shrink_to(64 + 8 * self.added.len());
            self.added.clear();
        }
        self.added.insert((id, slot));
    }

    pub fn contains(&self, id: RawId, slot: usize) -> bool {
        self.is_current && self.added.contains(&(id, slot))
    }

    /// The user's own value has taken the place of a default, if there was one.
    #[inline]
    pub fn forget(&mut self, id: RawId, slot: usize) {
        if self.is_current {
            self.added.remove(&(id, slot));
        }
    }
}

impl World {
    /// Runs `writes` as a series of its own, after which the present one goes on.
    #[inline]
    pub(super) fn in_own_series<R>(&mut self, writes: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.defaults.is_current.then(|| mem::take(&mut self.defaults));
        let result = writes(self);
        match outer {
            Some(outer) => self.defaults = outer,
            None => self.defaults.settle(),
        }
        result
    }
}
