//! The component that links a child to its parent.

use super::upkeep::Links;
use crate::base::id::RawId;
use crate::ext::id_fields::IdFields;
use crate::storage::component::{Declared, Probe, Table};
use crate::storage::{IsComponent, OwnedValue, Storage, ValueRef};
use crate::world::extension::Attached;
use crate::{Component, Context, Entity, ValueIn};
use std::fmt;
use std::marker::PhantomData;

/// The component that an entity has while it has a parent. Every context has it built in.
///
/// [`set_parent`](crate::Store::set_parent) writes it and
/// [`clear_parent`](crate::Store::clear_parent) removes it. Name it to query or to watch the
/// hierarchy, or to give a parent in a batch or a command: however it is written, a dead parent
/// and a cycle are refused, though a command with a dead parent is only skipped. It cannot be changed in place.
///
/// ```
/// use ecs_core::{ChildOf, prelude::*};
/// # context!(Game);
///
/// let mut game = GameContext::new();
/// let moved = game.create_collector(GameMatcher::of::<ChildOf<Game>>().added());
///
/// let ship = game.create_entity().id();
/// let guns = game.create_batch([(ChildOf::new(ship),); 2]);
/// assert!(game.children_of(ship).eq(guns.clone()));
/// assert_eq!(moved.entities(&game), guns);
/// ```
pub struct ChildOf<C> {
    pub(super) link: Link,
    context: PhantomData<fn() -> C>,
}

/// A [`ChildOf`] of any context.
#[derive(Clone, Copy)]
pub(in crate::ext) struct Link {
    pub parent: RawId,
    /// The sibling before it. The hierarchy tells only touch logs when it writes this, and
    /// ignores what a new value brings, unless that comes from a file or a delta.
    pub after: Option<RawId>,
}

impl Link {
    /// `None` unless `value` is a [`ChildOf`].
    pub fn of(value: ValueRef<'_>) -> Option<Self> {
        value.info().tables::<LinkAccess>().next().map(|access| (access.read)(value))
    }
}

impl<C: 'static> IdFields<C> for ChildOf<C> {
    fn visit_ids(&mut self, visit: &mut dyn FnMut(&mut Entity<C>)) {
        let Link { parent, after } = &mut self.link;
        for raw in [parent].into_iter().chain(after) {
            let mut id = raw.typed();
            visit(&mut id);
            *raw = id.raw;
        }
    }
}

impl<C> ChildOf<C> {
    /// A link to `parent`.
    #[inline]
    #[must_use]
    pub fn new(parent: Entity<C>) -> Self {
        Self { link: Link { parent: parent.raw, after: None }, context: PhantomData }
    }

    /// The parent. While the component is on an entity, that is alive.
    #[inline]
    #[must_use]
    pub fn parent(&self) -> Entity<C> {
        self.link.parent.typed()
    }
}

/// How code that does not know the context's type reads and writes its [`ChildOf`]s.
pub(super) struct LinkAccess {
    pub(super) read: fn(ValueRef<'_>) -> Link,
    pub(super) owned: for<'a> fn(&'a mut OwnedValue<'_>) -> &'a mut Link,
    pub(super) stored: fn(&mut Storage, RawId) -> Option<&mut Link>,
}

impl<C: Context> Declared<C, ChildOf<C>>
where
    ChildOf<C>: Component<C> + ValueIn<C::Threading>,
{
    /// What `context!` declares.
    pub const fn child_of() -> Self {
        #[cfg(not(feature = "serde"))]
        use crate::storage::component::Fallback as _;
        type Of<C> = Probe<ChildOf<C>>;

        Self::new("ecs_child_of", "ChildOf", Of::<C>::CLONER)
            .hooks(Of::<C>::PRINTER, Of::<C>::SAVER, Of::<C>::LOADER)
            .no_accessors()
            .id_fields()
            .attach(Table::of(&const { Attached(&Links) }))
            .attach(Table::of(
                &const {
                    LinkAccess {
                        read: |value| value.expect::<ChildOf<C>>().link,
                        owned: |value| &mut value.expect_mut::<ChildOf<C>>().link,
                        stored: |storage, id| {
                            Some(&mut storage.get_mut(ChildOf::<C>::declared(), id)?.0.link)
                        },
                    }
                },
            ))
    }
}

impl<C> IsComponent for ChildOf<C> {}

impl<C> Clone for ChildOf<C> {
    #[inline]
    fn clone(&self) -> Self {
        *self
    }
}

impl<C> Copy for ChildOf<C> {}

/// Two are equal if they name the same parent.
impl<C> PartialEq for ChildOf<C> {
    fn eq(&self, other: &Self) -> bool {
        self.parent() == other.parent()
    }
}

impl<C> Eq for ChildOf<C> {}

impl<C: Context> fmt::Debug for ChildOf<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ChildOf").field(&self.parent()).finish()
    }
}
