//! The workloads of rust-gamedev's ecs_bench_suite, and three idioms that it leaves out.
//!
//! Each library's file has one function for each workload, which takes the number of entities.
//! Loops are `for`, as that suite and most users write them, except in `all_move_react`.

#[cfg(feature = "bevy")]
pub mod bevy;
pub mod hecs;
pub mod ours;

use crate::data::{Digest, Vec3, mix, position, velocity};
use crate::meter::Stopwatch;
use crate::row::Sample;
use std::hint::black_box;

ecs_core::context!(pub Suite);

macro_rules! components {
    ($($name:ident($field:ty))*) => {$(
        #[derive(ecs_core::Component, Clone, Copy)]
        #[cfg_attr(feature = "bevy", derive(bevy_ecs::component::Component))]
        #[context(Suite)]
        pub struct $name(#[allow(dead_code)] pub $field);
    )*};
}
components!(Matrix([f32; 16]) Position(Vec3) Rotation(Vec3) Velocity(Vec3) Data(f32) Extra(f32));

/// Declares the components that split `frag_iter`'s entities into [`FRAGMENTS`] signatures.
macro_rules! fragments {
    ($($name:ident)*) => {
        components!($($name(f32))*);

        pub const FRAGMENTS: u32 = [$(stringify!($name)),*].len() as u32;

        /// Evaluates `$spawn` for `$n` entities, with `$fragment` and `$data` as their components.
        macro_rules! for_each_fragment {
            ($n:expr, |$fragment:ident, $data:ident| $spawn:expr) => {$(
                for slot in 0..$n / FRAGMENTS {
                    let $fragment = $name(0.0);
                    let $data = Data(slot as f32);
                    $spawn;
                }
            )*};
        }
        use for_each_fragment;
    };
}
fragments!(
    Part0 Part1 Part2 Part3 Part4 Part5 Part6 Part7 Part8 Part9 Part10 Part11 Part12 Part13 Part14
    Part15 Part16 Part17 Part18 Part19 Part20 Part21 Part22 Part23 Part24 Part25
);

/// How many entities the timed passes of one sample visit in all, in the rows that only iterate.
const LOOP_VISITS: u32 = 3_000_000;
/// The same in the rows that do more for each entity.
const SLOW_VISITS: u32 = 200_000;

fn bodies(n: u32) -> impl Iterator<Item = (Matrix, Position, Rotation, Velocity)> {
    (0..n).map(|s| {
        (Matrix([1.0; 16]), Position(position(s)), Rotation([1.0; 3]), Velocity(velocity(s)))
    })
}

/// The untimed checksum of a library's world.
trait Checksum {
    fn checksum(&mut self) -> u64;
}

/// The query behind [`Checksum`].
type Inspected<'a> =
    (Option<&'a Position>, Option<&'a Velocity>, Option<&'a Data>, Option<&'a Extra>);

fn checksum<'a>(entities: impl IntoIterator<Item = Inspected<'a>>) -> u64 {
    let mut digest = Digest::default();
    for (position, velocity, data, extra) in entities {
        if let Some(position) = position {
            digest.entity(&position.0, velocity.map(|velocity| velocity.0), None, None);
        }
        if let Some(data) = data {
            let bits = u64::from(data.0.to_bits()) << 1 | u64::from(extra.is_some());
            digest.0 = digest.0.wrapping_add(mix(bits + 1));
        }
    }
    digest.0
}

/// Runs `pass` once untimed, and then until it has made `visits` visits to the `n` entities. What
/// it returns joins the checksum.
fn repeat<W: Checksum>(
    mut world: W,
    n: u32,
    visits: u32,
    mut pass: impl FnMut(&mut W) -> u32,
) -> Sample {
    let passes = (visits / n).max(3);
    let mut sum = u64::from(pass(&mut world));
    let mut watch = Stopwatch::default();
    watch.time(|| (0..passes).for_each(|_| sum += u64::from(pass(black_box(&mut world)))));
    Sample { value: watch.nanos_per(n * passes), checksum: world.checksum().wrapping_add(sum) }
}

/// Times making a world and dropping it.
fn rebuild<W: Checksum>(n: u32, make: impl Fn() -> W) -> Sample {
    let passes = SLOW_VISITS.div_ceil(n);
    let checksum = make().checksum();
    let mut watch = Stopwatch::default();
    watch.time(|| (0..passes).for_each(|_| drop(black_box(make()))));
    Sample { value: watch.nanos_per(n * passes), checksum }
}

/// Times `add` and then `remove`. The first untimed pass takes a checksum between the two.
fn add_then_remove<W: Checksum>(
    mut world: W,
    n: u32,
    add: impl Fn(&mut W),
    remove: impl Fn(&mut W),
) -> Sample {
    add(&mut world);
    let added = world.checksum();
    remove(&mut world);
    let sample = repeat(world, n, SLOW_VISITS / 4, |world| {
        add(world);
        remove(world);
        0
    });
    Sample { checksum: sample.checksum.wrapping_add(added), ..sample }
}

/// What `all_move_react` does with each entity that has moved.
#[inline]
fn visit(sum: u32, position: &Position) -> u32 {
    sum.wrapping_add(position.0[0].to_bits())
}
