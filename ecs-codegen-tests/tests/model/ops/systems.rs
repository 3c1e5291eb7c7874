//! Reactive features, and the generated event and cleanup systems.

use super::watchers::{any_clauses, surplus};
use crate::calls::{Call, record};
use crate::components::*;
use crate::episode::Episode;
use crate::kinds::{MAIN, Write, kind};
use crate::ledger::{self, Site};
use crate::logic::{Clause, Condition, Fires, trigger};
use crate::reference::Listener;
use ecs_core::AnyEntity;
use ecs_core::prelude::*;
use std::ops::ControlFlow;
use std::sync::mpsc::{Receiver, channel};

/// A feature, with the numbers of its collectors in the model.
pub struct Attached {
    pub feature: Feature<GameContext>,
    pub collectors: Vec<u32>,
    systems: Vec<Reactor>,
    /// The batches that its observer is told of, if it has one.
    observed: Option<Receiver<Vec<AnyEntity>>>,
}

#[derive(Clone, Debug)]
struct Reactor {
    by: u32,
    clauses: Vec<Clause>,
    /// Whether it filters out entities of odd `Age`.
    picky: bool,
    /// What it does to the first entity of a batch.
    write: Option<(usize, Write)>,
}

impl Reactor {
    fn keeps(&self, age: Option<u32>) -> bool {
        !self.picky || age.unwrap_or(0).is_multiple_of(2)
    }
}

impl ReactiveSystem<GameContext> for Reactor {
    type Context = Game;

    fn trigger(&self) -> Trigger<Game> {
        trigger(&self.clauses)
    }

    fn filter(&self, entity: GameEntityRef) -> bool {
        ledger::trip(Site::Closure);
        self.keeps(entity.try_age().map(Age::get))
    }

    fn execute(&mut self, game: &mut GameContext, batch: &[GameEntity]) {
        record(Call::System { by: self.by, batch: batch.to_vec() });
        if let Some(((number, write), mut entity)) = self.write.zip(game.try_entity_mut(batch[0])) {
            let _ = (kind(number).write)(&mut entity, write);
        }
        ledger::trip(Site::Closure);
    }
}

fn forget(episode: &mut Episode, attached: Attached) {
    episode.model.collectors.retain(|number, _| !attached.collectors.contains(number));
}

pub fn reactive(episode: &mut Episode) {
    if episode.rng.usize(..3) < episode.handles.reactive.len() {
        let attached = episode.handles.reactive.remove(0);
        episode.say(format_args!("drop the feature of {:?}", attached.collectors));
        return forget(episode, attached);
    }
    let (mut feature, mut systems) = (Feature::new("reactive"), Vec::new());
    for _ in 0..episode.rng.usize(1..4) {
        let number = episode.any_kind();
        let system = Reactor {
            by: episode.handles.next_number(),
            clauses: any_clauses(episode),
            picky: episode.rng.u32(..4) == 0,
            write: episode.rng.bool().then(|| (number, episode.any_write(number))),
        };
        episode.say(format_args!("attach {system:?}"));
        episode.model.attach(system.by, system.clauses.clone());
        feature = match episode.rng.bool() {
            true => feature.add(system.clone()),
            false => feature.add(Feature::<GameContext>::new("inner").add(system.clone())),
        };
        systems.push(system);
    }
    let observed = episode.rng.bool().then(|| {
        let (sender, receiver) = channel();
        feature.observe(move |turn| {
            _ = sender.send(turn.batch().collect());
            ControlFlow::Continue(())
        });
        receiver
    });
    feature.initialize(&mut episode.game);
    let collectors = systems.iter().map(|system| system.by).collect();
    episode.handles.reactive.push(Attached { feature, collectors, systems, observed });
}

pub fn run_reactive(episode: &mut Episode) {
    let Some(at) = episode.rng.choice(0..episode.handles.reactive.len()) else {
        return super::entity::write(episode);
    };
    episode.say(format_args!("execute feature {at}"));
    let (model, attached) = (&mut episode.model, &mut episode.handles.reactive[at]);
    attached.observed.iter().for_each(|batches| batches.try_iter().for_each(drop));
    attached.feature.execute(&mut episode.game);
    let mut batches = Vec::new();
    for system in &attached.systems {
        let mut batch = model.deliver(system.by);
        batch.retain(|&id| system.keeps(model.get(id, Age::KIND)));
        let Some(&first) = batch.first() else { continue };
        batches.push(Vec::from_iter(batch.iter().copied().map(AnyEntity::from)));
        model.calls.push(Call::System { by: system.by, batch });
        if let Some((kind, write)) = system.write {
            let _ = model.write(first, kind, write);
        }
    }
    if let Some(observed) = &attached.observed {
        assert_eq!(Vec::from_iter(observed.try_iter().filter(|it| !it.is_empty())), batches);
    }
}

pub fn switch(episode: &mut Episode) {
    let Some(at) = episode.rng.choice(0..episode.handles.features().count()) else {
        return super::entity::write(episode);
    };
    let action = ["clear", "activate", "activate", "deactivate"][episode.rng.usize(..4)];
    episode.say(format_args!("{action} feature {at}"));
    let attached = episode.handles.features().nth(at).expect("it was counted");
    match action {
        "clear" => attached.feature.clear_reactive_systems(&mut episode.game),
        "activate" => attached.feature.activate_reactive_systems(&mut episode.game),
        _ => attached.feature.deactivate_reactive_systems(&mut episode.game),
    }
    for &number in &attached.collectors {
        episode.model.collectors.entry(number).and_modify(|collector| match action {
            "clear" => collector.clear(),
            _ => collector.set_active(action == "activate"),
        });
    }
}

/// Switches every collector on.
#[cfg(feature = "serde")]
pub fn activate_all(episode: &mut Episode) {
    let Episode { game, handles, model, .. } = episode;
    handles.collectors.values().for_each(|collector| collector.activate(game));
    handles.features().for_each(|attached| attached.feature.activate_reactive_systems(game));
    model.collectors.values_mut().for_each(|collector| collector.set_active(true));
}

/// The declared events, by priority and then by name: the kind, the trigger, and whether it is `any`.
const EVENTS: [(usize, Fires, bool); 5] = [
    (Echo::KIND, Fires::Removed, true),
    (Echo::KIND, Fires::Added, false),
    (Hit::KIND, Fires::Added, true),
    (Echo::KIND, Fires::Removed, false),
    (Echo::KIND, Fires::Added, true),
];

fn attach_events(episode: &mut Episode) {
    episode.say(format_args!("attach the event systems"));
    let mut feature = GameContext::event_systems();
    feature.initialize(&mut episode.game);
    let collectors = EVENTS.map(|(kind, fires, _)| {
        let number = episode.handles.next_number();
        let clause = Clause { fires, matcher: Condition::Has(kind), gate: None, unfiltered: false };
        episode.model.attach(number, vec![clause]);
        number
    });
    let attached =
        Attached { feature, collectors: collectors.into(), systems: Vec::new(), observed: None };
    episode.handles.events = Some(attached);
    episode.plan.kinds |= 1 << Echo::KIND | 1 << Hit::KIND;
}

pub fn listener(episode: &mut Episode) {
    if let Some(attached) = episode.handles.events.take_if(|_| episode.rng.u32(..12) == 0) {
        episode.say(format_args!("drop the event systems"));
        return forget(episode, attached);
    }
    if episode.handles.events.is_none() && episode.rng.bool() {
        return attach_events(episode);
    }
    if let Some(by) = surplus(&mut episode.rng, &episode.handles.listeners, 16) {
        episode.say(format_args!("remove listener {by}"));
        let id = episode.handles.listeners.remove(&by).expect("it was chosen");
        let (real, expected) =
            (episode.game.remove_listener(id), episode.model.listeners.remove(&by));
        return episode.agree(real, expected.is_some());
    }

    let (by, event) = (episode.handles.next_number(), episode.rng.usize(..EVENTS.len()));
    let owner = Some(episode.any_entity()).filter(|&id| episode.model.row(id).is_some());
    let listener =
        Listener { event, owner: owner.filter(|_| !EVENTS[event].2 || episode.rng.bool()) };
    episode.say(format_args!("listener {by}: {listener:?}"));
    let hear = move |entity: GameEntityRef, value| {
        record(Call::Listener { by, id: entity.id(), value });
        ledger::trip(Site::Listener);
    };
    let gone = move |entity: GameEntityRef| hear(entity, None);
    let echo = move |entity: GameEntityRef, echo: &Echo| hear(entity, Some(echo.get()));
    let hit = move |entity: GameEntityRef, hit: &Hit| hear(entity, Some(hit.get()));
    let game = &mut episode.game;
    let id = match (event, listener.owner) {
        (0, None) => game.add_any_echo_removed_listener(gone),
        (2, None) => game.add_any_hit_listener(hit),
        (4, None) => game.add_any_echo_listener(echo),
        (_, None) => return,
        (0, Some(id)) => game.entity_mut(id).add_any_echo_removed_listener(gone),
        (1, Some(id)) => game.entity_mut(id).add_echo_listener(echo),
        (2, Some(id)) => game.entity_mut(id).add_any_hit_listener(hit),
        (3, Some(id)) => game.entity_mut(id).add_echo_removed_listener(gone),
        (_, Some(id)) => game.entity_mut(id).add_any_echo_listener(echo),
    };
    episode.handles.listeners.insert(by, id);
    episode.model.listeners.insert(by, listener);
}

pub fn run_events(episode: &mut Episode) {
    if episode.handles.events.is_none() {
        return super::entity::write(episode);
    }
    episode.say(format_args!("execute the event systems"));
    let (model, attached) = (&mut episode.model, episode.handles.events.as_mut().unwrap());
    attached.feature.execute(&mut episode.game);
    for (event, &(kind, _, any)) in EVENTS.iter().enumerate() {
        for id in model.deliver(attached.collectors[event]) {
            let value = model.get(id, kind);
            for (&by, listener) in &model.listeners {
                if listener.event == event && (any || listener.owner == Some(id)) {
                    model.calls.push(Call::Listener { by, id, value });
                }
            }
        }
    }
}

pub fn clean_up(episode: &mut Episode) {
    episode.say(format_args!("clean up"));
    // The pools' orders are read beforehand, so no command may change them.
    episode.refuel(0);
    let [hit, junk] = [Hit::KIND, Junk::KIND].map(|kind| (MAIN[kind].pool)(&episode.game));
    GameContext::cleanup_systems().cleanup(&mut episode.game);
    hit.into_iter().for_each(|id| episode.model.write(id, Hit::KIND, Write::Remove).unwrap());
    junk.into_iter().for_each(|id| episode.model.destroy(id).unwrap());
}
