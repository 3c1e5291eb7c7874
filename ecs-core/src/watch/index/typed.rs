//! The way from a stored index back to its types, for those who know the key's.

use super::buckets::Buckets;
use super::few::{Few, Holders};
use super::sorted::Sorted;
use super::{KeyClosure, KeyIndex, Source, StoredIndex};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::component::{KeyParser, KeyPrinter};
use crate::storage::{Permit, Storage};
use std::borrow::Borrow;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Mutex;

/// Indices with keys of type `K`, each of which has the holders `H`.
pub(crate) struct Keyed<K, H = Few<RawId>>(PhantomData<(K, H)>);

impl<K: 'static, H: Holders> Keyed<K, H> {
    /// Whether `index` is one of these.
    pub fn fits(index: &StoredIndex) -> bool {
        index.downcast::<KeyIndex<K, H>>().is_some()
    }
}

impl<K: Hash + Eq + Clone + 'static, H: Holders> Keyed<K, H> {
    pub(super) fn make(
        permit: Permit,
        name: &'static str,
        source: Source<K>,
        sorted: Option<Sorted<K>>,
        text: (KeyPrinter<K>, KeyParser<K>),
    ) -> StoredIndex {
        KeyIndex::stored(permit, name, source, Buckets::<K, H>::new(sorted), text)
    }

    /// The holders of `key`; `None` if `index` is not one of these.
    #[inline(always)]
    pub fn get<'a, Q: Hash + Eq + ?Sized>(
        index: &'a StoredIndex,
        storage: &Storage,
        key: &Q,
    ) -> Option<&'a [RawId]>
    where
        K: Borrow<Q>,
    {
        Some(index.downcast::<KeyIndex<K, H>>()?.get(storage, key))
    }

    /// Moves an entity to `key`. False if that changed nothing, and the general path must do it.
    #[inline(always)]
    pub fn rekey(index: &mut StoredIndex, id: RawId, key: &K, panics: &mut Panics) -> bool {
        index.downcast_mut::<KeyIndex<K, H>>().is_some_and(|index| {
            index.contents.unfiled.is_empty() && index.contents.buckets.rekey(id, key, panics)
        })
    }
}

impl<K: Hash + Eq + Clone + 'static> Keyed<K> {
    /// `keys` must give exactly one key, unless there may be `several`.
    pub fn over_closure(permit: Permit, keys: KeyClosure<K>, several: bool) -> StoredIndex {
        let source = Source::Closure { call: Mutex::new((keys, Vec::new())), several };
        Self::make(permit, "", source, None, (None, None))
    }

    /// The holders of the keys in `range`, in key order. `index` must be one of these. Empty
    /// unless it is ordered.
    pub fn range<'a>(
        index: &'a StoredIndex,
        storage: &'a Storage,
        range: impl RangeBounds<K>,
    ) -> impl DoubleEndedIterator<Item = RawId> + 'a
    where
        K: Ord,
    {
        let index = index.downcast::<KeyIndex<K, Few<RawId>>>();
        let buckets =
            index.expect("the derive declares the key that it looks up").readable(storage);
        let keys = buckets.sorted.as_ref().and_then(|sorted| sorted.range(range));
        keys.unwrap_or_default().flat_map(|key| buckets.get(key).iter().copied())
    }
}
