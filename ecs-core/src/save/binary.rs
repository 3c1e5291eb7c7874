//! The layout for formats that are not readable: a table of ids, and a column for each component.
//!
//! Each table and column is a string of bytes with postcard inside, so that a reader can skip a
//! component that it does not know.

use super::canonical::{Rules, Target};
use super::codec::{Encoder, encoder};
use super::draft::{Draft, Reading, not_a_save};
use super::id::Written;
use super::state::{Holders, State};
use super::text_write::Value;
use super::wire::Wire;
use super::{FORMAT, SaveError, SaveErrorKind, names};
use crate::id::RawId;
use crate::storage::{Column, Entities, Rows};
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU32;

/// No text starts like this, and a transfer that changes line ends breaks it.
pub(super) const MAGIC: [u8; 8] = *b"\x89ECS\r\n\x1a\n";

struct Bytes<'a>(Cow<'a, [u8]>);

/// A component's name, its holders and their values.
type ColumnEntry<'a> = (Cow<'a, str>, Bytes<'a>, Bytes<'a>);
/// A context's name, the generation at each index, the free ids and the columns.
type ContextEntry<'a> = (Cow<'a, str>, Bytes<'a>, Bytes<'a>, Vec<ColumnEntry<'a>>);

pub(super) struct Document<'a> {
    version: u32,
    contexts: Vec<ContextEntry<'a>>,
}

fn put(to: &mut Encoder, value: impl Serialize) {
    value.serialize(to).expect("numbers and bytes can be written to a vector");
}

impl From<Encoder> for Bytes<'_> {
    fn from(encoder: Encoder) -> Self {
        Self(encoder.output.0.into())
    }
}

impl Document<'static> {
    pub fn of(
        states: &[State<'_>],
        version: u32,
        target: Target,
        checked: bool,
    ) -> Result<Self, SaveError> {
        let context = |state: &State<'_>| {
            let columns = state.columns.iter().map(|column| {
                let values = write_values(state, column, Rules::new(target), checked)?;
                Ok((column.info().name.into(), write_runs(&column.indices), values))
            });
            let (generations, free) = write_ids(state);
            Ok((state.name.into(), generations, free, columns.collect::<Result<_, SaveError>>()?))
        };
        Ok(Self {
            version,
            contexts: states.iter().map(context).collect::<Result<_, SaveError>>()?,
        })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let entry =
            |name: &str, a: &Bytes<'_>, b: &Bytes<'_>| name.len() + a.0.len() + b.0.len() + 32;
        let sizes = self.contexts.iter().map(|(name, generations, free, columns)| {
            let columns =
                columns.iter().map(|(name, holders, values)| entry(name, holders, values));
            entry(name, generations, free) + columns.sum::<usize>()
        });
        let mut to = encoder(32 + sizes.sum::<usize>());
        put(&mut to, self);
        to.output.0
    }
}

fn write_ids(state: &State<'_>) -> (Bytes<'static>, Bytes<'static>) {
    let (generations, free) = (state.entities.generations(), state.free());
    let mut table = encoder(generations.len() + 1);
    for chunk in generations.chunks(256) {
        if chunk.iter().fold(0, |all, generation| all | generation) < 0x80 {
            table.output.0.extend(chunk.iter().map(|&generation| generation as u8));
        } else {
            chunk.iter().for_each(|generation| put(&mut table, generation));
        }
    }
    if free.last().is_some_and(|id| id.index as usize == generations.len()) {
        put(&mut table, 0u32);
    }
    let mut list = encoder(free.len() * 4);
    free.iter().for_each(|id| put(&mut list, (id.index, id.generation)));
    (table.into(), list.into())
}

/// Pairs of numbers: how many indices lack the component, and how many then have it.
fn write_runs(mut indices: &[u32]) -> Bytes<'static> {
    let (mut to, mut end) = (encoder(0), 0);
    while let Some(&first) = indices.first() {
        // Indices ascend, so a run that reaches a position has no gap before it.
        let reaches =
            |at: usize| indices.get(at).is_some_and(|&last| (last - first) as usize == at);
        let mut len = 1;
        for step in [64, 1] {
            while reaches(len + step - 1) {
                len += step;
            }
        }
        put(&mut to, (first - end, len as u32));
        (end, indices) = (first + len as u32, &indices[len..]);
    }
    to.into()
}

fn write_values(
    state: &State<'_>,
    column: &Holders<'_>,
    rules: Rules,
    checked: bool,
) -> Result<Bytes<'static>, SaveError> {
    let (saver, mut to) = (column.info().saver.expect("the state has been checked"), encoder(0));
    (saver.1.column)(column.values, &column.places, rules, &mut to).map_err(|position| {
        // postcard's errors drop their messages, so the value is shown to a format that keeps them.
        let again = super::write::ron_options().to_string(&Value(column.value(position), rules));
        let cause = again.err().map_or("its `Serialize` failed".into(), |error| error.to_string());
        state.refuse(column, Some(position), &cause)
    })?;
    if checked {
        check_readable(column, &to.output.0)
            .map_err(|error| state.refuse(column, None, error.cause()))?;
    }
    Ok(to.into())
}

/// postcard writes a tagged or an untagged enum, and only reading one shows that it is lost.
fn check_readable(column: &Holders<'_>, bytes: &[u8]) -> Result<(), SaveError> {
    let read = column.info().loader.expect("the state has been checked").1;
    match read(&mut Wire::new(bytes), 1, &mut Column::new(column.info())) {
        Err(error) if error.kind() == SaveErrorKind::Unsupported => Err(error),
        _ => Ok(()),
    }
}

impl Serialize for Document<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (MAGIC, FORMAT, self.version, &self.contexts).serialize(to)
    }
}

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes<'de> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct BytesVisitor;

        impl<'de> Visitor<'de> for BytesVisitor {
            type Value = Cow<'de, [u8]>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("bytes")
            }

            fn visit_borrowed_bytes<E>(self, bytes: &'de [u8]) -> Result<Self::Value, E> {
                Ok(bytes.into())
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
                Ok(bytes.to_vec().into())
            }

            fn visit_byte_buf<E>(self, bytes: Vec<u8>) -> Result<Self::Value, E> {
                Ok(bytes.into())
            }

            fn visit_seq<A: SeqAccess<'de>>(self, bytes: A) -> Result<Self::Value, A::Error> {
                Vec::deserialize(de::value::SeqAccessDeserializer::new(bytes)).map(Cow::Owned)
            }
        }

        from.deserialize_byte_buf(BytesVisitor).map(Self)
    }
}

/// Reads the outside of a save. What it refuses is left in the reading.
pub(super) struct Envelope<'r, 'a>(pub &'r mut Reading<'a>);

impl Envelope<'_, '_> {
    pub fn read<'de, D: Deserializer<'de>>(self, from: D) -> Result<Document<'de>, D::Error> {
        from.deserialize_tuple(4, self)
    }
}

impl<'de> Visitor<'de> for Envelope<'_, '_> {
    type Value = Document<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a save")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Document<'de>, A::Error> {
        let missing = |at| de::Error::invalid_length(at, &"the four parts of a save");
        if parts.next_element()? != Some(MAGIC) {
            return Err(self.0.fail(not_a_save("it does not start as one does")));
        }
        let format: u32 = parts.next_element()?.ok_or_else(|| missing(1))?;
        Reading::check_format(format.into()).map_err(|error| self.0.fail(error))?;
        let version = parts.next_element()?.ok_or_else(|| missing(2))?;
        self.0.set_version(version).map_err(|error| self.0.fail(error))?;
        Ok(Document { version, contexts: parts.next_element()?.ok_or_else(|| missing(3))? })
    }
}

impl Document<'_> {
    /// Fills the drafts: the ids of all contexts first, since a value may hold any of them.
    pub fn decode(&self, reading: &mut Reading<'_>) -> Result<(), SaveError> {
        let mut known = Vec::new();
        for (name, generations, free, columns) in &self.contexts {
            let Some(at) = reading.open_context(name)? else { continue };
            let ids = read_ids(&generations.0, &free.0, reading.options.max_entities)
                .and_then(|ids| reading.check_unbound(at, &ids).map(|()| ids));
            known.push((at, ids.map_err(|error| error.in_context(name))?, columns));
        }
        for (at, ids, _) in &known {
            let draft = &mut reading.drafts[*at];
            if reading.options.additive {
                let named = ids.iter().map(|id| Some(Written::Id(id))).collect();
                names::with(*at, |names| names.name_all(named))
                    .map_err(|error| error.in_context(draft.world.name))?;
            }
        }
        for (at, ids, columns) in known {
            let name = reading.drafts[at].world.name;
            for (component, holders, values) in columns {
                read_column(reading, at, &ids, component, &holders.0, &values.0)
                    .map_err(|error| error.in_context(name).in_component(component))?;
            }
            let draft = &mut reading.drafts[at];
            if reading.options.additive {
                count_holders(draft, &ids);
            } else {
                draft.exact = Some(ids);
            }
        }
        Ok(())
    }
}

/// Turns the holders' indices in the file into their positions in its list of entities.
fn count_holders(draft: &mut Draft<'_>, ids: &Entities) {
    let mut positions = vec![0; ids.extent()];
    (0..).zip(ids.iter()).for_each(|(position, id)| positions[id.index as usize] = position);
    let holders = draft.columns.values_mut().flat_map(|rows| &mut rows.indices);
    holders.for_each(|index| *index = positions[*index as usize]);
}

fn read_ids(table: &[u8], list: &[u8], limit: u32) -> Result<Entities, SaveError> {
    let extent = table.iter().filter(|&&byte| byte < 0x80).count();
    if extent > limit as usize {
        return Err(names::too_many(limit));
    }
    let (mut generations, mut table) = (Vec::with_capacity(extent), Wire::new(table));
    if extent == table.rest().len() {
        generations.extend(table.rest().iter().map(|&byte| u32::from(byte)));
    } else {
        while !table.rest().is_empty() {
            generations.push(table.take()?);
        }
    }
    let (mut free, mut list) = (Vec::new(), Wire::new(list));
    while !list.rest().is_empty() {
        let (index, generation) = (list.take()?, NonZeroU32::new(list.take()?));
        let generation =
            generation.ok_or_else(|| SaveError::invalid("a free id has generation 0"))?;
        free.push(RawId { index, generation });
    }
    free.reverse();
    Entities::from_parts(generations, free).map_err(names::not_free)
}

fn read_runs(runs: &[u8], ids: &Entities) -> Result<Vec<u32>, SaveError> {
    let (mut indices, mut runs, mut end) = (Vec::new(), Wire::new(runs), 0usize);
    while !runs.rest().is_empty() {
        let (gap, len): (u32, u32) = runs.take()?;
        let start = end.saturating_add(gap as usize);
        end = start.saturating_add(len as usize);
        let run = ids.generations().get(start..end);
        if run.is_none_or(|run| run.iter().fold(false, |dead, &at| dead | (at == 0))) {
            return Err(SaveError::invalid("it is given to an entity that the save does not list"));
        }
        indices.extend(start as u32..end as u32);
    }
    Ok(indices)
}

fn read_column(
    reading: &mut Reading<'_>,
    at: usize,
    ids: &Entities,
    name: &str,
    runs: &[u8],
    bytes: &[u8],
) -> Result<(), SaveError> {
    let Some(source) = reading.source(at, name)? else {
        // Only counted, since listing them for each of many names would take quadratic time.
        let (mut runs, mut count) = (Wire::new(runs), 0usize);
        while !runs.rest().is_empty() {
            count = count.saturating_add(runs.take::<(u32, u32)>()?.1 as usize);
        }
        reading.skip(at, name, count.min(ids.len()));
        return Ok(());
    };
    if reading.drafts[at].columns.contains_key(source.info.name) {
        return Err(SaveError::invalid("the save has it twice"));
    }
    let indices = read_runs(runs, ids)?;
    let (mut values, mut wire) = (Column::new(source.info), Wire::new(bytes));
    let misfit = |cause: &str| {
        SaveError::invalid(format_args!(
            "{cause}; if its type has changed, give the save a version and `convert` it"
        ))
    };
    source.read_column(&mut wire, indices.len(), &mut values).map_err(|error| {
        let error = match error.kind() {
            SaveErrorKind::CutOff | SaveErrorKind::Invalid => misfit(error.cause()),
            _ => error,
        };
        let id = ids.at(indices[values.len()]).expect("the holders have been checked");
        error.on_entity(id)
    })?;
    if !wire.rest().is_empty() {
        return Err(misfit(&format!("{} bytes are left after its values", wire.rest().len())));
    }
    reading.drafts[at].columns.insert(source.info.name, Rows { indices, values });
    Ok(())
}
