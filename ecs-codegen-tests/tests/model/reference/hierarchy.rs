//! Parents and children. A child's `Link` holds its parent, and a parent's row lists its children.

use super::Model;
use crate::components::{GameEntity, Link, Sample, linked_id};
use crate::kinds::{Outcome, Refusal, Write};

impl Model {
    pub fn parent(&self, id: GameEntity) -> Option<GameEntity> {
        self.get(id, Link::KIND).map(linked_id)
    }

    pub fn children(&self, id: GameEntity) -> &[GameEntity] {
        self.row(id).map_or(&[], |row| &row.children)
    }

    pub fn ancestors(&self, id: GameEntity) -> impl Iterator<Item = GameEntity> {
        std::iter::successors(self.parent(id), |&id| self.parent(id))
    }

    /// `id` and its descendants, depth first.
    pub fn subtree(&self, id: GameEntity) -> Vec<GameEntity> {
        let below = self.children(id).iter().flat_map(|&child| self.subtree(child));
        [id].into_iter().chain(below).collect()
    }

    /// Whether `child`, or else a new entity, may have this parent.
    pub(super) fn admits_parent(&self, child: Option<GameEntity>, parent: GameEntity) -> Outcome {
        self.row(parent).ok_or(Refusal::Dead)?;
        let mut line = [parent].into_iter().chain(self.ancestors(parent));
        if line.any(|id| Some(id) == child) { Err(Refusal::OwnAncestor) } else { Ok(()) }
    }

    /// Moves `child` to the end of another parent's list. With the same parent it keeps its place.
    pub(super) fn relink(&mut self, child: GameEntity, parent: Option<GameEntity>) {
        let former = self.parent(child);
        if former == parent {
            return;
        }
        if let Some(former) = former {
            self.row_mut(former).children.retain(|&id| id != child);
        }
        if let Some(parent) = parent {
            self.row_mut(parent).children.push(child);
        }
    }

    /// Puts one of the children of `parent` behind `position` others, or last.
    pub fn move_child(&mut self, parent: GameEntity, position: usize, child: GameEntity) {
        let children = &mut self.row_mut(parent).children;
        children.retain(|&id| id != child);
        children.insert(position.min(children.len()), child);
    }

    /// Takes the links from the children of an entity that is about to be destroyed.
    pub(super) fn orphan_children(&mut self, parent: GameEntity) {
        for child in self.children(parent).to_vec() {
            self.write(child, Link::KIND, Write::Remove).expect("a child has a link");
        }
    }
}
