//! Reads a binary save of any format into the drafts.

use super::column::Encoding;
use super::{ColumnEntry, ContextEntry, Document, MAGIC, SECTION, ids};
use crate::save::draft::{Draft, Reading, not_a_save};
use crate::save::id::Written;
use crate::save::shape::Shape;
use crate::save::wire::Wire;
use crate::save::{SaveError, names};
use crate::storage::{Column, Entities, Rows};
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use std::fmt;

/// Reads the outside of a save. What it refuses is left in the reading.
pub(in crate::save) struct Envelope<'r, 'a>(pub &'r mut Reading<'a>);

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
        let contexts = match format {
            1 => contexts(parts, |(name, holders, values)| ColumnEntry {
                name,
                holders,
                encoding: None,
                values,
            }),
            _ => contexts(parts, |(name, holders, encoding, values)| ColumnEntry {
                name,
                holders,
                encoding: Some(encoding),
                values,
            }),
        };
        Ok(Document { format, version, contexts: contexts?.ok_or_else(|| missing(3))? })
    }
}

/// Reads the last part of a save, whose columns are tuples of type `T`.
fn contexts<'de, A: SeqAccess<'de>, T: Deserialize<'de>>(
    mut parts: A,
    entry: fn(T) -> ColumnEntry<'de>,
) -> Result<Option<Vec<ContextEntry<'de>>>, A::Error> {
    let context = |(name, generations, free, columns): ContextEntry<'de, T>| {
        (name, generations, free, columns.into_iter().map(entry).collect())
    };
    Ok(parts.next_element::<Vec<_>>()?.map(|all| all.into_iter().map(context).collect()))
}

impl Document<'_> {
    /// Fills the drafts: the ids of all contexts first, since a value may hold any of them.
    pub fn decode(&self, reading: &mut Reading<'_>) -> Result<(), SaveError> {
        let read_ids = if self.format == 1 { ids::read_format_1 } else { ids::read };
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
        // A binary save has no labels, so no string in it may be taken for one.
        reading.settle()?;
        for (at, ids, columns) in known {
            let name = reading.drafts[at].world.name;
            for column in columns {
                read_column(reading, at, &ids, column)
                    .map_err(|error| error.in_context(name).in_component(&column.name))?;
            }
            let draft = &mut reading.drafts[at];
            if reading.options.additive {
                number_holders(draft, &ids);
            } else {
                draft.exact = Some(ids);
            }
        }
        Ok(())
    }
}

/// Turns the holders' indices in the file into their positions in its list of entities.
fn number_holders(draft: &mut Draft<'_>, ids: &Entities) {
    let mut positions = vec![0; ids.extent()];
    (0..).zip(ids.iter()).for_each(|(position, id)| positions[id.index as usize] = position);
    let holders = draft.columns.values_mut().flat_map(|rows| &mut rows.indices);
    holders.for_each(|index| *index = positions[*index as usize]);
}

fn read_column(
    reading: &mut Reading<'_>,
    at: usize,
    ids: &Entities,
    entry: &ColumnEntry<'_>,
) -> Result<(), SaveError> {
    if entry.name == SECTION {
        return match reading.drafts[at].section.replace(entry.values.0.to_vec()) {
            Some(_) => Err(SaveError::invalid("the save has it twice")),
            None => Ok(()),
        };
    }
    let Some(source) = reading.source(at, &entry.name)? else {
        reading.skip(at, &entry.name, ids::count_holders(&entry.holders.0)?.min(ids.len()));
        return Ok(());
    };
    if reading.drafts[at].columns.contains_key(source.info.name) {
        return Err(SaveError::invalid("the save has it twice"));
    }
    let indices = ids::read_holders(&entry.holders.0, ids)?;
    let encoding = match &entry.encoding {
        Some(header) => Encoding::deserialize(&mut Wire::new(&header.0)).map_err(|error| {
            SaveError::invalid(format_args!("its encoding is damaged: {}", error.cause()))
        })?,
        None => Encoding::Postcard(Shape::default()),
    };
    let mut values = Column::new(source.info);
    encoding.read(source, &entry.values.0, indices.len(), &mut values).map_err(|error| {
        let failed = indices.get(values.len()).and_then(|&index| ids.at(index));
        failed.into_iter().fold(error, SaveError::on_entity)
    })?;
    reading.drafts[at].columns.insert(source.info.name, Rows { indices, values });
    Ok(())
}
