//! The game behind `aged` and `motley`, written once against [`World`].
//!
//! Bullets, particles and pickups are 45% of the entities and live for 30 to 119 frames, so 0.6% of
//! the world is replaced in each frame. In each frame too, 0.5% of the soldiers start to burn or
//! are stunned, and those of 20 frames ago recover.

use super::components::{Blueprint, Kind, WorldDigest};
use super::{Game, System};
use std::ops::Range;

/// A library under test. Each system is one loop that calls the function of `rules.rs` that has
/// its name; those that only read return their sum.
pub trait World {
    type Id: Copy;

    fn spawn(&mut self, blueprint: Blueprint) -> Self::Id;
    fn destroy(&mut self, id: Self::Id);
    /// Adds or overwrites the status.
    fn add(&mut self, id: Self::Id, status: Status);
    /// Removes the status, if the entity has it.
    fn remove(&mut self, id: Self::Id, status: Status);

    /// Without Stunned.
    fn accelerate(&mut self);
    fn advance(&mut self);
    fn spin(&mut self);
    fn transform(&mut self);
    fn regenerate(&mut self);
    /// `regenerate` without Hit.
    fn regenerate_unhit(&mut self);
    fn burn(&mut self);
    fn wound(&mut self);
    /// Without Stunned.
    fn think(&mut self);
    fn collide(&mut self) -> u32;
    fn aim(&mut self) -> u32;
    fn draw(&mut self) -> u32;
    fn expire(&mut self, expired: &mut Vec<Self::Id>);
    /// Whatever the library needs once in a frame.
    fn end_frame(&mut self) {}

    /// Untimed: feeds every entity to `digest`, in any order.
    fn digest(&mut self, digest: &mut WorldDigest);
}

/// A component that comes and goes on living soldiers.
#[derive(Clone, Copy)]
pub enum Status {
    Burning,
    Stunned,
    Hit,
}

/// The value of every Burning and every Hit.
pub const STATUS_DAMAGE: i32 = 2;
const STATUS_FRAMES: u32 = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Mix {
    /// Six signatures, before statuses.
    Aged,
    /// Each entity has each of five optional components at random, which makes 192 signatures.
    /// 5% of the soldiers have a Hit for one frame, which `wound` reads and `regenerate` excludes.
    Motley,
}

/// Kinds are drawn by a number below 100; see [`kind`].
const ANY_KIND: Range<u32> = 0..100;
const SHORT_LIVED_KIND: Range<u32> = 55..100;

fn kind(number: u32) -> Kind {
    match number {
        0..30 => Kind::Scenery,
        30..35 => Kind::Building,
        35..55 => Kind::Soldier,
        55..75 => Kind::Bullet,
        75..95 => Kind::Particle,
        _ => Kind::Pickup,
    }
}

fn hash(number: u32) -> u32 {
    let spread = (u64::from(number) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (spread.rotate_left(23).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}

/// The state that a frame changes outside the world.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    frame: u32,
    spawned: u32,
    /// A hash of the sums that systems have returned.
    sums: u64,
}

pub struct Battle<W: World> {
    pub world: W,
    pub progress: Progress,
    mix: Mix,
    /// Soldiers never die.
    soldiers: Vec<W::Id>,
    pub expired: Vec<W::Id>,
}

impl<W: World> Battle<W> {
    pub fn new(world: W, mix: Mix, entities: u32) -> Self {
        let progress = Progress::default();
        let mut battle = Self { world, progress, mix, soldiers: Vec::new(), expired: Vec::new() };
        (0..entities).for_each(|_| battle.spawn(ANY_KIND));
        battle
    }

    /// Runs a system that reads, and adds its sum to the checksum.
    pub fn read(&mut self, system: impl FnOnce(&mut W) -> u32) {
        let sum = system(&mut self.world);
        self.progress.sums = self.progress.sums.wrapping_mul(31).wrapping_add(sum.into());
    }

    fn spawn(&mut self, kinds: Range<u32>) {
        self.progress.spawned += 1;
        let seed = hash(self.progress.spawned);
        let kind = kind(kinds.start + hash(seed) % (kinds.end - kinds.start));
        let options = if self.mix == Mix::Motley { hash(!seed) % 32 } else { 0 };
        let id = self.world.spawn(Blueprint { kind, seed, options });
        if kind == Kind::Soldier {
            self.soldiers.push(id);
        }
    }

    /// The `number`th soldier that is picked in `frame`.
    fn pick(&self, frame: u32, number: u32) -> W::Id {
        self.soldiers[hash(frame.wrapping_mul(7919) ^ hash(number)) as usize % self.soldiers.len()]
    }

    /// Replaces the entities that expired, and gives and takes Burning and Stunned.
    pub fn churn(&mut self) {
        self.progress.frame += 1;
        let deaths = self.expired.len();
        self.expired.drain(..).for_each(|id| self.world.destroy(id));
        (0..deaths).for_each(|_| self.spawn(SHORT_LIVED_KIND));
        let frame = self.progress.frame;
        for number in 0..self.soldiers.len() as u32 / 200 {
            let status = if number % 2 == 0 { Status::Burning } else { Status::Stunned };
            self.world.add(self.pick(frame, number), status);
            self.world.remove(self.pick(frame.wrapping_sub(STATUS_FRAMES), number), status);
        }
        self.world.end_frame();
    }

    /// Takes the last frame's Hits away, and gives new ones.
    fn strike(&mut self) {
        // Inverted, so that these are not the soldiers that `churn` picks.
        let numbers = (0..self.soldiers.len() as u32 / 20).map(|number| !number);
        let frame = self.progress.frame;
        for number in numbers.clone() {
            self.world.remove(self.pick(frame.wrapping_sub(1), number), Status::Hit);
        }
        for number in numbers {
            self.world.add(self.pick(frame, number), Status::Hit);
        }
    }
}

impl<W: World> Game for Battle<W> {
    fn systems(&self) -> Vec<System<Self>> {
        let mut systems: Vec<System<Self>> = vec![
            ("accelerate", |battle| battle.world.accelerate()),
            ("advance", |battle| battle.world.advance()),
            ("spin", |battle| battle.world.spin()),
            ("transform", |battle| battle.world.transform()),
        ];
        match self.mix {
            Mix::Aged => systems.push(("regenerate", |battle| battle.world.regenerate())),
            Mix::Motley => systems.extend::<[System<Self>; 3]>([
                ("strike", Self::strike),
                ("wound", |battle| battle.world.wound()),
                ("regenerate", |battle| battle.world.regenerate_unhit()),
            ]),
        }
        systems.extend::<[System<Self>; 7]>([
            ("burn", |battle| battle.world.burn()),
            ("think", |battle| battle.world.think()),
            ("collide", |battle| battle.read(W::collide)),
            ("aim", |battle| battle.read(W::aim)),
            ("draw", |battle| battle.read(W::draw)),
            ("expire", |battle| battle.world.expire(&mut battle.expired)),
            ("churn", Self::churn),
        ]);
        systems
    }

    fn checksum(&mut self) -> u64 {
        let mut digest = WorldDigest(self.progress.sums ^ u64::from(self.progress.spawned));
        self.world.digest(&mut digest);
        digest.0
    }
}
