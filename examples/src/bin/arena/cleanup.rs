//! Cleanup: at the end of a step, the dead and the step's orders go.

use crate::components::*;
use ecs_core::prelude::*;

/// These systems are generated from each `#[component(cleanup = ..)]`.
pub fn feature() -> Feature<Contexts> {
    Feature::new("cleanup")
        .add_named("game", GameContext::cleanup_systems())
        .add_named("orders", InputContext::cleanup_systems())
}
