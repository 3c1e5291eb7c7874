//! The public API, feature by feature.

mod unused;
mod whole_program;
