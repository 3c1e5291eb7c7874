//! Component values whose type is known only at run time.

use crate::ComponentInfo;
use std::alloc::{self, GlobalAlloc, Layout};
use std::any::TypeId;
use std::fmt;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit, needs_drop};
use std::ptr::{self, NonNull};

/// Clones `count` values from the first pointer to the second, counting them in the last argument.
type CloneFn = unsafe fn(*const u8, *mut u8, usize, &mut usize);

/// How to move, drop and clone one type.
#[derive(Clone, Copy)]
pub(crate) struct ValueType {
    id: TypeId,
    pub(super) layout: Layout,
    /// Drops a run of values; `None` if that does nothing.
    pub(super) drop: Option<unsafe fn(*mut u8, usize)>,
    pub(super) clone: Option<CloneFn>,
    /// Where its columns get their memory.
    pub(super) allocator: &'static (dyn GlobalAlloc + Sync),
}

/// The program's global allocator.
struct Global;

// SAFETY: each call goes unchanged to the global allocator, whose contract is the same.
unsafe impl GlobalAlloc for Global {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: see the impl.
        unsafe { alloc::alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        // SAFETY: see the impl.
        unsafe { alloc::dealloc(start, layout) }
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: see the impl.
        unsafe { alloc::realloc(start, layout, bytes) }
    }
}

/// `T`'s `Clone`, if it has one.
#[derive(Debug)]
pub struct Cloner<T>(Option<CloneFn>, PhantomData<fn(T) -> T>);

impl<T> Cloner<T> {
    pub(crate) const NONE: Self = Self(None, PhantomData);
}

impl<T: Clone> Cloner<T> {
    pub(crate) const CLONE: Self = Self(Some(clone_run::<T>), PhantomData);
}

/// # Safety
/// `from` must point to `count` values of `T`, and `to` to separate room for as many.
unsafe fn clone_run<T: Clone>(from: *const u8, to: *mut u8, count: usize, done: &mut usize) {
    // SAFETY: the caller vouches for both runs.
    let (from, to) = unsafe {
        (
            &*ptr::slice_from_raw_parts(from.cast::<T>(), count),
            &mut *ptr::slice_from_raw_parts_mut(to.cast::<MaybeUninit<T>>(), count),
        )
    };
    clone_slice(from, to, done);
}

/// Takes slices so that the optimiser knows they are disjoint, and emits `memcpy` for plain data.
#[inline(never)]
fn clone_slice<T: Clone>(from: &[T], to: &mut [MaybeUninit<T>], done: &mut usize) {
    let mut row = 0;
    while row < from.len() && row < to.len() {
        to[row] = MaybeUninit::new(from[row].clone());
        row += 1;
        *done += 1;
    }
}

/// # Safety
/// `values` must point to `count` values of `T` that are not used again.
unsafe fn drop_run<T>(values: *mut u8, count: usize) {
    // SAFETY: the caller gives the values up.
    unsafe { ptr::drop_in_place(ptr::slice_from_raw_parts_mut(values.cast::<T>(), count)) }
}

impl ValueType {
    pub const fn of<T: 'static>(cloner: Cloner<T>) -> Self {
        Self {
            id: TypeId::of::<T>(),
            layout: Layout::new::<T>(),
            drop: if needs_drop::<T>() { Some(drop_run::<T>) } else { None },
            clone: cloner.0,
            allocator: &Global,
        }
    }

    pub const fn allocated_by(self, allocator: &'static (dyn GlobalAlloc + Sync)) -> Self {
        Self { allocator, ..self }
    }

    #[inline]
    pub fn id(&self) -> TypeId {
        self.id
    }

    #[inline(always)]
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    #[inline]
    pub fn needs_drop(&self) -> bool {
        self.drop.is_some()
    }

    pub fn is_clone(&self) -> bool {
        self.clone.is_some()
    }

    #[inline]
    #[track_caller]
    pub(super) fn assert_is<T: 'static>(&self) {
        assert!(self.id() == TypeId::of::<T>(), "a value was asked for as the wrong type");
    }
}

/// Copies one value. Common sizes get a fixed-size move in place of a call to `memmove`.
///
/// # Safety
/// Both pointers must be valid for `size` bytes. They may be equal.
#[inline(always)]
pub(super) unsafe fn copy_value(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: each arm touches exactly the `size` bytes that the caller vouches for.
    unsafe {
        match size {
            4..=8 => copy_ends::<4>(from, to, size),
            9..=16 => copy_ends::<8>(from, to, size),
            0 => {}
            17..=32 => copy_ends::<16>(from, to, size),
            1 => copy_ends::<1>(from, to, 1),
            _ => ptr::copy(from, to, size),
        }
    }
}

/// Copies the first and the last `N` bytes, which overlap unless `size` is `2 * N`.
///
/// # Safety
/// Both pointers must be valid for `size` bytes, and `size` within `N..=2 * N`.
#[inline(always)]
unsafe fn copy_ends<const N: usize>(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: both ends lie within `size` bytes. `MaybeUninit` has alignment 1 here, and keeps
    // padding and pointers as they are.
    unsafe {
        let head = *from.cast::<MaybeUninit<[u8; N]>>();
        let tail = *from.add(size - N).cast::<MaybeUninit<[u8; N]>>();
        *to.cast() = head;
        *to.add(size - N).cast() = tail;
    }
}

/// Exchanges two values.
///
/// # Safety
/// Both pointers must be valid for `size` bytes, and must not overlap.
#[inline(always)]
pub(super) unsafe fn swap_values(a: *mut u8, b: *mut u8, size: usize) {
    // SAFETY: each arm touches exactly the `size` bytes that the caller vouches for.
    unsafe {
        match size {
            4..=8 => swap_ends::<4>(a, b, size),
            9..=16 => swap_ends::<8>(a, b, size),
            0 => {}
            17..=32 => swap_ends::<16>(a, b, size),
            _ => swap_bytes(a, b, size),
        }
    }
}

/// # Safety
/// As for `swap_values`, and `size` must be within `N..=2 * N`.
#[inline(always)]
unsafe fn swap_ends<const N: usize>(a: *mut u8, b: *mut u8, size: usize) {
    // SAFETY: as in `copy_ends`. Both ends of `a` are read before either is written.
    unsafe {
        let head = *a.cast::<MaybeUninit<[u8; N]>>();
        let tail = *a.add(size - N).cast::<MaybeUninit<[u8; N]>>();
        copy_ends::<N>(b, a, size);
        *b.cast() = head;
        *b.add(size - N).cast() = tail;
    }
}

/// # Safety
/// As for `swap_values`.
#[inline(never)]
unsafe fn swap_bytes(a: *mut u8, b: *mut u8, size: usize) {
    // SAFETY: the caller vouches for both.
    unsafe { ptr::swap_nonoverlapping(a.cast::<MaybeUninit<u8>>(), b.cast(), size) }
}

/// A borrowed component value. `Debug` shows the value if it can, and else the type's name.
#[derive(Clone, Copy)]
pub(crate) struct ValueRef<'a> {
    pub(super) value: NonNull<u8>,
    info: &'static ComponentInfo,
    borrow: PhantomData<&'a ()>,
}

impl<'a> ValueRef<'a> {
    /// # Safety
    /// `value` must point to a value of `info`'s type that nothing writes during `'a`.
    #[inline]
    pub(super) unsafe fn from_raw(value: NonNull<u8>, info: &'static ComponentInfo) -> Self {
        Self { value, info, borrow: PhantomData }
    }

    #[inline]
    pub fn new<T: 'static>(value: &'a T, info: &'static ComponentInfo) -> Self {
        info.value.assert_is::<T>();
        Self { value: NonNull::from(value).cast(), info, borrow: PhantomData }
    }

    pub fn info(self) -> &'static ComponentInfo {
        self.info
    }

    /// Hands a clone to `receiver`. One of ordinary size is made on the stack.
    ///
    /// # Panics
    /// If the type is not `Clone`.
    #[inline]
    pub fn with_clone<R>(self, receiver: impl FnOnce(OwnedValue<'_>) -> R) -> R {
        #[repr(align(16))]
        struct Room(#[expect(dead_code, reason = "it gives the size")] [u8; 256]);

        let ValueType { layout, clone, .. } = self.info.value;
        let (mut room, mut column) = (MaybeUninit::<Room>::uninit(), None);
        receiver(if layout.size() > size_of::<Room>() || layout.align() > align_of::<Room>() {
            let column = column.insert(super::Column::new(self.info));
            column.push_clone(self);
            column.pop().expect("it has just been pushed")
        } else {
            let (clone, to) = (clone.expect("the caller has checked"), NonNull::from(&mut room));
            // SAFETY: the type fits `room`, which then holds a value that nothing else owns. The
            // receiver takes any lifetime, so it cannot keep the pointer.
            unsafe {
                clone(self.value.as_ptr(), to.cast().as_ptr(), 1, &mut 0);
                OwnedValue::from_raw(to.cast(), self.info)
            }
        })
    }

    /// # Panics
    /// If the value is not a `T`.
    #[inline]
    pub fn expect<T: 'static>(self) -> &'a T {
        self.info.value.assert_is::<T>();
        // SAFETY: the value is a `T`, borrowed for `'a`.
        unsafe { self.value.cast().as_ref() }
    }
}

impl fmt::Debug for ValueRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.info.printer {
            Some(printer) => printer.0(*self).fmt(f),
            None => f.write_str(self.info.type_name),
        }
    }
}

/// An owned component value in memory that is borrowed for `'a`. Dropping it drops the value.
pub(crate) struct OwnedValue<'a> {
    pub(super) value: NonNull<u8>,
    info: &'static ComponentInfo,
    borrow: PhantomData<&'a mut ()>,
}

impl OwnedValue<'_> {
    /// # Safety
    /// `value` must point to a value of `info`'s type, which the result owns from here on.
    #[inline]
    pub(super) unsafe fn from_raw(value: NonNull<u8>, info: &'static ComponentInfo) -> Self {
        Self { value, info, borrow: PhantomData }
    }

    /// Hands `value` to `receiver` with its type erased.
    #[inline]
    pub fn with<C, T, R>(
        declared: &'static crate::storage::component::Declared<C, T>,
        value: T,
        receiver: impl FnOnce(OwnedValue<'_>) -> R,
    ) -> R {
        let mut value = ManuallyDrop::new(value);
        // SAFETY: `declared` describes `T`, and `ManuallyDrop` gives up ownership. The receiver
        // takes any lifetime, so it cannot keep the pointer.
        receiver(unsafe { OwnedValue::from_raw(NonNull::from(&mut value).cast(), &declared.info) })
    }

    #[inline]
    pub fn info(&self) -> &'static ComponentInfo {
        self.info
    }

    #[inline]
    pub fn as_ref(&self) -> ValueRef<'_> {
        // SAFETY: `self` owns the value and is borrowed.
        unsafe { ValueRef::from_raw(self.value, self.info) }
    }

    /// # Panics
    /// If the value is not a `T`.
    pub fn expect_mut<T: 'static>(&mut self) -> &mut T {
        self.info.value.assert_is::<T>();
        // SAFETY: the value is a `T`, which `self` owns and is borrowed for.
        unsafe { self.value.cast().as_mut() }
    }

    /// # Panics
    /// If the value is not a `T`.
    pub fn take<T: 'static>(self) -> T {
        self.info.value.assert_is::<T>();
        // SAFETY: the value is a `T`, and `ManuallyDrop` keeps it from being dropped here too.
        unsafe { ManuallyDrop::new(self).value.cast().read() }
    }
}

impl Drop for OwnedValue<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(drop) = self.info.value.drop {
            // SAFETY: `self` owns one value of this type.
            unsafe { drop(self.value.as_ptr(), 1) }
        }
    }
}
