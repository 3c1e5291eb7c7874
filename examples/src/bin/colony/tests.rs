use super::*;

/// One raider, who is at war with some farmers.
fn raid(farmers: usize) -> (GameContext, GameEntity, GameEntity) {
    let (mut game, soldier) = (GameContext::new(), &Units::load().unwrap().soldier);
    let raiders = found_faction(&mut game, "raiders", &[(1, soldier)]);
    let farmers = found_faction(&mut game, "farmers", &[(farmers, soldier)]);
    rules::change_regard(&mut game, raiders, farmers, -1);
    let raider = game.entities_with_member(&raiders)[0];
    (game, raider, farmers)
}

#[test]
fn a_blow_turns_the_victims_faction_against_the_attackers() {
    let (mut game, raider, farmers) = raid(1);
    rules::systems().execute(&mut game);
    let edge = game.entity_with_stance(&(farmers, game.entity(raider).member().0)).unwrap();
    assert_eq!(game.entity(edge).regard().0, -3);
}

#[test]
fn a_unit_whose_sword_breaks_draws_its_knife() {
    let ((mut game, raider, _), mut systems) = (raid(1), rules::systems());
    (0..2).for_each(|_| systems.execute(&mut game));
    let weapon = game.entity(raider).wields().0;
    assert_eq!(game.entity(weapon).weapon().damage, 2);
    assert_eq!(game.entities_with_carried_by(&raider), [weapon]);
}

#[test]
fn a_unit_that_is_nearly_dead_flees_unarmed() {
    let (mut game, _, farmers) = raid(1);
    let farmer = game.entities_with_member(&farmers)[0];
    game.entity_mut(farmer).replace_health(5);
    rules::systems().execute(&mut game);
    assert!(game.entity(farmer).is_brain_flee() && !game.entity(farmer).has_wields());
}

#[test]
fn a_faction_takes_its_units_their_items_and_its_stances_with_it() {
    let ((mut game, raider, farmers), mut systems) = (raid(3), rules::systems());
    systems.execute(&mut game);
    game.destroy(farmers);
    systems.execute(&mut game);
    assert!(game.entity(raider).is_brain_idle());
    assert_eq!(game.len(), 4, "a faction, a soldier and two items are left");
}

#[test]
fn a_captain_has_a_soldiers_weapons_and_a_sabre() {
    let mut game = GameContext::new();
    let captain = Units::load().unwrap().captain.spawn(&mut game).id();
    let items = game.entities_with_carried_by(&captain).iter();
    assert_eq!(items.map(|&item| game.entity(item).weapon().damage).sum::<i32>(), 3 + 2 + 4);
    let sabre = game.entity(game.entity(captain).wields().0).weapon();
    assert_eq!((sabre.damage, sabre.blows), (4, 2));
}
