//! What the first half of a drain hands to the second: copies of all that was touched.

use crate::ComponentInfo;
use crate::base::id::RawId;
use std::fmt;
use std::sync::Arc;

/// The most values in a [`Block`].
pub(super) const BLOCK: usize = 256;

/// The values that were written between two moments, as bytes, and not yet compared with those
/// before. See [`AnyJournal::capture`](super::AnyJournal::capture).
#[must_use = "its journal can give no more deltas until it has compared this"]
pub struct Capture {
    /// Which journal made it, and how many it had made before that were not empty.
    pub(super) journal: u64,
    pub(super) number: u64,
    /// The components that the journal follows, by name.
    pub(super) followed: Arc<[&'static ComponentInfo]>,
    /// Entity indices, each with the generation that lives there now, or zero.
    pub(super) generations: Vec<(u32, u32)>,
    /// `generations` has every index below `extent`. At the others nobody lives.
    pub(super) has_all_generations: bool,
    pub(super) extent: usize,
    /// By name.
    pub(super) written: Vec<Written>,
}

/// The touched holders of one component. Each is in `blocks` or in `singles`, and in both only if
/// its length in the block is `LONG`.
pub(super) struct Written {
    pub component: &'static ComponentInfo,
    /// How many holders the component has, if all of them are here.
    pub all_holders: Option<usize>,
    pub blocks: Vec<Block>,
    pub singles: Singles,
}

/// A packed run of plain data, as `save/short.rs` describes it.
pub(super) struct Block {
    /// The entity of each value. Captures share these while the same entities lie in the same rows.
    pub indices: Arc<[u32]>,
    /// That of every value, if they have the same. Otherwise `bytes` starts with the lengths.
    pub len: Option<u8>,
    pub bytes: Box<[u8]>,
}

/// Values of any kind, and entities that lack the component.
#[derive(Default)]
pub(super) struct Singles {
    /// By ascending index.
    pub rows: Vec<Single>,
    pub bytes: Vec<u8>,
    /// The ids inside the values.
    pub ids: Vec<RawId>,
}

#[derive(Clone, Copy)]
pub(super) struct Single {
    pub index: u32,
    pub has_value: bool,
    /// Where its bytes and its ids end.
    pub end: usize,
    pub ids_end: usize,
}

impl Singles {
    /// Each index with its value, if it has one, and the ids inside that.
    pub fn iter(&self) -> impl Iterator<Item = (u32, Option<&[u8]>, &[RawId])> {
        let mut start = (0, 0);
        self.rows.iter().map(move |row| {
            let (start, ids_start) = std::mem::replace(&mut start, (row.end, row.ids_end));
            let value = row.has_value.then(|| &self.bytes[start..row.end]);
            (row.index, value, &self.ids[ids_start..row.ids_end])
        })
    }
}

impl Written {
    fn values(&self) -> usize {
        self.singles.rows.len() + self.blocks.iter().map(|it| it.indices.len()).sum::<usize>()
    }

    fn bytes(&self) -> usize {
        let Singles { rows, bytes, ids } = &self.singles;
        let blocks = self.blocks.iter().map(|it| size_of_val(&*it.indices) + it.bytes.len());
        blocks.sum::<usize>()
            + self.blocks.capacity() * size_of::<Block>()
            + rows.capacity() * size_of::<Single>()
            + ids.capacity() * size_of::<RawId>()
            + bytes.capacity()
    }
}

impl Capture {
    /// Whether nothing was written. Then it need not be compared.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.generations.is_empty() && !self.has_all_generations && self.written.is_empty()
    }

    /// How many values were written or removed, whether or not that changed them.
    #[must_use]
    pub fn values(&self) -> usize {
        self.written.iter().map(Written::values).sum()
    }

    /// The memory that it takes, with what it shares with other captures.
    #[must_use]
    pub fn bytes(&self) -> usize {
        self.written.iter().map(Written::bytes).sum::<usize>()
            + self.written.capacity() * size_of::<Written>()
            + self.generations.capacity() * size_of::<(u32, u32)>()
    }

    /// The part of [`bytes`](Self::bytes) that is for components which may own memory on the heap.
    #[must_use]
    pub fn heap_bytes(&self) -> usize {
        let owners = self.written.iter().filter(|it| it.component.value.needs_drop());
        owners.map(Written::bytes).sum()
    }
}

impl fmt::Debug for Capture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Capture").field("values", &self.values()).finish_non_exhaustive()
    }
}
