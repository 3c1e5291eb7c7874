//! Who hears of a change, and what.

use super::{Model, Row};
use crate::calls::{Call, burn};
use crate::components::{Age, GameEntity, Sample};
use crate::kinds::{Mask, kind, kinds_in};
use crate::logic::{Change, Clause};
use ecs_core::GroupChange;
use std::collections::BTreeMap;

/// A collector, or the one behind a reactive system or an event.
#[derive(Clone)]
pub struct Collected {
    pub clauses: Vec<Clause>,
    pub active: bool,
    pub order: Vec<GameEntity>,
    /// For each of `order`, a bit for each clause that fired.
    pub(super) fired: BTreeMap<u64, u8>,
    /// `order` was taken from the context after a panic, so `fired` is not to be trusted.
    pub guessed: bool,
}

impl Collected {
    pub fn new(clauses: Vec<Clause>) -> Self {
        Self { clauses, active: true, order: Vec::new(), fired: BTreeMap::new(), guessed: false }
    }

    pub fn hear(&mut self, id: GameEntity, change: Change) {
        for at in 0..self.clauses.len() {
            if self.active && self.clauses[at].fires_for(change) {
                self.collect(id, at);
            }
        }
    }

    pub fn collect(&mut self, id: GameEntity, clause: usize) {
        let fired = self.fired.entry(id.to_bits()).or_default();
        self.order.extend((*fired == 0).then_some(id));
        *fired |= 1 << clause;
    }

    pub fn clear(&mut self) {
        self.order.clear();
        self.fired.clear();
        self.guessed = false;
    }

    pub fn set_active(&mut self, active: bool) {
        self.active = active;
        if !active {
            self.clear();
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    Group(usize),
    Created,
    Destroying,
}

/// The commands that a callback queues, for the entity that it was told of.
#[derive(Clone, Copy, Debug)]
pub enum Reaction {
    Destroy,
    Replace(usize, u32),
    /// Creates another entity, with this component.
    Spawn(usize, u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Subscriber {
    pub topic: Topic,
    pub reaction: Option<Reaction>,
}

#[derive(Clone, Copy, Debug)]
pub struct Listener {
    /// Its place among the events, in the order in which they are delivered.
    pub event: usize,
    pub owner: Option<GameEntity>,
}

impl Model {
    /// A collector that starts with the entities that would have entered.
    pub fn attach(&mut self, number: u32, clauses: Vec<Clause>) {
        let mut collector = Collected::new(clauses);
        for row in self.living() {
            collector.hear(row.id, Change { before: None, after: Some(row.has), written: 0 });
        }
        self.collectors.insert(number, collector);
    }

    /// Empties a collector, and returns those for which a trigger that fired still holds.
    pub fn deliver(&mut self, number: u32) -> Vec<GameEntity> {
        let Collected { clauses, order, fired, .. } = &self.collectors[&number];
        let holds = |id: &GameEntity| {
            let fired = (0..clauses.len()).filter(|at| fired[&id.to_bits()] >> at & 1 == 1);
            fired.into_iter().any(|at| clauses[at].delivers(self.has(*id)))
        };
        let batch = order.iter().copied().filter(holds).collect();
        self.collectors.entry(number).and_modify(Collected::clear);
        batch
    }

    /// Tells everybody of a change that has been made. `old` holds the values that it pushed out.
    pub(super) fn notify(&mut self, id: GameEntity, change: Change, old: Option<&Row>) {
        let Change { before, after, written } = change;
        for (condition, members) in &mut self.groups {
            follow(members, id, condition.admits(before), condition.admits(after));
        }
        for (kind, order) in &mut self.sorted {
            let has = |mask: Option<Mask>| mask.is_some_and(|mask| mask >> kind & 1 == 1);
            follow(order, id, has(before), has(after));
        }
        self.collectors.values_mut().for_each(|collector| collector.hear(id, change));

        for (by, subscriber) in self.subscribers_in_order() {
            let condition = match subscriber.topic {
                Topic::Group(group) => &self.groups[group].0,
                Topic::Created if before.is_none() => {
                    let age = self.get(id, Age::KIND);
                    self.call(subscriber, Call::Lifecycle { by, id, age }, id);
                    continue;
                }
                _ => continue,
            };
            let toggled = (before.unwrap_or(0) ^ after.unwrap_or(0)) & condition.names();
            let first = vec![kinds_in(toggled).next()];
            let (change, causes) = match (condition.admits(before), condition.admits(after)) {
                (false, true) => (GroupChange::Entered, first),
                (true, false) => (GroupChange::Removed, first),
                (true, true) => {
                    let causes = kinds_in(written & condition.names()).map(Some);
                    (GroupChange::Changed, causes.collect())
                }
                (false, false) => continue,
            };
            for cause in causes {
                let call = Call::Group {
                    by,
                    change,
                    id,
                    alive: after.is_some(),
                    cause: cause.map(|cause| kind(cause).name),
                    old: cause.and_then(|cause| old?.get(cause)),
                    new: cause.and_then(|cause| self.get(id, cause)),
                };
                self.call(subscriber, call, id);
            }
        }
    }

    pub(super) fn before_destroying(&mut self, id: GameEntity) {
        for (by, subscriber) in self.subscribers_in_order() {
            if subscriber.topic == Topic::Destroying {
                self.call(subscriber, Call::Lifecycle { by, id, age: self.get(id, Age::KIND) }, id);
            }
        }
    }

    fn subscribers_in_order(&self) -> Vec<(u32, Subscriber)> {
        self.subscribers.iter().map(|(&number, &subscriber)| (number, subscriber)).collect()
    }

    fn call(&mut self, subscriber: Subscriber, call: Call, id: GameEntity) {
        self.calls.push(call);
        if let Some(reaction) = subscriber.reaction.filter(|_| burn(&mut self.fuel)) {
            self.queued.push_back((reaction, id));
        }
    }
}

/// A newcomer goes last, and the last takes the place of one that leaves.
fn follow(list: &mut Vec<GameEntity>, id: GameEntity, was_in: bool, is_in: bool) {
    if is_in && !was_in {
        list.push(id);
    } else if was_in && !is_in {
        list.swap_remove(list.iter().position(|&member| member == id).expect("it was in"));
    }
}
