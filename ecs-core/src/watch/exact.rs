//! The watchers' part of an exact save.
//!
//! Handles and serials mean nothing in another process, so a collector or an index is known by its
//! description, and among equals by its order of creation. A group that the loader lacks is made.

use super::collectors::{CollectorImage, CollectorState};
use super::image::{Contents, WatchImage};
use super::{GroupState, MatchIndex, StoredIndex, Watchers};
use crate::base::panics::Panics;
use crate::matcher::Expr;
use crate::matcher::trigger::print_clauses;
use crate::storage::{IdSet, Storage};
use serde::{Deserialize, Serialize};

/// Each group that a file names costs a pass over the entities, and lasts as long as the context.
const MAX_GROUPS: usize = 4096;

#[derive(Serialize, Deserialize)]
pub(crate) struct WatchExport {
    /// Each with the indices of its members, and whether it is `unclaimed`.
    groups: Vec<(Term, Vec<u32>, bool)>,
    collectors: Vec<(String, CollectorImage)>,
    indices: Vec<(String, Vec<Vec<u32>>)>,
    /// Each write's entity index and component.
    backlog: Vec<(u32, String)>,
}

/// A `WatchExport` that has been checked, for the watchers that checked it.
#[derive(Default)]
pub(crate) struct Imported {
    groups: Vec<(Expr, IdSet, bool)>,
    image: WatchImage,
    contents: Contents,
}

/// A matcher, by the names of its components.
#[derive(Serialize, Deserialize)]
enum Term {
    Has(String),
    Lacks(String),
    All(Vec<Term>),
    Any(Vec<Term>),
}

impl Term {
    fn of(matcher: &Expr) -> Self {
        match matcher {
            Expr::Has(leaf) => Self::Has(leaf.info.name.into()),
            Expr::Lacks(leaf) => Self::Lacks(leaf.info.name.into()),
            Expr::All(terms) => Self::All(terms.iter().map(Self::of).collect()),
            Expr::Any(terms) => Self::Any(terms.iter().map(Self::of).collect()),
        }
    }

    fn resolve(&self, storage: &Storage) -> Result<Expr, String> {
        let has = |name| storage.slot_named(name).map(|at| Expr::has(storage.pools()[at].info()));
        let join = |all, terms: &[Self]| {
            let terms = terms.iter().map(|term| term.resolve(storage));
            Ok(Expr::join(all, terms.collect::<Result<Vec<_>, _>>()?))
        };
        match self {
            Self::Has(name) => has(name),
            Self::Lacks(name) => Ok(has(name)?.negated()),
            Self::All(terms) => join(true, terms),
            Self::Any(terms) => join(false, terms),
        }
    }
}

/// Gives each of the loader's things what was saved under its description. Equals pair in order.
///
/// # Errors
/// The first description that one side has more often.
pub(crate) fn pair_up<Own, Saved>(
    own: impl IntoIterator<Item = (String, Own)>,
    mut saved: Vec<(String, Saved)>,
) -> Result<Vec<(String, Own, Saved)>, String> {
    let mut own = Vec::from_iter(own);
    own.sort_by(|a, b| a.0.cmp(&b.0));
    saved.sort_by(|a, b| a.0.cmp(&b.0));
    let same = own.iter().zip(&saved).take_while(|(own, saved)| own.0 == saved.0).count();
    match (own.get(same), saved.get(same)) {
        (Some((what, _)), other) if other.is_none_or(|other| *what < other.0) => {
            Err(format!("this context has {what} that the saver lacked"))
        }
        (_, Some((what, _))) => Err(format!("the saver had {what} that this context lacks")),
        _ => Ok(own.into_iter().zip(saved).map(|(own, saved)| (own.0, own.1, saved.1)).collect()),
    }
}

fn misfit(what: &str) -> String {
    format!("what it has for {what} does not fit the entities")
}

/// Refuses a watcher whose contents depend on components that no save holds.
fn check_lasting(what: &str, matcher: &Expr, storage: &Storage) -> Result<(), String> {
    let mut checked = Ok(());
    matcher.for_each_leaf(&mut |leaf| {
        if leaf.info.transient && storage.pools()[leaf.slot].len() > 0 {
            checked = Err(format!(
                "the transient `{}` decides what {what} holds; use a query in place of such a group \
                 or index, and let such a system run before the save",
                leaf.info
            ));
        }
    });
    checked
}

/// Where an index is kept.
enum Owner {
    /// A slot, and a position among its indices.
    Component(usize, usize),
    Serial(u64),
}

impl Watchers {
    /// The places of the collectors that are in use, in order of creation.
    fn described_collectors(&self) -> impl Iterator<Item = (String, usize)> {
        let orphans =
            if self.events.systems.has_ended() { self.event_collectors() } else { vec![] };
        let is_used = |(place, state): &(usize, &CollectorState)| {
            !state.weak_handle.has_ended() && !orphans.contains(place)
        };
        let mut used: Vec<_> = self.collectors.list.iter().enumerate().filter(is_used).collect();
        used.sort_unstable_by_key(|(_, state)| state.serial);
        used.into_iter().map(|(place, state)| {
            let kind = if state.for_system { "a system on" } else { "a collector of" };
            (format!("{kind} `{}`", print_clauses(&state.clauses)), place)
        })
    }

    /// The indices that have an order: those that are declared, then the others as they were made.
    fn described_indices(&self, storage: &Storage) -> Vec<(String, (Owner, Expr, &StoredIndex))> {
        let mut described = Vec::new();
        for (slot, pool) in storage.pools_by_name().filter(|(_, pool)| !pool.info().transient) {
            let declared = self.indices.of(slot).iter().enumerate();
            for (at, index) in declared.filter(|_| pool.len() > 0) {
                let what = format!("the index `{}`", index.name());
                described.push((what, (Owner::Component(slot, at), Expr::has(pool.info()), index)));
            }
        }
        let mut made: Vec<_> = self.match_indices.iter().flatten().collect();
        made.retain(|entry| !entry.weak_handle.has_ended());
        made.sort_unstable_by_key(|entry| entry.serial);
        for MatchIndex { matcher, index, serial, weak_handle: _ } in made {
            let what = format!("an index over `{matcher:?}`");
            described.push((what, (Owner::Serial(*serial), matcher.clone(), index)));
        }
        described
    }

    /// A field that is left out here must decide no order, and hold nothing that is pending.
    ///
    /// # Errors
    /// What cannot be carried.
    pub fn export(&self, storage: &Storage) -> Result<WatchExport, String> {
        let Self {
            groups,
            collectors,
            backlog,
            // `described_indices` lists these.
            indices: _,
            match_indices: _,
            // What these hold is refused.
            slots: _,
            callbacks: _,
            // These follow from the rest, or belong to the program.
            token: _,
            serial: _,
            vacant_indices: _,
            touch_logs: _,
            vacant_touch_logs: _,
            lifecycle_logs: _,
            events: _,
            monitors: _,
            of_empty: _,
            wired: _,
            wiring_changes: _,
            hears_creation: _,
            hears_destruction: _,
            layout: _,
            destructions: _,
        } = self;
        if let Some(removed) = self.removed_to_save(storage).next() {
            let info = removed.values.info();
            return Err(format!("`collect_removed` holds values of `{info}`; drain it first"));
        }
        if self.may_have_queued() {
            return Err(
                "commands of callbacks are waiting; save once they have been applied".into()
            );
        }
        if groups.len() > MAX_GROUPS {
            return Err(format!("it has more than {MAX_GROUPS} groups"));
        }
        let write = |&(id, slot): &super::backlog::Noted| {
            let info = storage.pools()[slot].info();
            let lasts = storage.entities().contains(id) && !info.transient;
            lasts.then(|| (id.index, info.name.into()))
        };
        let backlog = backlog.writes.iter().filter_map(write).collect();
        let mut export =
            WatchExport { groups: vec![], collectors: vec![], indices: vec![], backlog };

        let mut groups = Vec::from_iter(groups);
        groups.sort_unstable_by_key(|&(matcher, _)| matcher);
        for (matcher, GroupState { members, unclaimed, subscribers: _, monitor: _ }) in groups {
            check_lasting(&format!("the group of `{matcher:?}`"), matcher, storage)?;
            let members = members.values().iter().map(|id| id.index).collect();
            export.groups.push((Term::of(matcher), members, *unclaimed));
        }
        for (what, place) in self.described_collectors() {
            let state = &collectors.list[place];
            for clause in state.clauses.iter().filter(|_| !state.entities().is_empty()) {
                check_lasting(&what, &clause.gated, storage)?;
            }
            export.collectors.push((what, collectors.export(place)));
        }
        for (what, (_, matcher, index)) in self.described_indices(storage) {
            check_lasting(&what, &matcher, storage)?;
            let orders = index.orders(storage).ok_or(format!("a key of {what} has panicked"))?;
            export.indices.push((what, orders));
        }
        Ok(export)
    }

    /// Checks a file's export against these watchers, and against the `storage` that is to replace
    /// theirs. It runs the code of keys, and changes nothing.
    pub fn import(&self, storage: &Storage, export: WatchExport) -> Result<Imported, String> {
        let WatchExport { groups, collectors, indices, backlog } = export;
        let (alive, mut imported) = (storage.entities(), Imported::default());
        if groups.len() > MAX_GROUPS {
            return Err(format!("it has more than {MAX_GROUPS} groups"));
        }
        for (term, order, unclaimed) in groups {
            let matcher = term.resolve(storage)?;
            let mut ascending = order.clone();
            ascending.sort_unstable();
            if matcher.select(storage, |id| id.index) != ascending {
                return Err(misfit(&format!("the group of `{matcher:?}`")));
            }
            let mut members = IdSet::default();
            order.into_iter().filter_map(|index| alive.at(index)).for_each(|id| members.insert(id));
            imported.groups.push((matcher, members, unclaimed));
        }

        let images = &mut imported.image.collectors;
        images.resize_with(self.collectors.list.len(), CollectorImage::default);
        for (what, place, image) in pair_up(self.described_collectors(), collectors)? {
            images[place] = self.collectors.import(place, image, alive).ok_or(misfit(&what))?;
        }

        let own = self.described_indices(storage);
        for (what, (owner, matcher, index), orders) in pair_up(own, indices)? {
            let image = index.image_with_orders(storage, &matcher, &orders, index.permit());
            let (image, contents) = (image.ok_or(misfit(&what))?, &mut imported.contents);
            match owner {
                Owner::Component(slot, at) => contents.indices.push((slot, at, image)),
                Owner::Serial(serial) => contents.match_indices.push((serial, image)),
            }
        }

        for (index, name) in backlog {
            let id = alive.at(index).ok_or_else(|| misfit("callbacks"))?;
            imported.image.backlog.push((id, storage.slot_named(&name)?));
        }
        Ok(imported)
    }

    /// Follows the storage, which has become the one that `import` was given. `imported` gets the
    /// old contents.
    pub fn adopt(&mut self, storage: &mut Storage, imported: &mut Imported, panics: &mut Panics) {
        let Imported { groups, image, contents } = imported;
        self.restore_image(storage, image, true, contents, panics);
        for (matcher, members, unclaimed) in groups.drain(..) {
            let group = self.group(storage, matcher);
            (self.groups[group].members, self.groups[group].unclaimed) = (members, unclaimed);
        }
    }
}
