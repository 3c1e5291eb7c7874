//! Components that are added together, or not at all.

use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::error::OrRaise;
use crate::storage::{MAX_PARTS, PartRef, Parts, Receiver};
use crate::world::{Proposed, Recipients, World};
use crate::{Component, Context, EntityMut, Error, Store};

/// Up to 64 different components: a tuple of one to twelve components and bundles, or a struct
/// with [`#[derive(Bundle)]`](macro@crate::Bundle).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bundle of components of the context `{C}`",
    note = "a single component is written `(value,)`"
)]
pub trait Bundle<C: Context>: Parts<C> {}

macro_rules! bundle {
    ($($part:ident $position:tt),+) => {
        impl<C: Context, $($part: Parts<C>),+> Bundle<C> for ($($part,)+) {}
    };
}

crate::base::for_each_tuple!(bundle);

/// Evaluated during compilation.
pub(crate) const fn check_shape<C: Context, B: Bundle<C>>() {
    assert!(B::COUNT <= MAX_PARTS, "a bundle holds at most 64 components; split this one");
    assert!(!B::ACCESS.conflicts(), "this bundle names a component twice");
}

/// Adds components that have been checked. A panic over one does not stop the rest.
pub(crate) struct Adder<'a> {
    pub world: &'a mut World,
    pub id: RawId,
    pub panics: &'a mut Panics,
}

impl<C: Context> Receiver<C> for Adder<'_> {
    #[inline(always)]
    fn put<T: Component<C>>(&mut self, value: T) {
        let Self { world, id, panics } = self;
        panics.run(|| world.add(T::declared(), *id, value).or_raise());
    }
}

/// Gives the bundle back if `to` may have all of it.
fn checked<C: Context, B: Bundle<C>>(
    world: &mut World,
    to: Recipients,
    bundle: B,
) -> Result<B, Box<Error>> {
    const { check_shape::<C, B>() };
    let mut verdict = Ok(());
    bundle.for_each_value(&mut |PartRef(value)| {
        let write = Proposed { component: value.info(), values: &[value], to };
        if verdict.is_ok() {
            verdict = world.check_addition(&write);
        }
    });
    if let Err(error) = verdict {
        // First, or a panic in a `Drop` would leak the error.
        drop(bundle);
        return Err(Box::new(error));
    }
    Ok(bundle)
}

pub(super) fn add_all<C: Context, B: Bundle<C>>(
    world: &mut World,
    id: RawId,
    bundle: B,
) -> Result<(), Box<Error>> {
    let bundle = checked(world, Recipients::Entity(id), bundle)?;
    world.as_one(|world, panics| bundle.give(&mut Adder { world, id, panics }));
    Ok(())
}

pub(super) fn create_with<C: Context, B: Bundle<C>>(
    world: &mut World,
    bundle: B,
) -> Result<RawId, Box<Error>> {
    let (bundle, mut created) = (checked(world, Recipients::New, bundle)?, None);
    world.as_one(|world, panics| {
        let id = *created.insert(world.create());
        bundle.give(&mut Adder { world, id, panics });
    });
    Ok(created.expect("a panic would have gone on"))
}

impl<C: Context> EntityMut<'_, C> {
    /// Adds all the components of a bundle, or none. It is a link in a chain of writers.
    ///
    /// # Panics
    /// If that is refused; see [`try_add_all`](Self::try_add_all).
    #[track_caller]
    pub fn add_all(&mut self, bundle: impl Bundle<C>) -> C::EntityMut<'_> {
        self.try_add_all(bundle).or_raise()
    }

    /// Like [`add_all`](Self::add_all).
    ///
    /// # Errors
    /// Whatever [`try_add`](crate::EntityWrite::try_add) would say of the first component that is
    /// refused.
    pub fn try_add_all(&mut self, bundle: impl Bundle<C>) -> Result<C::EntityMut<'_>, Error> {
        let (world, id) = self.parts();
        add_all(world, id, bundle).map_err(|error| *error)?;
        Ok(EntityMut::continuing(world, id).into())
    }
}

impl<C: Context> Store<C> {
    /// Creates an entity with the components of a bundle.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Health(i32);
    /// # #[derive(Component)] #[context(Game)] struct Frozen;
    /// let mut game = GameContext::new();
    /// let statue = game.create_with((Health(10), Frozen)).id();
    /// assert!(game.entity(statue).is_frozen());
    /// ```
    ///
    /// # Panics
    /// If that is refused; see [`try_create_with`](Self::try_create_with).
    #[track_caller]
    pub fn create_with(&mut self, bundle: impl Bundle<C>) -> C::EntityMut<'_> {
        self.try_create_with(bundle).or_raise()
    }

    /// Like [`create_with`](Self::create_with).
    ///
    /// # Errors
    /// Whatever [`try_add`](crate::EntityWrite::try_add) would say of a component, and then no
    /// entity has been created.
    pub fn try_create_with(&mut self, bundle: impl Bundle<C>) -> Result<C::EntityMut<'_>, Error> {
        let world = self.world_mut();
        world.defaults.settle();
        let id = create_with(world, bundle).map_err(|error| *error)?;
        Ok(EntityMut::continuing(world, id).into())
    }
}
