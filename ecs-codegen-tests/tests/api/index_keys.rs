//! Indices under many keys: strings of every length, tables that grow, shrink and are cleaned of
//! removed keys, and more indexed components than have a place of their own.

use ecs_core::prelude::*;
use std::borrow::Borrow;
use std::cell::RefCell;
use std::collections::BTreeMap;

context!(Town);

#[derive(Component, Clone)]
#[context(Town)]
struct Name(#[primary_index] String);

#[derive(Component, Clone)]
#[context(Town)]
struct Guild(#[index] String);

#[derive(Component, Clone)]
#[context(Town)]
struct Street(#[index(ordered)] String);

/// Of the size of a `String`, and not one.
#[derive(Component, Clone)]
#[context(Town)]
struct Seal(#[primary_index] Vec<u8>);

/// Distinct for distinct numbers, and from 0 to about 24 bytes long.
fn word(number: usize) -> String {
    if number == 0 {
        return String::new();
    }
    format!("{}{number}", ["\0", "é", "a"][number % 3].repeat(number % 11))
}

fn settle(town: &mut TownContext, id: TownEntity, own: usize, shared: usize) {
    let mut entity = town.entity_mut(id);
    entity.replace_name(word(own)).replace_seal(word(own).into_bytes());
    entity.replace_guild(word(shared)).replace_street(word(shared));
}

type People = BTreeMap<TownEntity, (usize, usize)>;

fn check(town: &TownContext, by_guild: &Index<Town, String>, people: &People, gone: &[usize]) {
    let mut guilds = BTreeMap::<String, Vec<TownEntity>>::new();
    for (&id, &(own, shared)) in people {
        assert_eq!(town.entity_with_name(word(own).as_str()), Some(id));
        assert_eq!(town.entity_with_seal(word(own).as_bytes()), Some(id));
        guilds.entry(word(shared)).or_default().push(id);
    }
    assert!(gone.iter().all(|&own| town.entity_with_name(&word(own)).is_none()));
    for (guild, members) in &guilds {
        let (guild, streets) = (town.entities_with_guild(guild), town.entities_with_street(guild));
        let computed = by_guild.get(town, town.entity(members[0]).guild().0.as_str());
        for mut found in [guild, streets, computed].map(<[_]>::to_vec) {
            found.sort();
            assert_eq!(&found, members);
        }
    }
    let streets = Vec::from_iter(town.entities_with_street_in(..));
    assert_eq!(streets.len(), people.len());
    assert!(streets.iter().map(|&id| &town.entity(id).street().0).is_sorted());
}

#[test]
fn keys_are_found_while_their_tables_grow_churn_shrink_and_are_restored() {
    let (mut town, mut random) = (TownContext::new(), fastrand::Rng::with_seed(4));
    let by_guild = town.create_index(TownMatcher::guild(), |person| person.guild().0.clone());
    let (mut people, mut next) = (People::new(), 0);
    // 400 keys are rewritten often enough for their tables to fill up with removed ones.
    for size in [3, 400, 2000, 20, 0, 50] {
        while people.len() < size {
            let id = town.create_entity().id();
            settle(&mut town, id, next, next / 2);
            people.insert(id, (next, next / 2));
            next += 1;
        }
        let mut gone = Vec::new();
        while people.len() > size {
            let (id, (own, _)) = people.pop_first().unwrap();
            town.destroy(id);
            gone.push(own);
        }
        check(&town, &by_guild, &people, &gone);
        let (snapshot, before) = (town.snapshot().unwrap(), people.clone());
        let ids = Vec::from_iter(people.keys().copied());
        for _ in 0..if size == 400 { 20_000 } else { size } {
            let (id, shared) = (random.choice(&ids).unwrap(), next / 2 + random.usize(..4));
            settle(&mut town, *id, next, shared);
            gone.push(people.insert(*id, (next, shared)).unwrap().0);
            next += 1;
        }
        check(&town, &by_guild, &people, &gone);
        town.restore(&snapshot);
        let later = Vec::from_iter(std::mem::replace(&mut people, before).into_values());
        let undone = later.iter().map(|keys| keys.0).filter(|&own| own + size / 2 > next);
        check(&town, &by_guild, &people, &Vec::from_iter(undone));
    }
}

#[test]
fn a_string_key_is_refused_and_kept_at_every_length() {
    let mut town = TownContext::new();
    let other = town.create_entity().add_name("other").id();
    for name in (0..20).map(|len| "x".repeat(len)) {
        let holder = town.create_entity().add_name(&name).replace_name(&name).id();
        let error = town.entity_mut(other).try_replace(Name(name.clone())).unwrap_err();
        assert!(error.to_string().contains(&format!("{name:?}")), "{error}");
        assert_eq!(town.entity_with_name(&name), Some(holder));
        assert_eq!(town.entity_with_name("other"), Some(other));
    }
}

#[test]
fn a_string_key_is_found_by_whatever_it_borrows_as() {
    #[derive(PartialEq, Eq, Hash)]
    struct Hero(&'static str);

    impl Borrow<Hero> for String {
        fn borrow(&self) -> &Hero {
            if self == "ann" { &Hero("ann") } else { &Hero("a name that is rather long") }
        }
    }

    let mut town = TownContext::new();
    for name in ["ann", "a name that is rather long"] {
        assert_eq!(town.entity_with_name(&Hero(name)), None);
        let id = town.create_entity().add_name(name).id();
        assert_eq!(town.entity_with_name(&Hero(name)), Some(id));
    }
}

#[test]
fn many_indexed_components_each_keep_their_own_keys() {
    macro_rules! crowd {
        ($($name:ident $lookup:ident)*) => {
            context!(Crowd);
            $(
                #[derive(Component)]
                #[context(Crowd)]
                #[component(no_accessors)]
                struct $name(#[index] u32);
            )*
            let mut crowd = CrowdContext::new();
            let ids = [$(crowd.create_entity().add($name(1)).replace($name(2)).id()),*];
            assert_eq!([$(crowd.$lookup(&2)),*].concat(), ids);
            assert_eq!([$(crowd.$lookup(&1)),*].concat(), []);
        };
    }
    crowd!(
        K0 entities_with_k0 K1 entities_with_k1 K2 entities_with_k2
        K3 entities_with_k3 K4 entities_with_k4 K5 entities_with_k5
        K6 entities_with_k6 K7 entities_with_k7 K8 entities_with_k8
        K9 entities_with_k9 K10 entities_with_k10 K11 entities_with_k11
        K12 entities_with_k12 K13 entities_with_k13 K14 entities_with_k14
        K15 entities_with_k15 K16 entities_with_k16 K17 entities_with_k17
        K18 entities_with_k18 K19 entities_with_k19 K20 entities_with_k20
        K21 entities_with_k21 K22 entities_with_k22 K23 entities_with_k23
        K24 entities_with_k24 K25 entities_with_k25 K26 entities_with_k26
        K27 entities_with_k27 K28 entities_with_k28 K29 entities_with_k29
        K30 entities_with_k30 K31 entities_with_k31 K32 entities_with_k32
    );
}

#[derive(Component)]
#[context(Town)]
struct Plots(std::ops::Range<u32>);

#[test]
fn an_index_that_loses_most_keys_gives_their_memory_back_and_keeps_the_rest() {
    let mut town = TownContext::new();
    let owners = town.create_multi_key_index(TownMatcher::plots(), |owner| owner.plots().0.clone());
    let early = (0..2000).map(|n| town.create_entity().add_plots(n * 10..n * 10 + 10).id());
    let early = Vec::from_iter(early);
    let [a, b, c] = [0, 1, 2].map(|n| town.create_entity().add_plots(50_000 + n..50_003).id());
    let full = town.describe().indices.iter().map(|index| index.bytes).sum::<usize>();
    early.into_iter().for_each(|id| town.destroy(id));
    let left = town.describe().indices.iter().map(|index| index.bytes).sum::<usize>();
    assert!(left < 20_000 * 8, "{left} of {full} bytes are left");

    assert_eq!(owners.get(&town, &50_002), [a, b, c]);
    town.entity_mut(a).replace_plots(7..9);
    town.destroy(b);
    assert_eq!(owners.get(&town, &50_002), [c]);
    assert_eq!(owners.get(&town, &8), [a]);
    assert!(owners.get(&town, &50_000).is_empty() && owners.get(&town, &50_001).is_empty());
}

#[test]
fn an_entity_s_keys_are_dropped_in_the_same_order_whatever_the_hash_seed() {
    thread_local!(static DROPPED: RefCell<Vec<u32>> = RefCell::default());

    #[derive(Clone, PartialEq, Eq, Hash)]
    struct Deed(u32);

    impl Drop for Deed {
        fn drop(&mut self) {
            DROPPED.with_borrow_mut(|dropped| dropped.push(self.0));
        }
    }

    let mut town = TownContext::new();
    let deeds = |owner: TownEntityRef<'_>| owner.plots().0.clone().map(Deed);
    let _index = town.create_multi_key_index(TownMatcher::plots(), deeds);
    town.create_entity().add_plots(0..12);
    DROPPED.take();
    drop(town);
    assert_eq!(DROPPED.take(), Vec::from_iter(0..12));
}
