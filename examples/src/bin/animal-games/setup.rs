//! The animals and the programme. To add either, add a line: no system changes.

use crate::components::*;
use ecs_core::prelude::*;

pub fn add_animals(animals: &mut AnimalContext) {
    animals.create_entity().add_name("cheetah").set_can_run(true);
    animals.create_entity().add_name("dolphin").set_can_swim(true);
    animals.create_entity().add_name("swift").set_can_fly(true);
    animals.create_entity().add_name("otter").set_can_run(true).set_can_swim(true);
    animals.create_entity().add_name("squirrel").set_can_run(true).set_can_climb(true);
    animals.create_entity().add_name("sloth").set_can_swim(true).set_can_climb(true);
    animals.create_entity().add_name("duck").set_can_run(true).set_can_swim(true).set_can_fly(true);
    animals.create_entity().add_name("oyster");
}

pub fn add_programme(contests: &mut ContestContext) {
    use AnimalMatcher as Can;
    add_contest(contests, "Sprint", Can::run());
    add_contest(contests, "Channel crossing", Can::swim() & !Can::fly());
    add_contest(contests, "Race to the treetop", Can::climb() | Can::fly());
    add_contest(contests, "Triathlon", Can::all_of([Can::run(), Can::swim(), Can::fly()]));
    add_contest(contests, "Cliff dive", Can::climb() & Can::fly());
    add_contest(contests, "Sitting still", !Can::medals());
}

/// Puts a contest on the first free day.
pub fn add_contest(contests: &mut ContestContext, name: &str, rule: Matcher<Animal>) {
    let day = contests.query::<&Day>().iter().map(|day| day.0).max().unwrap_or(0) + 1;
    contests.create_entity().add_name(name).add_day(day).add_rule(rule);
}

/// Builds a matcher from words such as `swim` and `no-fly`, all of which must hold.
pub fn parse_rule(words: &[String]) -> Result<Matcher<Animal>, String> {
    let parse = |word: &String| {
        let negated = word.strip_prefix("no-");
        let matcher = match negated.unwrap_or(word) {
            "run" => AnimalMatcher::run(),
            "swim" => AnimalMatcher::swim(),
            "fly" => AnimalMatcher::fly(),
            "climb" => AnimalMatcher::climb(),
            "medals" => AnimalMatcher::medals(),
            _ => return Err(format!("{word:?} is not a condition")),
        };
        Ok(if negated.is_some() { !matcher } else { matcher })
    };
    words.iter().map(parse).collect::<Result<Vec<_>, _>>().map(AnimalMatcher::all_of)
}
