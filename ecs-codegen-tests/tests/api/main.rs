//! The public API, feature by feature.

mod whole_program;
