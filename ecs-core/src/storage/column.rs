//! A `Vec` of one component type that is known only at run time.

use super::value::{OwnedValue, ValueRef, copy_value, swap_values};
use crate::ComponentInfo;
use std::alloc::{Layout, handle_alloc_error};
use std::mem;
use std::ptr::NonNull;

/// The allocation of a column. It drops no values, so it is freed even if one of them panics.
struct Buffer {
    /// Aligned for the type; dangling while there are no bytes.
    start: NonNull<u8>,
    /// How many values it has room for.
    capacity: usize,
    info: &'static ComponentInfo,
}

impl Buffer {
    fn dangling(info: &ComponentInfo) -> NonNull<u8> {
        let start = NonNull::new(std::ptr::without_provenance_mut(info.value.layout.align()));
        start.expect("alignments are not zero")
    }

    fn layout(&self, capacity: usize) -> Layout {
        let value = self.info.value.layout;
        let bytes = capacity.checked_mul(value.size());
        let layout = bytes.and_then(|bytes| Layout::from_size_align(bytes, value.align()).ok());
        layout.expect("cannot hold that many components: their size overflows")
    }

    fn resize(&mut self, capacity: usize) {
        let (old, new) = (self.layout(self.capacity), self.layout(capacity));
        let (allocator, start) = (self.info.value.allocator, self.start.as_ptr());
        // SAFETY: no size that is passed is zero, and both fit a `Layout`. A buffer with bytes came
        // from this allocator, with the layout `old`.
        let start = unsafe {
            match (old.size(), new.size()) {
                _ if old == new => start,
                (0, _) => allocator.alloc(new),
                (_, 0) => {
                    allocator.dealloc(start, old);
                    Self::dangling(self.info).as_ptr()
                }
                (_, bytes) => allocator.realloc(start, old, bytes),
            }
        };
        self.start = NonNull::new(start).unwrap_or_else(|| handle_alloc_error(new));
        self.capacity = capacity;
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        if self.capacity != 0 {
            self.resize(0);
        }
    }
}

pub(crate) struct Column {
    buffer: Buffer,
    /// The first `len` values are initialised.
    pub(super) len: usize,
}

impl Column {
    pub fn new(info: &'static ComponentInfo) -> Self {
        Self { buffer: Buffer { start: Buffer::dangling(info), capacity: 0, info }, len: 0 }
    }

    #[cfg(feature = "serde")]
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn info(&self) -> &'static ComponentInfo {
        self.buffer.info
    }

    /// The size of one value.
    #[inline(always)]
    pub(super) fn size(&self) -> usize {
        self.info().value.size()
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.buffer.capacity
    }

    pub fn bytes(&self) -> usize {
        self.capacity() * self.size()
    }

    #[inline(always)]
    pub(super) fn start(&self) -> NonNull<u8> {
        self.buffer.start
    }

    /// # Safety
    /// `row` must be at most the capacity.
    #[inline(always)]
    pub(super) unsafe fn at(&self, row: usize) -> NonNull<u8> {
        debug_assert!(row <= self.capacity());
        // SAFETY: the caller keeps the offset within the buffer.
        unsafe { self.buffer.start.add(row * self.size()) }
    }

    pub(super) fn set_capacity(&mut self, capacity: usize) {
        assert!(capacity >= self.len);
        self.buffer.resize(capacity);
    }

    pub fn shrink_to_fit(&mut self) {
        self.set_capacity(self.len);
    }

    #[inline]
    pub fn reserve(&mut self, additional: usize) {
        if additional > self.capacity() - self.len {
            let doubled = self.capacity().saturating_mul(2).max(4);
            self.set_capacity(self.len.saturating_add(additional).max(doubled));
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> ValueRef<'_> {
        assert!(row < self.len);
        // SAFETY: the row is initialised, and `self` is borrowed.
        unsafe { ValueRef::from_raw(self.at(row), self.info()) }
    }

    pub fn as_slice<T: 'static>(&self) -> &[T] {
        self.info().value.assert_is::<T>();
        // SAFETY: the first `len` values are initialised `T`s.
        unsafe { std::slice::from_raw_parts(self.start().cast().as_ptr(), self.len) }
    }

    /// # Panics
    /// If the column holds another type.
    #[cfg(feature = "serde")]
    pub fn push<T: 'static>(&mut self, value: T) {
        let mut value = Some(value);
        _ = self.try_extend(1, || value.take().ok_or(()));
    }

    /// Appends what `make` gives, `count` times or until it fails.
    ///
    /// # Panics
    /// If the column holds another type.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn try_extend<T: 'static, E>(
        &mut self,
        count: usize,
        mut make: impl FnMut() -> Result<T, E>,
    ) -> Result<(), E> {
        self.info().value.assert_is::<T>();
        for _ in 0..count {
            let value = make()?;
            self.reserve(1);
            // SAFETY: there is room for one more `T`.
            unsafe { self.start().cast::<T>().add(self.len).write(value) };
            self.len += 1;
        }
        Ok(())
    }

    #[inline]
    pub fn push_owned(&mut self, value: OwnedValue<'_>) {
        assert!(value.info() == self.info());
        self.reserve(1);
        // SAFETY: the types agree and there is room. Forgetting `value` completes the move.
        unsafe { copy_value(value.value.as_ptr(), self.at(self.len).as_ptr(), self.size()) };
        mem::forget(value);
        self.len += 1;
    }

    pub fn pop(&mut self) -> Option<OwnedValue<'_>> {
        self.len = self.len.checked_sub(1)?;
        // SAFETY: the value is initialised and no longer counted, and `self` stays borrowed.
        Some(unsafe { OwnedValue::from_raw(self.at(self.len), self.info()) })
    }

    /// Hands every value to `receiver`, first to last.
    pub fn drain(&mut self, mut receiver: impl FnMut(OwnedValue<'_>)) {
        (0..self.len / 2).for_each(|row| self.swap(row, self.len - 1 - row));
        while let Some(value) = self.pop() {
            receiver(value);
        }
    }

    #[inline(always)]
    pub fn swap(&mut self, a: usize, b: usize) {
        assert!(a < self.len && b < self.len);
        if a != b {
            // SAFETY: two different initialised rows.
            unsafe { swap_values(self.at(a).as_ptr(), self.at(b).as_ptr(), self.size()) }
        }
    }

    /// Moves all of `other`'s values to the end of this column.
    pub(super) fn append(&mut self, other: &mut Self) {
        assert!(other.info() == self.info());
        self.reserve(other.len);
        // SAFETY: the types agree and there is room. `other` no longer counts the values.
        unsafe { other.start().copy_to_nonoverlapping(self.at(self.len), other.len * self.size()) };
        self.len += mem::take(&mut other.len);
    }

    /// Appends a clone of `value`.
    ///
    /// # Panics
    /// If the type is not `Clone`.
    pub fn push_clone(&mut self, value: ValueRef<'_>) {
        assert!(value.info() == self.info());
        // SAFETY: `value` is one borrowed value of this type.
        unsafe { self.append_clones(value.value, 1) }
    }

    /// Makes this column a clone of `source`, in its own memory.
    ///
    /// # Panics
    /// If `source` has values of a type that is not `Clone`.
    pub fn clone_from(&mut self, source: &Self) {
        assert!(source.info() == self.info());
        self.clear();
        if source.len > 0 {
            // SAFETY: `source` holds that many values of this type.
            unsafe { self.append_clones(source.start(), source.len) }
        }
    }

    /// # Safety
    /// `from` must point to `count` values of this type, outside this column.
    unsafe fn append_clones(&mut self, from: NonNull<u8>, count: usize) {
        let clone = self.info().value.clone.expect("the caller has checked for `Clone`");
        self.reserve(count);
        // SAFETY: there is room for `count` more, and `len` follows the clones as they are made.
        unsafe { clone(from.as_ptr(), self.at(self.len).as_ptr(), count, &mut self.len) }
    }

    pub fn clear(&mut self) {
        let len = mem::take(&mut self.len);
        if let Some(drop) = self.info().value.drop {
            // SAFETY: the values are initialised and no longer counted.
            unsafe { drop(self.start().as_ptr(), len) }
        }
    }
}

impl Drop for Column {
    fn drop(&mut self) {
        self.clear();
    }
}
