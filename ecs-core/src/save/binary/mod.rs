//! The layout for formats that are not readable: a table of ids, and a column for each component.
//!
//! Each table and column is a string of bytes with postcard inside, so that a reader can skip a
//! component that it does not know.

pub(super) mod column;
mod ids;
mod read;

pub(super) use read::Envelope;

use super::codec::{encoder, put};
use super::state::{Holders, State};
use super::{FORMAT, SaveError};
use column::Encoded;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::fmt;

/// No text starts like this, and a transfer that changes line ends breaks it.
pub(super) const MAGIC: [u8; 8] = *b"\x89ECS\r\n\x1a\n";

/// The name of the column that holds the section of an exact save. No component can have it.
const SECTION: &str = "$exact";

pub(crate) struct Bytes<'a>(pub Cow<'a, [u8]>);

struct ColumnEntry<'a> {
    name: Cow<'a, str>,
    holders: Bytes<'a>,
    /// Format 1 has none, and its values are plain postcard.
    encoding: Option<Bytes<'a>>,
    values: Bytes<'a>,
}

/// A context's name, the generation at each index, the free ids and the columns.
type ContextEntry<'a, Column = ColumnEntry<'a>> = (Cow<'a, str>, Bytes<'a>, Bytes<'a>, Vec<Column>);

pub(super) struct Document<'a> {
    format: u32,
    version: u32,
    contexts: Vec<ContextEntry<'a>>,
}

impl Document<'static> {
    /// A save in today's format. `write` is given the position of each column's state.
    pub fn new(
        states: &[State<'_>],
        version: u32,
        mut write: impl FnMut(usize, &Holders<'_>) -> Result<Encoded, SaveError>,
    ) -> Result<Self, SaveError> {
        let contexts = Self::contexts(states, ids::write, &mut |at, column| {
            let (Encoded { encoding, bytes }, mut header) = (write(at, column)?, encoder(0));
            put(&mut header, encoding);
            Ok((Some(header.output.0), bytes))
        });
        Ok(Self { format: FORMAT, version, contexts: contexts? })
    }

    /// A save in format 1 with version 0, which is what a checksum hashes.
    pub fn in_format_1(
        states: &[State<'_>],
        write: impl Fn(&State<'_>, &Holders<'_>) -> Result<Vec<u8>, SaveError>,
    ) -> Result<Self, SaveError> {
        let contexts = Self::contexts(states, ids::write_format_1, &mut |at, column| {
            Ok((None, write(&states[at], column)?))
        });
        Ok(Self { format: 1, version: 0, contexts: contexts? })
    }

    fn contexts(
        states: &[State<'_>],
        write_ids: fn(&State<'_>) -> [Vec<u8>; 2],
        write_column: &mut WriteColumn<'_>,
    ) -> Result<Vec<ContextEntry<'static>>, SaveError> {
        let (owned, mut contexts) = (|bytes: Vec<u8>| Bytes(bytes.into()), Vec::new());
        for (at, state) in states.iter().enumerate() {
            let mut columns = Vec::new();
            for column in &state.columns {
                let (encoding, values) = write_column(at, column)?;
                columns.push(ColumnEntry {
                    name: column.info().name.into(),
                    holders: owned(ids::write_holders(&column.indices)),
                    encoding: encoding.map(owned),
                    values: owned(values),
                });
            }
            columns.extend(state.section.clone().map(|section| ColumnEntry {
                name: SECTION.into(),
                holders: owned(Vec::new()),
                encoding: Some(owned(Vec::new())),
                values: owned(section),
            }));
            let [generations, free] = write_ids(state).map(owned);
            contexts.push((state.name.into(), generations, free, columns));
        }
        Ok(contexts)
    }

    /// How many bytes `to_bytes` gives.
    pub fn size(&self) -> usize {
        postcard::serialize_with_flavor(self, postcard::ser_flavors::Size::default())
            .expect("bytes can be counted")
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut to = encoder(self.size());
        put(&mut to, self);
        to.output.0
    }
}

/// Gives the encoding and the values of a column of the state at some position.
type WriteColumn<'a> =
    dyn FnMut(usize, &Holders<'_>) -> Result<(Option<Vec<u8>>, Vec<u8>), SaveError> + 'a;

impl Serialize for Document<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        (MAGIC, self.format, self.version, &self.contexts).serialize(to)
    }
}

impl Serialize for ColumnEntry<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match &self.encoding {
            Some(encoding) => (&self.name, &self.holders, encoding, &self.values).serialize(to),
            None => (&self.name, &self.holders, &self.values).serialize(to),
        }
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
