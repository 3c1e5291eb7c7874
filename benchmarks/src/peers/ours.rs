//! ecs-core, through its public API.
//!
//! No variant has any set-up. [`LOOKUP`] writes through `lookup_mut` in the react rows,
//! [`ENTITY`] reads through `entity(id)` in `random_get`, and [`MATCHER`] finds the entities of
//! `destroy_batch` by a matcher, as bevy's `despawn_all` does by a filter.

use crate::data::*;
use crate::workloads::{Peer, Workload};
use ecs_core::prelude::*;

context!(pub Game);

#[derive(Component, Clone)]
#[context(Game)]
pub struct Position(pub Vec3);

#[derive(Component, Clone)]
#[context(Game)]
pub struct Velocity(pub Vec3);

#[derive(Component, Clone)]
#[context(Game)]
pub struct Health(pub i32);

#[derive(Component)]
#[context(Game)]
pub struct Poisoned(pub Poison);

#[derive(Component)]
#[context(Game)]
pub struct Frozen;

macro_rules! extras {
    ($($name:ident)*) => {
        $(
            #[derive(Component)]
            #[context(Game)]
            #[component(no_accessors)]
            pub struct $name(#[expect(dead_code)] u32);
        )*

        /// What adds the component of each bit in [`Mixed::masks`].
        const EXTRAS: [fn(&mut GameEntityMut, u32); 8] =
            [$(|entity, value| _ = entity.add($name(value))),*];
    };
}
extras!(Extra0 Extra1 Extra2 Extra3 Extra4 Extra5 Extra6 Extra7);

const PLAIN: u8 = 0;
pub const ENTITY: u8 = 1;
pub const LOOKUP: u8 = 2;
pub const MATCHER: u8 = 3;

pub struct Ours<const VARIANT: u8 = PLAIN> {
    pub game: GameContext,
    changed: Option<Collector<Game>>,
}

impl<const VARIANT: u8> Peer for Ours<VARIANT> {
    type Id = GameEntity;

    fn runs(workload: Workload) -> bool {
        match VARIANT {
            ENTITY => workload == Workload::RandomGet,
            MATCHER => workload == Workload::DestroyBatch,
            LOOKUP => workload.reacts(),
            _ => true,
        }
    }

    fn new(_: Workload) -> Self {
        Self { game: GameContext::new(), changed: None }
    }

    fn spawn_movers(&mut self, n: u32) {
        self.game.create_batch((0..n).map(|s| (Position(position(s)), Velocity(velocity(s)))));
    }

    fn spawn_mixed(&mut self, plan: &Mixed) {
        let mut ids = Vec::new();
        for (slot, &mask) in (0..).zip(&plan.masks) {
            let mut entity = self.game.create_entity();
            entity.add_position(position(slot));
            for_each_extra!(mask, I => EXTRAS[I as usize](&mut entity, slot));
            entity.set_frozen(mask & FROZEN != 0);
            ids.push(entity.id());
        }
        for &slot in &plan.movers {
            self.game.entity_mut(ids[slot as usize]).add_velocity(velocity(slot));
        }
    }

    fn add_extra(&mut self, ids: &[GameEntity]) {
        ids.iter().for_each(|&id| _ = self.game.entity_mut(id).add(Extra0(0)));
    }

    fn start_tracking(&mut self) {
        self.changed = Some(self.game.create_collector(GameMatcher::health().changed()));
    }

    fn spawn(&mut self, slots: impl Iterator<Item = u32>, mut keep: impl FnMut(u32, GameEntity)) {
        for s in slots {
            let mut entity = self.game.create_entity();
            entity.add_position(position(s)).add_velocity(velocity(s)).add_health(health(s));
            keep(s, entity.id());
        }
    }

    fn spawn_batch(&mut self, n: u32) {
        let bundle = |s| (Position(position(s)), Velocity(velocity(s)), Health(health(s)));
        self.game.create_batch((0..n).map(bundle));
    }

    fn destroy(&mut self, ids: impl Iterator<Item = GameEntity>) {
        ids.for_each(|id| self.game.destroy(id));
    }

    fn destroy_batch(&mut self, ids: &[GameEntity]) {
        if VARIANT == MATCHER {
            let matching = self.game.entities(GameMatcher::position());
            self.game.destroy_batch(matching);
        } else {
            self.game.destroy_batch(ids.iter().copied());
        }
    }

    fn poison(&mut self, targets: impl Iterator<Item = (GameEntity, Poison)>) {
        targets.for_each(|(id, poison)| _ = self.game.entity_mut(id).replace_poisoned(poison));
    }

    fn cure(&mut self, ids: &[GameEntity]) {
        ids.iter().for_each(|&id| _ = self.game.entity_mut(id).remove_poisoned());
    }

    /// A writing query is where the storage reorganises.
    fn finish_changes(&mut self) {
        self.game.query_mut::<(&mut Position, &Velocity, &Health)>().for_each(|_| ());
    }

    fn movement(&mut self) {
        let moving = self.game.query_mut::<(&mut Position, &Velocity)>();
        moving.for_each(|(p, v)| advance(&mut p.0, &v.0));
    }

    fn movement_unfrozen(&mut self) {
        let moving = self.game.query_mut::<(&mut Position, &Velocity)>().without::<Frozen>();
        moving.for_each(|(p, v)| advance(&mut p.0, &v.0));
    }

    fn random_get(&mut self, ids: &[GameEntity]) -> u64 {
        if VARIANT == ENTITY {
            let entities = ids.iter().map(|&id| self.game.entity(id));
            return entities.map(|entity| read(&entity.position().0, entity.health().0)).sum();
        }
        let lookup = self.game.lookup::<(&Position, &Health)>();
        ids.iter().map(|&id| lookup.get(id).unwrap()).map(|(p, h)| read(&p.0, h.0)).sum()
    }

    fn react(&mut self, writes: &[(GameEntity, i32)]) -> u64 {
        if VARIANT == LOOKUP {
            let mut healths = self.game.lookup_mut::<&mut Health>();
            writes.iter().for_each(|&(id, value)| healths.get_mut(id).unwrap().0 = value);
        } else {
            for &(id, value) in writes {
                self.game.entity_mut(id).replace_health(value);
            }
        }
        let changed = self.changed.as_ref().expect("tracking has started");
        let healths = self.game.lookup::<&Health>();
        let ids = changed.entities(&self.game);
        let sum = ids.iter().map(|&id| healths.get(id).unwrap().0 as u64).sum();
        changed.clear(&mut self.game);
        sum
    }

    fn tick_poison(&mut self, expired: &mut Vec<GameEntity>) {
        let poisoned = self.game.query_mut::<(GameEntity, &mut Health, &mut Poisoned)>();
        poisoned.for_each(|(id, h, poisoned)| {
            if poisoned.0.tick(&mut h.0) {
                expired.push(id);
            }
        });
    }

    fn find_dead(&mut self, dead: &mut Vec<(GameEntity, u32)>) {
        self.game.query::<(GameEntity, &Health)>().for_each(|(id, h)| {
            if h.0 <= 0 {
                dead.push((id, slot_of(&self.game.entity(id).position().0)));
            }
        });
    }

    fn digest(&mut self, digest: &mut Digest) {
        let rows =
            self.game.query::<(&Position, Option<&Velocity>, Option<&Health>, Option<&Poisoned>)>();
        for (p, v, h, x) in rows {
            digest.entity(&p.0, v.map(|v| v.0), h.map(|h| h.0), x.map(|x| x.0));
        }
    }
}
