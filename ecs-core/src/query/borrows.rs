//! Which components a query borrows, and the refusal of one that is borrowed twice.

use super::data::Fetch;
use crate::base::id::RawId;
use crate::storage::component::registry;
use crate::world::World;
use crate::{ComponentInfo, Error};

/// The most components that a query may fetch.
const MAX_TERMS: usize = 32;

/// What a query borrows, by slot, in the order of its tuple. Keys can be forged by a hand-written
/// `Component` impl; slots cannot, so soundness rests on these.
#[derive(Clone, Default)]
pub(crate) struct Borrows {
    slots: [u32; MAX_TERMS],
    len: usize,
    /// A bit for each of `slots`.
    written: u32,
    optional: u32,
}

impl Borrows {
    /// # Panics
    /// If `Q` borrows a component twice, once mutably.
    #[inline(always)]
    pub fn of<C, Q: Fetch<C>>() -> Self {
        let mut borrows = Self::default();
        Q::borrow(&mut borrows, false);
        borrows
    }

    /// # Panics
    /// If the component is borrowed already, and one of the two borrows writes.
    #[inline(always)]
    pub fn add(&mut self, component: &'static ComponentInfo, write: bool, optional: bool) {
        let slot = component.slot() as u32;
        assert!(self.len < MAX_TERMS, "a query fetches at most {MAX_TERMS} components");
        for (at, &other) in self.slots[..self.len].iter().enumerate() {
            if other == slot && (write || self.written & (1 << at) != 0) {
                borrowed_twice(component);
            }
        }
        self.slots[self.len] = slot;
        self.written |= u32::from(write) << self.len;
        self.optional |= u32::from(optional) << self.len;
        self.len += 1;
    }

    /// Each borrow's slot, and whether it writes.
    pub fn each(&self) -> impl Iterator<Item = (usize, bool)> {
        (0..self.len).map(|at| (self.slots[at] as usize, self.written & (1 << at) != 0))
    }

    /// The slots of the borrows whose bits are set in `bits`.
    #[inline]
    pub fn slots_of(&self, mut bits: u32) -> impl Iterator<Item = usize> + Clone {
        std::iter::from_fn(move || {
            let slot = self.slots.get(bits.trailing_zeros() as usize)?;
            bits &= bits - 1;
            Some(*slot as usize)
        })
    }

    /// The slots of the borrows that write.
    #[inline]
    pub fn written(&self) -> impl Iterator<Item = usize> {
        self.slots_of(self.written)
    }

    /// Why an entity has no item: it is dead, or lacks a component that is not optional.
    #[cold]
    pub fn refusal(&self, world: &World, id: RawId) -> Error {
        let known = registry::components(world.context);
        let required = (0..self.len).filter(|at| self.optional & (1 << at) == 0);
        let lacking = required
            .map(|at| self.slots[at] as usize)
            .find(|&slot| !world.storage.has(slot, id.index));
        match lacking {
            Some(slot) => *world.absent(id, "update", known[slot]),
            None => Error::Dead { action: "update", entity: world.entity(id), component: None },
        }
    }
}

#[cold]
fn borrowed_twice(component: &ComponentInfo) -> ! {
    panic!("cannot borrow `{component}` twice in a query when one borrow is mutable; name it once")
}
