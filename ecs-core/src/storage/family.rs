//! Families: entities that have the same stable components, and lie in the same rows of the same
//! pages in each of those pools.
//!
//! Families are numbered as they are made, and that order is the order of every loop. A page's
//! number only says where its columns are listed, and must never decide an order.

use super::Storage;
use super::place::{MAX_PAGES, PAGE_ROWS, Place};
use super::sparse::{NONE, spread};
use crate::base::id::RawId;
use hashbrown::HashTable;

/// Fewer entities than this get no family, and a component with fewer holders is part of none.
pub(super) const MIN_FAMILY: usize = 8;
/// Past this many families, entities of yet other kinds stay unfiled. It bounds the pools' lists
/// of pages.
pub(super) const MAX_FAMILIES: usize = 4096;

#[derive(Default)]
pub(super) struct Family {
    /// The slots of its components, ascending. A member may have others too, in unfiled rows.
    pub slots: Vec<u32>,
    /// Full pages, then perhaps one that is partly filled, then perhaps empty ones.
    pub pages: Vec<u32>,
    pub len: usize,
}

#[derive(Default)]
pub(super) struct Page {
    /// The entity of each row.
    pub ids: Vec<RawId>,
    /// `NONE` if the page is free.
    pub family: u32,
}

/// The row that a filed entity has left, and the family's last row, which fills it.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    pub hole: Place,
    /// The same as `hole` if the entity was the last.
    pub last: Place,
    /// The index of the entity that was at `last`.
    pub moved: u32,
}

#[derive(Default)]
pub(super) struct Families {
    pub list: Vec<Family>,
    pub pages: Vec<Page>,
    pub free_pages: Vec<u32>,
    /// The number of the first family with given slots.
    pub by_slots: HashTable<u32>,
    /// Grows whenever a filed entity comes, goes or moves. A restore does not take it back.
    pub version: u64,
}

pub(super) fn hash_slots(slots: &[u32]) -> u64 {
    slots.iter().fold(0, |hash: u64, &slot| hash.rotate_left(7).wrapping_add(spread(slot + 1)))
}

impl Families {
    pub fn find(&self, slots: &[u32]) -> Option<u32> {
        let found = |&family: &u32| self.list[family as usize].slots == slots;
        self.by_slots.find(hash_slots(slots), found).copied()
    }

    /// The family with these slots, made if there is none and there is room for one.
    pub fn find_or_add(&mut self, slots: &[u32]) -> Option<u32> {
        self.find(slots).or_else(|| {
            let family = Some(self.list.len() as u32).filter(|_| self.list.len() < MAX_FAMILIES)?;
            self.list.push(Family { slots: slots.to_vec(), ..Family::default() });
            self.enlist(family);
            Some(family)
        })
    }

    fn enlist(&mut self, family: u32) {
        let hash = |&family: &u32| hash_slots(&self.list[family as usize].slots);
        self.by_slots.insert_unique(hash(&family), family, hash);
    }

    /// Must follow a change to any family's slots or number.
    pub fn list_by_slots(&mut self) {
        self.by_slots.clear();
        for family in 0..self.list.len() {
            if self.find(&self.list[family].slots).is_none() {
                self.enlist(family as u32);
            }
        }
    }

    /// The slots of a page's family; none if the page is free or does not exist.
    pub fn slots_of(&self, page: usize) -> &[u32] {
        let family = self.pages.get(page).and_then(|page| self.list.get(page.family as usize));
        family.map_or(&[], |family| &family.slots)
    }

    /// The place of a family's next member, whose page must exist.
    #[inline]
    pub fn end(&self, family: u32) -> Place {
        let family = &self.list[family as usize];
        Place::filed(family.pages[family.len / PAGE_ROWS], family.len % PAGE_ROWS)
    }

    /// Appends members, which must fit in the page of `end`. The pools must follow.
    #[inline]
    pub fn extend(&mut self, family: u32, ids: impl ExactSizeIterator<Item = RawId>) {
        let (end, count) = (self.end(family), ids.len());
        debug_assert!(end.page_row() + count <= PAGE_ROWS);
        self.pages[end.page()].ids.extend(ids);
        self.list[family as usize].len += count;
        self.version += 1;
    }

    /// Takes out the member at `hole`. The pool of each of these slots must then close the gap.
    #[inline(always)]
    pub fn remove(&mut self, hole: Place) -> (Gap, &[u32]) {
        let family = &mut self.list[self.pages[hole.page()].family as usize];
        family.len -= 1;
        let last = Place::filed(family.pages[family.len / PAGE_ROWS], family.len % PAGE_ROWS);
        let moved = self.pages[last.page()].ids.pop().expect("a family's last page has a member");
        if let Some(id) = self.pages[hole.page()].ids.get_mut(hole.page_row()) {
            *id = moved;
        }
        self.version += 1;
        (Gap { hole, last, moved: moved.index }, &family.slots)
    }

    fn add_page(&mut self, family: u32) -> u32 {
        let page = self.free_pages.pop().unwrap_or_else(|| {
            assert!(self.pages.len() < MAX_PAGES, "cannot hold more than 2^31 entities");
            self.pages.push(Page::default());
            self.pages.len() as u32 - 1
        });
        self.pages[page as usize].family = family;
        self.list[family as usize].pages.push(page);
        page
    }

    pub fn bytes(&self) -> usize {
        let family = |family: &Family| family.slots.capacity() + family.pages.capacity();
        let ids = self.pages.iter().map(|page| page.ids.capacity());
        ids.sum::<usize>() * size_of::<RawId>()
            + self.list.iter().map(family).sum::<usize>() * size_of::<u32>()
            + self.list.capacity() * size_of::<Family>()
            + self.pages.capacity() * size_of::<Page>()
    }

    /// Becomes a copy of `source`, in its own memory.
    pub fn clone_from(&mut self, source: &Self) {
        let mut same_slots = self.list.len() == source.list.len();
        self.list.resize_with(source.list.len(), Family::default);
        for (to, from) in self.list.iter_mut().zip(&source.list) {
            same_slots &= to.slots == from.slots;
            to.slots.clone_from(&from.slots);
            to.pages.clone_from(&from.pages);
            to.len = from.len;
        }
        if !same_slots {
            self.list_by_slots();
        }
        // Pages that `source` lacks become free and keep their memory, since a replay wants it.
        self.pages.resize_with(self.pages.len().max(source.pages.len()), Page::default);
        let free = Page { ids: Vec::new(), family: NONE };
        for (page, to) in self.pages.iter_mut().enumerate() {
            let from = source.pages.get(page).unwrap_or(&free);
            to.ids.clone_from(&from.ids);
            to.family = from.family;
        }
        self.list_free_pages();
        self.version += 1;
    }

    /// Lists them so that the lowest is used first.
    fn list_free_pages(&mut self) {
        let pages = (0..self.pages.len() as u32).rev();
        self.free_pages.clear();
        self.free_pages.extend(pages.filter(|&page| self.pages[page as usize].family == NONE));
    }
}

impl Storage {
    /// The slots of the family of `ids`, if they are a part of one page's own list.
    pub fn family_of_run(&self, ids: &[RawId]) -> Option<&[u32]> {
        let place = self.filed_place(ids.first()?.index)?;
        let own = self.families.pages[place.page()].ids[place.page_row()..].get(..ids.len())?;
        std::ptr::eq(own, ids).then(|| self.families.slots_of(place.page()))
    }

    /// Gives a family the pages and the memory for `additional` more members.
    pub(super) fn reserve_members(&mut self, family: u32, additional: usize) {
        let Self { families, pools, .. } = self;
        let len = families.list[family as usize].len;
        for nth in len / PAGE_ROWS..(len + additional).div_ceil(PAGE_ROWS) {
            if nth == families.list[family as usize].pages.len() {
                let page = families.add_page(family);
                for &slot in &families.list[family as usize].slots {
                    let values = &mut pools[slot as usize].values;
                    values.page_mut(page);
                    let is_before = |&other: &u32| families.pages[other as usize].family <= family;
                    values.page_order.insert(values.page_order.partition_point(is_before), page);
                }
            }
            // A family's first page starts small, and the later ones get all their rows at once.
            let rows = (len + additional - nth * PAGE_ROWS).min(PAGE_ROWS);
            let room = if nth == 0 { rows.next_power_of_two() } else { PAGE_ROWS };
            let Family { slots, pages, .. } = &families.list[family as usize];
            let (page, ids) = (pages[nth] as usize, &mut families.pages[pages[nth] as usize].ids);
            if ids.capacity() < rows {
                ids.reserve_exact(room - ids.len());
            }
            for &slot in slots {
                let column = &mut pools[slot as usize].values.pages[page];
                if column.capacity() < rows {
                    column.set_capacity(room);
                }
            }
        }
    }

    /// Frees the empty pages of the families that `is_due` picks. No order changes.
    pub(super) fn free_empty_pages(&mut self, is_due: impl Fn(&Family) -> bool) {
        let Self { families, pools, .. } = self;
        for family in families.list.iter_mut().filter(|family| is_due(family)) {
            for page in family.pages.drain(family.len.div_ceil(PAGE_ROWS)..) {
                families.pages[page as usize] = Page { ids: Vec::new(), family: NONE };
                let slots = family.slots.iter();
                slots.for_each(|&slot| pools[slot as usize].values.page_mut(page).set_capacity(0));
            }
        }
        for pool in pools {
            pool.values.page_order.retain(|&page| families.pages[page as usize].family != NONE);
        }
        while families.pages.pop_if(|page| page.family == NONE).is_some() {}
        families.list_free_pages();
    }

    /// Forgets the families that have no member. One that is made again comes last.
    pub(super) fn drop_empty_families(&mut self) {
        self.free_empty_pages(|family| family.len == 0);
        let Families { list, pages, .. } = &mut self.families;
        list.retain(|family| family.len > 0);
        for (number, family) in (0..).zip(&*list) {
            family.pages.iter().for_each(|&page| pages[page as usize].family = number);
        }
        self.families.list_by_slots();
    }

    pub(super) fn shrink_families(&mut self) {
        self.free_empty_pages(|_| true);
        let Families { list, pages, free_pages, .. } = &mut self.families;
        list.iter_mut().for_each(|family| family.pages.shrink_to_fit());
        pages.iter_mut().for_each(|page| page.ids.shrink_to_fit());
        pages.shrink_to_fit();
        free_pages.shrink_to_fit();
    }
}
