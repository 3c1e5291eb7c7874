//! Moves values between a pool's unfiled rows and its pages. None of it runs user code.

use super::Storage;
use super::bits::bits_of;
use super::churn::Kind;
use super::column::Column;
use super::id_slices::{SHORTEST_RUN, same_entities};
use super::members::RARE;
use super::place::{PAGE_ROWS, Place};
use super::pool::Pool;
use super::value::copy_value;
use crate::base::id::RawId;
use std::mem;

/// The unfiled rows of one pool whose values have just been filed.
#[derive(Clone, Copy)]
pub(super) struct Vacated {
    count: usize,
    first: usize,
}

impl Vacated {
    pub const NONE: Self = Self { count: 0, first: usize::MAX };
}

impl Pool {
    /// The unfiled row of the first of `ids`, if the pool is common and they are a long run of rows.
    #[inline(always)]
    fn unfiled_run(&self, ids: &[RawId]) -> Option<usize> {
        if ids.len() < SHORTEST_RUN || self.bit == RARE {
            return None;
        }
        let first = self.sparse.get(ids[0].index).unfiled_row();
        same_entities(self.unfiled[first..].get(..ids.len())?, ids).then_some(first)
    }

    /// Moves the values of `ids` to the rows from `first` on.
    ///
    /// # Safety
    /// Each id must have an unfiled row here, and come once. `first` must be the end of a column
    /// with room for all. `size` must be that of the values. `drop_vacated_rows` must follow.
    #[inline(always)]
    unsafe fn file_rows(&mut self, ids: &[RawId], first: Place, size: usize) -> usize {
        let column = &mut self.values.pages[first.page()];
        debug_assert!(
            column.len == first.page_row() && ids.len() <= column.capacity() - column.len
        );
        // SAFETY: the column's end is within its capacity.
        let (from, to) = (self.values.unfiled.start(), unsafe { column.at(column.len) });
        column.len += ids.len();
        self.values.filed += ids.len();
        if let Some(lowest) = self.unfiled_run(ids) {
            let entries = &mut self.sparse.flat[..];
            (0..).zip(ids).for_each(|(at, id)| entries[id.index as usize] = first.plus(at));
            // SAFETY: these are their rows, and the caller vouches for the room.
            unsafe { from.add(lowest * size).copy_to_nonoverlapping(to, ids.len() * size) };
            return lowest;
        }
        let mut lowest = usize::MAX;
        for (at, id) in ids.iter().enumerate() {
            let row = self.sparse.replace(id.index, first.plus(at)).unfiled_row();
            debug_assert!(self.unfiled[row] == *id);
            lowest = lowest.min(row);
            // SAFETY: the caller vouches for the row and for the room.
            unsafe { copy_value(from.add(row * size).as_ptr(), to.add(at * size).as_ptr(), size) };
        }
        lowest
    }

    /// Removes the unfiled rows whose values were filed. The others keep their order.
    ///
    /// # Safety
    /// `vacated` must describe all such rows.
    pub(super) unsafe fn drop_vacated_rows(&mut self, vacated: Vacated) {
        if vacated.count == 0 {
            return;
        }
        let (len, size) = (self.unfiled.len() - vacated.count, self.values.size);
        let (mut kept, mut row) = (vacated.first, vacated.first);
        while kept < len {
            let (id, column) = (self.unfiled[row], &self.values.unfiled);
            if !self.sparse.get(id.index).is_filed() {
                // SAFETY: both are unfiled rows, and the value at `kept` has been moved away.
                unsafe { copy_value(column.at(row).as_ptr(), column.at(kept).as_ptr(), size) };
                self.sparse.set(id.index, Place::unfiled(kept));
                self.unfiled[kept] = id;
                kept += 1;
            }
            row += 1;
        }
        self.unfiled.truncate(len);
        self.values.unfiled.len = len;
        self.holders.invalidate();
        // Most of a large pool is filed at once only after a load or the like, not in every frame.
        if vacated.count > PAGE_ROWS.max(self.len() / 2) {
            self.shrink_unfiled();
        }
    }
}

impl Storage {
    /// Where a living entity is filed.
    #[inline]
    pub(super) fn filed_place(&self, index: u32) -> Option<Place> {
        let filed_in = |slot: u32| {
            Some(self.pools[slot as usize].sparse.get(index)).filter(|place| place.is_filed())
        };
        let word = self.members.bits.word(index);
        for number in bits_of(word & self.stable) {
            if let Some(place) = filed_in(self.members.slots[number]) {
                return Some(place);
            }
        }
        let mut found = None;
        if word & u64::from(RARE.mask) != 0 || self.members.exceed_a_word() {
            self.members.for_each(index, |slot| found = found.or_else(|| filed_in(slot)));
        }
        found
    }

    /// Appends `ids` to a family, and notes in `vacated`, by slot, the rows that they leave.
    ///
    /// # Safety
    /// Each id must come once, and be that of an unfiled entity with all the family's components.
    /// `reserve_members` must have made room. Before the storage is used or dropped, each of the
    /// family's pools must get `drop_vacated_rows`.
    pub(super) unsafe fn file_in(
        &mut self,
        family: u32,
        mut ids: &[RawId],
        vacated: &mut [Vacated],
    ) {
        while !ids.is_empty() {
            let (first, page);
            first = self.families.end(family);
            (page, ids) = ids.split_at(ids.len().min(PAGE_ROWS - first.page_row()));
            self.families.extend(family, page.iter().copied());
            for &slot in &self.families.list[family as usize].slots {
                let (pool, vacated) = (&mut self.pools[slot as usize], &mut vacated[slot as usize]);
                // SAFETY: the caller vouches for the ids and the room, and the size is the pool's.
                let lowest = unsafe {
                    match pool.values.size {
                        4 => pool.file_rows(page, first, 4),
                        8 => pool.file_rows(page, first, 8),
                        12 => pool.file_rows(page, first, 12),
                        size => pool.file_rows(page, first, size),
                    }
                };
                *vacated =
                    Vacated { count: vacated.count + page.len(), first: vacated.first.min(lowest) };
            }
        }
    }

    /// Takes the entity at a filed place out of its family: each of its values gets an unfiled row.
    pub(super) fn unfile_entity(&mut self, place: Place) {
        let Self { families, pools, .. } = self;
        let id = families.pages[place.page()].ids[place.page_row()];
        families.slots_of(place.page()).iter().for_each(|&slot| pools[slot as usize].reserve(1));
        let (gap, slots) = families.remove(place);
        for &slot in slots {
            let pool = &mut pools[slot as usize];
            let (row, size) = (pool.unfiled.len(), pool.values.size);
            // SAFETY: each pool of the family holds the entity at `place`, and has just made room.
            // The value is copied out before `take_filed_row` overwrites it.
            unsafe {
                let value = pool.values.pages[place.page()].at(place.page_row());
                copy_value(value.as_ptr(), pool.values.unfiled.at(row).as_ptr(), size);
                pool.take_filed_row::<false, false>(id.index, gap, size);
            }
            pool.values.unfiled.len += 1;
            pool.unfiled.push(id);
            pool.sparse.set(id.index, Place::unfiled(row));
            self.schedule.added += 1;
        }
    }

    /// Gives a pool a kind that is not filed, and takes its component out of every family. No other
    /// pool changes, and the order of this one stays.
    #[cold]
    pub(super) fn unfile_pool(&mut self, slot: usize, kind: Kind) {
        debug_assert!(kind != Kind::Stable);
        let was_stable = self.pools[slot].churn.is_stable();
        if self.pools[slot].values.filed > 0 {
            let (filed, mut values) =
                (self.pools[slot].values.filed, Column::new(self.pools[slot].info()));
            self.pools[slot].reserve(filed);
            values.reserve(self.pools[slot].len());
            let ids: Vec<_> = self.holders_of(&self.pools[slot]).ids().collect();
            let pool = &mut self.pools[slot];
            for &page in &pool.values.page_order {
                values.append(&mut pool.values.pages[page as usize]);
            }
            values.append(&mut mem::replace(&mut pool.values.unfiled, Column::new(values.info())));
            (0..).zip(&ids).for_each(|(row, id)| pool.sparse.set(id.index, Place::unfiled(row)));
            (pool.values.unfiled, pool.values.filed, pool.unfiled) = (values, 0, ids);
            pool.holders.invalidate();
        }
        let pool = &mut self.pools[slot];
        (pool.values.pages, pool.values.page_order, pool.churn.kind) =
            (Vec::new(), Vec::new(), kind);
        self.refresh(slot);
        if !was_stable {
            return;
        }
        for family in &mut self.families.list {
            family.slots.retain(|&other| other as usize != slot);
            if family.slots.is_empty() {
                family
                    .pages
                    .iter()
                    .for_each(|&page| self.families.pages[page as usize].ids.clear());
                family.len = 0;
            }
        }
        self.families.version += 1;
        self.families.list_by_slots();
    }
}
