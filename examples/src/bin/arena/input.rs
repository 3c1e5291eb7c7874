//! Input: orders arrive as entities of the `Input` context, and the armies obey them.

use crate::components::*;
use ecs_core::prelude::*;
use fastrand::Rng;

pub fn feature(seed: u64) -> Feature<Contexts> {
    Feature::new("input").add(Commanders(Rng::with_seed(seed).fork())).add(obey_orders)
}

/// Stands in for the players, with about one order a second for each team. A real game would read
/// its keyboard or its sockets here.
struct Commanders(Rng);

impl System<InputContext> for Commanders {
    fn execute(&mut self, input: &mut InputContext) {
        for team in [Team::Red, Team::Blue] {
            let turn = match self.0.u32(..3 * STEPS_PER_SECOND) {
                0 => Turn::Left,
                1 => Turn::Right,
                2 => Turn::About,
                _ => continue,
            };
            input.create_entity().add_team(team).add_turn(turn);
        }
    }
}

/// Runs only in the steps that have a new order.
#[reactive(added(Turn), with(Team))]
fn obey_orders(contexts: &mut Contexts, orders: &[InputEntity]) {
    for &id in orders {
        let order = contexts.input.entity(id);
        let (army, turn) = (*order.team(), *order.turn());
        for (velocity, &team) in contexts.game.query_mut::<(&mut Velocity, &Team)>() {
            if team == army {
                *velocity = turned(*velocity, turn);
            }
        }
    }
}

fn turned(Velocity { x, y }: Velocity, turn: Turn) -> Velocity {
    match turn {
        Turn::Left => Velocity { x: -y, y: x },
        Turn::Right => Velocity { x: y, y: -x },
        Turn::About => Velocity { x: -x, y: -y },
    }
}
