//! What one turn changed in one context. Values stay bytes until somebody looks at them.

use std::borrow::Cow;
use std::sync::LazyLock;

use ecs_core::delta::{AnyDelta, Capture, ChangeKind, DeltaSize, Encoded};
use ecs_core::{AnyComponent, ComponentInfo};
use xxhash_rust::xxh3::xxh3_64;

use crate::id::Id;
use crate::value;

/// How much of a value's text is shown, and kept in a file.
pub(super) const TEXT_BYTES: usize = 4096;

pub(crate) struct Changes {
    /// The place of the context.
    pub context: usize,
    /// Each ascending.
    pub created: Vec<Id>,
    pub destroyed: Vec<Id>,
    /// By name. None is empty.
    columns: Columns,
}

enum Columns {
    Ready(Vec<Column>),
    /// Most turns are never looked at, so a delta is kept as it comes until one is.
    OfDelta(DeltaSize, LazyLock<Vec<Column>, Box<dyn FnOnce() -> Vec<Column> + Send>>),
}

/// A component, and the form that its values have.
pub(super) enum Form {
    /// The bytes of an [`Encoded`].
    Encoded(&'static ComponentInfo),
    /// The eight bytes of a hash, and then a text. This needs no type, and so no game.
    Printed(Cow<'static, str>),
}

/// The changes to one component.
pub(super) struct Column {
    pub form: Form,
    /// By ascending id, each id once.
    rows: Vec<Row>,
    /// For each row its old value and then its new one.
    bytes: Vec<u8>,
}

#[derive(Clone, Copy)]
struct Row {
    id: Id,
    kind: ChangeKind,
    old_end: u32,
    new_end: u32,
}

/// The change to one component of one entity.
#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub id: Id,
    pub component: &'a str,
    pub kind: ChangeKind,
    pub old: Option<Value<'a>>,
    pub new: Option<Value<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Value<'a> {
    form: &'a Form,
    bytes: &'a [u8],
}

impl Form {
    pub(super) fn name(&self) -> &str {
        match self {
            Self::Encoded(info) => info.name(),
            Self::Printed(name) => name,
        }
    }
}

impl Changes {
    pub(super) fn new(
        context: usize,
        [created, destroyed]: [Vec<Id>; 2],
        columns: Vec<Column>,
    ) -> Self {
        Self { context, created, destroyed, columns: Columns::Ready(columns) }
    }

    pub(super) fn of_delta(context: usize, delta: AnyDelta) -> Self {
        let created = delta.created().map(Id::from).collect();
        let destroyed = delta.destroyed().map(Id::from).collect();
        let columns = match delta.size() {
            size if size.changes == 0 => Columns::Ready(Vec::new()),
            size => Columns::OfDelta(size, LazyLock::new(Box::new(move || columns_of(&delta)))),
        };
        Self { context, created, destroyed, columns }
    }

    pub(super) fn columns(&self) -> &[Column] {
        match &self.columns {
            Columns::Ready(columns) => columns,
            Columns::OfDelta(_, columns) => columns,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        let has_no_column = matches!(&self.columns, Columns::Ready(columns) if columns.is_empty());
        self.created.is_empty() && self.destroyed.is_empty() && has_no_column
    }

    pub(crate) fn creates(&self, id: Id) -> bool {
        self.created.binary_search(&id).is_ok()
    }

    pub(crate) fn destroys(&self, id: Id) -> bool {
        self.destroyed.binary_search(&id).is_ok()
    }

    /// The name of each component that changed, and on how many entities.
    pub(crate) fn components(&self) -> impl Iterator<Item = (&str, usize)> {
        self.columns().iter().map(|column| (column.form.name(), column.rows.len()))
    }

    /// By component, and then by id.
    pub(crate) fn iter(&self) -> impl Iterator<Item = Change<'_>> {
        self.columns().iter().flat_map(Column::iter)
    }

    pub(crate) fn of_entity(&self, id: Id) -> impl Iterator<Item = Change<'_>> {
        self.columns().iter().filter_map(move |column| column.find(id))
    }

    /// The most that it takes, whether or not it has been looked at.
    pub(super) fn heap_bytes(&self) -> usize {
        let ids = (self.created.capacity() + self.destroyed.capacity()) * size_of::<Id>();
        let of_column = |it: &Column| it.rows.capacity() * size_of::<Row>() + it.bytes.capacity();
        match &self.columns {
            Columns::Ready(columns) => {
                ids + columns.capacity() * size_of::<Column>()
                    + columns.iter().map(of_column).sum::<usize>()
            }
            // The delta has the ids too.
            Columns::OfDelta(size, _) => {
                2 * ids
                    + size_of::<AnyDelta>()
                    + size.components * 2 * size_of::<Column>()
                    + size.changes * size_of::<Row>()
                    + size.old_bytes
                    + size.new_bytes
            }
        }
    }

    /// By how much it raises the number of values in the context, and their bytes.
    pub(super) fn growth(&self) -> (isize, isize) {
        let gain = |more: usize, less: usize| more as isize - less as isize;
        if let Columns::OfDelta(size, _) = &self.columns {
            return (gain(size.added, size.removed), gain(size.new_bytes, size.old_bytes));
        }
        self.iter().fold((0, 0), |(values, bytes), Change { old, new, .. }| {
            let [old_len, new_len] = [old, new].map(|it| it.map_or(0, |it| it.bytes.len()));
            (
                values + gain(new.is_some().into(), old.is_some().into()),
                bytes + gain(new_len, old_len),
            )
        })
    }
}

/// About what a capture's changes take if each of its values has changed: a row, and an old and a
/// new value with their tags. Its own bytes count an index for each, and no tag.
pub(super) fn bytes_if_all_changed(capture: &Capture) -> usize {
    2 * capture.bytes() + capture.values() * (size_of::<Row>() + 2 - 2 * size_of::<u32>())
}

fn columns_of(delta: &AnyDelta) -> Vec<Column> {
    let mut columns: Vec<Column> = Vec::with_capacity(delta.size().components);
    delta.changes().for_each(|change| {
        let component = change.component();
        let is_same = |last: &Column| matches!(last.form, Form::Encoded(it) if it == component);
        if !columns.last().is_some_and(is_same) {
            columns.push(Column::new(Form::Encoded(component)));
        }
        let (old, new) = (change.old_value(), change.value());
        let column = columns.last_mut().expect("there is one now");
        column.push(change.entity().into(), old.map(Encoded::bytes), new.map(Encoded::bytes));
    });
    for column in &mut columns {
        column.rows.shrink_to_fit();
        column.bytes.shrink_to_fit();
    }
    columns
}

impl Column {
    pub(super) fn new(form: Form) -> Self {
        Self { form, rows: Vec::new(), bytes: Vec::new() }
    }

    #[inline]
    pub(super) fn push(&mut self, id: Id, old: Option<&[u8]>, new: Option<&[u8]>) {
        let kind = match (old, new) {
            (None, _) => ChangeKind::Added,
            (_, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        };
        self.bytes.extend_from_slice(old.unwrap_or_default());
        let old_end = self.bytes.len() as u32;
        self.bytes.extend_from_slice(new.unwrap_or_default());
        let new_end = u32::try_from(self.bytes.len()).expect("one system has written over 4 GiB");
        self.rows.push(Row { id, kind, old_end, new_end });
    }

    fn get(&self, place: usize) -> Change<'_> {
        let start = place.checked_sub(1).map_or(0, |before| self.rows[before].new_end);
        let Row { id, kind, old_end, new_end } = self.rows[place];
        let value = |start: u32, end: u32| Value {
            form: &self.form,
            bytes: &self.bytes[start as usize..end as usize],
        };
        Change {
            id,
            component: self.form.name(),
            kind,
            old: (kind != ChangeKind::Added).then(|| value(start, old_end)),
            new: (kind != ChangeKind::Removed).then(|| value(old_end, new_end)),
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = Change<'_>> {
        (0..self.rows.len()).map(|place| self.get(place))
    }

    pub(super) fn find(&self, id: Id) -> Option<Change<'_>> {
        self.rows.binary_search_by_key(&id, |row| row.id).ok().map(|place| self.get(place))
    }
}

impl Value<'_> {
    /// Equal for equal values.
    pub(super) fn hash(self) -> [u8; 8] {
        match self.form {
            Form::Encoded(_) => xxh3_64(self.bytes).to_le_bytes(),
            Form::Printed(_) => *self.bytes.first_chunk().expect("`printed` made it"),
        }
    }

    /// It runs the component's `Deserialize` and `Debug`, whose failure becomes the text.
    pub(crate) fn text(self) -> String {
        match self.form {
            Form::Encoded(info) => {
                let read = || Encoded::new(info, self.bytes).read().map(|it| text_of(it.get()));
                match value::shielded(read) {
                    Ok(text) => text.unwrap_or_else(|error| error.to_string()),
                    Err(message) => format!("its `Deserialize` panicked: {message}"),
                }
            }
            Form::Printed(_) => String::from_utf8_lossy(&self.bytes[8..]).into_owned(),
        }
    }
}

/// A value in the form [`Form::Printed`].
pub(super) fn printed(hash: [u8; 8], text: &str) -> Vec<u8> {
    [&hash, text.as_bytes()].concat()
}

/// What `Debug` prints without the name of the type, or else the JSON. A flag has no text.
pub(super) fn text_of(value: AnyComponent<'_>) -> String {
    let info = value.info();
    let text = (!info.is_flag()).then(|| value::glimpse(value, TEXT_BYTES)).flatten();
    let text = text.unwrap_or_default();
    let type_name = info.type_name().split('<').next().unwrap_or_default();
    let inside = |(open, close)| {
        let rest = text.strip_prefix(type_name)?.strip_prefix(open)?;
        Some(rest.strip_suffix(close).unwrap_or(rest))
    };
    [(" { ", " }"), ("(", ")")].into_iter().find_map(inside).unwrap_or(&text).to_owned()
}
