//! Relations, requirements, bundles, variants and prefabs, against a model of their own.
//!
//! The model keeps plain values and works out each rule by brute force. The context has callbacks
//! that check the promises in the middle of every operation, and that panic at planted moments.

#[cfg(feature = "serde")]
mod deltas;
mod prefabs;

use ecs_codegen_tests::support::setting;
use ecs_core::prelude::*;
use ecs_core::{Bundle, Error};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

context!(Town);
type Id = TownEntity;

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[context(Town)]
        $item
    )*};
}

components! {
    struct Target(#[relation] Id);
    struct OwnedBy(#[relation(on_destroy = destroy)] Id);
    struct Spouse(#[relation] #[primary_index] Id);
    struct Bag { #[relation] held: Option<Id>, #[relation(acyclic)] items: Vec<Id> }
    #[component(primary_index(a, b, symmetric))]
    struct Road { #[relation(on_destroy = destroy)] a: Id, #[relation(on_destroy = destroy)] b: Id }
    #[component(variants, requires(Legs))]
    enum Brain { Idle, Flee(#[relation] Option<Id>), Chase { #[relation] prey: Id } }
    #[derive(Default)]
    #[component(requires(Speed))]
    struct Legs(u8);
    #[derive(Default)]
    struct Speed(u8);
    struct Friend(TownEntity);
}

#[derive(Bundle)]
#[context(Town)]
struct Hunter {
    brain: Brain,
    rest: (Speed, Target),
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Row {
    target: Option<Target>,
    owned_by: Option<OwnedBy>,
    spouse: Option<Spouse>,
    bag: Option<Bag>,
    road: Option<Road>,
    brain: Option<Brain>,
    legs: Option<Legs>,
    speed: Option<Speed>,
    friend: Option<Friend>,
}

impl Row {
    fn read(entity: TownEntityRef<'_>) -> Self {
        Self {
            target: entity.get().cloned(),
            owned_by: entity.get().cloned(),
            spouse: entity.get().cloned(),
            bag: entity.get().cloned(),
            road: entity.get().cloned(),
            brain: entity.get().cloned(),
            legs: entity.get().cloned(),
            speed: entity.get().cloned(),
            friend: entity.get().cloned(),
        }
    }

    fn owners(&self) -> impl Iterator<Item = Id> {
        let ends = self.road.iter().flat_map(|road| [road.a, road.b]);
        self.owned_by.iter().map(|owner| owner.0).chain(ends)
    }

    fn brain_target(&self) -> Option<Id> {
        match self.brain {
            Some(Brain::Flee(from)) => from,
            Some(Brain::Chase { prey }) => Some(prey),
            _ => None,
        }
    }

    fn targets(&self) -> Vec<Id> {
        let single = [self.target.as_ref().map(|it| it.0), self.spouse.as_ref().map(|it| it.0)];
        let bag = self.bag.iter().flat_map(|bag| bag.items.iter().copied().chain(bag.held));
        single
            .into_iter()
            .flatten()
            .chain(bag)
            .chain(self.owners())
            .chain(self.brain_target())
            .collect()
    }

    fn meets_requirements(&self) -> bool {
        self.brain.is_some() <= self.legs.is_some() && self.legs.is_some() <= self.speed.is_some()
    }

    fn add_required(&mut self) {
        self.brain.is_some().then(|| self.legs.get_or_insert_default());
        self.legs.is_some().then(|| self.speed.get_or_insert_default());
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Model(BTreeMap<Id, Row>);

impl Model {
    fn read(town: &TownContext) -> Self {
        let ids = town.entities(TownMatcher::all_of([]));
        Self(ids.into_iter().map(|id| (id, Row::read(town.entity(id)))).collect())
    }

    fn is_valid(&self) -> bool {
        let (mut spouses, mut roads) = (BTreeSet::new(), BTreeSet::new());
        self.0.iter().all(|(&id, row)| {
            row.targets().iter().all(|target| self.0.contains_key(target))
                && row.meets_requirements()
                && row.spouse.iter().all(|spouse| spouses.insert(spouse.0))
                && row.road.iter().all(|road| roads.insert(BTreeSet::from([road.a, road.b])))
                && !self.is_in_own_bag(id)
        })
    }

    fn is_in_own_bag(&self, id: Id) -> bool {
        let inside =
            |id| self.0.get(&id).into_iter().flat_map(|row| &row.bag).flat_map(|bag| &bag.items);
        let mut reached = BTreeSet::from_iter(inside(id));
        for _ in 0..self.0.len() {
            reached.extend(reached.clone().into_iter().flat_map(|&id| inside(id)));
        }
        reached.contains(&id)
    }

    /// Makes the change unless it would break a rule, and says whether it did.
    fn try_change(&mut self, id: Id, change: impl FnOnce(&mut Row)) -> bool {
        let mut changed = self.clone();
        change(changed.0.entry(id).or_default());
        changed.is_valid().then(|| *self = changed).is_some()
    }

    fn destroy(&mut self, id: Id) {
        let mut dead = BTreeSet::from([id]);
        for _ in 0..self.0.len() {
            let doomed = self.0.iter().filter(|(_, row)| row.owners().any(|id| dead.contains(&id)));
            dead.extend(Vec::from_iter(doomed.map(|(&id, _)| id)));
        }
        self.0.retain(|id, _| !dead.contains(id));
        for row in self.0.values_mut() {
            row.target.take_if(|it| dead.contains(&it.0));
            row.spouse.take_if(|it| dead.contains(&it.0));
            row.brain.take_if(|it| matches!(it, Brain::Chase { prey } if dead.contains(prey)));
            if let Some(Brain::Flee(from)) = &mut row.brain {
                from.take_if(|id| dead.contains(id));
            }
            if let Some(bag) = &mut row.bag {
                bag.held.take_if(|id| dead.contains(id));
                bag.items.retain(|id| !dead.contains(id));
            }
        }
    }

    fn select(&self, test: impl Fn(&Row) -> bool) -> Vec<Id> {
        self.0.iter().filter(|(_, row)| test(row)).map(|(&id, _)| id).collect()
    }
}

fn sorted(ids: &[Id]) -> Vec<Id> {
    let mut ids = ids.to_vec();
    ids.sort();
    ids
}

struct Planted;

struct Run {
    town: TownContext,
    model: Model,
    random: fastrand::Rng,
    /// The living, and some of the dead.
    ids: Vec<Id>,
    /// How many more callbacks run before one panics.
    fuse: Arc<AtomicI32>,
    past: Option<(Snapshot<TownContext>, Model)>,
    prefab: Option<prefabs::Kept>,
    /// How many spawns have made several entities.
    spawns: usize,
}

impl Run {
    fn new(seed: u64) -> Self {
        let (mut town, fuse) = (TownContext::new(), Arc::new(AtomicI32::new(-1)));
        let matchers = [
            TownMatcher::brain_flee(),
            TownMatcher::brain(),
            TownMatcher::speed(),
            TownMatcher::bag(),
            TownMatcher::owned_by(),
            TownMatcher::target(),
        ];
        for (position, matcher) in
            matchers.into_iter().enumerate().filter(|_| !seed.is_multiple_of(3))
        {
            let fuse = Arc::clone(&fuse);
            town.get_group(matcher).subscribe(&mut town, move |event| {
                let row = Row::read(event.entity());
                assert!(row.meets_requirements(), "{row:?}");
                assert!(
                    row.targets().into_iter().all(|id| event.try_entity(id).is_some()),
                    "{row:?}"
                );
                if position == 0 && event.change() != GroupChange::Removed {
                    assert!(event.entity().is_brain_flee(), "{row:?}");
                }
                if fuse.fetch_sub(1, Relaxed) == 0 {
                    resume_unwind(Box::new(Planted));
                }
            });
        }
        let ids = vec![town.create_entity().id()];
        let model = Model::read(&town);
        let random = fastrand::Rng::with_seed(seed);
        Self { town, model, random, ids, fuse, past: None, prefab: None, spawns: 0 }
    }

    fn any_id(&mut self) -> Id {
        self.ids[self.random.usize(..self.ids.len())]
    }

    fn any_brain(&mut self) -> Brain {
        match self.random.u8(..4) {
            0 => Brain::Idle,
            1 => Brain::Chase { prey: self.any_id() },
            _ => Brain::Flee(Some(self.any_id())),
        }
    }

    /// Writes a value, at once or by a command, or removes one.
    fn write<T: Component<Town> + Clone>(
        &mut self,
        id: Id,
        value: T,
        field: fn(&mut Row) -> &mut Option<T>,
    ) {
        let (route, copy) = (self.random.u8(..4), value.clone());
        if route == 0 {
            let had = field(&mut self.model.0[&id].clone()).is_some();
            let removed = had && self.model.try_change(id, |row| *field(row) = None);
            return assert_eq!(self.town.entity_mut(id).try_remove::<T>().is_ok(), removed);
        }
        let allowed = self.model.try_change(id, |row| {
            *field(row) = Some(copy);
            row.add_required();
        });
        let written = if route == 1 {
            let mut commands = Commands::new();
            let applied = self.town.try_apply(commands.replace(id, value));
            if let Err(Error::Command { cause, .. }) = &applied {
                assert!(!matches!(**cause, Error::DeadTarget { .. }));
            }
            applied == Ok(0)
        } else {
            self.town.entity_mut(id).try_replace(value).is_ok()
        };
        assert_eq!(written, allowed);
    }

    fn create_hunter(&mut self) {
        let (brain, target, speed) = (self.any_brain(), Target(self.any_id()), Speed(7));
        let (legs, rest) = (Some(Legs(0)), (speed.clone(), target.clone()));
        let row = Row {
            brain: Some(brain.clone()),
            target: Some(target),
            speed: Some(speed),
            legs,
            ..Row::default()
        };
        let hunter = Hunter { brain, rest };
        let created = match self.random.u8(..3) {
            0 => self.town.try_create_with(hunter).ok().map(|entity| entity.id()),
            1 => self.town.try_create_batch([hunter]).ok().map(|ids| ids[0]),
            _ => {
                let mut commands = Commands::new();
                let new = commands.create_with(hunter);
                self.town.apply(&mut commands);
                commands.created(new)
            }
        };
        assert_eq!(created.is_some(), row.targets().iter().all(|id| self.model.0.contains_key(id)));
        self.model.0.extend(created.map(|id| (id, row)));
    }

    fn step(&mut self) {
        let (id, a, b) = (self.any_id(), self.any_id(), self.any_id());
        let Some(row) = self.model.0.get(&id).cloned() else {
            self.model.0.insert(self.town.create_entity().id(), Row::default());
            return;
        };
        match self.random.u8(..22) {
            0 => self.write(id, Target(a), |row| &mut row.target),
            1 | 2 => self.write(id, OwnedBy(a), |row| &mut row.owned_by),
            3 => self.write(id, Spouse(a), |row| &mut row.spouse),
            4..=6 => {
                self.write(id, Bag { held: Some(b), items: vec![a, b, a] }, |row| &mut row.bag)
            }
            7 | 8 => self.write(id, Road { a, b }, |row| &mut row.road),
            9..=11 => {
                let brain = self.any_brain();
                self.write(id, brain, |row| &mut row.brain);
            }
            12 => self.write(id, Legs(2), |row| &mut row.legs),
            13 => self.write(id, Speed(3), |row| &mut row.speed),
            14 => self.create_hunter(),
            15 => {
                let allowed = (row.legs.is_none() && row.speed.is_none() && row.target.is_none())
                    && self.model.try_change(id, |row| {
                        (row.legs, row.speed, row.target) =
                            (Some(Legs(4)), Some(Speed(5)), Some(Target(a)));
                    });
                let bundle = (Legs(4), (Speed(5), Target(a)));
                assert_eq!(self.town.entity_mut(id).try_add_all(bundle).is_ok(), allowed);
            }
            16 => {
                let allowed = row.spouse.is_none() && row.road.is_none();
                let clone = self.town.try_clone_entity(id).ok();
                assert_eq!(clone.is_some(), allowed);
                self.model.0.extend(clone.map(|clone| (clone, row)));
            }
            17 if a == b => {
                self.model.0.insert(id, Row::default());
                self.town.entity_mut(id).remove_all();
            }
            17 | 18 => {
                self.model.destroy(id);
                self.town.destroy(id);
            }
            19 => self.past = Some((self.town.snapshot().unwrap(), self.model.clone())),
            20 => {
                if let Some((snapshot, model)) = &self.past {
                    self.model = model.clone();
                    self.town.restore(snapshot);
                }
            }
            _ => self.reload(),
        }
    }

    #[cfg(feature = "serde")]
    fn reload(&mut self) {
        let (save, is_exact) = (self.town.save(), self.town.len().is_multiple_of(2));
        let text = if is_exact { save.exact() } else { save }.to_json().unwrap();
        assert_eq!(self.town.load(text).unwrap().is_exact(), is_exact);
    }

    #[cfg(not(feature = "serde"))]
    fn reload(&mut self) {}

    fn check_lookups(&self) {
        let Self { town, model, .. } = self;
        let fleeing = model.select(|row| matches!(row.brain, Some(Brain::Flee(_))));
        assert_eq!(sorted(&town.entities(TownMatcher::brain_flee())), fleeing);
        let idle = model.select(|row| row.brain == Some(Brain::Idle));
        assert_eq!(sorted(&town.entities(TownMatcher::brain_idle())), idle);
        for &id in &self.ids {
            let hunters = model.select(|row| row.target == Some(Target(id)));
            assert_eq!(sorted(town.entities_with_target(&id)), hunters);
            let minds = model.select(|row| row.brain_target() == Some(id));
            assert_eq!(sorted(town.entities_with_brain(&id)), minds);
            let bags = model.select(|row| row.bag.iter().any(|bag| bag.items.contains(&id)));
            assert_eq!(sorted(town.entities_with_bag_items(&id)), bags);
            let spouse = model.select(|row| row.spouse == Some(Spouse(id)));
            assert_eq!(Vec::from_iter(town.entity_with_spouse(&id)), spouse);
        }
        for (&id, Road { a, b }) in
            model.0.iter().flat_map(|(id, row)| Some(id).zip(row.road.clone()))
        {
            assert_eq!(
                [town.entity_with_road(&(a, b)), town.entity_with_road(&(b, a))],
                [Some(id); 2]
            );
        }
    }
}

#[test]
fn relations_requirements_bundles_variants_and_prefabs_agree_with_their_model() {
    let (first, episodes) = (setting("ECS_MODEL_SEED", 1), setting("ECS_MODEL_OPS", 20_000) / 1000);
    let (mut panics, mut spawns) = (0, 0);
    for seed in first..first + episodes.max(20) {
        let mut run = Run::new(seed);
        for step in 0..300 {
            let place = format!("ECS_MODEL_SEED={seed}, step {step}");
            run.fuse.store(run.random.i32(-12..3), Relaxed);
            let outcome = catch_unwind(AssertUnwindSafe(|| run.step_or_use_a_prefab()));
            let found = Model::read(&run.town);
            match outcome {
                Ok(()) => assert_eq!(found, run.model, "{place}"),
                Err(payload) => {
                    assert!(payload.is::<Planted>(), "{place}");
                    panics += 1;
                }
            }
            assert!(found.is_valid(), "{place}: {found:?}");
            run.model = found;
            run.check_lookups();
            run.ids.drain(..run.ids.len().saturating_sub(2));
            run.ids.extend(run.model.0.keys());
        }
        spawns += run.spawns;
    }
    assert!(panics > 0, "no planted panic was reached");
    assert!(spawns > 0, "no prefab of several entities was spawned");
}
