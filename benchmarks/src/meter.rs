//! What is measured: this thread's CPU time, live heap bytes and allocations. Linux with glibc.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

/// Sums CPU time, so time spent waiting for a busy machine's core is not counted.
#[derive(Default)]
pub struct Stopwatch {
    nanos: i64,
    allocations: isize,
}

impl Stopwatch {
    /// Never inlined, so that a profiler can collect inside it alone.
    #[inline(never)]
    pub fn time(&mut self, work: impl FnOnce()) {
        let (allocations, start) = (ALLOCATIONS.load(Relaxed), thread_nanos());
        work();
        self.nanos += thread_nanos() - start;
        self.allocations += ALLOCATIONS.load(Relaxed) - allocations;
    }

    pub fn nanos_per(&self, units: u32) -> f64 {
        self.nanos as f64 / f64::from(units)
    }

    /// How often the timed work allocated or reallocated.
    pub fn allocations(&self) -> isize {
        self.allocations
    }
}

fn thread_nanos() -> i64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `now` is valid for the write.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut now) };
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

/// Stops malloc handing memory back to the kernel. Otherwise a sample's page faults depend on
/// what the contender before it freed.
pub fn keep_heap_warm() {
    // SAFETY: these only set malloc's tuning parameters.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
    }
}

static LIVE: AtomicIsize = AtomicIsize::new(0);
static ALLOCATIONS: AtomicIsize = AtomicIsize::new(0);

/// Bytes requested from Rust's allocator and not yet freed.
pub fn live_bytes() -> isize {
    LIVE.load(Relaxed)
}

/// A plain load and store, since a locked add would tax the timed code. Counts are therefore
/// exact only while one thread allocates.
fn count(counter: &AtomicIsize, change: isize) {
    counter.store(counter.load(Relaxed) + change, Relaxed);
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is forwarded unchanged to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(&LIVE, layout.size() as isize);
        count(&ALLOCATIONS, 1);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, ptr: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        count(&LIVE, size as isize - layout.size() as isize);
        count(&ALLOCATIONS, 1);
        // SAFETY: the caller keeps the same contract, and `ptr` came from `System`.
        unsafe { System.realloc(ptr, layout, size) }
    }

    unsafe fn dealloc(&self, ptr: *mut u8, layout: Layout) {
        count(&LIVE, -(layout.size() as isize));
        // SAFETY: the caller keeps the same contract, and `ptr` came from `System`.
        unsafe { System.dealloc(ptr, layout) }
    }
}
