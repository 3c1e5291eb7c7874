//! When unfiled rows are filed, and in which families.
//!
//! Filing changes the order of later loops. So it happens only at calls that change the state, and
//! only counts decide it, all of which a snapshot holds.

use super::Storage;
use super::churn::window_len;
use super::component::Access;
use super::family::MIN_FAMILY;
use super::id_slices::{SHORTEST_RUN, same_entities};
use super::members::RARE;
use super::moves::Vacated;
use super::signatures::Signatures;
use super::sparse::NONE;
use crate::base::id::RawId;
use std::cell::Cell;
use std::mem;

/// An entity that gets no family for all its stable components may get one for those that at least
/// one in this many entities has.
const WIDESPREAD: usize = 16;
/// A new entity is expected in a pool that has at least one in this many of the most unfiled rows
/// that any pool has.
const USUAL_IN_NEW: usize = 16;
/// What filing one row counts towards the window, so that windows end even if no query writes.
const VISITS_PER_FILED_ROW: u64 = 4;

/// The counts that say when to file.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Schedule {
    /// The unfiled rows that stable pools have gained since the last filing.
    pub added: u64,
    /// A writing query files if `added` is above this, which grows with the rows that the last
    /// filing had to leave. So looking at those again costs a constant for each new row.
    due: u64,
    /// Creating an entity files if `added` is above this.
    overdue: u64,
    /// The rows that writing queries have visited in this window, and how many end it.
    pub visited: Cell<u64>,
    window: u64,
}

impl Schedule {
    fn after_filing(left: usize, pools_in_use: usize, entities: usize) -> Self {
        let due = (left / 2 + pools_in_use / 8) as u64;
        let overdue = due + (entities / 4).clamp(32, 2048) as u64;
        Self { added: 0, due, overdue, visited: Cell::new(0), window: window_len(entities) }
    }

    /// Whether counting can go on from these counts, which come from a file.
    #[cfg(feature = "serde")]
    pub fn is_possible(&self) -> bool {
        let Self { added, due, overdue, visited, window } = self;
        [*added, *due, *overdue, visited.get(), *window].iter().all(|&count| count < 1 << 60)
    }
}

impl Default for Schedule {
    fn default() -> Self {
        Self::after_filing(0, 0, 0)
    }
}

/// The entities of one filing that have the same signature.
struct Class {
    signature: u32,
    count: usize,
    /// `NONE` if they stay as they are.
    family: u32,
    /// Where its next entity goes in `Census::sorted`.
    next: usize,
}

/// The memory of a filing, which is kept for the next. In between, only `signatures` means
/// something, `seen` is all zero, and `class_by_signature` and `vacated` are all `NONE`.
#[derive(Default)]
pub(super) struct Census {
    pub signatures: Signatures,
    /// How many pools count.
    pools_in_use: usize,
    /// The pools whose unfiled rows are looked at, by name. One that repeats another may be left out.
    sources: Vec<u32>,
    /// A bit for each entity index.
    seen: Vec<u64>,
    /// Each entity, with its class and the pool in which it was found.
    found: Vec<(RawId, u32, u32)>,
    /// In the order of their first entities.
    classes: Vec<Class>,
    class_by_signature: Vec<u32>,
    /// False if none of `found` has a family.
    any_filed: bool,
    /// The entities that get a family, class by class.
    sorted: Vec<RawId>,
    pub vacated: Vec<Vacated>,
}

impl Census {
    /// The class of the entities with this signature, made if this is the first.
    #[inline]
    fn class_of(&mut self, signature: u32) -> u32 {
        if self.class_by_signature.len() < self.signatures.len() {
            self.class_by_signature.resize(self.signatures.len(), NONE);
        }
        let class = &mut self.class_by_signature[signature as usize];
        if *class == NONE {
            *class = self.classes.len() as u32;
            self.classes.push(Class { signature, count: 0, family: NONE, next: 0 });
        }
        *class
    }

    /// Lists each entity that has an unfiled row in one of `sources`.
    fn find(&mut self, storage: &Storage) {
        let (seen, found) = (&mut self.seen[..], &mut self.found);
        let ids_in = |slot: u32| &storage.pools[slot as usize].unfiled[..];
        // Entities of one kind that were made in a row are listed alike by all their pools.
        let repeats = |a, b| ids_in(a).len() >= SHORTEST_RUN && same_entities(ids_in(a), ids_in(b));
        self.sources.dedup_by(|a, b| repeats(*a, *b));
        if let [slot] = self.sources[..] {
            return found.extend(ids_in(slot).iter().map(|&id| (id, NONE, slot)));
        }
        for &slot in &self.sources {
            for &id in ids_in(slot) {
                let (seen, bit) = (&mut seen[id.index as usize / 64], 1 << (id.index % 64));
                if *seen & bit == 0 {
                    *seen |= bit;
                    found.push((id, NONE, slot));
                }
            }
        }
        if found.len() > seen.len() / 8 {
            seen.fill(0);
        } else {
            found.iter().for_each(|(id, ..)| seen[id.index as usize / 64] = 0);
        }
    }

    /// Finds each entity with an unfiled row in a pool that counts, and puts it in a class. Unless
    /// `refile`, it leaves out those that have a family.
    fn take(&mut self, storage: &Storage, least: usize, refile: bool) {
        self.sources.clear();
        self.found.clear();
        self.classes.clear();
        self.signatures.forget_if_many();
        self.pools_in_use = 0;
        self.seen.resize(storage.reach.div_ceil(64), 0);
        let (mut counted, mut rows, mut others_are_filed) = (u64::from(RARE.mask), 0, false);
        for (slot, pool) in storage.pools_by_name() {
            if pool.is_filed_from(least) {
                self.pools_in_use += 1;
                counted |= pool.word_bit;
                rows += pool.unfiled.len();
                self.sources.extend((!pool.unfiled.is_empty()).then_some(slot as u32));
            } else {
                others_are_filed |= pool.values.filed > 0;
            }
        }
        self.find(storage);
        let mut found = mem::take(&mut self.found);
        if !refile {
            found.retain(|(id, ..)| storage.filed_place(id.index).is_none());
        }
        let (wide, mut last) = (storage.members.exceed_a_word(), (0, NONE));
        for (id, class, _) in &mut found {
            let word = storage.members.bits.word(id.index) & counted;
            if wide || word & u64::from(RARE.mask) != 0 {
                let signature = self.signatures.of_entity(storage, id.index, least);
                last = (0, self.class_of(signature));
            } else if word != last.0 {
                let signature = self.signatures.of_word(storage, id.index, least, word);
                last = (word, self.class_of(signature));
            }
            *class = last.1;
            self.classes[last.1 as usize].count += 1;
        }
        self.found = found;
        let mut values = 0;
        for class in &self.classes {
            self.class_by_signature[class.signature as usize] = NONE;
            values += class.count * self.signatures.slots(class.signature).len();
        }
        // If all their values that count are among the unfiled rows, then none of those is in a page.
        self.any_filed = refile && (others_are_filed || values != rows);
    }
}

impl Storage {
    /// Comes before a query that writes, and has this `access`.
    #[inline(always)]
    pub fn file_if_due(&mut self, access: &Access) {
        let schedule = &self.schedule;
        if schedule.added > schedule.due || schedule.visited.get() > schedule.window {
            self.file(access);
        }
    }

    /// Comes before entities are created, so that few are ever unfiled.
    #[inline(always)]
    pub fn file_if_overdue(&mut self) {
        if self.schedule.added > self.schedule.overdue {
            self.file(&Access::NONE);
        }
    }

    /// Counts the rows of a query that writes. Only one thread may do so at a time.
    #[inline(always)]
    pub fn count_visits(&self, rows: usize) {
        self.schedule.visited.set(self.schedule.visited.get() + rows as u64);
    }

    #[cold]
    #[inline(never)]
    fn file(&mut self, access: &Access) {
        self.schedule.window = window_len(self.entities.len());
        if self.schedule.visited.get() > self.schedule.window {
            self.end_window();
        }
        if self.schedule.added <= self.schedule.due {
            return;
        }
        for slot in 0..self.pools.len() {
            self.check_newcomer(slot, access);
            self.check_churn(slot);
        }
        if self.is_worth_prefetching() {
            self.guess_likely_new_word();
        }
        let mut census = mem::take(&mut self.census);
        let widespread = self.entities.len() / WIDESPREAD;
        let is_all_filed = self.file_by(&mut census, MIN_FAMILY, true);
        let (in_use, mut left) = (census.pools_in_use, 0);
        if !is_all_filed {
            if widespread > MIN_FAMILY {
                self.file_by(&mut census, widespread, false);
            }
            let pools = self.pools.iter().filter(|pool| pool.is_filed_from(MIN_FAMILY));
            left = pools.map(|pool| pool.unfiled.len()).sum();
        }
        // What a filing of a whole world needed is not needed for a frame's.
        if census.found.capacity() <= 4096.max(self.entities.len() / 2) {
            self.census = census;
        }
        let visited = self.schedule.visited.get() + self.schedule.added * VISITS_PER_FILED_ROW;
        self.schedule = Schedule::after_filing(left, in_use, self.entities.len());
        self.schedule.visited.set(visited);
    }

    fn guess_likely_new_word(&mut self) {
        let stable = self.pools.iter().filter(|pool| pool.churn.is_stable());
        let most = stable.clone().map(|pool| pool.unfiled.len()).max().unwrap_or(0);
        let usual = stable.filter(|pool| pool.unfiled.len() > most / USUAL_IN_NEW);
        self.likely_new_word = usual.fold(0, |word, pool| word | pool.word_bit);
    }

    /// Files entities by those of their stable components that have `least` holders. Says whether
    /// each of them got a family.
    fn file_by(&mut self, census: &mut Census, least: usize, refile: bool) -> bool {
        census.take(self, least, refile);
        let Census { found, classes, signatures, sorted, vacated, any_filed, .. } = census;
        let mut total = 0;
        for class in classes.iter_mut() {
            let slots = signatures.slots(class.signature);
            let family = match class.count {
                ..MIN_FAMILY => self.families.find(slots),
                _ => self.families.find_or_add(slots),
            };
            (class.family, class.next) = (family.unwrap_or(NONE), total);
            total += family.map_or(0, |_| class.count);
        }
        sorted.clear();
        sorted.extend(found.iter().take(total).map(|found| found.0));
        if let ([only], false) = (&mut classes[..], *any_filed) {
            only.next = total;
        } else {
            for &(id, class, source) in found.iter() {
                let class = &mut classes[class as usize];
                if class.family != NONE {
                    sorted[class.next] = id;
                    class.next += 1;
                    if *any_filed && let Some(place) = self.filed_place(id.index) {
                        self.unfile_entity(place);
                        self.pools[source as usize].churn.count_change_of_family();
                    }
                }
            }
        }
        classes.retain(|class| class.family != NONE);
        classes.iter().for_each(|class| self.reserve_members(class.family, class.count));
        vacated.resize(self.pools.len(), Vacated::NONE);
        // SAFETY: the census finds an entity once and puts it in a class whose components it has.
        // None of them is filed any more, no two classes share a family, and each has room. Nothing
        // here panics before every pool has dropped its vacated rows.
        unsafe {
            for class in classes.iter() {
                self.file_in(class.family, &sorted[class.next - class.count..class.next], vacated);
            }
            for &slot in classes.iter().flat_map(|class| signatures.slots(class.signature)) {
                let rows = mem::replace(&mut vacated[slot as usize], Vacated::NONE);
                self.pools[slot as usize].drop_vacated_rows(rows);
            }
        }
        total == found.len()
    }
}
