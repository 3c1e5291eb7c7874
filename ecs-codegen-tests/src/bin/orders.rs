//! Plays a game with steady churn, and prints a digest of every order that it can read.
//!
//! A checksum does not depend on the order of iteration, so `.ci/wasm` and `.ci/aarch64` compare
//! this digest with the host's as well.
#![allow(missing_docs, missing_debug_implementations)]

use ecs_core::prelude::*;

const POPULATION: usize = 4000;
const FRAMES: u32 = 40;

context!(Game);

#[derive(Component, Clone)]
#[context(Game)]
struct Life(u32);

#[derive(Component, Clone)]
#[context(Game)]
struct Team(#[index] u32);

/// Its size follows the width of a pointer, which must not decide an order.
#[derive(Component, Clone)]
#[context(Game)]
struct Path(Vec<u32>);

#[derive(Component, Clone)]
#[context(Game)]
struct Stunned;

/// Folds ids together. The game's random numbers come from it too, so any difference spreads.
struct Digest(u64);

impl Digest {
    fn add(&mut self, id: GameEntity) {
        self.0 = (self.0 ^ id.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 32) as u32 % limit
    }
}

fn spawn(game: &mut GameContext, digest: &mut Digest) {
    let mut previous = None;
    while game.len() < POPULATION {
        let mut entity = game.create_entity();
        entity.add_life(1 + digest.below(30));
        if digest.below(4) > 0 {
            entity.add_team(digest.below(3));
        }
        if digest.below(2) > 0 {
            entity.add_path(Vec::new());
        }
        if let Some(parent) = previous.replace(entity.id()).filter(|_| digest.below(8) == 0) {
            entity.set_parent(parent);
        }
    }
}

fn age(game: &mut GameContext, digest: &mut Digest) {
    let mut commands = Commands::new();
    game.remove_from_all::<Stunned>();
    game.query_mut::<(GameEntity, &mut Life)>().for_each(|(id, life)| {
        life.0 -= 1;
        if life.0 == 0 {
            commands.destroy(id);
        } else if digest.below(20) == 0 {
            commands.add(id, Stunned);
        }
    });
    game.apply(&mut commands);
    for (id, path, team) in game.query_mut::<(GameEntity, &mut Path, &Team)>().without::<Stunned>()
    {
        path.0.push(team.0);
        digest.add(id);
    }
}

#[expect(unsafe_code, reason = "an export needs `no_mangle`; nothing else has this name")]
#[unsafe(no_mangle)]
extern "C" fn orders_digest() -> u64 {
    let (mut game, mut digest) = (GameContext::new(), Digest(1));
    let group = game.get_group(GameMatcher::team() & !GameMatcher::stunned());
    let collector = game.create_collector(GameMatcher::path().added_or_removed());
    for frame in 0..FRAMES {
        spawn(&mut game, &mut digest);
        age(&mut game, &mut digest);
        if frame == FRAMES / 2 {
            game.sort_by::<Team>(|a, b| a.0.cmp(&b.0));
        }
        let mut ids = collector.drain(&mut game);
        ids.extend(game.query::<(GameEntity, &Life, &Team)>().iter().map(|item| item.0));
        ids.extend(game.entities(GameMatcher::life() & GameMatcher::path()));
        ids.extend(group.entities(&game));
        ids.extend(game.entities_with_team(&1));
        ids.extend(game.parents_first());
        ids.into_iter().for_each(|id| digest.add(id));
    }
    digest.0
}

fn main() {
    println!("{}", orders_digest());
}
