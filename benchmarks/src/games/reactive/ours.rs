//! ecs-core with groups, indices and reactive systems.
//!
//! `spin`, `burn` and `aim` walk a group, read by id and write with `replace`. The other systems
//! stay queries, as the manual advises for hot loops, unless `ALL_GROUPS` is set.

use super::{Reactions, Reactive, next_team, view};
use crate::games::components::*;
use crate::games::ours::Ours;
use crate::games::{System, rules};
use ecs_core::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

type React = fn(&mut AgedContext, &[AgedEntity]) -> u32;

/// A reactive system that leaves its result in `sum`.
struct Summing {
    trigger: fn() -> Trigger<Aged>,
    react: React,
    sum: Arc<AtomicU32>,
}

impl ReactiveSystem<AgedContext> for Summing {
    type Context = Aged;

    fn trigger(&self) -> Trigger<Aged> {
        (self.trigger)()
    }

    fn execute(&mut self, game: &mut AgedContext, entities: &[AgedEntity]) {
        self.sum.store((self.react)(game, entities), Relaxed);
    }
}

/// A feature with one reactive system, so that each can be timed alone.
struct Reaction {
    feature: Feature<AgedContext>,
    sum: Arc<AtomicU32>,
}

impl Reaction {
    fn new(game: &mut AgedContext, trigger: fn() -> Trigger<Aged>, react: React) -> Self {
        let sum = Arc::default();
        let system = Summing { trigger, react, sum: Arc::clone(&sum) };
        let mut feature = Feature::new("reaction").add(system);
        feature.initialize(game);
        Self { feature, sum }
    }

    fn run(&mut self, world: &mut Ours) -> u32 {
        self.feature.execute(&mut world.0);
        self.sum.swap(0, Relaxed)
    }
}

fn transform(game: &mut AgedContext, entities: &[AgedEntity]) -> u32 {
    for &id in entities {
        let mut entity = game.entity_mut(id);
        let mut transform = Transform([0.0; 8]);
        rules::transform(&mut transform, entity.position(), entity.rotation());
        entity.replace(transform);
    }
    0
}

fn health_bars(game: &mut AgedContext, entities: &[AgedEntity]) -> u32 {
    entities.iter().map(|&id| game.entity(id).health().0 as u32).fold(0, u32::wrapping_add)
}

fn add_views(game: &mut AgedContext, entities: &[AgedEntity]) -> u32 {
    entities.iter().map(|&id| view(game.entity(id).sprite())).fold(0, u32::wrapping_add)
}

fn defect(game: &mut AgedContext, entities: &[AgedEntity]) -> u32 {
    for &id in entities {
        let mut entity = game.entity_mut(id);
        let team = next_team(entity.team());
        entity.replace(team);
    }
    0
}

/// The groups that both variants walk.
struct SmallGroups {
    spin: Group<Aged>,
    burn: Group<Aged>,
    aim: Group<Aged>,
}

/// The groups that only `ALL_GROUPS` walks, and pays to keep.
struct LargeGroups {
    accelerate: Group<Aged>,
    advance: Group<Aged>,
    regenerate: Group<Aged>,
    think: Group<Aged>,
    collide: Group<Aged>,
    draw: Group<Aged>,
    expire: Group<Aged>,
}

impl LargeGroups {
    fn new(game: &mut AgedContext) -> Self {
        use AgedMatcher as M;
        Self {
            accelerate: game.get_group(M::velocity() & M::acceleration() & !M::stunned()),
            advance: game.get_group(M::position() & M::velocity()),
            regenerate: game.get_group(M::health() & M::regeneration()),
            think: game
                .get_group(M::brain() & M::position() & M::team() & M::health() & !M::stunned()),
            collide: game.get_group(M::position() & M::collider()),
            draw: game.get_group(M::position() & M::sprite()),
            expire: game.get_group(M::life()),
        }
    }
}

pub struct Entitas<const ALL_GROUPS: bool> {
    small: SmallGroups,
    large: Option<LargeGroups>,
    /// A copy of a group's entities, kept between frames as Entitas's users keep a buffer.
    buffer: Vec<AgedEntity>,
    by_team: Index<Aged, u8>,
    by_sheet: Index<Aged, u32>,
    transform: Reaction,
    health_bars: Reaction,
    add_views: Reaction,
    remove_views: Reaction,
    defect: Reaction,
}

/// The system named `$rule`, over the group of that name in `$groups`. The first form replaces a
/// component, and the second adds a sum to the checksum.
macro_rules! group_system {
    ($groups:ident, $rule:ident, mut $written:ident, $($read:ident),*) => {
        (stringify!($rule), |Reactive { battle, reactions }| {
            let game = &mut battle.world.0;
            let group = &reactions.$groups().$rule;
            let entities = group.entities(game);
            entities.clone_into(&mut reactions.buffer);
            for &id in &reactions.buffer {
                let mut entity = game.entity_mut(id);
                let mut value = *entity.$written();
                rules::$rule(&mut value, $(entity.$read()),*);
                entity.replace(value);
            }
        })
    };
    ($groups:ident, $rule:ident, sum, $($read:ident),*) => {
        (stringify!($rule), |game| {
            game.react(|reactions, Ours(game)| {
                let mut sum = 0;
                for &id in reactions.$groups().$rule.entities(game) {
                    let entity = game.entity(id);
                    rules::$rule(&mut sum, $(entity.$read()),*);
                }
                sum
            });
        })
    };
}

impl<const ALL_GROUPS: bool> Entitas<ALL_GROUPS> {
    fn small(&self) -> &SmallGroups {
        &self.small
    }

    fn large(&self) -> &LargeGroups {
        self.large.as_ref().expect("only the ALL_GROUPS variant walks the large groups")
    }

    fn expire(Reactive { battle, reactions }: &mut Reactive<Self>) {
        let game = &mut battle.world.0;
        reactions.large().expire.entities(game).clone_into(&mut reactions.buffer);
        for &id in &reactions.buffer {
            let mut entity = game.entity_mut(id);
            let mut life = *entity.life();
            if rules::expire(&mut life) {
                battle.expired.push(id);
            }
            entity.replace(life);
        }
    }
}

impl<const ALL_GROUPS: bool> Reactions for Entitas<ALL_GROUPS> {
    type World = Ours;

    fn new(Ours(game): &mut Ours) -> Self {
        use AgedMatcher as M;
        let moved = || (M::position() & M::rotation()).added().with(M::transform());
        Self {
            small: SmallGroups {
                spin: game.get_group(M::rotation() & M::spin()),
                burn: game.get_group(M::health() & M::burning()),
                aim: game.get_group(M::position() & M::damage() & M::team()),
            },
            large: ALL_GROUPS.then(|| LargeGroups::new(game)),
            buffer: Vec::new(),
            by_team: game.create_index(M::team(), |entity| entity.team().0),
            by_sheet: game.create_index(M::sprite(), |entity| entity.sprite().0),
            transform: Reaction::new(game, moved, transform),
            health_bars: Reaction::new(game, || M::health().added(), health_bars),
            add_views: Reaction::new(game, || M::sprite().entered(), add_views),
            remove_views: Reaction::new(game, || M::sprite().removed(), |_, ids| ids.len() as u32),
            defect: Reaction::new(game, || M::stunned().removed(), defect),
        }
    }

    fn replacements() -> Vec<System<Reactive<Self>>> {
        let mut systems: Vec<System<Reactive<Self>>> = vec![
            group_system!(small, spin, mut rotation, spin),
            group_system!(small, burn, mut health, burning),
            group_system!(small, aim, sum, position, damage, team),
        ];
        if ALL_GROUPS {
            systems.extend::<[System<Reactive<Self>>; 7]>([
                group_system!(large, accelerate, mut velocity, acceleration),
                group_system!(large, advance, mut position, velocity),
                group_system!(large, regenerate, mut health, regeneration),
                group_system!(large, think, mut brain, position, team, health),
                group_system!(large, collide, sum, position, collider),
                group_system!(large, draw, sum, position, sprite),
                ("expire", Self::expire),
            ]);
        }
        systems
    }

    fn transform(&mut self, world: &mut Ours) {
        self.transform.run(world);
    }

    fn health_bars(&mut self, world: &mut Ours) -> u32 {
        self.health_bars.run(world)
    }

    fn add_views(&mut self, world: &mut Ours) -> u32 {
        self.add_views.run(world)
    }

    fn remove_views(&mut self, world: &mut Ours) -> u32 {
        self.remove_views.run(world)
    }

    fn defect(&mut self, world: &mut Ours) {
        self.defect.run(world);
    }

    fn team_size(&self, world: &Ours, team: u8) -> usize {
        self.by_team.get(&world.0, &team).len()
    }

    fn sheet_size(&self, world: &Ours, sheet: u32) -> usize {
        self.by_sheet.get(&world.0, &sheet).len()
    }
}
