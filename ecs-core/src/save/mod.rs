//! Save files, checksums and differences.

pub(crate) mod id;
