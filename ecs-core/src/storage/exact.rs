//! The storage's part of an exact save: all that decides an order, by name.
//!
//! Nothing that is read is trusted. It says how to move the values of a storage that has been loaded
//! in the ordinary way, and each move is checked first.

use super::churn::Churn;
use super::family::{Families, Family, MAX_FAMILIES};
use super::filing::Schedule;
use super::moves::Vacated;
use super::pool::Pool;
use super::{OwnedValue, Storage};
use crate::base::id::RawId;
use serde::{Deserialize, Serialize};
use std::mem;

#[derive(Serialize, Deserialize)]
pub(crate) struct Orders {
    schedule: Schedule,
    /// The pools that have been used, each with its name and the indices of its unfiled rows.
    pools: Vec<(String, Churn, Vec<u32>)>,
    /// The names of each family's components, and the indices of its members.
    families: Vec<(Vec<String>, Vec<u32>)>,
}

impl Storage {
    pub fn slot_named(&self, name: &str) -> Result<usize, String> {
        let name_of = |&slot: &u32| self.pools[slot as usize].info().name;
        match self.by_name.binary_search_by_key(&name, name_of) {
            Ok(rank) => Ok(self.by_name[rank] as usize),
            Err(_) => Err(format!("it names the component `{name}`, which the program lacks")),
        }
    }

    /// A field that is left out here must decide no order.
    pub fn orders(&self) -> Orders {
        let Self {
            families: Families { list, pages, free_pages: _, by_slots: _, version: _ },
            schedule,
            // Every save has these.
            entities: _,
            pools: _,
            // These follow from the rest, or belong to the program.
            births: _,
            reach: _,
            members: _,
            quick_destroy_bits: _,
            stable: _,
            likely_word: _,
            likely_new_word: _,
            layout: _,
            by_name: _,
            packs: _,
            census: _,
            prepared: _,
            order: _,
            departed: _,
        } = self;
        let pool = |(_, pool): (usize, &Pool)| {
            let Pool {
                unfiled,
                churn,
                values: _,
                sparse: _,
                quick_capacity: _,
                unwatched_capacity: _,
                bit: _,
                can_quick_destroy: _,
                unwatched: _,
                rank: _,
                hooks: _,
                word_bit: _,
                holders: _,
                rare_inserts: _,
            } = pool;
            let info = pool.info();
            let is_used = !info.transient && (pool.len() > 0 || *churn != Churn::new(info));
            is_used.then(|| (info.name.into(), *churn, unfiled.iter().map(|id| id.index).collect()))
        };
        let family = |Family { slots, pages: own, len: _ }: &Family| {
            let names = slots.iter().map(|&slot| self.pools[slot as usize].info().name.into());
            let mut names: Vec<String> = names.collect();
            names.sort_unstable();
            let members = own.iter().flat_map(|&page| &pages[page as usize].ids);
            (names, members.map(|id| id.index).collect())
        };
        Orders {
            schedule: schedule.clone(),
            pools: self.pools_by_name().filter_map(pool).collect(),
            families: list.iter().map(family).collect(),
        }
    }

    /// Gives saved orders to a storage that has no family yet.
    ///
    /// # Errors
    /// What does not fit. The storage is then consistent, but in no particular order.
    pub fn take_orders(&mut self, orders: Orders) -> Result<(), String> {
        assert!(self.families.list.is_empty());
        let Orders { schedule, pools, families } = orders;
        let misfit = |name: &str| format!("its order of `{name}` does not fit the entities");
        if !schedule.is_possible() {
            return Err("its counts of unfiled rows are impossible".into());
        }
        let mut is_listed = vec![false; self.pools.len()];
        for (name, churn, _) in &pools {
            let slot = self.slot_named(name)?;
            if !churn.is_possible(self.pools[slot].info()) {
                return Err(format!("it does not store `{name}` as the program declares it"));
            }
            (self.pools[slot].churn, is_listed[slot]) = (*churn, true);
            self.refresh(slot);
        }
        let is_unlisted = |&(slot, pool): &(usize, &Pool)| pool.len() > 0 && !is_listed[slot];
        if let Some((_, pool)) = self.pools_by_name().find(is_unlisted) {
            return Err(misfit(pool.info().name));
        }
        self.take_families(&families)?;
        for (name, _, order) in &pools {
            let slot = self.slot_named(name)?;
            let pool = &mut self.pools[slot];
            let len = pool.unfiled.len();
            let is_unfiled = |&index: &u32| pool.sparse.get(index).unfiled_row() < len;
            if order.len() != len || !order.iter().all(is_unfiled) {
                return Err(misfit(name));
            }
            pool.arrange(order);
            // Only an index that comes twice can make them differ.
            if !pool.unfiled.iter().map(|id| &id.index).eq(order) {
                return Err(misfit(name));
            }
        }
        self.schedule = schedule;
        Ok(())
    }

    fn take_families(&mut self, saved: &[(Vec<String>, Vec<u32>)]) -> Result<(), String> {
        if saved.len() > MAX_FAMILIES {
            return Err(format!("it has more than {MAX_FAMILIES} families"));
        }
        let mut is_filed = vec![false; self.entities.extent()];
        let mut checked = Vec::new();
        for (names, indices) in saved {
            let slots = names.iter().map(|name| self.slot_named(name).map(|slot| slot as u32));
            let mut slots = slots.collect::<Result<Vec<_>, _>>()?;
            slots.sort_unstable();
            let is_family = slots.is_sorted_by(|a, b| a < b)
                && slots.iter().all(|&slot| self.pools[slot as usize].churn.is_stable())
                && (indices.is_empty() || !slots.is_empty());
            let member = |&index: &u32| {
                let id = self.entities.at(index)?;
                let has_all = slots.iter().all(|&slot| self.pools[slot as usize].contains(index));
                (has_all && !mem::replace(&mut is_filed[index as usize], true)).then_some(id)
            };
            let members = is_family.then(|| indices.iter().map(member).collect::<Option<Vec<_>>>());
            let members = members.flatten().ok_or_else(|| {
                format!("its family of `{}` does not fit the entities", names.join("`, `"))
            })?;
            checked.push((slots, members));
        }
        for (family, (slots, members)) in (0..).zip(&checked) {
            self.families.list.push(Family { slots: slots.clone(), ..Family::default() });
            self.reserve_members(family, members.len());
        }
        self.families.list_by_slots();
        let mut vacated = vec![Vacated::NONE; self.pools.len()];
        // SAFETY: there was no family, so nothing is filed. Each member has been found to live, to
        // come once and to have its family's components, which are distinct. Each family has room.
        // Nothing here panics before every pool has dropped its vacated rows.
        unsafe {
            for (family, (_, members)) in (0..).zip(&checked) {
                self.file_in(family, members, &mut vacated);
            }
            self.pools
                .iter_mut()
                .zip(vacated)
                .for_each(|(pool, rows)| pool.drop_vacated_rows(rows));
        }
        Ok(())
    }

    /// Becomes `new`, whose entities all count as others than the present ones. `left_behind` gets
    /// the present transient components, and the other values are returned to be dropped.
    pub fn replace_with(
        &mut self,
        mut new: Self,
        left_behind: &mut dyn FnMut(usize, RawId, OwnedValue<'_>),
    ) -> impl Sized + use<> {
        let components: Vec<_> = self.pools.iter().map(Pool::info).collect();
        new.add_pools(&components);
        assert!(new.pools.iter().map(Pool::info).eq(components));
        (0..).zip(&self.pools).for_each(|(slot, pool)| new.set_hooks(slot, pool.hooks));
        (new.packs, new.births) = (mem::take(&mut self.packs), mem::take(&mut self.births));
        new.births.start_branch();
        new.births.note(new.entities.iter().map(|id| id.index));
        // No mask that was made for the present layout may pass for current.
        new.layout = self.layout;
        new.lay_out();

        let mut old = mem::replace(self, new);
        for slot in old.by_name.iter().map(|&slot| slot as usize) {
            let Pool { unfiled, values, .. } = &mut old.pools[slot];
            if values.info().transient {
                let mut ids = unfiled.drain(..);
                values.unfiled.drain(|value| {
                    left_behind(slot, ids.next().expect("an id for each value"), value);
                });
            }
        }
        old
    }
}
