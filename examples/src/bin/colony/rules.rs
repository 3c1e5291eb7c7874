//! What the colonists do in each turn.

use crate::components::*;
use ecs_core::prelude::*;

/// A unit with no more health than this flees.
const PANIC_HEALTH: i32 = 2;

pub fn systems() -> Feature<GameContext> {
    Feature::new("colony").add(choose_targets).add(strike).add(suffer).add(rearm).add(drop_weapons)
}

fn choose_targets(game: &mut GameContext) {
    for unit in game.entities(GameMatcher::brain_idle()) {
        let stances = game.entities_with_stance_from(&game.entity(unit).member().0);
        let wars = stances.iter().map(|&id| game.entity(id)).filter(|edge| edge.regard().0 < 0);
        let enemies = wars.flat_map(|edge| game.entities_with_member(&edge.stance().to));
        let weakest = enemies.copied().min_by_key(|&id| (game.entity(id).health().0, id));
        if weakest.is_some() {
            game.entity_mut(unit).replace_brain(Brain::Attack(weakest));
        }
    }
}

fn strike(game: &mut GameContext) {
    for id in game.entities(GameMatcher::brain_attack()) {
        let unit = game.entity(id);
        let (faction, weapon) = (unit.member().0, unit.try_wields().map(|wields| wields.0));
        let &Brain::Attack(Some(victim)) = unit.brain() else {
            game.entity_mut(id).replace_brain(Brain::Idle);
            continue;
        };
        let damage = weapon.map_or(1, |weapon| wear(game, weapon));
        game.entity_mut(victim).update_health(|health| health.0 -= damage);
        change_regard(game, game.entity(victim).member().0, faction, -damage);
    }
}

/// Uses a weapon for one blow, and returns its damage.
fn wear(game: &mut GameContext, id: GameEntity) -> i32 {
    let mut item = game.entity_mut(id);
    let &Weapon { damage, blows } = item.update_weapon(|weapon| weapon.blows -= 1).weapon();
    if blows == 0 {
        item.destroy();
    }
    damage
}

pub fn change_regard(game: &mut GameContext, from: GameEntity, to: GameEntity, by: i32) {
    let edge = game.entity_with_stance(&(from, to));
    let edge = edge.unwrap_or_else(|| game.create_entity().add_stance(from, to).id());
    game.entity_mut(edge).update_regard(|regard| regard.0 += by);
}

#[reactive(changed(Health))]
fn suffer(game: &mut GameContext, hurt: &[GameEntity]) {
    for &id in hurt {
        let mut unit = game.entity_mut(id);
        match unit.health().0 {
            ..=0 => unit.destroy(),
            1..=PANIC_HEALTH => _ = unit.replace_brain(Brain::Flee),
            _ => {}
        }
    }
}

#[reactive(removed(Wields), with(Member), without(Brain::Flee))]
fn rearm(game: &mut GameContext, disarmed: &[GameEntity]) {
    for &unit in disarmed {
        let items = game.entities_with_carried_by(&unit).iter().copied();
        if let Some(best) = items.max_by_key(|&item| game.entity(item).weapon().damage) {
            game.entity_mut(unit).add_wields(best);
        }
    }
}

#[reactive(entered(Brain::Flee))]
fn drop_weapons(game: &mut GameContext, fleeing: &[GameEntity]) {
    for &unit in fleeing {
        game.entity_mut(unit).take::<Wields>();
    }
}
