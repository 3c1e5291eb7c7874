//! How an entity id is written and read.

use super::names;
use crate::base::id::RawId;
use crate::{Context, Entity};
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Unexpected, Visitor};
use serde::{Serialize, Serializer};
use std::any::TypeId;
use std::fmt;
use std::num::NonZeroU32;

/// The name of the newtype struct as which every id is serialized.
pub(crate) const ID_NAME: &str = "EcsEntityId";

/// An id by itself: `"7v2"` in a readable format, and else a number.
#[derive(Clone, Copy)]
pub(super) struct Plain(pub RawId);

/// An id's number is its bits less this, so that `7` is `7v1`.
const FIRST_GENERATION: u64 = 1 << 32;

impl Serialize for Plain {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if to.is_human_readable() {
            to.collect_str(&self.0)
        } else {
            to.serialize_u64(self.0.to_bits() - FIRST_GENERATION)
        }
    }
}

/// What a file has in the place of an id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Written {
    Id(RawId),
    /// A name of the author's choice, which only a load can resolve.
    Label(Box<str>),
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Id(id) => id.fmt(f),
            Self::Label(label) => f.write_str(label),
        }
    }
}

impl Written {
    /// What `text` stands for in a file. Text that is no id counts as a label.
    pub fn parse(text: &str) -> Self {
        WrittenVisitor.visit_str::<de::value::Error>(text).unwrap_or(Self::Label(text.into()))
    }
}

pub(super) struct WrittenVisitor;

impl<'de> Visitor<'de> for WrittenVisitor {
    type Value = Written;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an entity id such as 7 or \"7v2\", or a label that starts with a letter")
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Written, E> {
        let id = number.checked_add(FIRST_GENERATION).and_then(RawId::from_bits);
        id.map(Written::Id).ok_or_else(|| E::invalid_value(Unexpected::Unsigned(number), &self))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Written, E> {
        match u64::try_from(number) {
            Ok(number) => self.visit_u64(number),
            Err(_) => Err(E::invalid_value(Unexpected::Signed(number), &self)),
        }
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Written, E> {
        if text.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            return Ok(Written::Label(text.into()));
        }
        let (index, generation) = text.split_once('v').unwrap_or((text, "1"));
        match (index.parse(), generation.parse::<NonZeroU32>()) {
            (Ok(index), Ok(generation)) => Ok(Written::Id(RawId { index, generation })),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Written, D::Error> {
        Written::deserialize(from)
    }

    /// RON shows a newtype struct as a sequence of one.
    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Written, A::Error> {
        match (items.next_element()?, items.next_element::<de::IgnoredAny>()?) {
            (Some(only), None) => Ok(only),
            _ => Err(de::Error::invalid_type(Unexpected::Seq, &self)),
        }
    }
}

impl<'de> Deserialize<'de> for Written {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        if from.is_human_readable() {
            from.deserialize_any(WrittenVisitor)
        } else {
            from.deserialize_u64(WrittenVisitor)
        }
    }
}

/// Writes `"7v2"` in a readable format, and a number in any other.
impl<C> Serialize for Entity<C> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_newtype_struct(ID_NAME, &Plain(self.raw))
    }
}

/// Reads `"7v2"`, or `7` for `"7v1"`. During a load it also reads a label, and gives the id that
/// the entity gets.
impl<'de, C: Context> Deserialize<'de> for Entity<C> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let written = if from.is_human_readable() {
            Written::deserialize(from)?
        } else {
            from.deserialize_newtype_struct(ID_NAME, WrittenVisitor)?
        };
        names::resolve(TypeId::of::<C>(), written).map(RawId::typed).map_err(de::Error::custom)
    }
}
