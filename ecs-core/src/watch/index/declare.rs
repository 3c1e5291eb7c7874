//! How the derive describes a component's indices, and hands one its key.

use super::few::{Few, Holders};
use super::sorted::Sorted;
use super::{Keyed, Source, StoredIndex};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::component::{KeyParser, KeyPrinter, info_of};
use crate::{Component, ComponentInfo, Context, ValueIn};
use std::fmt;
use std::hash::Hash;
use std::marker::PhantomData;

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

/// Receives the indices of one component.
pub struct IndexList {
    info: &'static ComponentInfo,
    indices: Vec<StoredIndex>,
}

/// An index's name, its key within the component, and the key's `Debug` and `FromStr`.
type Declaration<T, K> = (&'static str, fn(&T) -> &K, KeyPrinter<K>, KeyParser<K>);

#[allow(missing_docs)]
impl IndexList {
    pub(crate) fn declared_by(info: &'static ComponentInfo) -> Vec<StoredIndex> {
        let mut list = Self { info, indices: Vec::new() };
        info.indices.into_iter().for_each(|declare| declare(&mut list));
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
        let field: super::Field<K> = Box::new(move |value| key(value.expect::<T>()));
        let source = Source::Field { slot: self.info.slot(), field };
        self.indices.push(Keyed::<K, H>::make(name, source, sorted, (printer, parser)));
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

/// A component's only index, about to hear of an entity's new value. It takes the key with its
/// type, so that the whole move is compiled for that.
///
/// Each method is false if it changed nothing, and the general write path must be taken.
#[allow(missing_debug_implementations)]
pub struct SoleIndex<'a, C, T> {
    index: &'a mut StoredIndex,
    id: RawId,
    panics: &'a mut Panics,
    component: PhantomData<fn(C, T)>,
}

#[allow(missing_docs)]
impl<'a, C: Context, T: Component<C>> SoleIndex<'a, C, T> {
    #[inline(always)]
    pub(crate) fn new(index: &'a mut StoredIndex, id: RawId, panics: &'a mut Panics) -> Self {
        Self { index, id, panics, component: PhantomData }
    }

    #[inline(always)]
    pub fn primary<K: Hash + Eq + Clone + 'static>(self, key: &K) -> bool {
        Keyed::<K, RawId>::rekey(self.index, self.id, key, self.panics)
    }

    #[inline(always)]
    pub fn plain<K: Hash + Eq + Clone + 'static>(self, key: &K) -> bool {
        Keyed::<K>::rekey(self.index, self.id, key, self.panics)
    }
}
