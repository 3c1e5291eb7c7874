//! How the derive describes a component's indices, and hands one its key.

use super::few::{Few, Holders};
use super::sorted::Sorted;
use super::{Keyed, Source, StoredIndex};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::component::{Declared, KeyParser, KeyPrinter, SoleIndex, Table, info_of};
use crate::storage::{Confined, Permit, Storage};
use crate::{Component, ComponentInfo, Context, ValueIn};
use std::fmt;
use std::hash::Hash;
use std::sync::Mutex;

/// The indices that components declare, by slot.
#[derive(Default)]
pub(crate) struct DeclaredIndices(Vec<Vec<StoredIndex>>);

impl DeclaredIndices {
    /// Adds those of the next slot.
    pub fn push(&mut self, indices: Vec<StoredIndex>) {
        self.0.push(indices);
    }

    /// A component's indices; none if it is so new that it has no pool.
    #[inline(always)]
    pub fn of(&self, slot: usize) -> &[StoredIndex] {
        self.0.get(slot).map_or(&[], Vec::as_slice)
    }

    #[inline(always)]
    pub fn of_mut(&mut self, slot: usize) -> &mut [StoredIndex] {
        self.0.get_mut(slot).map_or(&mut [], Vec::as_mut_slice)
    }

    /// Gives up a component's indices.
    pub fn take(&mut self, slot: usize) -> Vec<StoredIndex> {
        std::mem::take(&mut self.0[slot])
    }
}

/// The table by which a component's description declares its indices.
#[derive(Debug)]
pub struct Indices(pub fn(&mut IndexList));

#[allow(missing_docs)]
impl<C, T> Declared<C, T> {
    pub const fn indices(self, indices: &'static Indices) -> Self {
        self.attach(Table::of(indices))
    }
}

/// Receives the indices of one component.
pub struct IndexList {
    info: &'static ComponentInfo,
    indices: Vec<StoredIndex>,
}

/// An index's name, and its key's `Debug` and `FromStr`.
pub(crate) type Naming<K> = (&'static str, KeyPrinter<K>, KeyParser<K>);

/// An index's name, what finds its key as a [`super::Field`] does, and the key's `Debug` and `FromStr`.
type Declaration<T, K> =
    (&'static str, for<'a> fn(&'a T, &'a mut Option<K>) -> &'a K, KeyPrinter<K>, KeyParser<K>);

#[allow(missing_docs)]
impl IndexList {
    pub(crate) fn declared_by(info: &'static ComponentInfo) -> Vec<StoredIndex> {
        let mut list = Self { info, indices: Vec::new() };
        info.tables().for_each(|Indices(declare)| declare(&mut list));
        list.indices
    }

    fn add<
        C: Context,
        T: Component<C>,
        K: Hash + Eq + Clone + ValueIn<C::Threading>,
        H: Holders,
    >(
        &mut self,
        (name, key, printer, parser): Declaration<T, K>,
        sorted: Option<Sorted<K>>,
    ) {
        assert!(info_of::<C, T>() == self.info, "`{}` declares another type's index", self.info);
        let field: super::Field<K> = Box::new(move |value, owned| key(value.expect::<T>(), owned));
        let source = Source::Field { slot: self.info.slot(), field };
        self.indices.push(Keyed::<K, H>::make(
            Permit::for_value::<C, K>(),
            name,
            source,
            sorted,
            (printer, parser),
        ));
    }

    /// An index by a key that `key` works out.
    pub(crate) fn computed<
        C: Context,
        T: Component<C>,
        K: Hash + Eq + Clone + ValueIn<C::Threading>,
        H: Holders,
    >(
        &mut self,
        (name, printer, parser): Naming<K>,
        key: impl Fn(&T) -> K + Send + Sync + 'static,
    ) {
        let field: super::Field<K> =
            Box::new(move |value, owned| owned.insert(key(value.expect::<T>())));
        let source = Source::Field { slot: self.info.slot(), field };
        let permit = Permit::for_value::<C, K>();
        self.indices.push(Keyed::<K, H>::make(permit, name, source, None, (printer, parser)));
    }

    /// Like `computed`, for any number of keys.
    pub(crate) fn several<
        C: Context,
        T: Component<C>,
        K: Hash + Eq + Clone + ValueIn<C::Threading>,
    >(
        &mut self,
        (name, printer, parser): Naming<K>,
        keys: impl Fn(&T, &mut Vec<K>) + Send + Sync + 'static,
    ) {
        let keys = move |storage: &Storage, id: RawId, found: &mut Vec<K>| {
            keys(storage.get(T::declared(), id.index).expect("it has the component"), found);
        };
        let permit = Permit::for_value::<C, K>();
        let keys: super::KeyClosure<K> = Confined::new(permit, Box::new(keys));
        let source = Source::Closure { call: Mutex::new((keys, Vec::new())), several: true };
        self.indices.push(Keyed::<K>::make(permit, name, source, None, (printer, parser)));
    }

    pub fn primary<C: Context, T: Component<C>, K: Hash + Eq + Clone + ValueIn<C::Threading>>(
        &mut self,
        declaration: Declaration<T, K>,
    ) {
        self.add::<C, T, K, RawId>(declaration, None);
    }

    pub fn plain<C: Context, T: Component<C>, K: Hash + Eq + Clone + ValueIn<C::Threading>>(
        &mut self,
        declaration: Declaration<T, K>,
    ) {
        self.add::<C, T, K, Few<RawId>>(declaration, None);
    }

    pub fn ordered<C: Context, T: Component<C>, K: Hash + Ord + Clone + ValueIn<C::Threading>>(
        &mut self,
        declaration: Declaration<T, K>,
    ) {
        self.add::<C, T, K, Few<RawId>>(declaration, Some(Sorted::new()));
    }
}

impl fmt::Debug for IndexList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("IndexList").field(&self.info).finish()
    }
}

/// The [`SoleIndex`] of a component, for one entity's write.
pub(crate) struct Rekey<'a> {
    pub index: &'a mut StoredIndex,
    pub id: RawId,
    pub panics: &'a mut Panics,
}

impl SoleIndex for Rekey<'_> {
    #[inline(always)]
    fn primary<K: Hash + Eq + Clone + 'static>(self, key: &K) -> bool {
        Keyed::<K, RawId>::rekey(self.index, self.id, key, self.panics)
    }

    #[inline(always)]
    fn plain<K: Hash + Eq + Clone + 'static>(self, key: &K) -> bool {
        Keyed::<K>::rekey(self.index, self.id, key, self.panics)
    }
}
