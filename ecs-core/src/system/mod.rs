//! Systems, and the features that run them.

mod context_api;
mod contexts_api;
mod feature;
mod find;
mod generated;
mod handle;
mod info;
mod list;
mod multi;
mod node;
mod observer;
mod order;
mod reactive;
mod reactive_task;
#[cfg(feature = "parallel")]
mod schedule;
#[cfg(feature = "parallel")]
mod stages;
mod stats;
mod step;
mod tasks;

pub use context_api::ContextApi;
pub use contexts_api::ContextsApi;
pub use feature::{Feature, LocalFeature};
pub use find::SystemKey;
pub use handle::SystemHandle;
pub use info::{SystemInfo, SystemKind};
pub use multi::{MultiReactiveSystem, Triggers};
pub use node::IntoSystem;
pub use observer::SystemTurn;
pub use reactive::{EntityId, ReactiveFn, ReactiveSystem};
pub use reactive_task::ReactiveParamFn;
#[cfg(feature = "parallel")]
pub use schedule::Schedule;
pub use stats::SystemStatistics;
pub use step::FixedStep;

use crate::error::{Failure, Outcome};

/// Game logic over `W`: one context, or a struct of them. Every phase is optional.
///
/// A function or closure that takes `&mut W` is a system too, for the execute phase. It may
/// return a `Result`, and a closure must name its argument's type. For a phase that can fail here,
/// implement its `try_` twin instead: a feature calls the twins, which by default call the plain
/// methods.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// struct SpawnOrcs(usize);
///
/// impl System<GameContext> for SpawnOrcs {
///     fn initialize(&mut self, game: &mut GameContext) {
///         game.create_batch((0..self.0).map(|_| (Health(3),)));
///     }
/// }
///
/// let mut game = GameContext::new();
/// Feature::new("level").add(SpawnOrcs(4)).initialize(&mut game);
/// assert_eq!(game.len(), 4);
/// ```
#[allow(unused_variables)]
pub trait System<W> {
    /// Runs once, before the first frame.
    fn initialize(&mut self, contexts: &mut W) {}

    /// Runs every frame.
    fn execute(&mut self, contexts: &mut W) {}

    /// Runs every frame, after every system has executed.
    fn cleanup(&mut self, contexts: &mut W) {}

    /// Runs once, after the last frame.
    fn tear_down(&mut self, contexts: &mut W) {}

    /// [`initialize`](Self::initialize) for a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_initialize(&mut self, contexts: &mut W) -> Result<(), Failure> {
        self.initialize(contexts);
        Ok(())
    }

    /// [`execute`](Self::execute) for a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_execute(&mut self, contexts: &mut W) -> Result<(), Failure> {
        self.execute(contexts);
        Ok(())
    }

    /// [`cleanup`](Self::cleanup) for a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_cleanup(&mut self, contexts: &mut W) -> Result<(), Failure> {
        self.cleanup(contexts);
        Ok(())
    }

    /// [`tear_down`](Self::tear_down) for a system that can fail.
    ///
    /// # Errors
    /// Whatever the system reports.
    #[inline]
    fn try_tear_down(&mut self, contexts: &mut W) -> Result<(), Failure> {
        self.tear_down(contexts);
        Ok(())
    }
}
