//! Cleanup: at the end of a frame, the dead and the frame's orders go.

use crate::components::{Contexts, GameContext, InputContext};
use ecs_core::prelude::*;

/// These systems are generated from each `#[component(cleanup = ..)]`.
pub fn feature() -> Feature<Contexts> {
    Feature::new("cleanup").add(GameContext::cleanup_systems()).add(InputContext::cleanup_systems())
}
