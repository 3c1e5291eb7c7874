//! The keys of an ordered index, in order.

use std::collections::BTreeSet;
use std::collections::btree_set::Range;
use std::ops::{Bound, RangeBounds};

/// The keys, with the operations on them that need `Ord`. A panic in `Ord` can leave a key here
/// that has no bucket, which does no harm.
#[derive(Clone)]
pub(super) struct Sorted<K> {
    keys: BTreeSet<K>,
    insert: fn(&mut BTreeSet<K>, K) -> bool,
    remove: fn(&mut BTreeSet<K>, &K) -> bool,
}

impl<K: Ord> Sorted<K> {
    pub fn new() -> Self {
        Self { keys: BTreeSet::new(), insert: BTreeSet::insert, remove: BTreeSet::remove::<K> }
    }

    /// `None` if the range runs backwards, at which `BTreeSet::range` would panic.
    pub fn range(&self, range: impl RangeBounds<K>) -> Option<Range<'_, K>> {
        let backwards = match (range.start_bound(), range.end_bound()) {
            (Bound::Excluded(start), Bound::Excluded(end)) => start >= end,
            (
                Bound::Included(start) | Bound::Excluded(start),
                Bound::Included(end) | Bound::Excluded(end),
            ) => start > end,
            _ => false,
        };
        (!backwards).then(|| self.keys.range(range))
    }
}

impl<K> Sorted<K> {
    pub fn emptied(&self) -> Self {
        Self { keys: BTreeSet::new(), ..*self }
    }

    pub fn insert(&mut self, key: K) {
        (self.insert)(&mut self.keys, key);
    }

    pub fn remove(&mut self, key: &K) {
        (self.remove)(&mut self.keys, key);
    }
}
