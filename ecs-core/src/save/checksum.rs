//! The checksum, which is defined on the bytes of format 1 and never changes.

use super::binary::Document;
use super::canonical::{Canonical, Rules, Target};
use super::codec::{Batch, encoder, put};
use super::state::{Holders, State};
use super::value::{HiddenItems, Node};
use super::{Save, SaveError};
use crate::{ContextSet, Snapshot};
use serde::Serialize;
use std::ops::Range;

/// Bytes that are equal for equal values.
pub(super) fn write_values(
    state: &State<'_>,
    column: &Holders<'_>,
    positions: Range<usize>,
) -> Result<Vec<u8>, SaveError> {
    let write = column.info().saver().expect("the state has been checked").writers.column;
    let (rules, before, mut to) = (Rules::new(Target::Checksum), HiddenItems::count(), encoder(0));
    let batch = Batch::Stored(column.values, &column.places[positions.clone()]);
    if write(batch, rules, &mut to).is_ok() && !before.has_risen() {
        return Ok(to.output.0);
    }
    // A tree can sort the hash maps whose type is hidden, and keeps the message of an error.
    to.output.0.clear();
    for position in positions {
        let refuse = |cause: String| state.refuse(column, Some(position), &cause);
        let node = Node::of(column.value(position), Rules::new(Target::Other), false);
        let node = node.map_err(|error| refuse(error.to_string()))?;
        Canonical(&node, rules).serialize(&mut to).map_err(|error| refuse(error.to_string()))?;
    }
    Ok(to.output.0)
}

fn checksum(states: &[State<'_>]) -> Result<u64, SaveError> {
    let all_values = |state: &State<'_>, column: &Holders<'_>| {
        write_values(state, column, 0..column.indices.len())
    };
    let checked = states.iter().try_for_each(|state| state.check(false));
    let document = checked.and_then(|()| Document::in_format_1(states, all_values));
    let mut to = encoder(0);
    to.output.0 = document.map_err(|error| error.during("hash"))?.to_bytes();
    // Format 1 has no floor, and no state that it can hold has one above 1.
    if states.iter().any(|state| state.entities.floor().get() > 1) {
        states.iter().for_each(|state| put(&mut to, state.entities.floor()));
    }
    Ok(xxhash_rust::xxh3::xxh3_64(&to.output.0))
}

pub(crate) fn checksum_of(set: &impl ContextSet) -> Result<u64, SaveError> {
    checksum(&Vec::from_iter(Save::of(set).worlds.into_iter().map(State::of_world)))
}

impl<W> Snapshot<W> {
    /// The [checksum](crate::Store::checksum) that the contexts had when this was taken.
    ///
    /// # Errors
    /// If a component in use is neither `Serialize` nor `transient`, or its `Serialize` fails.
    ///
    /// # Panics
    /// If a `Clone` panicked while the snapshot was being taken.
    #[track_caller]
    pub fn checksum(&self) -> Result<u64, SaveError> {
        let mut states: Vec<_> = self.whole_parts("hash").map(State::of_part).collect();
        states.sort_by_key(|state| state.name);
        checksum(&states)
    }
}
