//! bevy_ecs: `Changed` for what is written in place, and observers for what comes and goes.
//! Observers also keep the two indices, since bevy has none.

use super::{Reactions, next_team, view};
use crate::games::bevy::Bevy;
use crate::games::components::{Health, Position, Rotation, Sprite, Stunned, Team, Transform};
use crate::games::rules;
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::lifecycle::Discard;
use bevy_ecs::prelude::*;
use bevy_ecs::system::BoxedSystem;
use foldhash::HashMap;
use std::mem::take;

/// What the observers keep.
#[derive(Resource, Default)]
struct Observed {
    by_team: HashMap<u8, EntityHashSet>,
    by_sheet: HashMap<u32, EntityHashSet>,
    added_views: u32,
    removed_views: u32,
    /// Those that lost Stunned, some of them twice.
    recovered: Vec<Entity>,
}

/// One observer for each event, which is quicker than one for each use of the event. A Sprite is
/// never replaced, so its index needs only `Add` and `Remove`.
fn observe(world: &mut World) {
    world.init_resource::<Observed>();
    world.add_observer(|on: On<Insert<Team>>, teams: Query<&Team>, mut to: ResMut<Observed>| {
        to.by_team.entry(teams.get(on.entity).unwrap().0).or_default().insert(on.entity);
    });
    world.add_observer(|on: On<Discard<Team>>, teams: Query<&Team>, mut to: ResMut<Observed>| {
        to.by_team.entry(teams.get(on.entity).unwrap().0).or_default().remove(&on.entity);
    });
    world.add_observer(|on: On<Add<Sprite>>, all: Query<&Sprite>, mut to: ResMut<Observed>| {
        let sprite = all.get(on.entity).unwrap();
        to.by_sheet.entry(sprite.0).or_default().insert(on.entity);
        to.added_views = to.added_views.wrapping_add(view(sprite));
    });
    world.add_observer(|on: On<Remove<Sprite>>, all: Query<&Sprite>, mut to: ResMut<Observed>| {
        to.by_sheet.entry(all.get(on.entity).unwrap().0).or_default().remove(&on.entity);
        to.removed_views += 1;
    });
    world.add_observer(|on: On<Remove<Stunned>>, mut to: ResMut<Observed>| {
        to.recovered.push(on.entity);
    });
}

type Moved = Or<(Changed<Position>, Changed<Rotation>)>;

fn transform(mut moved: Query<(&mut Transform, &Position, &Rotation), Moved>) {
    moved.iter_mut().for_each(|(t, p, r)| rules::transform(t.into_inner(), p, r));
}

fn health_bars(changed: Query<&Health, Changed<Health>>) -> u32 {
    changed.iter().map(|health| health.0 as u32).fold(0, u32::wrapping_add)
}

fn initialized<Out: 'static, Marker>(
    world: &mut World,
    system: impl IntoSystem<(), Out, Marker>,
) -> BoxedSystem<(), Out> {
    let mut system = IntoSystem::into_system(system);
    system.initialize(world);
    Box::new(system)
}

pub struct Observers {
    transform: BoxedSystem,
    health_bars: BoxedSystem<(), u32>,
    /// Swapped with [`Observed::recovered`], so that neither allocates once warm.
    recovered: Vec<Entity>,
}

impl Reactions for Observers {
    type World = Bevy;

    fn new(Bevy { world, .. }: &mut Bevy) -> Self {
        observe(world);
        Self {
            transform: initialized(world, transform),
            health_bars: initialized(world, health_bars),
            recovered: Vec::new(),
        }
    }

    fn transform(&mut self, bevy: &mut Bevy) {
        self.transform.run((), &mut bevy.world).unwrap();
    }

    fn health_bars(&mut self, bevy: &mut Bevy) -> u32 {
        self.health_bars.run((), &mut bevy.world).unwrap()
    }

    fn add_views(&mut self, bevy: &mut Bevy) -> u32 {
        take(&mut bevy.world.resource_mut::<Observed>().added_views)
    }

    fn remove_views(&mut self, bevy: &mut Bevy) -> u32 {
        take(&mut bevy.world.resource_mut::<Observed>().removed_views)
    }

    fn defect(&mut self, Bevy { world, .. }: &mut Bevy) {
        std::mem::swap(&mut self.recovered, &mut world.resource_mut::<Observed>().recovered);
        self.recovered.sort_unstable();
        self.recovered.dedup();
        for id in self.recovered.drain(..) {
            let mut entity = world.entity_mut(id);
            if !entity.contains::<Stunned>() {
                let team = next_team(entity.get::<Team>().unwrap());
                entity.insert(team);
            }
        }
    }

    fn team_size(&self, bevy: &Bevy, team: u8) -> usize {
        bevy.world.resource::<Observed>().by_team.get(&team).map_or(0, |ids| ids.len())
    }

    fn sheet_size(&self, bevy: &Bevy, sheet: u32) -> usize {
        bevy.world.resource::<Observed>().by_sheet.get(&sheet).map_or(0, |ids| ids.len())
    }
}
