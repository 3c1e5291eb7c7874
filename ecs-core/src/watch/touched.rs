//! Touch logs: the later of an extension's two timings.
//!
//! A write only notes the entity's index, which runs no user code and keeps a loop's speed. The
//! extension catches up before it is next read. It may do that behind `&`, because no item of a
//! query exists while the context is shared.

use super::{Handle, Watchers, WeakHandle};
use crate::base::id::RawId;
use crate::storage::Storage;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

/// What a touch log follows.
pub(crate) struct TouchScope {
    /// An entity is touched when it gains, loses or is written one of these, or dies with one.
    pub slots: Vec<usize>,
    /// Whether any entity's creation and destruction count too.
    pub lifecycle: bool,
    /// Whether loops over a quarter of the entities may count as touching all, to save noting each.
    pub rounds_up: bool,
}

/// What has been touched since a log was last drained.
#[derive(Clone, Copy)]
#[expect(dead_code, reason = "no extension has this timing yet")]
pub(crate) enum Touched<'a> {
    /// These entity indices, each once. Their order depends on when the log was drained, so it must
    /// decide nothing.
    Indices(&'a [u32]),
    /// Anything may differ, as in a new log or after a restore.
    All,
}

#[derive(Default)]
struct TouchSet {
    all: bool,
    indices: Vec<u32>,
    /// A bit for each of `indices`.
    bits: Vec<u64>,
}

impl TouchSet {
    #[inline]
    fn insert(&mut self, index: u32) {
        let (word, bit) = (index as usize / 64, 1 << (index % 64));
        if word >= self.bits.len() {
            self.bits.resize(word + 1, 0);
        }
        if self.bits[word] & bit == 0 {
            self.bits[word] |= bit;
            self.indices.push(index);
        }
    }
}

pub(super) struct TouchLog {
    pub scope: TouchScope,
    pub weak_handle: WeakHandle,
    /// Spares a reader the lock.
    is_empty: AtomicBool,
    set: Mutex<TouchSet>,
}

impl TouchLog {
    #[inline]
    fn set_mut(&mut self) -> &mut TouchSet {
        *self.is_empty.get_mut() = false;
        self.set.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    pub fn touch(&mut self, id: RawId) {
        self.set_mut().insert(id.index);
    }

    pub fn touch_run(&mut self, ids: &[RawId], entities: usize) {
        let rounds_up = self.scope.rounds_up;
        let set = self.set_mut();
        set.all |= rounds_up && set.indices.len() + ids.len() > entities / 4;
        if !set.all {
            ids.iter().for_each(|id| set.insert(id.index));
        }
    }

    pub fn touch_all(&mut self) {
        self.set_mut().all = true;
    }

    pub fn shrink_to_fit(&mut self) {
        let set = self.set.get_mut().unwrap_or_else(PoisonError::into_inner);
        while set.bits.pop_if(|word| *word == 0).is_some() {}
        set.bits.shrink_to_fit();
        set.indices.shrink_to_fit();
    }
}

#[expect(dead_code, reason = "no extension has this timing yet")]
impl Watchers {
    /// A new log, in which everything counts as touched. The pools of its slots must exist.
    pub fn add_touch_log(&mut self, storage: &mut Storage, scope: TouchScope) -> Handle {
        let handle = Handle::new(&self.token, self.vacant_touch_logs.take(&mut self.touch_logs));
        let (key, weak_handle) = (self.key_of(&handle, "log"), handle.downgrade());
        let set = Mutex::new(TouchSet { all: true, ..TouchSet::default() });
        self.touch_logs[key] = Some(TouchLog { scope, weak_handle, is_empty: false.into(), set });
        self.wire_touch_log(storage, key);
        handle
    }

    /// Calls `catch_up` unless nothing has been touched, and then empties the log. Other threads
    /// that drain it meanwhile wait. If `catch_up` panics, the log stays as it was.
    #[inline]
    pub fn drain_touched(&self, key: usize, catch_up: impl FnOnce(Touched<'_>)) {
        let log = self.touch_logs[key].as_ref().expect("its handle keeps it");
        if log.is_empty.load(Ordering::Acquire) {
            return;
        }
        let set = &mut *log.set.lock().unwrap_or_else(PoisonError::into_inner);
        if !log.is_empty.load(Ordering::Acquire) {
            catch_up(if set.all { Touched::All } else { Touched::Indices(&set.indices) });
            set.indices.drain(..).for_each(|index| set.bits[index as usize / 64] = 0);
            set.all = false;
            log.is_empty.store(true, Ordering::Release);
        }
    }
}

impl Watchers {
    /// Notes an entity in the logs that follow the component of `slot`.
    #[inline]
    pub fn touch(&mut self, slot: usize, id: RawId) {
        for &key in &self.slots[slot].wiring.touch_logs {
            self.touch_logs[key].iter_mut().for_each(|log| log.touch(id));
        }
    }

    /// Notes an entity in the logs that follow creations and destructions.
    #[inline]
    pub(super) fn touch_lifecycle(&mut self, id: RawId) {
        let logs = self.touch_logs.iter_mut().flatten();
        logs.filter(|log| log.scope.lifecycle).for_each(|log| log.touch(id));
    }
}
