//! Writes the readable layout: a list of entities, each with its components.

use super::canonical::{Rules, Target};
use super::free::Run;
use super::id::Plain;
use super::state::State;
use super::value::Node;
use super::{FORMAT, SaveError};
use crate::base::id::RawId;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::ser::{Error as _, SerializeSeq, SerializeStruct};
use serde::{Serialize, Serializer};
use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(super) const MARK: &str = "ecs_save";
pub(super) const VERSION: &str = "version";
pub(super) const CONTEXTS: &str = "contexts";
pub(super) const ENTITIES: &str = "entities";
pub(super) const FREE: &str = "free";
pub(super) const FLOOR: &str = "floor";
pub(super) const EXACT: &str = "exact";
pub(super) const ID: &str = "id";

pub(super) struct Text<'a> {
    states: &'a [State<'a>],
    version: u32,
    rules: Rules,
    /// Why a value could not be written, with its place, which a serializer's error cannot carry.
    pub failure: Cell<Option<SaveError>>,
}

impl<'a> Text<'a> {
    pub fn new(states: &'a [State<'a>], version: u32, target: Target) -> Self {
        Self { states, version, rules: Rules::new(target), failure: Cell::new(None) }
    }
}

impl Serialize for Text<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut to = to.serialize_struct("Save", 3)?;
        to.serialize_field(MARK, &FORMAT)?;
        to.serialize_field(VERSION, &self.version)?;
        to.serialize_field(CONTEXTS, &Contexts(self))?;
        to.end()
    }
}

struct Contexts<'a>(&'a Text<'a>);

impl Serialize for Contexts<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.states.iter().map(|state| (state.name, Context(self.0, state))))
    }
}

#[derive(Clone, Copy)]
struct Context<'a>(&'a Text<'a>, &'a State<'a>);

impl Serialize for Context<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let floor = Some(self.1.entities.floor().get()).filter(|&floor| floor > 1);
        let section = self.1.section.as_ref().map(|bytes| BASE64_STANDARD.encode(bytes));
        let optional = usize::from(floor.is_some()) + usize::from(section.is_some());
        let mut to = to.serialize_struct("Context", 2 + optional)?;
        to.serialize_field(ENTITIES, &Entities(*self))?;
        to.serialize_field(FREE, &Run::for_text(self.1.free()))?;
        floor.map_or(Ok(()), |floor| to.serialize_field(FLOOR, &floor))?;
        section.map_or(Ok(()), |section| to.serialize_field(EXACT, &section))?;
        to.end()
    }
}

struct Entities<'a>(Context<'a>);

impl Serialize for Entities<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let State { entities, columns, .. } = self.0.1;
        // The next holder of each column, so that an entity costs only what it has.
        let next = |column: usize, position: usize| {
            columns[column].indices.get(position).map(|&index| Reverse((index, column, position)))
        };
        let mut heads: BinaryHeap<_> = (0..columns.len()).filter_map(|at| next(at, 0)).collect();
        let (mut to, mut cells) = (to.serialize_seq(Some(entities.len()))?, Vec::new());
        for id in entities.iter() {
            cells.clear();
            while let Some(&Reverse((index, column, position))) = heads.peek()
                && index == id.index
            {
                heads.pop();
                heads.extend(next(column, position + 1));
                cells.push((column, position));
            }
            to.serialize_element(&Entity(self.0, id, &cells))?;
        }
        to.end()
    }
}

/// An entity, with the column and the position of each of its components.
struct Entity<'a>(Context<'a>, RawId, &'a [(usize, usize)]);

impl Serialize for Entity<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Self(Context(text, state), id, cells) = *self;
        let mut to = to.serialize_struct("Entity", 1 + cells.len())?;
        to.serialize_field(ID, &Plain(id))?;
        for &(column, position) in cells {
            let column = &state.columns[column];
            let written = match column.info() {
                info if info.is_flag() => to.serialize_field(info.name, &true),
                info => Node::of(column.value(position), text.rules, true)
                    .map_err(S::Error::custom)
                    .and_then(|node| to.serialize_field(info.name, &node)),
            };
            written.inspect_err(|error| {
                text.failure.set(Some(state.refuse(column, Some(position), &error.to_string())));
            })?;
        }
        to.end()
    }
}
