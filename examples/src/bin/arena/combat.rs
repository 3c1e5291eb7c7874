//! Combat: units poison the enemies that they meet, and poison kills.

use crate::components::{Cell, GameContext, GameEntity, Health, Poisoned, Team};
use ecs_core::prelude::*;

const POISON_STEPS: u32 = 40;

pub fn feature() -> Feature<GameContext> {
    Feature::new("combat").add(attack).add(suffer_poison).add(die)
}

/// A unit that has just come into a cell poisons one enemy there.
#[reactive(added(Cell), with(Team))]
fn attack(game: &mut GameContext, arrivals: &[GameEntity]) {
    for &id in arrivals {
        let unit = game.entity(id);
        let mut neighbours = game.entities_with_cell(unit.cell()).iter().copied();
        if let Some(enemy) = neighbours.find(|&other| game.entity(other).team() != unit.team()) {
            game.entity_mut(enemy).replace_poisoned(POISON_STEPS);
        }
    }
}

/// A loop cannot add or remove components, so it queues such changes as commands.
fn suffer_poison(game: &mut GameContext) {
    let mut commands = Commands::new();
    for (id, health, poisoned) in game.query_mut::<(GameEntity, &mut Health, &mut Poisoned)>() {
        health.0 -= 1;
        poisoned.steps_left -= 1;
        if poisoned.steps_left == 0 {
            commands.remove::<Poisoned>(id);
        }
    }
    game.apply(&mut commands);
}

/// Looks only at the units whose health has changed, however many others there are.
#[reactive(changed(Health))]
fn die(game: &mut GameContext, hurt: &[GameEntity]) {
    for &id in hurt {
        let mut unit = game.entity_mut(id);
        if unit.health().0 <= 0 {
            let team = *unit.set_dead(true).team();
            game.update_score(|score| match team {
                Team::Red => score.blue += 1,
                Team::Blue => score.red += 1,
            });
        }
    }
}
