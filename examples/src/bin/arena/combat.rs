//! Combat: units poison the enemies that they meet, and poison kills.

use crate::components::*;
use ecs_core::prelude::*;

const MOST_VENOM: u8 = 40;

/// A parallel feature reads from its systems' parameters which of them can run at the same time:
/// here the first two. The result is always that of running them in this order.
pub fn feature() -> Feature<GameContext> {
    Feature::new("combat")
        .parallel()
        .add(brew_venom)
        .add(suffer_poison)
        .add(attack)
        .add(die)
        .add(keep_score)
}

fn brew_venom(units: QueryView<Game, &mut Venom>) {
    units.for_each(|venom| venom.0 = venom.0.saturating_add(1).min(MOST_VENOM));
}

/// A loop cannot add or remove components, so it queues such changes as commands.
fn suffer_poison(
    units: QueryView<Game, (GameEntity, &mut Health, &mut Poisoned)>,
    commands: &mut Commands<Game>,
) {
    units.for_each(|(id, health, poisoned)| {
        health.0 = health.0.saturating_sub(1);
        poisoned.steps_left = poisoned.steps_left.saturating_sub(1);
        if poisoned.steps_left == 0 {
            commands.remove::<Poisoned>(id);
        }
    });
}

/// A unit that has just come into a cell spends its venom on one enemy there.
#[reactive(added(Cell), with(Team, Venom))]
fn attack(game: &mut GameContext, arrivals: &[GameEntity]) {
    for &id in arrivals {
        let unit = game.entity(id);
        let is_enemy = |&&other: &&_| game.entity(other).try_team() != Some(unit.team());
        if let Some(&enemy) = game.entities_with_cell(unit.cell()).iter().find(is_enemy) {
            let dose = unit.venom().0;
            game.entity_mut(enemy).replace_poisoned(dose);
            game.entity_mut(id).replace_venom(0);
        }
    }
}

/// Looks only at the units whose health has changed, however many others there are.
#[reactive(changed(Health), with(Team))]
fn die(game: &mut GameContext, hurt: &[GameEntity]) {
    for &id in hurt {
        let mut unit = game.entity_mut(id);
        if unit.health().0 <= 0 {
            let team = *unit.set_dead(true).team();
            game.send(Killed(team));
        }
    }
}

/// There is always a score, unless someone removes it in the inspector.
fn keep_score(kills: Inbox<Game, Killed>, score: Option<UniqueMut<Game, Score>>) {
    let Some(mut score) = score else { return };
    for Killed(victim) in kills {
        match victim {
            Team::Red => score.blue += 1,
            Team::Blue => score.red += 1,
        }
    }
}
