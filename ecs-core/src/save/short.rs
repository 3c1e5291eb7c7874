//! Small values in runs, so that a whole run is written, and later compared, with no call for each.
//!
//! A run is written *packed*: each value's postcard follows the one before, and the lengths are
//! apart. It is compared as *short* values, which have a fixed width: the length in one byte, the
//! bytes that `single` gives the value, and then zeros.

use super::canonical::{Canonical, Rules, Target};
use crate::storage::{Place, Values};
use postcard::ser_flavors::Flavor;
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

/// Where one value is packed.
struct Room<'a> {
    bytes: &'a mut [u8],
    len: usize,
}

impl Flavor for Room<'_> {
    type Output = usize;

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        let room = self.bytes[self.len..].get_mut(..bytes.len());
        match (room.ok_or(postcard::Error::SerializeBufferFull)?, bytes) {
            // Most integers are this short, and a copy of unknown length is a call.
            ([to], [only]) => *to = *only,
            ([a, b], [first, second]) => (*a, *b) = (*first, *second),
            (room, _) => room.copy_from_slice(bytes),
        }
        self.len += bytes.len();
        Ok(())
    }

    fn finalize(self) -> postcard::Result<usize> {
        Ok(self.len)
    }
}

/// Values that lie side by side: the place of the first, and how many they are.
pub(crate) type Run = (Place, usize);

/// Packs the values of `runs` into `to`, which must have a width for each, and returns the bytes
/// that they take. One that fails or would not be short takes none, and its length is `LONG`.
pub(super) fn pack<T: Serialize + 'static>(
    values: &Values,
    runs: &[Run],
    mut lens: &mut [u8],
    to: &mut [u8],
) -> usize {
    let mut end = 0;
    for &(place, count) in runs {
        let (column, first) = values.column_of(place);
        let lens = lens.split_off_mut(..count).expect("it has a length for each");
        for (value, len) in column.as_slice::<T>()[first..].iter().zip(lens) {
            let bytes = &mut to[end..][..const { width_for(size_of::<T>()) - 2 }];
            let mut to = postcard::Serializer { output: Room { bytes, len: 0 } };
            let written = Canonical(value, Rules::new(Target::Postcard)).serialize(&mut to);
            *len = if written.is_ok() { to.output.len as u8 } else { LONG };
            end += if written.is_ok() { to.output.len } else { 0 };
        }
    }
    end
}

/// The short values of a packed run. `padded` and `to` are memory for it.
pub(crate) fn unpack<'a, const WIDTH: usize>(
    lens: &[u8],
    packed: &[u8],
    [padded, to]: &'a mut [Vec<u8>; 2],
) -> &'a [[u8; WIDTH]] {
    packed.clone_into(padded);
    padded.extend([0; WIDTH]);
    to.resize(to.len().max((lens.len() + 1) * WIDTH), 0);
    let mut start = 0;
    for (nth, &len) in lens.iter().enumerate() {
        let room = &mut to[nth * WIDTH..][..2 * WIDTH];
        let (head, len) = if len == LONG { (LONG, 0) } else { (len + 1, usize::from(len)) };
        // Whole widths are quicker to copy, and what is too much is overwritten next.
        room[..2].copy_from_slice(&[head, 0]);
        room[2..][..WIDTH].copy_from_slice(&padded[start..][..WIDTH]);
        room[2 + len..][..WIDTH].fill(0);
        start += len;
    }
    &to.as_chunks().0[..lens.len()]
}
