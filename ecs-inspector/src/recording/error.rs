//! Why a recording could not be made, read, written or compared.

use std::fmt;

/// Why a [`Recording`](crate::Recording) could not be made, read, written or compared. It prints
/// the cause.
#[derive(Clone, Debug)]
pub struct RecordingError(String);

impl RecordingError {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self(cause.to_string())
    }
}

impl fmt::Display for RecordingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for RecordingError {}
