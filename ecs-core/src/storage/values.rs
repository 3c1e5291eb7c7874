//! The values of one pool: a column for each page that it has a part in, and one of unfiled rows.

use super::column::Column;
use super::place::Place;
#[cfg(feature = "serde")]
use super::value::ValueRef;
use crate::ComponentInfo;
use crate::base::panics::Panics;
use std::ptr::NonNull;

pub(crate) struct Values {
    pub(super) unfiled: Column,
    /// By page number. A column is as long as its page if the page's family has this component,
    /// and else empty. The list may end before the last page.
    pub(super) pages: Vec<Column>,
    /// The pages of the families that have this component: by family, then as each lists them.
    pub(super) page_order: Vec<u32>,
    /// How many values lie in pages.
    pub(super) filed: usize,
    /// The size of one value.
    pub(super) size: usize,
}

impl Values {
    pub(super) fn new(info: &'static ComponentInfo) -> Self {
        let (unfiled, size) = (Column::new(info), info.value.size());
        Self { unfiled, pages: Vec::new(), page_order: Vec::new(), filed: 0, size }
    }

    #[inline(always)]
    pub fn info(&self) -> &'static ComponentInfo {
        self.unfiled.info()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.filed + self.unfiled.len
    }

    /// The address of the value at `place`, unless that is `NONE`.
    ///
    /// # Safety
    /// `place` must be `NONE` or hold a value, and `size` must be that of the values.
    #[inline(always)]
    pub(super) unsafe fn locate(&self, place: Place, size: usize) -> Option<NonNull<u8>> {
        debug_assert!(size == self.size && (place == Place::NONE || self.holds(place)));
        // SAFETY: the caller vouches for the page and the row.
        unsafe {
            if place.is_filed() {
                Some((*self.pages.as_ptr().add(place.page())).start().add(place.page_row() * size))
            } else if place != Place::NONE {
                Some(self.unfiled.start().add(place.unfiled_row() * size))
            } else {
                None
            }
        }
    }

    /// Whether it has any value in that page.
    #[inline(always)]
    pub(super) fn has_column(&self, page: usize) -> bool {
        self.pages.get(page).is_some_and(|column| column.len != 0)
    }

    #[inline(always)]
    fn holds(&self, place: Place) -> bool {
        match self.pages.get(place.page()) {
            Some(column) => place.page_row() < column.len,
            None => place.unfiled_row() < self.unfiled.len,
        }
    }

    /// # Panics
    /// If no value lies at `place`.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn get(&self, place: Place) -> ValueRef<'_> {
        let (column, row) = self.column_of(place);
        column.get(row)
    }

    /// The column and the row that a place stands for.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn column_of(&self, place: Place) -> (&Column, usize) {
        match self.pages.get(place.page()) {
            Some(column) => (column, place.page_row()),
            None => (&self.unfiled, place.unfiled_row()),
        }
    }

    /// Like `get`, with the type checked once for many places.
    ///
    /// # Panics
    /// If the values are not `T`s.
    #[cfg(feature = "serde")]
    #[inline]
    pub fn typed<'a, T: 'static>(&'a self) -> impl Fn(Place) -> &'a T {
        self.info().value.assert_is::<T>();
        move |place| {
            assert!(self.holds(place));
            // SAFETY: a `T` lies at that place, and `self` is borrowed.
            unsafe { self.locate(place, size_of::<T>()).unwrap_unchecked().cast().as_ref() }
        }
    }

    /// The values of a component that is never filed, as a unique one is not.
    #[inline]
    pub fn unfiled(&self) -> &Column {
        &self.unfiled
    }

    /// The column for a page, made if it is missing.
    pub(super) fn page_mut(&mut self, page: u32) -> &mut Column {
        let (info, len) = (self.info(), self.pages.len().max(page as usize + 1));
        self.pages.resize_with(len, || Column::new(info));
        &mut self.pages[page as usize]
    }

    pub(super) fn bytes(&self) -> usize {
        let columns = self.pages.iter().chain([&self.unfiled]).map(Column::bytes);
        columns.sum::<usize>()
            + self.pages.capacity() * size_of::<Column>()
            + self.page_order.capacity() * size_of::<u32>()
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.pages.truncate(self.page_order.iter().max().map_or(0, |&page| page as usize + 1));
        let columns = self.pages.iter_mut().chain([&mut self.unfiled]);
        columns.for_each(Column::shrink_to_fit);
        self.pages.shrink_to_fit();
        self.page_order.shrink_to_fit();
    }

    /// Drops every value, in the pool's order, and keeps the memory.
    pub(super) fn clear(&mut self) {
        let mut panics = Panics::default();
        self.filed = 0;
        for page in self.page_order.drain(..) {
            panics.run(|| self.pages.get_mut(page as usize).map(Column::clear));
        }
        panics.run(|| self.unfiled.clear());
        panics.resume();
    }

    /// Becomes a clone of `source`, in its own memory.
    pub(super) fn clone_from(&mut self, source: &Self) {
        self.clear();
        self.page_order.clone_from(&source.page_order);
        for &page in &source.page_order {
            self.page_mut(page).clone_from(&source.pages[page as usize]);
        }
        self.unfiled.clone_from(&source.unfiled);
        self.filed = source.filed;
    }

    /// Whether both hold values of one type at the same places.
    pub(super) fn has_places_of(&self, other: &Self) -> bool {
        let same = |&page: &u32| self.pages[page as usize].len == other.pages[page as usize].len;
        (self.info(), self.filed, self.unfiled.len)
            == (other.info(), other.filed, other.unfiled.len)
            && self.page_order == other.page_order
            && self.page_order.iter().all(same)
    }
}
