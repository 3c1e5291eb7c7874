//! Works out, for each pool, who must be told of what. It is redone whenever watchers change.

use super::Watchers;
use super::callbacks::Topic;
use super::collectors::Mark;
use crate::matcher::Expr;
use crate::storage::{Audience, Hooks, Storage};
use crate::trigger::Fires;

/// Something that follows which entities match.
pub(super) struct Observer {
    pub matcher: Expr,
    pub role: Role,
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
    pub conditional_marks: Vec<(Mark, Expr)>,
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
            let values =
                if !watch.indices.is_empty() || !readers.is_empty() || watch.info.link.is_some() {
                    Audience::NewValues
                } else if watch.removed.is_some() {
                    Audience::OldValues
                } else if !marks.is_empty() || !conditional_marks.is_empty() {
                    Audience::Collectors
                } else {
                    Audience::Nobody
                };
            if values != Audience::Nobody || !structure.is_empty() {
                storage.set_hooks(slot, Hooks { structure: true, values });
                self.wired.push(slot);
            }
        }
        self.hears_creation = !self.of_empty.is_empty() || !self.callbacks.created.is_empty();
        self.hears_destruction = !self.of_empty.is_empty()
            || !self.callbacks.destroying.is_empty()
            || self.has_links
            || self.events.has_owners();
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
                        _ => wiring.conditional_marks.push((mark, clause.gated.clone())),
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
        self.observers.push(Observer { matcher, role });
    }
}

fn slots_of(matcher: &Expr) -> Vec<usize> {
    let mut slots = Vec::new();
    matcher.for_each_leaf(&mut |leaf| slots.push(leaf.slot));
    slots.sort_unstable();
    slots.dedup();
    slots
}
