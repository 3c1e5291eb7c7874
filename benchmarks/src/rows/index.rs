//! Indices against a `HashMap` kept by hand beside plain `Vec`s, with the same hasher.
//!
//! `index_int` and `index_string` look every entity up by its primary key, in random order.
//! `index_rekey` gives 1% of the entities a new primary key each frame, and `index_move` moves 1%
//! between the keys of an index that has ten entities a key.
//!
//! The target is against `map_and_ecs`, which is what a user would do without an index: keep the
//! map, and the key in a plain component as well. The map alone is only shown.

use crate::data::{N, Rng, mix};
use crate::meter::Stopwatch;
use crate::options::Options;
use crate::row::{Against, Role, Row, Sample};
use ecs_core::prelude::*;
use foldhash::HashMap;
use std::collections::hash_map::Entry;
use std::hint::black_box;
use std::iter::repeat_n;
use std::mem::replace;

context!(Keyed);

#[derive(Component)]
#[context(Keyed)]
struct Slot(u32);

#[derive(Component)]
#[context(Keyed)]
struct Serial {
    #[primary_index]
    value: u32,
}

#[derive(Component)]
#[context(Keyed)]
struct Name {
    #[primary_index]
    value: String,
}

#[derive(Component)]
#[context(Keyed)]
struct Cell {
    #[index]
    value: u32,
}

#[derive(Component)]
#[context(Keyed)]
struct Number(u32);

#[derive(Component)]
#[context(Keyed)]
struct Text(#[expect(dead_code)] String);

super::rows!(Features, rows);

fn rows(_: &Options) -> Vec<Row> {
    type Sampler = fn(u32) -> Sample;
    let row = |name, unit, ours: Sampler, by_hand: [Sampler; 2]| {
        Row::new(name, unit)
            .contender("ours", Role::Ours, move |scale| ours(N * scale))
            .contender("hash_map", Role::Plain, move |scale| by_hand[0](N * scale))
            .contender("map_and_ecs", Role::Reference, move |scale| by_hand[1](N * scale))
            .target("ours", 1.0, Against::Contender("map_and_ecs"))
    };
    vec![
        row("index_int", "ns/lookup", ours_int, [by_hand_int, beside_int]),
        row("index_string", "ns/lookup", ours_string, [by_hand_string, beside_string]),
        row("index_rekey", "ns/write", ours_rekey, [by_hand_rekey, beside_rekey]),
        row("index_move", "ns/write", ours_move, [by_hand_move::<false>, by_hand_move::<true>]),
    ]
}

/// What the hand-kept maps hold: a slot, in as many bytes as an entity's id.
type Id = u64;

/// Distinct for distinct numbers, and spread over the whole range.
fn serial(number: u32) -> u32 {
    number.wrapping_mul(0x9e37_79b1)
}

fn name(slot: u32) -> String {
    format!("unit-{:08x}", serial(slot))
}

fn populate(
    n: u32,
    mut add: impl FnMut(&mut KeyedEntityMut, u32),
) -> (KeyedContext, Vec<KeyedEntity>) {
    let mut game = KeyedContext::new();
    let spawn = |slot| {
        let mut entity = game.create_entity();
        add(entity.add_slot(slot), slot);
        entity.id()
    };
    let ids = (0..n).map(spawn).collect();
    (game, ids)
}

fn slot_in(game: &KeyedContext, id: KeyedEntity) -> Id {
    game.entity(id).slot().0.into()
}

/// Of pairs of a key, or a key's number, and the slot found under it.
fn checksum(found: impl Iterator<Item = (u32, Id)>) -> u64 {
    found.map(|(key, slot)| mix(u64::from(key) << 32 | slot)).fold(0, u64::wrapping_add)
}

fn time_lookups<K, I>(
    n: u32,
    key: fn(u32) -> K,
    find: impl Fn(&K) -> Option<I>,
    slot: impl Fn(I) -> Id,
) -> Sample {
    const PASSES: u32 = 5;
    let keys = Vec::from_iter(Rng::default().sample(n, n).into_iter().map(key));
    let checksum = checksum((0..).zip(keys.iter().filter_map(&find).map(slot)));
    let mut watch = Stopwatch::default();
    watch.time(|| (0..PASSES).for_each(|_| keys.iter().for_each(|key| _ = black_box(find(key)))));
    Sample { value: watch.nanos_per(n * PASSES), checksum }
}

fn ours_int(n: u32) -> Sample {
    let (game, _) = populate(n, |entity, slot| _ = entity.add_serial(serial(slot)));
    time_lookups(n, serial, |key| game.entity_with_serial(key), |id| slot_in(&game, id))
}

fn by_hand_int(n: u32) -> Sample {
    let map: HashMap<u32, Id> = (0..n).map(|slot| (serial(slot), slot.into())).collect();
    time_lookups(n, serial, |key| map.get(key).copied(), |id| id)
}

/// Entities with a plain `Number`, and a map from it.
fn numbered(n: u32) -> (KeyedContext, Vec<KeyedEntity>, HashMap<u32, KeyedEntity>) {
    let (game, ids) = populate(n, |entity, slot| _ = entity.add_number(serial(slot)));
    let map = (0..n).map(serial).zip(ids.iter().copied()).collect();
    (game, ids, map)
}

fn beside_int(n: u32) -> Sample {
    let (game, _, map) = numbered(n);
    time_lookups(n, serial, |key| map.get(key).copied(), |id| slot_in(&game, id))
}

fn beside_string(n: u32) -> Sample {
    let mut map = HashMap::default();
    let (game, _) = populate(n, |entity, slot| {
        let name = name(slot);
        map.insert(name.clone(), entity.add_text(name).id());
    });
    time_lookups(n, name, |key| map.get(key.as_str()).copied(), |id| slot_in(&game, id))
}

fn ours_string(n: u32) -> Sample {
    let (game, _) = populate(n, |entity, slot| _ = entity.add_name(name(slot)));
    time_lookups(n, name, |key| game.entity_with_name(key.as_str()), |id| slot_in(&game, id))
}

fn by_hand_string(n: u32) -> Sample {
    let map: HashMap<String, Id> = (0..n).map(|slot| (name(slot), slot.into())).collect();
    time_lookups(n, name, |key| map.get(key.as_str()).copied(), |id| id)
}

/// Nanoseconds for each `write` of an id and a key. `key` is given the numbers from `n` up.
fn time_writes<I: Copy>(ids: &[I], key: impl Fn(u32) -> u32, mut write: impl FnMut(I, u32)) -> f64 {
    const FRAMES: usize = 100;
    let n = ids.len() as u32;
    let slots = Rng::default().schedule(n, repeat_n(n / 100, FRAMES)).concat();
    let writes = Vec::from_iter(slots.iter().zip(n..).map(|(&s, i)| (ids[s as usize], key(i))));
    let mut watch = Stopwatch::default();
    watch.time(|| writes.iter().for_each(|&(id, key)| write(id, key)));
    watch.nanos_per(writes.len() as u32)
}

/// Every primary key that was ever in use.
fn all_serials(n: u32) -> impl Iterator<Item = u32> {
    (0..2 * n).map(serial)
}

fn ours_rekey(n: u32) -> Sample {
    let (mut game, ids) = populate(n, |entity, slot| _ = entity.add_serial(serial(slot)));
    let value = time_writes(&ids, serial, |id, key| _ = game.entity_mut(id).replace_serial(key));
    let find = |key| Some((key, slot_in(&game, game.entity_with_serial(&key)?)));
    Sample { value, checksum: checksum(all_serials(n).filter_map(find)) }
}

fn by_hand_rekey(n: u32) -> Sample {
    let mut keys = Vec::from_iter((0..n).map(serial));
    let ids = Vec::from_iter(0..Id::from(n));
    let mut map: HashMap<u32, Id> = keys.iter().copied().zip(ids.iter().copied()).collect();
    let value = time_writes(&ids, serial, |id, key| {
        assert!(map.insert(key, id).is_none());
        map.remove(&replace(&mut keys[id as usize], key));
    });
    let find = |key| Some((key, *map.get(&key)?));
    Sample { value, checksum: checksum(all_serials(n).filter_map(find)) }
}

fn beside_rekey(n: u32) -> Sample {
    let (mut game, ids, mut map) = numbered(n);
    let value = time_writes(&ids, serial, |id, key| {
        assert!(map.insert(key, id).is_none());
        game.entity_mut(id).update_number(|old| _ = map.remove(&replace(&mut old.0, key)));
    });
    let find = |key| Some((key, slot_in(&game, *map.get(&key)?)));
    Sample { value, checksum: checksum(all_serials(n).filter_map(find)) }
}

fn cell(n: u32, number: u32) -> u32 {
    (mix(number.into()) % u64::from(n / 10)) as u32
}

fn ours_move(n: u32) -> Sample {
    let (mut game, ids) = populate(n, |entity, slot| _ = entity.add_cell(cell(n, slot)));
    let write = |id, key| _ = game.entity_mut(id).replace_cell(key);
    let value = time_writes(&ids, |number| cell(n, number), write);
    let game = &game;
    let members =
        |key| game.entities_with_cell(&key).iter().map(move |&id| (key, slot_in(game, id)));
    Sample { value, checksum: checksum((0..n / 10).flat_map(members)) }
}

fn by_hand_move<const WITH_ECS: bool>(n: u32) -> Sample {
    let count = if WITH_ECS { n } else { 0 };
    let (mut game, entities) = populate(count, |entity, slot| _ = entity.add_number(cell(n, slot)));
    let mut map = HashMap::<u32, Vec<Id>>::default();
    let insert = |map: &mut HashMap<u32, Vec<Id>>, id, key| {
        let bucket = map.entry(key).or_default();
        bucket.push(id);
        (key, bucket.len() as u32 - 1)
    };
    let ids = Vec::from_iter(0..Id::from(n));
    // Each entity's key, and its place in that key's bucket.
    let mut places = Vec::from_iter((0..n).map(|s| insert(&mut map, s.into(), cell(n, s))));
    let write = |id: Id, key| {
        if WITH_ECS {
            game.entity_mut(entities[id as usize]).replace_number(key);
        }
        let (old, place) = places[id as usize];
        let Entry::Occupied(mut bucket) = map.entry(old) else { unreachable!("it holds `id`") };
        bucket.get_mut().swap_remove(place as usize);
        if let Some(&moved) = bucket.get().get(place as usize) {
            places[moved as usize].1 = place;
        } else if bucket.get().is_empty() {
            bucket.remove();
        }
        places[id as usize] = insert(&mut map, id, key);
    };
    let value = time_writes(&ids, |number| cell(n, number), write);
    let members = map.iter().flat_map(|(&key, ids)| ids.iter().map(move |&id| (key, id)));
    Sample { value, checksum: checksum(members) }
}
