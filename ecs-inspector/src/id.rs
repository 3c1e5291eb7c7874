//! Entity ids as the page spells them, and as they appear inside values.

use std::fmt;
use std::ops::Range;

use ecs_core::AnyEntity;
use ecs_core::by_name::View;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::request::Refusal;

/// An id without its context, spelled `7v2`. Ids are ordered as those of `ecs-core` are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id {
    index: u32,
    generation: u32,
}

impl Id {
    pub(crate) fn new(index: u32, generation: u32) -> Option<Self> {
        (generation != 0).then_some(Self { index, generation })
    }

    fn from_bits(bits: u64) -> Self {
        Self { index: bits as u32, generation: (bits >> 32) as u32 }
    }

    /// The index and the generation.
    pub(crate) fn parts(self) -> (u32, u32) {
        (self.index, self.generation)
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (index, generation) = text.split_once('v')?;
        Self::new(index.parse().ok()?, generation.parse().ok()?)
    }

    pub(crate) fn index(self) -> u32 {
        self.index
    }
}

impl From<AnyEntity> for Id {
    fn from(entity: AnyEntity) -> Self {
        Self::from_bits(entity.to_bits())
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index, self.generation)
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = String::deserialize(from)?;
        Self::parse(&text).ok_or_else(|| D::Error::custom(not_an_id(&text)))
    }
}

fn not_an_id(text: &str) -> String {
    format!("`{text}` is not an entity id, such as 7v2")
}

/// An entity with the place of its context: where a link leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Target {
    pub context: usize,
    pub id: Id,
}

impl Target {
    /// `contexts` holds the contexts' names.
    pub(crate) fn of(entity: AnyEntity, contexts: &[impl AsRef<str>]) -> Option<Self> {
        let context = contexts.iter().position(|name| name.as_ref() == entity.context())?;
        Some(Self { context, id: entity.into() })
    }
}

/// The entity that the page names, alive or not.
pub(crate) fn entity(view: View<'_>, text: &str) -> Result<AnyEntity, Refusal> {
    view.parse_entity(text).ok_or_else(|| not_an_id(text).into())
}

/// The living entity that someone means by `7v2`, `7`, `GameEntity(7v2)` or a result of `to_bits`.
pub(crate) fn search(view: View<'_>, text: &str) -> Option<AnyEntity> {
    let text = text.trim();
    let with_id = |id: Id| view.parse_entity(&id.to_string());
    let entity = match text.parse::<u64>() {
        Ok(number) => u32::try_from(number)
            .map_or_else(|_| with_id(Id::from_bits(number)), |at| view.entity_at(at)),
        Err(_) => {
            let printed = || Some(mentions(text, &[view.name()]).first()?.1.id);
            with_id(Id::parse(text).or_else(printed)?)
        }
    };
    entity.filter(|&entity| view.contains(entity))
}

/// Finds each `GameEntity(7v2)` in what `Debug` printed. `contexts` holds the contexts' names.
pub(crate) fn mentions(text: &str, contexts: &[&str]) -> Vec<(Range<usize>, Target)> {
    const MARK: &str = "Entity(";
    let mention = |(at, _): (usize, &str)| {
        let start = text[..at].trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len();
        let context = contexts.iter().position(|&name| name == &text[start..at])?;
        let (inside, _) = text[at + MARK.len()..].split_once(')')?;
        let end = at + MARK.len() + inside.len() + 1;
        Some((start..end, Target { context, id: Id::parse(inside)? }))
    };
    text.match_indices(MARK).filter_map(mention).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_ids_of_known_contexts_are_mentions() {
        let text =
            "é[GameEntity(7v2), MyGameEntity(1v1), UiEntity(0v1), GameEntity(3v0), GameEntity(4v";
        let found = mentions(text, &["Game", "Ui"]).into_iter();
        let found = found.map(|(range, to)| (&text[range], to.context, to.id.to_string()));
        let expected = [("GameEntity(7v2)", 0, "7v2".into()), ("UiEntity(0v1)", 1, "0v1".into())];
        assert_eq!(Vec::from_iter(found), expected);
    }
}
