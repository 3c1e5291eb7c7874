//! Systems, and the features that run them.

mod feature;
mod generated;
mod multi;
mod node;
mod reactive;

pub use feature::{Feature, LocalFeature};
pub(crate) use generated::{cleanup_systems, event_systems};
pub use multi::{MultiReactiveSystem, Triggers};
pub use node::IntoSystem;
pub use reactive::{EntityId, ReactiveFn, ReactiveSystem};

/// Game logic over `W`: one context, or a struct of them. Every phase is optional.
///
/// A function or closure that takes `&mut W` is a system too, for the execute phase.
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
}
