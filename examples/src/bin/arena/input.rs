//! Input: orders arrive as entities of the `Input` context, and the armies obey them.

use crate::components::{Contexts, InputContext, InputEntity, Order, Team, Velocity};
use ecs_core::prelude::*;

/// On average.
const FRAMES_PER_ORDER: u32 = 60;

pub fn feature(seed: u64) -> Feature<Contexts> {
    Feature::new("input").add(Commanders(fastrand::Rng::with_seed(seed).fork())).add(obey_orders)
}

/// Stands in for the players. A real game would read its keyboard or its sockets here.
struct Commanders(fastrand::Rng);

impl System<InputContext> for Commanders {
    fn execute(&mut self, input: &mut InputContext) {
        for team in [Team::Red, Team::Blue] {
            let order = match self.0.u32(..3 * FRAMES_PER_ORDER) {
                0 => Order::TurnLeft,
                1 => Order::TurnRight,
                2 => Order::TurnAbout,
                _ => continue,
            };
            input.create_entity().add_team(team).add_order(order);
        }
    }
}

/// Runs only in the frames that have a new order.
#[reactive(added(Order), with(Team))]
fn obey_orders(contexts: &mut Contexts, orders: &[InputEntity]) {
    for &id in orders {
        let order = contexts.input.entity(id);
        for (velocity, team) in contexts.game.query_mut::<(&mut Velocity, &Team)>() {
            if team == order.team() {
                *velocity = turned(*velocity, *order.order());
            }
        }
    }
}

fn turned(Velocity { x, y }: Velocity, order: Order) -> Velocity {
    match order {
        Order::TurnLeft => Velocity { x: -y, y: x },
        Order::TurnRight => Velocity { x: y, y: -x },
        Order::TurnAbout => Velocity { x: -x, y: -y },
    }
}
