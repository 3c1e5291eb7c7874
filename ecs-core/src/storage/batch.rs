//! Creating many entities with the same components, which go straight to their family's pages.
//!
//! Where somebody watches, they are made one by one and filed together afterwards. Ids and rows
//! come out the same, so a watcher never changes an order.

use super::component::info_of;
use super::family::MIN_FAMILY;
use super::moves::Vacated;
use super::place::{PAGE_ROWS, Place};
use super::pool::Pool;
use super::{Column, MAX_PARTS, Parts, Receiver, Storage, ValueRef};
use crate::base::id::RawId;
use crate::base::panics::Panics;
use crate::{Component, ComponentInfo, Context, Entity};

/// Writes the components of one bundle to their columns' spare room.
struct Writer<'a> {
    /// For each component in turn, its description and the first spare row of its column.
    ends: &'a [(Option<&'static ComponentInfo>, *mut u8)],
    /// How many components have been written.
    count: usize,
    /// The row that they go to. Each column has more spare rows than this.
    offset: usize,
}

impl<C: Context> Receiver<C> for Writer<'_> {
    #[inline(always)]
    fn put<T: Component<C>>(&mut self, value: T) {
        let (info, end) = self.ends[self.count];
        assert!(info.is_some_and(|info| info == info_of::<C, T>()));
        // SAFETY: `end` is in the column of the description of `T`, which has room for this row.
        unsafe { end.cast::<T>().add(self.offset).write(value) };
        self.count += 1;
    }
}

impl Pool {
    /// The column that a batch writes. `first` is the end of its family, or `NONE` if it has none.
    fn batch_column(&self, first: Place) -> &Column {
        if first.is_filed() && self.churn.is_stable() {
            &self.values.pages[first.page()]
        } else {
            &self.values.unfiled
        }
    }
}

/// The components of a bundle. A hand-written `Parts` may list others each time, so only this
/// one answer is relied on.
struct Slots([u32; MAX_PARTS], usize);

impl Slots {
    fn of<C: Context, B: Parts<C>>(mut note: impl FnMut(usize, &'static ComponentInfo)) -> Self {
        let mut slots = Self([0; MAX_PARTS], 0);
        B::for_each_info(&mut |info| {
            note(slots.1, info);
            slots.0[slots.1] = info.slot() as u32;
            slots.1 += 1;
        });
        slots.0[..slots.1].sort_unstable();
        slots
    }

    /// `None` if they are more than a bundle can have.
    fn of_values(values: &[ValueRef<'_>]) -> Option<Self> {
        let mut slots = Self([0; MAX_PARTS], values.len());
        let used = slots.0.get_mut(..values.len())?;
        used.iter_mut().zip(values).for_each(|(slot, value)| *slot = value.info().slot() as u32);
        used.sort_unstable();
        Some(slots)
    }

    fn filter(&self, keep: impl Fn(usize) -> bool) -> Self {
        let mut kept = Self([0; MAX_PARTS], 0);
        for &slot in self.as_slice() {
            kept.0[kept.1] = slot;
            kept.1 += usize::from(keep(slot as usize));
        }
        kept
    }

    fn as_slice(&self) -> &[u32] {
        &self.0[..self.1]
    }

    fn has_repeats(&self) -> bool {
        self.as_slice().windows(2).any(|pair| pair[0] == pair[1])
    }
}

/// Fills spare rows with clones. `done` counts them, even if a `Clone` panics.
///
/// # Safety
/// `spare` must have room for `count` values of the type of `value`, and `done` must be zero.
unsafe fn fill_with_clones(value: ValueRef<'_>, spare: *mut u8, count: usize, done: &mut usize) {
    let kind = &value.info().value;
    let clone = kind.clone.expect("the caller has checked for `Clone`");
    while *done < count {
        // Each round clones all the clones so far, which for plain data is one `memcpy`.
        let from = if *done == 0 { value.value.as_ptr() } else { spare };
        let more = (*done).max(1).min(count - *done);
        // SAFETY: `from` has `more` values. They lie before the rows written, which are in the room.
        unsafe { clone(from, spare.add(*done * kind.size()), more, done) };
    }
}

/// Writes `count` clones of each of `values` to the spare rows of the column that `column_of` gives
/// for its position. If a `Clone` panics, it leaves none, and returns false.
///
/// # Panics
/// If a column is of another component, or lacks the room.
///
/// # Safety
/// Each position must have a column of its own, whose spare rows nothing else uses.
unsafe fn clone_into_spare_rows<'c>(
    values: &[ValueRef<'_>],
    count: usize,
    column_of: impl Fn(usize) -> &'c Column,
    panics: &mut Panics,
) -> bool {
    let spare = |position| {
        let column = column_of(position);
        assert!(column.info() == values[position].info());
        assert!(column.capacity() - column.len >= count);
        column.start().as_ptr().wrapping_add(column.len * column.size())
    };
    for (position, &value) in values.iter().enumerate() {
        let (rows, mut done) = (spare(position), 0);
        // SAFETY: the column is of this type, and has that many spare rows.
        if panics.run(|| unsafe { fill_with_clones(value, rows, count, &mut done) }).is_some() {
            continue;
        }
        for (filled, value) in values[..=position].iter().enumerate() {
            let (rows, made) = (spare(filled), if filled < position { count } else { done });
            if let Some(drop) = value.info().value.drop {
                // SAFETY: that many clones were made there, and no column counts them.
                panics.run(|| unsafe { drop(rows, made) });
            }
        }
        return false;
    }
    true
}

impl Storage {
    /// The family in which a batch of `count` entities is filed, if it is worth one.
    fn batch_family(&mut self, slots: &Slots, count: usize) -> Option<u32> {
        let stable = slots.filter(|slot| self.pools[slot].churn.is_stable());
        let is_worth_it = count >= MIN_FAMILY && stable.1 > 0 && !stable.has_repeats();
        is_worth_it.then(|| self.families.find_or_add(stable.as_slice()))?
    }

    /// Creates entities from the first `count` of `bundles` and appends their ids to `ids`, unless
    /// a pool is watched or rare. Says whether it did.
    #[inline]
    pub fn quick_create_many<C: Context, B: Parts<C>>(
        &mut self,
        mut count: usize,
        bundles: &mut impl Iterator<Item = B>,
        ids: &mut Vec<Entity<C>>,
        panics: &mut Panics,
    ) -> bool {
        let mut infos = [None; MAX_PARTS];
        let slots = Slots::of::<C, B>(|position, info| infos[position] = Some(info));
        assert_eq!(slots.1, B::COUNT);
        if !self.admits_batch(&slots, count) {
            return false;
        }
        let family = self.batch_family(&slots, count);
        while count > 0 {
            let (first, room) = self.reserve_batch(slots.as_slice(), family, count);
            ids.reserve(room);
            let (mut ends, mut made) = ([(None, std::ptr::null_mut()); MAX_PARTS], 0);
            for (end, info) in ends.iter_mut().zip(infos.iter().map_while(|&info| info)) {
                let column = self.pools[info.slot()].batch_column(first);
                assert!(column.info() == info);
                let spare = column.start().as_ptr().wrapping_add(column.len * info.value.size());
                *end = (Some(info), spare);
            }
            panics.run(|| {
                // With each description as a constant, the writer's checks leave the loop, and the
                // optimiser can vectorise it.
                let (mut ends, mut position) = (ends, 0);
                B::for_each_info(&mut |info| {
                    assert!(ends[position].0.replace(info) == Some(info));
                    position += 1;
                });
                for (offset, bundle) in (0..room).zip(&mut *bundles) {
                    // `self` is borrowed, so the iterator cannot have changed the columns.
                    let mut writer = Writer { ends: &ends[..B::COUNT], count: 0, offset };
                    bundle.give(&mut writer);
                    assert!(writer.count == B::COUNT);
                    made = offset + 1;
                }
            });
            // SAFETY: that many values were written to each of these columns.
            unsafe { self.adopt(slots.as_slice(), family, first, made, ids) };
            count = if made < room { 0 } else { count - made };
        }
        true
    }

    /// Like `quick_create_many`, for entities that each get a clone of every one of `values`. It
    /// stops early if a `Clone` panics.
    pub fn quick_clone_many<C>(
        &mut self,
        values: &[ValueRef<'_>],
        mut count: usize,
        ids: &mut Vec<Entity<C>>,
        panics: &mut Panics,
    ) -> bool {
        let Some(slots) = Slots::of_values(values) else { return false };
        if !self.admits_batch(&slots, count) {
            return false;
        }
        let family = self.batch_family(&slots, count);
        while count > 0 {
            let (first, room) = self.reserve_batch(slots.as_slice(), family, count);
            ids.reserve(room);
            let column_of = |at: usize| self.pools[values[at].info().slot()].batch_column(first);
            // SAFETY: `admits_batch` has found no component twice, and `self` is borrowed.
            let is_cloned = unsafe { clone_into_spare_rows(values, room, column_of, panics) };
            let made = if is_cloned { room } else { 0 };
            // SAFETY: that many values were written to each of these columns.
            unsafe { self.adopt(slots.as_slice(), family, first, made, ids) };
            count = if made < room { 0 } else { count - made };
        }
        true
    }

    /// The clones that `quick_clone_many` would make, in a column for each of `values`, last first.
    /// Also says for how many entities they are, so a `Clone` that panics stops both at one point.
    pub fn clone_in_advance(
        &mut self,
        values: &[ValueRef<'_>],
        count: usize,
        panics: &mut Panics,
    ) -> (Vec<Column>, usize) {
        let family = Slots::of_values(values).and_then(|slots| self.batch_family(&slots, count));
        let mut columns = Vec::from_iter(values.iter().map(|value| Column::new(value.info())));
        columns.iter_mut().for_each(|column| column.reserve(count));
        let mut made = 0;
        while made < count {
            let room = self.room_in_page(family, made).min(count - made);
            // SAFETY: the columns are local, one for each position.
            if !unsafe { clone_into_spare_rows(values, room, |at| &columns[at], panics) } {
                break;
            }
            made += room;
            columns.iter_mut().for_each(|column| column.len = made);
        }
        for column in &mut columns {
            (0..made / 2).for_each(|row| column.swap(row, made - 1 - row));
        }
        (columns, made)
    }

    /// How many more entities can lie side by side, once `family` has gained `added`.
    fn room_in_page(&self, family: Option<u32>, added: usize) -> usize {
        let len = family.map(|family| self.families.list[family as usize].len + added);
        len.map_or(usize::MAX, |len| PAGE_ROWS - len % PAGE_ROWS)
    }

    fn admits_batch(&mut self, slots: &Slots, count: usize) -> bool {
        self.reserve_entities(count);
        slots.as_slice().iter().for_each(|&slot| self.consider_promoting(slot as usize, count));
        let mut pools = slots.as_slice().iter().map(|&slot| &self.pools[slot as usize]);
        !slots.has_repeats()
            && pools.all(|pool| !pool.hooks.structure && pool.admits_quick_inserts())
    }

    /// Makes room for as many of `count` entities as can lie side by side. Returns the end of
    /// their family, or `NONE`, and that number.
    fn reserve_batch(
        &mut self,
        slots: &[u32],
        family: Option<u32>,
        count: usize,
    ) -> (Place, usize) {
        let (mut first, room) = (Place::NONE, self.room_in_page(family, 0).min(count));
        if let Some(family) = family {
            self.reserve_members(family, room);
            first = self.families.end(family);
        }
        for &slot in slots {
            let pool = &mut self.pools[slot as usize];
            if !(first.is_filed() && pool.churn.is_stable()) {
                pool.reserve(count);
            }
        }
        (first, room)
    }

    /// Creates the entities for values that wait in the columns' spare room.
    ///
    /// # Safety
    /// `admits_batch` must have accepted `slots`, and `reserve_batch` given `first` for `family`.
    /// Each batch column must have `count` values waiting.
    unsafe fn adopt<C>(
        &mut self,
        slots: &[u32],
        family: Option<u32>,
        first: Place,
        count: usize,
        ids: &mut Vec<Entity<C>>,
    ) {
        let (start, reused) = (ids.len(), count.min(self.entities.free.len()));
        ids.extend((0..reused).map(|_| self.issue_id().typed()));
        let extent = self.entities.extent();
        let fresh = extent..extent + count - reused;
        let generation = self.entities.floor;
        self.entities.generations.resize(fresh.end, generation.get());
        let id = |index| RawId { index: index as u32, generation }.typed();
        ids.extend(fresh.clone().map(id));

        let new = ids[start..].iter().map(|id| id.raw);
        self.births.note(new.clone().map(|id| id.index));
        family.inspect(|&family| self.families.extend(family, new.clone()));
        for &slot in slots {
            let (pool, bits) = (&mut self.pools[slot as usize], &mut self.members.bits);
            let mut place = first;
            if first.is_filed() && pool.churn.is_stable() {
                pool.values.pages[first.page()].len += count;
                pool.values.filed += count;
            } else {
                place = Place::unfiled(pool.unfiled.len());
                pool.values.unfiled.len += count;
                pool.unfiled.extend(new.clone());
                self.schedule.added += u64::from(pool.churn.is_stable()) * count as u64;
            }
            for (at, id) in new.clone().take(reused).enumerate() {
                pool.sparse.flat[id.index as usize] = place.plus(at);
                bits.set(id.index, pool.bit);
            }
            let entries = pool.sparse.flat[fresh.clone()].iter_mut();
            entries.enumerate().for_each(|(at, entry)| *entry = place.plus(reused + at));
            bits.set_column(pool.bit, fresh.clone());
        }
    }

    /// Files entities that were just made one by one from a batch of `count`, as
    /// `quick_create_many` would have.
    ///
    /// # Panics
    /// If they are not unfiled holders of all of `B`, in the order in which they were made.
    pub fn file_batch<C: Context, B: Parts<C>>(&mut self, count: usize, ids: &[RawId]) {
        self.file_holders(&Slots::of::<C, B>(|_, _| {}), count, ids);
    }

    /// Like `file_batch`, in place of `quick_clone_many`.
    pub fn file_clones(&mut self, values: &[ValueRef<'_>], count: usize, ids: &[RawId]) {
        if let Some(all) = Slots::of_values(values) {
            self.file_holders(&all, count, ids);
        }
    }

    fn file_holders(&mut self, all: &Slots, count: usize, ids: &[RawId]) {
        let Some(family) = self.batch_family(all, count) else { return };
        let slots = all.filter(|slot| self.pools[slot].churn.is_stable());
        for pool in slots.as_slice().iter().map(|&slot| &self.pools[slot as usize]) {
            let rows = ids.iter().map(|id| pool.sparse.get(id.index).unfiled_row());
            assert!(rows.clone().zip(ids).all(|(row, id)| pool.unfiled.get(row) == Some(id)));
            assert!(rows.is_sorted_by(|a, b| a < b));
        }
        assert!(ids.iter().all(|id| self.filed_place(id.index).is_none()));
        self.reserve_members(family, ids.len());
        let mut vacated = std::mem::take(&mut self.census.vacated);
        vacated.resize(self.pools.len(), Vacated::NONE);
        // SAFETY: the assertions have checked the ids, there is room, and these are the family's pools.
        unsafe {
            self.file_in(family, ids, &mut vacated);
            for &slot in slots.as_slice() {
                let rows = std::mem::replace(&mut vacated[slot as usize], Vacated::NONE);
                self.pools[slot as usize].drop_vacated_rows(rows);
            }
        }
        self.census.vacated = vacated;
        self.schedule.added = self.schedule.added.saturating_sub((ids.len() * slots.1) as u64);
    }
}
