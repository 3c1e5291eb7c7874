//! What the write path calls, so that the tree and the components always agree.

use super::child_of::LinkAccess;
use super::propagate::Agenda;
use super::tree::{NONE, Node, Tree, some};
use crate::base::id::RawId;
use crate::storage::{OwnedValue, ValueRef};
use crate::world::World;
use crate::{ComponentInfo, Error};

/// It holds no memory until an entity gets a parent.
#[derive(Default)]
pub(crate) struct Hierarchy {
    pub(super) tree: Tree,
    /// The context's `ChildOf`, from the first link on.
    component: Option<(&'static ComponentInfo, &'static LinkAccess)>,
    pub(super) agenda: Agenda,
}

impl Hierarchy {
    /// Whether the entity has a parent or a child.
    #[inline]
    pub fn holds(&self, id: RawId) -> bool {
        self.tree.node(id.index).is_linked()
    }

    pub fn shrink_to_fit(&mut self) {
        self.tree.shrink_to_fit();
        self.agenda = Agenda::default();
    }
}

impl World {
    #[inline]
    pub(super) fn linked(&self, index: u32) -> RawId {
        self.storage.entities().at(index).expect("the hierarchy holds only living entities")
    }

    /// A root has no component that would bring its destruction here, so from now on all come.
    pub(super) fn start_linking(
        &mut self,
        component: &'static ComponentInfo,
    ) -> &'static LinkAccess {
        let access = component.link.expect("the component is a `ChildOf`");
        self.hierarchy.component = Some((component, access));
        (self.watch.has_links, self.watch.hears_destruction) = (true, true);
        access
    }

    pub(super) fn check_link(&self, child: RawId, parent: RawId) -> Result<(), Error> {
        self.check_alive(parent, "give a child to", None)?;
        if self.hierarchy.tree.is_within(parent.index, child.index) {
            let (child, parent) = (self.entity(child), self.entity(parent));
            return Err(Error::OwnAncestor { child, parent });
        }
        Ok(())
    }

    /// Whether new entities may be given these values, if they are `ChildOf`s.
    pub fn check_new_children(&self, values: &[ValueRef<'_>]) -> Result<(), Error> {
        let mut links = values.iter().map_while(|&value| Some((value.info().link?.read)(value)));
        links.try_for_each(|link| self.check_alive(link.parent, "give a child to", None))
    }

    /// `value`, a `ChildOf`, is about to be written to a living entity. Unless this refuses it,
    /// nothing else may.
    #[inline(never)]
    pub fn link(&mut self, child: RawId, value: &mut OwnedValue<'_>) -> Result<(), Error> {
        let component = value.info();
        let link = (component.link.expect("the component is a `ChildOf`").loose)(value);
        self.check_link(child, link.parent)?;
        self.start_linking(component);
        let parent = link.parent.index;
        if self.hierarchy.tree.node(child.index).parent != parent {
            self.unlink(child);
            let tree = &mut self.hierarchy.tree;
            tree.attach(child.index, parent, tree.node(parent).last_child);
        }
        link.after = self.storage.entities().at(self.hierarchy.tree.node(child.index).previous);
        Ok(())
    }

    /// The entity is about to lose its parent, if it has one.
    #[inline(never)]
    pub fn unlink(&mut self, child: RawId) {
        let Node { parent, next, .. } = *self.hierarchy.tree.node(child.index);
        if parent != NONE {
            self.hierarchy.tree.detach(child.index);
            self.record_place(next);
        }
    }

    /// Writes into the component of `index` which sibling is before it. `NONE` is passed over.
    pub(super) fn record_place(&mut self, index: u32) {
        let entities = self.storage.entities();
        let after = entities.at(self.hierarchy.tree.node(index).previous);
        if let Some((id, (_, access))) = entities.at(index).zip(self.hierarchy.component) {
            (access.stored)(&mut self.storage, id).expect("a child has a `ChildOf`").after = after;
        }
    }

    /// Moves one of the children of `parent`, so that `position` others are before it.
    pub(super) fn move_child(&mut self, parent: RawId, position: usize, child: RawId) {
        if self.hierarchy.tree.node(child.index).parent != parent.index {
            return;
        }
        self.unlink(child);
        let tree = &mut self.hierarchy.tree;
        let previous = tree.children(parent.index).take(position).last();
        tree.attach(child.index, parent.index, previous.unwrap_or(NONE));
        self.record_place(self.hierarchy.tree.node(child.index).next);
        self.record_place(child.index);
    }

    /// Destroys a living entity that has links. Its children lose their parent first, so that
    /// nobody ever sees a link to a dead entity.
    #[inline(never)]
    pub fn destroy_linked(&mut self, id: RawId) {
        let (component, _) = self.hierarchy.component.expect("there has been a link");
        self.as_one(|world, panics| {
            // All that could panic before a removal has happened.
            panics.run(|| world.sweep());
            while let Some(child) = some(world.hierarchy.tree.node(id.index).first_child) {
                panics.run(|| world.remove(world.linked(child), component, None));
            }
            world.unlink(id);
            panics.run(|| world.destroy(id));
        });
    }

    /// Makes the tree anew from the components, which a restore has replaced.
    pub fn rebuild_hierarchy(&mut self) {
        self.hierarchy.tree.clear();
        let in_use = |pool: &crate::storage::Pool| pool.info().link.is_some() && pool.len() > 0;
        let Some(slot) = self.storage.pools().iter().position(in_use) else { return };
        let access = self.start_linking(self.storage.pools()[slot].info());
        let (pool, tree) = (&self.storage.pools()[slot], &mut self.hierarchy.tree);
        let children = self.storage.holders_of(pool).ids().map(|id| id.index);
        for child in children.clone() {
            let link = (access.read)(pool.value(child).expect("it is a holder"));
            tree.node_mut(child).parent = link.parent.index;
            tree.join(link.parent.index, link.after.map_or(NONE, |after| after.index), child);
        }
        for child in children {
            if let Node { parent, next: NONE, .. } = *tree.node(child) {
                tree.join(parent, child, NONE);
            }
        }
    }
}
