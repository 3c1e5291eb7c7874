//! How far the news of a write reaches, for those who must put off telling it.

use super::Watchers;
use super::wiring::{Monitor, Role};
use crate::base::origin::Origin;

/// Differs between contexts, and whenever the answers of this module or a pool's hooks may differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct WiringVersion(Origin, u64);

impl Watchers {
    pub fn wiring_version(&self) -> WiringVersion {
        WiringVersion(self.token.origin, self.wiring_changes)
    }

    fn readers(&self, slot: usize) -> impl Iterator<Item = &Monitor> {
        let readers = self.slots.get(slot).map_or(&[][..], |slot| &slot.wiring.readers);
        readers.iter().map(|&monitor| &self.monitors[monitor]).filter(|monitor| {
            // Subscribers that have left stay wired until the next sweep.
            let Role::Group(group) = monitor.role else { return true };
            let mut subscribers = self.groups[group].subscribers.iter();
            subscribers.any(|&at| self.callbacks.subscribers[at].callback.is_some())
        })
    }

    /// Whether a write to the component of `slot` may call a callback.
    pub fn calls_back(&self, slot: usize) -> bool {
        self.readers(slot).any(|monitor| !matches!(monitor.role, Role::Index(_)))
    }

    /// Whether some index or touch log follows the values of both components, which may be the same one.
    pub fn share_an_index(&self, slot: usize, other: usize) -> bool {
        let mut shared = slot == other && !self.indices.of(slot).is_empty();
        let logs = |slot: usize| self.slots.get(slot).map_or(&[][..], |it| &it.wiring.value_logs);
        shared |= logs(slot).iter().any(|key| logs(other).contains(key));
        for monitor in self.readers(slot) {
            monitor.condition.matcher.for_each_leaf(&mut |leaf| shared |= leaf.slot == other);
        }
        shared
    }
}
