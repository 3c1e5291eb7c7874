//! A load puts `ChildOf`s in place without the write path, so it has them checked and linked here.

use super::child_of::{Link, LinkAccess};
use super::tree::{NONE, some};
use super::upkeep::{Hierarchy, Stored};
use crate::base::id::RawId;
use crate::storage::{Entities, Rows};
use crate::world::{Incoming, Refusal};
use foldhash::{HashMap, HashSet};

/// The links of one save, by row.
struct IncomingLinks<'a> {
    children: &'a [u32],
    links: Vec<Link>,
    /// By entity index.
    rows: HashMap<u32, usize>,
    arrivals: HashSet<RawId>,
}

/// The row at fault, and what is wrong with it.
type Fault = (usize, &'static str);

/// Refuses incoming `ChildOf`s unless they form trees.
pub(super) fn check_links(
    &Incoming { columns, arrivals, present }: &Incoming<'_>,
) -> Result<(), Refusal> {
    let found = columns
        .iter()
        .find_map(|rows| Some((rows, rows.values.info().tables::<LinkAccess>().next()?)));
    let Some((Rows { indices, values }, access)) = found else { return Ok(()) };
    let links = IncomingLinks {
        children: indices,
        links: (0..values.len()).map(|row| (access.read)(values.get(row))).collect(),
        rows: indices.iter().copied().zip(0..).collect(),
        arrivals: arrivals.iter().copied().collect(),
    };
    let checked = links.check_parents(present).and_then(|()| links.check_siblings());
    checked.map_err(|(row, cause)| Refusal {
        component: values.info(),
        index: links.children[row],
        cause: cause.into(),
        target: Some(links.links[row].parent),
    })
}

impl IncomingLinks<'_> {
    fn row_of(&self, id: RawId) -> Option<usize> {
        self.rows.get(&id.index).copied().filter(|_| self.arrivals.contains(&id))
    }

    fn check_parents(&self, present: Option<&Entities>) -> Result<(), Fault> {
        let exists =
            |id| self.arrivals.contains(&id) || present.is_some_and(|all| all.contains(id));
        if let Some(row) = self.links.iter().position(|link| !exists(link.parent)) {
            return Err((
                row,
                "its parent is not in the save; add `{target}`, or take the link out",
            ));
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

impl Hierarchy {
    /// Links entities that have just arrived with a `ChildOf`, and have passed `check_links`. Each
    /// that follows no sibling goes last among its parent's children, with those that follow it.
    pub fn adopt_children(&mut self, stored: &mut Stored<'_>, children: &[u32]) {
        let mut firsts = Vec::new();
        for &child in children {
            match self.link_of(stored.storage, child) {
                Link { after: Some(after), .. } => {
                    self.tree.node_mut(after.index).next = child;
                }
                Link { parent, .. } => firsts.push((child, parent.index)),
            }
        }
        for (first, parent) in firsts {
            let (tree, mut next) = (&mut self.tree, Some(first));
            while let Some(child) = next {
                next = some(std::mem::replace(&mut tree.node_mut(child).next, NONE));
                tree.attach(child, parent, tree.node(parent).last_child);
            }
            self.record_place(stored, first);
        }
    }
}
