//! The code that is compiled for each component type: loops over a whole column, so that postcard
//! pays for no dynamic call per value.

use super::SaveError;
use super::canonical::{Canonical, Rules, Target};
use super::wire::Wire;
use crate::storage::{Column, Place, ValueRef, Values};
use postcard::ser_flavors::Flavor;
use serde::Serialize;
use serde::de::DeserializeOwned;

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

/// What a hash map's key is sorted by. A key that fails here fails again when it is written.
pub(super) fn canonical_bytes<T: Serialize>(key: &T) -> Vec<u8> {
    let mut to = encoder(0);
    _ = Canonical(key, Rules::new(Target::Checksum)).serialize(&mut to);
    to.output.0
}

type Receiver<'a> = &'a mut dyn FnMut(&dyn erased_serde::Serialize);
/// Writes the given rows, or all. An error is the position of the value that failed.
type ColumnWriter = fn(&Values, &[Place], Rules, &mut Encoder) -> Result<(), usize>;

/// A component's `Serialize`, for each layout.
#[derive(Clone, Copy)]
pub(crate) struct Writers {
    pub value: fn(ValueRef<'_>, Rules, Receiver<'_>),
    pub column: ColumnWriter,
}

impl Writers {
    pub const fn of<T: Serialize + 'static>() -> Self {
        Self {
            value: |value, rules, receiver| receiver(&Canonical(value.expect::<T>(), rules)),
            column: write_column::<T>,
        }
    }
}

fn write_column<T: Serialize + 'static>(
    values: &Values,
    places: &[Place],
    rules: Rules,
    to: &mut Encoder,
) -> Result<(), usize> {
    let value_at = values.typed::<T>();
    to.output.0.reserve(places.len() * size_of::<T>().min(64));
    for (position, &place) in places.iter().enumerate() {
        Canonical(value_at(place), rules).serialize(&mut *to).map_err(|_| position)?;
    }
    Ok(())
}

/// Appends that many values to a column. After an error, the column's length tells which failed.
pub(crate) type ColumnReader = fn(&mut Wire<'_>, usize, &mut Column) -> Result<(), SaveError>;

pub(crate) fn read_column<T: DeserializeOwned + 'static>(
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
