//! The values that entities hold, the seeded choices that workloads make, and the checksum.
//!
//! A *slot* is an entity's number in a workload. It fixes the entity's starting values. Every
//! float is a small integer, so all arithmetic is exact. `entt.cpp` mirrors this file.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// How many entities a row has at its usual size, unless its name says otherwise.
pub const N: u32 = 100_000;

pub type Vec3 = [f32; 3];

pub fn position(slot: u32) -> Vec3 {
    [(slot & 1023) as f32, (slot >> 10) as f32, slot as f32]
}

pub fn velocity(slot: u32) -> Vec3 {
    [(1 + (slot & 3)) as f32, (1 + (slot & 7)) as f32, 0.0]
}

pub fn health(slot: u32) -> i32 {
    (1 + slot % 100) as i32
}

/// Nothing moves along z, so z names the slot whatever id the library chose.
pub fn slot_of(position: &Vec3) -> u32 {
    position[2] as u32
}

#[inline]
pub fn advance(position: &mut Vec3, velocity: &Vec3) {
    position[0] += velocity[0];
    position[1] += velocity[1];
    position[2] += velocity[2];
}

/// [`advance`] over two columns taken as flat `f32`s, which fills the SIMD lanes as a loop over
/// entities does not.
#[inline]
pub fn advance_flat<P: Pod, V: Pod>(positions: &mut [P], velocities: &[V]) {
    let positions: &mut [f32] = cast_slice_mut(positions);
    let velocities: &[f32] = cast_slice(velocities);
    positions.iter_mut().zip(velocities).for_each(|(position, velocity)| *position += velocity);
}

#[inline]
pub fn read(position: &Vec3, health: i32) -> u64 {
    let [x, y, z] = position;
    u64::from(x.to_bits() ^ y.to_bits() ^ z.to_bits()) + health as u64
}

#[derive(Clone, Copy)]
pub struct Poison {
    pub damage: i32,
    pub frames: i32,
}

impl Poison {
    pub fn new(slot: u32) -> Self {
        Self { damage: (5 + slot % 11) as i32, frames: (2 + slot % 7) as i32 }
    }

    /// Does one frame's damage and says whether the poison has run out.
    #[inline]
    pub fn tick(&mut self, health: &mut i32) -> bool {
        *health -= self.damage;
        self.frames -= 1;
        self.frames == 0
    }
}

/// The `iterate_mixed` world. In slot order, each entity is made with Position and then given
/// the components in its mask. Afterwards `movers` are given Velocity, in that order.
pub struct Mixed {
    /// Bits 0 to 7 stand for eight 4-byte components, and [`FROZEN`] for the flag.
    pub masks: Vec<u32>,
    pub movers: Vec<u32>,
}

pub const FROZEN: u32 = 1 << 8;

/// Evaluates `$body` for each of bits 0 to 7 set in `$mask`, with the constant `$i` as its number.
macro_rules! for_each_extra {
    ($mask:expr, $i:ident => $body:expr) => {
        for_each_extra!($mask, $i => $body; 0 1 2 3 4 5 6 7)
    };
    ($mask:expr, $i:ident => $body:expr; $($bit:literal)*) => {$({
        const $i: u32 = $bit;
        if $mask & (1 << $i) != 0 {
            $body;
        }
    })*};
}
pub(crate) use for_each_extra;

impl Mixed {
    pub fn new(rng: &mut Rng, n: u32) -> Self {
        let mut mask = || rng.below(256) | if rng.below(10) == 0 { FROZEN } else { 0 };
        let masks = (0..n).map(|_| mask()).collect();
        Self { masks, movers: rng.sample(n, n / 2) }
    }

    pub fn is_frozen(&self, slot: u32) -> bool {
        self.masks[slot as usize] & FROZEN != 0
    }
}

/// A wrapping sum of hashes, so independent of iteration order and of id values.
#[derive(Default)]
pub struct Digest(pub u64);

impl Digest {
    fn add(&mut self, tag: u64, position: &Vec3, a: u32, b: u32) {
        let key = mix(tag << 32 | u64::from(slot_of(position)));
        self.0 = self.0.wrapping_add(mix(key ^ (u64::from(a) << 32 | u64::from(b))));
    }

    /// Adds one entity.
    pub fn entity(&mut self, p: &Vec3, v: Option<Vec3>, h: Option<i32>, x: Option<Poison>) {
        self.add(1, p, p[0].to_bits(), p[1].to_bits());
        if let Some(v) = v {
            self.add(2, p, v[0].to_bits(), v[1].to_bits());
        }
        if let Some(h) = h {
            self.add(3, p, h as u32, 0);
        }
        if let Some(x) = x {
            self.add(4, p, x.damage as u32, x.frames as u32);
        }
    }
}

/// SplitMix64.
pub struct Rng(pub u64);

impl Default for Rng {
    fn default() -> Self {
        Self(42)
    }
}

pub fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

impl Rng {
    pub fn below(&mut self, n: u32) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        (mix(self.0) % u64::from(n)) as u32
    }

    /// `count` distinct members of `pool`: that many steps of a Fisher-Yates shuffle.
    fn pick(&mut self, pool: &mut [u32], count: u32) -> Vec<u32> {
        for i in 0..count {
            let j = i + self.below(pool.len() as u32 - i);
            pool.swap(i as usize, j as usize);
        }
        pool[..count as usize].to_vec()
    }

    /// `count` distinct slots below `n`, in random order.
    pub fn sample(&mut self, n: u32, count: u32) -> Vec<u32> {
        self.pick(&mut Vec::from_iter(0..n), count)
    }

    /// Distinct slots below `n` for one frame after another, as many as each of `counts`.
    pub fn schedule(&mut self, n: u32, counts: impl Iterator<Item = u32>) -> Vec<Vec<u32>> {
        let mut pool = Vec::from_iter(0..n);
        counts.map(|count| self.pick(&mut pool, count)).collect()
    }
}
