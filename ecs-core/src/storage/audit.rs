//! Checks all that the `unsafe` code of the storage relies on. The model test calls it after each
//! step, and learns from it which states it has reached.

use super::Storage;
use super::bits::bits_of;
use super::churn::Kind;
use super::members::RARE;
use super::place::{PAGE_ROWS, Place};
use super::pool::Pool;

impl Storage {
    /// Each state that the storage can be in, and whether it is in it now.
    ///
    /// # Panics
    /// If the storage is inconsistent.
    pub fn audit(&self) -> Vec<(&'static str, bool)> {
        self.audit_families();
        self.audit_bits();
        self.census.signatures.audit(self);
        (0..).zip(&self.pools).for_each(|(slot, pool)| self.audit_pool(slot, pool));
        let mut memberships = 0;
        self.entities.iter().for_each(|id| self.members.for_each(id.index, |_| memberships += 1));
        assert_eq!(memberships, self.pools.iter().map(Pool::len).sum::<usize>());

        let (families, pools) = (&self.families.list, &self.pools);
        let any_unfiled = |kind: Kind, in_family: bool| {
            let pools = pools.iter().filter(|pool| pool.churn.kind == kind);
            let mut ids = pools.flat_map(|pool| &pool.unfiled);
            ids.any(|id| self.filed_place(id.index).is_some() == in_family)
        };
        let is_filed = |pool: &Pool| pool.values.filed > 0;
        let is_second = |(number, family): (u32, &super::family::Family)| {
            family.len > 0 && self.families.find(&family.slots) != Some(number)
        };
        vec![
            ("an entity that has no family", any_unfiled(Kind::Stable, false)),
            ("a filed entity with a new component", any_unfiled(Kind::Stable, true)),
            ("a filed entity with a short-lived component", any_unfiled(Kind::ShortLived, true)),
            ("a filed entity with a sorted component", any_unfiled(Kind::Sorted, true)),
            ("a filed entity with a component that never is", any_unfiled(Kind::NeverFiled, true)),
            (
                "a component that is filed again",
                pools.iter().any(|at| is_filed(at) && at.churn.was_short_lived()),
            ),
            (
                "a rare pool that is filed",
                pools.iter().any(|pool| is_filed(pool) && pool.bit == RARE),
            ),
            (
                "a filed pool beyond the first word",
                pools.iter().any(|at| is_filed(at) && at.word_bit == 0),
            ),
            ("a family of several pages", families.iter().any(|family| family.len > PAGE_ROWS)),
            ("an empty family", families.iter().any(|family| family.len == 0)),
            ("two families of the same components", (0..).zip(families).any(is_second)),
            (
                "a free page",
                self.families.pages.iter().any(|page| page.family as usize >= families.len()),
            ),
        ]
    }

    fn audit_bits(&self) {
        let (mut quick_destroy_bits, mut stable) = (0, 0);
        for (slot, pool) in (0..).zip(&self.pools).filter(|(_, pool)| pool.bit != RARE) {
            assert!(bits_of(pool.word_bit).all(|number| self.members.slots[number] == slot));
            quick_destroy_bits |= if pool.can_quick_destroy { pool.word_bit } else { 0 };
            stable |= if pool.churn.is_stable() { pool.word_bit } else { 0 };
        }
        assert_eq!((self.quick_destroy_bits, self.stable), (quick_destroy_bits, stable));
    }

    fn audit_families(&self) {
        let mut members = 0;
        for (number, family) in (0..).zip(&self.families.list) {
            assert!(family.slots.is_sorted_by(|a, b| a < b));
            assert!(family.len <= family.pages.len() * PAGE_ROWS);
            assert!(family.len == 0 || !family.slots.is_empty());
            assert!(self.families.find(&family.slots).is_some_and(|first| first <= number));
            for (nth, &page) in family.pages.iter().enumerate() {
                let page = &self.families.pages[page as usize];
                let len = family.len.saturating_sub(nth * PAGE_ROWS).min(PAGE_ROWS);
                assert_eq!((page.family, page.ids.len()), (number, len));
            }
            members += family.len;
        }
        assert_eq!(members, self.families.pages.iter().map(|page| page.ids.len()).sum::<usize>());
    }

    fn audit_pool(&self, slot: u32, pool: &Pool) {
        let values = &pool.values;
        let families = self.families.list.iter().filter(|family| family.slots.contains(&slot));
        assert!(families.flat_map(|family| &family.pages).eq(&values.page_order));
        assert!(pool.churn.is_stable() || values.page_order.is_empty());
        for &page in &values.page_order {
            assert_eq!(
                values.pages[page as usize].len,
                self.families.pages[page as usize].ids.len()
            );
        }
        assert_eq!(values.filed, values.pages.iter().map(|column| column.len).sum::<usize>());
        assert_eq!(values.unfiled.len, pool.unfiled.len());
        assert!(pool.quick_capacity <= values.unfiled.capacity().min(pool.unfiled.capacity()));
        assert!(pool.unwatched_capacity <= pool.quick_capacity);
        assert!(pool.bit != RARE || (pool.quick_capacity == 0 && !pool.unwatched));
        assert_eq!(pool.sparse.flat.len(), if pool.bit == RARE { 0 } else { self.reach });

        let mut holders = 0;
        for (first, ids) in self.holders_of(pool).runs() {
            for (row, &id) in ids.iter().enumerate() {
                assert!(self.entities.contains(id) && self.has(slot as usize, id.index));
                assert_eq!(pool.sparse.get(id.index), first.plus(row));
                assert!(!first.is_filed() || self.filed_place(id.index) == Some(first.plus(row)));
            }
            holders += ids.len();
        }
        let entries = pool.sparse.flat.iter().filter(|&&place| place != Place::NONE).count();
        assert_eq!((holders, entries + pool.sparse.table_len()), (pool.len(), pool.len()));
    }
}
