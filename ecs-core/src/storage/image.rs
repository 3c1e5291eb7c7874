//! The storage's part of a snapshot: a copy of everything that decides an id or an order.

use super::bits::Bit;
use super::column::Column;
use super::members::{Members, RARE};
use super::pack::Chain;
use super::pool::{Order, Pool};
use super::sparse::{NONE, Sparse};
use super::{Entities, Loose, Storage, align};
use crate::id::RawId;
use crate::panics::Panics;
use crate::{ComponentInfo, Error};
use std::mem;

pub(crate) struct PoolImage {
    /// Empty for a transient component, although the rest is kept.
    pub values: Column,
    pub indices: Vec<u32>,
    bit: Bit,
    moves: u64,
    order: Order,
    rare_inserts: usize,
}

impl PoolImage {
    fn new(info: &'static ComponentInfo) -> Self {
        let Pool { values, indices, bit, moves, order, rare_inserts, .. } = Pool::new(info);
        Self { values, indices, bit, moves, order, rare_inserts }
    }
}

#[derive(Default)]
pub(crate) struct Image {
    entities: Entities,
    reach: usize,
    members: Members,
    /// By slot.
    pools: Vec<PoolImage>,
    by_name: Vec<u32>,
    chains: Vec<Chain>,
    shapes: align::Shapes,
    /// False while it is being filled, and so after a `Clone` has panicked.
    whole: bool,
}

impl Image {
    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    #[cfg(feature = "serde")]
    pub fn pools_by_name(&self) -> impl Iterator<Item = &PoolImage> {
        self.by_name.iter().map(|&slot| &self.pools[slot as usize])
    }

    pub fn pool_count(&self) -> usize {
        self.pools.len()
    }

    pub fn is_whole(&self) -> bool {
        self.whole
    }

    pub fn spoil(&mut self) {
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

impl Storage {
    /// Refuses a storage of which no whole image can be made.
    pub fn check_cloneable(&self) -> Result<(), Error> {
        let mut in_use = self.pools_by_name().filter(|(_, pool)| pool.len() > 0);
        match in_use.find(|(_, pool)| !pool.info().transient && !pool.info().value.is_clone()) {
            Some((_, pool)) => Err(Error::NotClone { entity: None, component: pool.info() }),
            None => Ok(()),
        }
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
            copy.indices.clone_from(&pool.indices);
            (copy.bit, copy.moves, copy.order) = (pool.bit, pool.moves, pool.order);
            copy.rare_inserts = pool.rare_inserts;
        }
        image.entities.clone_from(&self.entities);
        image.reach = self.reach;
        image.members.clone_from(&self.members);
        let same = |(a, b): (&Chain, &Chain)| same_packs(a, b);
        if image.chains.len() == self.chains.len()
            && image.chains.iter().zip(&self.chains).all(same)
        {
            image.chains.iter_mut().zip(&self.chains).for_each(|(to, from)| copy_lens(from, to));
        } else {
            image.chains.clone_from(&self.chains);
        }
        image.shapes.clone_from(&self.shapes);
        image.whole = true;
    }

    /// The half of a restore that runs user code: clones the image's values into `staged`, by
    /// slot. The storage must have a pool for each of the image's.
    pub fn stage_image(&self, image: &Image, staged: &mut Vec<Column>) {
        assert!(image.whole && image.pools.len() <= self.pools.len());
        staged.extend(self.pools.iter().skip(staged.len()).map(|pool| Column::new(pool.info())));
        for (slot, _) in self.pools_by_name() {
            match image.pools.get(slot) {
                Some(saved) => staged[slot].clone_from(&saved.values),
                None => staged[slot].clear(),
            }
        }
    }

    /// Becomes the image. `staged` gives its values, and gets those that were here.
    ///
    /// An entity that lives on keeps its transient components. `orphaned` gets the others'.
    pub fn restore_image(
        &mut self,
        image: &Image,
        staged: &mut [Column],
        mut orphaned: impl FnMut(usize, RawId, Loose<'_>),
    ) {
        assert!(image.whole && image.pools.len() <= self.pools.len());
        for (slot, (pool, values)) in self.pools.iter().zip(&*staged).enumerate() {
            let saved = image.pools.get(slot).filter(|_| !pool.info().transient);
            assert!(
                values.info == pool.info() && values.len == saved.map_or(0, |at| at.indices.len())
            );
            assert!(image.pools.get(slot).is_none_or(|saved| saved.values.info == pool.info()));
        }
        assert!(staged.len() == self.pools.len());

        let mut transients = Vec::new();
        for (slot, pool) in self.pools_by_name().filter(|(_, pool)| pool.info().transient) {
            let ids = pool.indices.iter().filter_map(|&index| self.entities.at(index));
            transients.push((slot, ids.collect::<Vec<_>>()));
        }
        self.entities.clone_from(&image.entities);
        self.reach = image.reach;
        self.members.clone_from(&image.members);
        self.shapes.clone_from(&image.shapes);
        for (slot, pool) in self.pools.iter_mut().enumerate() {
            let empty = PoolImage::new(pool.info());
            let saved = image.pools.get(slot).unwrap_or(&empty);
            mem::swap(&mut pool.values, &mut staged[slot]);
            let flat_len = if saved.bit == RARE { 0 } else { image.reach };
            if pool.sparse.flat.len() != flat_len {
                pool.indices.clear();
                pool.sparse = Sparse::default();
                pool.sparse.set_flat_len(flat_len);
            }
            pool.restore_rows(&saved.indices);
            (pool.bit, pool.moves, pool.rare_inserts) =
                (saved.bit, saved.moves, saved.rare_inserts);
            pool.order = if pool.packed { Order::Free } else { saved.order };
            if pool.info().transient {
                for index in pool.indices.drain(..) {
                    pool.sparse.set(index, NONE);
                    self.members.remove(index, slot, pool.bit);
                }
            }
            pool.refresh();
        }
        self.lay_out();

        let mut orphans = Vec::new();
        for (slot, ids) in transients {
            let mut lost = (slot, Vec::new(), Column::new(self.pools[slot].info()));
            let mut ids = ids.into_iter();
            let pool = &mut self.pools[slot];
            staged[slot].drain(|value| match ids.next().expect("an id for each value") {
                id if self.entities.contains(id) => {
                    pool.push(id.index, value);
                    self.members.add(id.index, slot, pool.bit);
                }
                id => {
                    lost.1.push(id);
                    lost.2.push_loose(value);
                }
            });
            let before = image.pools.get(slot).map_or(&[][..], |saved| &saved.indices);
            let kept = before.iter().copied().filter(|&index| pool.row(index).is_some());
            pool.arrange(&kept.collect::<Vec<_>>());
            orphans.push(lost);
        }
        self.restore_packs(image);
        self.forget_transient_verdicts();
        for (slot, ids, mut values) in orphans {
            let mut ids = ids.into_iter();
            values.drain(|value| orphaned(slot, ids.next().expect("an id for each value"), value));
        }
    }

    fn restore_packs(&mut self, image: &Image) {
        for chain in 0..self.chains.len() {
            let mut slots = self.chains[chain].iter().flat_map(|pack| pack.spec.slots());
            let transient = slots.any(|slot| self.pools[slot].info().transient);
            drop(slots);
            match image.chains.iter().find(|saved| same_packs(saved, &self.chains[chain])) {
                Some(saved) if !transient => copy_lens(saved, &mut self.chains[chain]),
                _ => self.fill_chain(chain),
            }
        }
    }
}

fn same_packs(a: &Chain, b: &Chain) -> bool {
    a.iter().map(|pack| &pack.spec).eq(b.iter().map(|pack| &pack.spec))
}

fn copy_lens(from: &Chain, to: &mut Chain) {
    to.iter_mut().zip(from).for_each(|(to, from)| to.len = from.len);
}
