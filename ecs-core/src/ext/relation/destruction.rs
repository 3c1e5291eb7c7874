//! What becomes of the holders of relations when their target is destroyed.
//!
//! Holders are dealt with before their target goes, the furthest first, so no watcher ever sees a
//! relation to a dead entity. The walk keeps a stack of its own, and may be of any depth.

use super::declare::OnDestroy;
use super::upkeep::{Kind, State, kinds_of};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::storage::AHEAD;
use crate::world::World;
use foldhash::HashSet;
use std::mem;

/// Memory for the walk, which is empty between walks.
#[derive(Default)]
pub(super) struct Cascade {
    /// Entities that go once nothing leads to them. Each leads to the one before it.
    path: Vec<RawId>,
    /// Those of `path`.
    doomed: HashSet<RawId>,
}

fn any_holder(world: &World, target: RawId) -> Option<(Kind, RawId)> {
    kinds_of(world).iter().find_map(|&kind| Some((kind, kind.any_holder(world, target)?)))
}

/// Asks for the memory of the holders that are dealt with first, which are the last in their lists.
fn prefetch_holders(world: &World, target: RawId) {
    for kind in kinds_of(world) {
        let indices = world.watch.indices_of(kind.component.slot());
        for holders in kind.holders(world, target) {
            let holders = &holders[holders.len().saturating_sub(2 * AHEAD)..];
            indices.iter().for_each(|index| index.prefetch(holders));
            world.storage.prefetch_destroy_batch(holders);
        }
    }
}

/// Leaves nothing that leads to `first`, which the caller destroys next.
pub(super) fn release(world: &mut World, first: RawId, panics: &mut Panics) {
    if any_holder(world, first).is_none() {
        return;
    }
    let mut cascade = mem::take(&mut world.extensions.state_mut::<State>().cascade);
    let Cascade { path, doomed } = &mut cascade;
    path.push(first);
    doomed.insert(first);
    prefetch_holders(world, first);
    while let Some(&target) = path.last() {
        let Some((kind, holder)) = any_holder(world, target) else {
            path.pop();
            doomed.remove(&target);
            if target != first {
                panics.run(|| world.destroy(target));
            }
            continue;
        };
        match kind.on_destroy(&world.storage, holder, target) {
            Some(OnDestroy::Destroy) if !world.extensions.is_marked(holder.index) => {
                panics.run(|| world.destroy_prefetched(holder));
            }
            Some(OnDestroy::Destroy) if doomed.insert(holder) => path.push(holder),
            Some(OnDestroy::TakeOut) => {
                panics.run(|| (kind.access.take_out)(world, holder, target));
                world.after_write(holder, kind.component, panics);
            }
            // Also for a holder that is doomed already, which closes a ring.
            _ => _ = panics.run(|| world.remove(holder, kind.component, None)),
        }
    }
    world.extensions.state_mut::<State>().cascade = cascade;
}
