//! The watchers' part of a context's description.
#![cfg_attr(not(feature = "serde"), allow(dead_code))]

use super::Watchers;
use super::collectors::CollectorState;
use super::index::AnyIndex;
use crate::base::id::RawId;
use crate::matcher::trigger::print_clauses;
use crate::storage::Storage;
use crate::{CollectorDescription, GroupDescription, IndexDescription};

impl Watchers {
    pub fn describe_groups(&self) -> Vec<GroupDescription> {
        let described = self.groups.iter().map(|(matcher, group)| GroupDescription {
            matcher: format!("{matcher:?}"),
            entities: group.members.values().len(),
            bytes: group.members.bytes(),
        });
        described.collect()
    }

    pub fn group_at(&self, place: usize) -> &[RawId] {
        self.groups.get_index(place).map_or(&[], |(_, group)| group.members.values())
    }

    /// One whose handles are gone is left out at once, though it is swept only later.
    fn live_collectors(&self) -> impl Iterator<Item = &CollectorState> {
        let all = self.collectors.list.iter();
        all.filter(|state| !state.clauses.is_empty() && !state.weak_handle.has_ended())
    }

    pub fn describe_collectors(&self) -> Vec<CollectorDescription> {
        let share = self.collectors.bytes() / self.live_collectors().count().max(1);
        let described = self.live_collectors().map(|state| CollectorDescription {
            trigger: print_clauses(&state.clauses),
            active: state.active,
            entities: state.entities().len(),
            bytes: state.entities.capacity() * size_of::<RawId>() + share,
        });
        described.collect()
    }

    pub fn collector_at(&self, place: usize) -> &[RawId] {
        self.live_collectors().nth(place).map_or(&[], CollectorState::entities)
    }

    /// By their components' names.
    pub fn declared_indices<'a>(
        &'a self,
        storage: &'a Storage,
    ) -> impl Iterator<Item = &'a dyn AnyIndex> {
        storage.pools_by_name().flat_map(|(slot, _)| self.indices.of(slot)).map(|index| &***index)
    }

    pub fn describe_indices(&self, storage: &Storage) -> Vec<IndexDescription> {
        let made = self.match_indices.iter().flatten().filter(|made| !made.weak_handle.has_ended());
        let made = made.map(|made| IndexDescription {
            name: format!("{:?}", made.matcher),
            ..made.index.describe(storage)
        });
        self.declared_indices(storage).map(|index| index.describe(storage)).chain(made).collect()
    }
}
