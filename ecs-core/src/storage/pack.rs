//! Packs: pools that the write path keeps in step.
//!
//! The entities that match a pack fill the first `len` rows of every pool that it owns, in the
//! same order. Packs that own the same pool form a chain, each narrower than the one before, so
//! that their rows nest.

use super::Storage;
use super::mask::{Mask, Word};
use super::pool::Order;
use crate::Error;

/// A pack as the user wrote it. Each list is sorted and free of repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PackSpec {
    pub owned: Vec<u32>,
    /// `owned`, and those that are only looked up.
    pub required: Vec<u32>,
    pub excluded: Vec<u32>,
}

pub(super) fn is_subset(part: &[u32], whole: &[u32]) -> bool {
    part.iter().all(|slot| whole.contains(slot))
}

impl PackSpec {
    /// Whether `self` can nest within `outer`.
    fn narrows(&self, outer: &Self) -> bool {
        is_subset(&outer.owned, &self.owned)
            && is_subset(&outer.required, &self.required)
            && is_subset(&outer.excluded, &self.excluded)
    }

    pub(super) fn slots(&self) -> impl Iterator<Item = usize> {
        self.required.iter().chain(&self.excluded).map(|&slot| slot as usize)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Pack {
    pub spec: PackSpec,
    pub len: usize,
    pub mask: Mask,
}

/// Nested packs, the widest first.
pub(super) type Chain = Vec<Pack>;

/// What an entity is about to lose.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Going {
    Nothing,
    Component,
    Entity,
}

impl Storage {
    /// Each pack, as it would be written, with the number of entities in it.
    pub fn packs(&self) -> impl Iterator<Item = (String, usize)> {
        self.chains.iter().flatten().map(|pack| (self.print_pack(&pack.spec), pack.len))
    }

    pub fn print_pack(&self, spec: &PackSpec) -> String {
        let (mut owned, mut others) = (Vec::new(), Vec::new());
        for (slot, pool) in self.pools_by_name() {
            let (slot, name) = (slot as u32, pool.info().type_name);
            if spec.owned.contains(&slot) {
                owned.push(name);
            } else if spec.required.contains(&slot) {
                others.push(name.to_owned());
            }
            if spec.excluded.contains(&slot) {
                others.push(format!("!{name}"));
            }
        }
        let matching = if others.is_empty() { "" } else { " matching " };
        format!("({}){matching}{}", owned.join(", "), others.join(" & "))
    }

    pub fn add_pack(&mut self, mut spec: PackSpec) -> Result<(), Error> {
        for list in [&mut spec.owned, &mut spec.required, &mut spec.excluded] {
            list.sort_unstable();
            list.dedup();
        }
        let conflict =
            |reason: String| Error::PackConflict { pack: self.print_pack(&spec), reason };
        assert!(!spec.owned.is_empty());
        if spec.required.iter().any(|slot| spec.excluded.contains(slot)) {
            return Err(conflict("it both requires and excludes a component; drop one".into()));
        }
        let shares = |pack: &Pack| pack.spec.owned.iter().any(|slot| spec.owned.contains(slot));
        let rivals = (0..self.chains.len()).filter(|&chain| self.chains[chain].iter().any(shares));
        let rivals: Vec<usize> = rivals.collect();
        for (position, &chain) in rivals.iter().enumerate() {
            for pack in &self.chains[chain] {
                if pack.spec == spec {
                    return Ok(());
                }
                if position > 0 || !(spec.narrows(&pack.spec) || pack.spec.narrows(&spec)) {
                    return Err(conflict(format!(
                        "it needs the order of a pool that `{}` decides, and such packs must all nest, \
                         each naming all that the one before it names; \
                         to use a component without ordering it, name it in the matcher of `pack_matching`",
                        self.print_pack(&pack.spec)
                    )));
                }
            }
        }
        let chain = rivals.first().copied().unwrap_or(self.chains.len());
        self.chains.resize_with(self.chains.len().max(chain + 1), Chain::new);
        for slot in spec.slots() {
            let pool = &mut self.pools[slot];
            if !pool.chains.contains(&chain) {
                pool.chains.push(chain);
            }
            if spec.owned.contains(&(slot as u32)) {
                (pool.packed, pool.order) = (true, Order::Free);
            }
            self.refresh(slot);
        }
        let depth = self.chains[chain].partition_point(|pack| spec.narrows(&pack.spec));
        let mask = self.mask_of(&spec.required, &spec.excluded);
        self.chains[chain].insert(depth, Pack { spec, len: 0, mask });
        self.fill_chain(chain);
        Ok(())
    }

    /// Packs a chain from scratch. Entities that are already in place stay there.
    pub(super) fn fill_chain(&mut self, chain: usize) {
        self.chains[chain].iter_mut().for_each(|pack| pack.len = 0);
        let owned = self.chains[chain][0].spec.owned.iter().map(|&slot| &self.pools[slot as usize]);
        let lead = owned.min_by_key(|pool| (pool.len(), pool.rank)).expect("a pack owns a pool");
        for index in lead.indices.clone() {
            let wanted = self.packs_that_fit(chain, index, self.word(index), None);
            self.settle(chain, index, wanted, |_| false);
        }
    }

    /// Moves an entity into or out of the packs that name `slot`: after it has gained that
    /// component, or before it loses it.
    #[inline]
    pub(super) fn repack(&mut self, slot: usize, index: u32, going: Going) {
        if !self.pools[slot].chains.is_empty() {
            self.repack_chains(slot, index, going);
        }
    }

    fn repack_chains(&mut self, slot: usize, index: u32, going: Going) {
        let ((with, without), own) = (self.words_around(slot, index), slot as u32);
        for at in 0..self.pools[slot].chains.len() {
            let chain = self.pools[slot].chains[at];
            let (word, lost) = match going {
                Going::Nothing => (with, None),
                Going::Component => (without, Some(own)),
                // Once for each chain: whoever is in it has its first component.
                Going::Entity if self.chains[chain][0].spec.owned[0] == own => {
                    self.settle(chain, index, 0, |_| true);
                    continue;
                }
                Going::Entity => continue,
            };
            let wanted = self.packs_that_fit(chain, index, word, lost);
            self.settle(chain, index, wanted, |slot| Some(slot) == lost);
        }
    }

    /// How many of a chain's packs an entity belongs in, once it has lost `lost`.
    #[inline(always)]
    fn packs_that_fit(&self, chain: usize, index: u32, word: Word, lost: Option<u32>) -> usize {
        let fits = |Pack { spec, mask, .. }: &&Pack| {
            mask.test(word)
                .unwrap_or_else(|| self.ask_pools(&spec.required, &spec.excluded, index, lost))
        };
        self.chains[chain].iter().take_while(fits).count()
    }

    /// Puts an entity in the first `wanted` packs of a chain. `leaves` says which pools it is
    /// about to be removed from.
    #[inline]
    fn settle(&mut self, chain: usize, index: u32, wanted: usize, leaves: impl Fn(u32) -> bool) {
        let (packs, pools) = (self.chains[chain].as_mut_slice(), self.pools.as_mut_slice());
        let Some(row) = pools[packs[0].spec.owned[0] as usize].row(index) else { return };
        let mut depth = packs.iter().take_while(|pack| row < pack.len).count();
        while depth < wanted {
            let pack = &mut packs[depth];
            for &slot in &pack.spec.owned {
                let pool = &mut pools[slot as usize];
                pool.swap(pool.sparse.get(index) as usize, pack.len);
            }
            pack.len += 1;
            depth += 1;
        }
        while depth > wanted {
            depth -= 1;
            let pack = &mut packs[depth];
            pack.len -= 1;
            for &slot in &pack.spec.owned {
                let pool = &mut pools[slot as usize];
                // If the pack ends the pool, the removal is about to make this very exchange.
                if !(depth == 0 && pack.len + 1 == pool.len() && leaves(slot)) {
                    pool.swap(pool.sparse.get(index) as usize, pack.len);
                }
            }
        }
    }
}
