//! The ids to be issued next, as runs. After a spike there are millions of them.

use super::id::{Plain, Written, WrittenVisitor};
use crate::base::id::RawId;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use std::fmt;
use std::num::NonZeroU32;

/// In a readable save, a shorter run is written as single ids.
const SHORTEST_IN_TEXT: usize = 16;

/// Ids of one generation, whose indices rise or fall by one from `first` to `last`.
#[derive(Clone, Copy)]
pub(super) struct Run {
    pub first: u32,
    pub last: u32,
    pub generation: NonZeroU32,
}

impl Run {
    fn single(RawId { index, generation }: RawId) -> Self {
        Self { first: index, last: index, generation }
    }

    /// The fewest runs that give `ids` in their order.
    pub fn all(ids: impl Iterator<Item = RawId>) -> Vec<Self> {
        let mut runs = Vec::<Self>::new();
        for id in ids {
            match runs.last_mut() {
                Some(run) if run.continues_with(id) => run.last = id.index,
                _ => runs.push(Self::single(id)),
            }
        }
        runs
    }

    /// Like `all`, with short runs taken apart.
    pub fn for_text(ids: impl Iterator<Item = RawId>) -> Vec<Self> {
        let mut runs = Vec::new();
        for run in Self::all(ids) {
            match run.len() < SHORTEST_IN_TEXT as u64 {
                true => runs.extend(run.ids().map(Self::single)),
                false => runs.push(run),
            }
        }
        runs
    }

    /// No index is free twice, so a neighbour of `last` lies in the run's direction.
    fn continues_with(self, id: RawId) -> bool {
        id.generation == self.generation && id.index.abs_diff(self.last) == 1
    }

    pub fn len(self) -> u64 {
        u64::from(self.first.abs_diff(self.last)) + 1
    }

    pub fn ids(self) -> impl DoubleEndedIterator<Item = RawId> {
        let Self { first, last, generation } = self;
        (0..=first.abs_diff(last)).map(move |step| RawId {
            index: if first <= last { first + step } else { first - step },
            generation,
        })
    }
}

/// `"7v2"`, or `"7-900v2"`. Only readable formats use this.
impl Serialize for Run {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self { first, last, generation } = *self;
        if first == last {
            return Plain(RawId { index: first, generation }).serialize(to);
        }
        to.collect_str(&format_args!("{first}-{last}v{generation}"))
    }
}

impl<'de> Deserialize<'de> for Run {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(RunVisitor)
    }
}

struct RunVisitor;

fn only_id<E: de::Error>(written: Result<Written, E>) -> Result<Run, E> {
    match written? {
        Written::Id(id) => Ok(Run::single(id)),
        label => Err(E::custom(format_args!("`free` lists ids, and `{label}` is a label"))),
    }
}

impl<'de> Visitor<'de> for RunVisitor {
    type Value = Run;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an entity id such as \"7v2\", or a run of them such as \"7-900v2\"")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Run, E> {
        match text.split_once('-').map(|(first, last)| (first.parse(), last)) {
            Some((Ok(first), last)) => {
                Ok(Run { first, ..only_id(WrittenVisitor.visit_str(last))? })
            }
            _ => only_id(WrittenVisitor.visit_str(text)),
        }
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Run, E> {
        only_id(WrittenVisitor.visit_u64(number))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Run, E> {
        only_id(WrittenVisitor.visit_i64(number))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Run, A::Error> {
        only_id(WrittenVisitor.visit_seq(items))
    }
}
