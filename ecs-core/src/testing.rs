//! Running one system in a test.

use crate::error::OrRaise;
use crate::{ContextSet, Error, IntoSystem, LocalFeature};

/// Initializes a system, calls `change`, and runs one frame: `execute`, then `cleanup`.
///
/// A system hears only of what happens once its feature has attached. So a write or a message
/// that it is to react to belongs in `change`.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// # #[derive(Component)] #[context(Game)] struct Health(i32);
/// #[reactive(changed(Health))]
/// fn death(game: &mut GameContext, entities: &[GameEntity]) {
///     game.destroy_batch(entities);
/// }
///
/// let mut game = GameContext::new();
/// let orc = game.create_entity().add_health(3).id();
/// ecs_core::testing::run_frame(&mut game, death, |game| _ = game.entity_mut(orc).replace_health(0));
/// assert!(!game.contains(orc));
/// ```
///
/// # Panics
/// Where [`try_run_frame`] returns an error.
#[track_caller]
pub fn run_frame<W: ContextSet + 'static, Form>(
    contexts: &mut W,
    system: impl IntoSystem<W, Form>,
    change: impl FnOnce(&mut W),
) {
    try_run_frame(contexts, system, change).or_raise();
}

/// Like [`run_frame`].
///
/// # Errors
/// [`Error::SystemRefused`], or those of [`Feature::try_execute`](crate::Feature::try_execute).
pub fn try_run_frame<W: ContextSet + 'static, Form>(
    contexts: &mut W,
    system: impl IntoSystem<W, Form>,
    change: impl FnOnce(&mut W),
) -> Result<(), Error> {
    let mut feature = LocalFeature::new("test");
    feature.try_add(system)?;
    feature.try_initialize(contexts)?;
    change(contexts);
    feature.try_execute(contexts)?;
    feature.try_cleanup(contexts)
}
