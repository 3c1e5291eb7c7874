//! Listeners, and the collectors that feed them when the event systems run.

use super::lease::{Lease, Tenancy};
use super::{Clause, Watchers};
use crate::ComponentInfo;
use crate::component::EventKind;
use crate::id::RawId;
use crate::matcher::Expr;
use crate::panics::Panics;
use crate::storage::{SparseMap, Storage};
use crate::trigger::Fires;

pub(crate) type Hear = Box<dyn FnMut(&Storage, RawId)>;

struct Listener {
    serial: u64,
    slot: usize,
    kind: EventKind,
    owner: Option<RawId>,
    hear: Hear,
}

/// One `event(..)` option of one component.
struct Channel {
    info: &'static ComponentInfo,
    kind: EventKind,
    priority: i32,
    /// Exists while event systems are attached.
    collector: Option<Lease>,
}

#[derive(Default)]
pub(crate) struct Events {
    /// In running order.
    channels: Vec<Channel>,
    /// Each entity that owns a listener of either kind, with those that are about itself.
    owners: SparseMap<(RawId, Vec<Listener>)>,
    /// The `any` listeners, in order of registration.
    any: Vec<Listener>,
    /// Held by the event systems.
    pub(super) systems: Tenancy,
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
        self.systems.has_ended() && (self.has_owners() || !self.any.is_empty())
    }

    pub(super) fn add(
        &mut self,
        serial: u64,
        slot: usize,
        kind: EventKind,
        owner: Option<RawId>,
        hear: Hear,
    ) {
        if let Some(id) = owner.filter(|id| self.owners.get(id.index).is_none()) {
            self.owners.insert(id.index, (id, Vec::new()));
        }
        let list = match owner.and_then(|id| self.owners.get_mut(id.index)) {
            Some((_, own)) if !kind.any => own,
            _ => &mut self.any,
        };
        list.push(Listener { serial, slot, kind, owner, hear });
    }

    pub fn remove(&mut self, serial: u64, owner: Option<RawId>) -> bool {
        let own = owner.and_then(|id| self.owners.get_mut(id.index)).map(|(_, own)| own);
        own.into_iter().chain([&mut self.any]).any(|list| {
            let at = list.iter().position(|listener| listener.serial == serial);
            at.map(|at| list.remove(at)).is_some()
        })
    }

    /// Drops the listeners of an entity that is gone.
    #[inline]
    pub fn bury(&mut self, id: RawId, panics: &mut Panics) {
        if let Some((_, own)) = self.owners.remove(id.index) {
            let any = self.any.extract_if(.., |listener| listener.owner == Some(id));
            own.into_iter().chain(any).for_each(|listener| panics.drop(listener));
        }
    }

    pub(super) fn bury_the_dead(&mut self, storage: &Storage, panics: &mut Panics) {
        let owners = self.owners.values().iter().map(|&(id, _)| id);
        let dead: Vec<_> = owners.filter(|&id| !storage.entities().contains(id)).collect();
        dead.into_iter().for_each(|id| self.bury(id, panics));
    }

    pub(super) fn sweep(&mut self) {
        if self.systems.has_ended() {
            self.channels.iter_mut().for_each(|channel| channel.collector = None);
        }
    }
}

impl Watchers {
    /// Starts collecting events, for as long as the lease lasts.
    pub fn attach_events(&mut self, storage: &mut Storage) -> Lease {
        let lease = self.events.systems.renew().unwrap_or_else(|| {
            // Collectors left by earlier systems must not outlast them.
            self.events.sweep();
            Lease::new(&self.tie, 0)
        });
        self.events.systems = lease.tenancy();
        self.open_channels(storage);
        lease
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
        let leases = self.events.channels.iter().filter_map(|channel| channel.collector.as_ref());
        leases.map(|lease| lease.key(&self.tie, "collector")).collect()
    }

    pub fn deliver_events(&mut self, storage: &Storage) {
        let mut panics = Panics::default();
        let Events { channels, owners, any, .. } = &mut self.events;
        for channel in channels {
            let Some(lease) = &channel.collector else { continue };
            let (collector, slot) = (lease.key(&self.tie, "collector"), channel.info.slot());
            self.collectors.keep_deliverable(collector, storage);
            for &id in &self.collectors.list[collector].entities {
                let listeners = match owners.get_mut(id.index) {
                    _ if channel.kind.any => &mut *any,
                    Some((owner, own)) if *owner == id => own,
                    _ => continue,
                };
                for listener in
                    listeners.iter_mut().filter(|at| at.slot == slot && at.kind == channel.kind)
                {
                    panics.run(|| (listener.hear)(storage, id));
                }
            }
            self.collectors.clear(collector);
        }
        panics.resume();
    }
}
