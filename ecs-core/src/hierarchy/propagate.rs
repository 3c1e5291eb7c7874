//! Handing values down from parents to children.
//!
//! Walking down the tree would jump about in memory. So the entities are taken as they come, and
//! only one whose parent is still due makes way for it.

use super::tree::{NONE, Tree, some};
use crate::component::info_of;
use crate::error::OrRaise;
use crate::world::World;
use crate::{Component, Context, Editable, Entity, Store};
use std::mem;

/// The entities that one propagation has to visit. Between calls it is only spare memory.
#[derive(Default)]
pub(super) struct Agenda {
    indices: Vec<u32>,
    /// By entity index: whether it is listed and not yet visited.
    due: Vec<bool>,
    /// The entities that have made way for their parents.
    waiting: Vec<u32>,
}

impl Agenda {
    /// Takes the world's, so that a panic leaves it an empty one and not one that is half done.
    fn take(world: &mut World) -> Self {
        world.settle();
        let mut agenda = mem::take(&mut world.hierarchy.agenda);
        agenda.indices.clear();
        agenda.due.resize(world.storage.entities().extent(), false);
        agenda
    }

    fn add_all(&mut self, indices: &[u32]) {
        self.indices.extend_from_slice(indices);
        indices.iter().for_each(|&index| self.due[index as usize] = true);
    }

    /// Passes over each subtree that is listed already.
    fn add_subtree(&mut self, tree: &Tree, top: u32) {
        let mut next = Some(top);
        while let Some(index) = next {
            let is_new = !mem::replace(&mut self.due[index as usize], true);
            self.indices.extend(is_new.then_some(index));
            let first_child = some(tree.node(index).first_child).filter(|_| is_new);
            next = first_child.or_else(|| tree.after_subtree(index, top));
        }
    }

    /// Calls `visit` with each entity's index and its parent's, after any call for that parent.
    #[inline(always)]
    fn run(mut self, world: &mut World, mut visit: impl FnMut(&mut World, u32, u32)) {
        world.as_one(|world, _| {
            let (due, waiting) = (self.due.as_mut_slice(), &mut self.waiting);
            for &listed in &self.indices {
                let mut next = due[listed as usize].then_some(listed);
                while let Some(index) = next {
                    let parent = world.hierarchy.tree.node(index).parent;
                    if due.get(parent as usize) == Some(&true) {
                        waiting.push(index);
                        next = Some(parent);
                    } else {
                        due[index as usize] = false;
                        visit(world, index, parent);
                        next = waiting.pop();
                    }
                }
            }
            world.hierarchy.agenda = self;
        });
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
        agenda.add_all(world.storage.pools()[slot].indices());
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
            agenda.add_subtree(&world.hierarchy.tree, id.raw.index);
        }
        hand_down::<C, _, _>(world, agenda, combine);
    }
}

fn hand_down<C: Context, Own: Component<C>, Total: Component<C>>(
    world: &mut World,
    agenda: Agenda,
    mut combine: impl FnMut(Option<&Total>, &Own) -> Total,
) {
    agenda.run(world, |world, index, parent| {
        let Some(own) = world.storage.get(Own::declared(), index) else { return };
        let above =
            if parent == NONE { None } else { world.storage.get(Total::declared(), parent) };
        let total = combine(above, own);
        world.replace(Total::declared(), world.linked(index), total).or_raise();
    });
}
