//! The lists inside an index, which mostly have one item.

use crate::id::RawId;

/// A list that keeps a single item inline.
#[derive(Clone)]
pub(crate) enum Few<T> {
    One(T),
    Many(Vec<T>),
}

impl<T: Copy> Few<T> {
    #[inline]
    pub fn as_slice(&self) -> &[T] {
        match self {
            Self::One(item) => std::slice::from_ref(item),
            Self::Many(items) => items,
        }
    }

    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        match self {
            Self::One(item) => std::slice::from_mut(item),
            Self::Many(items) => items,
        }
    }

    /// If it needs memory, it takes that of one of `spare`.
    #[inline]
    pub fn push(&mut self, item: T, spare: &mut Vec<Vec<T>>) {
        match self {
            Self::Many(items) => items.push(item),
            Self::One(first) => {
                let mut items = spare.pop().unwrap_or_default();
                items.extend([*first, item]);
                *self = Self::Many(items);
            }
        }
    }

    /// Leaves its memory to `spare`, unless that has `limit` lists or this one is large.
    #[inline]
    pub fn recycle(self, spare: &mut Vec<Vec<T>>, limit: usize) {
        if let Self::Many(mut items) = self
            && spare.len() < limit
            && items.capacity() <= 64
        {
            items.clear();
            spare.push(items);
        }
    }

    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::One(_) => 0,
            Self::Many(items) => items.capacity() * size_of::<T>(),
        }
    }
}

/// The entities that have one key: just one for a primary key. Never empty.
pub(crate) trait Holders: Clone + 'static {
    const PRIMARY: bool;

    fn one(id: RawId) -> Self;
    fn ids(&self) -> &[RawId];
    /// The list behind them, unless the key is primary.
    fn list(&mut self) -> Option<&mut Few<RawId>>;
    fn heap_bytes(&self) -> usize;
}

impl Holders for RawId {
    const PRIMARY: bool = true;

    #[inline]
    fn one(id: RawId) -> Self {
        id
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

    #[inline]
    fn one(id: RawId) -> Self {
        Self::One(id)
    }

    #[inline]
    fn ids(&self) -> &[RawId] {
        self.as_slice()
    }

    #[inline]
    fn list(&mut self) -> Option<&mut Few<RawId>> {
        Some(self)
    }

    fn heap_bytes(&self) -> usize {
        Few::heap_bytes(self)
    }
}
