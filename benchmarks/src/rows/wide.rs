//! `destroy`, `add_remove` and `bytes` in a context of 1,000 types, each in use on a few scattered
//! entities, against the same code in a context of five.

use crate::data::*;
use crate::meter::{Stopwatch, live_bytes};
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample};
use ecs_benchmarks_wide::{
    ADDERS, Health, NarrowContext, NarrowEntity, Poisoned, Position, Velocity, WideContext,
    WideEntity,
};
use ecs_core::prelude::*;

/// How many entities have each rare component.
const FEW: usize = 4;

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let row = |name, unit, at_most, wide: fn(u32) -> Sample, narrow: fn(u32) -> Sample| {
        Row::new(name, unit)
            .contender("ours", Role::Ours, wide)
            .contender("narrow", Role::Reference, narrow)
            .target("ours", at_most, Against::Contender("narrow"))
    };
    vec![
        row("wide_destroy", "ns/entity", 1.55, thousand::destroy, five::destroy),
        row("wide_add_remove", "ns/entity", 1.17, thousand::add_remove, five::add_remove),
        row("wide_bytes", "bytes/entity", 1.18, thousand::bytes, five::bytes).rounds(1),
    ]
}

fn scatter(game: &mut WideContext, ids: &[WideEntity]) {
    let slots = Rng(7).sample(ids.len() as u32, (ADDERS.len() * FEW) as u32);
    for (add, slot) in ADDERS.iter().cycle().zip(slots) {
        add(game, ids[slot as usize]);
    }
}

/// The workloads as a module, since generated methods belong to one context's types.
macro_rules! workloads {
    ($module:ident, $Context:ident, $Entity:ident, $scatter:expr) => {
        mod $module {
            use super::*;

            fn populate(n: u32) -> ($Context, Vec<$Entity>) {
                let mut game = $Context::new();
                let spawn = |s| {
                    let mut entity = game.create_entity();
                    entity.add_position(position(s)).add_velocity(velocity(s));
                    entity.add_health(health(s)).id()
                };
                let ids = Vec::from_iter((0..n).map(spawn));
                $scatter(&mut game, &ids);
                finish_changes(&mut game);
                (game, ids)
            }

            /// A writing query, where the storage does any work that it has put off.
            fn finish_changes(game: &mut $Context) {
                game.query_mut::<(&mut Position, &Velocity, &Health)>().for_each(|_| ());
            }

            fn checksum(game: &$Context) -> u64 {
                let mut digest = Digest::default();
                let rows = game.query::<(&Position, &Velocity, &Health, Option<&Poisoned>)>();
                for (p, v, h, x) in rows {
                    let x = x.map(|x| Poison { damage: x.damage, frames: x.frames });
                    digest.entity(&p.0, Some(v.0), Some(h.0), x);
                }
                digest.0
            }

            pub fn destroy(scale: u32) -> Sample {
                let n = N * scale;
                let (mut game, ids) = populate(n);
                let order = Rng::default().sample(n, n);
                let ids = Vec::from_iter(order.iter().map(|&slot| ids[slot as usize]));
                let (before, mut watch) = (checksum(&game), Stopwatch::default());
                watch.time(|| {
                    ids.iter().for_each(|&id| game.destroy(id));
                    finish_changes(&mut game);
                });
                Sample { value: watch.nanos_per(n), checksum: before.wrapping_add(checksum(&game)) }
            }

            pub fn add_remove(scale: u32) -> Sample {
                let n = N * scale;
                let (mut game, ids) = populate(n);
                ids.iter().for_each(|&id| _ = game.entity_mut(id).add_extra(0));
                finish_changes(&mut game);
                let mut watch = Stopwatch::default();
                watch.time(|| {
                    for (&id, slot) in ids.iter().zip(0..) {
                        let Poison { damage, frames } = Poison::new(slot);
                        game.entity_mut(id).replace_poisoned(damage, frames);
                    }
                    finish_changes(&mut game);
                });
                let before = checksum(&game);
                watch.time(|| {
                    ids.iter().for_each(|&id| _ = game.entity_mut(id).remove_poisoned());
                    finish_changes(&mut game);
                });
                Sample { value: watch.nanos_per(n), checksum: before.wrapping_add(checksum(&game)) }
            }

            pub fn bytes(scale: u32) -> Sample {
                let (n, before) = (N * 10 * scale, live_bytes());
                let (game, ids) = populate(n);
                drop(ids);
                let value = (live_bytes() - before) as f64 / f64::from(n);
                Sample { value, checksum: checksum(&game) }
            }
        }
    };
}

workloads!(thousand, WideContext, WideEntity, scatter);
workloads!(five, NarrowContext, NarrowEntity, |_, _| ());
