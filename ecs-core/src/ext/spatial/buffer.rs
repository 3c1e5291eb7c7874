//! A slice that needs no allocation while it is short.

use std::ops::{Deref, DerefMut};

#[derive(Clone)]
pub(super) struct Buffer<T, const INLINE: usize> {
    inline: [T; INLINE],
    /// Used in place of `inline` if that is too short.
    spilled: Vec<T>,
    len: usize,
}

impl<T: Copy, const INLINE: usize> Buffer<T, INLINE> {
    #[inline(always)]
    pub fn filled(value: T, len: usize) -> Self {
        let spilled = if len > INLINE { vec![value; len] } else { Vec::new() };
        Self { inline: [value; INLINE], spilled, len }
    }
}

impl<T, const INLINE: usize> Deref for Buffer<T, INLINE> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.inline.get(..self.len).unwrap_or(&self.spilled)
    }
}

impl<T, const INLINE: usize> DerefMut for Buffer<T, INLINE> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        self.inline.get_mut(..self.len).unwrap_or(&mut self.spilled)
    }
}
