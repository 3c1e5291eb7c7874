//! The methods of declared indices.

use crate::components::*;
use crate::sorted;

#[test]
fn a_field_is_a_key() {
    let mut game = GameContext::new();
    let [ada, bo] = ["ada", "bo"].map(|name| game.create_entity().add_name(name).add_team(1).id());
    let found: Option<GameEntity> = game.entity_with_name("ada");
    assert_eq!((found, game.entity_with_name(&String::from("bo"))), (Some(ada), Some(bo)));
    let team: &[GameEntity] = game.entities_with_team(&1);
    assert_eq!(sorted(team.to_vec()), sorted([ada, bo]));

    game.entity_mut(bo).update_team(|team| team.0 = 2).replace_name("cy");
    assert_eq!(game.entities_with_team(&2), [bo]);
    assert_eq!((game.entity_with_name("bo"), game.entity_with_name("cy")), (None, Some(bo)));
}

#[test]
fn each_of_several_fields_joins_the_name() {
    let mut game = GameContext::new();
    let owner = game.create_entity().id();
    let [high, low] = [(1, 9), (2, 4)]
        .map(|(serial, rank)| game.create_entity().add_unit(serial, owner, rank).id());
    assert_eq!(game.entity_with_unit_serial(&2), Some(low));
    assert_eq!(sorted(game.entities_with_unit_owner(&owner).to_vec()), sorted([high, low]));
    assert_eq!(game.entities_with_unit_rank(&9), [high]);
    // Ascending keys are promised, unlike the order under one key.
    assert!(game.entities_with_unit_rank_in(..).eq([low, high]));
    assert!(game.entities_with_unit_rank_in(4..=9).rev().eq([high, low]));
}

#[test]
fn a_whole_value_is_a_key() {
    let mut game = GameContext::new();
    let id = game.create_entity().add_cell(1, -1).add_depth(3).add_seat(Seat::North).id();
    assert_eq!(
        [game.entities_with_cell(&Cell(1, -1)), game.entities_with_depth(&Depth(3))],
        [[id]; 2]
    );
    assert!(game.entities_with_depth_in(Depth(1)..Depth(4)).eq([id]));
    assert_eq!(
        [Seat::North, Seat::South].map(|seat| game.entity_with_seat(&seat)),
        [Some(id), None]
    );
}
