//! Collections whose type a serializer cannot see: under `flatten`, `tag` or a trait object.

use crate::values::{Erased, Ordered, data};
use crate::world::{FORMATS, saved};
use ecs_core::prelude::*;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasherDefault, DefaultHasher};
use std::net::IpAddr;

context!(Bags);

data! {
    struct Both { list: Vec<u32>, set: HashSet<u32>, sets: HashMap<u32, HashSet<Vec<u32>>> }
    struct Titled { title: u8, #[serde(flatten)] rest: Ordered<u32> }
}

saved! {
    #[context(Bags)]
    struct Flat { level: u32, #[serde(flatten)] rest: HashMap<String, u32> }

    #[context(Bags)]
    #[serde(tag = "kind")]
    enum Tagged { Table(HashMap<String, u32>) }

    #[context(Bags)]
    struct Object(Erased<Both>);

    #[context(Bags)]
    struct Seeded { #[serde(flatten)] rest: HashMap<String, u32, BuildHasherDefault<DefaultHasher>> }

    #[context(Bags)]
    struct Tree { level: u32, #[serde(flatten)] rest: BTreeMap<Reverse<String>, u32> }

    #[context(Bags)]
    struct Queue(Erased<Titled>);

    #[context(Bags)]
    struct Peers { #[serde(flatten)] rest: HashMap<String, Erased<HashSet<IpAddr>>> }
}

#[derive(Component, Serialize)]
#[context(Bags)]
struct Unloadable(Erased<HashMap<String, u32>>);

fn with(component: impl Component<Bags>) -> BagsContext {
    let mut bags = BagsContext::new();
    bags.create_entity().add(component);
    bags
}

fn entries<M: FromIterator<(String, u32)>>(numbers: impl Iterator<Item = u32>) -> M {
    numbers.map(|number| (format!("k{number}"), number)).collect()
}

fn both(list: Vec<u32>) -> Object {
    let sets = list.iter().map(|&key| (key, [vec![1, 2], vec![3], vec![5, 4]].into())).collect();
    Object(Erased(Both { set: list.iter().copied().collect(), sets, list }))
}

#[track_caller]
fn assert_alike(a: &BagsContext, b: &BagsContext) {
    assert_eq!(a.checksum().unwrap(), b.checksum().unwrap());
    FORMATS.iter().for_each(|format| assert!(format.write(a.save()) == format.write(b.save())));
}

#[test]
fn hash_maps_and_sets_of_any_size_are_sorted() {
    for size in [2, 2, 2, 2, 3, 3, 5, 30] {
        let flat = || with(Flat { level: 1, rest: entries(0..size) });
        assert_alike(&flat(), &flat());
        let tagged = || with(Tagged::Table(entries(0..size)));
        assert_alike(&tagged(), &tagged());
        let object = || with(both((0..size).rev().collect()));
        assert_alike(&object(), &object());
        let addresses = || Erased((0..size).map(|n| IpAddr::from(n.to_be_bytes())).collect());
        let peers = || with(Peers { rest: [("red".into(), addresses())].into() });
        assert_alike(&peers(), &peers());
        let unloadable = || with(Unloadable(Erased(entries(0..size)))).checksum().unwrap();
        assert_eq!(unloadable(), unloadable());
    }
}

#[test]
fn so_is_a_map_with_a_fixed_seed_and_another_past() {
    let mut shrunk = Seeded { rest: entries((0..500).rev()) };
    shrunk.rest.retain(|_, number| *number < 50);
    assert_alike(&with(shrunk), &with(Seeded { rest: entries(0..50) }));
}

#[test]
fn an_order_that_is_data_is_kept() {
    let queue = |numbers: [u32; 3]| {
        Queue(Erased(Titled { title: 1, rest: Ordered(entries(numbers.into_iter())) }))
    };
    assert_ne!(with(queue([3, 1, 2])).checksum(), with(queue([1, 2, 3])).checksum());
    assert_ne!(with(both(vec![2, 1])).checksum(), with(both(vec![1, 2])).checksum());
    for format in FORMATS {
        let mut bags = BagsContext::new();
        let id = bags.create_entity().add(queue([3, 1, 2])).add(both(vec![2, 3, 1])).id();
        let bytes = format.write(bags.save());
        bags.load(bytes).unwrap();
        assert_eq!(bags.entity(id).queue(), &queue([3, 1, 2]));
        assert_eq!(bags.entity(id).object(), &both(vec![2, 3, 1]));
    }
}

/// The number is what release 0.1.0 gives.
#[test]
fn a_checksum_that_did_not_vary_stays() {
    let rest = (8..12).map(|number| (Reverse(format!("k{number}")), number)).collect();
    let mut bags = with(Tree { level: 1, rest });
    let rest = Ordered(entries([3, 1, 2].into_iter()));
    bags.create_entity().add(Queue(Erased(Titled { title: 1, rest })));
    assert_eq!(bags.checksum(), Ok(11_524_984_082_187_667_132));
}
