//! A program written against 0.1.0, which uses every attribute and each kind of generated method.
//!
//! `cargo semver-checks` cannot see what the macros accept and generate, so this guards it. **Never
//! edit these files to make a change pass.** A later release gets a folder of its own.
//!
//! A release may change the order of iteration, so nothing here depends on it.
#![allow(deprecated, missing_docs, missing_debug_implementations)]

mod accessors;
mod components;
mod lookups;
mod reactions;
mod saves;
mod systems;

fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}
