//! Items that are kept, forgotten or exchanged.

use crate::*;
use std::mem;

#[test]
fn items_that_outlive_their_loop_are_distinct_and_still_report() {
    let mut game = GameContext::new();
    let ids = populate(&mut game, 300);
    let changed = game.create_collector(GameMatcher::count().changed());
    let mut items: Vec<_> = game.query_mut::<(Mut<Count>, &mut Text)>().iter().collect();
    for (count, text) in items.iter_mut().rev() {
        count.0 += 1000;
        text.0 = count.0.to_string();
    }
    assert_eq!(consistent(&game), 300);
    assert!(changed.entities(&game).iter().eq(ids.iter().rev()));
}

#[test]
fn forgetting_a_loop_an_item_or_a_lookup_leaves_nothing_undone() {
    let mut game = GameContext::new();
    let ids = populate(&mut game, 10);
    let changed = game.create_collector(GameMatcher::count().changed());
    let (query, texts) = game.query_mut::<Mut<Count>>().lookup::<&Text>();
    let mut items = query.iter();
    let mut first = items.next().unwrap();
    first.0 = texts.get(ids[0]).unwrap().0.parse().unwrap();
    // With an empty vector, since none of them has a `Drop` today.
    mem::forget((first, items, texts, Vec::<u8>::new()));
    assert_eq!(changed.entities(&game), [ids[0]]);

    game.destroy(ids[0]);
    populate(&mut game, 1000);
    assert_eq!(consistent(&game), 1009);
}

#[test]
fn exchanged_items_report_their_own_entities() {
    let mut game = GameContext::new();
    let ids = populate(&mut game, 2);
    let by_count = game.create_index(GameMatcher::count(), |entity| entity.count().0);
    game.update_pair::<Mut<Count>>(ids[0], ids[1], |mut a, mut b| {
        mem::swap(&mut a, &mut b);
        a.0 = 7;
    });
    assert_eq!(by_count.get(&game, &7), [ids[1]]);
    assert_eq!(by_count.get(&game, &0), [ids[0]]);
}

#[test]
fn a_pair_is_never_one_entity() {
    let mut game = GameContext::new();
    let stale = populate(&mut game, 1)[0];
    game.destroy(stale);
    let fresh = populate(&mut game, 1)[0];
    for (a, b) in [(fresh, fresh), (stale, fresh), (fresh, stale)] {
        assert!(game.try_update_pair::<&mut Text>(a, b, |_, _| unreachable!()).is_err());
    }
}

#[test]
fn nothing_moves_while_a_lookup_is_lent() {
    let mut game = GameContext::new();
    // In scattered order, so that the query would like to reorder both pools.
    let ids = game.create_batch((0..400).map(|n| (Text(n.to_string()),)));
    for n in (0..400).map(|n| n * 7 % 400) {
        game.entity_mut(ids[n]).add_count(n as u32);
    }
    game.get_group(GameMatcher::count()).subscribe(&mut game, |event| {
        let new = event.commands.create();
        event.commands.add(new, Text("new".into()));
    });
    for _ in 0..3 {
        let (query, texts) = game.query_mut::<(&mut Count, &Text)>().lookup::<&Text>();
        let kept: Vec<_> = ids.iter().map(|&id| texts.get(id).unwrap()).collect();
        let (query, again) = query.with::<Text>().lookup::<GameEntity>();
        query.for_each(|_| {});
        assert!(kept.iter().enumerate().all(|(n, text)| text.0 == n.to_string()));
        assert_eq!(again.get(ids[0]), Some(ids[0]));
    }
    game.apply(&mut Commands::new());
    assert_eq!((game.len(), consistent(&game)), (1600, 400));
}

#[test]
fn a_callback_reads_what_the_loop_has_written() {
    let mut game = GameContext::new();
    let ids = populate(&mut game, 50);
    let (seen, heard) = std::sync::mpsc::channel();
    game.get_group(GameMatcher::text()).subscribe(&mut game, move |event| {
        let all = ids.iter().map(|&id| event.try_entity(id).unwrap().text().0.clone());
        seen.send(all.filter(|text| text == "written").count()).unwrap();
    });
    let query = game.query_mut::<&mut Text>().matching(GameMatcher::count() | GameMatcher::text());
    query.for_each(|text| text.0 = "written".into());
    assert!(heard.try_iter().eq(1..=50));
}

#[test]
fn ids_from_nowhere_find_nothing() {
    let mut game = GameContext::new();
    populate(&mut game, 70);
    let group = game.get_group(GameMatcher::text());
    for bits in [u64::MAX, 1 << 32 | u64::from(u32::MAX), 1 << 32 | 70, 1 << 32 | 128, 2 << 32] {
        let id = GameEntity::from_bits(bits);
        assert!(game.lookup::<Option<&Text>>().get(id).is_none());
        assert!(game.lookup_mut::<(GameEntity, &mut Text)>().get_mut(id).is_none());
        assert!(game.try_entity(id).is_none() && !group.contains(&game, id));
        assert!(game.try_destroy(id).is_err() && game.destroy_batch([id]) == 0);
    }
}

#[test]
fn a_key_cannot_read_other_components_by_printing() {
    let mut game = GameContext::new();
    let id = populate(&mut game, 1)[0];
    let printed = game.create_index(GameMatcher::count(), |entity| format!("{entity:?}"));
    assert_eq!(printed.get(&game, "GameEntity(0v1) {Count(0)}"), [id]);
    assert_panics("cannot read `Text`", || {
        game.create_index(GameMatcher::count(), |entity| entity.components().count())
    });
}
