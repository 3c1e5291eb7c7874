//! Touch logs: the later of an extension's two timings.
//!
//! A log owns some state that is derived from the components. A write only notes the entity's
//! index, which runs no user code and keeps a loop's speed. The state catches up before it is next
//! read. It may do that behind `&`, because no item of a query exists while the context is shared.
//!
//! The state is in one of two places. While it is current it is in a `OnceLock`, where readers take
//! no lock. The first write, which has `&mut`, moves it under the mutex, and the next reader moves
//! it back.

use super::{Handle, Watchers, WeakHandle};
use crate::base::id::RawId;
use crate::storage::Storage;
use std::any::Any;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// What a touch log follows.
pub(crate) struct TouchScope {
    /// An entity is touched when it gains or loses a component of these slots, or dies with one.
    pub structure: Vec<usize>,
    /// And when one of these is written. They must be among `structure`.
    pub values: Vec<usize>,
    /// Whether any entity's creation and destruction count too.
    pub lifecycle: bool,
}

/// State that a touch log keeps up to date.
pub(crate) trait Derived: Any + Send + Sync {
    /// Beyond this many entities the log may say [`Touched::All`], to save noting each.
    fn most_touches(&self) -> usize;

    fn shrink_to_fit(&mut self);
}

/// For a log whose owner keeps the state, and calls [`Watchers::touches`].
impl Derived for () {
    fn most_touches(&self) -> usize {
        0
    }

    fn shrink_to_fit(&mut self) {}
}

/// What has been touched since the state last caught up.
#[derive(Clone, Copy)]
pub(crate) enum Touched<'a> {
    /// These entity indices, each once. Their order depends on when the state was read, so it must
    /// decide nothing.
    Indices(&'a [u32]),
    /// Anything may differ, as in a new log or after a restore.
    All,
}

#[derive(Default)]
struct Pending {
    /// `None` while the state is current.
    stale: Option<Box<dyn Derived>>,
    all: bool,
    indices: Vec<u32>,
    /// A bit for each of `indices`.
    bits: Vec<u64>,
    /// The state's last answer.
    most_touches: usize,
}

impl Pending {
    /// Whether all count as touched once `count` more are.
    #[inline]
    fn rounds_up(&self, count: usize) -> bool {
        self.all || self.indices.len().saturating_add(count) > self.most_touches
    }

    #[cfg(feature = "serde")]
    fn touched(&self) -> Touched<'_> {
        if self.all { Touched::All } else { Touched::Indices(&self.indices) }
    }

    fn clear(&mut self, most_touches: usize) {
        (self.all, self.most_touches) = (false, most_touches);
        self.indices.drain(..).for_each(|index| self.bits[index as usize / 64] = 0);
    }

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
    current: OnceLock<Box<dyn Derived>>,
    pending: Mutex<Pending>,
}

impl TouchLog {
    fn lock(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Marks the state as stale.
    #[inline]
    fn pending_mut(&mut self) -> &mut Pending {
        let pending = self.pending.get_mut().unwrap_or_else(PoisonError::into_inner);
        if pending.stale.is_none() {
            pending.stale = self.current.take();
        }
        pending
    }

    #[inline]
    pub fn touch(&mut self, ids: &[RawId]) {
        let pending = self.pending_mut();
        pending.all = pending.rounds_up(ids.len());
        if !pending.all {
            ids.iter().for_each(|id| pending.insert(id.index));
        }
    }

    pub fn touch_all(&mut self) {
        self.pending_mut().all = true;
    }

    pub fn shrink_to_fit(&mut self) {
        let pending = self.pending_mut();
        pending.stale.iter_mut().for_each(|state| state.shrink_to_fit());
        while pending.bits.pop_if(|word| *word == 0).is_some() {}
        pending.bits.shrink_to_fit();
        pending.indices.shrink_to_fit();
    }

    #[cold]
    fn catch_up<S: Derived>(&self, catch_up: impl FnOnce(&mut S, Touched<'_>)) -> Box<dyn Derived> {
        let pending = &mut *self.lock();
        // Set meanwhile, since a panic may leave the state half changed.
        let all = std::mem::replace(&mut pending.all, true);
        let state: &mut dyn Any = pending.stale.as_deref_mut().expect("it is not current");
        let state: &mut S = state.downcast_mut().expect("the log was made with this type");
        catch_up(state, if all { Touched::All } else { Touched::Indices(&pending.indices) });
        let most_touches = state.most_touches();
        pending.clear(most_touches);
        pending.stale.take().expect("it was there just now")
    }
}

impl Watchers {
    /// A new log, in which everything counts as touched. The pools of its slots must exist. The
    /// state is dropped at the first sweep after the last clone of the handle.
    pub fn add_touch_log(
        &mut self,
        storage: &mut Storage,
        mut scope: TouchScope,
        state: Box<dyn Derived>,
    ) -> Handle {
        scope.structure.sort_unstable();
        scope.structure.dedup();
        let key = self.vacant_touch_logs.take(&mut self.touch_logs);
        let handle = Handle::new(&self.token, key);
        self.touch_logs[key] = Some(TouchLog {
            scope,
            weak_handle: handle.downgrade(),
            current: OnceLock::new(),
            pending: Mutex::new(Pending { stale: Some(state), all: true, ..Pending::default() }),
        });
        self.wire_touch_log(storage, key);
        handle
    }

    /// The state of a log, after `catch_up` if that is due. Other threads that ask meanwhile wait.
    /// If `catch_up` panics, the next one gets [`Touched::All`].
    #[inline]
    pub fn caught_up<S: Derived>(
        &self,
        key: usize,
        catch_up: impl FnOnce(&mut S, Touched<'_>),
    ) -> &S {
        let log = self.touch_logs[key].as_ref().expect("its handle keeps it");
        let state: &dyn Any = &**log.current.get_or_init(|| log.catch_up(catch_up));
        state.downcast_ref().expect("the log was made with this type")
    }

    /// What has been touched since `clear_touches`, in a log whose state is `()`.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn touches(&mut self, key: usize) -> Touched<'_> {
        self.touch_logs[key].as_mut().expect("its handle keeps it").pending_mut().touched()
    }

    /// From now on the log may say [`Touched::All`] beyond `most_touches` entities.
    #[cfg(feature = "serde")]
    pub fn clear_touches(&mut self, key: usize, most_touches: usize) {
        let log = self.touch_logs[key].as_mut().expect("its handle keeps it");
        log.pending_mut().clear(most_touches);
    }

    #[inline(always)]
    pub fn has_touch_logs(&self) -> bool {
        !self.touch_logs.is_empty()
    }

    /// Whether `touch_all` would tell all that there is to tell of `count` writes to the component
    /// of `slot`: no collector follows it, and each of its logs would round so many up. Nobody may
    /// need its old or new values.
    pub fn rounds_up(&self, slot: usize, count: usize) -> bool {
        let Some(wiring) = self.slots.get(slot).map(|watch| &watch.wiring) else { return true };
        let mut logs = wiring.value_logs.iter().flat_map(|&key| &self.touch_logs[key]);
        wiring.marks.is_empty()
            && wiring.conditional_marks.is_empty()
            && logs.all(|log| log.lock().rounds_up(count))
    }

    /// Counts every entity as touched, in the logs that follow the values of `slot`.
    pub fn touch_all(&mut self, slot: usize) {
        for &key in self.slots.get(slot).iter().flat_map(|watch| &watch.wiring.value_logs) {
            self.touch_logs[key].iter_mut().for_each(TouchLog::touch_all);
        }
    }

    /// Notes an entity that gains or loses the component of `slot`.
    #[inline]
    pub(super) fn touch_structure(&mut self, slot: usize, id: RawId) {
        for &key in &self.slots[slot].wiring.structure_logs {
            self.touch_logs[key].iter_mut().for_each(|log| log.touch(&[id]));
        }
    }

    /// Notes entities whose component of `slot` is written.
    #[inline]
    pub fn touch_values(&mut self, slot: usize, ids: &[RawId]) {
        for &key in &self.slots[slot].wiring.value_logs {
            self.touch_logs[key].iter_mut().for_each(|log| log.touch(ids));
        }
    }

    /// Notes an entity in the logs that follow creations and destructions.
    #[inline]
    pub(super) fn touch_lifecycle(&mut self, id: RawId) {
        for &key in &self.lifecycle_logs {
            self.touch_logs[key].iter_mut().for_each(|log| log.touch(&[id]));
        }
    }
}
