//! Work on many entities at once.

use super::bundle::{Adder, check_shape};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::error::OrRaise;
use crate::storage::component::info_of;
use crate::storage::{PartRef, raw_ids};
use crate::world::{Proposed, Recipients, World};
use crate::{Bundle, Component, Context, Entity, Error, Store};
use std::borrow::Borrow;

impl<C: Context> Store<C> {
    /// Creates an entity for each [`Bundle`](trait@Bundle), such as a tuple of components, and returns their ids.
    ///
    /// Watchers hear of it as if each were made by `create_entity` and `add`.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Health(i32);
    /// # #[derive(Component)] #[context(Game)] struct Frozen;
    /// let mut game = GameContext::new();
    /// let statues = game.create_batch((1..=100).map(|health| (Health(health), Frozen)));
    /// assert_eq!(game.entity(statues[9]).health().0, 10);
    /// assert_eq!(game.destroy_batch(statues), 100);
    /// ```
    ///
    /// # Panics
    /// If the batch is refused; see [`try_create_batch`](Self::try_create_batch).
    #[track_caller]
    pub fn create_batch<B: Bundle<C>>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Vec<Entity<C>> {
        self.try_create_batch(bundles).or_raise()
    }

    /// Like [`create_batch`](Self::create_batch).
    ///
    /// # Errors
    /// [`Error::UniqueTaken`], [`Error::DuplicateKey`] or [`Error::DeadTarget`], and then no
    /// entity has been created.
    pub fn try_create_batch<B: Bundle<C>>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<Vec<Entity<C>>, Error> {
        const { check_shape::<C, B>() };
        let (world, mut refusable) = (self.world_mut(), Vec::new());
        B::for_each_info(&mut |info| {
            world.slot(info);
            if world.can_refuse(info) {
                refusable.push(info);
            }
        });
        if refusable.is_empty() {
            return Ok(create_all(world, bundles.into_iter()));
        }
        let bundles: Vec<B> = bundles.into_iter().collect();
        let checked = refusable.into_iter().try_for_each(|info| {
            let mut values = Vec::with_capacity(bundles.len());
            for bundle in &bundles {
                bundle.for_each_value(&mut |PartRef(value)| {
                    values.extend((value.info() == info).then_some(value));
                });
            }
            world.check(&Proposed { component: info, values: &values, to: Recipients::New })
        });
        if let Err(error) = checked {
            // First, or a panic in a `Drop` would leak the error.
            drop(bundles);
            return Err(error);
        }
        Ok(create_all(world, bundles.into_iter()))
    }

    /// Destroys those of `ids` that are alive, and returns how many that was, with those that their
    /// relations took along. The ids may be borrowed, as the batch of a reactive system is.
    pub fn destroy_batch(&mut self, ids: impl IntoIterator<Item: Borrow<Entity<C>>>) -> usize {
        self.world_mut().destroy_batch(ids.into_iter().map(|id| id.borrow().raw))
    }

    /// Removes `T` from every entity that has it.
    ///
    /// # Panics
    /// If that is refused; see [`try_remove_from_all`](Self::try_remove_from_all).
    #[track_caller]
    pub fn remove_from_all<T: Component<C>>(&mut self) {
        self.try_remove_from_all::<T>().or_raise();
    }

    /// Like [`remove_from_all`](Self::remove_from_all).
    ///
    /// # Errors
    /// [`Error::Required`] if any of them must keep it, and then all do.
    pub fn try_remove_from_all<T: Component<C>>(&mut self) -> Result<(), Error> {
        self.world_mut().remove_from_all(info_of::<C, T>())
    }

    /// Creates an entity with a clone of each of another's components. Listeners are not copied.
    ///
    /// # Panics
    /// If that is refused; see [`try_clone_entity`](Self::try_clone_entity).
    #[track_caller]
    pub fn clone_entity(&mut self, id: Entity<C>) -> Entity<C> {
        self.try_clone_entity(id).or_raise()
    }

    /// Like [`clone_entity`](Self::clone_entity).
    ///
    /// # Errors
    /// [`Error::Dead`]; [`Error::NotClone`]; or [`Error::UniqueTaken`] or [`Error::DuplicateKey`]
    /// if it has what only one entity may have.
    pub fn try_clone_entity(&mut self, id: Entity<C>) -> Result<Entity<C>, Error> {
        self.world_mut().clone_entity(id.raw).map(RawId::typed)
    }
}

fn create_all<C: Context, B: Bundle<C>>(
    world: &mut World,
    bundles: impl Iterator<Item = B>,
) -> Vec<Entity<C>> {
    let expected = bundles.size_hint().0;
    let mut ids = Vec::with_capacity(expected);
    let mut bundles = bundles.fuse();
    world.storage.file_if_overdue();
    world.as_one(|world, panics| {
        let add = |world: &mut World, id: RawId, bundle: B| {
            let mut panics = Panics::default();
            world.defaults.settle();
            bundle.give(&mut Adder { world, id, panics: &mut panics });
            panics.resume();
            id.typed()
        };
        if world.watch.hears_creation()
            || !world.storage.quick_create_many(expected, &mut bundles, &mut ids, panics)
        {
            panics.run(|| {
                for bundle in bundles.by_ref().take(expected) {
                    let id = world.create_unfiled();
                    ids.push(add(world, id, bundle));
                }
            });
            world.storage.file_batch::<C, B>(expected, raw_ids(&ids));
        }
        if !panics.any() {
            ids.extend(bundles.map(|bundle| {
                let id = world.create();
                add(world, id, bundle)
            }));
        }
    });
    ids
}
