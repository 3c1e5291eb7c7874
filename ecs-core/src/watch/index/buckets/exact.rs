//! The order of each key's holders, for an exact save.
//!
//! A key need not be `Serialize`, so it is known by who holds it. Only keys with the very same
//! holders, which takes entities with several keys, are told apart by their hashes.

use super::{Bucket, Buckets, Few, Holders, Link};
use std::hash::{Hash, Hasher};
use xxhash_rust::xxh3::Xxh3Default;

/// Hashes alike in every process, whatever the width of `usize`.
#[derive(Default)]
struct FixedHasher(Xxh3Default);

impl Hasher for FixedHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn write_usize(&mut self, number: usize) {
        self.write_u64(number as u64);
    }

    fn write_isize(&mut self, number: isize) {
        self.write_i64(number as i64);
    }

    fn finish(&self) -> u64 {
        self.0.digest()
    }
}

impl<K, H: Holders> Bucket<K, H> {
    fn indices(&self) -> Vec<u32> {
        self.holders.ids().iter().map(|id| id.index).collect()
    }
}

fn sorted(mut indices: Vec<u32>) -> Vec<u32> {
    indices.sort_unstable();
    indices
}

impl<K: Hash, H: Holders> Buckets<K, H> {
    /// The keys that have several holders, each with its place in the table. No past and no seed
    /// decides their order.
    fn shared_keys(&self) -> Vec<(usize, &Bucket<K, H>)> {
        let Self { table, hasher: _, links: _, tickets: _, sorted: _, spares: _ } = self;
        let all = table.iter_buckets().filter_map(|at| Some((at, table.get_bucket(at)?)));
        let mut shared: Vec<_> = all.filter(|(_, bucket)| bucket.holders.ids().len() > 1).collect();
        shared.sort_by_cached_key(|(_, bucket)| {
            let mut hasher = FixedHasher::default();
            bucket.key.hash(&mut hasher);
            (sorted(bucket.indices()), hasher.finish())
        });
        shared
    }

    pub fn orders(&self) -> Vec<Vec<u32>> {
        self.shared_keys().into_iter().map(|(_, bucket)| bucket.indices()).collect()
    }

    /// Says whether `orders` fit. Each key's holders must be in ascending order so far.
    pub fn take_orders(&mut self, orders: &[Vec<u32>]) -> bool {
        let (places, holders): (Vec<_>, Vec<_>) =
            self.shared_keys().into_iter().map(|(at, bucket)| (at, bucket.indices())).unzip();
        if !orders.iter().cloned().map(sorted).eq(holders) {
            return false;
        }
        for (at, order) in places.into_iter().zip(orders) {
            let bucket = self.table.get_bucket_mut(at).expect("it was listed");
            let (Some(ticket), Some(Few::Many(ids))) =
                (H::ticket(bucket.ticket), bucket.holders.list())
            else {
                unreachable!("it has several holders");
            };
            let ascending = ids.clone();
            for ((id, &index), place) in ids.iter_mut().zip(order).zip(0..) {
                let was = ascending.partition_point(|id| id.index < index);
                *id = ascending[was];
                self.links.change(index, Link::new(ticket, was as u32), Link::new(ticket, place));
            }
        }
        true
    }
}
