//! The public API, feature by feature.

mod traces;
mod unused;
mod whole_program;
