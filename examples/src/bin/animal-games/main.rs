//! The Animal Games: each contest holds a matcher, and each animal enters those that it is able to.
//!
//! Read `components`, then `setup` and `contests`. Arguments add a contest of your own:
//!
//! ```sh
//! cargo run -p ecs-examples --bin animal-games -- swim no-run
//! ```

mod components;
mod contests;
mod setup;
#[cfg(test)]
mod tests;

use components::*;
use ecs_core::prelude::*;
use std::process::ExitCode;

const USAGE: &str = "\
Usage: animal-games [CONDITION]...

Adds a contest for the animals that meet every condition. The conditions are run, swim, fly, climb
and medals, and their opposites, such as no-fly.";

fn main() -> ExitCode {
    let mut contexts = Contexts::default();
    setup::add_animals(&mut contexts.animals);
    setup::add_programme(&mut contexts.contests);

    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.display().to_string()).collect();
    if words.iter().any(|word| word == "-h" || word == "--help") {
        println!("{USAGE}");
        return ExitCode::SUCCESS;
    }
    match setup::parse_rule(&words) {
        Ok(_) if words.is_empty() => {}
        Ok(rule) => setup::add_contest(&mut contexts.contests, "Your contest", rule),
        Err(error) => {
            eprintln!("error: {error}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    }

    let mut systems = Feature::new("games").add(contests::feature(1)).add(announce);
    while contests::remain(&contexts.contests) {
        systems.execute(&mut contexts);
    }

    println!("Medals");
    contexts.animals.sort_by_key(|medals: &Medals| std::cmp::Reverse(medals.0));
    for (name, medals) in contexts.animals.query::<(&Name, &Medals)>().in_order_of::<Medals>() {
        println!("  {} {}", medals.0, name.0);
    }
    ExitCode::SUCCESS
}

#[reactive(entered(Entrants))]
fn announce(contexts: &mut Contexts, held: &[ContestEntity]) {
    let name_of = |&id: &AnimalEntity| contexts.animals.entity(id).name().0.as_str();
    for &id in held {
        let contest = contexts.contests.entity(id);
        println!("Day {}: {}, for {:?}", contest.day().0, contest.name().0, contest.rule().0);
        let entrants: Vec<_> = contest.entrants().0.iter().map(name_of).collect();
        match contest.try_winner() {
            Some(Winner(id)) => println!("  {}: the {} wins.\n", entrants.join(", "), name_of(id)),
            None => println!("  Nobody can enter.\n"),
        }
    }
}
