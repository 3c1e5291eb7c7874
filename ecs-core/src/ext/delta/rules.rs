//! Refuses a delta whose result would break a rule of the context.

use super::apply::{Plan, Planned, Writes};
use crate::base::id::RawId;
use crate::ext::{hierarchy, relation, requirement};
use crate::storage::ValueRef;
use crate::world::World;
use crate::{ComponentInfo, Error};
use foldhash::{HashMap, HashSet};
use std::cell::OnceCell;

/// An id in a value that must lead to a living entity.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub target: RawId,
    pub is_acyclic: bool,
}

/// Visits a value's relations, or its parent.
pub(super) fn each_link(value: ValueRef<'_>, mut visit: impl FnMut(Link)) {
    if let Some(target) = hierarchy::parent_in(value) {
        visit(Link { target, is_acyclic: true });
    }
    relation::each_target(value, |target, is_acyclic| visit(Link { target, is_acyclic }));
}

/// The context as it would be afterwards.
struct Outcome<'a> {
    plan: &'a Plan,
    world: &'a World,
    /// Whether each entity that is created or destroyed lives.
    lives: OnceCell<HashMap<RawId, bool>>,
    /// For each of the plan's columns, the row of each entity's new value, or `None` if it loses it.
    rows: Vec<OnceCell<HashMap<RawId, Option<usize>>>>,
}

impl<'a> Outcome<'a> {
    fn is_alive(&self, id: RawId) -> bool {
        let lives = self.lives.get_or_init(|| {
            let created = self.plan.created.iter().map(|&(_, id)| (id, true));
            created.chain(self.plan.destroyed.iter().map(|&id| (id, false))).collect()
        });
        lives.get(&id).copied().unwrap_or_else(|| self.world.storage.entities().contains(id))
    }

    /// `None` if the column at `position` does not name the entity.
    fn row(&self, position: usize, id: RawId) -> Option<Option<usize>> {
        let rows = self.rows[position].get_or_init(|| {
            let Planned { losers, writes } = &self.plan.columns[position];
            let written = writes.holders.iter().enumerate().map(|(row, &id)| (id, Some(row)));
            written.chain(losers.iter().map(|&id| (id, None))).collect()
        });
        rows.get(&id).copied()
    }

    fn value(&self, component: &'static ComponentInfo, id: RawId) -> Option<ValueRef<'a>> {
        let columns = &self.plan.columns;
        let position = columns.iter().position(|it| it.writes.values.info() == component);
        match position.and_then(|position| Some((position, self.row(position, id)?))) {
            Some((position, row)) => Some(columns[position].writes.values.get(row?)),
            None if self.is_alive(id) => self.world.storage.pool(component)?.value(id.index),
            None => None,
        }
    }

    fn check_keys(
        &self,
        position: usize,
        Writes { holders, values }: &Writes,
    ) -> Result<(), Error> {
        if !self.world.has_keys(values.info()) {
            return Ok(());
        }
        let writes: Vec<_> = (0..values.len()).map(|row| values.get(row)).collect();
        let keeps_its_value = |id| self.row(position, id).is_none() && self.is_alive(id);
        self.world.check_keys_together(values.info(), holders, &writes, &keeps_its_value)
    }

    fn check_links(&self, Writes { holders, values }: &Writes) -> Result<(), Error> {
        let (component, mut may_close_a_cycle) = (values.info(), Vec::new());
        if self.world.extensions.followers(component.slot()).is_empty() {
            return Ok(());
        }
        for (row, &holder) in holders.iter().enumerate() {
            let mut dead = None;
            each_link(values.get(row), |Link { target, is_acyclic }| {
                dead = dead.or((!self.is_alive(target)).then_some(target));
                may_close_a_cycle.extend(is_acyclic.then_some(holder));
            });
            if let Some(target) = dead {
                let (entity, target) = (Some(self.world.entity(holder)), self.world.entity(target));
                return Err(Error::DeadTarget { entity, component, target });
            }
        }
        let Some((holder, target)) = self.find_cycle(component, may_close_a_cycle) else {
            return Ok(());
        };
        let (entity, target) = (self.world.entity(holder), self.world.entity(target));
        Err(match hierarchy::parent_in(values.get(0)) {
            Some(_) => Error::OwnAncestor { child: entity, parent: target },
            None => Error::RelationCycle { entity, component, target },
        })
    }

    /// A holder and its target that are on a cycle of acyclic links, by a depth-first search.
    fn find_cycle(
        &self,
        component: &'static ComponentInfo,
        starts: Vec<RawId>,
    ) -> Option<(RawId, RawId)> {
        let (mut seen, mut on_path) = (HashSet::default(), HashSet::default());
        // Each entity of the path, with the targets that are yet to be tried from it.
        let mut path = vec![(None, starts)];
        while let Some((holder, targets)) = path.last_mut() {
            match (targets.pop(), *holder) {
                (Some(target), Some(holder)) if on_path.contains(&target) => {
                    return Some((holder, target));
                }
                (Some(target), _) if seen.insert(target) => {
                    let mut further = Vec::new();
                    if let Some(value) = self.value(component, target) {
                        each_link(value, |link| {
                            further.extend(link.is_acyclic.then_some(link.target))
                        });
                    }
                    on_path.insert(target);
                    path.push((Some(target), further));
                }
                (Some(_), _) => {}
                (None, holder) => {
                    holder.inspect(|holder| _ = on_path.remove(holder));
                    path.pop();
                }
            }
        }
        None
    }

    fn check_requirements(&self, Planned { losers, writes }: &Planned) -> Result<(), Error> {
        let component = writes.values.info();
        for by in requirement::requirers(self.world, component) {
            if let Some(&id) = losers.iter().find(|&&id| self.value(by, id).is_some()) {
                return Err(Error::Required { entity: self.world.entity(id), component, by });
            }
        }
        Ok(())
    }
}

pub(super) fn check(plan: &Plan, world: &World) -> Result<(), Error> {
    let rows = plan.columns.iter().map(|_| OnceCell::new()).collect();
    let outcome = Outcome { plan, world, lives: OnceCell::new(), rows };
    plan.columns.iter().enumerate().try_for_each(|(position, column)| {
        outcome.check_keys(position, &column.writes)?;
        outcome.check_links(&column.writes)?;
        outcome.check_requirements(column)
    })
}
