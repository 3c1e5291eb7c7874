//! Questions about a recording. They are answered off the game's thread, and never touch the game.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::entity::pieces;
use super::list::{COMPONENTS_IN_ROW, PAGE, VALUE_BYTES};
use super::trace;
use crate::id::{Id, Target};
use crate::recording::{Part, Recording, Value};
use crate::request::{Listing, Refusal, Reply};
use crate::value;

#[derive(Debug, Deserialize)]
#[serde(tag = "about", rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Question {
    /// One page of the entities at the end of a frame.
    Entities {
        frame: u64,
        listing: Listing,
    },
    Entity {
        frame: u64,
        entity: Target,
    },
    /// One page of an entity's changes up to a frame, the newest first.
    Changes {
        frame: Option<u64>,
        entity: Target,
        component: Option<String>,
        offset: usize,
    },
    /// The systems that changed something in a frame.
    Frame {
        frame: u64,
    },
    /// One page of what a system changed, in all or in one entity.
    Turn {
        turn: u64,
        entity: Option<Target>,
        offset: usize,
    },
}

impl Question {
    /// Whether the changes alone cannot answer it.
    pub(crate) fn needs_state(&self) -> bool {
        matches!(self, Self::Entities { .. } | Self::Entity { .. })
    }

    pub(crate) fn answer(self, recording: Recording) -> Reply {
        Reply::slow(move || Ok(serde_json::to_vec(&self.to_json(&recording)?)?))
    }

    fn to_json(&self, recording: &Recording) -> Result<Json, Refusal> {
        match *self {
            Self::Entities { frame, ref listing } => {
                entities(recording, end_of(recording, frame)?, listing)
            }
            Self::Entity { frame, entity: Target { context, id } } => {
                let state =
                    recording.state(context, end_of(recording, frame)?, Part::Entities(&[id]))?;
                let found = state.living.contains(&id);
                Ok(json!(found.then(|| components(recording, state.components(id)))))
            }
            Self::Changes { frame, entity, ref component, offset } => {
                let end = end_of(recording, frame.unwrap_or(recording.last_frame))?;
                Ok(trace::history(recording, end, entity, component.as_deref(), offset))
            }
            Self::Frame { frame } => {
                end_of(recording, frame)?;
                Ok(trace::frame(recording, frame))
            }
            Self::Turn { turn, entity, offset } => trace::turn(recording, turn, entity, offset),
        }
    }
}

fn end_of(recording: &Recording, frame: u64) -> Result<u64, Refusal> {
    let (first, last) = recording.frames().into_inner();
    if !(first..=last).contains(&frame) {
        return Err(format!("frame {frame} is not recorded; only {first} to {last} are").into());
    }
    Ok(recording.end_of(frame))
}

/// A value's text, cut at the ids in it.
pub(super) fn text(recording: &Recording, value: Value<'_>) -> Json {
    let contexts = Vec::from_iter(recording.about.contexts.iter().map(String::as_str));
    json!(pieces(&value.text(), &contexts))
}

pub(super) fn components<'a>(
    recording: &Recording,
    values: impl Iterator<Item = (&'a str, Value<'a>)>,
) -> Json {
    values.map(|(name, value)| json!({ "name": name, "text": text(recording, value) })).collect()
}

fn entities(recording: &Recording, position: u64, listing: &Listing) -> Result<Json, Refusal> {
    let Listing { context, with, without, search, .. } = listing;
    let named = [with.as_slice(), without].concat();
    let mut unrecorded = recording.about.unrecorded.iter();
    if let Some((_, name)) = unrecorded.find(|(at, name)| at == context && named.contains(name)) {
        return Err(
            format!("`{name}` is not recorded, so the past cannot be filtered by it").into()
        );
    }
    let search = search.trim();
    let (whole_id, index) = (Id::parse(search), search.parse::<u32>().ok());
    if !search.is_empty() && whole_id.is_none() && index.is_none() {
        return Err("the past can be searched only by id, such as 7 or 7v2".into());
    }
    let holders = recording.state(*context, position, Part::Holders(&named))?;
    let passes = |&id: &Id| {
        (search.is_empty() || whole_id == Some(id) || index == Some(id.index()))
            && with.iter().all(|name| holders.get(name, id).is_some())
            && without.iter().all(|name| holders.get(name, id).is_none())
    };
    let passing = Vec::from_iter(holders.living.iter().copied().filter(passes));
    let offset = page_start(listing.offset, passing.len());
    let shown = &passing[offset..passing.len().min(offset + PAGE)];
    let state = recording.state(*context, position, Part::Entities(shown))?;
    let row = |&id: &Id| {
        let glimpse = |(name, value): (&str, Value<'_>)| {
            let text = value::shortened(&value.text(), VALUE_BYTES);
            json!({ "name": name, "text": (!text.is_empty()).then_some(text) })
        };
        json!({
            "id": id,
            "components": Json::from_iter(state.components(id).take(COMPONENTS_IN_ROW).map(glimpse)),
            "more": state.components(id).count().saturating_sub(COMPONENTS_IN_ROW),
        })
    };
    Ok(json!({
        "total": passing.len(),
        "partial": false,
        "offset": offset,
        "size": PAGE,
        "rows": Json::from_iter(shown.iter().map(row)),
        "components": BTreeSet::from_iter(state.values.keys()),
    }))
}

/// Where the page that has `offset` begins, or else the last.
pub(super) fn page_start(offset: usize, total: usize) -> usize {
    offset.min(total.saturating_sub(1)) / PAGE * PAGE
}
