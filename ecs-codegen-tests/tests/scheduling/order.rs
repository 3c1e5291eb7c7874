//! `before` and `after`.

use crate::*;
use ecs_core::Error;

fn group(name: &str, features: impl IntoIterator<Item = Feature<Contexts>>) -> Feature<Contexts> {
    features.into_iter().fold(Feature::new(name), Feature::add)
}

fn order(features: impl IntoIterator<Item = Feature<Contexts>>) -> Result<String, Error> {
    let mut contexts = Contexts::default();
    let result = group("g", features).try_execute(&mut contexts);
    assert!(result.is_ok() || contexts.log.is_empty());
    result.map(|()| contexts.said())
}

#[test]
fn only_the_feature_that_asks_moves() {
    assert_eq!(order([say("a"), say("b"), say("x").before("a")]).unwrap(), "x a b");
    assert_eq!(order([say("x").after("b"), say("a"), say("b"), say("c")]).unwrap(), "a b x c");
    assert_eq!(order([say("a"), say("b"), say("x").after("a").before("b")]).unwrap(), "a x b");
    assert_eq!(order([say("a"), say("b"), say("x").after("b").before("a")]).unwrap(), "b x a");
}

#[test]
fn a_constraint_across_features_moves_the_whole_block() {
    let (left, right) = ([say("a"), say("b").before("a").after("d")], [say("c"), say("d")]);
    assert_eq!(order([group("left", left), group("right", right)]).unwrap(), "c d b a");
}

#[test]
fn the_nearest_of_a_name_is_meant() {
    let part = |name| group(name, [say("b").after("a"), say("a")]);
    assert_eq!(order([part("one"), part("two")]).unwrap(), "a b a b");
    let outsider = order([part("one"), part("two"), say("x").after("a")]);
    assert!(matches!(outsider, Err(Error::AmbiguousSystem { .. })));
}

#[test]
fn a_cycle_is_shown() {
    let cycle = [say("a").before("b"), say("b"), say("c").after("b").before("a"), say("d")];
    assert_eq!(
        order(cycle).unwrap_err().to_string(),
        "cannot order the systems: `g/a` is to run before `g/b`, and `g/c` is to run after `g/b`, \
         and `g/c` is to run before `g/a`; a feature runs as one block, so drop a `before` or an \
         `after`, or split a feature"
    );
    for name in ["a", "g", "closure"] {
        assert!(matches!(order([say("a").after(name)]), Err(Error::OrderCycle { .. })));
    }
}

#[test]
fn an_unknown_name_is_shown() {
    assert_eq!(
        order([say("a").after("inptu")]).unwrap_err().to_string(),
        "cannot place `g/a` relative to `inptu`: there is no such system or feature; \
         there are `g`, `g/a`, `g/a/closure`"
    );
}

#[test]
fn a_constraint_lapses_when_its_system_is_removed() {
    let mut systems = group("g", [say("x").after("b"), say("a"), say("b")]);
    let mut contexts = Contexts::default();
    assert_eq!(frame(&mut systems, &mut contexts), "a b x");
    systems.remove(&mut contexts, "b");
    systems = systems.add(say("c"));
    assert_eq!(frame(&mut systems, &mut contexts), "a x c");
}

#[test]
fn random_constraints_that_some_order_meets_are_all_met() {
    const NAMES: [&str; 7] = ["a", "b", "c", "d", "e", "f", "h"];
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut features, mut pairs) = (Vec::from(NAMES.map(say)), Vec::new());
        for _ in 0..random.usize(..8) {
            let first = random.usize(..6);
            let second = random.usize(first + 1..7);
            let asker = if random.bool() { first } else { second };
            let feature = features.remove(asker);
            features.insert(
                asker,
                match asker == first {
                    true => feature.before(NAMES[second]),
                    false => feature.after(NAMES[first]),
                },
            );
            pairs.push((NAMES[first], NAMES[second]));
        }
        random.shuffle(&mut features);
        let ran = order(features).unwrap();
        assert_eq!(ran.len(), 13, "seed {seed}");
        assert!(pairs.iter().all(|(first, second)| ran.find(first) < ran.find(second)), "{seed}");
    }
}
