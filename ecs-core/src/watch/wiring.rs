//! Works out, for each pool, who must be told of what. It is redone whenever watchers change.

use super::Watchers;
use super::callbacks::Topic;
use super::collectors::Mark;
use crate::matcher::Expr;
use crate::storage::{Audience, Hooks, Mask, Storage, Word};
use crate::trigger::Fires;

/// Something that follows which entities match.
pub(super) struct Observer {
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
    fn new(matcher: Expr) -> Self {
        Self { matcher, mask: Mask::UNKNOWN }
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
    /// The observers whose matchers name the component.
    pub structure: Vec<usize>,
    /// The clauses that fire whenever its value is written.
    pub marks: Vec<Mark>,
    /// Those that fire if the entity also matches.
    pub conditional_marks: Vec<(Mark, Condition)>,
    /// The observers that need its new value: indices, and groups with subscribers.
    pub readers: Vec<usize>,
}

impl Watchers {
    pub(super) fn rewire(&mut self, storage: &mut Storage) {
        for slot in self.wired.drain(..) {
            self.slots[slot].wiring = Wiring::default();
            storage.set_hooks(slot, Hooks::default());
        }
        self.observers.clear();
        self.of_empty.clear();
        self.wire_callbacks();
        for group in 0..self.groups.len() {
            let Some((matcher, state)) = self.groups.get_index(group) else { continue };
            self.observe(matcher.clone(), Role::Group(group), !state.subscribers.is_empty());
        }
        for place in 0..self.match_indices.len() {
            let Some(index) = &self.match_indices[place] else { continue };
            self.observe(index.matcher.clone(), Role::Index(place), true);
        }
        for collector in 0..self.collectors.list.len() {
            if self.collectors.list[collector].active {
                self.wire_collector(collector);
            }
        }
        for (slot, watch) in self.slots.iter().enumerate() {
            let Wiring { structure, marks, conditional_marks, readers } = &watch.wiring;
            let inbox = match (&marks[..], &conditional_marks[..]) {
                ([mark], []) => mark.inbox(),
                _ => None,
            };
            let collected = !marks.is_empty() || !conditional_marks.is_empty();
            let indices = self.indices.of(slot).len();
            let others = !readers.is_empty() || watch.info.link.is_some();
            let values = if others || indices > 0 {
                Audience::NewValues
            } else if watch.removed.is_some() {
                Audience::OldValues
            } else if inbox.is_some() {
                Audience::OneCollector
            } else if collected {
                Audience::Collectors
            } else {
                Audience::Nobody
            };
            if values != Audience::Nobody || !structure.is_empty() {
                let sole_index = indices == 1 && !others && watch.removed.is_none();
                let inbox = inbox.unwrap_or_default();
                let hooks = Hooks { structure: true, values, inbox, sole_index, collected };
                storage.set_hooks(slot, hooks);
                self.wired.push(slot);
            }
        }
        self.compile(storage);
        self.hears_creation = !self.of_empty.is_empty() || !self.callbacks.created.is_empty();
        self.hears_destruction = !self.of_empty.is_empty()
            || !self.callbacks.destroying.is_empty()
            || self.has_links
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
        self.observers.iter_mut().for_each(|observer| compile(&mut observer.condition));
        for &slot in &self.wired {
            let marks = &mut self.slots[slot].wiring.conditional_marks;
            marks.iter_mut().for_each(|(_, condition)| compile(condition));
        }
    }

    fn wire_callbacks(&mut self) {
        self.groups.values_mut().for_each(|group| group.subscribers.clear());
        self.callbacks.created.clear();
        self.callbacks.destroying.clear();
        for (at, subscriber) in self.callbacks.subscribers.iter().enumerate() {
            match subscriber.topic {
                Topic::Group(group) => self.groups[group].subscribers.push(at),
                Topic::Created => self.callbacks.created.push(at),
                Topic::Destroying => self.callbacks.destroying.push(at),
            }
        }
    }

    fn wire_collector(&mut self, collector: usize) {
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
                            .push((mark, Condition::new(clause.gated.clone()))),
                    }
                }
            }
            if clause.fires == Fires::Removed {
                let gated = (clause.gated != clause.matcher).then_some(clause.gated);
                self.observe(clause.matcher, Role::Absence { mark, gated }, false);
            } else {
                let fires = clause.on_entry();
                self.observe(clause.gated, Role::Presence { mark, fires }, false);
            }
        }
    }

    fn observe(&mut self, matcher: Expr, role: Role, reads_values: bool) {
        let observer = self.observers.len();
        for slot in slots_of(&matcher) {
            let wiring = &mut self.slots[slot].wiring;
            wiring.structure.push(observer);
            wiring.readers.extend(reads_values.then_some(observer));
        }
        if matcher.matches_empty() {
            self.of_empty.push(observer);
        }
        self.observers.push(Observer { condition: Condition::new(matcher), role, heard: 0 });
    }
}

fn slots_of(matcher: &Expr) -> Vec<usize> {
    let mut slots = Vec::new();
    matcher.for_each_leaf(&mut |leaf| slots.push(leaf.slot));
    slots.sort_unstable();
    slots.dedup();
    slots
}
