//! Parents and children.
//!
//! The whole state is in the [`ChildOf`] components: each names its parent and the sibling before
//! it. So snapshots, saves, checksums and triggers treat it as any other component. `tree` is a
//! table derived from them, and `upkeep` is the extension that keeps the two in step.

mod child_of;
#[cfg(feature = "serde")]
mod file;
#[cfg(feature = "serde")]
mod load;
mod propagate;
#[cfg(feature = "serde")]
mod reorder;
mod tree;
mod upkeep;

pub use child_of::ChildOf;
pub(super) use child_of::Link;
#[cfg(feature = "serde")]
pub(super) use reorder::{parent_in, positions, put_in_order};

use crate::base::id::RawId;
use crate::error::OrRaise;
use crate::world::World;
use crate::{Component, Context, Entity, EntityMut, EntityRef, Error, Store};
use upkeep::{check_link, linked, parts_of, tree_of};

/// [`Store::children_of`], for an entity that is alive in a context of any type.
pub(super) fn children(world: &World, id: RawId) -> impl DoubleEndedIterator<Item = RawId> {
    tree_of(world).children(id.index).map(|index| linked(&world.storage, index))
}

/// The hierarchy. An id that is not alive has no parent and no children.
impl<C: Context> Store<C>
where
    ChildOf<C>: Component<C>,
{
    /// Makes `child` the last child of `parent`. If it is one already, it keeps its place.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// let mut game = GameContext::new();
    /// let [ship, turret, gun] = [(); 3].map(|()| game.create_entity().id());
    /// game.set_parent(turret, ship);
    /// game.set_parent(gun, turret);
    ///
    /// assert!(game.ancestors_of(gun).eq([turret, ship]));
    /// assert!(game.try_set_parent(ship, gun).is_err());
    /// ```
    ///
    /// # Panics
    /// If that is refused; see [`try_set_parent`](Self::try_set_parent).
    #[track_caller]
    pub fn set_parent(&mut self, child: Entity<C>, parent: Entity<C>) {
        self.try_set_parent(child, parent).or_raise();
    }

    /// Like [`set_parent`](Self::set_parent).
    ///
    /// # Errors
    /// [`Error::Dead`] for either entity, or [`Error::OwnAncestor`].
    pub fn try_set_parent(&mut self, child: Entity<C>, parent: Entity<C>) -> Result<(), Error> {
        let world = self.world_mut();
        world.check_alive(child.raw, "set the parent of", None)?;
        world.replace(ChildOf::declared(), child.raw, ChildOf::new(parent)).map_err(|error| *error)
    }

    /// Makes `child` the child of `parent` that has `position` others before it, or the last if
    /// there are fewer. It also reorders an existing child. The time grows with `position`.
    ///
    /// # Panics
    /// If that is refused; see [`try_insert_child`](Self::try_insert_child).
    #[track_caller]
    pub fn insert_child(&mut self, parent: Entity<C>, position: usize, child: Entity<C>) {
        self.try_insert_child(parent, position, child).or_raise();
    }

    /// Like [`insert_child`](Self::insert_child).
    ///
    /// # Errors
    /// [`Error::Dead`] for either entity, or [`Error::OwnAncestor`].
    pub fn try_insert_child(
        &mut self,
        parent: Entity<C>,
        position: usize,
        child: Entity<C>,
    ) -> Result<(), Error> {
        let (world, declared) = (self.world_mut(), ChildOf::<C>::declared());
        world.check_alive(child.raw, "set the parent of", None)?;
        check_link(world, Some(child.raw), parent.raw)?;
        world.as_one(|world, panics| {
            panics.run(|| world.replace(declared, child.raw, ChildOf::new(parent)).or_raise());
            let (hierarchy, mut stored) = parts_of(world);
            hierarchy.move_child(&mut stored, parent.raw, position, child.raw);
        });
        Ok(())
    }

    /// Takes `child` from its parent, and returns that. It keeps its own children.
    pub fn clear_parent(&mut self, child: Entity<C>) -> Option<Entity<C>> {
        let parent = self.parent_of(child)?;
        self.world_mut().remove_typed(ChildOf::<C>::declared(), child.raw).or_raise();
        Some(parent)
    }

    /// Destroys an entity and all its descendants, children before their parents, and returns how
    /// many that was: none if it is not alive.
    ///
    /// [`destroy`](Self::destroy) takes the one entity only, and its children become roots.
    pub fn destroy_subtree(&mut self, id: Entity<C>) -> usize {
        let subtree: Vec<_> = [id].into_iter().chain(self.descendants_of(id)).collect();
        self.destroy_batch(subtree.into_iter().rev())
    }

    /// Its parent, if it has one.
    #[inline]
    #[must_use]
    pub fn parent_of(&self, id: Entity<C>) -> Option<Entity<C>> {
        EntityRef::new(&self.world().storage, id.raw).parent()
    }

    /// Its children, in order.
    #[inline]
    pub fn children_of(&self, id: Entity<C>) -> impl DoubleEndedIterator<Item = Entity<C>> + Clone {
        tree_of(self.world()).children(self.node(id)).map(|index| self.id_at(index))
    }

    /// Its parent, that one's parent, and so on up to the root.
    #[inline]
    pub fn ancestors_of(&self, id: Entity<C>) -> impl Iterator<Item = Entity<C>> + Clone {
        tree_of(self.world()).ancestors(self.node(id)).map(|index| self.id_at(index))
    }

    /// Everything below it, depth first: each child in order, followed by its own descendants.
    #[inline]
    pub fn descendants_of(&self, id: Entity<C>) -> impl Iterator<Item = Entity<C>> + Clone {
        tree_of(self.world()).descendants(self.node(id)).map(|index| self.id_at(index))
    }

    /// The entities that have children and no parent, by ascending id.
    pub fn roots(&self) -> impl Iterator<Item = Entity<C>> + Clone {
        tree_of(self.world()).roots().map(|index| self.id_at(index))
    }

    /// Each of the [`roots`](Self::roots), followed by its [descendants](Self::descendants_of).
    pub fn parents_first(&self) -> impl Iterator<Item = Entity<C>> + Clone {
        self.roots().flat_map(|root| [root].into_iter().chain(self.descendants_of(root)))
    }

    /// Its place in the tree; for a dead id, one that has no links.
    #[inline]
    fn node(&self, id: Entity<C>) -> u32 {
        if self.contains(id) { id.raw.index } else { tree::NONE }
    }

    #[inline]
    fn id_at(&self, index: u32) -> Entity<C> {
        linked(&self.world().storage, index).typed()
    }
}

impl<C: Context> EntityRef<'_, C>
where
    ChildOf<C>: Component<C>,
{
    /// Its parent in the [hierarchy](Store::set_parent), if it has one.
    #[inline]
    #[track_caller]
    #[must_use]
    pub fn parent(&self) -> Option<Entity<C>> {
        self.get().map(ChildOf::parent)
    }
}

impl<C: Context> EntityMut<'_, C>
where
    ChildOf<C>: Component<C>,
{
    /// Its parent in the [hierarchy](Store::set_parent), if it has one.
    #[inline]
    #[must_use]
    pub fn parent(&self) -> Option<Entity<C>> {
        self.get().map(ChildOf::parent)
    }

    /// [`Store::set_parent`], as a link in a chain of writers.
    ///
    /// # Panics
    /// If that is refused; see [`Store::try_set_parent`].
    #[track_caller]
    pub fn set_parent(&mut self, parent: Entity<C>) -> C::EntityMut<'_> {
        let (world, id) = self.parts();
        world.check_alive(id, "set the parent of", None).or_raise();
        world.replace(ChildOf::declared(), id, ChildOf::new(parent)).or_raise();
        EntityMut::continuing(world, id).into()
    }
}
