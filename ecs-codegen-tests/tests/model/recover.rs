//! Going on after a panic in user code.
//!
//! The operation may be partly done, so the model takes the entities from the context. Everything
//! else must then agree with them, and no write that did happen may have been silent.

use crate::calls::call_log;
use crate::components::*;
use crate::episode::Episode;
use crate::kinds::{MAIN, kind, kinds_in};
use crate::logic::{Change, Condition, Fires};
use crate::reference::{Model, Row};
use ecs_core::prelude::*;

impl Episode<'_> {
    pub fn recover(&mut self, before: Model) {
        self.say(format_args!("(it panicked)"));
        self.refuel(0);
        self.handles.commands = Commands::new();
        self.game.apply(&mut self.handles.commands);
        call_log(std::mem::take);
        self.model.abandon();
        self.model.skipped_commands = self.game.skipped_commands();
        self.adopt_entities(&before);
        self.check_adopted_children();
        self.adopt_collectors(&before);
        (0..self.model.groups.len()).for_each(|group| self.adopt_group(group));
        for (kind, drain) in &self.handles.removed {
            drain(&mut self.game);
            self.model.removed.entry(*kind).and_modify(|removed| removed.values.clear());
        }
        for (&kind, order) in &mut self.model.sorted {
            *order = (MAIN[kind].pool)(&self.game);
        }
        let mut listeners = before.listeners;
        listeners.retain(|_, listener| listener.owner.is_none_or(|id| self.game.contains(id)));
        self.model.listeners = listeners;
    }

    fn adopt_entities(&mut self, before: &Model) {
        self.model.rows.clone_from(&before.rows);
        for row in self.model.rows.iter_mut().flatten() {
            *row = Row { alive: false, ..Row::new(row.id) };
        }
        let ids = self.game.entities(GameMatcher::all_of([]));
        self.model.len = ids.len();
        for id in ids {
            let (mut row, entity) = (Row::new(id), self.game.entity(id));
            for number in kinds_in(self.possible_kinds()) {
                row.set(number, (kind(number).read)(entity));
            }
            row.branch = before.row(id).map_or(before.branch, |row| row.branch);
            row.children = self.game.children_of(id).collect();
            self.model.used |= row.has;
            self.model.place(row);
        }
    }

    /// Each entity's children must be exactly those whose link names it.
    fn check_adopted_children(&self) {
        let links = self.model.holders(Link::KIND).map(|(child, n)| (child, linked_id(n)));
        let lists = self.model.living().flat_map(|row| row.children.iter().map(|&id| (id, row.id)));
        let mut listed: Vec<_> = lists.collect();
        listed.sort_unstable();
        assert_eq!(listed, links.collect::<Vec<_>>(), "the lists of children and the links differ");
    }

    fn adopt_collectors(&mut self, before: &Model) {
        let changes = changes(before, &self.model);
        for (number, handle) in &self.handles.collectors {
            let (held, earlier) = (handle.entities(&self.game), &before.collectors[number]);
            assert!(held.starts_with(&earlier.order), "collector {number} lost entities");
            let mut sorted = held.to_vec();
            sorted.sort_unstable();
            // `changed` may have missed a value that left and came back, and a gate may have
            // closed before a removal.
            let sure = earlier.clauses.iter().filter(|clause| match clause.fires {
                Fires::Entered | Fires::Added => true,
                Fires::Changed => false,
                Fires::Removed => clause.gate.is_none(),
            });
            for clause in sure.filter(|_| earlier.active) {
                for &(id, mut change) in &changes {
                    if !matches!(clause.matcher, Condition::Has(_)) {
                        change.written = 0;
                    }
                    let silent = clause.fires_for(change) && sorted.binary_search(&id).is_err();
                    assert!(!silent, "collector {number} did not hear of {id:?}");
                }
            }
            let mut collector = earlier.clone();
            held.iter().for_each(|&id| collector.collect(id, 0));
            collector.guessed = true;
            self.model.collectors.insert(*number, collector);
        }
        // What features have collected cannot be read.
        for feature in self.handles.features() {
            feature.feature.clear_reactive_systems(&mut self.game);
            for number in &feature.collectors {
                self.model.collectors.entry(*number).and_modify(|collector| collector.clear());
            }
        }
    }

    /// Takes a group's order from the context, once its members are found right.
    pub fn adopt_group(&mut self, group: usize) {
        let members = self.handles.groups[group].entities(&self.game).to_vec();
        let expected = self.model.matching(&self.model.groups[group].0);
        crate::check::same_set(&members, &expected, &self.model.groups[group].0);
        self.model.groups[group].1 = members;
    }
}

/// The net change to each entity.
fn changes(before: &Model, after: &Model) -> Vec<(GameEntity, Change)> {
    let born = after.living().filter(|row| before.row(row.id).is_none());
    let change = |row: &Row| {
        let (id, has) = (row.id, before.has(row.id).unwrap_or(0) & after.has(row.id).unwrap_or(0));
        let differing = kinds_in(has).filter(|&kind| before.get(id, kind) != after.get(id, kind));
        let written = differing.fold(0, |written, kind| written | 1 << kind);
        (id, Change { before: before.has(id), after: after.has(id), written })
    };
    before.living().chain(born).map(change).collect()
}
