//! The way from a stored index back to its types, for those who know the key's.

use super::buckets::Buckets;
use super::few::{Few, Holders};
use super::kept::{Kept, Text, is_text};
use super::sorted::Sorted;
use super::{DeclaredIndices, KeyClosure, KeyIndex, Source, StoredIndex};
use crate::component::{KeyParser, KeyPrinter};
use crate::id::RawId;
use crate::panics::Panics;
use crate::storage::Storage;
use crate::{Component, Context};
use std::borrow::Borrow;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Mutex;

/// Indices with keys of type `K`, whichever way their buckets keep those.
pub(crate) struct Keyed<K, H = Few<RawId>>(PhantomData<(K, H)>);

/// Calls a function whose last type parameter is how `K` is kept. Only one arm is compiled.
macro_rules! as_kept {
    ($function:ident $(::<$($parameter:ty),+>)? ($($argument:expr),*)) => {
        if const { is_text::<K>() } {
            Self::$function::<$($($parameter,)+)? Text<K>>($($argument),*)
        } else {
            Self::$function::<$($($parameter,)+)? K>($($argument),*)
        }
    };
}

impl<K: 'static, H: Holders> Keyed<K, H> {
    /// Whether `index` is one of these.
    #[cfg(feature = "parallel")]
    pub fn fits(index: &StoredIndex) -> bool {
        index.downcast::<KeyIndex<K, H, K>>().is_some()
            || index.downcast::<KeyIndex<K, H, Text<K>>>().is_some()
    }
}

impl<K: Hash + Eq + Clone + 'static, H: Holders> Keyed<K, H> {
    /// `L` is the component that declares it, if one does.
    pub(super) fn make<L: 'static>(
        name: &'static str,
        source: Source<K>,
        sorted: Option<Sorted<K>>,
        text: (KeyPrinter<K>, KeyParser<K>),
    ) -> StoredIndex {
        as_kept!(make_as::<L>(name, source, sorted, text))
    }

    fn make_as<L: 'static, S: Kept<K>>(
        name: &'static str,
        source: Source<K>,
        sorted: Option<Sorted<K>>,
        text: (KeyPrinter<K>, KeyParser<K>),
    ) -> StoredIndex {
        KeyIndex::stored(name, source, Buckets::<K, H, S>::new(sorted), text)
            .label::<L, KeyIndex<K, H, S>>()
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
        as_kept!(get_as::<Q>(index, storage, key))
    }

    #[inline(always)]
    fn get_as<'a, Q: Hash + Eq + ?Sized, S: Kept<K>>(
        index: &'a StoredIndex,
        storage: &Storage,
        key: &Q,
    ) -> Option<&'a [RawId]>
    where
        K: Borrow<Q>,
    {
        Some(index.downcast::<KeyIndex<K, H, S>>()?.get(storage, key))
    }

    /// The same for the only index of `T`, in little code. `None` if it takes [`Self::get`] to tell.
    #[inline(always)]
    pub fn peek<'a, C: Context, T: Component<C>, Q: Hash + Eq + ?Sized>(
        indices: &'a DeclaredIndices,
        key: &Q,
    ) -> Option<&'a [RawId]>
    where
        K: Borrow<Q>,
    {
        as_kept!(peek_as::<C, T, Q>(indices, key))
    }

    #[inline(always)]
    fn peek_as<'a, C: Context, T: Component<C>, Q: Hash + Eq + ?Sized, S: Kept<K>>(
        indices: &'a DeclaredIndices,
        key: &Q,
    ) -> Option<&'a [RawId]>
    where
        K: Borrow<Q>,
    {
        indices.shelved::<C, T, KeyIndex<K, H, S>>()?.peek(key)
    }

    /// Moves an entity to `key` in the only index of `T`. False if that changed nothing, and the
    /// general path must do it.
    #[inline(always)]
    pub fn rekey<C: Context, T: Component<C>>(
        indices: &mut DeclaredIndices,
        id: RawId,
        key: &K,
        panics: &mut Panics,
    ) -> bool {
        as_kept!(rekey_as::<C, T>(indices, id, key, panics))
    }

    #[inline(always)]
    fn rekey_as<C: Context, T: Component<C>, S: Kept<K>>(
        indices: &mut DeclaredIndices,
        id: RawId,
        key: &K,
        panics: &mut Panics,
    ) -> bool {
        indices.first_mut::<C, T, KeyIndex<K, H, S>>().is_some_and(|index| {
            index.contents.unfiled.is_empty() && index.contents.buckets.rekey(id, key, panics)
        })
    }
}

impl<K: Hash + Eq + Clone + 'static> Keyed<K> {
    /// `keys` must give exactly one key, unless there may be `several`.
    pub fn over_closure(keys: KeyClosure<K>, several: bool) -> StoredIndex {
        let source = Source::Closure { call: Mutex::new((keys, Vec::new())), several };
        Self::make::<()>("", source, None, (None, None))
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
        let sorted = as_kept!(sorted_as(index, storage));
        let keys = sorted.and_then(|sorted| sorted.range(range)).unwrap_or_default();
        keys.flat_map(|key| Self::get(index, storage, key).unwrap_or_default().iter().copied())
    }

    fn sorted_as<'a, S: Kept<K>>(
        index: &'a StoredIndex,
        storage: &Storage,
    ) -> Option<&'a Sorted<K>> {
        let index = index.downcast::<KeyIndex<K, Few<RawId>, S>>();
        index
            .expect("the derive declares the key that it looks up")
            .readable(storage)
            .sorted
            .as_ref()
    }
}
