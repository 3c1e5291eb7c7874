//! Small values as bytes of a fixed width, so that a whole run is written, and later compared, with
//! no call for each value.
//!
//! A short value is its length in one byte, the bytes that `single` gives it, and then zeros.

use super::canonical::{Canonical, Rules, Target};
use crate::storage::Column;
use postcard::ser_flavors::{Flavor, Slice};
use serde::Serialize;

/// In place of a length: the value is not here.
pub(crate) const LONG: u8 = u8::MAX - 1;

/// The width for a type of that size: 8, 16, 32 or 64.
pub(crate) const fn width_for(size: usize) -> usize {
    match size {
        ..=6 => 8,
        7..=14 => 16,
        15..=30 => 32,
        _ => 64,
    }
}

/// The length of a value that is not `LONG`.
#[inline(always)]
pub(crate) fn len_of<const WIDTH: usize>(value: &[u8; WIDTH]) -> usize {
    usize::from(value[0]) % WIDTH
}

/// Fills `to` with the values from row `first` on, in plain postcard. One that fails or does not
/// fit is `LONG`.
pub(super) fn write_run<T: Serialize + 'static>(column: &Column, first: usize, to: &mut [u8]) {
    let rooms = to.chunks_exact_mut(const { width_for(size_of::<T>()) });
    for (value, room) in column.as_slice::<T>()[first..].iter().zip(rooms) {
        room.fill(0);
        let mut to = postcard::Serializer { output: Slice::new(&mut room[2..]) };
        let written = Canonical(value, Rules::new(Target::Postcard)).serialize(&mut to);
        let bytes = written.and_then(|()| to.output.finalize());
        room[0] = bytes.map_or(LONG, |bytes| 1 + bytes.len() as u8);
    }
}
