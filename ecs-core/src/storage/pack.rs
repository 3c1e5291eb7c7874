//! The packs that the user has declared. They move no value, since families keep every pool in
//! step. They are kept to be described, and to refuse what conflicts with them.

use super::Storage;

/// A pack as the user wrote it. Each list is sorted and free of repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct PackSpec {
    pub owned: Vec<u32>,
    /// `owned`, and those that are only looked up.
    pub required: Vec<u32>,
    pub excluded: Vec<u32>,
}

fn is_subset(part: &[u32], whole: &[u32]) -> bool {
    part.iter().all(|slot| whole.contains(slot))
}

impl PackSpec {
    /// Whether `self` can nest within `outer`.
    fn narrows(&self, outer: &Self) -> bool {
        is_subset(&outer.owned, &self.owned)
            && is_subset(&outer.required, &self.required)
            && is_subset(&outer.excluded, &self.excluded)
    }

    fn slots(&self) -> impl Iterator<Item = usize> {
        self.required.iter().chain(&self.excluded).map(|&slot| slot as usize)
    }
}

/// Packs that own the same pool, the widest first. Each is narrower than the one before.
pub(super) type Chain = Vec<PackSpec>;

impl Storage {
    /// Each pack, as it would be written, with the number of entities in it.
    pub fn packs(&self) -> impl Iterator<Item = (String, usize)> {
        self.packs.iter().flatten().map(|pack| (self.print_pack(pack), self.count_matches(pack)))
    }

    /// Counts whole families, and then corrects for each entity with an unfiled row that matters.
    fn count_matches(&self, pack: &PackSpec) -> usize {
        let fits = |has: &dyn Fn(&u32) -> bool| {
            pack.required.iter().all(has) && !pack.excluded.iter().any(has)
        };
        let slots_fit = |slots: &[u32]| fits(&|slot| slots.contains(slot));
        let families = self.families.list.iter().filter(|family| slots_fit(&family.slots));
        let mut count = families.map(|family| family.len).sum();
        for (nth, slot) in pack.slots().enumerate() {
            for index in self.pools[slot].unfiled.iter().map(|id| id.index) {
                let is_unfiled_in = |slot: usize| {
                    self.has(slot, index) && !self.pools[slot].sparse.get(index).is_filed()
                };
                if !pack.slots().take(nth).any(is_unfiled_in) {
                    let family =
                        self.filed_place(index).map(|at| self.families.slots_of(at.page()));
                    count += usize::from(fits(&|&slot| self.has(slot as usize, index)));
                    count -= usize::from(family.is_some_and(slots_fit));
                }
            }
        }
        count
    }

    pub fn is_packed(&self, slot: usize) -> bool {
        self.packs.iter().flatten().any(|pack| pack.owned.contains(&(slot as u32)))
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

    /// # Errors
    /// What stands in its way, in words.
    pub fn add_pack(&mut self, mut spec: PackSpec) -> Result<(), String> {
        for list in [&mut spec.owned, &mut spec.required, &mut spec.excluded] {
            list.sort_unstable();
            list.dedup();
        }
        assert!(!spec.owned.is_empty());
        if spec.required.iter().any(|slot| spec.excluded.contains(slot)) {
            return Err("it both requires and excludes a component; drop one".into());
        }
        let shares = |pack: &PackSpec| pack.owned.iter().any(|slot| spec.owned.contains(slot));
        let rivals = (0..self.packs.len()).filter(|&chain| self.packs[chain].iter().any(shares));
        let rivals: Vec<usize> = rivals.collect();
        for (position, &chain) in rivals.iter().enumerate() {
            for pack in &self.packs[chain] {
                if *pack == spec {
                    return Ok(());
                }
                if position > 0 || !(spec.narrows(pack) || pack.narrows(&spec)) {
                    return Err(format!(
                        "it needs the order of a pool that `{}` decides, and such packs must all nest, \
                         each naming all that the one before it names; \
                         to use a component without ordering it, name it in the matcher of `pack_matching`",
                        self.print_pack(pack)
                    ));
                }
            }
        }
        let chain = rivals.first().copied().unwrap_or(self.packs.len());
        self.packs.resize_with(self.packs.len().max(chain + 1), Chain::new);
        let depth = self.packs[chain].partition_point(|pack| spec.narrows(pack));
        self.packs[chain].insert(depth, spec);
        Ok(())
    }
}
