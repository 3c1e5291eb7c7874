//! A stack of known size for reading and writing deeply nested values.
//!
//! In a debug build, RON and type erasure take over 10 KiB of stack for each level of a value, and
//! the main thread on Windows has 1 MiB. Components need not be `Send`, so a thread will not do.

/// Runs `work` on this thread, with a stack that holds the deepest value that a save may have.
pub(super) fn with_large_stack<R>(work: impl FnOnce() -> R) -> R {
    // The condition is that of the dependency in `Cargo.toml`.
    #[cfg(any(
        all(target_arch = "x86_64", any(unix, windows)),
        all(target_arch = "aarch64", unix)
    ))]
    if let Ok(stack) = corosensei::stack::DefaultStack::new(16 << 20) {
        return corosensei::on_stack(stack, work);
    }
    work()
}
