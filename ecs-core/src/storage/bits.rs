//! A few bits for each entity index, side by side in memory.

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
        if self.shift == 0 && indices.len() * 32 > self.bytes.len() {
            self.bytes.iter_mut().for_each(|byte| *byte &= !bit.mask);
        } else {
            indices.for_each(|index| self.clear(index, bit));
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
