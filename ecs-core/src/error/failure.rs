//! Systems that fail.

use std::error::Error;
use std::fmt;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// Why a system failed. `?` makes one from any error that is `Send + Sync`, and `into` from a
/// string. It dereferences to that error, for `downcast_ref`.
///
/// Two are equal if they print the same.
#[derive(Clone)]
pub struct Failure(Arc<dyn Error + Send + Sync>);

impl<E> From<E> for Failure
where
    Box<dyn Error + Send + Sync>: From<E>,
{
    #[cold]
    fn from(error: E) -> Self {
        Self(Box::from(error).into())
    }
}

impl Deref for Failure {
    type Target = dyn Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl PartialEq for Failure {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for Failure {}
impl UnwindSafe for Failure {}
impl RefUnwindSafe for Failure {}

/// What a function that is a system may return.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "return nothing, or `Result<(), E>` with an error that is `Send + Sync`, such as `ecs_core::Failure`"
)]
pub trait Outcome {
    /// Whether it may be an error.
    const CAN_FAIL: bool = false;

    /// The same as a result.
    fn into_result(self) -> Result<(), Failure>;
}

impl Outcome for () {
    #[inline(always)]
    fn into_result(self) -> Result<(), Failure> {
        Ok(())
    }
}

impl<E: Into<Failure>> Outcome for Result<(), E> {
    const CAN_FAIL: bool = true;

    #[inline]
    fn into_result(self) -> Result<(), Failure> {
        self.map_err(E::into)
    }
}

/// Names the type `!`, which a closure returns if all it does is panic.
pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

impl Outcome for <fn() -> ! as Returns>::Output {
    fn into_result(self) -> Result<(), Failure> {
        self
    }
}
