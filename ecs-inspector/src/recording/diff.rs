//! The first thing in which two recordings differ.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::{Change, Changes, Part, Phase, Recording, RecordingError, Turn, Value};
use crate::id::Id;

/// Where two recordings first part, from [`Recording::diff`]. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Desync {
    /// The frame.
    pub frame: u64,
    /// The path of the system. There is none if the change was made outside the systems, or if the
    /// two differ already at the first frame that both hold.
    pub system: Option<String>,
    /// The name of the entity's context, such as `Game`.
    pub context: String,
    /// The entity's id, such as `7v2`.
    pub entity: String,
    /// The component, or `None` if the entity lives in only one of the two.
    pub component: Option<String>,
    /// When it came about, and how the entity then is in each.
    when: String,
    sides: [String; 2],
}

impl fmt::Display for Desync {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { frame, context, entity, when, sides: [left, right], .. } = self;
        let mut line = format!("frame {frame}, {when}: {context}Entity({entity}) ");
        line += &match &self.component {
            Some(component) => format!("differs in `{component}`: {left} against {right}"),
            None => format!("is {left} in the first, and {right} in the second"),
        };
        f.write_str(&crate::value::printable(&line))
    }
}

/// A difference within one context.
struct Found<'a> {
    context: usize,
    id: Id,
    component: Option<&'a str>,
    sides: [String; 2],
}

fn in_life<'a>(context: usize, id: Id, lives_in_first: bool) -> Found<'a> {
    let word = |lives: bool| if lives { "alive" } else { "not alive" }.to_owned();
    Found { context, id, component: None, sides: [lives_in_first, !lives_in_first].map(word) }
}

/// `None` if they are equal.
fn in_values<'a>(
    (context, id, component): (usize, Id, &'a str),
    values: [Option<Value<'_>>; 2],
) -> Option<Found<'a>> {
    let word = |value: Option<Value<'_>>| match value.map(Value::text) {
        Some(text) if text.is_empty() => "present".to_owned(),
        text => text.unwrap_or_else(|| "absent".to_owned()),
    };
    (values[0].map(Value::hash) != values[1].map(Value::hash)).then(|| Found {
        context,
        id,
        component: Some(component),
        sides: values.map(word),
    })
}

/// The first difference that two turns make in a context that was equal before.
fn in_changes<'a>(context: usize, pair: [Option<&'a Changes>; 2]) -> Option<Found<'a>> {
    let ids = |of: fn(&Changes) -> &[Id]| {
        pair.map(|changes| BTreeSet::from_iter(changes.map_or(&[][..], of).iter().copied()))
    };
    let ([a, b], [c, d]) = (ids(|it| &it.created), ids(|it| &it.destroyed));
    let created = a.symmetric_difference(&b).next().map(|id| in_life(context, *id, a.contains(id)));
    let destroyed =
        c.symmetric_difference(&d).next().map(|id| in_life(context, *id, d.contains(id)));
    created.or(destroyed).or_else(|| {
        let key = |change: &Change<'a>| (change.component, change.id);
        let [mut left, mut right] =
            pair.map(|it| it.into_iter().flat_map(Changes::iter).peekable());
        loop {
            let next = [left.peek(), right.peek()].into_iter().flatten().map(key).min()?;
            let changes = [&mut left, &mut right].map(|side| side.next_if(|it| key(it) == next));
            let old = changes[0].or(changes[1])?.old;
            let values = changes.map(|change| change.map_or(old, |change| change.new));
            if let Some(found) = in_values((context, next.1, next.0), values) {
                return Some(found);
            }
        }
    })
}

impl Recording {
    /// The first frame, system, entity and component in which the two differ, or `None` if they
    /// agree in all the frames that both hold. That is how a desync is found.
    ///
    /// Frames are matched by number, and systems by path. Values are compared exactly.
    ///
    /// # Errors
    ///
    /// If they have no frame in common, or do not record the same contexts and entities.
    pub fn diff(&self, other: &Self) -> Result<Option<Desync>, RecordingError> {
        let refuse = |cause| Err(RecordingError::new(format!("cannot compare them: {cause}")));
        let first = self.first_frame.max(other.first_frame);
        let last = self.last_frame.min(other.last_frame);
        let (own, theirs) = (&self.about, &other.about);
        if own.contexts != theirs.contexts {
            return refuse(format!("one has {:?}, the other {:?}", own.contexts, theirs.contexts));
        } else if own.follows != theirs.follows {
            return refuse("they do not follow the same entities".to_owned());
        } else if first > last {
            let (own, theirs) = (self.frames(), other.frames());
            return refuse(format!("the frames {own:?} and {theirs:?} have none in common"));
        }
        for context in 0..own.contexts.len() {
            if let Some(found) = self.diff_states(other, context, first)? {
                let when = "the first that both hold".to_owned();
                return Ok(Some(self.describe(found, first, None, when)));
            }
        }
        let [mut left, mut right] = [self, other]
            .map(|it| it.turns(it.end_of(first)..it.end_of(last)).map(|(_, turn)| turn).peekable());
        loop {
            // Turns that changed nothing are not kept, so either may have one that the other lacks.
            let order = match (left.peek(), right.peek()) {
                (Some(a), Some(b)) if (a.frame, &a.author) == (b.frame, &b.author) => {
                    Ordering::Equal
                }
                (Some(a), Some(b)) if (a.frame, a.ordinal) > (b.frame, b.ordinal) => {
                    Ordering::Greater
                }
                (Some(_), _) => Ordering::Less,
                (None, _) => Ordering::Greater,
            };
            let turns = [left.next_if(|_| order.is_le()), right.next_if(|_| order.is_ge())];
            let Some(Turn { frame, author, .. }) = turns[0].or(turns[1]) else { return Ok(None) };
            let differs = |at| in_changes(at, turns.map(|turn| turn?.in_context(at)));
            if let Some(found) = (0..own.contexts.len()).find_map(differs) {
                let when = match (&author.system, author.phase) {
                    (Some(path), _) => format!("`{path}`"),
                    (None, Phase::Inspector) => "an edit in the inspector".to_owned(),
                    (None, _) => "outside the systems".to_owned(),
                };
                return Ok(Some(self.describe(found, *frame, author.system.clone(), when)));
            }
        }
    }

    fn diff_states<'a>(
        &'a self,
        other: &'a Self,
        context: usize,
        frame: u64,
    ) -> Result<Option<Found<'a>>, RecordingError> {
        let [left, right] =
            [self, other].map(|it| it.state(context, it.end_of(frame), Part::Whole));
        let (left, right) = (left?, right?);
        if let Some(id) = left.living.symmetric_difference(&right.living).next() {
            return Ok(Some(in_life(context, *id, left.living.contains(id))));
        }
        let names = BTreeSet::from_iter(left.values.keys().chain(right.values.keys()).copied());
        Ok(names.into_iter().find_map(|name| {
            let holders = [&left, &right].map(|state| state.values.get(name));
            let ids = BTreeSet::from_iter(holders.into_iter().flatten().flat_map(BTreeMap::keys));
            let differs =
                |&id| in_values((context, id, name), [left.get(name, id), right.get(name, id)]);
            ids.into_iter().find_map(differs)
        }))
    }

    fn describe(
        &self,
        Found { context, id, component, sides }: Found<'_>,
        frame: u64,
        system: Option<String>,
        when: String,
    ) -> Desync {
        let (context, entity) = (self.about.contexts[context].clone(), id.to_string());
        let component = component.map(str::to_owned);
        Desync { frame, system, context, entity, component, when, sides }
    }
}
