//! Compares the context with the model, by reading alone.

use crate::components::*;
use crate::episode::{Episode, Size, condition};
use crate::kinds::{MAIN, MAIN_KINDS, Mask, kind, kinds_in};
use crate::ledger::{self, Key};
use crate::logic::Condition;
use crate::ops::{INDEX_KEYS, index_keys};
use crate::queries::{QUERIES, Style};
use crate::reference::Pack;
use ecs_core::Error;
use fastrand::Rng;
use std::fmt::Debug;

/// `expected` is in ascending order.
#[track_caller]
pub fn same_set(real: &[GameEntity], expected: &[GameEntity], what: &dyn Debug) {
    let mut real = real.to_vec();
    real.sort_unstable();
    assert_eq!(real, expected, "the entities of {what:?} differ");
}

#[track_caller]
fn check_single(real: Result<Option<GameEntity>, Error>, all: &[GameEntity]) {
    assert_eq!(real.ok(), (all.len() < 2).then(|| all.first().copied()));
}

impl Episode<'_> {
    /// The components that an entity may have been given.
    pub fn possible_kinds(&self) -> Mask {
        self.plan.kinds | ((1 << MAIN_KINDS) - 1)
    }

    /// After each step. What takes a pass over all entities is left out of most steps of a large world.
    pub fn check(&self, reader: &mut Rng) {
        if self.plan.size == Size::Small || reader.u32(..24) == 0 {
            self.check_everything(reader);
        } else {
            self.check_watchers();
        }
    }

    pub fn check_everything(&self, reader: &mut Rng) {
        self.check_entities(reader);
        self.check_watchers();
        self.check_indices();
        self.check_spatial_indices();
        self.check_layout();
        self.check_hierarchy();
        let own = self.plan.queries[reader.usize(..self.plan.queries.len())];
        for query in [&QUERIES[own], &QUERIES[reader.usize(..QUERIES.len())]] {
            let filter = query.filter(|| condition(reader, self.plan.kinds, 2));
            let style = reader.choice(Style::READING).expect("there are styles");
            let visits = (query.read)(&self.game, &filter, *style);
            query.check(&self.model, &filter, &visits, *style);
        }
    }

    fn check_entities(&self, reader: &mut Rng) {
        let Self { game, model, .. } = self;
        let asked = condition(reader, self.plan.kinds, 2);
        let matcher = asked.matcher();
        let kinds: Vec<_> = kinds_in(model.used).map(|number| (number, kind(number))).collect();
        for row in model.rows.iter().flatten() {
            assert_eq!(game.contains(row.id), row.alive, "whether {:?} is alive", row.id);
            let Some(entity) = game.try_entity(row.id) else { continue };
            for &(number, kind) in &kinds {
                assert_eq!((kind.read)(entity), row.get(number), "{} of {:?}", kind.name, row.id);
            }
            assert_eq!(entity.matches(&matcher), asked.holds(row.has), "{asked:?} on {entity:?}");
        }
        assert_eq!(game.entities(matcher), model.matching(&asked), "the entities of {asked:?}");

        let king = game.king_entity().zip(game.try_king().map(King::get));
        assert_eq!(king, model.holders(King::KIND).next());

        let saved: isize = self.snapshots.iter().map(|saved| saved.counted).sum();
        let expected = model.counted(Mask::MAX) + saved + self.handles.counted();
        assert_eq!(ledger::live_values(), expected, "values in existence");
    }

    fn check_watchers(&self) {
        let Self { game, model, handles, .. } = self;
        assert_eq!((game.len(), game.is_empty()), (model.len, model.len == 0));
        assert_eq!(game.skipped_commands(), model.skipped_commands, "skipped commands");
        for (group, (condition, members)) in handles.groups.iter().zip(&model.groups) {
            assert_eq!(group.entities(game), members, "the group of {condition:?}");
            check_single(group.single(game), members);
            let probe = model.rows.get(self.trace.len() % model.rows.len().max(1));
            if let Some(Some(row)) = probe {
                assert_eq!(group.contains(game, row.id), condition.admits(model.has(row.id)));
            }
        }
        for (number, collector) in &handles.collectors {
            let expected = &model.collectors[number];
            assert_eq!(collector.entities(game), expected.order, "{:?}", expected.clauses);
        }
        for (number, reader) in &handles.readers {
            let expected = &model.messages.readers[number].messages;
            assert_eq!(&reader.unread(game), expected, "the messages of reader {number}");
        }
    }

    fn check_hierarchy(&self) {
        let Self { game, model, .. } = self;
        let mut parents_first = Vec::new();
        for id in model.rows.iter().flatten().map(|row| row.id) {
            let children = model.children(id);
            assert_eq!(game.children_of(id).collect::<Vec<_>>(), children, "under {id:?}");
            assert!(game.children_of(id).rev().eq(children.iter().rev().copied()), "under {id:?}");
            assert!(game.ancestors_of(id).eq(model.ancestors(id)), "the ancestors of {id:?}");
            if model.parent(id).is_none() && !children.is_empty() {
                parents_first.extend(model.subtree(id));
            }
        }
        assert_eq!(game.parents_first().collect::<Vec<_>>(), parents_first);
    }

    pub fn check_indices(&self) {
        let Self { game, model, .. } = self;
        let by_key = |kind| {
            let mut buckets = vec![Vec::new(); KEYS as usize];
            model.holders(kind).for_each(|(id, n)| buckets[(n % KEYS) as usize].push(id));
            (0..).zip(buckets)
        };
        if model.used >> Label::KIND & 1 == 1 {
            let mut codes = [None; LABELS as usize];
            model.holders(Label::KIND).for_each(|(id, n)| codes[(n % LABELS) as usize] = Some(id));
            for (code, holder) in (0..).zip(codes) {
                assert_eq!(game.entity_with_label_code(&Key::new(code)), holder, "code {code}");
            }
            for (key, ids) in by_key(Label::KIND) {
                same_set(game.entities_with_label_shelf(&Key::new(key)), &ids, &("shelf", key));
            }
        }
        if model.used >> Owner::KIND & 1 == 1 {
            for (key, ids) in by_key(Owner::KIND) {
                same_set(game.entities_with_owner(&owner_key(key)), &ids, &("owner", key));
            }
        }
        if model.used >> Patch::KIND & 1 == 1 {
            for (key, ids) in by_key(Patch::KIND) {
                same_set(game.entities_with_patch(&Patch(key)), &ids, &("patch", key));
            }
        }
        if model.used >> Team::KIND & 1 == 1 {
            let (from, mut in_range) = (self.trace.len() as u32 % KEYS, Vec::new());
            for (key, ids) in by_key(Team::KIND) {
                let real = game.entities_with_team(&Key::new(key));
                same_set(real, &ids, &("team", key));
                in_range.extend(real.iter().copied().filter(|_| (from..from + 3).contains(&key)));
            }
            let range = Key::new(from)..Key::new(from + 3);
            assert_eq!(game.entities_with_team_in(range).collect::<Vec<_>>(), in_range);
        }
        for (number, index) in &self.handles.indices {
            let (condition, several) = &model.indices[number];
            let mut buckets = vec![Vec::new(); INDEX_KEYS as usize];
            for row in model.living().filter(|row| condition.holds(row.has)) {
                for key in index_keys(condition.names(), *several, |kind| row.get(kind)) {
                    let bucket = &mut buckets[key as usize];
                    bucket.extend((bucket.last() != Some(&row.id)).then_some(row.id));
                }
            }
            for (key, ids) in (0..).zip(buckets) {
                same_set(index.get(game, &Key::new(key)), &ids, &(condition, key));
                check_single(index.single(game, &Key::new(key)), &ids);
            }
        }
    }

    fn check_layout(&self) {
        let Self { game, model, .. } = self;
        for (&number, order) in &model.sorted {
            assert_eq!(&(MAIN[number].pool)(game), order, "the sorted {}", kind(number).name);
        }
        if model.packs.is_empty() {
            return;
        }
        let mut counts: Vec<_> = game.describe().packs.iter().map(|pack| pack.entities).collect();
        let members =
            |pack: &Pack| model.matching(&Condition::of(pack.required, pack.excluded)).len();
        let mut expected: Vec<_> = model.packs.iter().map(members).collect();
        counts.sort_unstable();
        expected.sort_unstable();
        assert_eq!(counts, expected, "the sizes of {:?}", model.packs);
    }

    /// Every order that can be read, for comparison with another run.
    pub fn orders(&self) -> Vec<Vec<GameEntity>> {
        let Self { game, handles, .. } = self;
        let mut orders: Vec<_> = MAIN.iter().map(|main| (main.pool)(game)).collect();
        orders.push(game.parents_first().collect());
        for query in QUERIES {
            let visits = (query.read)(game, &Condition::ANYTHING, Style::ForEach);
            orders.push(visits.iter().map(|visit| visit.id).collect());
        }
        orders.extend(handles.groups.iter().map(|group| group.entities(game).to_vec()));
        orders.extend(handles.collectors.values().map(|collector| collector.entities(game).into()));
        for key in 0..INDEX_KEYS {
            orders.push(game.entities_with_label_shelf(&Key::new(key)).into());
            orders.push(game.entities_with_owner(&owner_key(key)).into());
            orders.push(game.entities_with_patch(&Patch(key)).into());
            orders.push(game.entities_with_team(&Key::new(key)).into());
            let indices = handles.indices.values();
            orders.extend(indices.map(|index| index.get(game, &Key::new(key)).into()));
        }
        orders
    }
}
