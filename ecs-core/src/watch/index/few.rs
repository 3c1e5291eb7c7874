//! The entities under one key.

use crate::base::id::RawId;
use std::mem;

/// A list that keeps a single item inline.
#[derive(Clone)]
pub(crate) enum Few<T> {
    One(T),
    Many(Vec<T>),
}

impl Few<RawId> {
    /// Returns the new item's place.
    #[inline(always)]
    pub(super) fn push(&mut self, id: RawId, spares: &mut Spares) -> u32 {
        match self {
            Self::Many(ids) if ids.len() < ids.capacity() => {
                ids.push(id);
                ids.len() as u32 - 1
            }
            _ => self.grow_and_push(id, spares),
        }
    }

    #[inline(never)]
    fn grow_and_push(&mut self, id: RawId, spares: &mut Spares) -> u32 {
        let place = self.ids().len();
        let mut ids = spares.take((place + 1).max(4));
        ids.extend_from_slice(self.ids());
        ids.push(id);
        spares.keep(mem::replace(self, Self::Many(ids)));
        place as u32
    }
}

/// Lists that are not in use, so that keys can come and go without allocating.
#[derive(Default)]
pub(super) struct Spares {
    /// By the logarithm of their capacity.
    classes: Vec<Vec<Vec<RawId>>>,
    /// The sum of their capacities.
    room: usize,
}

impl Spares {
    fn take(&mut self, wanted: usize) -> Vec<RawId> {
        let capacity = wanted.next_power_of_two();
        let spare = self.classes.get_mut(capacity.ilog2() as usize).and_then(Vec::pop);
        self.room -= spare.as_ref().map_or(0, Vec::capacity);
        spare.unwrap_or_else(|| Vec::with_capacity(capacity))
    }

    pub fn keep(&mut self, list: Few<RawId>) {
        let Few::Many(mut ids) = list else { return };
        let Some(class) = ids.capacity().checked_ilog2() else { return };
        ids.clear();
        self.room += ids.capacity();
        self.classes.resize_with(self.classes.len().max(class as usize + 1), Vec::new);
        self.classes[class as usize].push(ids);
    }

    /// Frees them all if they are out of proportion to an index of that many entities.
    #[inline]
    pub fn trim(&mut self, entities: usize) {
        if self.room > 4096 + entities * 8 {
            *self = Self::default();
        }
    }

    pub fn bytes(&self) -> usize {
        self.room * size_of::<RawId>()
    }
}

impl Clone for Spares {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// The entities that have one key: just one for a primary key. Never empty.
pub(crate) trait Holders: Clone + 'static {
    const PRIMARY: bool;
    /// The key's ticket, unless it is primary: then its holder's link says where it is.
    type Ticket: Copy;

    fn one(id: RawId) -> Self;
    fn keep(ticket: u32) -> Self::Ticket;
    fn ticket(kept: Self::Ticket) -> Option<u32>;
    fn ids(&self) -> &[RawId];
    /// The list behind them, unless the key is primary.
    fn list(&mut self) -> Option<&mut Few<RawId>>;
    fn heap_bytes(&self) -> usize;
}

impl Holders for RawId {
    const PRIMARY: bool = true;
    type Ticket = ();

    #[inline]
    fn one(id: RawId) -> Self {
        id
    }

    #[inline]
    fn keep(_: u32) {}

    #[inline]
    fn ticket((): ()) -> Option<u32> {
        None
    }

    #[inline]
    fn ids(&self) -> &[RawId] {
        std::slice::from_ref(self)
    }

    #[inline]
    fn list(&mut self) -> Option<&mut Few<RawId>> {
        None
    }

    fn heap_bytes(&self) -> usize {
        0
    }
}

impl Holders for Few<RawId> {
    const PRIMARY: bool = false;
    type Ticket = u32;

    #[inline]
    fn one(id: RawId) -> Self {
        Self::One(id)
    }

    #[inline]
    fn keep(ticket: u32) -> u32 {
        ticket
    }

    #[inline]
    fn ticket(kept: u32) -> Option<u32> {
        Some(kept)
    }

    #[inline]
    fn ids(&self) -> &[RawId] {
        match self {
            Self::One(id) => std::slice::from_ref(id),
            Self::Many(ids) => ids,
        }
    }

    #[inline]
    fn list(&mut self) -> Option<&mut Few<RawId>> {
        Some(self)
    }

    fn heap_bytes(&self) -> usize {
        match self {
            Self::One(_) => 0,
            Self::Many(ids) => ids.capacity() * size_of::<RawId>(),
        }
    }
}
