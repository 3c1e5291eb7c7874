//! The hierarchy as an extension, which keeps the tree and the components in agreement.

use super::child_of::{Link, LinkAccess};
use super::propagate::Agenda;
use super::tree::{NONE, Node, Tree, some};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::{Interest, OwnedValue, Storage};
use crate::watch::Watchers;
use crate::world::extension::{Extension, ExtensionImage, ExtensionState};
use crate::world::{Proposed, World};
use crate::{ComponentInfo, Error};

/// The extension.
pub(super) struct Links;

/// It holds no memory until an entity gets a parent.
#[derive(Default)]
pub(super) struct Hierarchy {
    pub tree: Tree,
    /// The context's `ChildOf`, once that has a pool.
    component: Option<(&'static ComponentInfo, &'static LinkAccess)>,
    pub agenda: Agenda,
}

impl ExtensionState for Hierarchy {
    const EXTENSION: &'static dyn Extension = &Links;
}

#[inline]
pub(super) fn tree_of(world: &World) -> &Tree {
    world.extensions.state::<Hierarchy>().map_or(Tree::EMPTY, |hierarchy| &hierarchy.tree)
}

/// Where the `ChildOf`s are, and the watchers, whose touch logs must hear of each change to one.
pub(super) struct Stored<'a> {
    pub storage: &'a mut Storage,
    watch: &'a mut Watchers,
}

#[inline]
pub(super) fn parts_of(world: &mut World) -> (&mut Hierarchy, Stored<'_>) {
    let World { extensions, storage, watch, .. } = world;
    (extensions.state_mut(), Stored { storage, watch })
}

#[inline]
pub(super) fn linked(storage: &Storage, index: u32) -> RawId {
    storage.entities().at(index).expect("the hierarchy holds only living entities")
}

/// Whether `child`, or else a new entity, may be given `parent`.
pub(super) fn check_link(world: &World, child: Option<RawId>, parent: RawId) -> Result<(), Error> {
    world.check_alive(parent, "give a child to", None)?;
    match child.filter(|child| tree_of(world).is_within(parent.index, child.index)) {
        Some(child) => {
            Err(Error::OwnAncestor { child: world.entity(child), parent: world.entity(parent) })
        }
        None => Ok(()),
    }
}

impl Hierarchy {
    pub fn component(&self) -> (&'static ComponentInfo, &'static LinkAccess) {
        self.component.expect("`ChildOf` has a pool")
    }

    /// The link of an entity that has one.
    pub fn link_of(&self, storage: &Storage, child: u32) -> Link {
        let (component, access) = self.component();
        (access.read)(storage.pools()[component.slot()].value(child).expect("it has a `ChildOf`"))
    }

    /// Takes an entity from its parent in the tree, if it has one.
    fn unlink(&mut self, stored: &mut Stored<'_>, child: RawId) {
        let Node { parent, next, .. } = *self.tree.node(child.index);
        if parent != NONE {
            self.tree.detach(child.index);
            self.record_place(stored, next);
        }
    }

    /// Writes into the component of `index` which sibling is before it. `NONE` is passed over.
    pub fn record_place(&self, Stored { storage, watch }: &mut Stored<'_>, index: u32) {
        let after = storage.entities().at(self.tree.node(index).previous);
        if let Some(id) = storage.entities().at(index) {
            (self.component().1.stored)(storage, id).expect("a child has a `ChildOf`").after =
                after;
            watch.touch_values(self.component().0.slot(), &[id]);
        }
    }

    /// Moves one of the children of `parent`, so that `position` others are before it.
    pub fn move_child(
        &mut self,
        stored: &mut Stored<'_>,
        parent: RawId,
        position: usize,
        child: RawId,
    ) {
        if self.tree.node(child.index).parent != parent.index {
            return;
        }
        self.unlink(stored, child);
        let previous = self.tree.children(parent.index).take(position).last();
        self.tree.attach(child.index, parent.index, previous.unwrap_or(NONE));
        self.record_place(stored, self.tree.node(child.index).next);
        self.record_place(stored, child.index);
    }
}

impl Extension for Links {
    fn name(&self) -> &'static str {
        "hierarchy"
    }

    fn attach(&self, world: &mut World, component: &'static ComponentInfo) {
        parts_of(world).0.component = component.tables().next().map(|access| (component, access));
        world.follow(&Links, component, Interest::ALL);
    }

    fn check_write(&self, world: &World, write: &Proposed<'_>) -> Result<(), Error> {
        let access = world.extensions.state::<Hierarchy>().expect("it is attached").component().1;
        let mut parents = write.values.iter().map(|&value| (access.read)(value).parent);
        parents.try_for_each(|parent| check_link(world, write.entity(), parent))
    }

    fn before_write(&self, world: &mut World, child: RawId, value: &mut OwnedValue<'_>) {
        let (hierarchy, mut stored) = parts_of(world);
        let link = (hierarchy.component().1.owned)(value);
        let parent = link.parent.index;
        if hierarchy.tree.node(child.index).parent != parent {
            hierarchy.unlink(&mut stored, child);
            hierarchy.tree.attach(child.index, parent, hierarchy.tree.node(parent).last_child);
        }
        link.after = stored.storage.entities().at(hierarchy.tree.node(child.index).previous);
        world.extensions.mark_for_destruction(child.index);
        world.extensions.mark_for_destruction(parent);
    }

    fn before_removal(
        &self,
        world: &mut World,
        child: RawId,
        _: &'static ComponentInfo,
        _: &mut Panics,
    ) {
        let (hierarchy, mut stored) = parts_of(world);
        hierarchy.unlink(&mut stored, child);
    }

    /// The children lose their parent first, so that nobody ever sees a link to a dead entity.
    fn before_destruction(&self, world: &mut World, id: RawId, panics: &mut Panics) {
        while let Some(child) = some(tree_of(world).node(id.index).first_child) {
            let component = parts_of(world).0.component().0;
            panics.run(|| world.remove(linked(&world.storage, child), component, None));
        }
        let (hierarchy, mut stored) = parts_of(world);
        hierarchy.unlink(&mut stored, id);
    }

    #[cfg(feature = "serde")]
    fn check_install(
        &self,
        _: &World,
        incoming: &crate::world::Incoming<'_>,
    ) -> Result<(), crate::world::Refusal> {
        super::load::check_links(incoming)
    }

    #[cfg(feature = "serde")]
    fn installed(&self, world: &mut World, _: &'static ComponentInfo, children: &[u32]) {
        let (hierarchy, mut stored) = parts_of(world);
        hierarchy.adopt_children(&mut stored, children);
        children.iter().for_each(|&child| mark_link(world, child));
    }

    /// Makes the tree anew from the components.
    fn restore(&self, world: &mut World, _: &ExtensionImage, _: bool, _: &mut Panics) {
        let (hierarchy, Stored { storage, .. }) = parts_of(world);
        hierarchy.tree.clear();
        let Some((component, _)) = hierarchy.component else { return };
        let children: Vec<_> = storage.holders(component.slot()).map(|id| id.index).collect();
        for &child in &children {
            let Link { parent, after } = hierarchy.link_of(storage, child);
            hierarchy.tree.node_mut(child).parent = parent.index;
            hierarchy.tree.join(parent.index, after.map_or(NONE, |after| after.index), child);
        }
        for &child in &children {
            if let Node { parent, next: NONE, .. } = *hierarchy.tree.node(child) {
                hierarchy.tree.join(parent, child, NONE);
            }
        }
        children.iter().for_each(|&child| mark_link(world, child));
    }

    fn shrink_to_fit(&self, world: &mut World) {
        let hierarchy = parts_of(world).0;
        hierarchy.tree.shrink_to_fit();
        hierarchy.agenda = Agenda::default();
    }
}

fn mark_link(world: &mut World, child: u32) {
    let parent = tree_of(world).node(child).parent;
    world.extensions.mark_for_destruction(child);
    world.extensions.mark_for_destruction(parent);
}
