//! Works out, for each pool, who must be told of what.
//!
//! A new watcher is added to the wiring of the pools that it names. One that ends or is switched
//! off stays wired until the next sweep, which redoes the wiring once for all that have gone.

use super::Watchers;
use super::callbacks::Topic;
use super::collectors::Mark;
use crate::matcher::Expr;
use crate::matcher::trigger::Fires;
use crate::storage::{Audience, Hooks, Interest, Mask, Storage, Word};

/// Something that follows which entities match.
pub(super) struct Monitor {
    pub condition: Condition,
    pub role: Role,
    /// The last destruction that it heard of, so that it hears of each once.
    pub heard: u64,
}

/// A matcher with its mask, which `Watchers::follow_layout` keeps current.
pub(super) struct Condition {
    pub matcher: Expr,
    pub mask: Mask,
}

impl Condition {
    fn new(matcher: Expr, storage: &Storage) -> Self {
        Self { mask: matcher.mask(storage), matcher }
    }

    /// Whether the living entity at `index`, whose word this is, matches.
    #[inline(always)]
    pub fn matches(&self, storage: &Storage, index: u32, word: Word) -> bool {
        self.mask.test(word).unwrap_or_else(|| self.ask_pools(storage, index, None))
    }

    /// The same without the mask, and perhaps as if the entity had or lacked one component.
    #[cold]
    #[inline(never)]
    pub fn ask_pools(&self, storage: &Storage, index: u32, as_if: Option<(usize, bool)>) -> bool {
        self.matcher.eval(&|slot| match as_if {
            Some((toggled, present)) if toggled == slot => present,
            _ => storage.has(slot, index),
        })
    }
}

pub(super) enum Role {
    Group(usize),
    Index(usize),
    /// A clause that holds while the entity matches; with `fires`, entering collects it.
    Presence {
        mark: Mark,
        fires: bool,
    },
    /// A clause that fires when the entity stops matching, if it matched `gated` before.
    Absence {
        mark: Mark,
        gated: Option<Expr>,
    },
}

#[derive(Default)]
pub(super) struct Wiring {
    /// The monitors whose matchers name the component.
    pub structure: Vec<usize>,
    /// The clauses that fire whenever its value is written.
    pub marks: Vec<Mark>,
    /// Those that fire if the entity also matches.
    pub conditional_marks: Vec<(Mark, Condition)>,
    /// The monitors that need its new value: indices, and groups with subscribers.
    pub readers: Vec<usize>,
    /// The keys of the touch logs that follow who has it, and of those that follow its values.
    pub structure_logs: Vec<usize>,
    pub value_logs: Vec<usize>,
    /// Whether the slot is in `Watchers::wired`.
    listed: bool,
}

impl Watchers {
    pub(super) fn rewire(&mut self, storage: &mut Storage) {
        for slot in self.wired.drain(..) {
            self.slots[slot].wiring = Wiring::default();
            storage.set_hooks(slot, Hooks::default());
        }
        self.monitors.clear();
        self.of_empty.clear();
        self.lifecycle_logs.clear();
        self.callbacks.created.clear();
        self.callbacks.destroying.clear();
        (0..self.groups.len()).for_each(|group| self.wire_group(storage, group));
        (0..self.callbacks.subscribers.len()).for_each(|at| self.wire_subscriber(storage, at));
        (0..self.match_indices.len()).for_each(|place| self.wire_index(storage, place));
        (0..self.touch_logs.len()).for_each(|key| self.wire_touch_log(storage, key));
        for collector in 0..self.collectors.list.len() {
            self.collectors.list[collector].wired = false;
            self.wire_collector(storage, collector);
        }
        (0..self.slots.len()).for_each(|slot| self.update_hooks(storage, slot));
        self.update_lifecycle_flags();
        self.monitors.shrink_to(4 * self.monitors.len() + 16);
    }

    /// Tells a pool what its wiring asks of a write.
    pub(super) fn update_hooks(&mut self, storage: &mut Storage, slot: usize) {
        self.wiring_changes += 1;
        let watch = &mut self.slots[slot];
        let Wiring {
            structure,
            marks,
            conditional_marks,
            readers,
            structure_logs,
            value_logs,
            listed,
        } = &mut watch.wiring;
        let sole_collector = match (&marks[..], &conditional_marks[..]) {
            ([mark], []) if value_logs.is_empty() => mark.sole_collector(),
            _ => None,
        };
        let collected =
            !marks.is_empty() || !conditional_marks.is_empty() || !value_logs.is_empty();
        let indices = self.indices.of(slot).len();
        let others = !readers.is_empty() || watch.interest.replacements;
        let values = if others || indices > 0 {
            Audience::NewValues
        } else if watch.removed.is_some() {
            Audience::OldValues
        } else if sole_collector.is_some() {
            Audience::OneCollector
        } else if collected {
            Audience::Collectors
        } else {
            Audience::Nobody
        };
        let structure =
            values != Audience::Nobody || !structure.is_empty() || !structure_logs.is_empty();
        let interest = watch.interest;
        if structure || interest != Interest::default() {
            let sole_index =
                indices == 1 && !others && watch.removed.is_none() && !interest.replacements;
            let sole_collector = sole_collector.unwrap_or_default();
            let hooks =
                Hooks { structure, values, sole_collector, sole_index, collected, interest };
            storage.set_hooks(slot, hooks);
            if !std::mem::replace(listed, true) {
                self.wired.push(slot);
            }
        }
    }

    fn update_lifecycle_flags(&mut self) {
        let logged = !self.lifecycle_logs.is_empty();
        self.hears_creation =
            logged || !self.of_empty.is_empty() || !self.callbacks.created.is_empty();
        self.hears_destruction = logged
            || !self.of_empty.is_empty()
            || !self.callbacks.destroying.is_empty()
            || self.events.has_owners();
    }

    /// Must come before any use of a condition, since a write can change the layout.
    #[inline(always)]
    pub(super) fn follow_layout(&mut self, storage: &Storage) {
        if self.layout != storage.layout() {
            self.compile(storage);
        }
    }

    #[cold]
    fn compile(&mut self, storage: &Storage) {
        self.layout = storage.layout();
        let compile = |condition: &mut Condition| condition.mask = condition.matcher.mask(storage);
        self.monitors.iter_mut().for_each(|monitor| compile(&mut monitor.condition));
        for &slot in &self.wired {
            let marks = &mut self.slots[slot].wiring.conditional_marks;
            marks.iter_mut().for_each(|(_, condition)| compile(condition));
        }
    }

    pub(super) fn wire_group(&mut self, storage: &mut Storage, group: usize) {
        let (matcher, state) = self.groups.get_index_mut(group).expect("groups are never removed");
        state.subscribers.clear();
        state.monitor = self.monitors.len();
        let matcher = matcher.clone();
        self.add_monitor(storage, matcher, Role::Group(group));
    }

    pub(super) fn wire_subscriber(&mut self, storage: &mut Storage, at: usize) {
        match self.callbacks.subscribers[at].topic {
            Topic::Group(group) => {
                let state = &mut self.groups[group];
                state.subscribers.push(at);
                if state.subscribers.len() == 1 {
                    let monitor = state.monitor;
                    self.add_reader(storage, monitor);
                }
            }
            Topic::Created => self.callbacks.created.push(at),
            Topic::Destroying => self.callbacks.destroying.push(at),
        }
        self.update_lifecycle_flags();
    }

    pub(super) fn wire_index(&mut self, storage: &mut Storage, place: usize) {
        if let Some(index) = &self.match_indices[place] {
            self.add_monitor(storage, index.matcher.clone(), Role::Index(place));
            self.add_reader(storage, self.monitors.len() - 1);
        }
    }

    pub(super) fn wire_touch_log(&mut self, storage: &mut Storage, key: usize) {
        let Some(log) = &self.touch_logs[key] else { return };
        self.lifecycle_logs.extend(log.scope.lifecycle.then_some(key));
        log.scope.values.iter().for_each(|&slot| self.slots[slot].wiring.value_logs.push(key));
        for slot in log.scope.structure.clone() {
            self.slots[slot].wiring.structure_logs.push(key);
            self.update_hooks(storage, slot);
        }
        self.update_lifecycle_flags();
    }

    /// Does nothing for a collector that is switched off, or is wired already.
    pub(super) fn wire_collector(&mut self, storage: &mut Storage, collector: usize) {
        let state = &mut self.collectors.list[collector];
        if !state.active || std::mem::replace(&mut state.wired, true) {
            return;
        }
        self.follow_layout(storage);
        for at in 0..self.collectors.list[collector].clauses.len() {
            let clause = self.collectors.list[collector].clauses[at].clone();
            let mark = self.collectors.mark_of(collector, at);
            if clause.on_change() {
                for slot in slots_of(&clause.matcher) {
                    let wiring = &mut self.slots[slot].wiring;
                    match clause.gated {
                        Expr::Has(_) => wiring.marks.push(mark),
                        _ => wiring
                            .conditional_marks
                            .push((mark, Condition::new(clause.gated.clone(), storage))),
                    }
                    self.update_hooks(storage, slot);
                }
            }
            if clause.fires == Fires::Removed {
                let gated = (clause.gated != clause.matcher).then_some(clause.gated);
                self.add_monitor(storage, clause.matcher, Role::Absence { mark, gated });
            } else {
                let fires = clause.on_entry();
                self.add_monitor(storage, clause.gated, Role::Presence { mark, fires });
            }
        }
    }

    fn add_monitor(&mut self, storage: &mut Storage, matcher: Expr, role: Role) {
        self.follow_layout(storage);
        let monitor = self.monitors.len();
        for slot in slots_of(&matcher) {
            self.slots[slot].wiring.structure.push(monitor);
            self.update_hooks(storage, slot);
        }
        if matcher.matches_empty() {
            self.of_empty.push(monitor);
            self.update_lifecycle_flags();
        }
        let condition = Condition::new(matcher, storage);
        self.monitors.push(Monitor { condition, role, heard: 0 });
    }

    /// Has a monitor told of each new value of the components that its matcher names.
    fn add_reader(&mut self, storage: &mut Storage, monitor: usize) {
        for slot in slots_of(&self.monitors[monitor].condition.matcher) {
            self.slots[slot].wiring.readers.push(monitor);
            self.update_hooks(storage, slot);
        }
    }
}

fn slots_of(matcher: &Expr) -> Vec<usize> {
    let mut slots = Vec::new();
    matcher.for_each_leaf(&mut |leaf| slots.push(leaf.slot));
    slots.sort_unstable();
    slots.dedup();
    slots
}
