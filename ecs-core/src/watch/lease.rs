//! What ties a handle to its context, and tells the context when the last one is gone.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

/// A context's identity.
#[derive(Default)]
pub(crate) struct Tie {
    /// A lease has ended since the last sweep, or something else waits for the next.
    lapsed: AtomicBool,
    /// Callbacks' commands are being applied, or messages delivered. These are kept here so that
    /// they are cleared even if user code has meanwhile swapped the context for another.
    pub applying: AtomicBool,
    pub delivering: AtomicBool,
    pub origin: crate::base::origin::Origin,
}

impl Tie {
    pub fn request_sweep(&self) {
        self.lapsed.store(true, Ordering::Release);
    }

    #[inline]
    pub fn take_lapsed(&self) -> bool {
        self.lapsed.load(Ordering::Relaxed) && self.lapsed.swap(false, Ordering::Acquire)
    }
}

struct Term {
    tie: Arc<Tie>,
    key: usize,
    /// Whether the context must hear when it ends.
    watched: bool,
}

impl Drop for Term {
    fn drop(&mut self) {
        if self.watched {
            self.tie.request_sweep();
        }
    }
}

/// The inside of a handle.
#[derive(Clone)]
pub(crate) struct Lease(Arc<Term>);

/// The context's side of a lease. The default one has ended.
#[derive(Default)]
pub(crate) struct Tenancy(Weak<Term>);

impl Lease {
    pub fn new(tie: &Arc<Tie>, key: usize) -> Self {
        Self(Arc::new(Term { tie: Arc::clone(tie), key, watched: true }))
    }

    /// For something that outlives its handles.
    pub fn unwatched(tie: &Arc<Tie>, key: usize) -> Self {
        Self(Arc::new(Term { tie: Arc::clone(tie), key, watched: false }))
    }

    pub fn tenancy(&self) -> Tenancy {
        Tenancy(Arc::downgrade(&self.0))
    }

    /// Where the context keeps what this leases.
    ///
    /// # Panics
    /// If `tie` is another context's.
    #[inline]
    #[track_caller]
    pub fn key(&self, tie: &Arc<Tie>, what: &'static str) -> usize {
        if !Arc::ptr_eq(&self.0.tie, tie) {
            foreign(what);
        }
        self.0.key
    }
}

impl PartialEq for Lease {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.tie, &other.0.tie) && self.0.key == other.0.key
    }
}

#[cold]
#[track_caller]
fn foreign(what: &str) -> ! {
    panic!(
        "cannot use this {what} here: it belongs to another context; pass the one that it was made for"
    )
}

impl Tenancy {
    pub fn has_ended(&self) -> bool {
        self.0.strong_count() == 0
    }

    pub fn renew(&self) -> Option<Lease> {
        self.0.upgrade().map(Lease)
    }
}
