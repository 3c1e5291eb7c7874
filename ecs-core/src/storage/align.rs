//! Brings the pools of a repeated `query_mut` into line, with no set-up by the user.
//!
//! Each distinct query is a *shape*. Every so many runs, a shape whose pools have changed is
//! reviewed: its matches are moved to the first rows of the pools it fetches, and that verdict is
//! remembered until one of them changes. Only counts decide, so orders stay deterministic.
//!
//! A pool is left alone if a pack or the user orders it, or if moving it would cost another query
//! more than half of what this one gains. The other pools then follow its order. Pools that hold
//! the same entities in the same order are moved together, and so stay in line.

use super::Storage;
use super::plan::Terms;
use super::pool::{Order, Pool};
use super::view::common_prefix;
use hashbrown::HashTable;

/// A shorter query is not worth a shape.
const MIN_ROWS: usize = 128;
/// Runs between reviews, which doubles while reviews end without a verdict.
const INTERVAL: u32 = 16;
const MAX_INTERVAL: u32 = 256;
/// Order is not worth restoring if the pools see more than one change a run for this many rows.
const ROWS_PER_CHANGE: u64 = 8;

#[derive(Clone)]
struct Shape {
    terms: Terms,
    /// Runs since the last review, and how many must pass before the next.
    runs: u32,
    interval: u32,
    /// The stamp of its pools at the end of the last review, or at the first run.
    stamp: u64,
    reviewed: bool,
    /// While `stamp` is current: the first this many rows of each fetched pool are the matches.
    verdict: Option<usize>,
}

#[derive(Default)]
pub(super) struct Shapes {
    /// In the order of their first runs.
    list: Vec<Shape>,
    by_terms: HashTable<usize>,
}

impl Shapes {
    #[inline]
    fn find(&self, terms: &Terms) -> Option<usize> {
        self.by_terms.find(terms.hash(), |&at| self.list[at].terms.has_lists_of(terms)).copied()
    }

    fn add(&mut self, shape: Shape) {
        let Self { list, by_terms } = self;
        by_terms.insert_unique(shape.terms.hash(), list.len(), |&at| list[at].terms.hash());
        list.push(shape);
    }

    pub fn clone_from(&mut self, source: &Self) {
        self.list.clear();
        self.by_terms.clear();
        source.list.iter().for_each(|shape| self.add(shape.clone()));
    }
}

impl Storage {
    fn named<'a>(&'a self, terms: &'a Terms) -> impl Iterator<Item = &'a Pool> {
        let slots = terms.required.iter().chain(terms.excluded.iter());
        slots.filter_map(|&slot| self.pools.get(slot as usize))
    }

    /// Grows whenever one of the pools changes, since each pool's stamp does.
    fn stamp(&self, terms: &Terms) -> u64 {
        self.named(terms).map(Pool::stamp).sum()
    }

    /// The query's matches, if a verdict on them still stands.
    pub(super) fn known_matches(&self, terms: &Terms) -> Option<&[u32]> {
        let pool = &self.pools[*terms.fetched.first()? as usize];
        if pool.len() < MIN_ROWS {
            return None;
        }
        let shape = &self.shapes.list[self.shapes.find(terms)?];
        let rows = shape.verdict.filter(|_| shape.stamp == self.stamp(terms))?;
        Some(&pool.indices[..rows])
    }

    /// Drops the verdicts that a restore cannot vouch for: those that involve a transient pool.
    pub(super) fn forget_transient_verdicts(&mut self) {
        for number in 0..self.shapes.list.len() {
            let terms = &self.shapes.list[number].terms;
            if self.named(terms).any(|pool| pool.info().transient) {
                self.shapes.list[number].verdict = None;
                self.shapes.list[number].reviewed = false;
            }
        }
    }

    /// Counts a run of a `query_mut`, and reorders its pools if that is due.
    pub fn tune(&mut self, terms: &Terms) {
        let trivial = terms.required.len() + terms.excluded.len() < 2;
        if trivial || terms.fetched.is_empty() || terms.lead.is_some() {
            return;
        }
        let rows = self.shortest(&terms.required).map_or(0, Pool::len);
        if rows < MIN_ROWS || self.covering_pack(terms, rows).is_some() {
            return;
        }
        let stamp = self.stamp(terms);
        let Some(number) = self.shapes.find(terms) else {
            // A first run moves nothing, but the loop would make this comparison anyway.
            let verdict = self.is_in_line(terms, rows).then_some(rows);
            let (terms, reviewed) = (terms.clone(), verdict.is_some());
            return self.shapes.add(Shape {
                terms,
                runs: 0,
                interval: 1,
                stamp,
                reviewed,
                verdict,
            });
        };
        let shape = &mut self.shapes.list[number];
        shape.runs = shape.runs.saturating_add(1);
        if shape.runs < shape.interval || (shape.reviewed && shape.stamp == stamp) {
            return;
        }
        let changes_per_run = stamp.abs_diff(shape.stamp) / u64::from(shape.runs);
        let calm = changes_per_run.saturating_mul(ROWS_PER_CHANGE) <= rows as u64;
        let verdict = if calm { self.review(number, terms, rows) } else { None };

        let stamp = self.stamp(terms);
        let shape = &mut self.shapes.list[number];
        let longer = (shape.interval * 2).clamp(INTERVAL, MAX_INTERVAL);
        shape.interval = if verdict.is_some() { INTERVAL } else { longer };
        (shape.runs, shape.stamp, shape.reviewed, shape.verdict) = (0, stamp, calm, verdict);
    }

    /// How many leading rows the fetched pools have in common.
    fn rows_in_line(&self, terms: &Terms) -> usize {
        let mut fetched = terms.fetched.iter().map(|&slot| self.pools[slot as usize].indices());
        let first = fetched.next().unwrap_or_default();
        fetched.fold(first.len(), |len, indices| common_prefix(&first[..len], indices))
    }

    fn matcher<'a>(&'a self, terms: &'a Terms) -> impl Fn(u32) -> bool + Copy + 'a {
        let mask = self.mask_of(&terms.required, &terms.excluded);
        #[inline(always)]
        move |index| {
            let ask = || self.ask_pools(&terms.required, &terms.excluded, index, None);
            mask.test(self.word(index)).unwrap_or_else(ask)
        }
    }

    /// Whether all `rows` of the shortest pool match, and lead the other fetched pools.
    fn is_in_line(&self, terms: &Terms, rows: usize) -> bool {
        let filters = terms.required.len() > terms.fetched.len()
            || self.named(terms).skip(terms.required.len()).any(|pool| pool.len() > 0);
        !filters && self.rows_in_line(terms) == rows
    }

    #[cold]
    fn review(&mut self, number: usize, terms: &Terms, rows: usize) -> Option<usize> {
        if self.is_in_line(terms, rows) {
            return Some(rows);
        }
        let mut order = std::mem::take(&mut self.order);
        order.clear();
        let candidates = self.shortest(&terms.required)?.indices();
        let is_match = self.matcher(terms);
        order.extend(candidates.iter().copied().filter(|&index| is_match(index)));
        let matches = order.len();
        if !self.matches_lead(terms, matches) {
            self.reorder(number, terms, &mut order);
        }
        self.order = order;
        self.matches_lead(terms, matches).then_some(matches)
    }

    /// Whether the first `matches` rows of each fetched pool are the same, and all match.
    fn matches_lead(&self, terms: &Terms, matches: usize) -> bool {
        let indices = self.pools[terms.fetched[0] as usize].indices();
        self.rows_in_line(terms) >= matches
            && indices[..matches].iter().copied().all(self.matcher(terms))
    }

    /// `order` comes in holding the matches.
    fn reorder(&mut self, number: usize, terms: &Terms, order: &mut Vec<u32>) {
        let gain = order.len();
        // A restore does not bring transient pools back, so they must not decide the others' order.
        let only_transient = self.named(terms).any(|pool| pool.info().transient);
        let (mut movable, mut fixed) = (0u32, None::<&Pool>);
        for (at, &slot) in terms.fetched.iter().enumerate() {
            let pool = &self.pools[slot as usize];
            if (pool.info().transient || !only_transient)
                && self.may_move(pool, number, terms, gain)
            {
                movable |= 1 << at;
            } else if fixed.is_none_or(|best| (pool.len(), pool.rank) > (best.len(), best.rank)) {
                fixed = Some(pool);
            }
        }
        let leader = fixed.map(|pool| pool.info().slot());
        if leader.is_none() {
            self.order_with_few_moves(terms, order);
        }
        for (at, &slot) in terms.fetched.iter().enumerate() {
            if movable & (1 << at) == 0 {
                continue;
            }
            if let Some(leader) = leader {
                self.shared_order(slot as usize, leader, order);
            }
            self.arrange_with_twins(
                slot as usize,
                order,
                Order::Claimed { shape: number, rows: gain },
            );
        }
    }

    /// Rearranges the matches so that those already among the first rows of the longest fetched
    /// pool keep their rows.
    fn order_with_few_moves(&self, terms: &Terms, order: &mut [u32]) {
        let fetched = terms.fetched.iter().map(|&slot| &self.pools[slot as usize]);
        let Some(longest) = fetched.max_by_key(|pool| (pool.len(), pool.rank)) else { return };
        let (head, tail) = longest.indices.split_at(order.len());
        let is_match = self.matcher(terms);
        let mut strays = tail.iter().copied().filter(|&index| is_match(index));
        for (place, &index) in order.iter_mut().zip(head) {
            let stays = is_match(index);
            *place = if stays { index } else { strays.next().expect("a match for each gap") };
        }
    }

    fn may_move(&self, pool: &Pool, number: usize, terms: &Terms, gain: usize) -> bool {
        match pool.order {
            _ if pool.packed => return false,
            Order::Sorted => return false,
            Order::Claimed { shape, .. } if shape == number => return true,
            Order::Claimed { rows, .. } if rows * 2 >= gain => return false,
            _ => {}
        }
        // Pools that were filled together are in line by luck, and read-only queries, which
        // cannot claim anything, may depend on that.
        !self.pools.iter().enumerate().any(|(slot, other)| {
            other.len() * 2 >= gain
                && !other.info().transient
                && !terms.fetched.contains(&(slot as u32))
                && !is_movable_twin(other, pool)
                && estimate_in_line(pool, other) * 2 >= gain
        })
    }

    fn arrange_with_twins(&mut self, slot: usize, order: &[u32], claim: Order) {
        if !self.pools[slot].indices.starts_with(order) {
            for other in (0..self.pools.len()).filter(|&other| other != slot) {
                if is_movable_twin(&self.pools[other], &self.pools[slot]) {
                    self.pools[other].arrange(order);
                    self.pools[other].order = claim;
                }
            }
            self.pools[slot].arrange(order);
        }
        self.pools[slot].order = claim;
    }
}

/// Whether `other` has the same rows as `pool`, and may be moved along with it.
fn is_movable_twin(other: &Pool, pool: &Pool) -> bool {
    !other.packed
        && other.order != Order::Sorted
        && (other.info().transient || !pool.info().transient)
        && other.indices == pool.indices
}

/// About how many rows of `pool` are in runs that `other` has too.
fn estimate_in_line(pool: &Pool, other: &Pool) -> usize {
    const SAMPLES: usize = 32;
    const RUN: usize = 4;
    let step = pool.len() / SAMPLES;
    let in_line = (0..SAMPLES).filter(|sample| {
        let run = pool.indices.get(sample * step..sample * step + RUN);
        run.is_some_and(|run| {
            other.row(run[0]).is_some_and(|row| other.indices[row..].starts_with(run))
        })
    });
    in_line.count() * step
}
