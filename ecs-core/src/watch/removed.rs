//! Keeps the values that leave a pool, for `collect_removed`.

use super::handle::WeakHandle;
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{Column, Confined, OwnedValue, Permit};

pub(crate) struct RemovedValues {
    /// One for each of `values`.
    pub ids: Vec<RawId>,
    pub values: Confined<Column>,
    pub(super) serial: u64,
    pub(super) weak_handle: WeakHandle,
}

impl RemovedValues {
    pub(super) fn new(info: &'static ComponentInfo, serial: u64, weak_handle: WeakHandle) -> Self {
        Self {
            ids: Vec::new(),
            values: Confined::new(Permit::for_component(info), Column::new(info)),
            serial,
            weak_handle,
        }
    }

    pub fn push(&mut self, id: RawId, value: OwnedValue<'_>) {
        self.ids.push(id);
        self.values.push_owned(value);
    }

    pub(super) fn clear(&mut self, panics: &mut Panics) {
        self.ids.clear();
        panics.run(|| self.values.clear());
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.ids.shrink_to_fit();
        self.values.shrink_to_fit();
    }

    /// A copy for a snapshot, which has no handle.
    pub(super) fn duplicate(&self) -> Self {
        let mut copy = Self::new(self.values.info(), self.serial, WeakHandle::default());
        copy.values.clone_from(&self.values);
        copy.ids.clone_from(&self.ids);
        copy
    }
}
