//! The public API, feature by feature.
#![allow(missing_debug_implementations)]

mod allocations;
mod beside_a_loop;
mod bundles;
mod commands;
mod components;
mod entities;
mod errors;
mod events;
mod groups;
mod index_keys;
mod indices;
mod layout;
mod macro_attributes;
mod macro_hygiene;
mod macro_instances;
mod macro_lints;
#[cfg(feature = "serde")]
mod prefab_files;
mod prefabs;
mod queries;
mod relations;
mod requirements;
mod schema;
mod shorthands;
mod systems;
mod traces;
mod triggers;
mod variants;
mod watched_loops;
mod whole_program;
