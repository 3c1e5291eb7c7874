//! The games' components, which every library shares, and the six kinds of entity.

use crate::data::mix;
use bytemuck::{Pod, Zeroable};
use std::hash::{BuildHasher, Hash, Hasher};

ecs_core::context!(pub Aged);

/// Declares components of every library. Each is `Pod`, so that a column of them can be flattened
/// or hashed without `unsafe`.
macro_rules! components {
    ($($(#[$doc:meta])* $name:ident $(($($field:ty),*))?;)*) => {$(
        $(#[$doc])*
        #[derive(ecs_core::Component, Clone, Copy, Pod, Zeroable)]
        #[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
        #[context(Aged)]
        #[repr(C)]
        pub struct $name $(($(pub $field),*))?;
    )*};
}

components! {
    Position([f32; 3]);
    Velocity([f32; 3]);
    Acceleration([f32; 3]);
    /// The cosine and the sine.
    Rotation([f32; 2]);
    Spin(f32);
    Transform([f32; 8]);
    /// The current value and the maximum.
    Health(i32, i32);
    Regeneration(i32);
    Team(u8);
    Brain([u32; 4]);
    /// The sheet and the frame.
    Sprite(u32, u32);
    Collider(f32);
    /// Frames left to live.
    Life(i32);
    Damage(i32);
    Burning(i32);
    Stunned;
    /// In `motley`: damage that stays on a soldier for one frame.
    Hit(i32);
    Shadow(u32);
    Sound(u32);
    Tint(u32);
    Loot(u32);
    Label(u32);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Scenery,
    Building,
    Soldier,
    Bullet,
    Particle,
    Pickup,
}

/// What a new entity is made from.
#[derive(Clone, Copy)]
pub struct Blueprint {
    pub kind: Kind,
    /// Decides the starting values.
    pub seed: u32,
    /// One bit for each of the five optional components.
    pub options: u32,
}

/// Evaluates `$spawn` with `$bundle` as the tuple of components that `$blueprint`'s kind has.
/// A macro, since each kind's tuple has another type.
macro_rules! with_bundle {
    ($blueprint:expr, $bundle:pat => $spawn:expr) => {{
        let Blueprint { kind, seed, .. } = $blueprint;
        let x = (seed % 1024) as f32;
        let position = Position([x, -x, 1.0]);
        let velocity = Velocity([0.5, 0.25, -0.5]);
        let gravity = Acceleration([0.0, -0.125, 0.0]);
        let rotation = Rotation([1.0, 0.0]);
        let transform = Transform([0.0; 8]);
        let sprite = Sprite(seed % SHEETS, seed % 7);
        let collider = Collider(1.0);
        let health = Health(50, 1000);
        let team = Team(seed as u8 % TEAMS);
        let life = Life(30 + (seed >> 10) as i32 % 90);
        match kind {
            Kind::Scenery => {
                let $bundle = (position, rotation, transform, sprite, collider);
                $spawn
            }
            Kind::Building => {
                let $bundle = (position, rotation, transform, sprite, collider, health, team);
                $spawn
            }
            Kind::Soldier => {
                let $bundle = (
                    position,
                    velocity,
                    gravity,
                    rotation,
                    transform,
                    sprite,
                    collider,
                    health,
                    team,
                    Regeneration(1),
                    Brain([seed; 4]),
                );
                $spawn
            }
            Kind::Bullet => {
                let $bundle = (position, velocity, sprite, collider, team, life, Damage(3));
                $spawn
            }
            Kind::Particle => {
                let $bundle = (position, velocity, gravity, sprite, life);
                $spawn
            }
            Kind::Pickup => {
                let $bundle = (position, rotation, transform, sprite, life, Spin(0.125));
                $spawn
            }
        }
    }};
}
pub(super) use with_bundle;

/// Evaluates `$add` with `$component` as each optional component that `$blueprint` has.
macro_rules! for_each_option {
    ($blueprint:expr, $component:ident => $add:expr) => {
        for_each_option!($blueprint, $component => $add; 0 Shadow 1 Sound 2 Tint 3 Loot 4 Label)
    };
    ($blueprint:expr, $component:ident => $add:expr; $($bit:literal $name:ident)*) => {$(
        if $blueprint.options & (1 << $bit) != 0 {
            let $component = $name($blueprint.seed);
            $add;
        }
    )*};
}
pub(super) use for_each_option;

pub const TEAMS: u8 = 4;
pub const SHEETS: u32 = 64;

/// The query behind the checksum: every component that a system writes, and the optional ones.
pub type Inspected<'a> = (
    &'a Position,
    Option<&'a Velocity>,
    Option<&'a Rotation>,
    Option<&'a Transform>,
    Option<&'a Health>,
    Option<&'a Brain>,
    Option<&'a Team>,
    Option<&'a Shadow>,
    Option<&'a Sound>,
    Option<&'a Tint>,
    Option<&'a Loot>,
    Option<&'a Label>,
);

/// A wrapping sum of one hash for each entity, so independent of ids and of order.
#[derive(Default)]
pub struct WorldDigest(pub u64);

impl WorldDigest {
    pub fn add(&mut self, entity: Inspected) {
        fn bytes<T: Pod>(component: Option<&T>) -> &[u8] {
            component.map_or(&[], bytemuck::bytes_of)
        }
        let mut hasher = foldhash::fast::FixedState::default().build_hasher();
        let (position, velocity, rotation, transform, health, brain, team, ..) = entity;
        let (.., shadow, sound, tint, loot, label) = entity;
        [bytes(Some(position)), bytes(velocity), bytes(rotation), bytes(transform)]
            .hash(&mut hasher);
        [bytes(health), bytes(brain), bytes(team)].hash(&mut hasher);
        [bytes(shadow), bytes(sound), bytes(tint), bytes(loot), bytes(label)].hash(&mut hasher);
        self.0 = self.0.wrapping_add(mix(hasher.finish()));
    }
}
