//! Entities by key.

use super::few::{Few, Holders, Spares};
use super::links::{Link, Links};
use crate::id::RawId;
use crate::panics::Panics;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

#[derive(Clone)]
struct Bucket<K, H: Holders> {
    key: K,
    hash: H::Hash,
    holders: H,
}

impl<K, H: Holders> Bucket<K, H> {
    /// What the table filed it under.
    #[inline]
    fn table_hash(&self, links: &Links) -> u64 {
        let linked = || links.first(self.holders.ids()[0].index).map(Link::hash);
        widen(H::hash(self.hash).or_else(linked).expect("a holder has a link"))
    }

    #[inline(always)]
    fn is_at(&self, link: Link, id: RawId) -> bool {
        let place = if H::PRIMARY { 0 } else { link.place() };
        H::hash(self.hash).is_none_or(|hash| hash == link.hash())
            && self.holders.ids().get(place) == Some(&id)
    }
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
    links: Links,
    pub sorted: Option<Sorted<K>>,
    spares: Spares,
}

impl<K: Hash + Eq + Clone, H: Holders> Buckets<K, H> {
    pub fn new(sorted: Option<Sorted<K>>) -> Self {
        Self {
            table: HashTable::new(),
            hasher: RandomState::default(),
            links: Links::default(),
            sorted,
            spares: Spares::default(),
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

    #[inline(always)]
    pub fn get<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> &[RawId]
    where
        K: Borrow<Q>,
    {
        let bucket = self.table.find(widen(self.hash_of(key)), |bucket| bucket.key.borrow() == key);
        bucket.map_or(&[], |bucket| bucket.holders.ids())
    }

    /// Finds the spot for `key`, or the other entity that holds it as a primary key.
    #[inline(always)]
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
        match bucket.holders.ids() {
            &[holder] if H::PRIMARY => {
                if holder == id {
                    Ok(Spot::Same)
                } else {
                    Err(holder)
                }
            }
            _ if self.links.any(id.index, |link| bucket.is_at(link, id)) => Ok(Spot::Same),
            _ => Ok(Spot::Bucket(at)),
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

    /// Files an entity at `spot` and nowhere else. It must have one key at most.
    #[inline(always)]
    pub fn move_to(&mut self, id: RawId, spot: Spot<K>, panics: &mut Panics) {
        if matches!(spot, Spot::Same) {
            return;
        }
        let Some(old) = self.links.first(id.index) else { return self.add(id, spot) };
        self.vacate(id, old, panics);
        let link = self.occupy(id, spot);
        self.links.set_first(id.index, link);
    }

    /// Files an entity at `spot`, as well as where it is.
    #[inline(never)]
    pub fn add(&mut self, id: RawId, spot: Spot<K>) {
        if !matches!(spot, Spot::Same) {
            let link = self.occupy(id, spot);
            self.links.add(id.index, link);
        }
    }

    #[inline(always)]
    fn occupy(&mut self, id: RawId, spot: Spot<K>) -> Link {
        match spot {
            Spot::Fresh { key, hash } => {
                let (holders, kept) = H::one(id, hash);
                let bucket = Bucket { key, hash: kept, holders };
                self.table.insert_unique(widen(hash), bucket, |at| at.table_hash(&self.links));
                Link::new(hash, 0)
            }
            Spot::Bucket(at) => {
                let bucket = self.table.get_bucket_mut(at).expect("no key was added since");
                let (Some(hash), Some(list)) = (H::hash(bucket.hash), bucket.holders.list()) else {
                    unreachable!("a primary key has no room");
                };
                Link::new(hash, list.push(id, &mut self.spares))
            }
            Spot::Same => unreachable!("there is nothing to occupy"),
        }
    }

    /// Takes an entity out of one bucket. No other bucket moves.
    #[inline(always)]
    fn vacate(&mut self, id: RawId, link: Link, panics: &mut Panics) {
        let Ok(mut entry) = self.table.find_entry(widen(link.hash()), |at| at.is_at(link, id))
        else {
            unreachable!("every link leads to a bucket");
        };
        match entry.get_mut().holders.list() {
            Some(Few::Many(ids)) if ids.len() > 1 => {
                ids.swap_remove(link.place());
                if let Some(moved) = ids.get(link.place()) {
                    self.links.change(moved.index, Link::new(link.hash(), ids.len() as u32), link);
                }
            }
            _ => {
                let (Bucket { key, mut holders, .. }, _) = entry.remove();
                if let Some(list) = holders.list() {
                    self.spares.keep(std::mem::replace(list, Few::One(id)));
                }
                self.release_key(key, panics);
            }
        }
    }

    /// Takes an entity out from under all its keys.
    #[inline]
    pub fn remove(&mut self, id: RawId, panics: &mut Panics) {
        while let Some(link) = self.links.pop(id.index) {
            self.vacate(id, link, panics);
        }
    }

    /// Gives memory back once most keys are gone. It invalidates every `Spot`.
    #[inline]
    pub fn trim(&mut self) {
        if self.table.num_buckets() > 1024 + self.table.len() * 16 {
            self.table.shrink_to(self.table.len() * 2, |bucket| bucket.table_hash(&self.links));
        }
        if !H::PRIMARY {
            self.spares.trim(self.links.entities());
        }
    }

    pub fn key_count(&self) -> usize {
        self.table.len()
    }

    pub fn entity_count(&self) -> usize {
        self.links.entities()
    }

    /// With many keys their lists are estimated, so that asking never takes long.
    pub fn bytes(&self) -> usize {
        let lists: usize = match self.key_count() {
            ..=4096 => self.table.iter().map(|bucket| bucket.holders.heap_bytes()).sum(),
            keys => self.entity_count().saturating_sub(keys) * 2 * size_of::<RawId>(),
        };
        self.table.allocation_size() + self.links.bytes() + self.spares.bytes() + lists
    }
}

/// The table takes a bucket from the low bits of a hash, and a tag from the high ones.
#[inline]
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x1_0000_0001)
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
