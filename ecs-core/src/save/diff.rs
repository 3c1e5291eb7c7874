//! The first difference between two snapshots.

use super::SaveError;
use super::canonical::{Rules, Target};
use super::checksum::write_values;
use super::codec::Value;
use super::state::{Holders, State};
use crate::base::id::RawId;
use crate::error::save::tame;
use crate::{AnyEntity, ComponentInfo, Snapshot};
use std::collections::BTreeMap;
use std::fmt;

/// Where two snapshots first differ. See [`Snapshot::diff`].
///
/// It prints as one line: ``GameEntity(7v2) differs in `health`: Health(3) against Health(2)``.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The entity. If all that differs is which ids come next, the first such id on the left.
    pub entity: AnyEntity,
    /// The component; `None` if the difference is in the id itself.
    pub component: Option<&'static ComponentInfo>,
    /// What the snapshot that was asked has there, as text.
    pub left: String,
    /// What the other has there.
    pub right: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} differs", self.entity)?;
        if let Some(component) = self.component {
            write!(f, " in `{}`", component.name)?;
        }
        write!(f, ": {} against {}", tame(&self.left, 400), tame(&self.right, 400))
    }
}

impl<W> Snapshot<W> {
    /// The first entity, by id, in which this differs from `other`, and its first such component,
    /// by name. `None` if they are the same in all that a [checksum](Self::checksum) covers.
    ///
    /// Values are compared through `Serialize`, or else through `Debug`.
    ///
    /// # Errors
    /// If a component that holds data has neither, or its `Serialize` fails.
    ///
    /// # Panics
    /// If a `Clone` panicked while either snapshot was being taken.
    #[track_caller]
    pub fn diff(&self, other: &Self) -> Result<Option<Difference>, SaveError> {
        for (left, right) in self.whole_parts("compare").zip(other.whole_parts("compare")) {
            let found = diff(&State::of_part(left), &State::of_part(right));
            if let Some(difference) = found.map_err(|error| error.during("compare"))? {
                return Ok(Some(difference));
            }
        }
        Ok(None)
    }
}

fn diff(left: &State<'_>, right: &State<'_>) -> Result<Option<Difference>, SaveError> {
    let states = [left, right];
    let difference = |raw, component, [a, b]: [String; 2]| Difference {
        entity: AnyEntity { context: left.name, raw },
        component,
        left: a,
        right: b,
    };
    let extent = left.entities.extent().max(right.entities.extent()) as u32;
    let mut first = (0..extent).find_map(|index| {
        let ids = states.map(|state| state.entities.at(index));
        let shown = |id: Option<RawId>| match id {
            Some(id) => format!("alive as {id}"),
            None => "not alive".into(),
        };
        let id = ids[0].or(ids[1]).filter(|_| ids[0] != ids[1])?;
        Some(difference(id, None, ids.map(shown)))
    });

    let mut pairs = BTreeMap::<_, [Option<&Holders<'_>>; 2]>::new();
    for (side, state) in states.iter().enumerate() {
        state
            .columns
            .iter()
            .for_each(|at| pairs.entry(at.info().name).or_default()[side] = Some(at));
    }
    for pair in pairs.into_values() {
        let end = first.as_ref().map_or(extent, |first| first.entity.raw.index);
        // Until they differ, the two have the same holder at each position.
        for position in 0.. {
            let indices = pair.map(|column| column?.indices.get(position).copied());
            let Some(index) = indices.into_iter().flatten().min().filter(|&at| at < end) else {
                break;
            };
            let held = [0, 1].map(|side| pair[side].filter(|_| indices[side] == Some(index)));
            if let [Some(a), Some(b)] = held
                && fingerprint(left, a, position)? == fingerprint(right, b, position)?
            {
                continue;
            }
            let id = left.entities.at(index).expect("it lives in both");
            let info = held[0].or(held[1]).map(Holders::info);
            first = Some(difference(id, info, held.map(|column| show(column, position))));
            break;
        }
    }

    Ok(first.or_else(|| {
        let count = left.entities.free().len().max(right.entities.free().len()) + 1;
        let mut next = upcoming(left).zip(upcoming(right)).take(count);
        let (a, b) = next.find(|(a, b)| a != b)?;
        Some(difference(a, None, [a, b].map(|id| format!("{id} is to be issued"))))
    }))
}

/// The ids that a context would issue, in order.
fn upcoming<'a>(state: &State<'a>) -> impl Iterator<Item = RawId> + 'a {
    let fresh = state.entities.extent() as u32..u32::MAX;
    let generation = state.entities.floor();
    let fresh = fresh.map(move |index| RawId { index, generation });
    state.entities.free().iter().rev().copied().chain(fresh)
}

/// Bytes that are equal for equal values.
fn fingerprint(
    state: &State<'_>,
    column: &Holders<'_>,
    position: usize,
) -> Result<Vec<u8>, SaveError> {
    let info = column.info();
    if info.saver().is_some() {
        write_values(state, column, position..position + 1)
    } else if info.printer.is_some() || info.is_flag() {
        Ok(format!("{:?}", column.value(position)).into_bytes())
    } else {
        let cause = format!(
            "`{info}` is neither `Serialize` nor `Debug`; derive one, \
             or leave it out with `#[component(transient)]`"
        );
        Err(state.refuse(column, None, &cause))
    }
}

fn show(column: Option<&Holders<'_>>, position: usize) -> String {
    let Some(value) = column.map(|column| column.value(position)) else { return "none".into() };
    let info = value.info();
    let by_serde = info.printer.is_none() && info.saver().is_some() && !info.is_flag();
    let text = by_serde.then(|| ron::to_string(&Value(value, Rules::new(Target::Other))).ok());
    text.flatten().unwrap_or_else(|| format!("{value:?}"))
}
