//! A facade that renames and re-exports `ecs-core`.
#![deny(warnings, missing_docs, clippy::pedantic)]
#![forbid(unsafe_code, unused, unreachable_pub, unused_qualifications)]

pub use ecs;

ecs::context!(
    /// What is heard.
    pub Audio, crate = ecs
);

/// How loud a sound is.
#[derive(ecs::Component, Debug)]
#[context(Audio)]
#[component(crate = ecs)]
pub struct Volume(pub u8);
