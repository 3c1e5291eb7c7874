//! Handing values down from parents to children.
//!
//! Walking down the tree would jump about in memory. So the entities are taken as they come, and
//! only one whose parent is still due makes way for it.

use super::tree::{NONE, Tree, some};
use super::upkeep::{linked, parts_of, tree_of};
use crate::error::OrRaise;
use crate::storage::component::info_of;
use crate::storage::{Holders, Storage, prefetch_at};
use crate::world::World;
use crate::{Component, Context, Editable, Entity, Store};
use std::mem;

/// How many visits are decided on before they are made.
const BLOCK: usize = 128;
/// A parent that is more than this many indices away is probably not in the cache.
const NEAR: u32 = 1024;

/// An entity's index, and its parent's.
type Visit = (u32, u32);

/// The entities that one propagation has to apply. Between calls it is only spare memory.
#[derive(Default)]
pub(super) struct Agenda {
    indices: Vec<u32>,
    /// By entity index: the parent of one that is listed and has not been visited yet, and else itself.
    due: Vec<u32>,
    visits: Vec<Visit>,
}

impl Agenda {
    /// Takes the world's, so that a panic leaves it an empty one and not one that is half done.
    fn take(world: &mut World) -> Self {
        world.flush();
        let (mut agenda, extent) =
            (mem::take(&mut parts_of(world).0.agenda), world.storage.entities().extent());
        agenda.indices.clear();
        agenda.due.truncate(extent);
        agenda.due.extend(agenda.due.len() as u32..extent as u32);
        agenda
    }

    fn add_all(&mut self, tree: &Tree, holders: Holders<'_>) {
        holders.runs().for_each(|(_, ids)| self.indices.extend(ids.iter().map(|id| id.index)));
        self.indices.iter().for_each(|&index| self.due[index as usize] = tree.node(index).parent);
    }

    /// Passes over each subtree that is listed already.
    fn add_subtree(&mut self, tree: &Tree, top: u32) {
        let mut next = Some(top);
        while let Some(index) = next {
            let node = tree.node(index);
            let is_new = mem::replace(&mut self.due[index as usize], node.parent) == index;
            self.indices.extend(is_new.then_some(index));
            let first_child = some(node.first_child).filter(|_| is_new);
            next = first_child.or_else(|| tree.after_subtree(index, top));
        }
    }

    /// Calls `apply` with the visits, a block at a time. Each comes after any for its parent. It is
    /// also told whether they are scattered.
    #[inline(always)]
    fn run(mut self, world: &mut World, mut apply: impl FnMut(&mut World, &[Visit], bool)) {
        world.as_one(|world, _| {
            let Self { indices, due, visits } = &mut self;
            let mut scattered = false;
            for listed in indices.chunks(BLOCK) {
                if scattered {
                    listed.iter().for_each(|&index| prefetch_at(due, due[index as usize]));
                }
                take_visits(listed, due, visits);
                scattered = are_scattered(visits);
                visits.chunks(BLOCK).for_each(|visits| apply(world, visits, scattered));
            }
            parts_of(world).0.agenda = self;
        });
    }
}

/// Whether a sample of the visits has a parent far from its child.
fn are_scattered(visits: &[Visit]) -> bool {
    let is_far = |&(index, parent): &Visit| parent != NONE && index.abs_diff(parent) > NEAR;
    visits.iter().step_by(BLOCK / 4).any(is_far)
}

/// Fills `visits` with those of `listed` that are due, each after its ancestors that are.
fn take_visits(listed: &[u32], due: &mut [u32], visits: &mut Vec<Visit>) {
    visits.clear();
    for &index in listed {
        let (start, mut index) = (visits.len(), index);
        while let Some(entry) = due.get_mut(index as usize).filter(|entry| **entry != index) {
            let parent = mem::replace(entry, index);
            visits.push((index, parent));
            index = parent;
        }
        if visits.len() > start + 1 {
            visits[start..].reverse();
        }
    }
}

impl<C: Context> Store<C> {
    /// Gives each entity that has an `Own` the `Total` that `combine` makes of that and of its
    /// parent's `Total`, parents before children. An entity with no parent, or whose parent has no
    /// `Total`, gets `None`.
    ///
    /// Each write is a [`replace`](crate::EntityWrite::replace): watchers hear of it, and a missing
    /// `Total` is added.
    ///
    /// ```
    /// # use ecs_core::prelude::*;
    /// # context!(Game);
    /// # #[derive(Component)] #[context(Game)] struct Offset(f32);
    /// # #[derive(Component)] #[context(Game)] struct Position(f32);
    /// let mut game = GameContext::new();
    /// let ship = game.create_entity().add_offset(10.0).id();
    /// let gun = game.create_entity().add_offset(2.0).set_parent(ship).id();
    ///
    /// game.propagate(|parent: Option<&Position>, offset: &Offset| {
    ///     Position(parent.map_or(0.0, |parent| parent.0) + offset.0)
    /// });
    /// assert_eq!(game.entity(gun).position().0, 12.0);
    /// ```
    pub fn propagate<Own: Component<C>, Total: Component<C> + Editable>(
        &mut self,
        combine: impl FnMut(Option<&Total>, &Own) -> Total,
    ) {
        let world = self.world_mut();
        let (mut agenda, slot) = (Agenda::take(world), world.slot(info_of::<C, Own>()));
        agenda.add_all(tree_of(world), world.storage.holders_of(&world.storage.pools()[slot]));
        hand_down::<C, _, _>(world, agenda, combine);
    }

    /// Like [`propagate`](Self::propagate), for these entities and their descendants alone: give
    /// it the batch of a reactive system. Each is visited once, and the dead are passed over.
    pub fn propagate_from<Own: Component<C>, Total: Component<C> + Editable>(
        &mut self,
        ids: &[Entity<C>],
        combine: impl FnMut(Option<&Total>, &Own) -> Total,
    ) {
        let world = self.world_mut();
        let mut agenda = Agenda::take(world);
        for id in ids.iter().filter(|id| world.storage.entities().contains(id.raw)) {
            agenda.add_subtree(tree_of(world), id.raw.index);
        }
        hand_down::<C, _, _>(world, agenda, combine);
    }
}

fn hand_down<C: Context, Own: Component<C>, Total: Component<C>>(
    world: &mut World,
    agenda: Agenda,
    mut combine: impl FnMut(Option<&Total>, &Own) -> Total,
) {
    agenda.run(world, |world, visits, scattered| {
        if scattered {
            prefetch_visits::<C, Own, Total>(&world.storage, visits);
        }
        for &(index, parent) in visits {
            let Some(own) = world.storage.get(Own::declared(), index) else { continue };
            let above =
                if parent == NONE { None } else { world.storage.get(Total::declared(), parent) };
            let total = combine(above, own);
            world.replace(Total::declared(), linked(&world.storage, index), total).or_raise();
        }
    });
}

#[inline(never)]
fn prefetch_visits<C: Context, Own: Component<C>, Total: Component<C>>(
    storage: &Storage,
    visits: &[Visit],
) {
    let (entities, parents) =
        (visits.iter().map(|visit| visit.0), visits.iter().map(|visit| visit.1));
    let both = parents.chain(entities.clone());
    storage.prefetch_rows(Own::declared(), entities.clone());
    storage.prefetch_rows(Total::declared(), both.clone());
    entities.clone().for_each(|index| prefetch_at(storage.entities().generations(), index));
    storage.prefetch_values(Own::declared(), entities);
    storage.prefetch_values(Total::declared(), both);
}
