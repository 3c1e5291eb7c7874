//! Drains against a plain comparison of two copies, for values of every length, written in bulk or
//! one by one, with captures and failed drains in between.

use ecs_codegen_tests::support::panic_of;
use ecs_core::delta::{AnyDelta, AnyJournal, Capture, ChangeKind};
use ecs_core::prelude::*;
use ecs_core::{AnyEntity, ContextSet, SaveError};
use fastrand::Rng;
use serde::{Deserialize, Serialize, Serializer};
use std::collections::{BTreeMap, BTreeSet};

context!(Yard);

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Yard)]
struct Age(u8);

/// Its bytes are sometimes more than its size.
#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Yard)]
struct Counts([u32; 3]);

#[derive(Component, Debug, Serialize, Deserialize)]
#[context(Yard)]
struct Name(String);

/// The last by name. One value of it cannot be written, and one panics.
#[derive(Component, Debug, Deserialize)]
#[context(Yard)]
struct Trap(u8);

const REFUSED: u8 = 1;
const PANICS: u8 = 2;

impl Serialize for Trap {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        assert!(self.0 != PANICS, "planted");
        match self.0 {
            REFUSED => Err(serde::ser::Error::custom("refused")),
            _ => to.serialize_newtype_struct("Trap", &self.0),
        }
    }
}

fn counts(rng: &mut Rng) -> [u32; 3] {
    [[0, 300, u32::MAX][rng.usize(..3)]; 3]
}

fn name(rng: &mut Rng) -> String {
    let lengths = [0, 1, 28, 29, 30, 31, 250, 251, 252, 253, 254];
    "n".repeat(if rng.u8(..) == 0 { 9000 } else { lengths[rng.usize(..lengths.len())] })
}

fn create(yard: &mut YardContext, rng: &mut Rng) -> YardEntity {
    yard.create_with((Age(rng.u8(..3)), Counts(counts(rng)), Name(name(rng)))).id()
}

fn change(yard: &mut YardContext, rng: &mut Rng) {
    let ids = yard.entities(YardMatcher::age());
    let id = ids[rng.usize(..ids.len())];
    match rng.u8(..8) {
        0 => yard.query_mut::<&mut Age>().for_each(|age| age.0 = rng.u8(..2)),
        1 => yard.query_mut::<&mut Counts>().for_each(|it| it.0 = counts(rng)),
        2 => yard.query_mut::<&mut Name>().for_each(|it| it.0 = name(rng)),
        3 => _ = yard.entity_mut(id).replace_age(rng.u8(..)).replace_name(name(rng)),
        4 => _ = yard.entity_mut(id).replace_counts(counts(rng)),
        5 => _ = yard.entity_mut(id).take::<Counts>(),
        // The index comes back, at times with a generation of more than one byte.
        _ => {
            (0..[1, 300][rng.usize(..2)]).fold(id, |id, _| {
                yard.destroy(id);
                create(yard, rng)
            });
        }
    }
}

type Key = (&'static str, u32, u32);

fn key(component: &'static str, id: AnyEntity) -> Key {
    (component, id.to_bits() as u32, (id.to_bits() >> 32) as u32)
}

fn texts(yard: &YardContext) -> BTreeMap<Key, String> {
    let of_entity = |id: YardEntity| {
        let values = yard.entity(id).components();
        values.map(move |it| (key(it.info().name(), id.into()), format!("{it:?}")))
    };
    yard.query::<YardEntity>().iter().flat_map(of_entity).collect()
}

fn drain(journal: &AnyJournal, yard: &mut YardContext) -> Result<AnyDelta, SaveError> {
    let mut delta = None;
    YardContext::for_each_context_mut(yard, &mut |mut context| {
        delta = Some(journal.drain(&mut context))
    });
    delta.unwrap()
}

fn journal_of(yard: &mut YardContext) -> AnyJournal {
    let mut journal = None;
    YardContext::for_each_context_mut(yard, &mut |mut context| {
        journal = Some(AnyJournal::new(&mut context))
    });
    journal.unwrap().with_old_values()
}

fn capture(journal: &AnyJournal, yard: &mut YardContext) -> Capture {
    let mut capture = None;
    YardContext::for_each_context_mut(yard, &mut |mut context| {
        capture = journal.capture(&mut context).ok()
    });
    capture.unwrap()
}

fn check_changes(delta: &AnyDelta, before: &BTreeMap<Key, String>, now: &BTreeMap<Key, String>) {
    let keys = BTreeSet::from_iter(before.keys().chain(now.keys()));
    let row = |key| (key, before.get(&key).cloned(), now.get(&key).cloned());
    let expected = keys.into_iter().copied().map(row).filter(|row| row.1 != row.2);
    let found = delta.changes().map(|it| {
        let [old, new] = [it.old_value(), it.value()].map(|it| Some(format!("{:?}", it?)));
        (key(it.component().name(), it.entity()), old, new)
    });
    assert!(found.eq(expected));
    check_size(delta);
}

fn check_size(delta: &AnyDelta) {
    let (size, changes) = (delta.size(), delta.changes());
    let count = |kind| changes.clone().filter(|it| it.kind() == kind).count();
    let components = BTreeSet::from_iter(changes.clone().map(|it| it.component().name()));
    assert_eq!((size.components, size.changes), (components.len(), changes.clone().count()));
    assert_eq!((size.added, size.removed), (count(ChangeKind::Added), count(ChangeKind::Removed)));
    let old = changes.clone().filter_map(|it| it.old_value()).map(|it| it.bytes().len()).sum();
    let new = changes.filter_map(|it| it.value()).map(|it| it.bytes().len()).sum();
    assert_eq!((size.old_bytes, size.new_bytes), (old, new));
}

#[test]
fn a_drain_has_just_what_differs_in_order_however_many_have_failed_before_it() {
    let (mut yard, mut rng) = (YardContext::new(), Rng::with_seed(1));
    let journal = journal_of(&mut yard);
    let trap = yard.create_entity().add_trap(0).id();
    (0..300).for_each(|_| _ = create(&mut yard, &mut rng));
    let (mut before, mut failures) = (BTreeMap::new(), [0, 0]);
    for _ in 0..120 {
        (0..rng.usize(..5)).for_each(|_| change(&mut yard, &mut rng));
        let setting = rng.u8(..6);
        yard.entity_mut(trap).replace_trap(setting);
        match setting {
            REFUSED => {
                assert_eq!(drain(&journal, &mut yard).unwrap_err().component(), Some("trap"))
            }
            PANICS => assert_eq!(panic_of(|| drain(&journal, &mut yard)), "planted"),
            _ => {
                let (delta, now) = (drain(&journal, &mut yard).unwrap(), texts(&yard));
                check_changes(&delta, &before, &now);
                before = now;
                continue;
            }
        }
        failures[usize::from(setting == PANICS)] += 1;
    }
    assert!(failures.iter().all(|&count| count > 5), "{failures:?}");
}

#[test]
fn captures_give_their_net_change_however_late_and_however_many_are_compared() {
    let (mut yard, mut rng) = (YardContext::new(), Rng::with_seed(2));
    let journal = journal_of(&mut yard);
    (0..300).for_each(|_| _ = create(&mut yard, &mut rng));
    let (mut before, mut waiting) = (BTreeMap::new(), Vec::new());
    for _ in 0..120 {
        (0..rng.usize(..4)).for_each(|_| change(&mut yard, &mut rng));
        waiting.push((capture(&journal, &mut yard), texts(&yard)));
        if rng.u8(..3) == 0 {
            let (captures, mut states): (Vec<_>, Vec<_>) =
                waiting.drain(..rng.usize(1..=waiting.len())).unzip();
            let then = states.pop().unwrap();
            check_changes(&journal.compare(captures), &before, &then);
            before = then;
        }
    }
}

#[test]
fn a_capture_counts_what_was_written_and_is_compared_only_in_its_turn() {
    let (mut yard, mut other) = (YardContext::new(), YardContext::new());
    let (journal, foreign) = (journal_of(&mut yard), journal_of(&mut other));
    let id = yard.create_with((Age(1), Name("n".repeat(5000)))).id();
    let first = capture(&journal, &mut yard);
    assert!(first.values() == 2 && (5000..=first.bytes()).contains(&first.heap_bytes()));
    assert!(capture(&journal, &mut yard).is_empty());
    let [second, third] = [1, 2].map(|age| {
        yard.entity_mut(id).replace_age(age);
        capture(&journal, &mut yard)
    });
    assert_eq!((second.values(), second.heap_bytes()), (1, 0));

    assert!(panic_of(|| drain(&journal, &mut yard)).contains("3 of its captures are not compared"));
    assert!(panic_of(|| journal.compare([third])).contains("before all earlier ones"));
    let stray = capture(&foreign, &mut other);
    assert!(panic_of(|| journal.compare([stray])).contains("another journal's"));
    assert_eq!(journal.compare([first]).size().added, 2);
    assert!(journal.compare([second]).is_empty());
}
