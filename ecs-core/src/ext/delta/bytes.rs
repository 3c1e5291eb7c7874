//! A delta as bytes. `docs/save-format.md` has the layout, which never changes under its number.

use super::builder::put_in_order;
use super::table::{Changes, Entry, Table};
use super::{ChangeKind, Delta};
use crate::base::id::RawId;
use crate::save::{Bytes, MAX_BYTES, Wire, single};
use crate::storage::component::registry;
use crate::{ComponentInfo, Context, SaveError, SaveErrorKind};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::any::TypeId;
use std::num::NonZeroU32;

const MAGIC: &[u8] = b"\x89ECD\r\n\x1a\n";
const FORMAT: u32 = 1;

/// An index and a generation.
type Id = (u32, NonZeroU32);

#[derive(Serialize, Deserialize)]
struct Document<'a> {
    context: &'a str,
    has_old_values: bool,
    created: Vec<Id>,
    destroyed: Vec<Id>,
    columns: Vec<Column<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Column<'a> {
    name: &'a str,
    shape: Vec<u8>,
    /// Each with its old and its new value.
    #[serde(borrow)]
    rows: Vec<(Id, ChangeKind, &'a [u8], &'a [u8])>,
}

fn pair(id: RawId) -> Id {
    (id.index, id.generation)
}

fn raw((index, generation): Id) -> RawId {
    RawId { index, generation }
}

/// Every value of a column, old or new.
fn values(column: &Changes, has_old_values: bool) -> impl Iterator<Item = &[u8]> + Clone {
    column.entries().flat_map(move |Entry { kind, old, new, .. }| {
        let old = (has_old_values && kind != ChangeKind::Added).then_some(old);
        old.into_iter().chain((kind != ChangeKind::Removed).then_some(new))
    })
}

impl<C: Context> Delta<C> {
    /// The delta as bytes, which every later release reads.
    #[must_use]
    pub fn to_bytes(&self) -> Vec<u8> {
        let Table { context, has_old_values, ref created, ref destroyed, ref columns } = self.table;
        let columns = columns.iter().map(|column| Column {
            name: column.component.name,
            shape: single::shape_of(column.component, values(column, has_old_values)),
            rows: column.entries().map(|it| (pair(it.id), it.kind, it.old, it.new)).collect(),
        });
        let [created, destroyed] =
            [created, destroyed].map(|ids| ids.iter().copied().map(pair).collect());
        let document =
            Document { context, has_old_values, created, destroyed, columns: columns.collect() };
        postcard::to_extend(&(FORMAT, document), MAGIC.to_vec()).expect("a vector takes any bytes")
    }

    /// Reads what [`to_bytes`](Self::to_bytes) gave, up to 1 GiB.
    ///
    /// # Errors
    /// If the bytes are damaged or from a later release, or if the program lacks a component or
    /// has changed its type so that it would misread a value.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, SaveError> {
        let table = read(bytes, C::NAME, TypeId::of::<C>());
        table.map(Self::new).map_err(|error| error.during("read a delta,").in_context(C::NAME))
    }
}

fn read(bytes: &[u8], name: &'static str, context: TypeId) -> Result<Table, SaveError> {
    let Some(rest) = bytes.strip_prefix(MAGIC) else {
        return Err(SaveError::new(SaveErrorKind::NotASave, "the bytes are not a delta"));
    };
    if bytes.len() as u64 > MAX_BYTES {
        return Err(SaveError::new(SaveErrorKind::TooLarge, "it has more than 1 GiB"));
    }
    let mut wire = Wire::new(rest);
    let format: u32 = wire.take()?;
    if format != FORMAT {
        let cause =
            format!("it has format {format}, and this release reads {FORMAT}; update the program");
        return Err(SaveError::new(SaveErrorKind::NewerVersion, cause));
    }
    let document = Document::deserialize(&mut wire)?;
    if !wire.rest().is_empty() {
        return Err(SaveError::invalid(format_args!("{} bytes follow it", wire.rest().len())));
    }
    if document.context != name {
        let cause = format!("it is of the context `{}`", document.context);
        return Err(SaveError::new(SaveErrorKind::UnknownName, cause));
    }
    let (known, mut table) =
        (registry::components(context), Table::new(name, document.has_old_values));
    table.created = document.created.into_iter().map(raw).collect();
    table.destroyed = document.destroyed.into_iter().map(raw).collect();
    if document.columns.len() > known.len() + 1 {
        return Err(SaveError::new(
            SaveErrorKind::UnknownName,
            "it has more components than the program",
        ));
    }
    for column in &document.columns {
        let read = read_column(column, &known, table.has_old_values);
        table.columns.push(read.map_err(|error| error.in_component(column.name))?);
    }
    put_in_order(table, context)
}

fn read_column(
    column: &Column<'_>,
    known: &[&'static ComponentInfo],
    has_old_values: bool,
) -> Result<Changes, SaveError> {
    let is_named = |info: &&&ComponentInfo| {
        info.name == column.name || info.former_names.contains(&column.name)
    };
    let Some(&component) = known.iter().find(is_named) else {
        let cause = "the program has no such component; declare it as a former name";
        return Err(SaveError::new(SaveErrorKind::UnknownName, cause));
    };
    let mut changes = Changes::new(component);
    for &(id, kind, old, new) in &column.rows {
        changes.push(Entry { id: raw(id), kind, old, new });
    }
    single::check_shape(component, &column.shape, values(&changes, has_old_values))?;
    Ok(changes)
}

/// Writes [`Delta::to_bytes`].
impl<C: Context> Serialize for Delta<C> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&self.to_bytes())
    }
}

impl<'de, C: Context> Deserialize<'de> for Delta<C> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::from_bytes(&Bytes::deserialize(from)?.0).map_err(serde::de::Error::custom)
    }
}
