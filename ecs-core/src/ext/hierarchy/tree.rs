//! The links between entity indices. Every change takes constant time, and no walk recurses.

use std::iter;

/// No entity.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub parent: u32,
    pub first_child: u32,
    pub last_child: u32,
    pub previous: u32,
    pub next: u32,
}

const UNLINKED: Node =
    Node { parent: NONE, first_child: NONE, last_child: NONE, previous: NONE, next: NONE };

/// By entity index, as far as the highest that has had a link.
#[derive(Default)]
pub(super) struct Tree(Vec<Node>);

#[inline]
pub(super) fn some(index: u32) -> Option<u32> {
    (index != NONE).then_some(index)
}

impl Node {
    #[inline]
    pub fn is_linked(&self) -> bool {
        self.parent != NONE || self.first_child != NONE
    }
}

impl Tree {
    pub const EMPTY: &Self = &Self(Vec::new());

    #[inline]
    pub fn node(&self, index: u32) -> &Node {
        self.0.get(index as usize).unwrap_or(&UNLINKED)
    }

    #[inline]
    pub fn node_mut(&mut self, index: u32) -> &mut Node {
        if index as usize >= self.0.len() {
            self.0.resize(index as usize + 1, UNLINKED);
        }
        &mut self.0[index as usize]
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn shrink_to_fit(&mut self) {
        self.0.truncate(self.0.iter().rposition(Node::is_linked).map_or(0, |last| last + 1));
        self.0.shrink_to_fit();
    }

    /// Makes `right` follow `left` among the children of `parent`. `NONE` is either end.
    #[inline]
    pub fn join(&mut self, parent: u32, left: u32, right: u32) {
        match left {
            NONE => self.node_mut(parent).first_child = right,
            _ => self.node_mut(left).next = right,
        }
        match right {
            NONE => self.node_mut(parent).last_child = left,
            _ => self.node_mut(right).previous = left,
        }
    }

    /// Puts `child`, which has no parent, after `previous`, or first if that is `NONE`.
    pub fn attach(&mut self, child: u32, parent: u32, previous: u32) {
        let next = match previous {
            NONE => self.node(parent).first_child,
            _ => self.node(previous).next,
        };
        self.node_mut(child).parent = parent;
        self.join(parent, previous, child);
        self.join(parent, child, next);
    }

    /// Takes `child` from its parent, which it must have.
    pub fn detach(&mut self, child: u32) {
        let node = self.node_mut(child);
        let Node { parent, previous, next, .. } = *node;
        (node.parent, node.previous, node.next) = (NONE, NONE, NONE);
        self.join(parent, previous, next);
    }

    /// Whether `index` is `top` or lies below it.
    ///
    /// The way up to `top` is no longer than `top` has descendants. Counting those off meanwhile
    /// bounds the work by the smaller of two trees that are joined, so building one of `n`
    /// entities takes `n log n` steps at worst, in whatever order.
    pub fn is_within(&self, index: u32, top: u32) -> bool {
        index == top || self.ancestors(index).zip(self.descendants(top)).any(|(up, _)| up == top)
    }

    #[inline]
    pub fn children(&self, parent: u32) -> Children<'_> {
        let node = self.node(parent);
        Children { tree: self, front: node.first_child, back: node.last_child }
    }

    #[inline]
    pub fn ancestors(&self, index: u32) -> impl Iterator<Item = u32> + Clone {
        iter::successors(some(self.node(index).parent), |&index| some(self.node(index).parent))
    }

    #[inline]
    pub fn descendants(&self, top: u32) -> impl Iterator<Item = u32> + Clone {
        iter::successors(some(self.node(top).first_child), move |&index| {
            some(self.node(index).first_child).or_else(|| self.after_subtree(index, top))
        })
    }

    /// What follows the descendants of `index` in a walk below `top`.
    #[inline]
    pub fn after_subtree(&self, mut index: u32, top: u32) -> Option<u32> {
        while index != top {
            match *self.node(index) {
                Node { next: NONE, parent, .. } => index = parent,
                Node { next, .. } => return Some(next),
            }
        }
        None
    }

    pub fn roots(&self) -> impl Iterator<Item = u32> + Clone {
        let is_root = |node: &Node| node.parent == NONE && node.first_child != NONE;
        (0..).zip(&self.0).filter_map(move |(index, node)| is_root(node).then_some(index))
    }
}

/// The children from `front` to `back`, both included. Both are `NONE` at the end.
#[derive(Clone)]
pub(super) struct Children<'a> {
    tree: &'a Tree,
    front: u32,
    back: u32,
}

impl Iterator for Children<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        let child = some(self.front)?;
        (self.front, self.back) =
            if child == self.back { (NONE, NONE) } else { (self.tree.node(child).next, self.back) };
        Some(child)
    }
}

impl DoubleEndedIterator for Children<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<u32> {
        let child = some(self.back)?;
        let previous = self.tree.node(child).previous;
        (self.front, self.back) =
            if child == self.front { (NONE, NONE) } else { (self.front, previous) };
        Some(child)
    }
}
