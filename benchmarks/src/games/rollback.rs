//! `aged` with a snapshot and a restore in each frame. Only those two are timed.
//!
//! Each frame is played twice: after the snapshot, and again after the restore. The checksum
//! therefore agrees with the yardstick's only if the restore undid the first.

use super::aged::{Battle, Mix, World};
use super::components::*;
use super::hecs::Hecs;
use super::ours::Ours;
use super::{Game, Plan, Playthrough};
use crate::meter::Stopwatch;
use crate::row::{Sample, Sampler};
use bytemuck::{Pod, cast_slice_mut};
use ecs_core::prelude::*;

const CLONE: &str = "every component is Clone";

/// A way to save and restore one library's world.
pub trait Copier: Sized {
    type World: World + Default;

    fn new(world: &Self::World) -> Self;
    fn save(&mut self, world: &Self::World);
    /// Untimed: changes the world in ways that `restore` undoes.
    fn predict(played: &mut Playthrough<Battle<Self::World>>);
    fn restore(&self, world: &mut Self::World);
}

pub struct Rollback<C: Copier> {
    played: Playthrough<Battle<C::World>>,
    copier: C,
}

impl<C: Copier> Rollback<C> {
    pub fn new(plan: Plan) -> Self {
        let battle = Battle::new(C::World::default(), Mix::Aged, plan.entities);
        let played = Playthrough::new(battle, plan);
        Self { copier: C::new(&played.game.world), played }
    }
}

impl<C: Copier> Sampler for Rollback<C> {
    fn sample(&mut self) -> Result<Option<Sample>, String> {
        let Self { played, copier } = self;
        let mut watch = Stopwatch::default();
        for _ in 0..played.plan.frames {
            played.play_frame();
            let progress = played.game.progress;
            watch.time(|| copier.save(&played.game.world));
            C::predict(played);
            watch.time(|| copier.restore(&mut played.game.world));
            played.game.progress = progress;
        }
        let value = watch.nanos_per(played.plan.entities) / f64::from(played.plan.frames);
        Ok(Some(Sample { value, checksum: played.game.checksum() }))
    }
}

pub struct Snapshots(Snapshot<AgedContext>);

impl Copier for Snapshots {
    type World = Ours;

    fn new(world: &Ours) -> Self {
        Self(world.0.snapshot().expect(CLONE))
    }

    fn save(&mut self, world: &Ours) {
        world.0.snapshot_into(&mut self.0).expect(CLONE);
    }

    fn predict(played: &mut Playthrough<Battle<Ours>>) {
        played.play_frame();
    }

    fn restore(&self, world: &mut Ours) {
        world.0.restore(&self.0);
    }
}

/// The yardstick: copies the columns of a hecs world to one buffer and back, and nothing else.
pub struct Memcpy(Vec<u8>);

/// Calls `visit` with the bytes of each column, in the same order while no entity moves.
fn for_each_column(world: &hecs::World, mut visit: impl FnMut(&mut [u8])) {
    fn columns<T: Pod + Send + Sync>(world: &hecs::World, visit: &mut impl FnMut(&mut [u8])) {
        let columns = world.archetypes().filter_map(|archetype| archetype.get::<&mut T>());
        columns.for_each(|mut column| visit(cast_slice_mut(&mut column)));
    }
    macro_rules! visit {
        ($($component:ty)*) => { $(columns::<$component>(world, &mut visit);)* };
    }
    visit!(Position Velocity Acceleration Rotation Spin Transform Health Regeneration);
    visit!(Team Brain Sprite Collider Life Damage Burning);
}

impl Copier for Memcpy {
    type World = Hecs<false>;

    fn new(_: &Self::World) -> Self {
        Self(Vec::new())
    }

    fn save(&mut self, hecs: &Self::World) {
        self.0.clear();
        for_each_column(&hecs.world, |column| self.0.extend_from_slice(column));
    }

    /// Leaves out the systems that create and destroy, which a copy of values cannot undo.
    fn predict(played: &mut Playthrough<Battle<Self::World>>) {
        let systems = played.systems.iter().filter(|(name, _)| !["expire", "churn"].contains(name));
        systems.for_each(|(_, run)| run(&mut played.game));
    }

    fn restore(&self, hecs: &mut Self::World) {
        let mut rest = self.0.as_slice();
        for_each_column(&hecs.world, |column| {
            column.copy_from_slice(rest.split_off(..column.len()).expect("no entity has moved"));
        });
    }
}
