//! Indices: those that components declare, and those made at run time over a matcher.

mod buckets;
mod declare;
mod few;
mod lag;
mod links;
mod sorted;
mod tickets;
mod typed;

pub(crate) use declare::DeclaredIndices;
pub use declare::{IndexList, Indices};
pub(crate) use declare::{Naming, Rekey};
pub(crate) use few::{Few, Holders};
pub(crate) use typed::Keyed;

use super::Taken;
use super::descriptions::{IndexDescription, IndexKind};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::matcher::Expr;
use crate::storage::component::{KeyParser, KeyPrinter};
use crate::storage::{Confined, Permit, Storage, Tagged, ValueRef};
use buckets::{Buckets, Spot};
use lag::Lag;
use std::any::Any;
use std::borrow::Borrow;
use std::collections::HashSet;
use std::fmt;
use std::hash::Hash;
use std::sync::{Mutex, OnceLock, PoisonError};

pub(crate) type StoredIndex = Confined<Tagged<dyn AnyIndex>>;

/// An index, whatever its key.
#[cfg_attr(not(feature = "serde"), expect(dead_code, reason = "only the inspector searches"))]
pub(crate) trait AnyIndex: Any {
    /// Does all that can fail in filing an entity under the key in `value`.
    fn prepare(&mut self, storage: &Storage, id: RawId, value: ValueRef<'_>) -> Result<(), Taken>;
    fn unprepare(&mut self, panics: &mut Panics);
    /// The entity now has the value that was prepared.
    fn commit(&mut self, storage: &Storage, id: RawId, panics: &mut Panics);
    /// Files an entity under the keys that it has now.
    fn refile(&mut self, storage: &Storage, id: RawId, panics: &mut Panics);
    fn unfile(&mut self, storage: &Storage, id: RawId, panics: &mut Panics);
    /// Asks for the memory that `unfile` of these entities reads first.
    fn prefetch(&self, ids: &[RawId]);
    /// Puts `refile` off until the next read or `catch_up`. It runs no user code.
    fn refile_later(&mut self, id: RawId);
    /// Must come between `refile_later` and any change to a component that this index follows.
    fn catch_up(&mut self, storage: &Storage, panics: &mut Panics);
    /// Starts afresh with the entities that match.
    fn rebuild(&mut self, storage: &Storage, matcher: &Expr, panics: &mut Panics);
    /// For a primary index, finds a key that `values` repeat or, given a storage, that is in use.
    /// `except` may keep the key that it has.
    fn check_batch(
        &self,
        storage: Option<&Storage>,
        values: &[ValueRef<'_>],
        except: Option<RawId>,
    ) -> Result<(), Taken>;
    fn save(&self, storage: &Storage, permit: Permit) -> IndexImage;
    /// Swaps contents with an image of this index.
    fn exchange(&mut self, image: &mut IndexImage);
    /// The indices of the holders of each key that has several. `None` if a key has panicked.
    #[cfg(feature = "serde")]
    fn orders(&self, storage: &Storage) -> Option<Vec<Vec<u32>>>;
    /// An image of this index over another storage, unless `orders` do not fit that.
    #[cfg(feature = "serde")]
    fn image_with_orders(
        &self,
        storage: &Storage,
        matcher: &Expr,
        orders: &[Vec<u32>],
        permit: Permit,
    ) -> Option<IndexImage>;
    fn shrink_to_fit(&mut self);
    fn is_primary(&self) -> bool;
    /// What follows `entity_with_` or `entities_with_`; empty for an index over a matcher.
    fn name(&self) -> &'static str;
    fn describe(&self, storage: &Storage) -> IndexDescription;
    /// Whether keys are `FromStr` or `Deserialize`.
    fn is_searchable(&self) -> bool;
    /// The holders of the key that `text` spells, if it is searchable.
    fn find_text(&self, storage: &Storage, text: &str) -> &[RawId];
}

trait AnyContents: Any {
    fn duplicate(&self, permit: Permit) -> IndexImage;
}

pub(crate) struct IndexImage(Confined<Box<dyn AnyContents>>);

impl IndexImage {
    pub fn duplicate(&self) -> Self {
        self.0.duplicate(self.0.permit())
    }
}

#[derive(Clone)]
struct Contents<K, H: Holders> {
    buckets: Buckets<K, H>,
    /// Entities whose key panicked after they had changed. They are in no bucket, and are tried
    /// again at each later use of the index.
    unfiled: Vec<RawId>,
}

impl<K: Hash + Eq + Clone, H: Holders> Contents<K, H> {
    /// Moves the contents out, and leaves empty ones that cost no allocation.
    fn take(&mut self) -> Self {
        std::mem::replace(self, Self { buckets: self.buckets.emptied(), unfiled: Vec::new() })
    }

    #[inline]
    fn finish_change(&mut self, id: RawId) {
        if !self.unfiled.is_empty() {
            self.unfiled.retain(|&other| other != id);
        }
        self.buckets.trim();
    }
}

impl<K: Clone + 'static, H: Holders> AnyContents for Contents<K, H> {
    fn duplicate(&self, permit: Permit) -> IndexImage {
        IndexImage(Confined::new(permit, Box::new(self.clone())))
    }
}

/// Finds the key in a value, or works it out and keeps it in the `Option`.
type Field<K> = Box<dyn for<'a> Fn(ValueRef<'a>, &'a mut Option<K>) -> &'a K>;
type KeyClosure<K> = Confined<Box<dyn FnMut(&Storage, RawId, &mut Vec<K>)>>;

/// Where an entity's keys come from.
enum Source<K> {
    Field {
        slot: usize,
        field: Field<K>,
    },
    /// A closure, and memory for its keys. It need not be `Sync`, hence the mutex.
    Closure {
        call: Mutex<(KeyClosure<K>, Vec<K>)>,
        several: bool,
    },
}

impl<K: Hash + Eq + Clone> Source<K> {
    /// Files an entity. If the key's code panics, the entity may be left under stale keys.
    fn file<H: Holders>(
        &self,
        buckets: &mut Buckets<K, H>,
        storage: &Storage,
        id: RawId,
        panics: &mut Panics,
    ) -> bool {
        let mut file_under =
            |key: &K, panics: &mut Panics| match panics.run(|| buckets.find_spot(id, key)) {
                Some(Ok(spot)) => {
                    buckets.move_to(id, spot, panics);
                    true
                }
                _ => false,
            };
        let (call, several) = match self {
            Self::Field { slot, field } => {
                let value = storage.pools()[*slot].value(id.index).expect("it has the component");
                let mut owned = None;
                let key = panics.run(|| field(value, &mut owned));
                let filed = key.is_some_and(|key| file_under(key, panics));
                panics.drop(owned);
                return filed;
            }
            Self::Closure { call, several } => (call, *several),
        };
        let (call, keys) = &mut *call.lock().unwrap_or_else(PoisonError::into_inner);
        let mut filed = panics.run(|| call(storage, id, keys)).is_some();
        if filed && !several {
            filed = file_under(&keys[0], panics);
        } else if filed {
            buckets.remove(id, panics);
            filed = keys.iter().all(|key| {
                let spot = panics.run(|| buckets.find_spot(id, key)).and_then(Result::ok);
                spot.map(|spot| buckets.add(id, spot)).is_some()
            });
            buckets.finish_adding(id);
        }
        panics.run(|| keys.clear());
        filed
    }

    /// Files an entity under the keys that it has now, or else lists it as unfiled.
    #[inline]
    fn refile<H: Holders>(
        &self,
        contents: &mut Contents<K, H>,
        storage: &Storage,
        id: RawId,
        panics: &mut Panics,
    ) {
        if !contents.unfiled.is_empty() {
            self.retry(contents, storage, Some(id));
        }
        contents.finish_change(id);
        if !self.file(&mut contents.buckets, storage, id, panics) {
            contents.buckets.remove(id, panics);
            contents.unfiled.push(id);
        }
    }

    /// Where `key` comes among the keys that a closure gives an entity.
    #[cfg(feature = "serde")]
    fn position_of(&self, storage: &Storage, id: RawId, key: &K) -> Option<usize> {
        let Self::Closure { call, .. } = self else { return None };
        let mut keys = Vec::new();
        (call.lock().unwrap_or_else(PoisonError::into_inner).0)(storage, id, &mut keys);
        keys.iter().position(|other| other == key)
    }

    /// Tries the unfiled entities again. Their panics were reported the first time.
    #[cold]
    fn retry<H: Holders>(
        &self,
        contents: &mut Contents<K, H>,
        storage: &Storage,
        except: Option<RawId>,
    ) {
        let (Contents { buckets, unfiled }, mut panics) = (contents, Panics::default());
        unfiled.retain(|&id| {
            let filed = Some(id) != except && self.file(buckets, storage, id, &mut panics);
            if !filed {
                buckets.remove(id, &mut panics);
            }
            !filed
        });
    }
}

struct KeyIndex<K, H: Holders> {
    name: &'static str,
    source: Source<K>,
    /// Empty while `lag` has them.
    contents: Contents<K, H>,
    lag: Lag<K, H>,
    /// What readers see while there are unfiled entities: a copy with those tried again.
    repaired: OnceLock<Box<Contents<K, H>>>,
    prepared: Option<Spot<K>>,
    printer: KeyPrinter<K>,
    parser: KeyParser<K>,
}

impl<K: Hash + Eq + Clone + 'static, H: Holders> KeyIndex<K, H> {
    fn stored(
        permit: Permit,
        name: &'static str,
        source: Source<K>,
        buckets: Buckets<K, H>,
        (printer, parser): (KeyPrinter<K>, KeyParser<K>),
    ) -> StoredIndex {
        let (contents, repaired) = (Contents { buckets, unfiled: Vec::new() }, OnceLock::new());
        let lag = Lag::new();
        let index = Self { name, source, contents, lag, repaired, prepared: None, printer, parser };
        Confined::new(permit, Tagged::new(Box::new(index) as Box<dyn AnyIndex>, |index| index))
    }

    #[inline(always)]
    fn lags(&self) -> bool {
        !self.lag.ids.is_empty()
    }

    #[inline]
    fn current(&self, storage: &Storage) -> &Contents<K, H> {
        if self.lags() { self.lag.current(&self.source, storage) } else { &self.contents }
    }

    #[inline(never)]
    fn readable(&self, storage: &Storage) -> &Buckets<K, H> {
        let current = self.current(storage);
        if current.unfiled.is_empty() {
            return &current.buckets;
        }
        let repaired = self.repaired.get_or_init(|| {
            let mut copy = Box::new(current.clone());
            self.source.retry(&mut copy, storage, None);
            copy
        });
        &repaired.buckets
    }

    #[inline(always)]
    fn get<Q: Hash + Eq + ?Sized>(&self, storage: &Storage, key: &Q) -> &[RawId]
    where
        K: Borrow<Q>,
    {
        let holders = self.contents.buckets.get(key);
        // No unfiled entity can change who holds a primary key that is held.
        if (H::PRIMARY && !holders.is_empty()) || (self.contents.unfiled.is_empty() && !self.lags())
        {
            return holders;
        }
        self.readable(storage).get(key)
    }

    /// Comes before any change that concerns `id`.
    #[inline]
    fn retry_others(&mut self, storage: &Storage, id: RawId) {
        debug_assert!(!self.lags(), "the write path lets an index catch up first");
        if !self.contents.unfiled.is_empty() {
            Panics::default().drop(self.repaired.take());
            self.source.retry(&mut self.contents, storage, Some(id));
        }
    }

    /// Takes the contents back from `lag` as they are.
    fn end_lag(&mut self, panics: &mut Panics) {
        if let Some(contents) = self.lag.end(panics) {
            self.contents = contents;
        }
        panics.drop(self.repaired.take());
    }

    #[cold]
    fn taken(&self, key: &K, holder: Option<RawId>) -> Taken {
        struct Shown<'a, K>(&'a K, fn(&K, &mut fmt::Formatter<'_>) -> fmt::Result);
        impl<K> fmt::Display for Shown<'_, K> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.1(self.0, f)
            }
        }
        Taken { holder, key: self.printer.map(|printer| Shown(key, printer).to_string().into()) }
    }
}

impl<K: Hash + Eq + Clone + 'static, H: Holders> AnyIndex for KeyIndex<K, H> {
    fn prepare(&mut self, storage: &Storage, id: RawId, value: ValueRef<'_>) -> Result<(), Taken> {
        self.retry_others(storage, id);
        let Source::Field { field, .. } = &self.source else { return Ok(()) };
        let mut owned = None;
        self.contents.buckets.prefetch(id);
        let key = field(value, &mut owned);
        let spot = self.contents.buckets.find_spot(id, key);
        self.prepared = Some(spot.map_err(|holder| self.taken(key, Some(holder)))?);
        Ok(())
    }

    fn unprepare(&mut self, panics: &mut Panics) {
        if let Some(spot) = self.prepared.take() {
            self.contents.buckets.abandon(spot, panics);
        }
    }

    fn commit(&mut self, storage: &Storage, id: RawId, panics: &mut Panics) {
        if let Some(spot) = self.prepared.take() {
            self.contents.buckets.move_to(id, spot, panics);
            self.contents.finish_change(id);
        } else if matches!(self.source, Source::Closure { .. }) {
            self.refile(storage, id, panics);
        }
    }

    fn refile(&mut self, storage: &Storage, id: RawId, panics: &mut Panics) {
        self.catch_up(storage, panics);
        if !self.contents.unfiled.is_empty() {
            Panics::default().drop(self.repaired.take());
        }
        self.source.refile(&mut self.contents, storage, id, panics);
    }

    fn prefetch(&self, ids: &[RawId]) {
        ids.iter().for_each(|&id| self.contents.buckets.prefetch(id));
    }

    fn refile_later(&mut self, id: RawId) {
        if !self.lags() {
            self.lag.begin(self.contents.take(), self.repaired.take());
        }
        self.lag.ids.push(id);
    }

    #[inline]
    fn catch_up(&mut self, storage: &Storage, panics: &mut Panics) {
        if self.lags() {
            self.lag.current(&self.source, storage);
            self.end_lag(panics);
        }
    }

    fn unfile(&mut self, storage: &Storage, id: RawId, panics: &mut Panics) {
        self.catch_up(storage, panics);
        self.retry_others(storage, id);
        self.contents.buckets.remove(id, panics);
        self.contents.finish_change(id);
    }

    fn rebuild(&mut self, storage: &Storage, matcher: &Expr, panics: &mut Panics) {
        self.end_lag(panics);
        panics.drop(self.contents.take());
        matcher
            .select(storage, |id| id)
            .into_iter()
            .for_each(|id| self.refile(storage, id, panics));
    }

    fn check_batch(
        &self,
        storage: Option<&Storage>,
        values: &[ValueRef<'_>],
        except: Option<RawId>,
    ) -> Result<(), Taken> {
        let (true, Source::Field { field, .. }) = (H::PRIMARY, &self.source) else { return Ok(()) };
        let may_repeat = values.len() > 1;
        let (mut one, mut many) = ([None], Vec::new());
        many.resize_with(if may_repeat { values.len() } else { 0 }, || None);
        let owned = many.iter_mut().chain(&mut one);
        let mut seen = HashSet::with_hasher(foldhash::fast::RandomState::default());
        seen.reserve(if may_repeat { values.len() } else { 0 });
        for key in values.iter().zip(owned).map(|(&value, owned)| field(value, owned)) {
            let holder = storage.and_then(|storage| self.get(storage, key).first().copied());
            if holder.is_some_and(|holder| Some(holder) != except)
                || (may_repeat && !seen.insert(key))
            {
                return Err(self.taken(key, holder));
            }
        }
        Ok(())
    }

    fn save(&self, storage: &Storage, permit: Permit) -> IndexImage {
        self.current(storage).duplicate(permit)
    }

    fn exchange(&mut self, image: &mut IndexImage) {
        let saved = (&mut **image.0 as &mut dyn Any).downcast_mut().expect("it is of this index");
        self.end_lag(&mut Panics::default());
        std::mem::swap(&mut self.contents, saved);
    }

    #[cfg(feature = "serde")]
    fn orders(&self, storage: &Storage) -> Option<Vec<Vec<u32>>> {
        let Contents { buckets, unfiled } = self.current(storage);
        let position_of = |id, key: &K| self.source.position_of(storage, id, key);
        unfiled.is_empty().then(|| buckets.orders(&position_of))
    }

    #[cfg(feature = "serde")]
    fn image_with_orders(
        &self,
        storage: &Storage,
        matcher: &Expr,
        orders: &[Vec<u32>],
        permit: Permit,
    ) -> Option<IndexImage> {
        let mut contents = Contents { buckets: self.contents.buckets.emptied(), unfiled: vec![] };
        for id in matcher.select(storage, |id| id) {
            let mut panics = Panics::default();
            self.source.refile(&mut contents, storage, id, &mut panics);
            panics.resume();
        }
        let position_of = |id, key: &K| self.source.position_of(storage, id, key);
        let fits = contents.buckets.take_orders(orders, &position_of);
        fits.then(|| IndexImage(Confined::new(permit, Box::new(contents))))
    }

    fn shrink_to_fit(&mut self) {
        self.lag.ids.shrink_to_fit();
        self.lag.contents_mut().unwrap_or(&mut self.contents).buckets.shrink_to_fit();
    }

    fn is_primary(&self) -> bool {
        H::PRIMARY
    }

    fn name(&self) -> &'static str {
        self.name
    }

    fn describe(&self, storage: &Storage) -> IndexDescription {
        let buckets = &self.current(storage).buckets;
        let kind = match buckets.sorted {
            _ if self.name.is_empty() => IndexKind::Computed,
            _ if H::PRIMARY => IndexKind::Primary,
            Some(_) => IndexKind::Ordered,
            None => IndexKind::Plain,
        };
        let (keys, entities, bytes) =
            (buckets.key_count(), buckets.entity_count(), buckets.bytes());
        IndexDescription { name: self.name.to_owned(), kind, keys, entities, bytes }
    }

    fn is_searchable(&self) -> bool {
        self.parser.is_some()
    }

    fn find_text(&self, storage: &Storage, text: &str) -> &[RawId] {
        self.parser.and_then(|parse| parse(text)).map_or(&[], |key| self.get(storage, &key))
    }
}
