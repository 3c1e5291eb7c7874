//! Declared and run-time indices.

use crate::schema::*;
use std::ops::Bound;

#[test]
fn a_primary_key_is_found_by_borrow_and_follows_every_write() {
    let mut game = GameContext::new();
    let orc = game.create_entity().add_name("orc").id();
    let owned = String::from("orc");
    assert_eq!([game.entity_with_name("orc"), game.entity_with_name(&owned)], [Some(orc); 2]);
    game.entity_mut(orc).replace_name(&owned).replace_name("elf");
    assert_eq!((game.entity_with_name("orc"), game.entity_with_name("elf")), (None, Some(orc)));
    game.entity_mut(orc).take::<Name>();
    assert_eq!(game.entity_with_name("elf"), None);
}

#[test]
fn an_index_follows_writes_in_place() {
    let mut game = GameContext::new();
    let [a, b] = [1, 1].map(|team| game.create_entity().add_team(team).id());
    assert_eq!(game.entities_with_team(&1), [a, b]);
    game.entity_mut(a).update_team(|team| team.0 = 2);
    game.query_mut::<&mut Team>().for_each(|team| team.0 *= 10);
    assert_eq!([1, 10, 20].map(|team| game.entities_with_team(&team)), [&[][..], &[b], &[a]]);
    game.destroy(b);
    assert_eq!(game.entities_with_team(&10), NOBODY);
}

context!(Board);

#[derive(Component)]
#[context(Board)]
struct Rank(#[index(ordered)] i32);

#[test]
fn an_ordered_index_gives_ranges_by_ascending_key() {
    let mut board = BoardContext::new();
    let [high, low, middle, tied] =
        [9, -1, 4, 4].map(|rank| board.create_entity().add_rank(rank).id());
    assert!(board.entities_with_rank_in(..).eq([low, middle, tied, high]));
    assert!(board.entities_with_rank_in(0..9).eq([middle, tied]));
    assert!(board.entities_with_rank_in(5..=9).eq([high]));
    assert_eq!(board.entities_with_rank_in(..9).next_back(), Some(tied));
    assert_eq!(board.entities_with_rank(&4), [middle, tied]);

    // Bounds that are computed may cross.
    let (from, to) = (9, 0);
    assert_eq!(board.entities_with_rank_in(from..to).count(), 0);
    assert_eq!(board.entities_with_rank_in((Bound::Excluded(4), Bound::Excluded(4))).count(), 0);

    board.entity_mut(low).update_rank(|rank| rank.0 = 20);
    assert!(board.entities_with_rank_in(5..).eq([high, low]));
}

#[derive(Component)]
#[context(Board)]
struct Owner {
    #[index]
    player: BoardEntity,
    #[index(ordered)]
    team: String,
    #[primary_index]
    serial: u32,
}

#[test]
fn each_of_several_indexed_fields_joins_the_name() {
    let mut board = BoardContext::new();
    let player = board.create_entity().id();
    let pawn = board.create_entity().add_owner(player, "red", 7).id();
    let rook = board.create_entity().id();

    // The refusal by one index leaves the others as they were.
    assert!(
        board.entity_mut(rook).try_add(Owner { player, team: "red".into(), serial: 7 }).is_err()
    );
    assert_eq!(board.entities_with_owner_player(&player), [pawn]);
    assert_eq!(board.entities_with_owner_team("red"), [pawn]);
    assert!(board.entities_with_owner_team_in("a".to_owned()..).eq([pawn]));
    assert_eq!(board.entity_with_owner_serial(&7), Some(pawn));

    board.destroy(player);
    let newcomer = board.create_entity().id();
    assert!(board.entities_with_owner_player(&newcomer).is_empty());
}

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[context(Board)]
#[component(index)]
struct Cell {
    x: i32,
    y: i32,
}

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[context(Board)]
#[component(primary_index)]
enum Seat {
    North,
    South,
}

#[derive(Component, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[context(Board)]
#[component(index(ordered))]
struct Turn(u8, u8);

#[test]
fn the_whole_value_can_be_the_key() {
    let mut board = BoardContext::new();
    let id = board.create_entity().add_cell(1, 2).add_seat(Seat::North).add_turn(1, 5).id();
    assert_eq!(board.entities_with_cell(&Cell { x: 1, y: 2 }), [id]);
    assert!(board.entities_with_cell(&Cell { x: 2, y: 1 }).is_empty());
    assert_eq!(
        [Seat::North, Seat::South].map(|seat| board.entity_with_seat(&seat)),
        [Some(id), None]
    );
    assert!(board.entities_with_turn_in(Turn(1, 0)..Turn(2, 0)).eq([id]));
}

#[test]
fn a_run_time_index_holds_only_what_matches() {
    let mut game = GameContext::new();
    let early = game.create_entity().add_position(1, 1).id();
    let pieces = game.create_index(GameMatcher::position() & !GameMatcher::frozen(), |entity| {
        (entity.position().x, entity.position().y)
    });
    let late = game.create_entity().add_position(1, 1).id();
    assert_eq!(pieces.get(&game, &(1, 1)), [early, late]);
    assert!(pieces.single(&game, &(1, 1)).is_err());

    game.entity_mut(early).set_frozen(true);
    assert_eq!(pieces.single(&game, &(1, 1)), Ok(Some(late)));
    game.query_mut::<&mut Position>().for_each(|position| position.x += 1);
    assert_eq!(pieces.single(&game, &(1, 1)), Ok(None));
    game.entity_mut(early).set_frozen(false);
    assert_eq!(pieces.get(&game, &(2, 1)), [late, early]);
}

#[test]
fn a_key_may_read_a_component_that_is_optional_in_the_matcher() {
    let mut game = GameContext::new();
    let matcher = GameMatcher::health() & (GameMatcher::team() | !GameMatcher::team());
    let index = game.create_index(matcher, |entity| entity.try_team().map(|team| team.0));
    let id = game.create_entity().add_health(1).id();
    assert_eq!(index.get(&game, &None), [id]);
    game.entity_mut(id).add_team(3);
    assert_eq!((index.get(&game, &None), index.get(&game, &Some(3))), (&[][..], &[id][..]));
}

#[test]
fn an_entity_may_have_several_keys() {
    let mut game = GameContext::new();
    let covers = game.create_multi_key_index(GameMatcher::position(), |entity| {
        let &Position { x, y } = entity.position();
        (x..=y).chain([x])
    });
    let [wide, narrow] =
        [(1, 3), (3, 3)].map(|(x, y)| game.create_entity().add_position(x, y).id());
    assert_eq!((covers.get(&game, &1), covers.get(&game, &3)), (&[wide][..], &[wide, narrow][..]));
    game.entity_mut(wide).replace_position(7, 8);
    assert_eq!([1, 3, 8].map(|key| covers.get(&game, &key)), [&[][..], &[narrow], &[wide]]);
}

#[test]
fn dropping_the_last_handle_ends_an_index() {
    let mut game = GameContext::new();
    let first = game.create_index(GameMatcher::health(), |entity| entity.health().0);
    let last = first.clone();
    drop(first);
    let id = game.create_entity().add_health(1).id();
    assert_eq!(last.get(&game, &1), [id]);
    drop(last);

    // This loop would be refused while an index watched `Health`.
    for health in game.query_mut::<&mut Health>() {
        health.0 = 2;
    }
    assert_eq!(game.entity(id).health().0, 2);
}

#[test]
fn the_memory_of_an_index_follows_its_live_keys() {
    let mut game = GameContext::new();
    let by_health = game.create_index(GameMatcher::health(), |entity| entity.health().0);
    let ids: Vec<_> = (0..8).map(|_| game.create_entity().id()).collect();
    let mut cycle = |keys: std::ops::Range<i32>| {
        for (key, &id) in keys.zip(ids.iter().cycle()) {
            game.entity_mut(id).replace_health(key).replace_name(key.to_string());
            assert!(by_health.get(&game, &-key).is_empty() && game.entity_with_name("?").is_none());
        }
        let indices = game.describe().indices.into_iter();
        indices.fold((0, 0), |(keys, bytes), index| (keys + index.keys, bytes + index.bytes))
    };
    let (early, late) = (cycle(1..200), cycle(200..10_000));
    assert!((early.0, late.0) == (16, 16) && late.1 <= 2 * early.1, "{early:?} {late:?}");
}
