//! Where a value lies in its pool.

use super::sparse::Entry;

const ROW_BITS: u32 = 14;
const UNFILED: u32 = 1 << 31;

/// The most rows in a page.
pub(super) const PAGE_ROWS: usize = 1 << ROW_BITS;
/// The most pages in a storage.
pub(super) const MAX_PAGES: usize = (UNFILED >> ROW_BITS) as usize;
/// The most unfiled rows in a pool.
pub(super) const MAX_UNFILED: usize = UNFILED as usize - 1;

/// An entry of a pool's sparse side: a row of a page, an unfiled row, or nothing.
///
/// A filed entity has the same place in every pool of its family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place(u32);

impl Entry for Place {
    const NONE: Self = Self::NONE;
}

impl Default for Place {
    fn default() -> Self {
        Self::NONE
    }
}

impl Place {
    pub(crate) const NONE: Self = Self(u32::MAX);

    #[inline(always)]
    pub(super) fn filed(page: u32, row: usize) -> Self {
        debug_assert!((page as usize) < MAX_PAGES && row < PAGE_ROWS);
        Self(page << ROW_BITS | row as u32)
    }

    #[inline(always)]
    pub(super) fn unfiled(row: usize) -> Self {
        debug_assert!(row < MAX_UNFILED);
        Self(UNFILED | row as u32)
    }

    #[inline(always)]
    pub(super) fn is_filed(self) -> bool {
        self.0 & UNFILED == 0
    }

    /// Its page. For a place that is not filed, a number past every page.
    #[inline(always)]
    pub(super) fn page(self) -> usize {
        (self.0 >> ROW_BITS) as usize
    }

    /// Its page, if it is filed.
    #[cfg(feature = "serde")]
    #[inline]
    pub(crate) fn filed_page(self) -> Option<usize> {
        self.is_filed().then(|| self.page())
    }

    /// The row of a filed place within its page.
    #[inline(always)]
    pub(super) fn page_row(self) -> usize {
        self.0 as usize % PAGE_ROWS
    }

    /// Its unfiled row. For a place that is not unfiled, a number past every such row.
    #[inline(always)]
    pub(super) fn unfiled_row(self) -> usize {
        (self.0 ^ UNFILED) as usize
    }

    /// The place that many rows further on, in the same page or among the unfiled rows.
    #[inline(always)]
    pub(crate) fn plus(self, rows: usize) -> Self {
        Self(self.0.wrapping_add(rows as u32))
    }
}
