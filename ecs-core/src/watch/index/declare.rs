//! How the derive describes a component's indices.

use super::buckets::{Buckets, Sorted};
use super::few::{Few, Holders};
use super::{KeyIndex, Source, StoredIndex};
use crate::component::{KeyParser, KeyPrinter, info_of};
use crate::id::RawId;
use crate::{Component, ComponentInfo, Context, ValueIn};
use std::fmt;
use std::hash::Hash;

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
        let mut index = KeyIndex::<K, H>::new(name, source, Buckets::new(sorted));
        (index.printer, index.parser) = (printer, parser);
        self.indices.push(index.stored());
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
