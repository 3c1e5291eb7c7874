//! Entities by key.
//!
//! Each entity remembers the hash and the place of its entries, so that taking it out is O(1) and
//! runs none of the key's code.

use super::few::{Few, Holders};
use crate::id::RawId;
use crate::panics::Panics;
use crate::storage::SparseMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

#[derive(Clone)]
struct Bucket<K, H> {
    key: K,
    hash: u32,
    holders: H,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Link {
    hash: u32,
    place: u32,
}

/// The keys in order, with the operations on them that need `Ord`. A panic in `Ord` can leave a
/// key here that has no bucket, which does no harm.
#[derive(Clone)]
pub(super) struct Sorted<K> {
    pub keys: BTreeSet<K>,
    insert: fn(&mut BTreeSet<K>, K) -> bool,
    remove: fn(&mut BTreeSet<K>, &K) -> bool,
}

impl<K: Ord> Sorted<K> {
    pub fn new() -> Self {
        Self { keys: BTreeSet::new(), insert: BTreeSet::insert, remove: BTreeSet::remove::<K> }
    }
}

/// Where an entity is to go, once all of the key's code has run. Valid until a key is added.
pub(super) enum Spot<K> {
    /// It is there already.
    Same,
    Bucket(usize),
    Fresh {
        key: K,
        hash: u32,
    },
}

#[derive(Clone)]
pub(super) struct Buckets<K, H: Holders> {
    table: HashTable<Bucket<K, H>>,
    /// Seeded at random, since keys may come from players. It decides no order.
    hasher: RandomState,
    links: SparseMap<Few<Link>>,
    pub sorted: Option<Sorted<K>>,
    spare_holders: Vec<Vec<RawId>>,
    spare_links: Vec<Vec<Link>>,
}

impl<K: Hash + Eq + Clone, H: Holders> Buckets<K, H> {
    pub fn new(sorted: Option<Sorted<K>>) -> Self {
        Self {
            table: HashTable::new(),
            hasher: RandomState::default(),
            links: SparseMap::default(),
            sorted,
            spare_holders: Vec::new(),
            spare_links: Vec::new(),
        }
    }

    pub fn emptied(&self) -> Self {
        let sorted = self.sorted.as_ref();
        Self::new(sorted.map(|&Sorted { insert, remove, .. }| Sorted {
            keys: BTreeSet::new(),
            insert,
            remove,
        }))
    }

    #[inline]
    fn hash_of<Q: Hash + ?Sized>(&self, key: &Q) -> u32 {
        self.hasher.hash_one(key) as u32
    }

    #[inline]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> &[RawId]
    where
        K: Borrow<Q>,
    {
        let bucket = self.table.find(widen(self.hash_of(key)), |bucket| bucket.key.borrow() == key);
        bucket.map_or(&[], |bucket| bucket.holders.ids())
    }

    /// Finds the spot for `key`, or the other entity that holds it as a primary key.
    #[inline]
    pub fn find_spot(&mut self, id: RawId, key: &K) -> Result<Spot<K>, RawId> {
        let hash = self.hash_of(key);
        let found = self.table.find_bucket_index(widen(hash), |bucket| bucket.key == *key);
        let Some((at, bucket)) = found.and_then(|at| Some((at, self.table.get_bucket(at)?))) else {
            let fresh = Spot::Fresh { key: key.clone(), hash };
            if let Some(sorted) = &mut self.sorted {
                (sorted.insert)(&mut sorted.keys, key.clone());
            }
            return Ok(fresh);
        };
        let holders = bucket.holders.ids();
        let links = self.links.get(id.index).map_or(&[][..], Few::as_slice);
        if links
            .iter()
            .any(|link| link.hash == hash && holders.get(link.place as usize) == Some(&id))
        {
            Ok(Spot::Same)
        } else if H::PRIMARY {
            Err(holders[0])
        } else {
            Ok(Spot::Bucket(at))
        }
    }

    /// Undoes `find_spot`.
    pub fn abandon(&mut self, spot: Spot<K>, panics: &mut Panics) {
        if let Spot::Fresh { key, .. } = spot {
            self.release_key(key, panics);
        }
    }

    #[inline]
    fn release_key(&mut self, key: K, panics: &mut Panics) {
        if let Some(sorted) = &mut self.sorted {
            panics.run(|| (sorted.remove)(&mut sorted.keys, &key));
        }
        panics.drop(key);
    }

    /// Files an entity at `spot` and nowhere else.
    #[inline]
    pub fn move_to(&mut self, id: RawId, spot: Spot<K>, panics: &mut Panics) {
        if matches!(spot, Spot::Same) {
            return;
        }
        if let Some(&Few::One(old)) = self.links.get(id.index) {
            self.vacate(id, old, panics);
            let link = self.occupy(id, spot);
            self.links.get_mut(id.index).into_iter().for_each(|links| *links = Few::One(link));
        } else {
            self.add(id, spot);
        }
    }

    /// Files an entity at `spot`, as well as where it is.
    #[inline]
    pub fn add(&mut self, id: RawId, spot: Spot<K>) {
        if !matches!(spot, Spot::Same) {
            let link = self.occupy(id, spot);
            match self.links.get_mut(id.index) {
                Some(links) => links.push(link, &mut self.spare_links),
                None => self.links.insert(id.index, Few::One(link)),
            }
        }
    }

    #[inline]
    fn occupy(&mut self, id: RawId, spot: Spot<K>) -> Link {
        match spot {
            Spot::Fresh { key, hash } => {
                let bucket = Bucket { key, hash, holders: H::one(id) };
                self.table.insert_unique(widen(hash), bucket, |bucket| widen(bucket.hash));
                Link { hash, place: 0 }
            }
            Spot::Bucket(at) => {
                let bucket = self.table.get_bucket_mut(at).expect("no key was added since");
                let list = bucket.holders.list().expect("a primary key has no room");
                list.push(id, &mut self.spare_holders);
                Link { hash: bucket.hash, place: list.as_slice().len() as u32 - 1 }
            }
            Spot::Same => unreachable!("there is nothing to occupy"),
        }
    }

    /// Takes an entity out of one bucket. No other bucket moves.
    #[inline]
    fn vacate(&mut self, id: RawId, link: Link, panics: &mut Panics) {
        let holds = |bucket: &Bucket<K, H>| {
            bucket.hash == link.hash && bucket.holders.ids().get(link.place as usize) == Some(&id)
        };
        let Ok(mut entry) = self.table.find_entry(widen(link.hash), holds) else {
            unreachable!("every link leads to a bucket");
        };
        match entry.get_mut().holders.list() {
            Some(Few::Many(ids)) if ids.len() > 1 => {
                ids.swap_remove(link.place as usize);
                let was = Link { place: ids.len() as u32, ..link };
                let moved =
                    ids.get(link.place as usize).and_then(|moved| self.links.get_mut(moved.index));
                let moved =
                    moved.and_then(|links| links.as_mut_slice().iter_mut().find(|at| **at == was));
                moved.into_iter().for_each(|at| *at = link);
            }
            _ => {
                let (Bucket { key, mut holders, .. }, _) = entry.remove();
                if let Some(list) = holders.list() {
                    let limit = 64 + self.table.len() / 4;
                    std::mem::replace(list, Few::One(id)).recycle(&mut self.spare_holders, limit);
                }
                self.release_key(key, panics);
            }
        }
    }

    /// Takes an entity out from under all its keys.
    #[inline]
    pub fn remove(&mut self, id: RawId, panics: &mut Panics) {
        if let Some(links) = self.links.remove(id.index) {
            links.as_slice().iter().for_each(|&link| self.vacate(id, link, panics));
            links.recycle(&mut self.spare_links, 64);
        }
    }

    /// Gives memory back once most keys are gone. It invalidates every `Spot`.
    #[inline]
    pub fn trim(&mut self) {
        if self.table.num_buckets() > 1024 + self.table.len() * 16 {
            self.table.shrink_to(self.table.len() * 2, |bucket| widen(bucket.hash));
            self.spare_holders.truncate(64);
        }
    }

    pub fn key_count(&self) -> usize {
        self.table.len()
    }

    pub fn entity_count(&self) -> usize {
        self.links.values().len()
    }

    /// With many keys their lists are estimated, so that asking never takes long.
    pub fn bytes(&self) -> usize {
        let lists: usize = match self.key_count() {
            ..=4096 => self.table.iter().map(|bucket| bucket.holders.heap_bytes()).sum(),
            keys => self.entity_count().saturating_sub(keys) * 2 * size_of::<RawId>(),
        };
        self.table.allocation_size() + self.links.bytes() + lists
    }
}

/// The table takes a bucket from the low bits of a hash, and a tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<K, H: Holders> Drop for Buckets<K, H> {
    /// Keys are dropped by their holders' ids, since the table's own order follows its seed.
    fn drop(&mut self) {
        if std::mem::needs_drop::<K>() {
            let mut buckets: Vec<_> = self.table.drain().collect();
            buckets.sort_unstable_by_key(|bucket| bucket.holders.ids()[0]);
        }
    }
}
