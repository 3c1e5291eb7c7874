//! The inside of the public handles: which context each belongs to, and whether any is left.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

/// A context's identity.
#[derive(Default)]
pub(crate) struct ContextToken {
    /// A handle has ended since the last sweep, or something else waits for the next.
    sweep_requested: AtomicBool,
    /// Callbacks' commands are being applied. This is kept here so that it is cleared even if user
    /// code has meanwhile swapped the context for another.
    pub applying: AtomicBool,
    pub origin: crate::base::origin::Origin,
}

impl ContextToken {
    pub fn request_sweep(&self) {
        self.sweep_requested.store(true, Ordering::Release);
    }

    #[inline]
    pub fn take_sweep_request(&self) -> bool {
        self.sweep_requested.load(Ordering::Relaxed)
            && self.sweep_requested.swap(false, Ordering::Acquire)
    }
}

struct HandleState {
    token: Arc<ContextToken>,
    key: usize,
    /// Whether the context must hear when it ends.
    watched: bool,
}

impl Drop for HandleState {
    fn drop(&mut self) {
        if self.watched {
            self.token.request_sweep();
        }
    }
}

/// Names one watcher of one context.
#[derive(Clone)]
pub(crate) struct Handle(Arc<HandleState>);

/// Tells the context whether any clone of a handle is left. For the default one, none is.
#[derive(Default)]
pub(crate) struct WeakHandle(Weak<HandleState>);

impl Handle {
    pub fn new(token: &Arc<ContextToken>, key: usize) -> Self {
        Self(Arc::new(HandleState { token: Arc::clone(token), key, watched: true }))
    }

    /// For something that outlives its handles.
    pub fn unwatched(token: &Arc<ContextToken>, key: usize) -> Self {
        Self(Arc::new(HandleState { token: Arc::clone(token), key, watched: false }))
    }

    pub fn downgrade(&self) -> WeakHandle {
        WeakHandle(Arc::downgrade(&self.0))
    }

    #[inline]
    pub fn is_of(&self, token: &Arc<ContextToken>) -> bool {
        Arc::ptr_eq(&self.0.token, token)
    }

    /// Where the context keeps the watcher.
    ///
    /// # Panics
    /// If `token` is another context's.
    #[inline]
    #[track_caller]
    pub fn key(&self, token: &Arc<ContextToken>, what: &'static str) -> usize {
        if !self.is_of(token) {
            foreign(what);
        }
        self.0.key
    }
}

impl PartialEq for Handle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.token, &other.0.token) && self.0.key == other.0.key
    }
}

#[cold]
#[track_caller]
fn foreign(what: &str) -> ! {
    panic!(
        "cannot use this {what} here: it belongs to another context; pass the one that it was made for"
    )
}

impl WeakHandle {
    pub fn has_ended(&self) -> bool {
        self.0.strong_count() == 0
    }

    pub fn upgrade(&self) -> Option<Handle> {
        self.0.upgrade().map(Handle)
    }
}
