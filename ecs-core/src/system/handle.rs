//! What stands for one system, whatever its name.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// Stands for one system or feature, wherever it is nested and whatever shares its name.
/// [`SystemInfo::handle`](crate::SystemInfo::handle) gives it.
#[derive(Clone, Debug)]
pub struct SystemHandle(pub(super) Arc<str>);

impl PartialEq for SystemHandle {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for SystemHandle {}

impl Hash for SystemHandle {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}
