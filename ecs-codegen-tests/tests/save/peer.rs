//! A game in which every kind of order decides what happens next. The exact fixtures hold it, so it
//! cannot change.

use crate::world::saved;
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

context!(pub Game);

saved! {
    #[context(Game)]
    #[component(event(any))]
    pub struct Health(pub u32);

    #[context(Game)]
    pub struct Team(#[index] pub u32);

    #[context(Game)]
    pub struct Tags(pub HashSet<u32>);

    #[context(Game)]
    pub struct Rank(pub u32);

    #[context(Game)]
    pub struct Stunned;

    #[context(Game)]
    pub struct Hunts(#[relation] pub GameEntity);

    #[context(Game)]
    #[component(variants)]
    pub enum Mood { Calm, Angry(u32) }

    /// The state of the random numbers, into which all that the game sees is mixed.
    #[context(Game)]
    #[component(unique)]
    pub struct Dice(pub u64);
}

#[derive(Component, Debug, PartialEq)]
#[context(Game)]
#[component(transient)]
pub struct Sprite(pub u32);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit(pub GameEntity);

fn roll(game: &mut GameContext, sides: u32) -> u32 {
    let next = game.try_dice().map_or(0, |dice| dice.0).wrapping_mul(6364136223846793005) ^ 1;
    game.replace_dice(next.rotate_left(29));
    (next >> 33) as u32 % sides
}

fn see(game: &mut GameContext, ids: impl IntoIterator<Item = GameEntity>) {
    for id in ids {
        let before = game.try_dice().map_or(0, |dice| dice.0);
        game.replace_dice(before ^ id.to_bits());
        roll(game, 1);
    }
}

#[reactive(changed(Team), removed(Health), entered(Mood::Angry))]
fn notice(game: &mut GameContext, ids: &[GameEntity]) {
    see(game, ids.iter().copied());
}

#[reactive(changed(Team), removed(Health), entered(Mood::Angry))]
fn notice_again(game: &mut GameContext, ids: &[GameEntity]) {
    see(game, ids.iter().rev().copied());
}

fn spawn(game: &mut GameContext) {
    let [team, tag, kind] = [3, 2, 4].map(|sides| roll(game, sides));
    let mut unit = game.create_entity();
    unit.add_health(9).add_team(team).add(Mood::Calm);
    match kind {
        0 => _ = unit.add_rank(team),
        1 => _ = unit.add_tags([7, 8, 10 + tag].into()),
        _ => {}
    }
}

fn fight(game: &mut GameContext) {
    for _ in 0..6 {
        let units: Vec<_> = game.query::<(GameEntity, &Team)>().iter().map(|at| at.0).collect();
        if units.len() < 80 {
            spawn(game);
            continue;
        }
        let [id, other] = [(); 2].map(|()| units[roll(game, units.len() as u32) as usize]);
        let (action, number) = (roll(game, 9), roll(game, 3));
        match action {
            0 => game.destroy(id),
            1 => _ = game.entity_mut(id).replace_team(number),
            2 => _ = game.entity_mut(id).replace_hunts(other),
            3 => _ = game.entity_mut(id).replace(Mood::Angry(number)),
            4 => _ = game.try_set_parent(id, other),
            5 => game.send(Hit(id)),
            _ => _ = game.entity_mut(id).set_stunned(number == 0),
        }
    }
}

pub struct Peer {
    pub game: GameContext,
    systems: Feature<GameContext>,
    by_tag: Index<Game, u32>,
    hits: Reader<Game, Hit>,
}

impl Peer {
    pub fn new(seed: u64) -> Self {
        let mut game = GameContext::new();
        let mut systems = Feature::new("rules")
            .add(notice)
            .add(fight)
            .add(notice_again)
            .add(GameContext::event_systems());
        systems.initialize(&mut game);
        let by_tag = game.create_multi_key_index(GameMatcher::tags(), |it| it.tags().0.clone());
        let hits = game.create_reader();
        game.register_message::<Hit>();
        game.on_message(|game, hit: &Hit| see(game, [hit.0]));
        game.get_group(GameMatcher::rank()).subscribe(&mut game, |event| {
            let id = event.id();
            event.commands.run(move |game| see(game, [id]));
        });
        game.set_dice(seed);
        Self { game, systems, by_tag, hits }
    }

    pub fn after(seed: u64, frames: u32) -> Self {
        let mut peer = Self::new(seed);
        (0..frames).for_each(|_| _ = peer.frame());
        peer
    }

    /// Returns a digest of all that has happened so far.
    pub fn frame(&mut self) -> u64 {
        let Self { game, systems, by_tag, hits } = self;
        let mut seen = Vec::from_iter(hits.read(game).iter().map(|hit| hit.0));
        game.deliver_all();
        systems.execute(game);
        seen.extend(game.query_mut::<(GameEntity, &mut Health)>().iter().map(|(id, _)| id));
        seen.extend(game.query::<(GameEntity, &Stunned)>().iter().map(|(id, _)| id));
        // A game may ask for a group in each frame, so a newcomer has not made it yet.
        let alert = game.get_group(GameMatcher::team() & !GameMatcher::stunned());
        seen.extend(alert.entities(game).iter().step_by(5));
        seen.extend(game.entities_with_team(&1).iter().take(5));
        seen.extend([7, 8, 10].iter().flat_map(|tag| by_tag.get(game, tag)));
        seen.extend(game.parents_first());
        let digest = seen.iter().fold(0, |sum: u64, id| sum.wrapping_mul(31) ^ id.to_bits());
        let before = game.try_dice().map_or(0, |dice| dice.0);
        game.replace_dice(before ^ digest);
        if roll(game, 50) == 0 {
            game.sort_by_key::<Rank, _>(|rank| rank.0);
        }
        // The callbacks hear of this only in the next frame.
        for (_, rank) in game.query_mut::<(GameEntity, &mut Rank)>().iter().take(3) {
            rank.0 += 1;
        }
        game.dice().0
    }

    pub fn save(&self) -> Vec<u8> {
        self.game.save().exact().to_postcard().unwrap()
    }
}

/// Changes the layout number and the export in the postcard of one context, and mends their hash.
pub fn forge(save: &[u8], change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let name = b"$exact\0\0";
    let start = save.windows(name.len()).position(|at| at == name).unwrap() + name.len();
    let mut rest = postcard::from_bytes::<Vec<u8>>(&save[start..]).unwrap().split_off(8);
    change(&mut rest);
    let section = [&xxhash_rust::xxh3::xxh3_64(&rest).to_le_bytes()[..], &rest].concat();
    [&save[..start], &postcard::to_stdvec(&section).unwrap()].concat()
}
