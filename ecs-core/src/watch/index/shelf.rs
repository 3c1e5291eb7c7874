//! The indices that components declare.
//!
//! A component's only index lies on a small shelf, at a place that its name decides, so that a
//! lookup finds it at a constant address. If that place is taken it is listed by slot, as are the
//! indices of a component that has several.

use super::StoredIndex;
use crate::component::info_of;
use crate::hint::unlikely;
use crate::{Component, Context};

const PLACES: usize = 32;

const fn place_of(name: &str) -> usize {
    let (mut hash, mut rest) = (0_u32, name.as_bytes());
    while let [byte, others @ ..] = rest {
        (hash, rest) = ((hash ^ *byte as u32).wrapping_mul(0x9e37_79b1), others);
    }
    (hash >> (32 - PLACES.ilog2())) as usize
}

enum Home {
    Shelved(usize),
    Listed(Vec<StoredIndex>),
}

#[derive(Default)]
pub(crate) struct DeclaredIndices {
    shelf: [Option<StoredIndex>; PLACES],
    /// By slot, one for each pool.
    homes: Vec<Home>,
}

impl DeclaredIndices {
    /// Adds those of the next slot, whose component has this name.
    pub fn push(&mut self, name: &str, mut indices: Vec<StoredIndex>) {
        let place = place_of(name);
        if indices.len() == 1 && self.shelf[place].is_none() {
            self.shelf[place] = indices.pop();
            self.homes.push(Home::Shelved(place));
        } else {
            self.homes.push(Home::Listed(indices));
        }
    }

    /// A component's indices; none if it is so new that it has no pool.
    #[inline]
    pub fn of(&self, slot: usize) -> &[StoredIndex] {
        match self.homes.get(slot) {
            Some(Home::Listed(indices)) => indices,
            Some(&Home::Shelved(place)) => self.shelf[place % PLACES].as_slice(),
            None => &[],
        }
    }

    #[inline]
    pub fn of_mut(&mut self, slot: usize) -> &mut [StoredIndex] {
        match self.homes.get_mut(slot) {
            Some(Home::Listed(indices)) => indices,
            Some(&mut Home::Shelved(place)) => self.shelf[place % PLACES].as_mut_slice(),
            None => &mut [],
        }
    }

    /// Gives up a component's indices.
    pub fn take(&mut self, slot: usize) -> Vec<StoredIndex> {
        match std::mem::replace(&mut self.homes[slot], Home::Listed(Vec::new())) {
            Home::Listed(indices) => indices,
            Home::Shelved(place) => Vec::from_iter(self.shelf[place].take()),
        }
    }

    /// The only index of `T`, if it is on the shelf and is an `I`.
    #[inline(always)]
    pub(super) fn shelved<C: Context, T: Component<C>, I: 'static>(&self) -> Option<&I> {
        self.shelf[const { place_of(T::KEY) }].as_ref()?.labelled::<T, I>()
    }

    /// The first index of `T`, if it is an `I`.
    #[inline(always)]
    pub(super) fn first_mut<C: Context, T: Component<C>, I: 'static>(&mut self) -> Option<&mut I> {
        if self.shelved::<C, T, I>().is_some() {
            return self.shelf[const { place_of(T::KEY) }].as_mut()?.labelled_mut::<T, I>();
        }
        unlikely();
        self.of_mut(info_of::<C, T>().slot_hint()).first_mut()?.downcast_mut()
    }
}
