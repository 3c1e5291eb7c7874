//! The methods that `GameContext` gets from a trait, some of which make systems.

use crate::{Context, ContextSet, Entity, Error, Feature, Store};
use std::ops::DerefMut;

/// The methods of `GameContext` that [`Store`] cannot give it.
///
/// `entity_mut`, `destroy` and their twins are repeated here so that the argument may read the
/// context, as in `game.destroy(game.score_entity().unwrap())`.
pub trait ContextApi:
    DerefMut<Target = Store<Self::Context>> + ContextSet + Sized + 'static
{
    /// The marker, such as `Game`.
    type Context: Context<Owner = Self>;

    /// See [`Store::entity_mut`].
    #[inline(always)]
    #[track_caller]
    fn entity_mut(
        &mut self,
        id: Entity<Self::Context>,
    ) -> <Self::Context as Context>::EntityMut<'_> {
        Store::entity_mut(self, id)
    }

    /// See [`Store::try_entity_mut`].
    #[inline(always)]
    fn try_entity_mut(
        &mut self,
        id: Entity<Self::Context>,
    ) -> Option<<Self::Context as Context>::EntityMut<'_>> {
        Store::try_entity_mut(self, id)
    }

    /// See [`Store::destroy`].
    #[inline(always)]
    #[track_caller]
    fn destroy(&mut self, id: Entity<Self::Context>) {
        Store::destroy(self, id);
    }

    /// See [`Store::try_destroy`].
    ///
    /// # Errors
    /// [`Error::Dead`].
    #[inline(always)]
    fn try_destroy(&mut self, id: Entity<Self::Context>) -> Result<(), Error> {
        Store::try_destroy(self, id)
    }

    /// The systems that carry out `#[component(cleanup = ..)]` in the cleanup phase, in the order
    /// of the components' names.
    fn cleanup_systems() -> Feature<Self> {
        super::generated::cleanup_systems()
    }

    /// The systems that call listeners in the execute phase, by ascending priority and then by
    /// the components' names.
    fn event_systems() -> Feature<Self> {
        super::generated::event_systems()
    }
}
