//! Where each reader of one channel stands in its log.

use crate::base::serial_list::SerialList;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// For each reader, the position in the log of the first message that it has not read.
#[derive(Default)]
pub(super) struct Cursors {
    positions: SerialList<usize>,
    /// How many positions are zero. While any is, no message can be dropped.
    at_start: usize,
    dropped: Arc<DroppedReaders>,
}

/// The serials of the readers that have been dropped, on any thread, but still have a position.
#[derive(Default)]
struct DroppedReaders {
    /// Saves a `send` from taking the lock.
    any: AtomicBool,
    serials: Mutex<Vec<u64>>,
}

impl DroppedReaders {
    fn serials(&self) -> MutexGuard<'_, Vec<u64>> {
        self.serials.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A reader's side of its position. Dropping it tells the channel.
pub(super) struct Cursor {
    serial: u64,
    dropped: Arc<DroppedReaders>,
}

impl Drop for Cursor {
    fn drop(&mut self) {
        self.dropped.serials().push(self.serial);
        self.dropped.any.store(true, Ordering::Release);
    }
}

const KEPT: &str = "a position lasts as long as its reader";

impl Cursors {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.positions.is_empty()
    }

    pub fn add(&mut self, serial: u64, position: usize) -> Cursor {
        self.positions.push(serial, position);
        self.at_start += usize::from(position == 0);
        Cursor { serial, dropped: Arc::clone(&self.dropped) }
    }

    #[inline]
    pub fn position(&self, cursor: &Cursor) -> usize {
        *self.positions.get(cursor.serial).expect(KEPT)
    }

    /// Each reader's serial and position.
    pub fn positions(&self) -> impl Iterator<Item = (u64, usize)> {
        self.positions.iter().map(|(serial, &position)| (serial, position))
    }

    /// The same without the readers that have been dropped.
    #[cfg(feature = "serde")]
    pub fn live_positions(&self) -> Vec<(u64, usize)> {
        let dropped: foldhash::HashSet<u64> = self.dropped.serials().iter().copied().collect();
        self.positions().filter(|(serial, _)| !dropped.contains(serial)).collect()
    }

    #[inline]
    pub fn advance(&mut self, cursor: &Cursor, position: usize) {
        let old = std::mem::replace(self.positions.get_mut(cursor.serial).expect(KEPT), position);
        self.at_start -= usize::from(old == 0 && position > 0);
    }

    /// Gives each reader the position that `moved` makes of its serial and its present one.
    pub fn move_all(&mut self, moved: impl Fn(u64, usize) -> usize) {
        self.at_start = 0;
        for (serial, position) in self.positions.iter_mut() {
            *position = moved(serial, *position);
            self.at_start += usize::from(*position == 0);
        }
    }

    #[inline]
    pub fn has_dropped_readers(&self) -> bool {
        self.dropped.any.load(Ordering::Relaxed)
    }

    /// Forgets the dropped readers, and returns how many messages all the others have read of a
    /// log of `len`. Positions then count from behind those, which the caller must remove.
    pub fn take_read(&mut self, len: usize) -> usize {
        if self.has_dropped_readers() && self.dropped.any.swap(false, Ordering::Acquire) {
            for serial in std::mem::take(&mut *self.dropped.serials()) {
                self.at_start -= usize::from(self.positions.remove(serial) == Some(0));
            }
        }
        if self.at_start > 0 {
            return 0;
        }
        let read = self.positions().map(|(_, position)| position).min().unwrap_or(len);
        self.move_all(|_, position| position - read);
        read
    }
}
