//! What a journal costs: a drain after a few writes, and a loop over what it follows.

use crate::data::Rng;
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample, Sampler};
use ecs_core::delta::Journal;
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use std::hint::black_box;

const WRITES: u32 = 100;
const FRAMES: u32 = 200;

context!(Ledger);

#[derive(Component, Serialize, Deserialize)]
#[context(Ledger)]
struct Spot([f32; 3]);

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    let drain = Row::new("journal", "ns/write")
        .stateful_contender("ours", Role::Ours, |_| few_writes(1_000_000))
        .stateful_contender("among_10k", Role::Reference, |_| few_writes(10_000));
    let followed = Row::new("journal_loop", "ns/entity")
        .contender("ours", Role::Ours, |_| move_all(true))
        .contender("unfollowed", Role::Reference, |_| move_all(false));
    // The two sizes differ in their cache misses, so their instructions are what is compared.
    let rows = [
        drain.compare("ours", Against::Contender("among_10k")),
        followed.compare("ours", Against::Contender("unfollowed")),
    ];
    rows.map(|row| Row { scales: false, ..row }).into()
}

fn populate(
    count: u32,
    is_followed: bool,
) -> (LedgerContext, Vec<LedgerEntity>, Option<Journal<Ledger>>) {
    let mut ledger = LedgerContext::new();
    let ids = ledger.create_batch((0..count).map(|_| (Spot([0.0; 3]),)));
    let journal = is_followed.then(|| ledger.create_journal());
    journal.iter().for_each(|journal| _ = journal.drain(&mut ledger).expect("`Spot` has serde"));
    (ledger, ids, journal)
}

fn few_writes(count: u32) -> impl Sampler {
    let (mut ledger, ids, journal) = populate(count, true);
    let (journal, mut rng, mut value) = (journal.expect("it was asked for"), Rng::default(), 0.0);
    move || {
        let (mut watch, mut checksum) = (Stopwatch::default(), 0);
        for _ in 0..FRAMES {
            // One from each hundredth of the entities, so that none is written twice.
            let part = count / WRITES;
            let chosen: Vec<_> =
                (0..WRITES).map(|at| ids[(at * part + rng.below(part)) as usize]).collect();
            value += 1.0;
            watch.time(|| checksum += write_and_drain(&mut ledger, &journal, &chosen, value));
        }
        Ok(Some(Sample { value: watch.nanos_per(FRAMES * WRITES), checksum }))
    }
}

/// Not inlined, so that callgrind can count it.
#[inline(never)]
fn write_and_drain(
    ledger: &mut LedgerContext,
    journal: &Journal<Ledger>,
    ids: &[LedgerEntity],
    value: f32,
) -> u64 {
    ids.iter().for_each(|&id| _ = ledger.entity_mut(id).replace_spot([value; 3]));
    journal.drain(ledger).expect("`Spot` has serde").changes().count() as u64
}

fn move_all(is_followed: bool) -> Sample {
    const COUNT: u32 = 10_000;
    let (mut ledger, _, journal) = populate(COUNT, is_followed);
    let mut watch = Stopwatch::default();
    for _ in 0..FRAMES {
        watch.time(|| ledger.query_mut::<&mut Spot>().for_each(|spot| spot.0[0] += 1.0));
        black_box(journal.as_ref().map(|journal| journal.drain(&mut ledger)));
    }
    let checksum = ledger.query::<&Spot>().iter().map(|spot| spot.0[0] as u64).sum();
    Sample { value: watch.nanos_per(FRAMES * COUNT), checksum }
}
