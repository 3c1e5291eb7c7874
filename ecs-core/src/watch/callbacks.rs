//! Closures that are called as soon as something happens, and the commands that they queue.

use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{Confined, OldValues, Storage};
use std::any::Any;

/// What happened to an entity in a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GroupChange {
    /// It started to match.
    Entered,
    /// It matches, and a component that the matcher names was written.
    Changed,
    /// It stopped matching, or was destroyed.
    Removed,
}

/// What a callback is told.
#[derive(Clone, Copy)]
pub(crate) struct Notice<'a> {
    pub storage: &'a Storage,
    pub id: RawId,
    pub change: GroupChange,
    pub cause: Option<&'static ComponentInfo>,
    pub old: OldValues<'a>,
}

pub(crate) type Callback = Confined<Box<dyn FnMut(Notice<'_>, &mut dyn Any)>>;

/// The context's `Commands`, which every callback is handed.
pub(crate) type CommandBuffer = Confined<Box<dyn Any>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Topic {
    Group(usize),
    Created,
    Destroying,
}

pub(super) struct Subscriber {
    pub serial: u64,
    pub topic: Topic,
    /// `None` once it has unsubscribed. It keeps its position until the next sweep.
    pub callback: Option<Callback>,
}

/// A call that waits until all groups are up to date.
#[derive(Clone, Copy)]
struct Due {
    subscriber: usize,
    change: GroupChange,
    cause: Option<&'static ComponentInfo>,
}

#[derive(Default)]
pub(crate) struct Callbacks {
    /// In order of registration.
    pub(super) subscribers: Vec<Subscriber>,
    /// How many of `subscribers` have no callback.
    pub(super) unsubscribed: usize,
    pub(super) created: Vec<usize>,
    pub(super) destroying: Vec<usize>,
    due: Vec<Due>,
    /// Exists once anybody has subscribed.
    pub commands: Option<CommandBuffer>,
    /// A callback has run since `commands` was last found empty.
    pub may_have_queued: bool,
}

impl Callbacks {
    /// Removes the subscribers that have unsubscribed. The wiring must be redone next.
    pub(super) fn sweep(&mut self) {
        self.subscribers.retain(|subscriber| subscriber.callback.is_some());
        self.unsubscribed = 0;
        self.subscribers.shrink_to(4 * self.subscribers.len() + 16);
    }

    #[inline]
    pub(super) fn schedule(
        &mut self,
        subscribers: &[usize],
        change: GroupChange,
        cause: Option<&'static ComponentInfo>,
    ) {
        for &subscriber in subscribers {
            self.due.push(Due { subscriber, change, cause });
        }
    }

    #[inline]
    pub fn are_due(&self) -> bool {
        !self.due.is_empty()
    }

    #[inline]
    pub(super) fn schedule_lifecycle(&mut self, change: GroupChange) {
        let subscribers =
            if change == GroupChange::Entered { &self.created } else { &self.destroying };
        for &subscriber in subscribers {
            self.due.push(Due { subscriber, change, cause: None });
        }
    }

    /// Makes the scheduled calls, in order of registration.
    #[inline]
    pub fn call(&mut self, storage: &Storage, id: RawId, old: OldValues<'_>, panics: &mut Panics) {
        if !self.due.is_empty() {
            self.call_due(storage, id, old, panics);
        }
    }

    fn call_due(&mut self, storage: &Storage, id: RawId, old: OldValues<'_>, panics: &mut Panics) {
        let commands = &mut ***self.commands.as_mut().expect("subscribing makes the buffer");
        self.may_have_queued = true;
        self.due.sort_unstable_by_key(|due| (due.subscriber, due.cause.map(ComponentInfo::name)));
        for Due { subscriber, change, cause } in self.due.drain(..) {
            if let Some(callback) = &mut self.subscribers[subscriber].callback {
                panics.run(|| callback(Notice { storage, id, change, cause, old }, commands));
            }
        }
    }
}
