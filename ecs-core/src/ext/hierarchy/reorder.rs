//! Gives children the order that their incoming `ChildOf`s name, which an ordinary write ignores.

use super::child_of::Link;
use super::tree::NONE;
use super::upkeep::{parts_of, tree_of};
use crate::base::id::RawId;
use crate::storage::{Column, ValueRef};
use crate::world::World;
use foldhash::HashMap;

/// A child, and the sibling that it is to follow. With none, it is to come first.
pub(crate) type Position = (RawId, Option<RawId>);

/// `None` for any other component than `ChildOf`.
pub(crate) fn parent_in(value: ValueRef<'_>) -> Option<RawId> {
    Link::of(value).map(|link| link.parent)
}

/// The positions that `values` name for `holders`; none if they are not `ChildOf`s.
pub(crate) fn positions<'a>(
    holders: &'a [RawId],
    values: &'a Column,
) -> impl Iterator<Item = Position> {
    (0..holders.len()).map_while(|row| Some((holders[row], Link::of(values.get(row))?.after)))
}

/// Moves each child to its position, together with the children behind it that have none of
/// their own. A position behind an entity that is not a sibling is passed over.
pub(crate) fn put_in_order(world: &mut World, positions: &[Position]) {
    let (tree, entities) = (tree_of(world), world.storage.entities());
    let parent_of =
        |id: RawId| if entities.contains(id) { tree.node(id.index).parent } else { NONE };
    let (mut wanted, mut disordered) = (HashMap::default(), Vec::new());
    for &(child, after) in positions {
        let (parent, previous) = (parent_of(child), after.map_or(NONE, |after| after.index));
        if parent != NONE && after.is_none_or(|after| parent_of(after) == parent) {
            wanted.insert(child.index, previous);
            disordered.extend((tree.node(child.index).previous != previous).then_some(parent));
        }
    }
    disordered.sort_unstable();
    disordered.dedup();
    for parent in disordered {
        let children: Vec<_> = tree_of(world).children(parent).collect();
        let (hierarchy, mut stored) = parts_of(world);
        for child in ordered(&children, &wanted) {
            hierarchy.tree.detach(child);
            hierarchy.tree.attach(child, parent, hierarchy.tree.node(parent).last_child);
        }
        children.iter().for_each(|&child| hierarchy.record_place(&mut stored, child));
    }
}

/// Cuts `children` into runs, each of which starts at a child that is in `wanted`, and puts each
/// run behind the run that has the sibling which it is to follow.
fn ordered(children: &[u32], wanted: &HashMap<u32, u32>) -> Vec<u32> {
    let runs: Vec<_> = children.chunk_by(|_, next| !wanted.contains_key(next)).collect();
    let mut run_of = HashMap::default();
    for (position, run) in runs.iter().enumerate() {
        run_of.extend(run.iter().map(|&child| (child, position)));
    }
    let (mut firsts, mut followers) = (Vec::new(), vec![Vec::new(); runs.len()]);
    for (position, run) in runs.iter().enumerate() {
        match wanted.get(&run[0]) {
            Some(&NONE) => firsts.push(position),
            Some(previous) => followers[run_of[previous]].push(position),
            None => {}
        }
    }
    // Every run is tried in the end, so positions that go round in a circle lose no child.
    let mut pending: Vec<_> = firsts.into_iter().chain(0..runs.len()).rev().collect();
    let (mut is_placed, mut order) = (vec![false; runs.len()], Vec::new());
    while let Some(position) = pending.pop() {
        if !std::mem::replace(&mut is_placed[position], true) {
            order.extend_from_slice(runs[position]);
            pending.extend(followers[position].iter().rev());
        }
    }
    order
}
