//! Who enters, and who wins.

use crate::components::*;
use crate::{contests, setup};
use ecs_core::prelude::*;

fn play(seed: u64, prepare: impl FnOnce(&mut Contexts)) -> Contexts {
    let mut contexts = Contexts::default();
    setup::add_animals(&mut contexts.animals);
    setup::add_programme(&mut contexts.contests);
    prepare(&mut contexts);
    let mut systems = contests::feature(seed);
    while contests::remain(&contexts.contests) {
        systems.execute(&mut contexts);
    }
    contexts
}

fn contest<'a>(contexts: &'a Contexts, name: &str) -> ContestEntityRef<'a> {
    contexts.contests.entity(contexts.contests.entity_with_name(name).unwrap())
}

fn entrants<'a>(contexts: &'a Contexts, name: &str) -> Vec<&'a str> {
    let ids = contest(contexts, name).entrants().0.iter();
    ids.map(|&id| contexts.animals.entity(id).name().0.as_str()).collect()
}

#[test]
fn each_animal_enters_the_contests_that_it_is_able_to() {
    let games = play(1, |_| {});
    assert_eq!(entrants(&games, "Sprint"), ["cheetah", "otter", "squirrel", "duck"]);
    assert_eq!(entrants(&games, "Channel crossing"), ["dolphin", "otter", "sloth"]);
    assert_eq!(entrants(&games, "Race to the treetop"), ["swift", "squirrel", "sloth", "duck"]);
    assert_eq!(entrants(&games, "Triathlon"), ["duck"]);
    assert!(entrants(&games, "Cliff dive").is_empty());
    assert!(!contest(&games, "Cliff dive").has_winner());
}

#[test]
fn an_animal_that_learns_to_fly_gains_and_loses_contests() {
    let games = play(1, |Contexts { animals, .. }| {
        animals.entity_mut(animals.entity_with_name("sloth").unwrap()).set_can_fly(true);
    });
    assert_eq!(entrants(&games, "Cliff dive"), ["sloth"]);
    assert_eq!(entrants(&games, "Channel crossing"), ["dolphin", "otter"]);
}

#[test]
fn one_entrant_gets_each_medal_and_the_last_contest_is_for_the_rest() {
    for seed in 0..20 {
        let games = play(seed, |_| {});
        let last = &contest(&games, "Sitting still").entrants().0;
        let mut winners = Vec::new();
        for (day, entrants, winner) in games.contests.query::<(&Day, &Entrants, &Winner)>() {
            assert!(entrants.0.contains(&winner.0));
            assert_eq!(last.contains(&winner.0), day.0 == 6);
            winners.push(winner.0);
        }
        assert_eq!(winners.len(), 5);
        for (id, medals) in games.animals.query::<(AnimalEntity, Option<&Medals>)>() {
            let won = winners.iter().filter(|&&winner| winner == id).count();
            assert_eq!(medals.map_or(0, |medals| medals.0 as usize), won);
        }
    }
}

#[test]
fn a_rule_can_be_built_from_words() {
    let rule = setup::parse_rule(&["swim".into(), "no-run".into()]).unwrap();
    let games = play(1, |contexts| setup::add_contest(&mut contexts.contests, "Mine", rule));
    assert_eq!(entrants(&games, "Mine"), ["dolphin", "sloth"]);
    assert_eq!(setup::parse_rule(&["dig".into()]).unwrap_err(), "\"dig\" is not a condition");
}
