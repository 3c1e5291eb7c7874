//! Finishing an operation after user code has panicked in it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Holds the first panic of an operation until the context is consistent again.
#[derive(Default)]
#[must_use = "call `resume`, or a panic is lost"]
pub(crate) struct Panics(Option<Box<dyn Any + Send>>);

impl Panics {
    /// Runs `user_code`; `None` if it panicked.
    #[inline]
    pub fn run<R>(&mut self, user_code: impl FnOnce() -> R) -> Option<R> {
        match catch_unwind(AssertUnwindSafe(user_code)) {
            Ok(result) => Some(result),
            Err(payload) => {
                self.hold(payload);
                None
            }
        }
    }

    #[cold]
    fn hold(&mut self, mut payload: Box<dyn Any + Send>) {
        if self.0.is_none() {
            self.0 = Some(payload);
            return;
        }
        // A payload's `Drop` is user code too, and so is that of the payload that it panics with.
        for _ in 0..4 {
            let Err(next) = catch_unwind(AssertUnwindSafe(|| drop(payload))) else { return };
            payload = next;
        }
        std::mem::forget(payload);
    }

    #[inline]
    pub fn drop<T>(&mut self, value: T) {
        self.run(|| drop(value));
    }

    #[inline]
    pub fn any(&self) -> bool {
        self.0.is_some()
    }

    #[inline]
    pub fn resume(self) {
        if let Some(payload) = self.0 {
            resume_unwind(payload);
        }
    }

    /// For a `Drop` impl, where a second panic would abort the process.
    pub fn resume_unless_unwinding(self) {
        if !std::thread::panicking() {
            self.resume();
        }
    }
}
