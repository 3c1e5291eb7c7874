//! A game with every kind of component, random changes to it, and what a client should have of it.

use ecs_core::prelude::*;
use ecs_replication::Client;
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

context!(pub Game);

macro_rules! replicated {
    ($($item:item)*) => {$(
        #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[context(Game)]
        #[component(replicated)]
        $item
    )*};
}

replicated! {
    pub struct Position { pub x: i32, pub y: i32 }
    pub struct Name(#[primary_index] pub String);
    pub struct Team(#[index] pub u8);
    pub struct Notes(pub String);
    pub struct Target(#[relation] pub GameEntity);
    pub struct OwnedBy(#[relation(on_destroy = destroy)] pub GameEntity);
    pub struct Allies(#[relation] pub Vec<GameEntity>);
    pub struct LastSeen(pub GameEntity);

    #[serde(untagged)]
    pub enum Order { Follow { leader: GameEntity }, Wait { turns: u8 } }

    #[component(unique)]
    pub struct Weather(pub u8);

    #[derive(Default)]
    pub struct Speed(pub u8);

    #[component(requires(Gait))]
    pub struct Legs(pub u8);
}

/// A flag needs no serde.
#[derive(Component, Clone, Debug)]
#[context(Game)]
#[component(replicated)]
pub struct Frozen;

/// It is not replicated, and lies between two components that are.
#[derive(Component, Clone, Debug, Default)]
#[context(Game)]
#[component(requires(Speed))]
pub struct Gait;

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
#[context(Game)]
pub struct Secret(pub String);

/// Only clients add it.
#[derive(Component, Clone, Debug, PartialEq)]
#[context(Game)]
pub struct Sprite(pub u32);

pub fn all_entities(context: &GameContext) -> Vec<GameEntity> {
    context.by_name().entities().map(|id| GameEntity::from_bits(id.to_bits())).collect()
}

/// One random change, or none if the context refuses it. `longest` limits a value's length.
pub fn change(game: &mut GameContext, rng: &mut Rng, longest: usize) {
    let all = all_entities(game);
    if all.len() < 8 || all.len() < 30 && rng.u8(..6) == 0 {
        let mut entity = game.create_entity();
        entity.add_secret("hush");
        if rng.u8(..4) > 0 {
            entity.add_position(rng.i32(..), 0);
        }
        return;
    }
    let [id, other] = [(); 2].map(|()| all[rng.usize(..all.len())]);
    let small = rng.u8(..6);
    match rng.u8(..26) {
        0 | 1 => return game.destroy(id),
        2..=4 => return drop(game.try_set_parent(id, all[usize::from(small % 2)])),
        5 => return drop(game.try_insert_child(all[0], 0, id)),
        6 => return game.clear_parent(id).map_or((), drop),
        7 => return swap_names(game, id, other),
        8 => {
            if let Some(holder) = game.unique_entity::<Weather>() {
                game.entity_mut(holder).remove_weather();
            }
            game.entity_mut(id).add_weather(small);
            return;
        }
        9 => return game.query_mut::<&mut Position>().for_each(|position| position.y += 1),
        10..=13 => {
            let names =
                ["position", "name", "notes", "target", "allies", "frozen", "legs gait speed"];
            for name in rng.choice(names).unwrap().split(' ') {
                _ = game.by_name_mut().remove(id, name);
            }
            return;
        }
        _ => {}
    }
    let mut entity = game.entity_mut(id);
    match rng.u8(..12) {
        0 => _ = entity.replace_position(rng.i32(..), 0),
        1 => _ = entity.try_replace(Name(small.to_string())),
        2 => _ = entity.replace_team(small),
        3 => _ = entity.replace_notes(rng.alphabetic().to_string().repeat(rng.usize(..longest))),
        4 => _ = entity.replace_target(other),
        5 => _ = entity.replace_owned_by(other),
        6 => _ = entity.replace_allies(vec![other, all[0]]),
        7 => _ = entity.replace_last_seen(other),
        8 => _ = entity.replace_order(Order::Follow { leader: other }),
        9 => _ = entity.replace_order(Order::Wait { turns: small }),
        10 => _ = entity.replace_legs(small),
        _ => _ = entity.set_frozen(true),
    }
}

pub fn swap_names(game: &mut GameContext, a: GameEntity, b: GameEntity) {
    let names = [a, b].map(|id| {
        let name = game.entity(id).get::<Name>().cloned();
        _ = game.by_name_mut().remove(id, "name");
        name
    });
    for (id, name) in [b, a].into_iter().zip(names) {
        if let Some(name) = name {
            game.entity_mut(id).replace(name);
        }
    }
}

/// One entity as a client should have it, with the server's ids. An id that it cannot see is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Looks {
    position: Option<Position>,
    name: Option<Name>,
    team: Option<Team>,
    notes: Option<Notes>,
    weather: Option<Weather>,
    gait: (Option<Speed>, Option<Legs>, bool),
    target: Option<GameEntity>,
    owner: Option<GameEntity>,
    parent: Option<GameEntity>,
    allies: Option<Vec<GameEntity>>,
    last_seen: Option<Option<GameEntity>>,
    order: Option<Result<Option<GameEntity>, u8>>,
}

fn looks(
    context: &GameContext,
    id: GameEntity,
    see: impl Fn(GameEntity) -> Option<GameEntity>,
) -> Looks {
    let it = context.entity(id);
    Looks {
        position: it.get().cloned(),
        name: it.get().cloned(),
        team: it.get().cloned(),
        notes: it.get().cloned(),
        weather: it.get().cloned(),

        gait: (it.get().cloned(), it.get().cloned(), it.is_frozen()),
        target: it.get().and_then(|&Target(id)| see(id)),
        owner: it.get().and_then(|&OwnedBy(id)| see(id)),
        parent: context.parent_of(id).and_then(&see),
        allies: it.get().and_then(|Allies(ids)| ids.iter().map(|&id| see(id)).collect()),
        last_seen: it.get().map(|&LastSeen(id)| see(id)),
        order: it.get().map(|order| match *order {
            Order::Follow { leader } => Ok(see(leader)),
            Order::Wait { turns } => Err(turns),
        }),
    }
}

/// A client's part of one tick of a server that replicates the hierarchy.
#[derive(Debug)]
pub struct Part {
    entities: BTreeMap<GameEntity, Looks>,
    /// The children of each parent whose children are all visible.
    children: BTreeMap<GameEntity, Vec<GameEntity>>,
}

impl Part {
    pub fn of(game: &GameContext, is_wanted: impl Fn(GameEntity) -> bool) -> Self {
        let is_replicated = |id| looks(game, id, Some) != Looks::default();
        let all = all_entities(game).into_iter();
        let visible: BTreeSet<_> = all.filter(|&id| is_wanted(id) && is_replicated(id)).collect();
        let see = |id| visible.get(&id).copied();
        let children = |id| Some((id, game.children_of(id).map(see).collect::<Option<_>>()?));
        Self {
            entities: visible.iter().map(|&id| (id, looks(game, id, see))).collect(),
            children: visible.iter().copied().filter_map(children).collect(),
        }
    }

    /// The replica must have no entities of its own.
    #[track_caller]
    pub fn assert_is_in(&self, replica: &GameContext, client: &Client<Game>) {
        let see = |id| client.server_id(id).filter(|_| replica.contains(id));
        assert_eq!(replica.len(), self.entities.len());
        for (&id, expected) in &self.entities {
            let local = client.local_id(id).unwrap_or_else(|| panic!("{id:?} is missing"));
            assert_eq!(looks(replica, local, see), *expected, "{id:?}");
            if let Some(children) = self.children.get(&id) {
                assert_eq!(Vec::from_iter(replica.children_of(local).filter_map(see)), *children);
            }
        }
    }
}
