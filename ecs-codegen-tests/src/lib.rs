//! Tests of `ecs-core` through its public and generated API.

#[cfg(doctest)]
mod manual;
pub mod replay;
pub mod support;
