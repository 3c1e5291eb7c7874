//! How a bucket keeps its key: as it is or, if it is a short `String`, as two words. Those are
//! compared without following a pointer, and copied without allocating.

use std::any::TypeId;
use std::borrow::Borrow;
use std::hash::{Hash, Hasher};

/// A string of up to 15 bytes. Two are equal exactly when their strings are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Spelling(u64, u64);

impl Spelling {
    /// The parts that are read overlap, and the length tells how far.
    #[inline(always)]
    fn new(bytes: &[u8]) -> Option<Self> {
        let (len, word, half) = (bytes.len(), u64::from_le_bytes, u32::from_le_bytes);
        let (head, tail) = match len {
            16.. => return None,
            8.. => (word(*bytes.first_chunk()?), word(*bytes.last_chunk()?) >> 8),
            4.. => (half(*bytes.first_chunk()?).into(), half(*bytes.last_chunk()?).into()),
            1.. => (half([bytes[0], bytes[len / 2], bytes[len - 1], 0]).into(), 0),
            0 => (0, 0),
        };
        Some(Self(head, tail | (len as u64) << 56))
    }
}

impl Hash for Spelling {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(u128::from(self.1) << 64 | u128::from(self.0));
    }
}

/// Gets at the bytes of whatever a `String` is borrowed as, since that must hash as a `str` does:
/// the bytes, then an end mark. Anything else is not spelled, and so can equal only a long key.
enum Speller {
    Fresh,
    Open(Spelling),
    Ended(Spelling),
    Failed,
}

impl Hasher for Speller {
    #[inline(always)]
    fn write(&mut self, bytes: &[u8]) {
        *self = match self {
            Self::Fresh => Spelling::new(bytes).map_or(Self::Failed, Self::Open),
            _ => Self::Failed,
        };
    }

    #[inline(always)]
    fn write_u8(&mut self, byte: u8) {
        *self = match (&*self, byte) {
            (&Self::Open(spelling), 0xff) => Self::Ended(spelling),
            _ => Self::Failed,
        };
    }

    fn finish(&self) -> u64 {
        0
    }
}

/// Whether keys of type `K` are kept as [`Text`]. `TypeId`s cannot be compared during compilation,
/// so this also admits types that only look like a `String`. None of their keys is spelled.
pub(super) const fn is_text<K>() -> bool {
    size_of::<K>() == size_of::<String>() && std::mem::needs_drop::<K>()
}

/// What stands for a key of type `K` in a bucket.
pub(crate) trait Kept<K>: Clone + 'static {
    fn spell<Q: Hash + ?Sized>(key: &Q) -> Option<Spelling>;
    fn new(key: &K, spelling: Option<Spelling>) -> Self;
    fn is<Q: Eq + ?Sized>(&self, key: &Q, spelling: Option<Spelling>) -> bool
    where
        K: Borrow<Q>;
    /// The key, unless it was spelled.
    fn whole(&self) -> Option<&K>;
}

impl<K: Clone + 'static> Kept<K> for K {
    #[inline(always)]
    fn spell<Q: Hash + ?Sized>(_: &Q) -> Option<Spelling> {
        None
    }

    #[inline(always)]
    fn new(key: &K, _: Option<Spelling>) -> K {
        key.clone()
    }

    #[inline(always)]
    fn is<Q: Eq + ?Sized>(&self, key: &Q, _: Option<Spelling>) -> bool
    where
        K: Borrow<Q>,
    {
        self.borrow() == key
    }

    #[inline(always)]
    fn whole(&self) -> Option<&K> {
        Some(self)
    }
}

#[derive(Clone)]
pub(crate) enum Text<K> {
    Short(Spelling),
    Long(K),
}

impl<K: Clone + 'static> Kept<K> for Text<K> {
    #[inline(always)]
    fn spell<Q: Hash + ?Sized>(key: &Q) -> Option<Spelling> {
        let mut speller = Speller::Fresh;
        if TypeId::of::<K>() == TypeId::of::<String>() {
            key.hash(&mut speller);
        }
        if let Speller::Ended(spelling) = speller { Some(spelling) } else { None }
    }

    #[inline(always)]
    fn new(key: &K, spelling: Option<Spelling>) -> Self {
        spelling.map_or_else(|| Self::Long(key.clone()), Self::Short)
    }

    #[inline(always)]
    fn is<Q: Eq + ?Sized>(&self, key: &Q, spelling: Option<Spelling>) -> bool
    where
        K: Borrow<Q>,
    {
        match (spelling, self) {
            (Some(spelling), Self::Short(kept)) => *kept == spelling,
            (None, Self::Long(kept)) => kept.borrow() == key,
            _ => false,
        }
    }

    #[inline(always)]
    fn whole(&self) -> Option<&K> {
        if let Self::Long(key) = self { Some(key) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    fn spell(text: &str) -> Option<Spelling> {
        <Text<String> as Kept<String>>::spell(text)
    }

    #[test]
    fn every_byte_and_the_length_count() {
        let mut seen = HashSet::new();
        for len in 0..16 {
            for zeros_and_ones in 0..1_u32 << len {
                let bit = |at: u32| char::from((zeros_and_ones >> at & 1) as u8);
                let text: String = (0..len).map(bit).collect();
                assert!(seen.insert(spell(&text).expect("it is short")), "{text:?}");
            }
        }
    }

    #[test]
    fn only_short_strings_are_spelled() {
        assert_eq!(spell("sixteen letters."), None);
        assert_eq!(<Text<Vec<u8>> as Kept<Vec<u8>>>::spell(&b"ab"[..]), None);
        assert_eq!(size_of::<Text<String>>(), size_of::<String>());
    }
}
