//! The sparse set of one component type.

use super::bits::Bit;
use super::churn::Churn;
use super::exceptions::UnfiledHolders;
use super::family::{Families, Gap};
use super::hooks::{Audience, Hooks};
use super::members::RARE;
use super::place::{MAX_UNFILED, Place};
use super::sparse::Sparse;
use super::value::{OwnedValue, ValueRef, copy_value, swap_values};
use super::values::Values;
use crate::ComponentInfo;
use crate::base::id::RawId;
use std::ptr::NonNull;

#[repr(C)] // What reads and quick writes use comes first, in few cache lines.
pub(crate) struct Pool {
    pub(super) values: Values,
    /// The place of each holder's value. Its array has `Storage::reach` entries if the pool is
    /// common, and none if it is rare.
    pub(super) sparse: Sparse<Place>,
    /// The entity of each unfiled row. Each is alive.
    pub(super) unfiled: Vec<RawId>,
    /// The room for unfiled rows if the pool is common and adding to it needs no check and runs no
    /// user code, and else zero: one comparison admits a quick insert.
    pub(super) quick_capacity: usize,
    /// The same if the pool is also unwatched.
    pub(super) unwatched_capacity: usize,
    pub(super) churn: Churn,
    pub(super) bit: Bit,
    /// An entity can leave it with no watcher to tell and nothing to drop.
    pub(super) can_quick_destroy: bool,
    /// The pool is common, and adding and removing concern no watcher.
    pub(super) unwatched: bool,
    /// Its place among the context's components by name: the order for anything observable.
    pub(crate) rank: u32,
    pub(crate) hooks: Hooks,
    pub(super) word_bit: u64,
    pub(super) holders: UnfiledHolders,
    pub(super) rare_inserts: usize,
}

/// The holders of one component and their values, in a storage or in an image of one.
#[derive(Clone, Copy)]
pub(crate) struct Holders<'a> {
    pub(super) families: &'a Families,
    pub(super) unfiled: &'a [RawId],
    pub values: &'a Values,
}

impl<'a> Holders<'a> {
    /// The holders that lie side by side, each time with the place of the first.
    pub fn runs(self) -> impl Iterator<Item = (Place, &'a [RawId])> + Clone {
        let page = |&page: &u32| (Place::filed(page, 0), &*self.families.pages[page as usize].ids);
        self.values.page_order.iter().map(page).chain([(Place::unfiled(0), self.unfiled)])
    }

    /// The holders, in the order in which a loop over this component visits them.
    pub fn ids(self) -> impl Iterator<Item = RawId> + Clone {
        self.runs().flat_map(|(_, ids)| ids).copied()
    }
}

impl Pool {
    pub(super) fn new(info: &'static ComponentInfo) -> Self {
        Self {
            values: Values::new(info),
            sparse: Sparse::default(),
            unfiled: Vec::new(),
            quick_capacity: 0,
            unwatched_capacity: 0,
            churn: Churn::new(info),
            bit: RARE,
            can_quick_destroy: !info.value.needs_drop(),
            unwatched: false,
            rank: 0,
            hooks: Hooks::default(),
            word_bit: RARE.mask.into(),
            holders: UnfiledHolders::default(),
            rare_inserts: 0,
        }
    }

    #[inline(always)]
    pub fn info(&self) -> &'static ComponentInfo {
        self.values.info()
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether only the members of families that name it have the component.
    #[inline]
    pub fn is_all_filed(&self) -> bool {
        self.unfiled.is_empty()
    }

    #[inline]
    pub fn values(&self) -> &Values {
        &self.values
    }

    #[inline(always)]
    pub fn contains(&self, index: u32) -> bool {
        self.sparse.get(index) != Place::NONE
    }

    #[cfg(feature = "serde")]
    #[inline(always)]
    pub fn place_of(&self, index: u32) -> Place {
        self.sparse.get(index)
    }

    #[inline(always)]
    fn locate(&self, index: u32) -> Option<NonNull<u8>> {
        // SAFETY: the place comes from this pool's sparse side.
        unsafe { self.values.locate(self.sparse.get(index), self.values.size) }
    }

    #[inline]
    pub fn value(&self, index: u32) -> Option<ValueRef<'_>> {
        // SAFETY: the value is of this type, and `self` is borrowed.
        self.locate(index).map(|value| unsafe { ValueRef::from_raw(value, self.info()) })
    }

    /// Exchanges a holder's value with `other`.
    #[inline]
    pub(super) fn exchange(&mut self, index: u32, other: &mut OwnedValue<'_>) {
        assert!(other.info() == self.info());
        let own = self.locate(index).expect("the entity has the component");
        // SAFETY: two values of one type, each with its own owner.
        unsafe { swap_values(own.as_ptr(), other.value.as_ptr(), self.values.size) }
    }

    pub fn bytes(&self) -> usize {
        self.values.bytes() + self.unfiled.capacity() * size_of::<RawId>() + self.sparse.bytes()
    }

    #[inline(always)]
    fn unfiled_capacity(&self) -> usize {
        self.values.unfiled.capacity().min(self.unfiled.capacity()).min(MAX_UNFILED)
    }

    /// Whether adding to it needs no check and runs no user code.
    #[inline]
    pub(super) fn admits_quick_inserts(&self) -> bool {
        self.bit != RARE
            && self.hooks.values <= Audience::Collectors
            && !self.info().unique
            && !self.hooks.interest.additions
    }

    /// Recomputes the fields that admit the quick paths.
    pub(super) fn refresh(&mut self) {
        self.unwatched = self.bit != RARE && !self.hooks.structure && !self.hooks.interest.removals;
        self.word_bit = self.find_word_bit();
        self.quick_capacity = if self.admits_quick_inserts() { self.unfiled_capacity() } else { 0 };
        self.unwatched_capacity = if self.unwatched { self.quick_capacity } else { 0 };
        self.can_quick_destroy = !self.hooks.structure && self.can_forget();
    }

    /// Whether a value that leaves need not be dropped, nor be shown to anybody.
    #[inline]
    pub fn can_forget(&self) -> bool {
        self.hooks.values <= Audience::Collectors && !self.info().value.needs_drop()
    }

    /// Makes room for `additional` more unfiled rows.
    #[inline]
    pub(super) fn reserve(&mut self, additional: usize) {
        if additional > self.unfiled_capacity() - self.unfiled.len() {
            self.grow(additional);
        }
    }

    #[cold]
    fn grow(&mut self, additional: usize) {
        assert!(
            additional <= MAX_UNFILED - self.unfiled.len(),
            "cannot hold {additional} more of `{}`: a pool has room for 2^31 values",
            self.info()
        );
        self.values.unfiled.reserve(additional);
        self.unfiled.reserve_exact(self.values.unfiled.capacity() - self.unfiled.len());
        self.refresh();
    }

    pub(super) fn shrink_unfiled(&mut self) {
        self.values.unfiled.set_capacity(self.unfiled.len());
        self.unfiled.shrink_to_fit();
        self.refresh();
    }

    pub(super) fn shrink_to_fit(&mut self) {
        self.values.shrink_to_fit();
        self.sparse.set_flat_len(self.sparse.flat.len());
        self.holders = UnfiledHolders::default();
        self.shrink_unfiled();
    }

    /// Adds an unfiled row for an entity that is not in the pool.
    #[inline]
    pub(super) fn push(&mut self, id: RawId, value: OwnedValue<'_>) {
        self.reserve(1);
        self.values.unfiled.push_owned(value);
        self.sparse.set(id.index, Place::unfiled(self.unfiled.len()));
        self.unfiled.push(id);
    }

    /// Takes a holder's unfiled row out, and moves the last one into its place. With `KEEP`, the
    /// value is left in the row that was given up, whose address is returned. Without, it is lost.
    ///
    /// # Safety
    /// `row` must be the unfiled row of `index`, and `size` that of the values. `COMMON` may be true
    /// only if the pool is common.
    #[inline(always)]
    pub(super) unsafe fn take_unfiled_row<const KEEP: bool, const COMMON: bool>(
        &mut self,
        index: u32,
        row: usize,
        size: usize,
    ) -> NonNull<u8> {
        debug_assert!(self.unfiled[row].index == index && size == self.values.size);
        let last = self.values.unfiled.len - 1;
        let (start, ids) = (self.values.unfiled.start(), self.unfiled.as_mut_ptr());
        self.values.unfiled.len = last;
        self.holders.invalidate();
        // SAFETY: `row` and `last` are unfiled rows, and the caller vouches for the rest.
        unsafe {
            self.unfiled.set_len(last);
            let moved = *ids.add(last);
            *ids.add(row) = moved;
            let (hole, last) = (start.add(row * size), start.add(last * size));
            self.fill::<KEEP, COMMON>((index, hole), (moved.index, last), Place::unfiled(row), size)
        }
    }

    /// Like `take_unfiled_row`, for a filed row, which its family's last one replaces.
    ///
    /// # Safety
    /// `gap` must be what `Families::remove` gave for `index`, whose family has this component. The
    /// rest is as for `take_unfiled_row`.
    #[inline(always)]
    pub(super) unsafe fn take_filed_row<const KEEP: bool, const COMMON: bool>(
        &mut self,
        index: u32,
        gap: Gap,
        size: usize,
    ) -> NonNull<u8> {
        debug_assert!(self.sparse.get(index) == gap.hole && size == self.values.size);
        debug_assert!(self.values.pages[gap.last.page()].len == gap.last.page_row() + 1);
        let pages = self.values.pages.as_mut_ptr();
        self.values.filed -= 1;
        // SAFETY: both places are in pages of the family, and the caller vouches for the rest.
        unsafe {
            let hole = (*pages.add(gap.hole.page())).start().add(gap.hole.page_row() * size);
            let column = &mut *pages.add(gap.last.page());
            column.len = gap.last.page_row();
            let last = column.start().add(column.len * size);
            self.fill::<KEEP, COMMON>((index, hole), (gap.moved, last), gap.hole, size)
        }
    }

    /// Gives the entity that `moves` the `place` of the one that `goes`. Each is an index and the
    /// address of its value. They may be the same entity.
    ///
    /// # Safety
    /// Both must be holders, with those values. The rest is as for `take_unfiled_row`.
    #[inline(always)]
    unsafe fn fill<const KEEP: bool, const COMMON: bool>(
        &mut self,
        goes: (u32, NonNull<u8>),
        moves: (u32, NonNull<u8>),
        place: Place,
        size: usize,
    ) -> NonNull<u8> {
        // SAFETY: a common pool's array covers every living entity. Two holders' values do not overlap.
        unsafe {
            if COMMON {
                debug_assert!((goes.0.max(moves.0) as usize) < self.sparse.flat.len());
                let entries = self.sparse.flat.as_mut_ptr();
                *entries.add(moves.0 as usize) = place;
                *entries.add(goes.0 as usize) = Place::NONE;
            } else {
                self.sparse.set(moves.0, place);
                self.sparse.set(goes.0, Place::NONE);
            }
            if !KEEP {
                copy_value(moves.1.as_ptr(), goes.1.as_ptr(), size);
            } else if moves.0 != goes.0 {
                swap_values(moves.1.as_ptr(), goes.1.as_ptr(), size);
            }
        }
        moves.1
    }
}
