//! A context as it was at some position, worked out from the checkpoint.

use std::collections::{BTreeMap, BTreeSet};

use ecs_core::delta::ChangeKind;

use super::{Change, Changes, Recording, RecordingError, Value};
use crate::id::Id;

/// Which values are wanted. All the living entities always are.
#[derive(Clone, Copy)]
pub(crate) enum Part<'a> {
    Whole,
    /// Who has these components. The values are then of no use.
    Holders(&'a [String]),
    Entities(&'a [Id]),
}

#[derive(Default)]
pub(crate) struct State<'a> {
    pub living: BTreeSet<Id>,
    /// By the name of the component.
    pub values: BTreeMap<&'a str, BTreeMap<Id, Value<'a>>>,
}

impl<'a> State<'a> {
    pub(crate) fn get(&self, component: &str, id: Id) -> Option<Value<'a>> {
        self.values.get(component)?.get(&id).copied()
    }

    /// By name.
    pub(crate) fn components(&self, id: Id) -> impl Iterator<Item = (&'a str, Value<'a>)> {
        self.values.iter().filter_map(move |(&name, values)| Some((name, *values.get(&id)?)))
    }

    fn apply(&mut self, changes: &'a Changes, is_forwards: bool, part: Part<'_>) {
        let (mut come, mut gone) = (&changes.created, &changes.destroyed);
        if !is_forwards {
            (come, gone) = (gone, come);
        }
        gone.iter().for_each(|id| _ = self.living.remove(id));
        self.living.extend(come);
        for column in changes.columns() {
            let name = column.form.name();
            let values = self.values.entry(name).or_default();
            let write = |change: Change<'a>| {
                match if is_forwards { change.new } else { change.old } {
                    Some(value) => values.insert(change.id, value),
                    None => values.remove(&change.id),
                };
            };
            match part {
                Part::Whole => column.iter().for_each(write),
                Part::Holders(names) if names.iter().any(|wanted| wanted == name) => {
                    column.iter().filter(|it| it.kind != ChangeKind::Changed).for_each(write);
                }
                Part::Holders(_) => {}
                Part::Entities(ids) => ids.iter().filter_map(|&id| column.find(id)).for_each(write),
            }
        }
    }
}

impl Recording {
    pub(crate) fn state(
        &self,
        context: usize,
        position: u64,
        part: Part<'_>,
    ) -> Result<State<'_>, RecordingError> {
        let checkpoint = self.checkpoint.as_ref().ok_or_else(|| {
            RecordingError::new("recording failed before the whole state was kept")
        })?;
        let mut state = State::default();
        for changes in checkpoint.state.iter().filter(|changes| changes.context == context) {
            state.apply(changes, true, part);
        }
        for (_, turn) in self.turns(checkpoint.position..position) {
            turn.in_context(context).into_iter().for_each(|it| state.apply(it, true, part));
        }
        for (_, turn) in self.turns(position..checkpoint.position).rev() {
            turn.in_context(context).into_iter().for_each(|it| state.apply(it, false, part));
        }
        Ok(state)
    }
}
