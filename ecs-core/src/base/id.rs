//! Generational entity ids.

use crate::Context;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::num::NonZeroU32;

/// An entity id without its context's type.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RawId {
    pub index: u32,
    pub generation: NonZeroU32,
}

impl RawId {
    #[inline]
    pub fn to_bits(self) -> u64 {
        u64::from(self.generation.get()) << 32 | u64::from(self.index)
    }

    #[inline]
    pub fn from_bits(bits: u64) -> Option<Self> {
        Some(Self { index: bits as u32, generation: NonZeroU32::new((bits >> 32) as u32)? })
    }

    #[inline(always)]
    pub fn typed<C>(self) -> Entity<C> {
        Entity { raw: self, context: PhantomData }
    }
}

impl fmt::Display for RawId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { index, generation } = self;
        // Only padding needs the text in one piece.
        match f.width() {
            Some(_) => f.pad(&format!("{index}v{generation}")),
            None => write!(f, "{index}v{generation}"),
        }
    }
}

/// The id of an entity in a context of type `C`. `GameEntity` is `Entity<Game>`.
///
/// An id is an index and a generation. `Display` prints it as `7v2`, as saves and the inspector do,
/// and `Debug` as `GameEntity(7v2)`. An index is reused with the next generation, so a stale id
/// never names a newer entity. An id means something only to the context that made it. Ids sort by
/// index, then by generation.
#[repr(transparent)]
pub struct Entity<C> {
    pub(crate) raw: RawId,
    context: PhantomData<fn() -> C>,
}

impl<C> Entity<C> {
    /// The id as a number: the generation in the upper half, the index in the lower.
    #[inline]
    #[must_use]
    pub fn to_bits(self) -> u64 {
        self.raw.to_bits()
    }

    /// The id that [`to_bits`](Self::to_bits) turned into `bits`.
    ///
    /// # Panics
    /// If no id has these bits, which is so when the upper half is zero.
    #[inline]
    #[must_use]
    #[track_caller]
    pub fn from_bits(bits: u64) -> Self {
        match Self::try_from_bits(bits) {
            Some(id) => id,
            None => panic!(
                "cannot make an entity id from {bits:#x}: its generation is zero; \
                 pass a result of `to_bits`, or use `try_from_bits`"
            ),
        }
    }

    /// Like [`from_bits`](Self::from_bits), but `None` if no id has these bits.
    #[inline]
    #[must_use]
    pub fn try_from_bits(bits: u64) -> Option<Self> {
        RawId::from_bits(bits).map(RawId::typed)
    }
}

impl<C> Clone for Entity<C> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for Entity<C> {}

impl<C> PartialEq for Entity<C> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl<C> Eq for Entity<C> {}

impl<C> PartialOrd for Entity<C> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<C> Ord for Entity<C> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.raw.cmp(&other.raw)
    }
}

impl<C> Hash for Entity<C> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.to_bits());
    }
}

impl<C: Context> fmt::Debug for Entity<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        AnyEntity::from(*self).fmt(f)
    }
}

impl<C> fmt::Display for Entity<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}

/// The id of an entity in a context of any type, as an [`Error`](crate::Error) carries it. It
/// prints as an [`Entity`] does; to compare the two, convert that with `into`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AnyEntity {
    pub(crate) context: &'static str,
    pub(crate) raw: RawId,
}

impl AnyEntity {
    /// The name of the context's type, such as `Game`.
    #[must_use]
    pub fn context(self) -> &'static str {
        self.context
    }

    /// The same number as [`Entity::to_bits`].
    #[must_use]
    pub fn to_bits(self) -> u64 {
        self.raw.to_bits()
    }
}

impl<C: Context> From<Entity<C>> for AnyEntity {
    fn from(id: Entity<C>) -> Self {
        Self { context: C::NAME, raw: id.raw }
    }
}

impl fmt::Debug for AnyEntity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Entity({})", self.context, self.raw)
    }
}

impl fmt::Display for AnyEntity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}
