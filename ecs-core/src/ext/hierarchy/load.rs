//! A load puts `ChildOf`s in place without the write path, so it has them checked and linked here.

use super::child_of::Link;
use super::tree::{NONE, some};
use crate::base::id::RawId;
use crate::storage::{Entities, Rows};
use crate::world::World;
use crate::{ComponentInfo, SaveError};
use foldhash::{HashMap, HashSet};

/// The links of one save, by row.
struct Links<'a> {
    children: &'a [u32],
    links: Vec<Link>,
    /// By entity index.
    rows: HashMap<u32, usize>,
    arrivals: HashSet<RawId>,
}

/// The row at fault, and what is wrong with it.
type Fault = (usize, &'static str);

/// Refuses the `ChildOf`s among `columns` unless they form trees. A parent is one of `arrivals`, or
/// of the `present` entities. `describe` names the entity at an index.
pub(crate) fn check_links(
    columns: &[Rows],
    arrivals: &[RawId],
    present: Option<&Entities>,
    describe: impl Fn(u32) -> String,
) -> Result<(), SaveError> {
    let found = columns.iter().find_map(|rows| Some((rows, rows.values.info().link?)));
    let Some((Rows { indices, values }, access)) = found else { return Ok(()) };
    let links = Links {
        children: indices,
        links: (0..values.len()).map(|row| (access.read)(values.get(row))).collect(),
        rows: indices.iter().copied().zip(0..).collect(),
        arrivals: arrivals.iter().copied().collect(),
    };
    let checked = links.check_parents(present).and_then(|()| links.check_siblings());
    checked.map_err(|(row, cause)| {
        let error = SaveError::invalid(cause).on_entity(describe(links.children[row]));
        error.in_component(values.info().name)
    })
}

impl Links<'_> {
    fn row_of(&self, id: RawId) -> Option<usize> {
        self.rows.get(&id.index).copied().filter(|_| self.arrivals.contains(&id))
    }

    fn check_parents(&self, present: Option<&Entities>) -> Result<(), Fault> {
        let exists =
            |id| self.arrivals.contains(&id) || present.is_some_and(|all| all.contains(id));
        if let Some(row) = self.links.iter().position(|link| !exists(link.parent)) {
            return Err((row, "its parent is not in the save; add that, or take the link out"));
        }
        // Each walk goes up until it meets a row that has been walked: by itself, if in a cycle.
        let mut walked_from = vec![None; self.links.len()];
        for start in 0..self.links.len() {
            let mut next = Some(start);
            while let Some(row) = next {
                next = match walked_from[row] {
                    None => self.row_of(self.links[row].parent),
                    Some(walk) if walk != start => break,
                    Some(_) => return Err((row, "it is its own ancestor; take one link out")),
                };
                walked_from[row] = Some(start);
            }
        }
        Ok(())
    }

    fn check_siblings(&self) -> Result<(), Fault> {
        let mut followers = vec![None; self.links.len()];
        for (row, link) in self.links.iter().enumerate() {
            let Some(after) = link.after else { continue };
            let sibling = self.row_of(after).filter(|&at| self.links[at].parent == link.parent);
            let Some(sibling) = sibling else {
                return Err((
                    row,
                    "`after` names no sibling in the save; correct it, or take it out",
                ));
            };
            if followers[sibling].replace(row).is_some() {
                return Err((row, "another child comes `after` the same sibling; correct one"));
            }
        }
        // What no first child leads to goes round in a circle.
        for first in (0..self.links.len()).filter(|&row| self.links[row].after.is_none()) {
            let mut row = first;
            while let Some(follower) = followers[row].take() {
                row = follower;
            }
        }
        match followers.into_iter().flatten().next() {
            Some(row) => Err((row, "it comes `after` itself in the end; take one `after` out")),
            None => Ok(()),
        }
    }
}

impl World {
    /// Links entities that have just arrived with `component`, and have passed `check_links`. Each
    /// that follows no sibling goes last among its parent's children, with those that follow it.
    pub fn adopt_children(&mut self, component: &'static ComponentInfo, children: &[u32]) {
        if children.is_empty() {
            return;
        }
        let (access, slot) = (self.start_linking(component), component.slot());
        let link_of = |world: &Self, child| {
            (access.read)(world.storage.pools()[slot].value(child).expect("it has arrived"))
        };
        let mut firsts = Vec::new();
        for &child in children {
            match link_of(self, child) {
                Link { after: Some(after), .. } => {
                    self.hierarchy.tree.node_mut(after.index).next = child;
                }
                Link { parent, .. } => firsts.push((child, parent.index)),
            }
        }
        for (first, parent) in firsts {
            let (tree, mut next) = (&mut self.hierarchy.tree, Some(first));
            while let Some(child) = next {
                next = some(std::mem::replace(&mut tree.node_mut(child).next, NONE));
                tree.attach(child, parent, tree.node(parent).last_child);
            }
            self.record_place(first);
        }
    }
}
