//! Tells one context, or one command buffer, from every other.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Goes into an id, so that using the id elsewhere is noticed. Each default value is a new one.
/// It can only be compared, so it reaches no order and no output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Origin(u64);

impl std::fmt::Debug for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Origin")
    }
}

impl Default for Origin {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Relaxed))
    }
}

impl Origin {
    /// # Panics
    /// If `context` is not this one.
    #[track_caller]
    pub fn check(self, context: Self, what: &str) {
        assert!(
            self == context,
            "cannot remove this {what} here: it belongs to another context; \
             pass the one that it was made for"
        );
    }
}
