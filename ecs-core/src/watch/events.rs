//! Listeners, and the collectors that feed them when the event systems run.

use super::handle::{Handle, WeakHandle};
use super::{Clause, Watchers};
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::base::serial_list::SerialList;
use crate::matcher::Expr;
use crate::matcher::trigger::Fires;
use crate::storage::component::EventKind;
use crate::storage::{Confined, SparseMap, Storage};
use std::collections::BTreeMap;

pub(crate) type Hear = Confined<Box<dyn FnMut(&Storage, RawId)>>;

/// What a listener waits for: a component's name, and whether it is the component's removal.
type Event = (&'static str, bool);

/// An entity that has been given listeners.
struct Owner {
    id: RawId,
    /// Those that are about the entity itself.
    own: SerialList<(Event, Hear)>,
    /// Where its `any` listeners are in `Events::any`.
    any: SerialList<Event>,
}

/// One `event(..)` option of one component.
struct Channel {
    info: &'static ComponentInfo,
    kind: EventKind,
    priority: i32,
    /// Exists while event systems are attached.
    collector: Option<Handle>,
}

#[derive(Default)]
pub(crate) struct Events {
    /// In running order.
    channels: Vec<Channel>,
    owners: SparseMap<Owner>,
    /// The `any` listeners, of entities and of the context.
    any: BTreeMap<Event, SerialList<Hear>>,
    /// Held by the event systems.
    pub(super) systems: WeakHandle,
}

impl Events {
    pub(super) fn declare(&mut self, info: &'static ComponentInfo) {
        let channel = |&(kind, priority)| Channel { info, kind, priority, collector: None };
        self.channels.extend(info.events.iter().map(channel));
        if !info.events.is_empty() {
            self.channels
                .sort_by_key(|at| (at.priority, at.info.name, at.kind.any, at.kind.removed));
        }
    }

    pub fn has_owners(&self) -> bool {
        !self.owners.values().is_empty()
    }

    /// Whether somebody listens, although no event systems are attached.
    pub fn is_unheard(&self) -> bool {
        self.systems.has_ended()
            && (self.has_owners() || self.any.values().any(|listeners| !listeners.is_empty()))
    }

    pub(super) fn add(
        &mut self,
        serial: u64,
        info: &ComponentInfo,
        kind: EventKind,
        owner: Option<RawId>,
        hear: Hear,
    ) {
        if let Some(id) = owner.filter(|id| self.owners.get(id.index).is_none()) {
            let (own, any) = Default::default();
            self.owners.insert(id.index, Owner { id, own, any });
        }
        let event = (info.name, kind.removed);
        match owner.and_then(|id| self.owners.get_mut(id.index)) {
            Some(owner) if !kind.any => return owner.own.push(serial, (event, hear)),
            Some(owner) => owner.any.push(serial, event),
            None => {}
        }
        self.any.entry(event).or_default().push(serial, hear);
    }

    pub fn remove(&mut self, serial: u64, owner: Option<RawId>) -> bool {
        if let Some(owner) = owner.and_then(|id| self.owners.get_mut(id.index)) {
            owner.any.remove(serial);
            if owner.own.remove(serial).is_some() {
                return true;
            }
        }
        self.any.values_mut().any(|listeners| listeners.remove(serial).is_some())
    }

    /// Drops the listeners of an entity that is gone.
    #[inline]
    pub fn on_destroy(&mut self, id: RawId, panics: &mut Panics) {
        if let Some(owner) = self.owners.remove(id.index) {
            self.drop_listeners(owner, panics);
        }
    }

    fn drop_listeners(&mut self, owner: Owner, panics: &mut Panics) {
        owner.own.into_items().for_each(|listener| panics.drop(listener));
        for (serial, event) in owner.any.into_items() {
            panics.drop(self.any.get_mut(&event).and_then(|listeners| listeners.remove(serial)));
        }
    }

    /// The entities that have been given listeners.
    pub fn owners(&self) -> impl Iterator<Item = RawId> {
        self.owners.values().iter().map(|owner| owner.id)
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.owners.shrink_to_fit();
    }

    pub(super) fn sweep(&mut self) {
        if self.systems.has_ended() {
            self.channels.iter_mut().for_each(|channel| channel.collector = None);
        }
    }
}

impl Watchers {
    /// Starts collecting events, for as long as the handle lasts.
    pub fn attach_events(&mut self, storage: &mut Storage) -> Handle {
        let handle = self.events.systems.upgrade().unwrap_or_else(|| {
            // Collectors left by earlier systems must not outlast them.
            self.events.sweep();
            Handle::new(&self.token, 0)
        });
        self.events.systems = handle.downgrade();
        self.open_channels(storage);
        handle
    }

    pub(super) fn open_channels(&mut self, storage: &mut Storage) {
        for at in 0..self.events.channels.len() {
            let Channel { info, kind, ref collector, .. } = self.events.channels[at];
            if collector.is_none() && !self.events.systems.has_ended() {
                let fires = if kind.removed { Fires::Removed } else { Fires::Added };
                let (matcher, gated) = (Expr::has(info), Expr::has(info));
                let clause = Clause { matcher, gated, fires, unfiltered: false };
                self.events.channels[at].collector =
                    Some(self.add_collector(storage, vec![clause], true));
            }
        }
    }

    /// The collectors behind the event systems.
    pub fn event_collectors(&self) -> Vec<usize> {
        let handles = self.events.channels.iter().filter_map(|channel| channel.collector.as_ref());
        handles.map(|handle| handle.key(&self.token, "collector")).collect()
    }

    pub fn deliver_events(&mut self, storage: &Storage) {
        let mut panics = Panics::default();
        let Events { channels, owners, any, .. } = &mut self.events;
        for channel in channels {
            let Some(handle) = &channel.collector else { continue };
            let collector = handle.key(&self.token, "collector");
            self.collectors.keep_deliverable(collector, storage);
            let entities = self.collectors.list[collector].entities();
            let event = (channel.info.name, channel.kind.removed);
            if !channel.kind.any {
                for &id in entities {
                    let owner = owners.get_mut(id.index).filter(|owner| owner.id == id);
                    let listeners = owner.into_iter().flat_map(|owner| owner.own.iter_mut());
                    for (_, (_, hear)) in listeners.filter(|(_, listener)| listener.0 == event) {
                        panics.run(|| hear(storage, id));
                    }
                }
            } else if let Some(listeners) = any.get_mut(&event) {
                for &id in entities {
                    for (_, hear) in listeners.iter_mut() {
                        panics.run(|| hear(storage, id));
                    }
                }
            }
            self.collectors.clear(collector);
        }
        panics.resume();
    }
}
