//! A postcard save and load of entities with three plain components, against hecs's column
//! format, which is the quicker of its two.
//!
//! `ours` reads its save back as a check, which hecs does not, and `ours_unchecked` skips that.
//! A load makes a new world. hecs writes into a vector that has enough room from the start.

use crate::data::*;
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample};
use ecs_core::Save;
use ecs_core::prelude::*;
use hecs::serialize::column::{self, deserialize_column, try_serialize, try_serialize_id};
use hecs::{Archetype, ColumnBatchBuilder, ColumnBatchType, World};
use serde::de::SeqAccess;
use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize};

const PASSES: u32 = 5;
/// Positions in the times that [`measure`] returns.
const SAVE: usize = 0;
const LOAD: usize = 1;

context!(Saved);

#[derive(Component, Serialize, Deserialize)]
#[context(Saved)]
struct Position(Vec3);

#[derive(Component, Serialize, Deserialize)]
#[context(Saved)]
struct Velocity(Vec3);

#[derive(Component, Serialize, Deserialize)]
#[context(Saved)]
struct Health(i32);

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let row = |name, timed: usize| {
        Row::new(name, "ns/entity")
            .contender("ours", Role::Ours, move |scale| ours(N * scale, timed, |save| save))
            .contender("hecs", Role::Peer, move |scale| hecs(N * scale, timed))
    };
    let save = row("save", SAVE)
        .contender("ours_unchecked", Role::Ours, |scale| {
            ours(N * scale, SAVE, |save| save.unchecked())
        })
        .target("ours", 2.5, Against::Contender("ours_unchecked"))
        .target("ours_unchecked", 1.0, Against::BestPeer);
    vec![save, row("load", LOAD).target("ours", 1.0, Against::BestPeer)]
}

fn bundles(n: u32) -> impl Iterator<Item = (Position, Velocity, Health)> {
    (0..n).map(|s| (Position(position(s)), Velocity(velocity(s)), Health(health(s))))
}

/// The times of a save and of a load, and what was loaded last.
fn measure<W>(n: u32, save: impl Fn() -> Vec<u8>, load: impl Fn(&[u8]) -> W) -> ([f64; 2], W) {
    let (mut watches, mut world) = ([(); 2].map(|()| Stopwatch::default()), None);
    for _ in 0..PASSES {
        let mut bytes = Vec::new();
        drop(world.take());
        watches[SAVE].time(|| bytes = save());
        watches[LOAD].time(|| world = Some(load(&bytes)));
    }
    (watches.map(|watch| watch.nanos_per(n * PASSES)), world.expect("there was a pass"))
}

fn checksum<'a>(rows: impl IntoIterator<Item = (&'a Position, &'a Velocity, &'a Health)>) -> u64 {
    let mut digest = Digest::default();
    rows.into_iter().for_each(|(p, v, h)| digest.entity(&p.0, Some(v.0), Some(h.0), None));
    digest.0
}

/// A writing query, where the storage does any work that it has put off.
fn finish_changes(game: &mut SavedContext) {
    game.query_mut::<(&mut Position, &Velocity, &Health)>().for_each(|_| ());
}

fn ours(n: u32, timed: usize, configure: fn(Save) -> Save) -> Sample {
    let mut game = SavedContext::new();
    game.create_batch(bundles(n));
    finish_changes(&mut game);
    let load = |bytes: &[u8]| {
        let mut game = SavedContext::new();
        game.load(bytes).unwrap();
        finish_changes(&mut game);
        game
    };
    let (times, loaded) = measure(n, || configure(game.save()).to_postcard().unwrap(), load);
    let rows = loaded.query::<(&Position, &Velocity, &Health)>();
    Sample { value: times[timed], checksum: checksum(rows) }
}

fn hecs(n: u32, timed: usize) -> Sample {
    let mut world = World::new();
    world.spawn_batch(bundles(n));
    let save = || {
        let output = postcard::ser_flavors::ExtendFlavor::new(Vec::with_capacity(n as usize * 40));
        let mut to = postcard::Serializer { output };
        column::serialize(&world, &mut Columns::default(), &mut to).unwrap();
        postcard::ser_flavors::Flavor::finalize(to.output).unwrap()
    };
    let load = |bytes: &[u8]| {
        let mut from = postcard::Deserializer::from_bytes(bytes);
        column::deserialize(&mut Columns::default(), &mut from).unwrap()
    };
    let (times, mut loaded) = measure(n, save, load);
    let rows = loaded.query_mut::<(&Position, &Velocity, &Health)>();
    Sample { value: times[timed], checksum: checksum(rows) }
}

/// The numbers of the components in the archetype that is being read.
#[derive(Default)]
struct Columns(Vec<u8>);

impl column::SerializeContext for Columns {
    fn component_count(&self, archetype: &Archetype) -> usize {
        archetype.component_types().len()
    }

    fn serialize_component_ids<S: SerializeTuple>(
        &mut self,
        archetype: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        try_serialize_id::<Position, _, _>(archetype, &0u8, &mut out)?;
        try_serialize_id::<Velocity, _, _>(archetype, &1u8, &mut out)?;
        try_serialize_id::<Health, _, _>(archetype, &2u8, &mut out)?;
        out.end()
    }

    fn serialize_components<S: SerializeTuple>(
        &mut self,
        archetype: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        try_serialize::<Position, _>(archetype, &mut out)?;
        try_serialize::<Velocity, _>(archetype, &mut out)?;
        try_serialize::<Health, _>(archetype, &mut out)?;
        out.end()
    }
}

impl column::DeserializeContext for Columns {
    fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
        &mut self,
        mut numbers: A,
    ) -> Result<ColumnBatchType, A::Error> {
        self.0.clear();
        let mut batch = ColumnBatchType::new();
        while let Some(number) = numbers.next_element()? {
            match number {
                0 => batch.add::<Position>(),
                1 => batch.add::<Velocity>(),
                _ => batch.add::<Health>(),
            };
            self.0.push(number);
        }
        Ok(batch)
    }

    fn deserialize_components<'de, A: SeqAccess<'de>>(
        &mut self,
        count: u32,
        mut columns: A,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), A::Error> {
        self.0.iter().try_for_each(|number| match number {
            0 => deserialize_column::<Position, _>(count, &mut columns, batch),
            1 => deserialize_column::<Velocity, _>(count, &mut columns, batch),
            _ => deserialize_column::<Health, _>(count, &mut columns, batch),
        })
    }
}
