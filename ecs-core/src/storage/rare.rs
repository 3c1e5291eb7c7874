//! The slots of each entity's rare components, in an order that must not show.

use super::sparse::{NONE, Sparse};

/// Marks the end of a list, which is a slot itself. So a list of one needs no link.
const LAST: u32 = 1 << 31;

pub(super) struct RareLists {
    /// Each entity's list: the number of a link, or a slot with `LAST`.
    heads: Sparse,
    /// A slot and the rest of its list. Unused links are chained from `spare`.
    links: Vec<(u32, u32)>,
    spare: u32,
    holders: usize,
}

impl Default for RareLists {
    fn default() -> Self {
        Self { heads: Sparse::default(), links: Vec::new(), spare: NONE, holders: 0 }
    }
}

impl RareLists {
    #[inline(never)]
    pub fn add(&mut self, index: u32, slot: u32, is_first: bool) {
        if is_first {
            self.holders += 1;
            return self.heads.insert(index, slot | LAST, self.holders);
        }
        let link = (slot, self.heads.get(index));
        let at = match self.links.get_mut(self.spare as usize) {
            Some(unused) => std::mem::replace(&mut self.spare, std::mem::replace(unused, link).1),
            None => {
                assert!(self.links.len() < LAST as usize, "there are too many rare components");
                self.links.push(link);
                self.links.len() as u32 - 1
            }
        };
        self.heads.set(index, at);
    }

    /// The entity must have `slot`. Says whether that was its last.
    #[inline(never)]
    pub fn remove(&mut self, index: u32, slot: u32) -> bool {
        let head = self.heads.get(index);
        let Some((first, mut rest)) = self.free(head) else {
            self.heads.take(index);
            self.holders -= 1;
            return true;
        };
        // The first slot takes the place of the one that goes.
        if first != slot && rest == slot | LAST {
            rest = first | LAST;
        } else if first != slot {
            let mut link = &mut self.links[rest as usize];
            while link.0 != slot && link.1 != slot | LAST {
                let next = link.1;
                link = &mut self.links[next as usize];
            }
            *link = if link.0 == slot { (first, link.1) } else { (link.0, first | LAST) };
        }
        self.heads.set(index, rest);
        false
    }

    /// Empties an entity's list, and visits its slots.
    #[inline]
    pub fn drain(&mut self, index: u32, mut visit: impl FnMut(u32)) {
        let mut list = self.heads.take(index);
        self.holders -= usize::from(list != NONE);
        while list != NONE {
            let (slot, rest) = self.free(list).unwrap_or((list & !LAST, NONE));
            visit(slot);
            list = rest;
        }
    }

    /// Gives up the first link of a list, if it has one.
    #[inline]
    fn free(&mut self, list: u32) -> Option<(u32, u32)> {
        let link = self.links.get_mut(list as usize)?;
        Some((link.0, std::mem::replace(&mut link.1, std::mem::replace(&mut self.spare, list))))
    }

    #[inline]
    pub fn slots(&self, index: u32) -> impl Iterator<Item = u32> {
        let split = |list: u32| {
            let link = self.links.get(list as usize).copied();
            (list != NONE).then(|| link.unwrap_or((list & !LAST, NONE)))
        };
        std::iter::successors(split(self.heads.get(index)), move |at| split(at.1)).map(|at| at.0)
    }

    /// Lists the slots anew, so that no link is unused.
    pub fn shrink_to_fit(&mut self, holders: impl Iterator<Item = u32>) {
        let old = std::mem::take(self);
        for index in holders {
            old.slots(index).enumerate().for_each(|(nth, slot)| self.add(index, slot, nth == 0));
        }
    }

    pub fn bytes(&self) -> usize {
        self.heads.bytes() + self.links.capacity() * size_of::<(u32, u32)>()
    }

    pub fn clone_from(&mut self, source: &Self) {
        self.heads.clone_from(&source.heads);
        self.links.clone_from(&source.links);
        (self.spare, self.holders) = (source.spare, source.holders);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_leave_a_list_in_any_order_and_links_are_used_again() {
        let mut lists = RareLists::default();
        for choices in 0..120 {
            let (mut left, mut choices) = (Vec::from_iter(0..5), choices);
            left.iter().for_each(|&slot| lists.add(7, slot, slot == 0));
            for len in (1..=5).rev() {
                assert_eq!(lists.remove(7, left.remove(choices % len)), len == 1);
                choices /= len;
                let mut slots = Vec::from_iter(lists.slots(7));
                slots.sort_unstable();
                assert_eq!(slots, left);
            }
        }
        (0..3).for_each(|slot| lists.add(7, slot, slot == 0));
        let mut drained = Vec::new();
        lists.drain(7, |slot| drained.push(slot));
        lists.drain(7, |slot| drained.push(slot));
        assert_eq!((drained, lists.links.len(), lists.holders), (vec![2, 1, 0], 4, 0));
    }
}
