//! Making, using and ending groups, collectors, callbacks and indices.

use crate::calls::{Call, burn, call_log, record};
use crate::components::*;
use crate::episode::{Episode, Size};
use crate::kinds::{MAIN, Mask, Refusal, Target, Write, kind, kinds_in};
use crate::ledger::{self, Key, Site};
use crate::logic::{Clause, Fires, trigger};
use crate::reference::{Collected, Reaction, Removed, Subscriber, Topic};
use ecs_core::prelude::*;
use fastrand::Rng;
use std::collections::BTreeMap;

/// The keys of run-time indices are below this.
pub const INDEX_KEYS: u32 = 7;

/// An entity's keys in a run-time index. Of several, there may be none, or one twice.
pub fn index_keys(named: Mask, several: bool, read: impl Fn(usize) -> Option<u32>) -> Vec<u32> {
    let sum: u32 = kinds_in(named).filter_map(read).map(|n| n + 1).sum();
    let count = if several { sum % 4 } else { 1 };
    [INDEX_KEYS, 5, 3].iter().take(count as usize).map(|divisor| sum % divisor).collect()
}

pub(super) fn any_key<K: Copy, V>(rng: &mut Rng, map: &BTreeMap<K, V>) -> Option<K> {
    rng.choice(map.keys()).copied()
}

/// The key of one to end, more likely the nearer `map` is to its limit.
pub(super) fn surplus<K: Copy, V>(rng: &mut Rng, map: &BTreeMap<K, V>, limit: usize) -> Option<K> {
    any_key(rng, map).filter(|_| rng.usize(..limit) < map.len())
}

pub fn group(episode: &mut Episode) {
    let condition = match episode.rng.choice(&episode.model.groups) {
        Some((known, _)) if episode.model.groups.len() >= 6 => known.clone(),
        _ => episode.any_condition(),
    };
    episode.say(format_args!("get the group of {condition:?}"));
    let group = episode.game.get_group(condition.matcher());
    let twin = episode.handles.groups.iter().position(|other| other.matcher() == group.matcher());
    match twin {
        Some(twin) => {
            assert_eq!(episode.handles.groups[twin], group, "equal matchers share a group");
            if episode.model.unclaimed.remove(&twin) {
                episode.model.groups[twin].1.sort_unstable();
            }
        }
        None => {
            episode.handles.groups.push(group);
            episode.model.groups.push((condition, Vec::new()));
            episode.adopt_group(episode.model.groups.len() - 1);
        }
    }
}

pub(super) fn any_clauses(episode: &mut Episode) -> Vec<Clause> {
    let count = [1, 1, 1, 2, 3][episode.rng.usize(..5)];
    let clause = |_| Clause {
        fires: [Fires::Entered, Fires::Changed, Fires::Added, Fires::Removed]
            [episode.rng.usize(..4)],
        matcher: episode.any_condition(),
        gate: (episode.rng.u32(..4) == 0).then(|| episode.any_condition()),
        unfiltered: episode.rng.u32(..6) == 0,
    };
    (0..count).map(clause).collect()
}

pub(super) fn new_collector(episode: &mut Episode) {
    let (number, clauses) = (episode.handles.next_number(), any_clauses(episode));
    episode.say(format_args!("collector {number}: {clauses:?}"));
    episode.handles.collectors.insert(number, episode.game.create_collector(trigger(&clauses)));
    episode.model.collectors.insert(number, Collected::new(clauses));
}

pub fn collector(episode: &mut Episode) {
    let limit = if episode.plan.size == Size::Wide { 80 } else { 12 };
    let Some(number) = surplus(&mut episode.rng, &episode.handles.collectors, limit) else {
        return new_collector(episode);
    };
    episode.say(format_args!("drop collector {number}"));
    episode.handles.collectors.remove(&number);
    episode.model.collectors.remove(&number);
}

pub fn use_collector(episode: &mut Episode) {
    let Some(number) = any_key(&mut episode.rng, &episode.handles.collectors) else {
        return super::entity::write(episode);
    };
    let action = ["drain", "drain", "clear", "activate", "activate", "deactivate"];
    let action = action[episode.rng.usize(..action.len())];
    episode.say(format_args!("{action} collector {number}"));
    let (game, real) = (&mut episode.game, episode.handles.collectors[&number].clone());
    let model = episode.model.collectors.get_mut(&number).expect("the model has it too");
    match action {
        "drain" => assert_eq!(real.drain(game), model.order),
        "clear" => real.clear(game),
        "activate" => real.activate(game),
        _ => real.deactivate(game),
    }
    match action {
        "drain" | "clear" => model.clear(),
        _ => model.set_active(action == "activate"),
    }
}

fn react(call: Call, reaction: Option<Reaction>, id: GameEntity, commands: &mut Commands<Game>) {
    record(call);
    match reaction.filter(|_| call_log(|log| burn(&mut log.fuel))) {
        None => {}
        Some(Reaction::Destroy) => _ = commands.destroy(id),
        Some(Reaction::Replace(kind, n)) => {
            (MAIN[kind].queue)(commands, Target::Existing(id), Write::Replace(n));
        }
        Some(Reaction::Spawn(kind, n)) => {
            let new = commands.create();
            commands.run_on(new, |_, id| call_log(|log| log.spawned.push_back(id)));
            (MAIN[kind].queue)(commands, Target::New(new), Write::Add(n));
        }
    }
    ledger::trip(Site::Callback);
}

pub fn subscription(episode: &mut Episode) {
    if let Some(by) = surplus(&mut episode.rng, &episode.handles.subscriptions, 5) {
        episode.say(format_args!("unsubscribe {by}"));
        let id = episode.handles.subscriptions.remove(&by).expect("it was chosen");
        assert!(episode.game.unsubscribe(id) && !episode.game.unsubscribe(id));
        episode.model.subscribers.remove(&by);
        return;
    }
    let topic = match episode.rng.u32(..6) {
        0 => Topic::Created,
        1 => Topic::Destroying,
        _ if episode.model.groups.is_empty() => return group(episode),
        _ => Topic::Group(episode.rng.usize(..episode.model.groups.len())),
    };
    let number = episode.free_kind();
    let reaction = match (episode.rng.u32(..8), episode.any_value(number)) {
        (0, _) if topic != Topic::Created => Some(Reaction::Destroy),
        (1 | 2, n) => Some(Reaction::Replace(number, n)),
        (3, n) if episode.rng.bool() => Some(Reaction::Spawn(number, n)),
        _ => None,
    };
    let (by, subscriber) = (episode.handles.next_number(), Subscriber { topic, reaction });
    episode.say(format_args!("subscribe {by}: {subscriber:?}"));
    let lifecycle = move |entity: GameEntityRef, commands: &mut Commands<Game>| {
        let (id, age) = (entity.id(), entity.try_age().map(Age::get));
        react(Call::Lifecycle { by, id, age }, reaction, id, commands);
    };
    let id = match topic {
        Topic::Created => episode.game.on_entity_created(lifecycle),
        Topic::Destroying => episode.game.on_entity_destroying(lifecycle),
        Topic::Group(group) => {
            let named = episode.model.groups[group].0.names();
            episode.handles.groups[group].subscribe(&mut episode.game, move |event| {
                let cause = event.component().map(|component| component.type_name());
                let kind = kinds_in(named).map(kind).find(|kind| Some(kind.name) == cause);
                let (old, new) = kind.map(|kind| (kind.old_and_new)(event)).unwrap_or_default();
                let (change, id, alive) = (event.change(), event.id(), event.entity().is_alive());
                let call = Call::Group { by, change, id, alive, cause, old, new };
                react(call, reaction, id, event.commands);
            })
        }
    };
    episode.handles.subscriptions.insert(by, id);
    episode.model.subscribers.insert(by, subscriber);
}

pub fn index(episode: &mut Episode) {
    if let Some(number) = surplus(&mut episode.rng, &episode.handles.indices, 4) {
        episode.say(format_args!("drop index {number}"));
        // As in `with_fuse`: its keys may be dropped while a later fuse burns.
        episode.check_indices();
        episode.handles.indices.remove(&number);
        episode.model.indices.remove(&number);
        return;
    }
    new_index(episode);
}

pub(super) fn new_index(episode: &mut Episode) {
    let (number, condition) = (episode.handles.next_number(), episode.any_condition());
    let (named, several) = (condition.names(), episode.rng.bool());
    episode.say(format_args!("index {number} over {condition:?}, several keys: {several}"));
    let keys = move |entity: GameEntityRef| {
        ledger::trip(Site::Key);
        index_keys(named, several, |number| (kind(number).read)(entity)).into_iter().map(Key::new)
    };
    let index = if several {
        episode.game.create_multi_key_index(condition.matcher(), keys)
    } else {
        let key = move |entity: GameEntityRef| keys(entity).next().expect("it has one");
        episode.game.create_index(condition.matcher(), key)
    };
    episode.handles.indices.insert(number, index);
    episode.model.indices.insert(number, (condition, several));
}

pub fn collect_removed(episode: &mut Episode) {
    if let Some(number) = surplus(&mut episode.rng, &episode.handles.removed, 4) {
        episode.say(format_args!("stop collecting {}", kind(number).name));
        let drain = episode.handles.removed.remove(&number).expect("it was chosen");
        episode.model.removed.remove(&number);
        // The context may keep what is left until it notices that the handle is gone.
        if episode.rng.bool() {
            drain(&mut episode.game);
        } else {
            drop(drain);
            episode.game.shrink_to_fit();
        }
        return;
    }
    let kind_number = episode.main_kind();
    episode.say(format_args!("collect removed {}", kind(kind_number).name));
    let real = (MAIN[kind_number].collect_removed)(&mut episode.game);
    let taken = episode.model.removed.contains_key(&kind_number);
    episode.agree(real.as_ref().err().copied(), taken.then_some(Refusal::AlreadyCollected));
    if let Ok(drain) = real {
        let removed = Removed { number: episode.handles.next_number(), values: Vec::new() };
        episode.handles.removed.insert(kind_number, drain);
        episode.model.removed.insert(kind_number, removed);
    }
}

pub fn drain_removed(episode: &mut Episode) {
    let Some(number) = any_key(&mut episode.rng, &episode.handles.removed) else {
        return super::entity::write(episode);
    };
    episode.say(format_args!("drain removed {}", kind(number).name));
    let real = episode.handles.removed[&number](&mut episode.game);
    let removed = episode.model.removed.get_mut(&number).expect("the model has it too");
    let expected = std::mem::take(&mut removed.values);
    episode.agree(real, expected);
}
