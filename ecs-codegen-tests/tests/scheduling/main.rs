//! Scheduling: control at run time, statistics, order, failures and parallel systems.

mod control;
mod observers;
mod order;
#[cfg(feature = "parallel")]
mod parallel;
#[cfg(feature = "parallel")]
mod parallel_equivalence;
mod parameters;
mod run_conditions;
#[cfg(feature = "tracing")]
mod spans;
mod statistics;
mod testing;

use ecs_core::prelude::*;

context!(Game);
context!(Input);

#[derive(Contexts, Default)]
struct Contexts {
    game: GameContext,
    input: InputContext,
    #[contexts(skip)]
    log: Vec<String>,
    #[contexts(skip)]
    paused: bool,
    #[contexts(skip)]
    clock: FixedStep,
    #[contexts(skip)]
    elapsed: std::time::Duration,
}

impl Contexts {
    /// What was logged since the last call.
    fn said(&mut self) -> String {
        std::mem::take(&mut self.log).join(" ")
    }
}

#[derive(Component, Clone)]
#[context(Game, Input)]
struct Health(i32);

/// Logs its name in the execute phase.
fn say(name: &'static str) -> Feature<Contexts> {
    Feature::new(name).add(move |contexts: &mut Contexts| contexts.log.push(name.into()))
}

/// Logs each phase.
struct Phases;

impl System<Contexts> for Phases {
    fn initialize(&mut self, contexts: &mut Contexts) {
        contexts.log.push("initialize".into());
    }

    fn execute(&mut self, contexts: &mut Contexts) {
        contexts.log.push("execute".into());
    }

    fn cleanup(&mut self, contexts: &mut Contexts) {
        contexts.log.push("cleanup".into());
    }

    fn tear_down(&mut self, contexts: &mut Contexts) {
        contexts.log.push("tear_down".into());
    }
}

/// Logs the health of each entity in its batch.
#[reactive(added(Health))]
fn hurt(contexts: &mut Contexts, entities: &[GameEntity]) {
    let health = entities.iter().map(|&id| contexts.game.entity(id).health().0.to_string());
    contexts.log.extend(health);
}

fn frame(systems: &mut Feature<Contexts>, contexts: &mut Contexts) -> String {
    systems.execute(contexts);
    systems.cleanup(contexts);
    contexts.said()
}
