//! Catching panics, and recording what callbacks are told.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe, Location};
use std::sync::{Arc, Mutex, Once};

type Place = (String, u32);

/// The message that `action` panics with, and where the panic points.
pub fn panic_of<R>(action: impl FnOnce() -> R) -> (String, Place) {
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
    let result = panic::catch_unwind(AssertUnwindSafe(|| drop(action())));
    let place = CAUGHT.take().flatten();
    let payload = result.expect_err("it should have panicked");
    let text = payload.downcast_ref::<&str>().map(ToString::to_string);
    (text.or(payload.downcast_ref().cloned()).unwrap(), place.unwrap())
}

/// Asserts that `action`, which is on the caller's line, panics there with all of `words`.
#[track_caller]
pub fn refuses<R>(words: &[&str], action: impl FnOnce() -> R) {
    let ((message, place), caller) = (panic_of(action), Location::caller());
    for word in words {
        assert!(message.contains(word), "no {word:?} in: {message}");
    }
    assert_eq!(place, (caller.file().into(), caller.line()), "{message}");
}

/// A list that closures share.
pub struct Log<T>(Arc<Mutex<Vec<T>>>);

impl<T> Log<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    /// A function that appends to it.
    pub fn writer(&self) -> impl Fn(T) + use<T> {
        let list = Arc::clone(&self.0);
        move |item| list.lock().unwrap().push(item)
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().unwrap())
    }

    /// How many writers are left.
    pub fn writers(&self) -> usize {
        Arc::strong_count(&self.0) - 1
    }
}
