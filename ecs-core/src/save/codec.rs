//! The code that is compiled for each component type: loops over a whole column, so that postcard
//! pays for no dynamic call per value.

use super::SaveError;
use super::canonical::{Canonical, Rules, Target};
use super::shape::{Checker, Shape};
use super::wire::Wire;
use crate::storage::{Column, Place, ValueRef, Values};
use postcard::ser_flavors::Flavor;
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};

/// Appends to a vector.
pub(crate) struct Output(pub Vec<u8>);

impl Flavor for Output {
    type Output = Vec<u8>;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        match bytes {
            // Most integers are this short, and a copy of unknown length is a call.
            [only] => self.0.push(*only),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<Vec<u8>> {
        Ok(self.0)
    }
}

pub(crate) type Encoder = postcard::Serializer<Output>;

pub(super) fn encoder(capacity: usize) -> Encoder {
    Encoder { output: Output(Vec::with_capacity(capacity)) }
}

pub(super) fn put(to: &mut Encoder, value: impl Serialize) {
    value.serialize(to).expect("numbers and bytes can be written to a vector");
}

/// What a hash map's key is sorted by. A key that fails here fails again when it is written.
pub(super) fn canonical_bytes<T: Serialize>(key: &T) -> Vec<u8> {
    let mut to = encoder(0);
    _ = Canonical(key, Rules::new(Target::Checksum)).serialize(&mut to);
    to.output.0
}

type Receiver<'a> = &'a mut dyn FnMut(&dyn erased_serde::Serialize);
/// An error is the position of the value that failed.
type ColumnWriter = fn(Batch<'_>, Rules, &mut Encoder) -> Result<(), usize>;

/// Values of one component, in the order in which they are written.
#[derive(Clone, Copy)]
pub(super) enum Batch<'a> {
    Stored(&'a Values, &'a [Place]),
    /// Values that have been read back.
    Loaded(&'a Column),
}

impl<'a> Batch<'a> {
    #[inline]
    fn iter<T: 'static>(self) -> impl ExactSizeIterator<Item = &'a T> {
        let (stored, places, loaded) = match self {
            Self::Stored(values, places) => (Some(values.typed::<T>()), places, &[][..]),
            Self::Loaded(column) => (None, &[][..], column.as_slice::<T>()),
        };
        (0..places.len() + loaded.len()).map(move |position| match &stored {
            Some(value_at) => value_at(places[position]),
            None => &loaded[position],
        })
    }
}

/// A component's `Serialize`, for each layout.
#[derive(Clone, Copy)]
pub(crate) struct Writers {
    value: fn(ValueRef<'_>, Rules, Receiver<'_>),
    /// Whether plain postcard could write the one value.
    pub(super) postcard: fn(ValueRef<'_>, &mut Encoder) -> bool,
    pub(super) column: ColumnWriter,
    pub(super) pack: fn(&Values, &[super::short::Run], &mut [u8], &mut [u8]) -> usize,
    pub(super) shape: fn(Batch<'_>) -> Shape<'static>,
}

impl Writers {
    pub const fn of<T: Serialize + 'static>() -> Self {
        Self {
            value: |value, rules, receiver| receiver(&Canonical(value.expect::<T>(), rules)),
            postcard: |value, to| {
                Canonical(value.expect::<T>(), Rules::new(Target::Postcard)).serialize(to).is_ok()
            },
            column: write_column::<T>,
            pack: super::short::pack::<T>,
            shape: |batch| Shape::of(batch.iter::<T>()),
        }
    }
}

fn write_column<T: Serialize + 'static>(
    batch: Batch<'_>,
    rules: Rules,
    to: &mut Encoder,
) -> Result<(), usize> {
    let values = batch.iter::<T>();
    to.output.0.reserve(values.len() * size_of::<T>().min(64));
    for (position, value) in values.enumerate() {
        Canonical(value, rules).serialize(&mut *to).map_err(|_| position)?;
    }
    Ok(())
}

/// The value of a component that is `Serialize`, for any serializer.
pub(super) struct Value<'a>(pub ValueRef<'a>, pub Rules);

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let saver = self.0.info().saver().expect("the state has been checked");
        let (mut to, mut written) = (Some(to), None);
        (saver.writers.value)(self.0, self.1, &mut |value| {
            written = to.take().map(|to| erased_serde::serialize(value, to));
        });
        written.expect("the receiver is called once")
    }
}

/// A component's `Deserialize`, for postcard.
#[derive(Clone, Copy)]
pub(crate) struct Readers {
    pub(super) column: ColumnReader,
    pub(super) sample: fn(Checker<'_, '_>, &mut Column) -> Result<(), SaveError>,
}

impl Readers {
    pub const fn of<T: DeserializeOwned + 'static>() -> Self {
        Self {
            column: read_column::<T>,
            sample: |from, column| T::deserialize(from).map(|value| column.push(value)),
        }
    }
}

/// Appends that many values to a column. After an error, the column's length tells which failed.
type ColumnReader = fn(&mut Wire<'_>, usize, &mut Column) -> Result<(), SaveError>;

fn read_column<T: DeserializeOwned + 'static>(
    from: &mut Wire<'_>,
    count: usize,
    column: &mut Column,
) -> Result<(), SaveError> {
    // The count is only a claim, so the bytes decide how much room is made in advance.
    let plausible = from.rest().len().saturating_mul(32).checked_div(size_of::<T>());
    column.reserve(count.min(plausible.unwrap_or(count)));
    // A copy can stay in registers.
    let mut wire = from.clone();
    column.try_extend(count, || T::deserialize(&mut wire))?;
    *from = wire;
    Ok(())
}
