//! A few bits for each entity index, side by side in memory.

use crate::base::id::RawId;
use std::ops::Range;

/// A column of a [`BitRows`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bit {
    pub byte: u32,
    pub mask: u8,
}

impl Bit {
    pub const fn new(number: usize) -> Self {
        Self { byte: (number / 8) as u32, mask: 1 << (number % 8) }
    }

    pub fn number(self) -> usize {
        self.byte as usize * 8 + self.mask.trailing_zeros() as usize
    }
}

/// One row of bits per entity index. Rows widen as bits come into use.
#[derive(Default)]
pub(crate) struct BitRows {
    pub(super) bytes: Vec<u8>,
    /// A row is `1 << shift` bytes long.
    pub(super) shift: u32,
}

impl BitRows {
    #[inline(always)]
    pub(super) fn place(&self, index: u32, bit: Bit) -> usize {
        ((index as usize) << self.shift) + bit.byte as usize
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.bytes.len() >> self.shift
    }

    pub fn bytes(&self) -> usize {
        self.bytes.capacity()
    }

    #[inline]
    pub fn get(&self, index: u32, bit: Bit) -> bool {
        self.bytes.get(self.place(index, bit)).is_some_and(|byte| byte & bit.mask != 0)
    }

    /// Sets a bit, adding rows as needed, and says whether it was clear.
    #[inline(always)]
    pub fn set(&mut self, index: u32, bit: Bit) -> bool {
        let place = self.place(index, bit);
        let byte = match self.bytes.get_mut(place) {
            Some(byte) => byte,
            None => self.grow_to(index, place),
        };
        let before = *byte;
        *byte = before | bit.mask;
        before & bit.mask == 0
    }

    /// Sets `bit` for `ids`, whose indices are below `extent`, and appends to `newly` those for
    /// which it was clear.
    pub fn set_each(
        &mut self,
        bit: Bit,
        extent: usize,
        ids: &[RawId],
        newly: Option<&mut Vec<RawId>>,
    ) {
        if self.rows() < extent {
            self.resize(extent.next_power_of_two());
        }
        let (bytes, shift) = (&mut self.bytes[bit.byte as usize..], self.shift);
        let mut was_clear = |id: &RawId| {
            let byte = &mut bytes[(id.index as usize) << shift];
            std::mem::replace(byte, *byte | bit.mask) & bit.mask == 0
        };
        let Some(newly) = newly else { return ids.iter().for_each(|id| _ = was_clear(id)) };
        // Most often a loop is the first to write all of them, and then they are copied at once.
        let mut rest = ids.iter();
        let first_set = rest.position(|id| !was_clear(id));
        newly.extend_from_slice(&ids[..first_set.unwrap_or(ids.len())]);
        newly.reserve(rest.len());
        let (mut len, start) = (newly.len(), newly.as_mut_ptr());
        for id in rest {
            // SAFETY: there is room for one more for each id. Writing whether or not it is to be
            // kept avoids a branch that nothing predicts.
            unsafe { start.add(len).write(*id) };
            len += usize::from(was_clear(id));
        }
        // SAFETY: each that was counted has been written.
        unsafe { newly.set_len(len) };
    }

    #[cold]
    fn grow_to(&mut self, index: u32, place: usize) -> &mut u8 {
        self.resize((index as usize + 1).next_power_of_two());
        &mut self.bytes[place]
    }

    #[inline]
    pub fn clear(&mut self, index: u32, bit: Bit) {
        let place = self.place(index, bit);
        if let Some(byte) = self.bytes.get_mut(place) {
            *byte &= !bit.mask;
        }
    }

    /// Clears `bit` in the rows of `indices`, or in all rows if that is quicker.
    #[inline]
    pub fn clear_column(&mut self, bit: Bit, indices: impl ExactSizeIterator<Item = u32>) {
        if self.shift > 4 || indices.len() * 128 <= self.bytes.len() {
            let column = self.bytes.get_mut(bit.byte as usize..).unwrap_or_default();
            let mut clear =
                |place| column.get_mut(place).into_iter().for_each(|at: &mut u8| *at &= !bit.mask);
            return match self.shift {
                0 => indices.for_each(|index| clear(index as usize)),
                shift => indices.for_each(|index| clear((index as usize) << shift)),
            };
        }
        let mut keep = [u8::MAX; 16];
        keep[bit.byte as usize..]
            .iter_mut()
            .step_by(1 << self.shift)
            .for_each(|at| *at = !bit.mask);
        let and = |bytes: &mut [u8]| bytes.iter_mut().zip(keep).for_each(|(at, keep)| *at &= keep);
        let (whole, rest) = self.bytes.as_chunks_mut::<16>();
        whole.iter_mut().for_each(|bytes| and(bytes));
        and(rest);
    }

    /// Sets `bit` in rows that exist.
    pub(super) fn set_column(&mut self, bit: Bit, rows: Range<usize>) {
        let bytes = &mut self.bytes[rows.start << self.shift..rows.end << self.shift];
        if self.shift == 0 {
            bytes.iter_mut().for_each(|byte| *byte |= bit.mask);
        } else {
            let rows = bytes.chunks_exact_mut(1 << self.shift);
            rows.for_each(|row| row[bit.byte as usize] |= bit.mask);
        }
    }

    /// The first 64 bits of a row.
    #[inline(always)]
    pub(super) fn word(&self, index: u32) -> u64 {
        let (bytes, index) = (self.bytes.as_slice(), index as usize);
        if self.shift == 0 {
            if index < bytes.len() { bytes[index] as u64 } else { 0 }
        } else if self.shift == 1 {
            bytes.as_chunks().0.get(index).map_or(0, |&row| u16::from_le_bytes(row).into())
        } else if self.shift == 2 {
            bytes.as_chunks().0.get(index).map_or(0, |&row| u32::from_le_bytes(row).into())
        } else {
            let row = bytes.as_chunks().0.get(index << (self.shift - 3));
            row.map_or(0, |&row| u64::from_le_bytes(row))
        }
    }

    /// Visits the first `rows` rows, which must exist, each with its first 64 bits.
    #[inline(always)]
    pub(super) fn for_each_word(&self, rows: usize, mut visit: impl FnMut(usize, u64)) {
        #[inline(always)]
        fn each<const N: usize>(bytes: &[u8], visit: &mut impl FnMut(usize, u64)) {
            for (index, row) in bytes.as_chunks::<N>().0.iter().enumerate() {
                let mut word = [0; 8];
                word[..N].copy_from_slice(row);
                visit(index, u64::from_le_bytes(word));
            }
        }

        let bytes = &self.bytes[..rows << self.shift];
        match self.shift {
            0 => each::<1>(bytes, &mut visit),
            1 => each::<2>(bytes, &mut visit),
            2 => each::<4>(bytes, &mut visit),
            _ => (0..rows).for_each(|index| visit(index, self.word(index as u32))),
        }
    }

    /// Clears a row and returns its bits, if they are all among `allowed`.
    #[inline(always)]
    pub fn take_within(&mut self, index: u32, allowed: u64) -> Option<u64> {
        #[inline(always)]
        fn take<const N: usize>(bytes: &mut [u8], index: usize, allowed: u64) -> Option<u64> {
            let Some(row) = bytes.as_chunks_mut::<N>().0.get_mut(index) else { return Some(0) };
            let mut word = [0; 8];
            word[..N].copy_from_slice(row);
            let word = Some(u64::from_le_bytes(word)).filter(|word| word & !allowed == 0)?;
            *row = [0; N];
            Some(word)
        }

        let (bytes, at) = (self.bytes.as_mut_slice(), index as usize);
        if self.shift == 0 {
            if at >= bytes.len() {
                return Some(0);
            }
            let word = bytes[at] as u64;
            if word & !allowed != 0 {
                return None;
            }
            bytes[at] = 0;
            Some(word)
        } else if self.shift == 1 {
            take::<2>(bytes, at, allowed)
        } else if self.shift == 2 {
            take::<4>(bytes, at, allowed)
        } else if self.row(index).iter().skip(8).all(|&byte| byte == 0) {
            take::<8>(&mut self.bytes, at << (self.shift - 3), allowed)
        } else {
            None
        }
    }

    #[inline]
    pub fn row(&self, index: u32) -> &[u8] {
        let start = (index as usize) << self.shift;
        self.bytes.get(start..start + (1 << self.shift)).unwrap_or_default()
    }

    #[inline]
    pub fn row_mut(&mut self, index: u32) -> &mut [u8] {
        let start = (index as usize) << self.shift;
        self.bytes.get_mut(start..start + (1 << self.shift)).unwrap_or_default()
    }

    pub fn resize(&mut self, rows: usize) {
        let len = rows.checked_mul(1 << self.shift).expect("too many entities for this platform");
        resize_exact(&mut self.bytes, len, 0);
    }

    pub fn drop_trailing_empty_rows(&mut self) {
        let last_set = self.bytes.iter().rposition(|&byte| byte != 0);
        self.resize(last_set.map_or(0, |byte| (byte >> self.shift) + 1));
    }

    /// Makes rows long enough to hold `bit`.
    pub fn widen_for(&mut self, bit: Bit) {
        let shift = (bit.byte + 1).next_power_of_two().trailing_zeros();
        if shift > self.shift {
            let mut wider = Self { bytes: Vec::new(), shift };
            wider.resize(self.rows());
            let rows = wider.bytes.chunks_exact_mut(1 << shift);
            for (wide, narrow) in rows.zip(self.bytes.chunks_exact(1 << self.shift)) {
                wide[..narrow.len()].copy_from_slice(narrow);
            }
            *self = wider;
        }
    }

    pub fn clone_from(&mut self, source: &Self) {
        self.bytes.clone_from(&source.bytes);
        self.shift = source.shift;
    }
}

/// The numbers of the bits that are set.
#[inline(always)]
pub(super) fn bits_of(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let number = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        number
    })
}

/// Calls `visit` with the number of each bit that is set in `row`.
#[inline(always)]
pub(crate) fn for_each_bit(row: &[u8], mut visit: impl FnMut(usize)) {
    for (at, &byte) in row.iter().enumerate() {
        let mut rest = byte;
        while rest != 0 {
            visit(at * 8 + rest.trailing_zeros() as usize);
            rest &= rest - 1;
        }
    }
}

/// Resizes without spare capacity.
pub(super) fn resize_exact<T: Clone>(items: &mut Vec<T>, len: usize, filler: T) {
    items.reserve_exact(len.saturating_sub(items.len()));
    items.resize(len, filler);
    items.shrink_to_fit();
}
