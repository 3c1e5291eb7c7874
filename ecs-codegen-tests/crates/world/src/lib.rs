//! The contexts of a game that is split into crates.
#![deny(warnings, missing_docs, clippy::pedantic)]
#![forbid(unsafe_code, unused, unreachable_pub, unused_qualifications)]

ecs_core::context!(pub Game);
ecs_core::context!(pub Ui, local);

/// A component beside its context.
#[derive(ecs_core::Component, Debug)]
#[context(Game)]
pub struct Position(pub i32);
