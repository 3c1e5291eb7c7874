//! The order of each key's holders, for an exact save.
//!
//! A key need not be `Serialize`, so it is known by who holds it. Only keys with the very same
//! holders, which takes entities with several keys, are told apart by their hashes. If those are the
//! same too, it is by their order among the keys of one holder.

use super::{Bucket, Buckets, Few, Holders, Link};
use crate::base::id::RawId;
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

/// Where a key comes among those of one of its holders.
type PositionOf<'a, K> = &'a dyn Fn(RawId, &K) -> Option<usize>;

impl<K: Hash, H: Holders> Buckets<K, H> {
    /// The keys that have several holders, each with its place in the table. No past and no seed
    /// decides their order.
    fn shared_keys(&self, position_of: PositionOf<'_, K>) -> Vec<(usize, &Bucket<K, H>)> {
        let Self { table, hasher: _, links: _, tickets: _, sorted: _, spares: _ } = self;
        let all = table.iter_buckets().filter_map(|at| Some((at, table.get_bucket(at)?)));
        let shared = all.filter(|(_, bucket)| bucket.holders.ids().len() > 1);
        let mut named = Vec::from_iter(shared.map(|(at, bucket)| {
            let mut hasher = FixedHasher::default();
            bucket.key.hash(&mut hasher);
            ((sorted(bucket.indices()), hasher.finish()), (at, bucket))
        }));
        named.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        for alike in named.chunk_by_mut(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
            alike.sort_by_cached_key(|(_, (_, bucket))| {
                position_of(*bucket.holders.ids().iter().min()?, &bucket.key)
            });
        }
        named.into_iter().map(|(_, shared)| shared).collect()
    }

    pub fn orders(&self, position_of: PositionOf<'_, K>) -> Vec<Vec<u32>> {
        self.shared_keys(position_of).into_iter().map(|(_, bucket)| bucket.indices()).collect()
    }

    /// Says whether `orders` fit. Each key's holders must be in ascending order so far.
    pub fn take_orders(&mut self, orders: &[Vec<u32>], position_of: PositionOf<'_, K>) -> bool {
        let (places, holders): (Vec<_>, Vec<_>) = self
            .shared_keys(position_of)
            .into_iter()
            .map(|(at, bucket)| (at, bucket.indices()))
            .unzip();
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
