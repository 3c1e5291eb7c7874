//! The public API, feature by feature.
#![allow(missing_debug_implementations)]

mod allocations;
mod commands;
mod components;
mod conveniences;
mod entities;
mod errors;
mod events;
mod groups;
mod indices;
mod keys;
mod ordinary;
mod queries;
mod scenarios;
mod schema;
mod systems;
mod traces;
mod triggers;
mod unused;
mod whole_program;
