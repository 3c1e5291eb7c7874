//! The storage's part of a snapshot: a copy of everything that decides an id or an order.

use super::births::Births;
use super::bits::Bit;
use super::churn::Churn;
use super::column::Column;
use super::family::Families;
use super::filing::Schedule;
use super::members::{Members, RARE};
use super::place::Place;
use super::pool::Pool;
use super::values::Values;
use super::{Entities, OwnedValue, Storage};
use crate::ComponentInfo;
use crate::base::id::RawId;
use crate::base::panics::Panics;
use std::mem;

struct PoolImage {
    /// Empty for a transient component, although the rest is kept.
    values: Values,
    unfiled: Vec<RawId>,
    bit: Bit,
    churn: Churn,
    rare_inserts: usize,
}

impl PoolImage {
    fn new(info: &'static ComponentInfo) -> Self {
        let Pool { values, unfiled, bit, churn, rare_inserts, .. } = Pool::new(info);
        Self { values, unfiled, bit, churn, rare_inserts }
    }
}

#[derive(Default)]
pub(crate) struct Image {
    entities: Entities,
    births: Births,
    reach: usize,
    members: Members,
    /// By slot.
    pools: Vec<PoolImage>,
    by_name: Vec<u32>,
    families: Families,
    schedule: Schedule,
    /// False while it is being filled, and so after a `Clone` has panicked.
    whole: bool,
}

impl Image {
    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    /// The holders of each component, ordered by name. Those of a transient one have no values.
    #[cfg(feature = "serde")]
    pub fn holders_by_name(&self) -> impl Iterator<Item = super::Holders<'_>> {
        self.by_name.iter().map(|&slot| {
            let PoolImage { values, unfiled, .. } = &self.pools[slot as usize];
            super::Holders { families: &self.families, unfiled, values }
        })
    }

    pub fn pool_count(&self) -> usize {
        self.pools.len()
    }

    pub fn is_whole(&self) -> bool {
        self.whole
    }

    pub fn mark_incomplete(&mut self) {
        self.whole = false;
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        let mut panics = Panics::default();
        for &slot in &self.by_name {
            panics.run(|| self.pools[slot as usize].values.clear());
        }
        panics.resume_unless_unwinding();
    }
}

/// Visits each row in which two lists differ, with the index that each has there.
fn for_each_difference(
    now: &[RawId],
    then: &[RawId],
    mut visit: impl FnMut(usize, Option<u32>, Option<u32>),
) {
    const BLOCK: usize = 16;
    let shared = now.len().min(then.len());
    let blocks = now.as_chunks::<BLOCK>().0.iter().zip(then.as_chunks::<BLOCK>().0);
    let differs = |(_, (a, b)): &(usize, (&[RawId; BLOCK], &[RawId; BLOCK]))| {
        a.iter().zip(*b).fold(0, |differ, (a, b)| differ | (a.to_bits() ^ b.to_bits())) != 0
    };
    let rows =
        blocks.enumerate().filter(differs).flat_map(|(nth, _)| nth * BLOCK..(nth + 1) * BLOCK);
    rows.chain(shared / BLOCK * BLOCK..now.len().max(then.len())).for_each(|row| {
        let (now, then) = (now.get(row).map(|id| id.index), then.get(row).map(|id| id.index));
        if now != then {
            visit(row, now, then);
        }
    });
}

impl Pool {
    /// Notes in the sparse side that `place` passes from one entity to another.
    #[inline]
    fn pass_on(&mut self, place: Place, from: Option<u32>, to: Option<u32>) {
        // If its entry is another, it has been given its new place already.
        if let Some(from) = from.filter(|&from| self.sparse.get(from) == place) {
            self.sparse.set(from, Place::NONE);
        }
        to.inspect(|&to| self.sparse.set(to, place));
    }
}

impl Storage {
    /// The first component in use of which no image can be made.
    pub fn find_uncloneable(&self) -> Option<&'static ComponentInfo> {
        let in_use = self.pools_by_name().filter(|(_, pool)| pool.len() > 0);
        in_use.map(|(_, pool)| pool.info()).find(|info| !info.transient && !info.value.is_clone())
    }

    pub fn save_image(&self, image: &mut Image) {
        image.whole = false;
        if image.pools.len() > self.pools.len() {
            *image = Image::default();
        }
        let missing = self.pools.iter().skip(image.pools.len());
        image.pools.extend(missing.map(|pool| PoolImage::new(pool.info())));
        image.by_name.clone_from(&self.by_name);
        for (slot, pool) in self.pools_by_name() {
            let copy = &mut image.pools[slot];
            if !pool.info().transient {
                copy.values.clone_from(&pool.values);
            }
            copy.unfiled.clone_from(&pool.unfiled);
            (copy.bit, copy.churn, copy.rare_inserts) = (pool.bit, pool.churn, pool.rare_inserts);
        }
        image.entities.clone_from(&self.entities);
        image.births.copy_branches_from(&self.births);
        image.reach = self.reach;
        image.members.clone_from(&self.members);
        image.families.clone_from(&self.families);
        image.schedule.clone_from(&self.schedule);
        image.whole = true;
    }

    /// The half of a restore that runs user code: clones the image's values. The storage must have
    /// a pool for each of the image's.
    pub fn prepare_image(&mut self, image: &Image) {
        assert!(image.whole && image.pools.len() <= self.pools.len());
        let missing = self.pools.iter().skip(self.prepared.len());
        self.prepared.extend(missing.map(|pool| Values::new(pool.info())));
        for &slot in &self.by_name {
            match image.pools.get(slot as usize) {
                Some(saved) => self.prepared[slot as usize].clone_from(&saved.values),
                None => self.prepared[slot as usize].clear(),
            }
        }
    }

    /// Drops the values that `restore_image` has replaced.
    pub fn drop_prepared(&mut self, panics: &mut Panics) {
        for &slot in &self.by_name {
            panics.run(|| self.prepared.get_mut(slot as usize).map(Values::clear));
        }
    }

    /// Whether a living entity is in the image too, and not just another with its id.
    pub fn lives_on_in(&self, image: &Image, id: RawId) -> bool {
        image.entities.contains(id)
            && image.births.branch_of(id.index) == self.births.branch_of(id.index)
    }

    /// Becomes the image, which must have been prepared.
    ///
    /// An entity that lives on keeps its transient components. `left_behind` gets the others'.
    pub fn restore_image(
        &mut self,
        image: &Image,
        mut left_behind: impl FnMut(usize, RawId, OwnedValue<'_>),
    ) {
        assert!(image.whole && image.pools.len() <= self.pools.len());
        assert!(self.prepared.len() == self.pools.len());
        for (slot, prepared) in self.prepared.iter().enumerate() {
            let saved = image.pools.get(slot).map(|saved| &saved.values);
            assert!(saved.map_or(prepared.len() == 0, |saved| prepared.has_places_of(saved)));
        }

        let fate = |&id: &RawId| (id, self.lives_on_in(image, id));
        let transients = self.pools_by_name().filter(|(_, pool)| pool.info().transient);
        let transients: Vec<_> = transients
            .map(|(slot, pool)| (slot, pool.unfiled.iter().map(fate).collect::<Vec<_>>()))
            .collect();
        self.restore_sparse_sides(image);
        self.entities.clone_from(&image.entities);
        self.births.copy_branches_from(&image.births);
        self.births.start_branch();
        self.reach = image.reach;
        self.members.clone_from(&image.members);
        self.families.clone_from(&image.families);
        self.schedule.clone_from(&image.schedule);
        for (slot, pool) in self.pools.iter_mut().enumerate() {
            let empty = PoolImage::new(pool.info());
            let saved = image.pools.get(slot).unwrap_or(&empty);
            mem::swap(&mut pool.values, &mut self.prepared[slot]);
            pool.unfiled.clone_from(&saved.unfiled);
            (pool.bit, pool.churn, pool.rare_inserts) =
                (saved.bit, saved.churn, saved.rare_inserts);
            if pool.info().transient {
                for id in pool.unfiled.drain(..) {
                    pool.sparse.set(id.index, Place::NONE);
                    self.members.remove(id.index, slot, pool.bit);
                }
            }
            pool.refresh();
        }
        self.lay_out();

        let mut left_values = Vec::new();
        for (slot, ids) in transients {
            let mut lost = (slot, Vec::new(), Column::new(self.pools[slot].info()));
            let mut ids = ids.into_iter();
            let pool = &mut self.pools[slot];
            self.prepared[slot].unfiled.drain(|value| {
                match ids.next().expect("an id for each value") {
                    (id, true) => {
                        pool.push(id, value);
                        self.members.add(id.index, slot, pool.bit);
                    }
                    (id, false) => {
                        lost.1.push(id);
                        lost.2.push_owned(value);
                    }
                }
            });
            let before = image.pools.get(slot).map_or(&[][..], |saved| &saved.unfiled);
            let kept = before.iter().map(|id| id.index).filter(|&index| pool.contains(index));
            pool.arrange(&kept.collect::<Vec<_>>());
            left_values.push(lost);
        }
        for (slot, ids, mut values) in left_values {
            let mut ids = ids.into_iter();
            values
                .drain(|value| left_behind(slot, ids.next().expect("an id for each value"), value));
        }
    }

    /// Gives each pool the sparse side that goes with the image. An image holds none: this rewrites
    /// only the entries of rows that differ, which after a few frames are few.
    fn restore_sparse_sides(&mut self, image: &Image) {
        let Self { pools, families, .. } = self;
        let flat_len = |slot: usize| match image.pools.get(slot) {
            Some(saved) if saved.bit != RARE => image.reach,
            _ => 0,
        };
        for (slot, pool) in pools.iter_mut().enumerate() {
            if pool.sparse.flat.len() < flat_len(slot) {
                pool.sparse.set_flat_len(flat_len(slot));
            }
            let now = mem::take(&mut pool.unfiled);
            let then = image.pools.get(slot).map_or(&[][..], |saved| &saved.unfiled);
            for_each_difference(&now, then, |row, from, to| {
                pool.pass_on(Place::unfiled(row), from, to)
            });
            pool.unfiled = now;
        }
        for page in 0..families.pages.len().max(image.families.pages.len()) {
            let mut pass_on = |slots: &[u32], now: &[RawId], then: &[RawId]| {
                for_each_difference(now, then, |row, from, to| {
                    let place = Place::filed(page as u32, row);
                    slots.iter().for_each(|&slot| pools[slot as usize].pass_on(place, from, to));
                });
            };
            let [now, then] = [&*families, &image.families].map(|families| {
                (
                    families.slots_of(page),
                    families.pages.get(page).map_or(&[][..], |page| &page.ids),
                )
            });
            if now.0 == then.0 {
                pass_on(now.0, now.1, then.1);
            } else {
                pass_on(now.0, now.1, &[]);
                pass_on(then.0, &[], then.1);
            }
        }
        for (slot, pool) in pools.iter_mut().enumerate() {
            if pool.sparse.flat.len() > flat_len(slot) {
                pool.sparse.set_flat_len(flat_len(slot));
            }
        }
    }
}
