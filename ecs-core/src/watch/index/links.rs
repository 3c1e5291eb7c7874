//! Where each entity is filed, so that taking it out is O(1) and runs none of the key's code.

use super::tickets::Home;
use crate::storage::{Sparse, SparseMap};

/// A key's ticket and the entity's place among its holders, or else a primary key's [`Home`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Link(u64);

impl Link {
    #[inline(always)]
    pub fn new(ticket: u32, place: u32) -> Self {
        Self(u64::from(place) << 32 | u64::from(ticket))
    }

    #[inline(always)]
    pub fn to(Home { hash, bucket }: Home) -> Self {
        Self::new(hash, bucket)
    }

    #[inline(always)]
    pub fn ticket(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub fn place(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn home(self) -> Home {
        Home { hash: self.ticket(), bucket: self.place() as u32 }
    }

    /// No place or bucket is `u32::MAX`, so no link has the bits that stand for none.
    #[inline(always)]
    fn some(bits: u64) -> Option<Self> {
        (bits != u64::MAX).then_some(Self(bits))
    }
}

#[derive(Clone, Default)]
pub(super) struct Links {
    first: Sparse<u64>,
    /// The other links of entities that have several keys, by ticket once `sort` has run.
    more: SparseMap<Vec<Link>>,
    spare: Vec<Vec<Link>>,
    entities: usize,
}

impl Links {
    #[inline]
    pub fn entities(&self) -> usize {
        self.entities
    }

    #[inline(always)]
    pub fn first(&self, index: u32) -> Option<Link> {
        Link::some(self.first.get(index))
    }

    #[inline(always)]
    pub fn prefetch(&self, index: u32) {
        self.first.prefetch(index);
    }

    /// The entity must have one.
    #[inline(always)]
    pub fn set_first(&mut self, index: u32, link: Link) {
        self.first.set(index, link.0);
    }

    #[inline]
    pub fn add(&mut self, index: u32, link: Link) {
        if self.first(index).is_none() {
            self.first.insert(index, link.0, self.entities);
            self.entities += 1;
        } else if let Some(more) = self.more.get_mut(index) {
            more.push(link);
        } else {
            let mut more = self.spare.pop().unwrap_or_default();
            more.push(link);
            self.more.insert(index, more);
        }
    }

    /// Must follow the calls of `add` for an entity with several keys.
    pub fn sort(&mut self, index: u32) {
        if let Some(more) = self.more.get_mut(index) {
            more.sort_unstable_by_key(|link| link.ticket());
        }
    }

    /// Changes the entity's link `was`.
    #[inline(always)]
    pub fn change(&mut self, index: u32, was: Link, now: Link) {
        if self.more.values().is_empty() {
            self.set_first(index, now);
        } else {
            self.change_among_several(index, was, now);
        }
    }

    #[inline(never)]
    fn change_among_several(&mut self, index: u32, was: Link, now: Link) {
        if self.first(index) == Some(was) {
            return self.set_first(index, now);
        }
        let more = self.more.get_mut(index).expect("the entity has the link");
        let position =
            |more: &[Link], of: Link| more.partition_point(|at| at.ticket() < of.ticket());
        let old = position(more, was);
        if was.ticket() == now.ticket() {
            more[old] = now;
        } else {
            more.remove(old);
            more.insert(position(more, now), now);
        }
    }

    /// Takes away one of the entity's links.
    #[inline]
    pub fn pop(&mut self, index: u32) -> Option<Link> {
        if !self.more.values().is_empty()
            && let Some(more) = self.more.get_mut(index)
        {
            let link = more.pop();
            if more.is_empty() {
                let emptied = self.more.remove(index);
                self.spare.extend(emptied.filter(|_| self.spare.len() < 64));
            }
            return link;
        }
        let link = Link::some(self.first.take(index))?;
        self.entities -= 1;
        Some(link)
    }

    pub fn shrink_to_fit(&mut self) {
        self.first.shrink_to_fit(self.entities);
        self.more.shrink_to_fit();
        self.spare = Vec::new();
    }

    pub fn bytes(&self) -> usize {
        self.first.bytes() + self.more.bytes()
    }
}
