//! A context written for clarity alone: a row per entity, and every watcher asked at every change.
//!
//! It decides all that the documentation decides. What that leaves open (which id comes next, the
//! order of a loop) it is told, after checking that the choice was allowed.

mod hierarchy;
#[cfg(feature = "serde")]
mod load;
mod messages;
mod watchers;
mod write;

pub use messages::{CHANNELS, Messages, Reply, Sent, Unread};
pub use watchers::{Collected, Listener, Reaction, Subscriber, Topic};

use crate::calls::Call;
use crate::components::{GameEntity, Sample, View};
use crate::kinds::{COUNTED, KINDS, Mask};
use crate::logic::Condition;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The last entity that had an index.
#[derive(Clone)]
pub struct Row {
    pub id: GameEntity,
    pub alive: bool,
    /// How many restores and loads came before its creation.
    pub branch: u32,
    pub has: Mask,
    pub values: [u32; KINDS],
    pub children: Vec<GameEntity>,
}

impl Row {
    pub fn new(id: GameEntity) -> Self {
        Self { id, alive: true, branch: 0, has: 0, values: [0; KINDS], children: Vec::new() }
    }

    pub fn get(&self, kind: usize) -> Option<u32> {
        (self.has >> kind & 1 == 1).then_some(self.values[kind])
    }

    pub fn set(&mut self, kind: usize, value: Option<u32>) {
        self.has = self.has & !(1 << kind) | Mask::from(value.is_some()) << kind;
        self.values[kind] = value.unwrap_or(0);
    }
}

pub fn index_of(id: GameEntity) -> usize {
    id.to_bits() as u32 as usize
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pack {
    pub owned: Mask,
    pub required: Mask,
    pub excluded: Mask,
}

/// The values that one `collect_removed` has gathered.
#[derive(Clone)]
pub struct Removed {
    pub number: u32,
    pub values: Vec<(GameEntity, u32)>,
}

/// Watchers are kept under numbers that the test gives out, in the order of their making.
#[derive(Clone, Default)]
pub struct Model {
    pub rows: Vec<Option<Row>>,
    pub len: usize,
    /// How many restores and loads there have been.
    pub branch: u32,
    /// Every component that an entity has had.
    pub used: Mask,
    pub groups: Vec<(Condition, Vec<GameEntity>)>,
    /// The groups that take the order of a new one when they are next asked for.
    pub unclaimed: BTreeSet<usize>,
    pub collectors: BTreeMap<u32, Collected>,
    pub subscribers: BTreeMap<u32, Subscriber>,
    pub listeners: BTreeMap<u32, Listener>,
    /// Each with whether it has several keys for an entity.
    pub indices: BTreeMap<u32, (Condition, bool)>,
    /// By kind.
    pub removed: BTreeMap<usize, Removed>,
    /// The order of each pool that has been sorted, by kind.
    pub sorted: BTreeMap<usize, Vec<GameEntity>>,
    pub packs: Vec<Pack>,
    pub messages: Messages,
    pub skipped_commands: usize,
    /// The calls that this step must have made.
    pub calls: Vec<Call>,
    pub fuel: u32,
    queued: VecDeque<(Reaction, GameEntity)>,
    holding: bool,
}

impl Model {
    pub fn row(&self, id: GameEntity) -> Option<&Row> {
        self.rows.get(index_of(id))?.as_ref().filter(|row| row.alive && row.id == id)
    }

    pub fn has(&self, id: GameEntity) -> Option<Mask> {
        self.row(id).map(|row| row.has)
    }

    pub fn get(&self, id: GameEntity, kind: usize) -> Option<u32> {
        self.row(id)?.get(kind)
    }

    /// By ascending id.
    pub fn living(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().flatten().filter(|row| row.alive)
    }

    pub fn matching(&self, condition: &Condition) -> Vec<GameEntity> {
        self.living().filter(|row| condition.holds(row.has)).map(|row| row.id).collect()
    }

    pub fn holders(&self, kind: usize) -> impl Iterator<Item = (GameEntity, u32)> {
        self.living().filter_map(move |row| Some((row.id, row.get(kind)?)))
    }

    /// Puts a row at its index, whatever was there.
    pub fn place(&mut self, row: Row) {
        let index = index_of(row.id);
        self.rows.resize(self.rows.len().max(index + 1), None);
        self.rows[index] = Some(row);
    }

    /// How many counted values the context holds, of the kinds in `among`.
    pub fn counted(&self, among: Mask) -> isize {
        let among = among & COUNTED;
        let held: usize = self.living().map(|row| (row.has & among).count_ones() as usize).sum();
        let removed = self.removed.iter().filter(|&(kind, _)| among >> kind & 1 == 1);
        (held + removed.map(|(_, removed)| removed.values.len()).sum::<usize>()) as isize
    }

    /// The components that a group with a callback names.
    pub fn with_callbacks(&self) -> Mask {
        let subscribed =
            self.subscribers.values().filter_map(|subscriber| match subscriber.topic {
                Topic::Group(group) => Some(&self.groups[group].0),
                _ => None,
            });
        subscribed.fold(0, |kinds, condition| kinds | condition.names())
    }

    pub fn is_packed(&self, kind: usize) -> bool {
        self.packs.iter().any(|pack| pack.owned >> kind & 1 == 1)
    }

    /// Goes back to `saved`. `views` is the present order of the transient pool. Returns the groups
    /// that are rebuilt, and whose order is therefore open.
    pub fn restore(&mut self, saved: &Self, views: &[GameEntity]) -> Vec<usize> {
        let branch_in = |model: &Self, id| model.row(id).map(|row| row.branch);
        let lives_on = |id| branch_in(self, id) == branch_in(saved, id);
        let views: Vec<_> =
            views.iter().map(|&id| (id, self.get(id, View::KIND), lives_on(id))).collect();
        let mut listeners = self.listeners.clone();
        listeners.retain(|_, listener| listener.owner.is_none_or(lives_on));
        self.listeners = listeners;
        self.branch += 1;
        (self.rows, self.len) = (saved.rows.clone(), saved.len);
        self.rows.iter_mut().flatten().for_each(|row| row.set(View::KIND, None));
        for (id, view, lives_on) in views {
            if lives_on {
                self.row_mut(id).set(View::KIND, view);
            } else if let Some(removed) = self.removed.get_mut(&View::KIND) {
                removed.values.extend(view.map(|view| (id, view)));
            }
        }
        for (kind, removed) in self.removed.iter_mut().filter(|&(&kind, _)| kind != View::KIND) {
            let then = saved.removed.get(kind).filter(|then| then.number == removed.number);
            removed.values = then.map(|then| then.values.clone()).unwrap_or_default();
        }
        for (number, collector) in &mut self.collectors {
            match saved.collectors.get(number) {
                Some(then) => collector.clone_from(then),
                None => collector.clear(),
            }
        }
        self.messages.restore(&saved.messages);
        self.unclaimed = saved.unclaimed.clone();
        self.unclaimed.extend(saved.groups.len()..self.groups.len());
        self.sorted = saved.sorted.clone();

        let mut rebuilt = Vec::new();
        for (at, (condition, members)) in self.groups.iter_mut().enumerate() {
            match saved.groups.get(at).filter(|_| condition.names() >> View::KIND & 1 == 0) {
                Some((_, then)) => members.clone_from(then),
                None => rebuilt.push(at),
            }
        }
        rebuilt
    }

    /// Forgets the operation that a panic has cut short.
    pub fn abandon(&mut self) {
        self.holding = false;
        self.queued.clear();
        self.calls.clear();
    }

    fn row_mut(&mut self, id: GameEntity) -> &mut Row {
        self.rows[index_of(id)].as_mut().expect("it is alive")
    }
}
