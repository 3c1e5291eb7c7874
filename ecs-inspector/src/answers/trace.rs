//! Who changed what, and why: an entity's history, a frame's systems, and the causes of a reaction.

use std::collections::BTreeMap;

use ecs_core::delta::ChangeKind;
use serde_json::{Value as Json, json};

use super::list::PAGE;
use super::past::{components, page_start, text};
use crate::id::{Id, Target};
use crate::recording::{Change, Changes, Reaction, Recording, Turn};
use crate::request::Refusal;

/// How many of each are shown.
const CAUSES: usize = 4;
const BATCH: usize = 20;
const TURNS: usize = 500;

/// One thing that a turn did to one entity.
#[derive(Clone, Copy)]
enum Event<'a> {
    Created(Id),
    Wrote(Change<'a>),
    Destroyed(Id),
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    position: u64,
    turn: &'a Turn,
    context: usize,
    event: Event<'a>,
}

/// All that happened, or all that happened to one entity. A destruction stands for its removals.
fn events(changes: &Changes, only: Option<Id>) -> Box<dyn Iterator<Item = Event<'_>> + '_> {
    let written = move |it: &Change<'_>| it.new.is_some() || !changes.destroys(it.id);
    match only {
        Some(id) => Box::new(
            (changes.creates(id).then_some(Event::Created(id)).into_iter())
                .chain(changes.of_entity(id).filter(written).map(Event::Wrote))
                .chain(changes.destroys(id).then_some(Event::Destroyed(id))),
        ),
        None => Box::new(
            (changes.created.iter().copied().map(Event::Created))
                .chain(changes.destroyed.iter().copied().map(Event::Destroyed))
                .chain(changes.iter().filter(written).map(Event::Wrote)),
        ),
    }
}

fn entries(position: u64, turn: &Turn, only: Option<Target>) -> impl Iterator<Item = Entry<'_>> {
    let is_wanted = move |it: &&Changes| only.is_none_or(|only| only.context == it.context);
    turn.changes.iter().filter(is_wanted).flat_map(move |changes| {
        let context = changes.context;
        let events = events(changes, only.map(|only| only.id));
        events.map(move |event| Entry { position, turn, context, event })
    })
}

fn origin(position: u64, turn: &Turn) -> Json {
    let Turn { frame, author, .. } = turn;
    json!({ "turn": position, "frame": frame, "system": author.system, "phase": author.phase })
}

impl Entry<'_> {
    fn entity(&self) -> Target {
        let (Event::Created(id) | Event::Destroyed(id) | Event::Wrote(Change { id, .. })) =
            self.event;
        Target { context: self.context, id }
    }

    fn to_json(self, recording: &Recording) -> Json {
        let (event, change) = match self.event {
            Event::Created(_) => ("created", None),
            Event::Destroyed(_) => ("destroyed", None),
            Event::Wrote(change) => match change.kind {
                ChangeKind::Added => ("added", Some(change)),
                ChangeKind::Changed => ("changed", Some(change)),
                ChangeKind::Removed => ("removed", Some(change)),
            },
        };
        json!({
            "origin": origin(self.position, self.turn),
            "entity": self.entity(),
            "event": event,
            "component": change.map(|it| it.component),
            "old": change.and_then(|it| it.old).map(|it| text(recording, it)),
            "new": change.and_then(|it| it.new).map(|it| text(recording, it)),
        })
    }

    /// With `causes`, which are `null` unless the system was reacting to this very entity.
    fn explained(self, recording: &Recording) -> Json {
        let (mut json, entity) = (self.to_json(recording), self.entity());
        let reaction = self.turn.reaction.as_ref();
        let own = reaction.filter(|reaction| reaction.batch.iter().any(|it| it == entity));
        json["causes"] = json!(own.map(|reaction| causes(recording, reaction, entity)));
        json
    }
}

/// The writes that put an entity into a reactive system's batch, the newest first.
fn causes(recording: &Recording, reaction: &Reaction, Target { context, id }: Target) -> Json {
    let fires = |change: &Change<'_>| {
        let mut causes = reaction.trigger.causes.iter();
        causes.any(|it| (it.0, it.1.as_str(), it.2) == (context, change.component, change.kind))
    };
    let mut found = Vec::new();
    for (position, turn) in recording.turns(reaction.window.clone()).rev() {
        let Some(changes) = turn.in_context(context) else { continue };
        let mut events = Vec::from_iter(changes.of_entity(id).filter(fires).map(Event::Wrote));
        if changes.destroys(id) {
            events = vec![Event::Destroyed(id)];
        } else if changes.creates(id) && events.is_empty() && found.is_empty() {
            // A matcher such as `!Frozen` is entered by a creation alone.
            events.push(Event::Created(id));
        }
        found.extend(events.into_iter().map(|event| Entry { position, turn, context, event }));
        if found.len() >= CAUSES {
            break;
        }
    }
    found.into_iter().take(CAUSES).map(|entry| entry.to_json(recording)).collect()
}

/// An entity's changes before `end`, and its last values if it has been destroyed by then.
pub(super) fn history(
    recording: &Recording,
    end: u64,
    entity: Target,
    component: Option<&str>,
    offset: usize,
) -> Json {
    let (mut counts, mut shown, mut last) = (BTreeMap::<&str, usize>::new(), Vec::new(), None);
    for (position, turn) in recording.turns(0..end) {
        for entry in entries(position, turn, Some(entity)) {
            if let Event::Wrote(change) = entry.event {
                *counts.entry(change.component).or_default() += 1;
                shown.extend(component.is_none_or(|it| it == change.component).then_some(entry));
            } else {
                shown.push(entry);
            }
            last = Some(entry);
        }
    }
    let destruction = last.filter(|it| matches!(it.event, Event::Destroyed(_))).map(|entry| {
        let changes = entry.turn.in_context(entity.context).into_iter();
        let removed = changes.flat_map(|changes| changes.of_entity(entity.id));
        let values = removed.filter_map(|change| Some((change.component, change.old?)));
        json!({ "change": entry.explained(recording), "components": components(recording, values) })
    });
    let offset = page_start(offset, shown.len());
    let rows = shown.iter().rev().skip(offset).take(PAGE).map(|it| it.explained(recording));
    json!({
        "total": shown.len(),
        "offset": offset,
        "size": PAGE,
        "rows": Json::from_iter(rows),
        "components": counts,
        "destruction": destruction,
    })
}

pub(super) fn frame(recording: &Recording, frame: u64) -> Json {
    let row = |(position, turn): (u64, &Turn)| {
        let total = |of: fn(&Changes) -> usize| turn.changes.iter().map(of).sum::<usize>();
        let mut counts = BTreeMap::<&str, usize>::new();
        for (name, count) in turn.changes.iter().flat_map(Changes::components) {
            *counts.entry(name).or_default() += count;
        }
        json!({
            "origin": origin(position, turn),
            "reactive": turn.reaction.is_some(),
            "created": total(|it| it.created.len()),
            "destroyed": total(|it| it.destroyed.len()),
            "components": counts,
        })
    };
    let positions = recording.positions_in(frame);
    let rows = Json::from_iter(recording.turns(positions.clone()).take(TURNS).map(row));
    json!({ "rows": rows, "more": (positions.end - positions.start).saturating_sub(TURNS as u64) })
}

pub(super) fn turn(
    recording: &Recording,
    position: u64,
    only: Option<Target>,
    offset: usize,
) -> Result<Json, Refusal> {
    let found = recording.turns(position..position.saturating_add(1)).next();
    let (_, turn) = found.ok_or("that system's turn is no longer recorded")?;
    let total = entries(position, turn, only).count();
    let offset = page_start(offset, total);
    let rows = entries(position, turn, only).skip(offset).take(PAGE);
    let reaction = turn.reaction.as_ref().map(|reaction| {
        let member = |it| json!({ "entity": it, "causes": causes(recording, reaction, it) });
        json!({
            "trigger": reaction.trigger.text,
            "batch_size": reaction.batch.len(),
            "batch": Json::from_iter(reaction.batch.iter().take(BATCH).map(member)),
        })
    });
    Ok(json!({
        "origin": origin(position, turn),
        "total": total,
        "offset": offset,
        "size": PAGE,
        "rows": Json::from_iter(rows.map(|entry| entry.explained(recording))),
        "reaction": reaction,
    }))
}
