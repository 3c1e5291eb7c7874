//! The typed, public face of a context. Each file adds one family of methods to [`Store`].

mod bulk;
pub(crate) mod bundle;
mod callback;
mod collector;
pub(crate) mod commands;
pub(crate) mod describe;
mod entity_mut;
mod entity_ref;
mod group;
mod index;
mod layout;
mod listener;
mod removed;
mod set;
pub(crate) mod snapshot;
mod unique;

pub use bundle::Bundle;
pub use callback::{GroupEvent, SubscriptionId};
pub use collector::Collector;
pub use entity_mut::{EntityMut, EntityWrite};
pub use entity_ref::EntityRef;
pub use group::Group;
pub use index::Index;
pub use listener::ListenerId;
pub use removed::RemovedCollector;
pub use set::{AnyContext, AnyContextMut, ContextSet, Has};

/// What generated methods forward to, beyond the public calls.
pub(crate) mod forwarded {
    pub use crate::context::entity_mut::{read_mut, set_flag};
    pub use crate::context::entity_ref::read;
    pub use crate::context::index::{entities_in, entities_with, entity_with};
    pub use crate::context::listener::{listen_on_context, listen_on_entity};
    pub use crate::context::unique::set_unique_flag;
}

use crate::error::OrRaise;
use crate::storage::component::info_of;
use crate::storage::{Locality, SendIfShared};
use crate::world::World;
use crate::{Component, Context, Entity, Error, Matcher};
use std::any::TypeId;
use std::borrow::Borrow;
use std::fmt;

/// Everything in one context: its entities, their components, and whatever watches them.
///
/// `GameContext` dereferences to a `Store<Game>`, so these are its built-in methods. A method
/// that a component generates always wins over one of these with the same name.
pub struct Store<C>(SendIfShared<C, World>);

impl<C> Store<C> {
    #[inline(always)]
    pub(crate) fn world(&self) -> &World {
        &self.0.0
    }

    #[inline(always)]
    pub(crate) fn world_mut(&mut self) -> &mut World {
        &mut self.0.0
    }
}

impl<C: Context> Store<C> {
    /// Lends a world of this context's type to `user_code` as a `GameContext`.
    pub(crate) fn as_owner<R>(world: &mut World, user_code: impl FnOnce(&mut C::Owner) -> R) -> R {
        struct Loan<'a, C: Context>(&'a mut World, C::Owner);

        impl<C: Context> Drop for Loan<'_, C> {
            fn drop(&mut self) {
                std::mem::swap(self.0, self.1.world_mut());
            }
        }

        assert!(world.context == TypeId::of::<C>());
        let owner = Self(SendIfShared::new(world.take())).into();
        user_code(&mut Loan::<C>(world, owner).1)
    }

    /// Creates an entity with no components.
    #[inline(always)]
    pub fn create_entity(&mut self) -> C::EntityMut<'_> {
        let id = self.0.0.create();
        EntityMut::new(&mut self.0.0, id).into()
    }

    /// An entity, to read.
    ///
    /// # Panics
    /// If it is not alive; see [`try_entity`](Self::try_entity).
    #[inline(always)]
    #[track_caller]
    #[must_use]
    pub fn entity(&self, id: Entity<C>) -> C::EntityRef<'_> {
        match self.try_entity(id) {
            Some(entity) => entity,
            None => dead(id, "read"),
        }
    }

    /// An entity to read, if it is alive.
    #[inline(always)]
    #[must_use]
    pub fn try_entity(&self, id: Entity<C>) -> Option<C::EntityRef<'_>> {
        let entity = EntityRef::new(&self.0.0.storage, id.raw);
        if entity.is_alive() { Some(entity.into()) } else { None }
    }

    /// An entity, to change.
    ///
    /// # Panics
    /// If it is not alive; see [`try_entity_mut`](Self::try_entity_mut).
    #[inline(always)]
    #[track_caller]
    pub fn entity_mut(&mut self, id: Entity<C>) -> C::EntityMut<'_> {
        match self.try_entity_mut(id) {
            Some(entity) => entity,
            None => dead(id, "change"),
        }
    }

    /// An entity to change, if it is alive.
    #[inline(always)]
    pub fn try_entity_mut(&mut self, id: Entity<C>) -> Option<C::EntityMut<'_>> {
        if self.contains(id) { Some(EntityMut::new(&mut self.0.0, id.raw).into()) } else { None }
    }

    /// Whether the entity is alive.
    #[inline(always)]
    #[must_use]
    pub fn contains(&self, id: Entity<C>) -> bool {
        self.0.0.storage.entities().contains(id.raw)
    }

    /// Destroys an entity. Its components are dropped in the order of their names.
    ///
    /// # Panics
    /// If it is not alive; see [`try_destroy`](Self::try_destroy).
    #[inline]
    #[track_caller]
    pub fn destroy(&mut self, id: Entity<C>) {
        self.0.0.destroy(id.raw).or_raise();
    }

    /// Like [`destroy`](Self::destroy).
    ///
    /// # Errors
    /// [`Error::Dead`].
    #[inline]
    pub fn try_destroy(&mut self, id: Entity<C>) -> Result<(), Error> {
        self.0.0.destroy(id.raw).map_err(|error| *error)
    }

    /// Destroys every entity in the ordinary way, by ascending id. Watchers hear of it and go on
    /// working; commands that callbacks queue are applied at the end.
    pub fn destroy_all(&mut self) {
        self.0.0.destroy_all();
    }

    /// How many entities are alive.
    #[inline]
    #[must_use]
    pub fn len(&self) -> usize {
        self.0.0.storage.entities().len()
    }

    /// Whether no entity is alive.
    #[inline]
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entities that match, by ascending id. The matcher may be borrowed.
    ///
    /// It searches and allocates at each call. For every frame, a [group](Self::get_group) or a
    /// [query](Self::query) is cheaper.
    #[must_use]
    pub fn entities(&self, matcher: impl Borrow<Matcher<C>>) -> Vec<Entity<C>> {
        matcher.borrow().expr.select(&self.0.0.storage, crate::base::id::RawId::typed)
    }

    /// Makes a component known to contexts of this type.
    ///
    /// Components are found when the program starts, or else on first use. Call this only before
    /// loading a save that may hold a component which the linker left out of discovery.
    #[track_caller]
    pub fn register<T: Component<C>>(&mut self) {
        self.0.0.slot(info_of::<C, T>());
    }
}

#[cold]
#[inline(never)]
#[track_caller]
fn dead<C: Context>(id: Entity<C>, action: &'static str) -> ! {
    Error::Dead { action, entity: id.into(), component: None }.raise()
}

impl<C: Context> Default for Store<C> {
    /// # Panics
    /// If two of the context's components have the same name.
    #[track_caller]
    fn default() -> Self {
        Self(SendIfShared::new(World::new(TypeId::of::<C>(), C::NAME, Locality::of::<C>())))
    }
}

impl<C: Context> fmt::Debug for Store<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Context {{ entities: {} }}", C::NAME, self.len())
    }
}

/// The usual traits for an id with a `serial`, without a derive's bounds on the context.
macro_rules! id_impls {
    ($id:ident) => {
        impl<C> Clone for $id<C> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<C> Copy for $id<C> {}

        impl<C> PartialEq for $id<C> {
            fn eq(&self, other: &Self) -> bool {
                (self.serial, self.origin) == (other.serial, other.origin)
            }
        }

        impl<C> Eq for $id<C> {}

        impl<C> std::hash::Hash for $id<C> {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.serial.hash(state);
            }
        }

        impl<C> std::fmt::Debug for $id<C> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($id)).field(&self.serial).finish()
            }
        }
    };
}
pub(crate) use id_impls;
