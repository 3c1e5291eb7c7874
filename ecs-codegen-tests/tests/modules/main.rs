//! Messages, the hierarchy and the resource cache, through the public API.

mod hierarchy;
#[cfg(feature = "serde")]
mod hierarchy_files;
mod hierarchy_model;
mod messages;
mod resources;

use std::panic::{AssertUnwindSafe, catch_unwind};

/// The message of the panic that `action` must end in.
fn panic_of<R>(action: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(action)).err().expect("it panics");
    let text = payload.downcast_ref::<&str>().map(ToString::to_string);
    text.or_else(|| payload.downcast_ref::<String>().cloned()).unwrap()
}
