//! A journal's copy of one component's values, as they were at the last drain.

use crate::storage::SparseMap;
use std::ops::Deref;

/// The longest value that needs no allocation of its own.
const INLINE: usize = 22;

/// One encoded value.
pub(super) enum Kept {
    Inline(u8, [u8; INLINE]),
    Boxed(Box<[u8]>),
}

impl From<&[u8]> for Kept {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        if bytes.len() > INLINE {
            return Self::Boxed(bytes.into());
        }
        let mut inline = [0; INLINE];
        inline[..bytes.len()].copy_from_slice(bytes);
        Self::Inline(bytes.len() as u8, inline)
    }
}

impl Kept {
    /// Takes another value, in the same memory if it is as long.
    #[inline]
    pub fn set(&mut self, new: &[u8]) {
        match self {
            Self::Inline(len, bytes) if new.len() <= INLINE => {
                *len = new.len() as u8;
                bytes[..new.len()].copy_from_slice(new);
            }
            Self::Boxed(bytes) if new.len() == bytes.len() => bytes.copy_from_slice(new),
            _ => *self = new.into(),
        }
    }
}

impl Deref for Kept {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Inline(len, bytes) => &bytes[..usize::from(*len)],
            Self::Boxed(bytes) => bytes,
        }
    }
}

/// By entity index. The order of its rows decides nothing.
pub(super) type Shadow = SparseMap<Kept>;
