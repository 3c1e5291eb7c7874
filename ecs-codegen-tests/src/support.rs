//! What the test programs share: catching panics, recording calls, and reading settings.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::{Arc, Mutex, Once};

/// The message that `action` panics with.
#[track_caller]
pub fn panic_of<R>(action: impl FnOnce() -> R) -> String {
    let payload = panic::catch_unwind(AssertUnwindSafe(action)).err().expect("it did not panic");
    let text = payload.downcast_ref::<&str>().map(ToString::to_string);
    text.or(payload.downcast_ref().cloned()).expect("the panic has no message")
}

/// Asserts that `action` panics with a message that contains `expected`.
#[track_caller]
pub fn assert_panics<R>(expected: &str, action: impl FnOnce() -> R) {
    let message = panic_of(action);
    assert!(message.contains(expected), "no {expected:?} in: {message}");
}

/// A file and a line in it.
pub type Place = (String, u32);

/// The message that `action` panics with on this thread, and where the panic points.
#[track_caller]
pub fn located_panic_of<R>(action: impl FnOnce() -> R) -> (String, Place) {
    thread_local!(static CAUGHT: RefCell<Option<Option<Place>>> = const { RefCell::new(None) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            CAUGHT.with_borrow_mut(|caught| match caught {
                Some(place) => *place = info.location().map(|at| (at.file().into(), at.line())),
                None => usual(info),
            });
        }));
    });
    CAUGHT.set(Some(None));
    let message = panic_of(action);
    (message, CAUGHT.take().flatten().expect("the panic began on another thread"))
}

/// Asserts that `action`, which is on the caller's line, panics there with all of `words`.
#[track_caller]
pub fn refuses<R>(words: &[&str], action: impl FnOnce() -> R) {
    let (message, place) = located_panic_of(action);
    let caller = Location::caller();
    for word in words {
        assert!(message.contains(word), "no {word:?} in: {message}");
    }
    assert_eq!(place, (caller.file().into(), caller.line()), "{message}");
}

/// The whole number in an environment variable, or `default` if that is not set.
pub fn setting(name: &str, default: u64) -> u64 {
    let Ok(text) = std::env::var(name) else { return default };
    text.replace('_', "").parse().unwrap_or_else(|_| panic!("{name} must be a number: `{text}`"))
}

/// A list that closures share.
#[derive(Debug)]
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    /// An empty list.
    #[expect(clippy::new_without_default)]
    pub fn new() -> Self {
        Self(Arc::default())
    }

    /// A function that appends to it.
    pub fn writer(&self) -> impl Fn(T) + use<T> {
        let list = Arc::clone(&self.0);
        move |item| list.lock().unwrap().push(item)
    }

    /// Empties the list, and returns what it held.
    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// How many writers are left.
    pub fn writers(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}
