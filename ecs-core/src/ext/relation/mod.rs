//! Fields that hold the ids of other entities, and never that of a dead one.
//!
//! A relation is declared with `#[relation]`: see [`#[derive(Component)]`](macro@crate::Component).
//! Its whole state is in the components and their indices, so it needs nothing from this module.

mod cycles;
pub(crate) mod declare;
mod destruction;
#[cfg(feature = "serde")]
mod load;
mod upkeep;

use crate::base::id::RawId;
use crate::storage::ValueRef;
use crate::{Context, Entity};

/// Visits the targets of a value of any component, each with whether its relation is `acyclic`.
#[cfg(feature = "serde")]
pub(crate) fn each_target(value: ValueRef<'_>, mut visit: impl FnMut(RawId, bool)) {
    if let Some(kind) = upkeep::Kind::of(value.info()) {
        (kind.access.each_target)(value, &mut |rule, target| visit(target, rule.is_acyclic));
    }
}

/// Like `each_target`, but with whether the holder is destroyed with the target.
pub(super) fn each_target_and_fate(value: ValueRef<'_>, mut visit: impl FnMut(RawId, bool)) {
    if let Some(kind) = upkeep::Kind::of(value.info()) {
        (kind.access.each_target)(value, &mut |rule, target| {
            visit(target, rule.on_destroy == declare::OnDestroy::Destroy);
        });
    }
}

/// The entities whose relations lead to `target`, each with its component, by the components' names.
#[cfg(feature = "serde")]
pub(crate) fn holders(
    world: &crate::world::World,
    target: RawId,
) -> impl Iterator<Item = (&'static crate::ComponentInfo, RawId)> {
    upkeep::kinds_of(world).iter().flat_map(move |kind| {
        let of_field = move |field: &(usize, bool)| (kind.access.holders)(world, field.0, target);
        kind.access.indices.iter().flat_map(of_field).map(move |&holder| (kind.component, holder))
    })
}

/// What `#[relation]` can go on: an entity's id, or an `Option` or a `Vec` of ids.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a relation in the context `{C}`",
    note = "use the id of an entity of that context, such as `{C}Entity`, or an `Option` or a `Vec` of it"
)]
pub trait Targets<C: Context>: sealed::Targets<C> {}

impl<C: Context> Targets<C> for Entity<C> {}
impl<C: Context> Targets<C> for Option<Entity<C>> {}
impl<C: Context> Targets<C> for Vec<Entity<C>> {}

mod sealed {
    use crate::Entity;

    pub trait Targets<C> {
        /// Whether it always holds exactly one id, which cannot be taken out.
        const IS_ONE: bool = false;

        fn ids(&self) -> &[Entity<C>];
        fn take_out(&mut self, _target: Entity<C>) {}
    }

    impl<C> Targets<C> for Entity<C> {
        const IS_ONE: bool = true;

        fn ids(&self) -> &[Self] {
            std::slice::from_ref(self)
        }
    }

    impl<C> Targets<C> for Option<Entity<C>> {
        fn ids(&self) -> &[Entity<C>] {
            self.as_slice()
        }

        fn take_out(&mut self, target: Entity<C>) {
            self.take_if(|id| *id == target);
        }
    }

    impl<C> Targets<C> for Vec<Entity<C>> {
        fn ids(&self) -> &[Entity<C>] {
            self
        }

        fn take_out(&mut self, target: Entity<C>) {
            self.retain(|&id| id != target);
        }
    }
}

/// The key of a `symmetric` index: two values, in whichever order they are given.
///
/// The generated lookup takes a tuple. Name this type only for an `Indexed` parameter.
///
/// ```
/// use ecs_core::relation::Unordered;
///
/// assert_eq!(Unordered::new(2, 1), Unordered::new(1, 2));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unordered<T>(T, T);

impl<T: Ord> Unordered<T> {
    /// The pair of `a` and `b`.
    #[inline]
    pub fn new(a: T, b: T) -> Self {
        if a <= b { Self(a, b) } else { Self(b, a) }
    }
}
