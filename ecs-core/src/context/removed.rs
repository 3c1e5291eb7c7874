//! Collecting the values that leave a pool.

use crate::error::OrRaise;
use crate::storage::component::info_of;
use crate::watch::Handle;
use crate::{Component, Context, Entity, Error, Store};
use std::fmt;
use std::marker::PhantomData;

/// Keeps each `T` that is replaced, removed or destroyed, so that what it stands for can be freed.
/// A value that [`take`](crate::EntityMut::take) hands out is not kept.
///
/// This is a handle. Collecting ends when the last clone is dropped, and each method panics if
/// given another context.
///
/// ```
/// # use ecs_core::prelude::*;
/// # context!(Game);
/// #[derive(Component, Debug, PartialEq)]
/// #[context(Game)]
/// struct View(u32);
///
/// let mut game = GameContext::new();
/// let gone = game.collect_removed::<View>();
/// let orc = game.create_entity().add_view(7).id();
/// game.destroy(orc);
/// assert_eq!(gone.drain(&mut game), [(orc, View(7))]);
/// ```
#[must_use = "collecting ends when the last handle is dropped"]
pub struct RemovedCollector<C, T> {
    handle: Handle,
    types: PhantomData<fn(C) -> T>,
}

impl<C: Context> Store<C> {
    /// Starts keeping the values of `T` that leave their entities.
    ///
    /// # Panics
    /// If they are being kept already, since each value can go to one place only; see
    /// [`try_collect_removed`](Self::try_collect_removed).
    #[track_caller]
    pub fn collect_removed<T: Component<C>>(&mut self) -> RemovedCollector<C, T> {
        self.try_collect_removed().or_raise()
    }

    /// Like [`collect_removed`](Self::collect_removed).
    ///
    /// # Errors
    /// [`Error::AlreadyCollected`].
    pub fn try_collect_removed<T: Component<C>>(
        &mut self,
    ) -> Result<RemovedCollector<C, T>, Error> {
        let world = self.world_mut();
        let slot = world.slot(info_of::<C, T>());
        world.sweep();
        let handle = world.watch.collect_removed(&mut world.storage, slot)?;
        Ok(RemovedCollector { handle, types: PhantomData })
    }
}

impl<C: Context, T: Component<C>> RemovedCollector<C, T> {
    /// Takes the values, oldest first, each with the entity that had it.
    #[track_caller]
    pub fn drain(&self, context: &mut Store<C>) -> Vec<(Entity<C>, T)> {
        let mut values = Vec::new();
        self.drain_into(context, &mut values);
        values
    }

    /// Like [`drain`](Self::drain), but appends to a vector whose memory you keep.
    #[track_caller]
    pub fn drain_into(&self, context: &mut Store<C>, values: &mut Vec<(Entity<C>, T)>) {
        let watch = &mut context.world_mut().watch;
        let slot = watch.key_of(&self.handle, "collector of removed values");
        watch.drain_removed(slot, |id, value| values.push((id.typed(), value.take())));
    }
}

impl<C, T> Clone for RemovedCollector<C, T> {
    fn clone(&self) -> Self {
        Self { handle: self.handle.clone(), types: PhantomData }
    }
}

impl<C: Context, T: Component<C>> fmt::Debug for RemovedCollector<C, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RemovedCollector").field(info_of::<C, T>()).finish()
    }
}
