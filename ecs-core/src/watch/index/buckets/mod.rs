//! Entities by key.

#[cfg(feature = "serde")]
mod exact;

use super::few::{Few, Holders, Spares};
use super::links::{Link, Links};
use super::sorted::Sorted;
use super::tickets::{Home, Tickets};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};

#[derive(Clone)]
struct Bucket<K, H: Holders> {
    key: K,
    ticket: H::Ticket,
    holders: H,
}

impl<K, H: Holders> Bucket<K, H> {
    #[inline(always)]
    fn new(key: K, ticket: u32, id: RawId) -> Self {
        Self { key, ticket: H::keep(ticket), holders: H::one(id) }
    }

    #[inline(always)]
    fn home(&self, links: &Links, tickets: &Tickets) -> Home {
        match H::ticket(self.ticket) {
            Some(ticket) => tickets.home(ticket),
            None => links.first(self.holders.ids()[0].index).expect("a holder has a link").home(),
        }
    }

    #[inline(always)]
    fn set_home(&self, home: Home, links: &mut Links, tickets: &mut Tickets) {
        match H::ticket(self.ticket) {
            Some(ticket) => tickets.set_home(ticket, home),
            None => links.set_first(self.holders.ids()[0].index, Link::to(home)),
        }
    }

    /// Whether `link` leads here, if the key is not primary.
    #[inline(always)]
    fn is_at(&self, link: Link) -> bool {
        H::ticket(self.ticket) == Some(link.ticket())
    }

    /// Adds a holder to a key that is not primary.
    #[inline(always)]
    fn push(&mut self, id: RawId, spares: &mut Spares) -> Link {
        let (Some(ticket), Some(list)) = (H::ticket(self.ticket), self.holders.list()) else {
            unreachable!("a primary key has no room");
        };
        Link::new(ticket, list.push(id, spares))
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
    /// Its buckets move only in `rehash` and `move_to_table`, which keep their homes current.
    table: HashTable<Bucket<K, H>>,
    /// Seeded at random, since keys may come from players. It decides no order.
    hasher: RandomState,
    links: Links,
    tickets: Tickets,
    pub sorted: Option<Sorted<K>>,
    spares: Spares,
}

impl<K: Hash + Eq + Clone, H: Holders> Buckets<K, H> {
    pub fn new(sorted: Option<Sorted<K>>) -> Self {
        Self {
            table: HashTable::new(),
            hasher: RandomState::default(),
            links: Links::default(),
            tickets: Tickets::default(),
            sorted,
            spares: Spares::default(),
        }
    }

    pub fn emptied(&self) -> Self {
        Self::new(self.sorted.as_ref().map(Sorted::emptied))
    }

    #[inline(always)]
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

    #[inline(always)]
    pub fn prefetch(&self, id: RawId) {
        self.links.prefetch(id.index);
    }

    /// Finds the spot for `key`, or the other entity that holds it as a primary key.
    #[inline]
    pub fn find_spot(&mut self, id: RawId, key: &K) -> Result<Spot<K>, RawId> {
        let hash = self.hash_of(key);
        let found = self.table.find_bucket_index(widen(hash), |at| at.key == *key);
        let Some((at, bucket)) = found.and_then(|at| Some((at, self.table.get_bucket(at)?))) else {
            return Ok(self.fresh(key, hash));
        };
        match *bucket.holders.ids() {
            [holder] if H::PRIMARY && holder == id => Ok(Spot::Same),
            [holder] if H::PRIMARY => Err(holder),
            _ if self.links.first(id.index).is_some_and(|link| bucket.is_at(link)) => {
                Ok(Spot::Same)
            }
            // Several keys are filed in one go, so an entity that repeats one is its last holder.
            [.., last] if last == id => Ok(Spot::Same),
            _ => Ok(Spot::Bucket(at)),
        }
    }

    #[inline]
    fn fresh(&mut self, key: &K, hash: u32) -> Spot<K> {
        let fresh = Spot::Fresh { key: key.clone(), hash };
        if let Some(sorted) = &mut self.sorted {
            sorted.insert(key.clone());
        }
        fresh
    }

    /// Undoes `find_spot`.
    pub fn abandon(&mut self, spot: Spot<K>, panics: &mut Panics) {
        if let Spot::Fresh { key, .. } = spot {
            self.release_key(key, panics);
        }
    }

    #[inline(always)]
    fn release_key(&mut self, key: K, panics: &mut Panics) {
        if let (false, Some(sorted)) = (H::PRIMARY, &mut self.sorted) {
            panics.run(|| sorted.remove(&key));
        }
        panics.drop(key);
    }

    /// `find_spot` and `move_to` in one, for an entity that has one key. False if it has none, or
    /// if another holds `key` as a primary key: then no entity has moved.
    #[inline(always)]
    pub fn rekey(&mut self, id: RawId, key: &K, panics: &mut Panics) -> bool {
        if H::PRIMARY {
            self.make_room();
        }
        let Some(old) = self.links.first(id.index) else { return false };
        let hash = self.hash_of(key);
        let is_key = |bucket: &Bucket<K, H>| bucket.key == *key;
        let link = if H::PRIMARY {
            let entry = match self.table.entry(widen(hash), is_key, |_| has_room()) {
                Entry::Occupied(entry) => return entry.get().holders.ids() == [id],
                Entry::Vacant(entry) => entry.insert(Bucket::new(key.clone(), 0, id)),
            };
            Link::to(Home { hash, bucket: entry.bucket_index() as u32 })
        } else {
            match self.table.find_mut(widen(hash), is_key) {
                Some(bucket) if bucket.is_at(old) => return true,
                Some(bucket) => bucket.push(id, &mut self.spares),
                None => self.open_for(id, key, hash),
            }
        };
        self.vacate(id, old, panics);
        self.links.set_first(id.index, link);
        true
    }

    #[inline(never)]
    fn open_for(&mut self, id: RawId, key: &K, hash: u32) -> Link {
        let spot = self.fresh(key, hash);
        self.occupy(id, spot)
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

    /// Must follow the calls of `add` for an entity with several keys.
    pub fn finish_adding(&mut self, id: RawId) {
        self.links.sort(id.index);
    }

    #[inline(always)]
    fn occupy(&mut self, id: RawId, spot: Spot<K>) -> Link {
        match spot {
            Spot::Fresh { key, hash } => {
                self.make_room();
                let ticket = self.tickets.next();
                let bucket = Bucket::new(key, ticket, id);
                let entry = self.table.insert_unique(widen(hash), bucket, |_| has_room());
                let home = Home { hash, bucket: entry.bucket_index() as u32 };
                if H::PRIMARY {
                    return Link::to(home);
                }
                self.tickets.issue(home);
                Link::new(ticket, 0)
            }
            Spot::Bucket(at) => {
                let bucket = self.table.get_bucket_mut(at).expect("no key was added since");
                bucket.push(id, &mut self.spares)
            }
            Spot::Same => unreachable!("there is nothing to occupy"),
        }
    }

    /// Takes an entity out of one bucket. No other bucket moves.
    #[inline(always)]
    fn vacate(&mut self, id: RawId, link: Link, panics: &mut Panics) {
        let home = if H::PRIMARY { link.home() } else { self.tickets.home(link.ticket()) };
        let Ok(mut entry) = self.table.get_bucket_entry(home.bucket as usize) else {
            unreachable!("every link leads to a bucket");
        };
        debug_assert!(entry.get().holders.ids()[if H::PRIMARY { 0 } else { link.place() }] == id);
        match entry.get_mut().holders.list() {
            Some(Few::Many(ids)) if ids.len() > 1 => {
                let (last, moved) = (ids.len() - 1, ids[ids.len() - 1]);
                if let Some(gap) = ids[..last].get_mut(link.place()) {
                    *gap = moved;
                    self.links.change(moved.index, Link::new(link.ticket(), last as u32), link);
                }
                ids.pop();
            }
            _ => {
                let (Bucket { key, mut holders, .. }, _) = entry.remove();
                if let Some(list) = holders.list() {
                    self.spares.keep(std::mem::replace(list, Few::One(id)));
                    self.tickets.give_back(link.ticket());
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

    /// Comes before a key is added.
    #[inline(always)]
    fn make_room(&mut self) {
        if self.table.len() == self.table.capacity() {
            self.rehash();
        }
    }

    /// Grows the table, unless clearing the marks of removed keys frees half of it.
    #[cold]
    #[inline(never)]
    fn rehash(&mut self) {
        let Self { table, links, tickets, .. } = self;
        let slots = table.num_buckets();
        if table.len() + 1 > slots / 16 * 7 {
            return self.move_to_table(slots + 1);
        }
        table.reserve(1, |bucket| widen(bucket.home(links, tickets).hash));
        for at in table.iter_buckets() {
            let bucket = table.get_bucket(at).expect("it was listed");
            let home = Home { bucket: at as u32, ..bucket.home(links, tickets) };
            bucket.set_home(home, links, tickets);
        }
    }

    #[cold]
    fn move_to_table(&mut self, capacity: usize) {
        assert!(capacity < 7 << 28, "an index cannot hold that many keys");
        let Self { table, links, tickets, .. } = self;
        for bucket in std::mem::replace(table, HashTable::with_capacity(capacity)) {
            let hash = bucket.home(links, tickets).hash;
            let entry = table.insert_unique(widen(hash), bucket, |_| has_room());
            entry.get().set_home(
                Home { hash, bucket: entry.bucket_index() as u32 },
                links,
                tickets,
            );
        }
    }

    /// Gives memory back once most keys are gone. It invalidates every `Spot`.
    #[inline]
    pub fn trim(&mut self) {
        if self.table.num_buckets() > 1024 + self.table.len() * 16 {
            self.shrink();
        }
        if !H::PRIMARY {
            self.spares.trim(self.links.entities());
        }
    }

    /// Gives back all the memory that it does not use. It invalidates every `Spot`.
    pub fn shrink_to_fit(&mut self) {
        self.shrink();
        self.spares = Spares::default();
        self.links.shrink_to_fit();
        for bucket in &mut self.table {
            if let Some(Few::Many(ids)) = bucket.holders.list() {
                ids.shrink_to(ids.len().next_power_of_two());
            }
        }
    }

    #[cold]
    fn shrink(&mut self) {
        self.move_to_table(self.table.len() * 2);
        let Self { table, links, tickets, .. } = self;
        tickets.close_gaps(|home, old, new| {
            let bucket = table.get_bucket_mut(home.bucket as usize).expect("a home is current");
            bucket.ticket = H::keep(new);
            for (id, place) in bucket.holders.ids().iter().zip(0..) {
                links.change(id.index, Link::new(old, place), Link::new(new, place));
            }
        });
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
        let places = self.links.bytes() + self.tickets.bytes();
        self.table.allocation_size() + places + self.spares.bytes() + lists
    }
}

/// The table takes a bucket from the low bits of a hash, and a tag from the high ones.
#[inline(always)]
fn widen(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x1_0000_0001)
}

/// Stands in for the hasher where the table must not need one.
fn has_room() -> u64 {
    unreachable!("room was made, so no bucket moves")
}

impl<K, H: Holders> Drop for Buckets<K, H> {
    /// Keys are dropped by holder and ticket, since the table's own order follows its seed.
    fn drop(&mut self) {
        if std::mem::needs_drop::<K>() {
            let mut buckets: Vec<_> = self.table.drain().collect();
            buckets
                .sort_unstable_by_key(|bucket| (bucket.holders.ids()[0], H::ticket(bucket.ticket)));
        }
    }
}
