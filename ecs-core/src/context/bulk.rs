//! Work on many entities at once.
#![allow(private_interfaces)]

use crate::base::id::RawId;
use crate::error::OrRaise;
use crate::storage::component::Access;
use crate::storage::component::info_of;
use crate::storage::{Columns, ValueRef, raw_ids};
use crate::world::{Proposed, Recipients, World};
use crate::{Component, ComponentInfo, Context, Entity, Error, Store};
use std::borrow::Borrow;

/// A tuple of one to twelve different components.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of components of the context `{C}`",
    note = "a single component is written `(value,)`"
)]
pub trait Bundle<C: Context>: sealed::Bundle<C> {}

mod sealed {
    use super::{Access, Columns, ComponentInfo, RawId, ValueRef, World};

    pub trait Bundle<C>: Columns<C> {
        const ACCESS: Access;

        fn for_each_info(visit: &mut dyn FnMut(&'static ComponentInfo));
        fn value(&self, position: usize) -> ValueRef<'_>;
        /// Nothing must be able to refuse the components.
        fn add_to(self, world: &mut World, id: RawId);
    }
}

macro_rules! bundle {
    ($($part:ident $position:tt),+) => {
        impl<C: Context, $($part: Component<C>),+> Bundle<C> for ($($part,)+) {}

        impl<C: Context, $($part: Component<C>),+> sealed::Bundle<C> for ($($part,)+) {
            const ACCESS: Access = Access::All(&[$(Access::Write($part::KEY)),+]);

            fn for_each_info(visit: &mut dyn FnMut(&'static ComponentInfo)) {
                $(visit(info_of::<C, $part>());)+
            }

            fn value(&self, position: usize) -> ValueRef<'_> {
                [$(ValueRef::new(&self.$position, info_of::<C, $part>())),+][position]
            }

            #[inline(always)]
            fn add_to(self, world: &mut World, id: RawId) {
                $(world.add($part::declared(), id, self.$position).or_raise();)+
            }
        }
    };
}

crate::base::for_each_tuple!(bundle);

impl<C: Context> Store<C> {
    /// Creates an entity for each tuple of components, and returns their ids.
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
    /// [`Error::UniqueTaken`] or [`Error::DuplicateKey`], and then no entity has been created.
    pub fn try_create_batch<B: Bundle<C>>(
        &mut self,
        bundles: impl IntoIterator<Item = B>,
    ) -> Result<Vec<Entity<C>>, Error> {
        const { assert!(!B::ACCESS.conflicts(), "this tuple names a component twice") };
        let (world, mut refusable, mut position) = (self.world_mut(), Vec::new(), 0);
        B::for_each_info(&mut |info| {
            world.slot(info);
            if world.can_refuse(info) {
                refusable.push((position, info));
            }
            position += 1;
        });
        if refusable.is_empty() {
            return Ok(create_all(world, bundles.into_iter()));
        }
        let bundles: Vec<B> = bundles.into_iter().collect();
        let checked = refusable.into_iter().try_for_each(|(position, info)| {
            let values: Vec<_> = bundles.iter().map(|bundle| bundle.value(position)).collect();
            world.check(&Proposed { component: info, values: &values, to: Recipients::New })
        });
        if let Err(error) = checked {
            // First, or a panic in a `Drop` would leak the error.
            drop(bundles);
            return Err(error);
        }
        Ok(create_all(world, bundles.into_iter()))
    }

    /// Destroys those of `ids` that are alive, and returns how many that was. They may be borrowed,
    /// as the batch of a reactive system is.
    pub fn destroy_batch(&mut self, ids: impl IntoIterator<Item: Borrow<Entity<C>>>) -> usize {
        self.world_mut().destroy_batch(ids.into_iter().map(|id| id.borrow().raw))
    }

    /// Removes `T` from every entity that has it.
    pub fn remove_from_all<T: Component<C>>(&mut self) {
        self.world_mut().remove_from_all(info_of::<C, T>());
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
            bundle.add_to(world, id);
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
