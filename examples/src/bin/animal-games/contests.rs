//! Holding the contests. A frame is a day, and no system here names an ability.

use crate::components::*;
use ecs_core::prelude::*;

pub fn feature(seed: u64) -> Feature<Contexts> {
    let judge = Judge { random: fastrand::Rng::with_seed(seed) };
    Feature::new("contests").add(next_day).add(admit).add(judge).add(award)
}

/// Whether any contest is still to be held.
pub fn remain(contests: &ContestContext) -> bool {
    contests.query::<&Rule>().without::<Entrants>().iter().next().is_some()
}

fn next_day(contests: &mut ContestContext) {
    contests.replace_today(contests.try_today().map_or(1, |today| today.0 + 1));
}

fn admit(Contexts { animals, contests }: &mut Contexts) {
    for id in contests.entities_with_day(&contests.today().0).to_vec() {
        let mut contest = contests.entity_mut(id);
        contest.add_entrants(animals.entities(contest.rule().0.clone()));
    }
}

/// A reactive system with state of its own is a struct.
struct Judge {
    random: fastrand::Rng,
}

impl ReactiveSystem<ContestContext> for Judge {
    type Context = Contest;

    fn trigger(&self) -> Trigger<Contest> {
        ContestMatcher::entrants().entered()
    }

    fn execute(&mut self, contests: &mut ContestContext, begun: &[ContestEntity]) {
        for &id in begun {
            let mut contest = contests.entity_mut(id);
            if let Some(&winner) = self.random.choice(&contest.entrants().0) {
                contest.add_winner(winner);
            }
        }
    }
}

#[reactive(entered(Winner))]
fn award(contexts: &mut Contexts, decided: &[ContestEntity]) {
    for &id in decided {
        let mut winner = contexts.animals.entity_mut(contexts.contests.entity(id).winner().0);
        winner.replace_medals(winner.try_medals().map_or(1, |medals| medals.0 + 1));
    }
}
